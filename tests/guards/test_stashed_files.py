"""The user's stashes, and what an agent may have taken from them."""


def test_a_plan_that_commits_an_untracked_file_from_a_stash_is_held(project):
    project.plans("01-01", "01-02")
    project.sh("echo private >diary.txt; git stash -qu")
    result = project.wave({"01-01": "git stash pop; commit diary.txt; work; finish"}, code=1)
    assert result.outcomes == {"01-01": "held", "01-02": "landed"}


def test_a_stash_that_nobody_took_holds_no_plan(project):
    project.plans("01-01")
    project.sh("echo private >shared.txt; git stash -q")
    assert project.wave("put shared.txt new; work; finish").outcomes == {"01-01": "landed"}


def test_stashes_are_listed_again_after_their_reflog_has_expired(project):
    project.plans("01-01")
    project.sh("echo mine >shared.txt; git stash -q")
    before = project.git("stash", "list", "--format=%H %gs")
    project.wave("work; finish; git reflog expire --expire=now --all")
    assert project.git("stash", "list", "--format=%H %gs") == before
