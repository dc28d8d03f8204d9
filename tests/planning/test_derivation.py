"""The state files say what follows from plans, summaries and verdicts."""

import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from harness import PHASE
from hypothesis import given, settings
from hypothesis import strategies as st
from roadmaps import roadmaps

from gsd_git.config import Config
from gsd_git.model import Phase, Plan, Progress, Unit
from gsd_git.planning.derivation import derive
from gsd_git.planning.discovery import layout_for
from gsd_git.planning.files import DiskFiles, EditedFiles

NOW = datetime(2030, 1, 2, tzinfo=UTC)
LAYOUT = layout_for("planning", "")
VIEWS = [f".planning/{name}.md" for name in ("ROADMAP", "STATE", "REQUIREMENTS")]
PROGRESS = {"d": Progress.DONE, "p": Progress.PENDING, "s": Progress.SKIPPED}


def phase(id, plans="", cites=("R1",), **facts):
    """Each letter is a plan: done, pending or skipped. A capital is one that closes gaps."""
    made = [
        Plan(
            f"{id}-{n}",
            id,
            f"{id}-{n}",
            "",
            progress=PROGRESS[letter.lower()],
            requirements=cites,
            closes_gaps=letter.isupper(),
        )
        for n, letter in enumerate(plans)
    ]
    return Phase(id, "", id, tuple(made), "d" in plans, **facts)


@pytest.mark.parametrize(
    ("phases", "is_met"),
    [
        ([phase("1", "d")], True),
        ([phase("1", "ds")], True),
        ([phase("1", "dp")], False),
        ([phase("1", "dS")], False),
        ([phase("1", "dS", verification="passed")], True),
        ([phase("1", "s", verification="passed")], False),
        ([phase("1", "d", wanting=frozenset("*"))], False),
        ([phase("1", "d", wanting=frozenset(["R01"]), closed_in_roadmap=True)], False),
        ([phase("1", "d", wanting=frozenset(["R2"]))], True),
        ([phase("1", "d", ())], False),
        ([phase("1", "d", (), verification="passed")], True),
        ([phase("1", "s", (), closed_in_roadmap=True)], None),
        ([phase("1", "p", closed_in_roadmap=True)], None),
        ([phase("1")], None),
        ([phase("1", "d"), phase("2")], False),
        ([phase("1", "s"), phase("2", "d")], True),
    ],
)
def test_a_requirement_is_met_when_something_built_it_and_nothing_found_it_wanting(phases, is_met):
    assert derive(phases, lambda _: ["R1"]).is_met.get("r1") is is_met


def test_the_phase_in_hand_is_where_the_work_is():
    done, built = phase("1", "d", verification="passed"), phase("2", "d")
    planned, begun = phase("3", "p"), phase("4", "dp")

    def position(phases, *near, **how):
        return derive(phases, lambda _: (), *near, **how).position

    assert position([done]) is None
    assert position([done, built, planned], done) is built
    assert position([done, built, planned], planned) is planned
    assert position([done, built, planned, begun], planned) is begun
    assert position([done, built, planned, begun], planned, is_fresh=True) is planned


@st.composite
def projects(draw):
    """The files of a project whose state files are as a person left them, right or wrong."""
    level, bold = draw(st.sampled_from(["##", "###", "####"])), draw(st.sampled_from(["**", ""]))
    files, boxes, sections, rows, requirements = {}, [], [], [], []
    count = draw(st.integers(1, 3))
    for number in range(1, count + 1):
        folder, done = f".planning/phases/0{number}-part", draw(st.lists(st.booleans(), max_size=3))
        boxes.append(f"- [ ] {bold}Phase {number}: Part{bold}")
        said = draw(st.sampled_from(["Not started", "In Progress"]))
        rows.append(f"| {number}. Part | 0/9 | {said} | - |")
        sections += [f"{level} Phase {number}: Part", f"**Requirements**: R{number}, OWN-0{number}"]
        sections.append(
            f"**Plans**: {draw(st.sampled_from(['TBD', '7 plans', '1/7 plans executed']))}"
        )
        for id in (f"R{number}", f"OWN-0{number}"):
            requirements.append(f"- [ ] **{id}**: Something")
        for index, is_done in enumerate(done, 1):
            stem = f"0{number}-0{index}"
            files[f"{folder}/{stem}-PLAN.md"] = f"---\nrequirements: [R{number}]\n---\n"
            files |= {f"{folder}/{stem}-SUMMARY.md": "# Done\n"} if is_done else {}
            sections.append(f"- [{draw(st.sampled_from(' x'))}] {stem}-PLAN.md")
        if done and all(done) and (status := draw(st.sampled_from(["", "passed", "gaps_found"]))):
            files[f"{folder}/0{number}-VERIFICATION.md"] = f"---\nstatus: {status}\n---\n"
    table = ["| Phase | Plans Complete | Status | Completed |", "|-|-|-|-|", *rows]
    current = [*boxes, *sections, "", *table, ""]
    opening, closing = draw(
        st.sampled_from(
            [
                ("", ""),
                ("# v1.1 Now (in progress)", ""),
                (
                    "<details>\n<summary>v1 SHIPPED</summary>\n\n- [x] Phase 9: A\n</details>",
                    "",
                ),
                ("```\n- [ ] 01-01-PLAN.md\n```", "## Backlog\n\n### Phase 999.1: Idea"),
            ]
        )
    )
    state = "---\nstatus: x\nprogress:\n  percent: 3\n---\n## Current Position\n"
    state += "Phase: 1 of 1 (Part)\nPlan: 9 of 9\nStatus: Ready to plan\nProgress: [░░░░] 0%\n"
    texts = [
        "\n".join(["# Roadmap", opening, "", *current, closing]),
        state,
        "\n".join(requirements),
    ]
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    files |= dict(zip(VIEWS, texts, strict=True))
    contents = {path: text.replace("\n", ending).encode() for path, text in files.items()}
    return EditedFiles(DiskFiles(Path("/nowhere")), contents)


@st.composite
def projects_with_milestones(draw):
    """The same, on a roadmap in any form."""
    made, files = draw(roadmaps()), EditedFiles(DiskFiles(Path("/nowhere")))
    files.write(VIEWS[0], made.text)
    files.write(VIEWS[1], "Phase: 1 of 1 (Part)\nPlan: 9 of 9\nStatus: Ready to plan\n")
    files.write(VIEWS[2], "".join(f"- [ ] **REQ-{n:02}**: Something\n" for n in range(15)))
    for each in made.in_state("active"):
        for index in range(1, draw(st.integers(1, 3)) * (not each.is_ticked)):
            stem = f".planning/phases/{each.id:0>2}-{each.name.lower()}/{each.id:0>2}-0{index}"
            files.write(f"{stem}-PLAN.md", f"---\nrequirements: [REQ-0{index}]\n---\n")
            if draw(st.booleans()):
                files.write(f"{stem}-SUMMARY.md", "# Done\n")
    return files


PROJECTS = projects() | projects_with_milestones()


def load(files):
    return LAYOUT.load(files, Config())


@settings(max_examples=80)
@given(PROJECTS)
def test_deriving_twice_changes_nothing(files):
    before = [files.read(path).count(b"\n") for path in VIEWS]
    files.update(LAYOUT.update_state(files, load(files)).files)
    again = LAYOUT.update_state(files, load(files))
    assert (again.files, again.corrected) == ({}, [])
    assert [files.read(path).count(b"\n") for path in VIEWS] == before


@settings(max_examples=80)
@given(PROJECTS, st.data())
def test_landing_and_then_undoing_restores_the_state_files(files, data):
    pending = [plan for plan in load(files).plans if not plan.finished]
    if not pending:
        return
    plan = data.draw(st.sampled_from(pending))
    # Its phase is the one in hand, as it is once it has been planned.
    planner = Unit("plan", plan.phase, "", "planner", plan.path.rpartition("/")[0])
    files.update(LAYOUT.record_landing(files, Config(), [planner], NOW).files)
    before = list(map(files.read, VIEWS))

    files.write(plan.summary_path, "# Done\n")
    files.update(LAYOUT.record_landing(files, Config(), [Unit.of(plan)], NOW).files)
    assert list(map(files.read, VIEWS)) != before
    if not load(files).phase_of(plan).unfinished:
        files.update(LAYOUT.approve(files, Config(), load(files).phase_of(plan), NOW).files)
        assert load(files).phase_of(plan).status == "complete"
    files.update({plan.summary_path: None})
    files.update(LAYOUT.record_reopening(files, Config(), [plan], NOW).files)

    assert list(map(files.read, VIEWS)) == before


def test_doctor_restores_what_a_merge_dropped_and_names_conflict_markers(project):
    project.write(".planning/REQUIREMENTS.md", "- [ ] **PAY-01**: Amounts\n")
    project.config({"agent_command": "true"})
    project.plan("01-01", requirements=["PAY-01"])
    project.commit()
    start = project.tip
    project.wave()
    project.gsd("verify-work", "1", "--approve")
    right = [re.sub(r"(?m)^Plan: .*", "", project.read(path)) for path in VIEWS]
    project.sh(f"git checkout -q {start} -- {' '.join(VIEWS)}; git commit -qm merged")

    project.gsd("doctor", "--fix")

    assert [re.sub(r"(?m)^Plan: .*", "", project.read(path)) for path in VIEWS] == right
    project.write(VIEWS[0], "<<<<<<< ours\n- [ ] 01-01\n=======\n>>>>>>> theirs\n")
    project.write(f"{PHASE}/01-NOTES.md", "```\n<<<<<<< a\n=======\n>>>>>>> b\n```\n")
    problems = [
        each["problem"] for each in project.gsd("doctor", "--json", code=1).json["problems"]
    ]
    assert problems == [f"{VIEWS[0]} has conflict markers"]


@pytest.mark.parametrize("commit_docs", [True, False])
@pytest.mark.slow_after_first
def test_an_undone_plans_decisions_stop_binding(project, commit_docs):
    project.config(commit_docs=commit_docs)
    project.plans("01-01", "01-02")
    decide = "work; summary '---\\nkey-decisions: [Use cents, Use {}]\\n---\\n# Done'"
    project.wave({"01-01": decide.format("floats"), "01-02": decide.format("UTC")})
    project.gsd("undo", "01-01", "--yes")
    prompt = project.gsd("prompt", "executor", "01-01").out
    assert "Use cents" in prompt and "Use UTC" in prompt and "floats" not in prompt
    project.wave(decide.format("floats"))
    assert "Use floats" in project.gsd("prompt", "verifier", "1").out


def test_a_skipped_plans_requirement_stays_open_when_its_phase_closes():
    files = EditedFiles(DiskFiles(Path("/nowhere")))
    files.write(VIEWS[0], "### Phase 1: Core\n**Requirements**: R1..R3\n")
    files.write(VIEWS[2], "- [ ] **R1**: a\n- [ ] **R2**: b\n- [ ] **R3**: c\n")
    for number in (1, 2):
        files.write(f"{PHASE}/01-0{number}-PLAN.md", f"---\nrequirements: [R{number}]\n---\n")
    files.write(f"{PHASE}/01-01-SUMMARY.md", "# Done\n")
    files.update(LAYOUT.skip(files, Config(), load(files).phases[0].unfinished, None, NOW).files)
    files.update(LAYOUT.approve(files, Config(), load(files).phases[0], NOW).files)
    assert [each.id for each in LAYOUT.requirements(files) if each.is_met] == ["R1", "R3"]


def test_with_restarted_numbers_only_the_stated_milestone_is_patched():
    old = "## v1.0\n### Phase 1: Ledger\n**Plans**: 3 plans\n"
    old += "- [x] 01-01-PLAN.md\n- [x] 01-02-PLAN.md\n"
    new = "## v2.0\n### Phase 1: Roles\n- [{}] 01-01-PLAN.md\n"
    rows = "| Id | Milestone | Phase | Status |\n|-|-|-|-|\n| R1 | v3.0 | 1 | Pending |\n"
    files = EditedFiles(DiskFiles(Path("/nowhere")))
    for path, text in zip(
        VIEWS, (old + new.format(" "), "---\nmilestone: v2.0\n---\n", rows), strict=True
    ):
        files.write(path, text)
    for kind in ("PLAN", "SUMMARY"):
        files.write(f".planning/phases/01-roles/01-01-{kind}.md", "# Done\n")
    [roles] = [each for each in load(files).phases if each.in_scope]
    files.update(LAYOUT.approve(files, Config(), roles, NOW).files)
    assert (files.read(VIEWS[0]).decode(), files.read(VIEWS[2]).decode()) == (
        old + new.format("x"),
        rows,
    )


@pytest.mark.parametrize(
    "boxes",
    [
        "- [ ] 01-01 sign-off by legal\n- [{}] 01-01-PLAN.md the ledger\n",
        "- [{}] 01-01: the ledger\n- [ ] 01-01 sign-off by legal\n",
        "- [{}] 01-01 the ledger\n",
    ],
)
def test_only_the_plans_own_box_is_ticked(boxes):
    roadmap = "### Phase 1: Core\n" + boxes
    files = EditedFiles(DiskFiles(Path("/nowhere")))
    files.write(VIEWS[0], roadmap.format(" "))
    for kind in ("PLAN", "SUMMARY"):
        files.write(f"{PHASE}/01-01-{kind}.md", "# Done\n")
    files.update(LAYOUT.approve(files, Config(), load(files).phases[0], NOW).files)
    assert files.read(VIEWS[0]).decode() == roadmap.format("x")
