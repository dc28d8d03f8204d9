"""What the next command makes of a run that was killed."""

import pytest
from harness import PHASE, Running, wait_until

SUMMARY = f"{PHASE}/01-01-SUMMARY.md"
HANG = "signal started; await never"


def kill(run):
    run.process.kill()
    run.result()


def resume(project, script):
    return project.gsd("resume", "--json", *project.agent(script))


@pytest.mark.parametrize("wrote, runs", [("finish", 1), ("summary", 2)])
@pytest.mark.slow_after_first
def test_an_agent_that_was_cut_off_has_finished_only_if_it_committed_its_summary(
    project, wrote, runs
):
    project.plans("01-01")
    kill(project.start_wave(f"work; {wrote}; {HANG}"))
    assert resume(project, "finish").outcomes == {"01-01": "landed"}
    assert len(project.ran) == runs


def test_the_summary_of_an_earlier_attempt_does_not_finish_a_killed_retry(project):
    project.plans("01-01")
    project.wave("work; finish; exit 1", code=1)
    retry = Running(["git-gsd", "retry", "01-01", *project.agent(HANG)], project.path, {})
    wait_until((project.scratch / "started").exists)
    kill(retry)

    resume(project, "put rest.txt x")

    assert project.has("rest.txt")


def test_stop_saves_what_the_agent_of_a_killed_run_left_uncommitted(project):
    project.plans("01-01")
    kill(project.start_wave(f"echo draft >notes.txt; {HANG}"))
    project.gsd("stop")
    assert "notes.txt" in project.git("rev-list", "--objects", "--glob=refs/gsd")


@pytest.mark.parametrize("left, on_target", [("work", True), ("echo half >shared.txt", False)])
def test_the_checkout_returns_to_the_target_only_if_it_is_clean(project, left, on_target):
    project.config({"use_worktrees": False})
    project.plans("01-01")
    kill(project.start_wave(f"{left}; {HANG}"))
    project.gsd("stop")
    assert (project.git("branch", "--show-current") == "main") == on_target


def test_a_git_lock_in_the_checkout_is_not_taken_for_the_dead_agents(project):
    project.config({"use_worktrees": False})
    project.plans("01-01")
    kill(project.start_wave(HANG))
    project.write(".git/index.lock", "")
    project.gsd("stop")
    assert project.has(".git/index.lock")


def test_a_summary_on_disk_does_not_settle_a_held_plan_that_has_no_commits_yet(project):
    project.config(commit_docs=False)
    project.plans("01-01")
    project.wave("echo draft >01-01.txt; exit 1", code=1)
    project.write(SUMMARY, "by hand")
    assert project.retry("01-01", "commit 01-01.txt; summary").outcomes == {"01-01": "landed"}
    assert project.read("01-01.txt") == "draft\n"


def kill_just_after_the_move(project):
    project.plans("01-01")
    project.hook("post-merge", 'kill -9 "$(cat "$SCRATCH/pid")" $PPID')
    wave = project.start_wave("signal started; await go; work; summary")
    (project.scratch / "pid").write_text(str(wave.process.pid))
    project.signal("go")
    wave.result(-9)


def test_planning_files_outside_git_arrive_after_a_kill_just_after_the_move(project):
    project.config(commit_docs=False)
    kill_just_after_the_move(project)
    project.gsd("stop")
    assert project.read(SUMMARY) == "# Done\n"
    assert "- [x] 01-01" in project.read(".planning/ROADMAP.md")


def test_a_move_that_was_complete_is_not_rolled_back_under_the_users_edit(project):
    kill_just_after_the_move(project)
    # Cut short like this, it looks like a file that git had half written.
    project.write("01-01.txt", "made")
    project.land()
    assert (project.read("01-01.txt"), project.dirt) == ("made", " M 01-01.txt")


def test_the_lock_of_a_commit_that_the_user_has_begun_since_is_left_alone(project):
    kill_just_after_the_move(project)
    project.write("shared.txt", "mine\n")
    editor = 'touch "$SCRATCH/editing"; until [ -e "$SCRATCH/saved" ]; do sleep 0.05; done; true'
    commit = Running(["git", "commit", "-aem", "mine"], project.path, {"GIT_EDITOR": editor})
    wait_until((project.scratch / "editing").exists)

    project.land(code=None)

    project.signal("saved")
    commit.result(0)
    assert (project.subjects("-1"), project.dirt) == (["mine"], "")
