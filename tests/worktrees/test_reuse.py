"""Which worktrees go on to another plan."""

from gsd_git.run import session


def every_wave_is_wide():
    session._WIDE = 1


def test_a_wide_wave_does_not_hand_on_a_worktree_with_a_nested_repository(project):
    project.plans("01-01", "01-02", "01-03")
    nested = "git init -q lab; git -C lab commit -q --allow-empty -m experiment"

    project.wave({"01-01": f"work; finish; {nested}"}, "--jobs", "1", before=every_wave_is_wide)

    [kept] = project.worktrees
    assert project.git("log", "--format=%s", cwd=f"{kept}/lab") == "experiment"


def test_a_worktree_whose_index_was_left_locked_does_not_hold_the_next_plan(project):
    project.plan("01-02", wave=2)
    project.plans("01-01")
    script = 'work; finish; touch "$(git rev-parse --git-path index.lock)"'
    outcomes = project.wave({"01-01": script}, "--all").outcomes
    assert outcomes == {"01-01": "landed", "01-02": "landed"}
