"""`use_worktrees: false`: the checkout is the one worktree."""

import pytest
from harness import PHASE


@pytest.fixture
def project(project):
    project.check("test ! -f bad.txt", use_worktrees=False)
    project.plans("01-01", "01-02")
    return project


@pytest.mark.both_layouts
def test_plans_run_one_at_a_time_in_the_checkout_and_land_together(project):
    alone = 'test "$PWD" = "$CHECKOUT"; mkdir "$SCRATCH/busy"; work; finish; rmdir "$SCRATCH/busy"'
    project.wave(alone)
    assert project.subjects("--first-parent", "-3")[0].endswith("after wave 1")
    assert (project.git("branch"), project.dirt, project.worktrees) == ("* main", "", [])


def test_the_users_untracked_and_ignored_files_are_left_alone_and_never_committed(project):
    project.write("my [notes].txt", "mine")
    project.write("key.secret", "mine")
    project.wave("touch $GSD_PLAN_ID.txt; commit .; finish")
    assert "notes" not in project.git("rev-list", "--all", "--objects")
    assert (project.dirt, project.read("key.secret")) == ('?? "my [notes].txt"', "mine")


def test_a_file_of_the_users_that_the_agent_forced_in_stays_on_disk(project):
    project.write("key.secret", "mine")
    result = project.wave({"01-01": "git add -f key.secret; work; finish"}, code=1)
    assert result.outcomes == {"01-01": "held", "01-02": "landed"}
    assert project.read("key.secret") == "mine"


def test_owned_files_are_protected_here_too(project):
    project.wave("work; echo x >.planning/STATE.md; unhooked commit -qam meddle; finish")
    assert "Written by a person." in project.read(".planning/STATE.md")


def test_a_held_plan_leaves_the_checkout_on_the_target_and_resumes_with_its_edits(project):
    result = project.wave({"01-01": "echo half >shared.txt; echo new >01-01.txt; exit 1"}, code=1)
    assert result.outcomes == {"01-01": "held", "01-02": "landed"}
    assert project.git("branch", "--show-current") == "main"
    assert project.read("shared.txt") == "one\ntwo\nthree\n"

    project.retry("01-01", "commit shared.txt 01-01.txt; finish")

    assert (project.read("shared.txt"), project.dirt) == ("half\n", "")


def test_a_held_plan_is_fixed_on_its_branch(project):
    held = project.wave({"01-01": "work; put bad.txt x; finish"}, code=1).plans["01-01"]
    project.sh(f"git switch -q {held['branch']}; git rm -q bad.txt; git commit -qm fix")
    assert project.land().outcomes == {"01-01": "landed"}
    assert project.git("branch") == "* main"


def test_manual_prepares_one_plan_in_the_checkout(project):
    prepared = project.gsd("wave", "--manual", "--json").plans
    assert list(prepared) == ["01-01"] and prepared["01-01"]["worktree"] == str(project.path)
    project.sh(f"touch 01-01.txt; echo Done >{PHASE}/01-01-SUMMARY.md")
    project.land()
    assert project.statuses() == {"01-01": "done", "01-02": "pending"}


def test_uncommitted_edits_stop_the_run_before_it_starts(project):
    project.write("shared.txt", "mine")
    assert "uncommitted changes: shared.txt" in project.wave(code=2).err
    assert (project.read("shared.txt"), project.ran) == ("mine", [])


def test_a_fresh_retry_may_write_the_file_that_the_first_attempt_left(project):
    project.wave({"01-01": "echo half >01-01.txt; exit 1"}, code=1)
    assert project.retry("01-01", None, "--fresh").outcomes == {"01-01": "landed"}


def test_tracked_docs_that_are_no_longer_committed_keep_their_state(project):
    project.config({"use_worktrees": False}, commit_docs=False)
    project.plan("01-03", wave=2)
    project.commit()
    project.wave("grep Plan: .planning/STATE.md >$SCRATCH/seen; work; summary", "--all")
    assert project.noted("seen") == "Plan: 3 of 3\n"
    assert "ready for verification" in project.read(".planning/STATE.md")


def test_giving_up_on_a_plan_keeps_a_summary_that_git_does_not(project):
    project.config({"use_worktrees": False}, commit_docs=False)
    project.plans("01-01")
    project.wave("work; summary 'Hard won'; exit 1", code=1)
    assert "rescued" in project.gsd("cleanup", "--abandon", "01-01", "--yes").err
    [kept] = project.path.glob(".git/gsd/rescued/**/01-01-SUMMARY.md")
    assert kept.read_text() == "Hard won\n"
