"""The roadmap is read as milestones that hold phases, and edited in its own form."""

import time
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from roadmaps import roadmaps

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.planning.discovery import layout_for
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.files import DiskFiles, EditedFiles, read_text
from gsd_git.planning.layout import PhaseChange
from gsd_git.workflow.position import current_phases, open_phases, passed_over

LAYOUT, CONFIG = layout_for("planning", ""), Config()
PATH = ".planning/ROADMAP.md"
QUICK = settings(max_examples=40, deadline=None, derandomize=True)


def tree(roadmap, state="", others=()):
    texts = {"ROADMAP.md": roadmap, "STATE.md": state, **dict(others)}
    contents = {f".planning/{name}": text.encode() for name, text in texts.items()}
    return EditedFiles(DiskFiles(Path("/nowhere")), contents)


def load(files):
    return LAYOUT.load(files, CONFIG)


def find(files, id):
    return LAYOUT.find_phase(load(files), id)


def places(files):
    """Where each phase that has not shipped is, by its name."""
    phases = [phase for phase in load(files).phases if not phase.shipped]
    return {
        name: phase.planned_for or ("backlog" if phase.backlog else "active")
        for name, phase in zip(LAYOUT.phase_titles(files, phases), phases, strict=True)
    }


def wanted(made):
    phases = (phase for phase in made.phases if phase.state != "shipped")
    return {p.name: p.version if p.state == "planned" else p.state for p in phases}


@QUICK
@given(roadmaps())
def test_what_was_written_is_read_back(made):
    files = tree(made.text)
    assert places(files) == wanted(made) and load(files).problems == ()
    assert LAYOUT.current_milestone(files)[0] == made.active
    for each in made.in_state("active"):
        phase = find(files, each.id)
        assert phase.closed_in_roadmap == each.is_ticked
        assert each.section.replace("\r", "").strip() in LAYOUT.phase_brief(files, phase)


@QUICK
@given(roadmaps(), st.booleans())
def test_adding_and_then_removing_gives_back_the_same_bytes(made, inserts):
    files = tree(made.text)
    after = find(files, made.in_state("active")[0].id) if inserts else None
    id, patch = LAYOUT.add_phase(files, CONFIG, "Fresh", "A goal", after)
    files = patch.applied_to(files)
    assert places(files) == wanted(made) | {"Fresh": "active"}
    assert all(phase.section in read_text(files, PATH) for phase in made.phases)
    files = LAYOUT.remove_phase(files, CONFIG, find(files, id)).applied_to(files)
    assert read_text(files, PATH) == made.text


@QUICK
@given(roadmaps(), st.sampled_from(["edit", "remove", "backlog", "later", "after", "renumber"]))
def test_an_edit_keeps_all_other_sections_byte_for_byte(made, edit):
    files, own, expected = tree(made.text), made.in_state("active"), wanted(made)
    phase, name, later = find(files, own[-1].id), own[-1].name, made.in_state("planned")
    if edit == "remove":
        patch = LAYOUT.remove_phase(files, CONFIG, phase)
        del expected[name]
    elif edit == "backlog" or (edit == "later" and later):
        expected[name] = "backlog" if edit == "backlog" else later[-1].version
        _, patch = LAYOUT.move_phase(files, CONFIG, phase, expected[name], None)
    elif edit == "after" and len(own) > 1:
        _, patch = LAYOUT.move_phase(files, CONFIG, phase, None, find(files, own[0].id))
    elif edit == "renumber":
        patch = LAYOUT.renumber_phase(files, CONFIG, phase, "2000")
    else:
        patch = LAYOUT.edit_phase(files, CONFIG, phase, PhaseChange("Other", "New", [], ["X-1"]))
        expected["Other"] = expected.pop(name)
    files = patch.applied_to(files)
    assert places(files) == expected and load(files).problems == ()
    assert all(each.section in read_text(files, PATH) for each in made.phases if each.name != name)


@QUICK
@given(roadmaps())
def test_closing_a_milestone_makes_the_next_one_active(made):
    files = tree(made.text, f"---\nmilestone: {made.active}\n---\n")
    own, later = [phase for phase in load(files).phases if phase.in_scope], made.in_state("planned")
    files = LAYOUT.archive_milestone(files, own, made.active, "", date(2030, 1, 2)).applied_to(
        files
    )
    following = later[0].version if later else made.active.replace(".0", ".1")
    rest = {name: place for name, place in wanted(made).items() if place != "active"}
    assert places(files) == {n: "active" if p == following else p for n, p in rest.items()}
    assert LAYOUT.current_milestone(files)[0] == following and load(files).problems == ()
    assert all(each.section in read_text(files, PATH) for each in later)


@pytest.mark.parametrize(
    "roadmap, expected",
    [
        ("### Phase 1: A\n## v2.0 (Planned)\n### Phase 2: B", "active v2.0"),
        ("### 🚧 v1.1\n### Phase 1: A\n### 📋 v2.0\n### Phase 2: B", "active v2.0"),
        ("## v1.1 Complete Rewrite\n- Phase 1: A\n## v2.0 Teams\n- Phase 2: B", "active v2.0"),
        ("- 🚧 v1.1\n  - [ ] Phase 1: A\n- 📋 v2.0\n  - [ ] Phase 2: B", "active v2.0"),
        (
            "| Phase | Name | Milestone |\n|-|-|-|\n| 1 | A | v1.1 |\n| 2 | B | v2.0 |",
            "active v2.0",
        ),
        (
            "| Milestone | Phases | Status |\n|-|-|-|\n| v1.1 | 1 | Active |\n"
            "| v2.0 | 2-3 | Planned |\n\n**Phase 1: A**\n\n**Phase 2: B**",
            "active v2.0",
        ),
        ("### Phase 1: A\n## Planned phases\n### Phase 2: B", "active active"),
        (
            "<details><summary>More</summary>\n\n- [ ] Phase 1: A\n</details>\n\n- [ ] Phase 2: B",
            "active active",
        ),
        (
            "- ✅ v1.0 - Phases 1-4\n\n## Phases\n- [ ] Phase 1: A\n- [ ] Phase 2: B",
            "active active",
        ),
        (
            "## ✅ v1.0\n- [x] Phase 1: Old\n## 🚧 v2.0\n### Phase 1: Old — SHIPPED\n"
            "### Phase 2: A\n### Phase 3: B",
            "active active",
        ),
        (
            "## v1.0\n**Status:** Shipped\n- Phase 1: Old\n## v1.1\n- Phase 2: A\n- Phase 3: B",
            "active active",
        ),
        (
            "## v1.0\n- [x] Phase 1: Old\n## v1.1\n- [x] Phase 2: A\n## v2.0\n- [ ] Phase 3: B",
            "active v2.0",
        ),
        (
            "## v1 X COMPLETE\n- Phase 1: Old\n## v2 Y In Progress\n- Phase 2: A\n- Phase 3: B",
            "active active",
        ),
        ("### Phase 998: A\n### Phase 999: B", "active active"),
        ("### Phase 1040: A\n### Phase 999.1: B", "active backlog"),
        ("### Phase 1: A\n## Backlog\n### Phase 2: B", "active backlog"),
    ],
)
def test_other_ways_to_group_phases(roadmap, expected):
    assert places(tree(f"# Roadmap\n\n{roadmap}\n")) == dict(
        zip("AB", expected.split(), strict=True)
    )


@pytest.mark.parametrize(
    "roadmap, state, version, is_in_doubt",
    [
        ("", "**Milestone:** v3.0 Teams", "v3.0", False),
        ("", "## Current Position\nCurrent milestone: Teams (v3.0)", "v3.0", False),
        ("# Roadmap: Till — v3.0", "", "v3.0", False),
        ("## Current Milestone: v3.0 Teams", "---\nmilestone: v3\n---", "v3.0", False),
        ("- ✅ v2.4 Old (shipped 2030-01-01)", "---\nmilestone: v2.4\n---", "v2.5", False),
        ("## 🚧 v3.0 Teams", "---\nmilestone: v1.0\n---", "v3.0", True),
        ("## 🚧 v3.0 Teams", "Milestone: v1.0", "v3.0", True),
        ("", "---\nmilestone: v1.0\n---\nMilestone: v3.0", "v1.0", True),
    ],
)
def test_the_version_comes_from_both_files(roadmap, state, version, is_in_doubt):
    files = tree(f"{roadmap}\n### Phase 1: A\n", state + "\n")
    assert LAYOUT.current_milestone(files)[0] == version
    assert bool(load(files).milestone_doubt) == bool(load(files).problems) == is_in_doubt


def test_a_wrong_version_in_the_state_does_not_outlive_the_milestone():
    files = tree("## 🚧 v3.0\n- [x] Phase 1: A\n", "---\nmilestone: v1.0\n---\n")
    patch = LAYOUT.archive_milestone(files, [find(files, "1")], "v3.0", "", date(2030, 1, 2))
    assert LAYOUT.current_milestone(patch.applied_to(files))[0] == "v3.1"


def test_a_later_milestones_version_cannot_close_the_active_one():
    files = tree("## 🚧 v1.1\n- [x] Phase 1: A\n## 📋 v2.0\n- [ ] Phase 2: B\n")
    with pytest.raises(InputError, match="later milestone"):
        LAYOUT.archive_milestone(files, [find(files, "1")], "v2.0", "", date(2030, 1, 2))


@pytest.mark.parametrize(
    "history, archive",
    [
        ("## ✅ v1.0\n- [x] Phase 1: Ledger\n", {}),
        ("- ✅ v1.0 - Phases 1-2\n", {}),
        ("", {"milestones/v1.0-ROADMAP.md": "### Phase 1: Ledger\n"}),
    ],
)
def test_an_old_folder_is_not_the_new_phase_with_its_number(history, archive):
    old = {f"phases/01-ledger/01-01-{kind}.md": "# Done" for kind in ("PLAN", "SUMMARY")} | archive
    roadmap = f"{history}\n## v2.0\n- [ ] Phase 1: Roles\n"
    assert [(p.name, p.status) for p in load(tree(roadmap, "", old)).phases] == [
        ("Roles", "unplanned")
    ]
    project = load(tree(roadmap, "", old | {"phases/01-roles/01-01-PLAN.md": "# Do"}))
    assert [p.status for p in project.phases] == ["planned"]
    assert (project.problems, project.faults(project.plans)) == ((), [])


def depending(text):
    roadmap = "- ✅ v1.0 - Phase 1\n## 🚧 v1.1\n### Phase 2: Mail\n### Phase 3: B\n### Phase 4: C\n"
    roadmap += f"### Phase 5: D\n**Depends on**: {text}\n**Plans**: 1\n"
    return load(tree(roadmap, "", {"phases/05-d/05-01-PLAN.md": "# Do"}))


@pytest.mark.parametrize(
    "text, ids",
    [
        *((text, "") for text in ("Nothing (first phase)", "—", "v1.0 complete", "Phase 1")),
        ("None, runs beside Phase 2", ""),
        ("Nothing (but can run in parallel with Phase 2)", ""),
        *((text, "02") for text in ("Nothing (but after Phase 2 is done)", "None (needs Phase 2)")),
        *((text, "02 03") for text in ("Phase 2 and 3", "2, 3", "\n- Phase 2\n- Phase 3")),
        *((text, "02 03 04") for text in ("Phases 2–4", "Phase 2 through Phase 4", "All previous")),
        ("Phase 2 (not Phase 3); reuses the queue, and its tests", "02"),
        ("Phase 2 for models and views, can run in parallel with Phase 3", "02"),
        ("Mail,\nPhase 4", "02 04"),
    ],
)
def test_dependencies_are_read_as_people_write_them(text, ids):
    project = depending(text)
    assert (project.phases[-1].waits_for, project.problems) == (tuple(ids.split()), ())
    assert [phase.id for phase in current_phases(project, CONFIG, ())] == ["05"] * (not ids)


@pytest.mark.parametrize("text", ["Phase 9", "the lawyers", "Phase 1 and the lawyers", "v7.0"])
def test_a_dependency_that_is_not_understood_is_a_problem(text):
    project = depending(text)
    assert "phase edit 05" in project.problems[0] and current_phases(project, CONFIG, ()) == []


def test_a_phase_that_is_needed_goes_first_whatever_its_number():
    plans = {f"phases/0{n}-x/0{n}-01-PLAN.md": "# Do" for n in (1, 2)}
    project = load(tree("### Phase 1: A\nDepends on: Phase 2\n### Phase 2: B\n", "", plans))
    assert (
        current_phases(project, CONFIG, ()) == open_phases(project, CONFIG) == [project.phases[1]]
    )


@pytest.mark.parametrize("first", ["- [x] Phase 1: A", "## ✅ v1.0\n- [ ] Phase 1: A\n## v1.1"])
def test_what_is_ticked_or_shipped_is_named_but_not_run(first):
    project = load(tree(f"{first}\n- [ ] Phase 2: B\n", "", {"phases/01-a/01-01-PLAN.md": "# Do"}))
    assert passed_over(project) == [project.phases[0]] and not current_phases(project, CONFIG, ())
    assert open_phases(project, CONFIG) == [project.phases[1]]


def test_a_large_roadmap_is_read_in_linear_time():
    def seconds(count):
        block = "## v{0}.0 (Phases {0}-{0})\n- [ ] Phase {0}: A\n### Phase 1: B\nDepends on: all\n"
        text = "".join(map(block.format, range(count)))
        start = time.process_time()
        assert Roadmap(text).listed() and load(tree(text)).phases
        return time.process_time() - start

    assert seconds(1600) < 10 * seconds(400)
