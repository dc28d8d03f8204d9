"""`status` and `next` give the same advice, and the command that they name does that step."""

import shlex

import pytest
from harness import PHASE
from scripted_roles import AGENT, next_unit

from gsd_git.cli.builtin import new_host
from gsd_git.project.discovery import discover
from gsd_git.reports.project_status import read_status
from gsd_git.workflow.loop import Goal, choose

ROADMAP = "- [ ] **Phase 1: Core**\n\n### Phase 1: Core\n**Goal**: Tea\n**Requirements**: CORE-01\n"
BUILT = {f"{PHASE}/01-01-SUMMARY.md": "# Done\n"}
REVIEW = f"{PHASE}/01-PLAN-REVIEW.md"
VERIFICATION = f"{PHASE}/01-VERIFICATION.md"


def says(status, more=""):
    return f"---\nstatus: {status}\n{more}---\n"


STATES = {
    "wave": {},
    "plan-phase 01": {REVIEW: says("pending")},
    "execute-phase 01": {REVIEW: says("issues_found", "round: 3\n")},
    "retry 01-01": {f"{PHASE}/01-01-SUMMARY.md": says("halted")},
    "doctor": {f"{PHASE}/01-01-PLAN.md": "---\ndepends_on: [01-01]\n---\n"},
    "plan-phase 02": {**BUILT, VERIFICATION: says("passed")},
    "verify-work 01": BUILT,
    "uat 01": {**BUILT, VERIFICATION: says("human_needed")},
}


@pytest.mark.parametrize("words", STATES)
def test_status_names_the_command_for_the_step_that_the_loop_would_take(project, words):
    project.plan("01-01")
    for path, text in STATES[words].items():
        project.write(path, text)
    host = new_host(pytest.fail)
    status = read_status(discover(project.path, None), host)
    rule, step = choose(status.context, host, Goal("next"))
    assert status.next == f"git gsd {words}"
    assert (status.advice.rule, status.advice.step.why) == (rule, step.why)


@pytest.mark.both_layouts
@pytest.mark.slow
def test_following_the_advice_finishes_the_milestone(project, layout):
    project.write(
        ".planning/ROADMAP.md", ROADMAP if layout == "planning" else "- [ ] **S01: Core**\n"
    )
    project.config({"research": False, "plan_check": False})
    project.commit()
    verbs = []
    while (due := next_unit(project))["kind"] in ("role", "wave"):
        status = project.gsd("status", "--json").json
        assert (status["next"], status["why"]) == (due["command"], due["why"])
        words, before = shlex.split(due["command"])[2:], len(project.ran)
        project.gsd(*words, *AGENT)
        assert project.ran[before].endswith(due["role"] or "01-01")
        verbs.append(words[0])
    assert verbs[:3] == ["plan-phase", "wave", "verify-work"] and set(verbs[3:]) <= {"dispatch"}


@pytest.mark.parametrize(
    ("verdict", "words"),
    [
        (says("passed"), "complete-milestone"),
        (says("gaps_found"), "verify-work 01"),
    ],
)
def test_a_ticked_phase_is_not_called_done_while_something_in_it_blocks(project, verdict, words):
    project.write(".planning/ROADMAP.md", ROADMAP.replace("[ ]", "[x]"))
    project.plan("01-01")
    for path, text in {**BUILT, VERIFICATION: verdict}.items():
        project.write(path, text)
    status = read_status(discover(project.path, None), new_host(pytest.fail))
    assert status.next == f"git gsd {words}"
