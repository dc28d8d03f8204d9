"""Running waves."""

import json
import signal
from pathlib import Path

import psutil
import pytest
from harness import PHASE, STATE, Running, wait_until


def test_a_wave_lands_with_one_move_of_the_target_and_leaves_nothing_behind(project):
    project.plans("01-01", "01-02")
    moves = len(project.git("reflog", "main").splitlines())

    result = project.wave()

    assert result.outcomes == {"01-01": "landed", "01-02": "landed"}
    assert project.subjects("--first-parent", "-3") == [
        "docs(phase-01): update tracking after wave 1",
        "chore(01-02): merge plan",
        "chore(01-01): merge plan",
    ]
    assert len(project.git("reflog", "main").splitlines()) == moves + 1
    changed = project.git("show", "--name-only", "--format=").split()
    assert changed == [".planning/ROADMAP.md", ".planning/STATE.md"]
    assert project.read("01-01.txt") == "made by 01-01\n"
    assert "- [x] 01-02: Second\n- [ ] 01-03" in project.read(".planning/ROADMAP.md")
    assert (project.dirt, project.worktrees, project.git("branch")) == ("", [], "* main")
    assert project.show(result.plans["01-01"]["ref"], "01-01.txt") == "made by 01-01"


def test_agents_commits_land_unrewritten(project):
    project.plans("01-01")
    project.wave('work; finish; git rev-parse HEAD >"$SCRATCH/head"')
    assert project.git("rev-parse", "main~1^2") == project.noted("head").strip()


def test_each_wave_forks_from_the_local_tip_and_stays_parallel(project):
    project.plan("01-01")
    project.plan("01-02", wave=2, depends_on=["01-01"])
    project.plan("01-03", wave=2, depends_on=["01-01"])
    project.commit()
    project.sh("git clone -q --bare . $SCRATCH/origin; git remote add origin $SCRATCH/origin")
    project.sh("git fetch -q origin; git branch -q -u origin/main; echo mine >unpushed.txt")
    project.commit("unpushed")
    sees_all = "test -f 01-01.txt; test -f unpushed.txt; work; finish"
    scripts = {"01-02": f"signal two; await three; {sees_all}"}
    scripts["01-03"] = f"signal three; await two; {sees_all}"

    assert set(project.wave(scripts, "--all").outcomes.values()) == {"landed"}
    assert f"{PHASE}/01-01-SUMMARY.md" in project.prompt("01-02")


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_without_all_only_the_next_wave_runs(project):
    project.plan("01-01")
    project.plan("01-02", wave=2)
    project.commit()
    assert project.wave().outcomes == {"01-01": "landed"}
    assert project.wave().outcomes == {"01-02": "landed"}
    assert project.wave().json == {"plans": []}
    assert project.ran == ["01-01", "01-02"]


def test_the_agent_gets_its_contract_and_a_slot_of_its_own(project):
    project.plans("01-01", "01-02")
    report = 'env >"$SCRATCH/env-$GSD_PLAN_ID"; signal "$GSD_PLAN_ID"; await 01-01; await 01-02'
    project.wave(f'test -f "$GSD_PLAN"; {report}; work; finish')

    one, two = (
        dict(line.split("=", 1) for line in project.noted(f"env-{id}").splitlines())
        for id in ("01-01", "01-02")
    )
    assert (one["GSD_ROLE"], one["GSD_PHASE"]) == ("executor", "01")
    assert one["GSD_PLAN"] == f"{one['PWD']}/{PHASE}/01-01-PLAN.md"
    assert one["GSD_OUTPUT"] == f"{one['PWD']}/{PHASE}/01-01-SUMMARY.md"
    assert not Path(one["PWD"]).is_relative_to(project.path)
    assert {one["GSD_SLOT"], two["GSD_SLOT"]} == {"1", "2"}
    assert one["GSD_PORT"] != two["GSD_PORT"]


def test_the_job_limit_holds_for_a_wide_wave(project):
    ids = [f"01-{n:02}" for n in range(1, 11)]
    project.plans(*ids)
    mine = '"$SCRATCH/live-$GSD_PLAN_ID"'
    count = f'mkdir {mine}; echo "$SCRATCH"/live-* | wc -w >>"$SCRATCH/counts"'
    result = project.wave(f"{count}; work; finish; rmdir {mine}", "--jobs", 3)
    assert result.outcomes == dict.fromkeys(ids, "landed")
    assert max(map(int, project.noted("counts").split())) <= 3
    assert (project.worktrees, project.git("branch")) == ([], "* main")


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_held_plan_is_not_run_again_and_blocks_only_its_dependents(project):
    project.plan("01-01")
    project.plan("01-02", wave=2, depends_on=["01-01"])
    project.plan("01-03", wave=2)
    project.commit()
    assert project.wave({"01-01": "exit 3"}, code=1).plans["01-01"]["reason"].endswith("with 3")

    result = project.wave(code=1)

    assert result.outcomes == {"01-01": "held", "01-02": "waiting", "01-03": "landed"}
    assert result.plans["01-02"]["reason"] == "it depends on 01-01, which is held"
    assert project.ran == ["01-01", "01-03"]
    assert project.gsd("status").out.endswith("Next: git gsd retry 01-01\n")


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_the_output_of_a_failed_check_is_shortened_and_says_where_the_rest_is(project):
    wide = "print(*range(40), 'start' + 'a' * 5000 + 'end', sep=chr(10))"
    project.check(f'! test -e 01-01.txt || ! python3 -c "{wide}"')
    project.plans("01-01")
    shown = project.gsd("wave", *project.agent(), code=1).out.splitlines()
    first, *_, last = (line for line in shown if line.startswith("  | "))
    assert "`git gsd logs`" in first
    assert last.startswith("  | starta") and last.endswith("aend") and len(last) < 400


def test_a_checkpoint_waits_for_a_person_while_independent_plans_go_on(project):
    project.plan("01-01", body='<task type="checkpoint:human-verify">Look.</task>')
    project.plan("01-02", autonomous=False)
    project.plan("01-03", wave=2)
    project.commit()

    result = project.wave(None, "--all", code=1)

    assert result.outcomes == {"01-01": "waiting", "01-02": "waiting", "01-03": "landed"}
    assert project.ran == ["01-03"]
    assert project.gsd("status", "--json").json["next"].startswith("git gsd dispatch 01-0")


@pytest.mark.parametrize("status, layout", [("Paused", "planning"), ("halted", "gsd")])
@pytest.mark.slow_after_first
def test_a_halted_summary_blocks_dependents_and_a_superseded_plan_is_skipped(project, status):
    project.plan("01-01")
    project.write(f"{PHASE}/01-01-SUMMARY.md", f"---\nstatus: {status}\n---\n")
    project.plan("01-02", depends_on=["01-01"])
    project.plan("01-03", status="superseded")
    project.plan("01-04", depends_on=["01-03"])
    project.commit()

    result = project.wave(None, "--all", code=1)

    assert result.outcomes == {"01-01": "held", "01-02": "waiting", "01-04": "landed"}
    assert project.statuses()["01-03"] == "skipped"
    assert project.retry("01-01").outcomes == {"01-01": "landed"}


def test_manual_plans_stay_live_until_they_are_landed_from_their_worktree(project):
    project.plan("01-01", autonomous=False)
    project.plan("01-02")
    project.plan("01-03", wave=2)
    project.commit()
    prepared = project.gsd("wave", "--manual", "--json")
    assert prepared.outcomes == {"01-01": "prepared", "01-02": "prepared"}
    assert "stop and ask the person" in Path(prepared.plans["01-01"]["prompt"]).read_text()
    assert project.gsd("wave", "--manual", "--json").json == prepared.json
    assert project.statuses() == {"01-01": "running", "01-02": "running", "01-03": "pending"}
    assert set(project.wave(code=1).outcomes.values()) == {"waiting"}

    folder = project.gsd("path", "1-1").out.strip()
    project.sh(f"echo by hand >01-01.txt; echo done >{PHASE}/01-01-SUMMARY.md", cwd=folder)
    result = project.land(cwd=f"{folder}/.planning", code=1)

    assert result.outcomes == {"01-01": "landed", "01-02": "waiting"}
    assert project.read("01-01.txt") == "by hand\n"
    assert project.worktrees == [prepared.plans["01-02"]["worktree"]]


def test_logs_show_setup_and_agent_output_as_plain_text(project):
    project.config({"setup_command": "echo installing"})
    project.plans("01-01")
    project.wave(r"printf 'hello \033]0;title\007\033[31mred\n'; echo oops >&2; work; finish")
    lines = project.gsd("logs", "01-01").out.splitlines()
    assert {"installing", "hello red", "oops"} <= set(lines)
    assert "01-01 | oops" in project.gsd("logs").out


def test_logs_follow_a_running_plan_to_its_end(project):
    project.plans("01-01")
    wave = project.start_wave("echo early; signal started; await go; echo late; work; finish")
    follower = Running(["git-gsd", "logs", "-f", "--json", "01-01"], project.path, {})
    while json.loads(follower.process.stdout.readline())["line"] != "early":
        pass
    project.signal("go")
    assert '"late"' in follower.result(0).out
    wave.result(0)


STRAYS = """\
sleep 600 & echo $! >>"$SCRATCH/pids"
python3 -c 'import os, time; os.setsid(); time.sleep(600)' & echo $! >>"$SCRATCH/pids"
"""


def survivors(project):
    pids = map(int, project.noted("pids").split())
    return [p for p in pids if psutil.pid_exists(p) and psutil.Process(p).status() != "zombie"]


def test_a_timeout_ends_the_whole_process_tree_and_keeps_the_work(project):
    project.plans("01-01")
    result = project.wave(f"echo half >draft.txt; {STRAYS} wait", "--timeout", 2, code=1)
    assert result.plans["01-01"]["reason"] == "the agent timed out after 2 s"
    assert project.show(result.plans["01-01"]["ref"], "draft.txt") == "half"
    assert survivors(project) == []


def test_processes_that_an_agent_leaves_behind_are_ended(project):
    project.plans("01-01")
    project.wave(f"{STRAYS} work; finish")
    assert survivors(project) == []


def test_ctrl_c_keeps_the_work_and_leaves_queued_plans_pending(project):
    project.plans("01-01", "01-02")
    before = project.tip
    wave = project.start_wave(f"work; {STRAYS} signal started; wait", "--jobs", "1")
    wave.process.send_signal(signal.SIGINT)

    result = wave.result(130)

    assert project.show(result.plans["01-01"]["ref"], "01-01.txt") == "made by 01-01"
    assert project.statuses() == {"01-01": "held", "01-02": "pending"}
    assert (project.tip, survivors(project)) == (before, [])


def test_a_second_run_is_refused_but_a_killed_one_never_blocks(project):
    project.plans("01-01")
    wave = project.start_wave('work; echo $$ >"$SCRATCH/pids"; signal started; await never')
    second = project.wave(code=1)
    assert f"`git gsd wave` (process {wave.process.pid}) is already running" in second.err
    assert project.statuses() == {"01-01": "running"}
    wave.process.kill()
    wave.result()
    assert project.statuses() == {"01-01": "held"}

    assert project.retry("01-01", "test -f 01-01.txt; finish").outcomes == {"01-01": "landed"}
    wait_until(lambda: not survivors(project))
    assert project.worktrees == []


@pytest.mark.both_layouts
def test_a_run_killed_just_after_the_move_does_not_land_twice(project):
    project.plans("01-01")
    project.hook("post-merge", 'kill -9 "$(cat "$SCRATCH/orchestrator")"')
    wave = project.start_wave("signal started; await go; work; finish")
    (project.scratch / "orchestrator").write_text(str(wave.process.pid))
    project.signal("go")
    wave.result(-9)
    landed = project.tip

    assert project.land().json == {"plans": []}
    assert (project.tip, project.worktrees, project.statuses()) == (landed, [], {"01-01": "done"})
    assert project.dirt == ""


def test_edits_that_reach_the_checkout_are_reported_and_not_reverted(project):
    project.plans("01-01")
    result = project.wave('echo stray >"$CHECKOUT/01-01.txt"; finish', code=1)
    assert "files in your checkout changed during the wave: 01-01.txt" in result.err
    assert "brings only a summary" in result.plans["01-01"]["reason"]
    assert project.read("01-01.txt") == "stray\n"


def test_a_callers_git_environment_reaches_no_agent(project):
    project.plans("01-01")
    env = {"GIT_DIR": f"{project.path}/.git", "GIT_INDEX_FILE": f"{project.path}/.git/index"}
    project.wave('test -z "$GIT_DIR$GIT_INDEX_FILE"; work; finish', env=env)
    assert project.dirt == ""


def test_workstreams_keep_their_own_state(project):
    for name in ("api", "web"):
        root = f".planning/workstreams/{name}"
        project.write(f"{root}/STATE.md", STATE)
        project.plan("01-01", folder=f"{root}/phases/01-core", files=[f"{name}.txt"])
    project.git("rm", "-q", ".planning/STATE.md", ".planning/ROADMAP.md")
    project.commit()
    assert "none is picked" in project.wave(code=2).err
    assert "api, web" in project.gsd("status").out

    project.wave("put web.txt x; finish", "--ws", "web")

    assert project.read(".planning/workstreams/api/STATE.md") == STATE
    assert "ready for verification" in project.read(".planning/workstreams/web/STATE.md")
    project.write(".planning/active-workstream", "api\r\n")
    assert project.statuses() == {"01-01": "pending"}
    assert project.statuses(env={"GSD_WORKSTREAM": "web"}) == {"01-01": "done"}


def test_a_project_in_a_subfolder_runs_there(project):
    project.sh("mkdir -p apps/shop/src; git mv .planning apps/shop/")
    project.plan("01-01", folder=f"apps/shop/{PHASE}")
    project.write("apps/shop/Makefile", "test:\n\ttest -f Makefile && touch $(SCRATCH)/checked\n")
    project.commit()
    result = project.wave(cwd=project.path / "apps/shop/src")
    assert result.plans["01-01"]["notes"] == []
    assert project.has("apps/shop/01-01.txt") and (project.scratch / "checked").exists()


def test_a_linked_worktree_of_the_users_lands_on_its_own_branch(project):
    project.plans("01-01")
    before, side = project.tip, project.scratch / "side"
    project.git("worktree", "add", "-q", "-b", "feature", side)
    project.wave(cwd=side)
    assert (side / "01-01.txt").exists()
    assert (project.tip, project.worktrees) == (before, [str(side)])


@pytest.mark.both_layouts
def test_dry_run_says_what_would_run_and_why_plans_wait(project):
    project.config({"setup_command": "./install", "test_command": "./check"})
    project.plan("01-01", files=["shared.txt"])
    project.plan("01-02", files=["shared.txt"])
    project.plan("01-03", depends_on=["01-02"])
    project.commit()

    shown = project.gsd("wave", "--dry-run", "--exec", "my-agent").out

    assert "shares shared.txt with 01-01" in shown
    assert "declares wave 1, but depends on 01-02 in wave 2" in shown
    assert "Agent: my-agent (4 at a time, in worktrees)\nSetup: ./install\nCheck: ./check" in shown
    waves = project.gsd("wave", "--dry-run", "--json").json["waves"]
    assert waves == [["01-01"], ["01-02"], ["01-03"]]
    assert not project.has(".git/gsd")


def test_unfinished_plans_in_a_shipped_phase_run_only_when_named(project):
    project.write(".planning/ROADMAP.md", "- [x] **Phase 1: Core**\n- [ ] **Phase 2: Extras**\n")
    project.plan("01-01")
    project.plan("02-01", folder=".planning/phases/02-extras")
    project.write(".planning/phases/02-extras/02-01-SUMMARY.md", "done")
    project.plan("02-02", folder=".planning/phases/02-extras")
    project.commit()
    assert project.wave().outcomes == {"02-02": "landed"}
    assert project.wave(None, "1").outcomes == {"01-01": "landed"}


def test_a_damaged_journal_loses_only_history(project):
    project.plans("01-01")
    project.write(".git/gsd/journal.db", "not a database, but long enough to be read as one" * 9)
    result = project.wave()
    assert result.outcomes == {"01-01": "landed"}
    assert "history starts afresh" in result.err


def test_a_retry_goes_on_with_the_agent_that_the_plan_had(project):
    project.plans("01-01")
    project.wave("[ -e 01-01.txt ] || { work; exit 1; }; finish", code=1)
    assert project.gsd("retry", "01-01", "--json").outcomes == {"01-01": "landed"}
