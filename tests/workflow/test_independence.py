"""Which phases may go ahead of their turn, and which waves may run as one."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.config import Config
from gsd_git.model import Phase, Plan, Progress, Project
from gsd_git.paths import may_overlap
from gsd_git.planning.discovery import layout_for
from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.run.plan_status import next_wave, plan_statuses, side_by_side
from gsd_git.run.schedule import Scheduler
from gsd_git.workflow.independence import beside, independent_phases
from gsd_git.workflow.position import open_phases

DONE = "- [x] Phase 1: A\n"


def independent(roadmap, last=None, **settings):
    files = EditedFiles(DiskFiles(Path("/nowhere")), {".planning/ROADMAP.md": roadmap.encode()})
    project = layout_for("planning", "").load(files, Config())
    return [phase.id for phase in independent_phases(project, Config(**settings), last)]


@pytest.mark.parametrize(
    "text, is_free",
    [
        *((text, True) for text in ("Nothing", "none (standalone)", "—", "Phase 1", "A")),
        *((text, False) for text in ("", "TBD", "(see below)", "the lawyers", "Phase 9")),
        *((text, False) for text in ("Phase 2", "Phases 1-2", "Nothing but Phase 2", "Phase 3")),
        ("can run in parallel with Phase 1", False),
        ("for the API", False),
    ],
)
def test_a_phase_is_independent_only_if_it_says_so(text, is_free):
    roadmap = f"{DONE}### Phase 2: B\n### Phase 3: C\n**Depends on**: {text}\n"
    assert independent(roadmap) == ["03"] * is_free


def test_a_silent_phase_waits_for_all_before_it():
    assert independent("- [ ] Phase 1: A\n- [x] Phase 2: B\n- [ ] Phase 3: C\n") == []


@pytest.mark.parametrize("needs, ids", [("Phase 1", []), ("", []), ("Nothing", ["03"])])
def test_a_closed_phase_passes_on_what_it_depends_on(needs, ids):
    boxes = "- [ ] Phase 1: A\n- [x] Phase 2: B\n- [ ] Phase 3: C\n"
    sections = f"### Phase 2: B\nDepends on: {needs}\n### Phase 3: C\nDepends on: Phase 2\n"
    assert independent(boxes + sections) == ids


def test_an_inserted_phase_counts_as_part_of_the_one_before_it():
    sections = "".join(f"### Phase {n}: B\nDepends on: Phase 1\n" for n in ("1.1", "1.2", "2"))
    assert independent(DONE + sections) == ["01.1"]


@pytest.mark.parametrize(
    "heading, text, settings, is_free",
    [
        ("## 🚧 v1.0", "Nothing", {}, True),
        ("## 🚧 v1.0", "Phase 1", {}, True),
        ("## 🚧 v1.0", "v1.0 complete", {}, False),
        ("## 🚧 v1.0", "v2.0", {}, False),
        ("## 🚧 v1.0", "Nothing (first phase of v2.0)", {}, False),
        ("## 🚧 v1.0", "The previous milestone", {}, False),
        ("## 🚧 v1.0", "Nothing", {"branching_strategy": "milestone"}, False),
        # Work in v2.0 would be taken to mean that v1.0 is over.
        ("## v1.0", "Nothing", {}, False),
    ],
)
def test_a_later_milestones_phase(heading, text, settings, is_free):
    roadmap = f"{heading}\n{DONE}- [ ] Phase 2: B\n## v2.0\n### Phase 3: C\nDepends on: {text}\n"
    assert independent(roadmap, **settings) == ["03"] * is_free


def test_a_limit_in_the_active_milestone_leaves_out_a_later_ones_lower_numbers():
    roadmap = "## 🚧 v1.0\n- [ ] Phase 5: A\n## 📋 v2.0\n### Phase 3: C\nDepends on: Nothing\n"
    assert (independent(roadmap), independent(roadmap, last="05")) == (["03"], [])


def test_the_backlog_is_never_begun_nor_a_later_milestone_once_the_active_one_is_built():
    later = "### Phase 3: C\nDepends on: Nothing\n"
    assert independent(f"- [ ] Phase 1: A\n## Backlog\n{later}") == []
    assert independent(f"## 🚧 v1.0\n{DONE}## 📋 v2.0\n{later}") == []


@pytest.mark.parametrize(
    "settings, ids",
    [
        ({}, "02 03"),
        ({"last": "02"}, "02"),
        ({"branching_strategy": "milestone"}, "02 03"),
        ({"branching_strategy": "phase"}, ""),
        ({"parallel": False}, ""),
        ({"max_agents": 1}, ""),
        ({"use_worktrees": False}, ""),
        ({"parallel_slices": False}, ""),
    ],
)
def test_settings_that_keep_phases_in_order(settings, ids):
    sections = "".join(f"### Phase {n}: B\nDepends on: Nothing\n" for n in (2, 3))
    assert independent(f"### Phase 1: A\n{sections}", **settings) == ids.split()


@pytest.mark.parametrize(
    "one, other, may",
    [
        ("src/a.py", "src/b.py", False),
        ("src", "src2/a.py", False),
        ("src/*.py", "docs/a.py", False),
        ("app/[id]/a.ts", "app/[slug]/a.ts", False),
        ("src", "src/a.py", True),
        ("README.md", "readme.MD", True),
        ("caf\u00e9.txt", "cafe\u0301.txt", True),
        ("src/**/*.py", "Src/deep/a.py", True),
        ("src/lib/*.py", "src", True),
        ("src/a*", "src/*b", True),
        ("src/{a,b}.py", "src/b.py", True),
        ("/home/me/shop/a.py", "a.py", True),
    ],
)
def test_which_listed_files_may_be_the_same(one, other, may):
    assert may_overlap([one], [other]) is may_overlap([other], [one]) is may


# What each entry of a plan's list stands for, written out so as not to rest on the code under test.
COVERS = {
    "x": {"x"},
    "X": {"x"},
    "y": {"y"},
    "z": {"z"},
    "d": {"d/1", "d/2"},
    "d/1": {"d/1"},
    "D/2": {"d/2"},
    "d/*": {"d/1", "d/2"},
}


def is_owned(path):
    return path == "STATE.md"


def covered(*plans):
    return {real for plan in plans for file in plan.files for real in COVERS.get(file, ())}


@st.composite
def roadmaps(draw):
    ids, phases = [str(number) for number in range(draw(st.integers(2, 5)))], []
    for number, id in enumerate(ids):
        plans = tuple(
            Plan(
                f"{id}-{n}",
                id,
                f"{id}-{n}",
                "",
                declared_wave=draw(st.integers(1, 2)),
                files=tuple(draw(st.lists(st.sampled_from([*COVERS, "STATE.md"]), max_size=2))),
            )
            for n in range(draw(st.integers(1, 3)))
        )
        needs = draw(st.sampled_from([None, (), (), *((each,) for each in ids[:number])]))
        phases.append(Phase(id, "", id, plans, depends_on=needs))
    return Project(tuple(phases))


def after(project, landed):
    def done(plan):
        return replace(plan, progress=Progress.DONE) if plan in landed else plan

    phases = project.with_plans(done).phases
    return Project(tuple(replace(p, closed_in_roadmap=not p.unfinished) for p in phases))


@given(roadmaps())
def test_any_roadmap_is_built_to_its_end_and_only_what_is_safe_runs_together(project):
    config = Config()
    while in_hand := open_phases(project, config):
        found = beside(project, config, in_hand, is_owned)
        phases = [*in_hand, *(each.phase for each in found if not each.obstacle)]
        scheduler = Scheduler(project, is_owned)
        waves = [next_wave(plan_statuses(each, scheduler, {}), attended=False) for each in phases]
        plans = [each.plan for each in side_by_side(waves, is_owned, strict=True)]
        assert {each.plan for each in waves[0]} <= set(plans)

        for one, other in combinations(plans, 2):
            if one.phase != other.phase:
                assert covered(one) and covered(other) and not covered(one) & covered(other)
        for phase in project.phases_of(plans):
            earlier = [p for p in project.phases[: int(phase.id)] if p.unfinished]
            if earlier:
                assert all(covered(plan) for p in (*earlier, phase) for plan in p.unfinished)
                assert phase.depends_on is not None
                assert not {each.id for each in earlier} & set(phase.depends_on)
                assert not any(covered(*p.unfinished) & covered(*phase.unfinished) for p in earlier)
        # Nor is a phase kept back for no reason.
        for phase in project.phases:
            others = [plan for plan in project.plans if plan.phase != phase.id]
            lists_files = all(covered(plan) for plan in project.plans)
            is_apart = lists_files and not covered(*phase.plans) & covered(*others)
            if phase.unfinished and phase.depends_on == () and is_apart:
                assert any(plan.phase == phase.id for plan in plans)
        project = after(project, plans)
    assert all(plan.finished for plan in project.plans)
