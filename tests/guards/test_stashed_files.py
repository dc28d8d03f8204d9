"""The user's stashes, and what an agent may have taken from them."""

from harness import wait_until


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


def test_a_stash_that_is_made_during_the_wave_is_safe_too_and_can_be_popped_by_its_owner(project):
    project.plans("01-01")
    wave = project.start_wave("signal started; await go; git stash pop; commit diary; work; finish")
    for count, name in enumerate(("diary", "popped"), 1):
        project.sh(f"echo {name} >{name}; git stash -qu")
        wait_until(lambda n=count: project.git("for-each-ref").count("/new/") == n)
    project.sh("git stash pop -q")
    project.signal("go")
    result = wave.result(1)
    assert "may have taken a stash" in result.plans["01-01"]["reason"]
    assert project.git("stash", "show", "-u", "--name-only") == "diary"
    assert len(project.git("stash", "list").splitlines()) == 1
