"""`cleanup` frees nothing that is still in use."""


def test_a_kept_worktree_with_a_later_commit_stays(project):
    project.config({"cleanup_worktrees": False})
    project.plans("01-01", "01-02")
    worked_in = project.wave().plans["01-01"]["worktree"]
    project.sh("echo mine >shared.txt; git commit -qam 'feat: later'", cwd=worked_in)
    project.gsd("cleanup", "--yes")
    assert project.worktrees == [worked_in]


def test_a_merged_plan_branch_goes_unless_it_is_checked_out(project):
    project.git("branch", "gsd-plan/unused")
    project.git("worktree", "add", "-q", "-b", "gsd-plan/in-use", project.scratch / "mine")
    project.gsd("cleanup", "--yes")
    assert project.git("branch", "--format=%(refname:short)").split() == ["gsd-plan/in-use", "main"]


def test_the_log_of_a_held_plan_stays_and_that_of_a_landed_one_goes(project):
    project.plans("01-01", "01-02")
    project.wave({"01-01": "echo a clue; exit 1", "01-02": "echo a clue; work; finish"}, code=1)
    project.gsd("cleanup", "--yes")
    assert "a clue" in project.gsd("logs", "01-01").out
    assert "a clue" not in project.gsd("logs", "01-02", code=None).out
