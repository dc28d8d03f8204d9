"""From an idea to a verified milestone."""

import json
import os

import pytest
from harness import PHASE, ROADMAP, Project, in_terminal, write_script
from scripted_roles import AGENT, QUICK, SCRIPT, fake_claude, from_nothing, next_unit, twist

SIDES = ("architecture", "features", "pitfalls", "stack")


@pytest.fixture
def project(project, layout):
    roadmap = (
        "- [ ] **Phase 1: Core**\n\n### Phase 1: Core\n**Goal**: Tea\n**Requirements**: CORE-01\n"
    )
    project.write(
        ".planning/ROADMAP.md", roadmap if layout == "planning" else "- [ ] **S01: Core**\n"
    )
    project.config(QUICK)
    project.commit()
    return project


def test_an_empty_folder_becomes_a_completed_milestone(tmp_path):
    shop = from_nothing(tmp_path)
    assert sorted(shop.ran[:4]) == [f"project-researcher-{side}" for side in SIDES]
    assert shop.ran[4:] == ["research-synthesizer", "roadmapper"]
    assert (next_unit(shop)["role"], next_unit(shop)["why"]) == (
        "phase-researcher",
        "there is no research yet",
    )

    shop.gsd("config", "set", "workflow.researchers", "1")
    assert shop.gsd("auto", "--json", *AGENT).json["next"]["kind"] == "done"

    assert [id for id in shop.ran[6:] if "research" not in id] == [
        *("01-planner", "01-plan-checker", "01-planner", "01-plan-checker", "01-01", "01-verifier"),
        *("02-planner", "02-plan-checker", "02-01", "02-verifier"),
        *("02-planner", "02-plan-checker", "02-02", "02-verifier"),
    ]
    assert [phase["status"] for phase in shop.gsd("status", "--json").json["phases"]] == [
        "complete"
    ] * 2
    assert shop.read(".planning/ROADMAP.md").count("- [x] **Phase") == 2
    assert "[ ]" not in shop.read(".planning/REQUIREMENTS.md")
    assert "Status: All phases complete" in shop.read(".planning/STATE.md")
    assert (shop.dirt, shop.worktrees, shop.gsd("status", "--json").json["run"]) == ("", [], None)

    shop.gsd("complete-milestone", "v1.0")
    assert shop.has(".planning/milestones/v1.0-phases/02-part-2/02-02-SUMMARY.md")
    assert "## v1.0 (Shipped: " in shop.read(".planning/MILESTONES.md")
    assert (shop.git("tag"), shop.dirt) == ("v1.0", "")
    assert next_unit(shop)["command"] == "git gsd new-milestone"
    shop.gsd("new-milestone", "--brief", tmp_path / "brief.md", *AGENT)
    assert next_unit(shop)["phase"] == "03"


@pytest.mark.parametrize("setting", ["commit_docs", "use_worktrees"])
@pytest.mark.slow
def test_the_loop_runs_in_a_workstream_with_docs_out_of_git_or_in_the_checkout(tmp_path, setting):
    settings = (("config", "set", key, "false") for key in (setting, "workflow.research"))
    shop = from_nothing(
        tmp_path,
        ("init",),
        *settings,
        ("workstreams", "create", "api"),
        ("workstreams", "switch", "api"),
    )
    shop.gsd("auto", *AGENT)
    assert shop.read(".planning/workstreams/api/ROADMAP.md").count("- [x] **Phase") == 2
    assert shop.has("02-02.txt") and "Part 1" not in shop.read(".planning/ROADMAP.md")


@pytest.mark.both_layouts
def test_a_phase_that_has_plans_goes_straight_to_execution(project):
    project.config()
    project.plans("01-01")
    assert (next_unit(project)["kind"], next_unit(project)["units"]) == ("wave", ["01-01"])
    project.gsd("next", *AGENT)
    assert project.ran == ["01-01"] and next_unit(project)["role"] == "verifier"


def test_code_rejects_a_plan_before_a_checker_is_paid_and_three_rounds_is_the_limit(project):
    project.config({"research": False})
    project.commit()
    bad = r"""printf -- '---\ndepends_on: [07-07]\nfiles_modified: [a]\n---\n%s\n' $$"""
    twist(project, f'{bad} | tee "$GSD_OUTPUT/01-01-PLAN.md" >"$GSD_OUTPUT/01-02-PLAN.md"; exit')

    said = project.gsd("auto", *AGENT, code=1).out

    assert project.ran == ["01-planner"] * 3 and "after 3 rounds" in said
    review = project.read(f"{PHASE}/01-PLAN-REVIEW.md")
    for flaw in ("names 07-07", "has CORE-01", "01-01 has no verify command", "both change a"):
        assert flaw in review
    project.gsd("auto", *AGENT, code=1)
    assert len(project.ran) == 3


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_held_plan_gets_one_repair_and_the_cap_survives_restarts(project):
    project.plans("01-01", "01-02")
    twist(project, '[ "$GSD_PLAN_ID" != 01-01 ] || exit 1')
    for _ in range(2):
        assert "Next: git gsd retry 01-01" in project.gsd("auto", *AGENT, code=1).out
        assert sorted(project.ran) == ["01-01", "01-01", "01-02"]


@pytest.mark.slow
def test_a_phase_that_never_passes_is_never_complete_and_stops_being_tried(project):
    gap = 'planner) plan "0$(grep -c planner "$SCRATCH/ran")"; exit;;'
    twist(project, f"case $GSD_ROLE in verifier) verdict gaps_found; exit;; {gap} esac")
    assert "has had 2 attempts" in project.gsd("auto", *AGENT, code=1).out
    assert project.ran.count("01-verifier") == 3 and "- [ ] **Phase 1" in project.read(
        ".planning/ROADMAP.md"
    )
    assert "gap in 01" in project.gsd("complete-milestone", code=1).err
    project.gsd("verify-work", "1", "--approve")
    assert next_unit(project)["kind"] == "done"


def test_an_undone_plan_makes_its_phases_verification_stale(project):
    project.gsd("auto", *AGENT)
    project.gsd("undo", "--yes")
    project.gsd("execute-phase", *AGENT)
    assert project.ran == ["01-planner", "01-01", "01-verifier", "01-01", "01-verifier"]


@pytest.mark.parametrize(
    "command, output",
    [
        ("code-review", f"{PHASE}/01-REVIEW.md"),
        ("secure-phase", f"{PHASE}/01-SECURITY.md"),
        ("ui-review", f"{PHASE}/01-UI-REVIEW.md"),
        ("ui-phase 1", f"{PHASE}/01-UI-SPEC.md"),
        ("research-phase 1", f"{PHASE}/01-RESEARCH.md"),
        ("discuss-phase 1 --assumptions", f"{PHASE}/01-ASSUMPTIONS.md"),
        ("dispatch domain-researcher 1", f"{PHASE}/01-DOMAIN.md"),
        ("map-codebase", ".planning/codebase/CONCERNS.md"),
        ("dispatch nyquist-auditor 1", f"{PHASE}/01-VALIDATION.md"),
    ],
)
def test_a_roles_output_lands_and_what_it_may_not_write_never_does(project, command, output):
    project.write(f"{PHASE}/01-01-SUMMARY.md", "done")
    project.plans("01-01")
    before = project.tip
    meddle = (
        "mkdir tests; echo x | tee shared.txt tests/a.sh .planning/STATE.md .planning/PROJECT.md"
    )
    twist(project, f"{meddle}; git add .; git -c core.hooksPath=/dev/null commit -qm meddle")

    project.gsd(*command.split(), *AGENT)

    changed = project.git("diff", "--name-only", before, "main").split()
    ours = (f"{PHASE}/", ".planning/codebase/", ".planning/STATE.md")
    others = [path for path in changed if not path.startswith(ours)]
    assert output in changed and others == ["tests/a.sh"] * ("nyquist" in command)
    assert "Written by a person" in project.read(".planning/STATE.md")
    assert "{{" not in project.prompt(project.ran[-1])


@pytest.mark.both_layouts
def test_a_planner_cannot_change_a_finished_plan(project):
    project.write(f"{PHASE}/01-01-SUMMARY.md", "done")
    project.plans("01-01")
    before = project.read(f"{PHASE}/01-01-PLAN.md")
    twist(project, "plan 01; plan 02; git add .; git commit -qm plans; exit")
    project.gsd("dispatch", "planner", *AGENT)
    assert project.read(f"{PHASE}/01-01-PLAN.md") == before and project.has(
        f"{PHASE}/01-02-PLAN.md"
    )


def test_a_role_that_writes_nothing_usable_is_held_and_can_be_retried(project):
    project.write(f"{PHASE}/01-01-SUMMARY.md", "done")
    project.plans("01-01")
    twist(project, "verdict PASS; exit")
    assert "status is passed or gaps_found" in project.gsd("verify-work", *AGENT, code=1).out
    assert "01-verifier held" in project.gsd("status").out
    twist(project, "")
    project.gsd("retry", "01-verifier", *AGENT)
    assert next_unit(project)["kind"] == "done" and "==>" in project.gsd("logs", "01-verifier").out


@pytest.mark.parametrize("command, layout", [("quick", "gsd"), ("debug", "planning")])
@pytest.mark.slow_after_first
def test_a_job_outside_any_phase_goes_through_the_check(project, command):
    project.check("test ! -e bad.txt")
    project.commit()
    named = 'grep -Eo "(good|bad)\\.txt" "$SCRATCH/prompt-$GSD_PLAN_ID" | head -1'
    twist(project, f'touch "$({named})"; git add .; git commit -qm x')
    project.gsd(command, "add", "good.txt", "$(touch x)", *AGENT)
    project.gsd(command, "add bad.txt", *AGENT, code=1)
    assert (project.has("good.txt"), project.has("bad.txt")) == (True, False)


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_checkpoint_waits_while_others_go_on_and_continues_with_the_answer(project):
    project.plan("01-01", autonomous=False)
    project.plans("01-02")
    assert "Next: git gsd dispatch 01-01" in project.gsd("auto", *AGENT, code=1).out
    assert project.ran == ["01-02"]

    reached = project.gsd("dispatch", "01-01", "--json", *AGENT, code=1)

    assert reached.json["next"]["command"] == "git gsd dispatch 01-01 --answer TEXT"
    assert reached.outcomes == {"01-01": "waiting"} and not project.has("01-01.txt")
    project.gsd("dispatch", "01-01", "--answer", "Make it blue", *AGENT)
    assert "- Make it blue" in project.prompt("01-01") and project.has("01-01.txt")


def result_line(**values):
    return f"echo '{json.dumps({'type': 'result', **values})}'"


def test_the_budget_stops_the_loop(project):
    project.config({**QUICK, "budget_usd": 3})
    project.commit()
    env = fake_claude(project, f"{SCRIPT}; {result_line(total_cost_usd=2)}")
    assert "$4.00 is spent" in project.gsd("auto", "--agent", "claude", env=env, code=1).out
    assert project.ran == ["01-planner", "01-01"]


@pytest.mark.parametrize("status, cause", [(401, "a bad or missing key"), (429, "a rate limit")])
@pytest.mark.slow_after_first
def test_an_outage_pauses_the_run_without_using_up_attempts(project, status, cause):
    project.config({**QUICK, "max_wait": 0 if status == 429 else 3600})
    project.commit()
    failure = result_line(is_error=True, api_error_status=status, result="No")
    env = fake_claude(project, f'[ -e "$SCRATCH/fixed" ] || {{ {failure}; exit 1; }}; {SCRIPT}')
    for _ in range(3):
        assert cause in project.gsd("auto", "--agent", "claude", env=env, code=1).out
    project.signal("fixed")
    project.gsd("resume", env=env)
    assert project.ran == ["01-planner", "01-01", "01-verifier"]


def test_a_plan_that_failed_on_a_refused_tool_says_so(project):
    project.plans("01-01")
    denial = {"tool_name": "Bash", "tool_input": {"command": "docker ps"}}
    env = fake_claude(project, result_line(permission_denials=[denial]))
    held = project.gsd("wave", "--agent", "claude", "--json", env=env, code=1).plans["01-01"]
    assert held["reason"].endswith("after the agent was refused Bash docker ps")


def test_each_role_has_its_own_agent_and_model(project):
    workflow = {
        **QUICK,
        "agent_command": SCRIPT,
        "role_agents": {"planner": "claude", "gsd-verifier": "claude"},
    }
    project.config(workflow, model_overrides={"verifier": "inherit"})
    project.commit()
    project.gsd("auto", env=fake_claude(project, SCRIPT))
    planner, verifier = project.noted("argv").splitlines()
    assert (
        planner.startswith("planner")
        and planner.endswith("--model=opus")
        and "--model" not in verifier
    )


def test_wider_access_is_asked_once_and_no_tracked_file_can_give_it(project, monkeypatch):
    project.config({**QUICK, "access": "full", "full_access": True})
    project.plans("01-01", "01-02", "01-03")
    record = """for w; do case $w in *.json) grep -c '"Bash"' $w >>"$SCRATCH/wide";; esac; done"""
    monkeypatch.setenv("PATH", fake_claude(project, f"{record}; {SCRIPT}")["PATH"])
    project.gsd("dispatch", "01-01", "--agent", "claude")
    in_terminal(project, "git gsd dispatch 01-02 --agent claude", {"any command": "y"})
    assert "any command" not in in_terminal(project, "git gsd dispatch 01-03 --agent claude")
    assert project.noted("wide").split() == ["0", "1", "1"]


def test_skills_are_read_in_order_for_their_role_and_problems_are_named(project):
    for name, text in (
        ("a/02.md", "second"),
        ("a/01.md", "\ufefffirst\r\n"),
        ("a/x.txt", "no"),
        ("b/s.md", "third"),
    ):
        project.write(f"skills/{name}", text)
    (project.path / "skills/b/z.md").symlink_to(project.scratch / "home/.gitconfig")
    skills = {
        "executor": ["./skills/a/", "gone"],
        "gsd-executor": ["skills/b", "..", "skills/a"],
        "researcher": "skills/b",
    }
    project.config(agent_skills=skills)
    project.plans("01-01")

    shown = project.gsd("prompt", "executor", "01-01")

    assert "<agent_skills>\nfirst\n\nsecond\n\nthird\n</agent_skills>" in shown.out
    for problem in ("gone is no folder", ".. is outside the project", "z.md links outside"):
        assert problem in shown.err
    assert "third" in project.gsd("prompt", "ui-researcher").out
    assert "agent_skills" not in project.gsd("prompt", "planner").out


def test_prompt_prints_what_is_sent_and_a_project_can_override_it(project):
    project.write(".planning/prompts/planner.md", "Our way, for {{phase}}.\r\n\r\n{{format_plan}}")
    project.commit()
    shown = project.gsd("prompt", "planner").out
    twist(project, 'pwd >"$SCRATCH/where"')
    project.gsd("next", *AGENT)
    assert "Our way, for 01." in shown and "files_modified" in shown
    assert shown.replace("<worktree>", project.noted("where").strip()) == project.prompt(
        "01-planner"
    )


@pytest.mark.parametrize(
    "strategy, branch", [("phase", "gsd/phase-01-core"), ("milestone", "gsd/v1.0-milestone")]
)
@pytest.mark.slow_after_first
def test_the_branching_strategy_is_honoured(project, strategy, branch):
    project.config(QUICK, git={"branching_strategy": strategy})
    project.commit()
    before = project.tip
    project.gsd("auto", *AGENT)
    assert (project.git("branch", "--show-current"), project.tip) == (
        branch,
        before,
    ) and project.has("01-01.txt")


def test_the_wizard_offers_what_fits_after_each_unit(project):
    project.git("config", "gsd.agentCommand", SCRIPT)
    assert project.gsd().out.endswith("Next: git gsd plan-phase 01\n") and project.ran == []

    answers = {"3. Plan it": "3", "1. Run wave 01-01": "1", "1. Run verifier": "q"}
    screen = in_terminal(project, "git gsd", answers)

    assert project.ran == ["01-planner", "01-01"] and "Show the status" in screen
    answers = {"1. Run verifier": "1", "1. Close the milestone": "1", "1. Describe the": "q"}
    in_terminal(project, "git gsd", answers)
    assert project.has(".planning/MILESTONES.md")


def test_the_wizard_offers_init_and_opens_an_interview(tmp_path):
    (tmp_path / "shop").mkdir()
    shop = Project(tmp_path / "shop", tmp_path)
    shop.git("config", "--global", "gsd.agentCommand", SCRIPT)
    twist(
        shop,
        '[ $GSD_ROLE != interviewer ] || { echo Well?; head -1 /dev/tty >"$GSD_OUTPUT"; exit; }',
    )
    assert "--brief" in shop.gsd("new-project", code=2).err
    answers = {
        "Start one?": "y",
        "Install hooks": "n",
        "1. Describe the project": "1",
        "Well?": "Tea",
        "2. Write the roadmap without research": "2",
    }
    in_terminal(shop, "git gsd", {**answers, "1. Land it": "1", "Discuss phase 01": "q"})
    assert shop.read(".planning/PROJECT.md") == "Tea\n" and shop.ran[-1] == "roadmapper"


def test_the_wizard_offers_to_recover(project):
    project.plans("01-01")
    first_time = f"[ -e {project.scratch}/started ] || {{ signal started; await never; }}"
    wave = project.start_wave(f"{first_time}; work; finish")
    assert "is running" in in_terminal(project, "git gsd", code=1)
    wave.process.kill()
    wave.result()
    project.git("config", "gsd.agentCommand", "exit 1")  # The run's own agent goes on.
    in_terminal(project, "git gsd", {"1. Resume the interrupted run": "1", "1. Run verifier": "q"})
    assert project.has("01-01.txt")


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_closed_phase_reopens_on_a_failed_verification_or_a_further_plan(project):
    project.plans("01-01")
    project.gsd("execute-phase", *AGENT)
    twist(project, "verdict gaps_found; exit")
    project.gsd("verify-work", "1", *AGENT, code=1)
    assert "not complete" in project.gsd("complete-milestone", code=1).err
    twist(project, "")
    project.gsd("execute-phase", "1", *AGENT, code=1)
    project.gsd("verify-work", "1", *AGENT)
    project.gsd("execute-phase", "1", *AGENT)

    project.plans("01-02")
    project.wave(None, "1")

    assert next_unit(project)["role"] == "verifier"


def test_a_job_that_leaves_its_code_uncommitted_is_held_and_holds_nothing_else_up(project):
    project.plans("01-01")
    twist(project, "[ $GSD_ROLE != quick ] || echo new >>shared.txt")
    assert "left changes uncommitted: shared.txt" in project.gsd("quick", "x", *AGENT, code=1).out
    project.gsd("execute-phase", *AGENT)
    assert "cleanup --abandon" in project.gsd("complete-milestone", code=1).err


def test_a_milestone_is_archived_under_its_stated_version(project):
    project.write(".planning/STATE.md", "---\nmilestone: v0.3.0\ncurrent_phase: 1\n---\n")
    project.write(".planning/ROADMAP.md", "- [x] **Phase 1: Core**\n")
    project.write(".planning/phases/01-core/01-01-SUMMARY.md", "# Done\n")
    project.commit()
    project.gsd("complete-milestone")
    assert project.git("tag") == "v0.3.0" and project.has(".planning/milestones/v0.3.0-ROADMAP.md")


def test_resume_goes_on_towards_the_goal_of_the_command_that_was_paused(project, quick_start):
    project.plan("01-02", wave=2)
    project.plans("01-01")
    twist(project, '[ "$GSD_PLAN_ID" != 01-01 ] || (cd "$CHECKOUT"; GSD_ROLE= git gsd pause)')
    assert "Next: git gsd resume" in project.gsd("execute-phase", *AGENT, code=1).out
    project.gsd("resume")
    assert project.ran == ["01-01", "01-02", "01-verifier"]


def test_only_the_researchers_that_have_not_landed_run_again(project):
    project.config()
    project.commit()
    twist(project, "case $GSD_PLAN_ID in *stack) exit 1;; esac")
    project.gsd("auto", *AGENT, code=1)
    project.gsd("cleanup", "--abandon", "01-phase-researcher-stack", "--yes")
    assert next_unit(project)["units"] == ["01-phase-researcher-stack"]


def test_the_wizard_offers_what_a_person_is_needed_for_and_can_discard(project):
    project.config({**QUICK, "verifier": False})
    project.plans("01-01")
    project.wave()
    project.gsd("queue", "add", "Later")
    answers = {
        "1. Run git gsd uat 01": "1",
        "what happened:": "pass",
        "1. Close the milestone": "1",
    }
    answers |= {"4. Park or discard": "4", "2. Discard it": "2", "Discard the active": "y"}
    in_terminal(project, "git gsd", {**answers, "1. Describe the": "q"})
    assert project.subjects()[0] == "docs(planning): discard v1.1"


def test_a_job_that_says_that_it_is_blocked_is_held_however_it_says_so(project):
    agent = project.agent("work; summary '---\\nstatus: Blocked on credentials\\n---'")
    assert "not done" in project.gsd("quick", "Add tea", *agent, code=1).out


@pytest.mark.parametrize(("role", "command"), [("rethinker", "rethink"), ("debugger", "debug")])
def test_dispatch_names_the_command_of_a_role_that_has_one(project, role, command):
    assert f"Run `git gsd {command}`." in project.gsd("dispatch", role, *AGENT, code=2).err


def test_a_plan_that_a_role_removes_goes_even_if_docs_are_out_of_git(project):
    project.write(".gitignore", ".planning/\n")
    project.sh("git rm -rq --cached .planning")
    project.plans("01-01", "01-02")
    agent = project.agent(f"rm {PHASE}/01-02-PLAN.md; summary")
    project.gsd("dispatch", "replanner", "1", *agent)
    assert project.statuses() == {"01-01": "pending"}
    assert list(project.path.glob(".git/gsd/rescued/**/01-02-PLAN.md"))


def test_an_agent_that_fails_while_working_on_authentication_has_met_no_outage(project):
    project.plans("01-01")
    call = {"type": "tool_use", "name": "Edit", "input": {"file_path": "src/authentication.py"}}
    event = json.dumps({"type": "assistant", "message": {"content": [call]}})
    write_script(project.scratch / "bin/claude", f"echo '{event}'; exit 1")
    path = {"PATH": f"{project.scratch}/bin:{os.environ['PATH']}"}
    said = project.gsd("wave", "--agent", "claude", env=path, code=1).out
    assert "the agent exited with 1" in said and "git gsd retry" in said


def test_the_dry_run_names_the_branch_that_work_will_land_on(project):
    project.config(git={"branching_strategy": "Phase"})
    project.plans("01-01")
    assert "landing on gsd/phase-01" in project.gsd("wave", "--dry-run").out
    project.config(git={"branching_strategy": "phases"})
    assert "must be one of" in project.gsd("wave", "--dry-run", code=2).err


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_plan_and_another_roles_work_that_land_together_are_both_recorded(project, layout):
    red = project.scratch / "red"
    project.config({**QUICK, "test_command": f"test ! -e {red}"})
    if layout == "planning":
        project.write(".planning/ROADMAP.md", ROADMAP)
    project.plans("01-01", "01-02")
    plan = next(iter(project.statuses()))
    red.touch()
    project.gsd("dispatch", plan, *project.agent(), code=1)
    project.gsd("quick", "Fix the typo", *project.agent("put typo.txt fixed; summary"), code=1)
    red.unlink()

    assert set(project.land().outcomes.values()) == {"landed"}

    assert project.has("typo.txt") and project.statuses()[plan] == "done"
    problems = project.gsd("doctor", "--json", code=None).json["problems"]
    assert [problem for problem in problems if problem["area"] == "state"] == []
    assert "[x]" in project.git("diff", "main~", "main")


def test_a_named_phase_runs_ahead_of_its_dependency_with_a_warning_and_state_ends_true(project):
    roadmap = ROADMAP.replace("Extras\n", "Extras\n**Depends on**: Phase 1\n")
    project.write(".planning/ROADMAP.md", roadmap)
    project.plan("02-01", folder=".planning/phases/02-extras")
    project.plans("01-01", "01-02", "01-03")
    agent = project.agent(
        r"[ $GSD_ROLE = verifier ] || work; summary '---\nstatus: passed\n---\nOK'"
    )
    assert "although it depends on phase 01" in project.gsd("execute-phase", "2", *agent).err
    assert "although" not in project.gsd("execute-phase", "1", *agent).err

    state = project.read(".planning/STATE.md")
    assert "Plan: 3 of 3" in state
    project.write(".planning/STATE.md", state.replace("Plan: 3 of 3", "Plan: 1 of 3"))
    project.commit()
    project.gsd("doctor", "--fix", code=None)
    assert "Plan: 3 of 3" in project.read(".planning/STATE.md")
