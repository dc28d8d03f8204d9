"""Unlanded work follows `git branch -m`."""

import pytest

from gsd_git.git.renames import name_now


def stored(project):
    files = (project.path / ".git/gsd").rglob("*")
    return {file: file.is_file() and file.read_bytes() for file in files}


@pytest.mark.parametrize("ref_format", ["files", "reftable"])
def test_a_branch_is_followed_through_its_names_and_not_into_a_copy(project, ref_format):
    if (
        ref_format == "reftable"
        and project.sh("git refs migrate --ref-format=reftable", code=None).code
    ):
        pytest.skip("this git has no reftable")
    for when, script in enumerate(
        [
            "git branch -m main a; git branch -m a b/é; git branch main; git branch -m main later",
            "git branch -c b/é copy; git branch main; git branch there",
            "git branch -m there away; git branch -m away there",
        ]
    ):
        project.sh(script, env={"GIT_COMMITTER_DATE": f"@{2_000_000_000 + when} +0000"})
    git_dir = project.path / ".git"
    assert name_now(git_dir, "main", 2_000_000_000) == "b/é"
    assert name_now(git_dir, "main", 2_000_000_001) == "main"
    assert name_now(git_dir, "there", 0) == "there"


def test_held_work_is_shown_without_writing_and_then_lands(project):
    project.plans("01-01", "01-02", "01-03")
    project.wave("echo said by $GSD_PLAN_ID; work; finish; exit 1", code=1)
    project.sh("git branch -m trunk; git branch -m release; git branch main")
    start, before = project.tip, stored(project)

    assert set(project.statuses().values()) == {"held"}
    assert "said by 01-01" in project.gsd("logs", "01-01").out
    assert "said by 01-02" in project.gsd("logs").out
    assert stored(project) == before

    assert project.land("01-01").outcomes == {"01-01": "landed"}
    assert project.retry("01-02", "true").outcomes == {"01-02": "landed"}
    assert "said by 01-02" in project.gsd("logs", "01-02").out
    project.gsd("cleanup", "--abandon", "01-03", "--yes")
    assert project.tip == start and project.has("01-02.txt") and not project.worktrees


def test_a_new_branch_with_the_old_name_has_its_own_work(project):
    project.plans("01-01")
    project.gsd("wave", "--manual")
    project.sh("git branch -m trunk; git switch -qc main")
    project.wave("work; exit 1", code=1)
    assert project.statuses() == {"01-01": "held"}
    project.git("switch", "-q", "trunk")
    assert project.statuses() == {"01-01": "running"}


def test_a_killed_run_is_resumed_with_its_agent_and_leaves_nothing(project):
    project.plan("01-02", wave=2, depends_on=["01-01"])
    project.plans("01-01")
    script = 'test -e "$SCRATCH/started" || { signal started; await never; }; work; finish'
    running = project.start_wave(script)
    project.git("branch", "-m", "trunk")
    assert "is already running" in project.gsd("land", code=1).err
    running.process.kill()
    running.process.wait()

    assert "git gsd resume" in project.gsd("status").out
    assert project.gsd("resume", "--json").outcomes == {"01-01": "landed"}
    assert not project.worktrees and not list((project.path / ".git/gsd/runs").iterdir())


def test_status_says_what_to_run_when_the_target_is_gone(project):
    project.plans("01-01")
    project.wave("work; finish; exit 1", code=1)
    project.sh("git switch -qc trunk; git branch -D main")
    status = project.gsd("status")
    assert "`git switch -c main`, then `git gsd land 01-01`" in status.out + status.err
    project.git("switch", "-qc", "main")
    assert project.land("01-01").outcomes == {"01-01": "landed"}
