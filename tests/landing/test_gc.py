"""`git gc` may run at any time, from the person or from the project's own commands."""

GC = 'git -C "$CHECKOUT" gc -q --prune=now'


def test_pruning_during_a_failing_check_holds_only_the_plan_at_fault(project):
    project.check(f"{GC}; test ! -e 01-02.txt")
    project.plans("01-01", "01-02", "01-03")

    result = project.wave(None, "--jobs", "1", code=1)

    assert result.outcomes == {"01-01": "landed", "01-02": "held", "01-03": "landed"}
    assert "the check fails with it" in result.plans["01-02"]["reason"]
    assert project.git("for-each-ref", "refs/gsd/v1/trial") == ""
    assert project.run("git", "fsck", "--no-dangling", "--no-progress").err == ""


def test_pruning_during_the_check_of_an_undo_does_not_stop_it(project):
    project.check(f'test ! -e "$SCRATCH/undoing" || {GC}')
    project.plans("01-01", "01-02")
    project.wave()
    project.signal("undoing")

    project.gsd("undo", "--yes")

    assert project.statuses() == {"01-01": "pending", "01-02": "pending"}
