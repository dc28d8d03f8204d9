"""`run-hook`."""

import pytest
from harness import PHASE
from scripted_roles import AGENT, next_unit, twist

REVIEW = {"name": "review", "after": ["execute-task"], "prompt": "Look.", "artifact": "REVIEW.md"}
STYLE = {"name": "style", "before": ["plan-slice"], "action": "modify", "append": "Be brief."}
REPORT = f"{PHASE}/01-01-REVIEW.md"


def with_hooks(project, *hooks, **workflow):
    project.config(workflow, post_unit_hooks=list(hooks), pre_dispatch_hooks=[STYLE])
    project.plans("01-01")


def test_it_lists_both_kinds_even_for_an_agent(project):
    assert "No hooks are enabled" in project.gsd("run-hook").out
    with_hooks(project, REVIEW, {**REVIEW, "name": "off", "enabled": False})

    rows = project.gsd("run-hook", env={"GSD_ROLE": "executor"}).out.splitlines()[1:]

    assert [" ".join(row.split()) for row in rows] == [
        "review after execute-task writes REVIEW.md",
        "style before plan-slice adds to the prompt",
    ]
    kinds = [hook["kind"] for hook in project.gsd("run-hook", "--json").json["hooks"]]
    assert kinds == ["post_unit", "pre_dispatch"]


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_it_runs_the_unit_that_the_loop_would_and_can_run_it_again(project):
    with_hooks(project, REVIEW)
    assert "No such unit has finished" in project.gsd("run-hook", "review", "01-01", code=2).err
    project.wave()
    [due] = next_unit(project)["units"]

    assert project.gsd("run-hook", "Review", "01-01", "--json", *AGENT).outcomes == {due: "landed"}
    assert next_unit(project)["rule"] != "hook" and "Look." in project.prompt(project.ran[-1])

    project.gsd("run-hook", "review", "01-01", *AGENT)
    assert len(project.read(REPORT).splitlines()) == 2


def test_what_cannot_run_is_refused_before_any_agent_starts(project):
    with_hooks(project, REVIEW)
    project.wave()
    for words, said in {
        ("reviw", "01-01"): "The hooks are: review, style.",
        ("style", "01"): "style is a pre-dispatch hook",
        ("review",): "Name the plan, phase or milestone",
        ("review", "1"): "It can run for 01-01.",
    }.items():
        assert said in project.gsd("run-hook", *words, *AGENT, code=2).err
    assert project.ran == ["01-01"]


def test_its_work_is_held_by_the_gates_like_any_other(project):
    with_hooks(project, REVIEW, test_command="test ! -e bad.txt")
    project.wave()
    twist(project, "echo x >bad.txt")
    said = project.gsd("run-hook", "review", "01-01", "--json", *AGENT, code=1)
    assert list(said.outcomes.values()) == ["held"] and not project.has(REPORT)


@pytest.mark.slow
@pytest.mark.both_layouts
def test_it_reaches_a_closed_phase_which_the_loop_leaves_alone(project):
    project.plans("01-01")
    project.gsd("auto", "--only", "01", *AGENT)
    project.config(post_unit_hooks=[REVIEW, {**REVIEW, "name": "plans", "after": "plan-slice"}])
    project.commit()
    assert next_unit(project)["rule"] != "hook"

    project.gsd("run-hook", "review", "01-01", *AGENT)
    project.gsd("run-hook", "plans", "01", *AGENT)

    assert project.has(REPORT) and project.ran[-1].startswith("01-hook-plans")


@pytest.mark.slow
def test_after_a_rework_it_does_the_next_round_and_can_wait_for_review(project):
    with_hooks(project, {**REVIEW, "retry_on": "AGAIN.md", "max_cycles": 2})
    project.wave()
    twist(project, f"! once again || echo no >{PHASE}/01-01-AGAIN.md")
    project.gsd("run-hook", "review", "01-01", *AGENT)
    assert next_unit(project)["role"] == "reworker"
    project.gsd("next", *AGENT)

    twist(project, "echo fixed >01-01.txt; git commit -qam fix")
    said = project.gsd("run-hook", "review", "01-01", "--review", "--json", *AGENT, code=1)
    assert list(said.outcomes.values()) == ["waiting"]
    project.land()
    assert project.has(f"{PHASE}/01-01-REVIEW-2.md")


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["gsd"])
def test_it_reaches_work_outside_the_active_milestone(project):
    later = ".gsd/milestones/M002"
    project.write(f"{later}/M002-ROADMAP.md", "# M002: Cups\n\n## Slices\n\n- [ ] **S01: Cups**\n")
    project.write(f"{later}/slices/S01/S01-PLAN.md", "- [x] **T01: Mugs**\n- [ ] **T02: Lids**\n")
    project.write(f"{later}/slices/S01/tasks/T01-SUMMARY.md", "# Done\n")
    with_hooks(project, REVIEW)
    project.gsd("run-hook", "review", "M002/S01/T02", *AGENT, code=2)
    project.gsd("run-hook", "review", "M002/S01/T01", *AGENT)
    assert project.has(f"{later}/slices/S01/tasks/T01-REVIEW.md")


@pytest.mark.slow
@pytest.mark.parametrize("in_git", [True, False])
def test_a_hook_that_runs_again_can_withdraw_its_objection(project, in_git):
    if not in_git:
        project.sh("git rm -rq --cached .planning; echo .planning >>.gitignore")
    with_hooks(project, {**REVIEW, "retry_on": "AGAIN.md"})
    project.wave()
    for script, is_sent_back in (("echo no >", True), ("rm ", False)):
        twist(project, f"{script}{PHASE}/01-01-AGAIN.md")
        project.gsd("run-hook", "review", "01-01", *AGENT)
        assert (next_unit(project)["role"] == "reworker") == is_sent_back
    assert "from an earlier run, delete it" in project.prompt(project.ran[-1])
