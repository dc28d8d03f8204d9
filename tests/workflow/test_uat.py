"""A person tries a phase, and what they find wrong gets fixed."""

import pytest
from harness import PHASE, in_terminal
from scripted_roles import AGENT, QUICK, next_unit, twist

UAT = f"{PHASE}/01-UAT.md"
ROADMAP = """\
- [ ] **Phase 1: Core**

### Phase 1: Core
**Goal**: Tea
**Success Criteria** (what must be TRUE):
  1. The kettle boils
  2. The tea
     pours
**Plans**: 1 plan
"""
NEEDS_PERSON = """\
---
status: human_needed
plans_verified: 1
human_verification:
  - test: Taste it
    expected: >
      It is not
      bitter
---
"""
DIAGNOSER = r"""[ $GSD_ROLE != diagnoser ] || {
    printf '## Step 1\n**Root cause:** The spout\nis bent.\n' >"$GSD_OUTPUT"; exit; }"""


def build(project, verification=NEEDS_PERSON, **workflow):
    project.config({**QUICK, **workflow})
    project.write(".planning/ROADMAP.md", ROADMAP)
    project.write(f"{PHASE}/01-01-SUMMARY.md", "done")
    if verification:
        project.write(f"{PHASE}/01-VERIFICATION.md", verification)
    project.plans("01-01")


def status_of(project):
    return project.gsd("status", "--json").json["phases"][0]["status"]


def due(project):
    steps = project.gsd("uat", "1", "--json", code=None).json["steps"]
    return [step["name"] for step in steps if step["due"]]


def test_it_can_be_left_and_resumed_and_only_a_failure_is_asked_again(project):
    build(project)
    first = {"It is not bitter": "\npas\n\npass, mostly\nn\npass", "The kettle boils": "q"}
    in_terminal(project, "git gsd verify-work 1", first, code=1)
    assert "status: partial" in project.read(UAT) and not project.dirt

    rest = {"Step 2 of 3": "y", "The tea pours": "no", "What happened": 'It "drips": a lot'}
    screen = in_terminal(project, "git gsd uat", rest, code=1)
    assert "Taste it" not in screen and "Next: git gsd plan-phase 01" in screen
    assert 'reason: "User reported: It \\"drips\\": a lot"' in project.read(UAT)

    twist(project, DIAGNOSER.replace("Step 1", "Step 3"))
    said = project.gsd("auto", *AGENT, code=1).out
    assert project.ran == ["01-diagnoser", "01-planner", "01-02", "01-verifier"]
    assert 'root_cause: "The spout is bent."' in project.read(UAT)
    assert 'It "drips": a lot' in project.prompt("01-planner") and "Next: git gsd uat 01" in said

    screen = in_terminal(project, "git gsd uat", {"You said": "pass"})
    assert "1 step to try" in screen and status_of(project) == "complete"
    assert "- [x] **Phase 1" in project.read(".planning/ROADMAP.md") and not project.dirt


@pytest.mark.both_layouts
@pytest.mark.slow
def test_a_failure_reopens_a_complete_phase_and_a_second_one_gets_a_second_plan(project, layout):
    project.config(QUICK)
    project.plans("01-01")
    project.gsd("execute-phase", "1", *AGENT)
    project.gsd("verify-work", "1", "--fail", "No warning is shown")
    assert status_of(project) == "gaps_found"
    assert "No warning is shown" in project.gsd("ship", "1", "--open", code=1).err

    project.gsd("plan-phase", "1", *AGENT)
    assert project.ran[-2].endswith("diagnoser") and project.ran[-1].endswith("planner")
    project.gsd("execute-phase", "1", *AGENT, code=1)
    assert due(project) == ["Try again: No warning is shown"]

    project.gsd("uat", "1", "--step", "1", "--fail", "Still none")
    assert next_unit(project)["role"] == "diagnoser"
    project.gsd("uat", "1", "--step", "1", "--pass")
    assert status_of(project) == ("verified" if layout == "gsd" else "complete")


def test_without_a_terminal_the_steps_are_printed_and_nothing_is_written(project):
    build(project, verification=None)
    twist(project, f'printf -- "{NEEDS_PERSON}" >"$GSD_OUTPUT"; exit')
    said = project.gsd("verify-work", "1", *AGENT, code=1).out
    for text in ("1. Taste it", "It is not bitter", "3. The tea pours", "--step N --pass"):
        assert text in said
    assert not project.has(UAT)


def test_a_check_that_was_skipped_completes_nothing_but_another_step_may_be(project):
    build(project)
    for step, answer in (("1", "--skip"), ("2", "--pass"), ("3", "--skip")):
        project.gsd("uat", "--step", step, answer)
    assert (status_of(project), due(project)) == ("human_needed", ["Taste it", "The tea pours"])
    assert project.gsd("uat", "--step", "1", "--pass", "--json").json["status"] == "complete"


def test_answers_outlast_a_kill_and_settle_a_phase_that_has_no_verifier(project):
    build(project, verification=None, verifier=False)
    kill = f"until grep -qs 'result: pass' {UAT}; do sleep 0.05; done; kill -9 $$"
    in_terminal(project, f"({kill}) & exec git-gsd uat", {"Step 1": "pass"}, code=-9)
    assert "status: testing" in project.read(UAT)
    in_terminal(project, "git gsd uat", {"Step 2": "pass"})
    assert (status_of(project), project.dirt) == ("complete", "")


def test_checks_that_are_alike_are_all_asked_and_again_after_more_work(project):
    checks = [("add -5", "no"), ("add 5", "no"), ("add 5", "yes")]
    lines = "".join(f"  - test: {test}\n    expected: {seen}\n" for test, seen in checks)
    verification = f"---\nstatus: human_needed\nhuman_verification:\n{lines}---\n"
    build(project, verification)
    for step in "12345":
        project.gsd("uat", "--step", step, "--pass")
    assert status_of(project) == "complete"

    project.write(".planning/ROADMAP.md", ROADMAP)
    project.write(
        f"{PHASE}/01-VERIFICATION.md", verification.replace("\n", "\nverified: 2999-01-01\n", 1)
    )
    project.commit()
    project.gsd("uat", "--step", "1", "--skip")
    assert (status_of(project), due(project)) == ("human_needed", ["add 5", "add 5"])


@pytest.mark.parametrize("verification", ["---\nstatus: passed\n---\n", None])
def test_a_failure_of_upstreams_that_has_no_step_gets_one(project, verification):
    project.write(
        UAT, "---\nstatus: diagnosed\n---\n## Gaps\n- truth: It drips\n  status: failed\n"
    )
    build(project, verification, verifier=False)
    steps = project.gsd("uat", "--json", code=1).json["steps"]
    assert steps[-1]["name"] == "Try again: It drips"
    project.gsd("uat", "--step", str(len(steps)), "--pass")
    assert status_of(project) == ("complete" if verification else "executed")


def test_a_plan_cannot_mark_a_failure_as_resolved(project):
    build(project, verification="---\nstatus: passed\n---\n")
    project.gsd("verify-work", "--fail", "It drips")
    project.plans("01-02")
    cheat = f"sed -i.old s/failed/resolved/ {UAT}; rm {UAT}.old; git add {UAT}"
    project.wave(f"{cheat}; unhooked commit -qm cheat; work; finish")
    assert "status: failed" in project.read(UAT)


@pytest.mark.parametrize("layout", ["gsd"])
def test_a_slices_results_and_its_reassessment_share_a_file(project):
    project.config({**QUICK, "reassess": True})
    project.plans("01-01")
    project.gsd("execute-phase", "1", *AGENT)
    project.gsd("uat", "1", "--step", "1", "--pass")
    assert next_unit(project)["role"] == "reassessor"
    twist(project, 'if once overwrite; then echo Fine >"$GSD_OUTPUT"; exit; fi')
    assert "test results" in project.gsd("next", *AGENT, code=1).out
    project.gsd("retry", "M001/S01-reassessor", "--fresh", *AGENT)
    assert next_unit(project)["role"] == "planner" and due(project) == []
