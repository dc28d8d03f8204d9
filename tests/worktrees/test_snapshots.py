"""What reaches a plan's ref before its worktree or branch goes."""

import shutil


def test_an_edit_made_while_the_check_runs_is_saved(project):
    project.check('test ! -e 01-01.txt || echo late >"$(cat "$SCRATCH/worktree")/late.txt"')
    project.plans("01-01")
    ref = project.wave('pwd >"$SCRATCH/worktree"; work; finish').plans["01-01"]["ref"]
    assert (len(project.worktrees), project.show(ref, "late.txt")) == (1, "late")


def test_a_version_that_was_only_staged_is_saved_unless_it_is_private(project):
    project.write(".worktreeinclude", "env.secret\n")
    project.plans("01-01")
    project.write("env.secret", "token\n")
    stage = "echo staged >draft.txt; git add -f draft.txt env.secret; rm draft.txt"

    ref = project.wave(f"work; finish; {stage}; touch untracked.txt").plans["01-01"]["ref"]

    saved = project.git("rev-list", "--objects", ref)
    assert "draft.txt" in saved and "env.secret" not in saved


def test_commits_made_on_a_detached_head_land(project):
    project.plans("01-01")
    project.wave("work; finish; git checkout -q --detach; put more.txt x")
    assert project.has("more.txt")


def test_giving_up_keeps_later_commits_on_a_branch_whose_worktree_was_deleted(project):
    project.plans("01-01")
    held = project.wave("work; exit 1", code=1).plans["01-01"]
    project.git("commit", "--allow-empty", "-m", "feat: by hand", cwd=held["worktree"])
    commit = project.git("rev-parse", held["branch"])
    shutil.rmtree(held["worktree"])

    project.gsd("cleanup", "--abandon", "01-01", "--yes")

    assert project.git("branch") == "* main"
    assert commit in project.git("rev-list", held["ref"])


def test_uncommitted_edits_in_a_submodule_are_kept_in_the_persons_copy(project):
    project.sh("""git clone -q . "$SCRATCH/lib"
        git -c protocol.file.allow=always submodule -q add "$SCRATCH/lib" lib""")
    project.plans("01-01", "01-02")
    plans = project.wave({"01-01": "echo edited >lib/shared.txt; work; finish"}).plans
    assert project.worktrees == []
    assert project.git("-C", "lib", "show", f"{plans['01-01']['ref']}:shared.txt") == "edited"
