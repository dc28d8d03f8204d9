"""The target moves from the expected commit, and over nothing that the user is doing."""

import pytest
from harness import write_script


@pytest.fixture
def finished(project):
    """01-01 changes shared.txt, and only waits for `land`."""
    project.plans("01-01")
    project.wave("put shared.txt theirs; work; finish; exit 1", code=1)
    project.write("later.txt", "later\n")
    project.commit("later")
    return project


def test_a_file_that_the_user_deleted_is_not_brought_back(finished):
    finished.sh("rm shared.txt")
    finished.land(code=1)
    assert not finished.has("shared.txt")
    finished.git("restore", "shared.txt")
    assert finished.land().outcomes == {"01-01": "landed"}


def test_landing_waits_for_the_users_revert(finished):
    finished.git("revert", "--no-commit", "HEAD")
    before = finished.tip
    finished.land(code=1)
    assert finished.tip == before
    finished.git("commit", "-qm", "revert")
    assert finished.land().outcomes == {"01-01": "landed"}


def test_landing_waits_for_a_rebase_of_the_target_in_another_worktree(finished):
    other = finished.scratch / "other"
    finished.git("switch", "-qc", "side")
    finished.git("worktree", "add", "-q", other, "main")
    worktree = finished.gsd("path", "01-01", cwd=other).out.strip()
    finished.git("rebase", "-i", "HEAD", cwd=other, env={"GIT_SEQUENCE_EDITOR": "echo break >"})
    before = finished.tip

    finished.land(cwd=worktree, code=1)

    assert finished.tip == before
    finished.git("rebase", "--continue", cwd=other)
    assert finished.land(cwd=worktree).outcomes == {"01-01": "landed"}


def test_a_commit_that_the_user_drops_at_the_last_moment_does_not_come_back(finished):
    # This hook runs after the check, just before the move.
    drop = 'env -u GIT_DIR git -C "$CHECKOUT" reset -q --hard HEAD~'
    finished.hook("commit-msg", f'if [ -e "$CHECKOUT/later.txt" ]; then {drop}; fi')
    assert finished.land().outcomes == {"01-01": "landed"}
    assert "later" not in finished.subjects()


def test_an_edit_made_while_git_fails_halfway_is_not_rolled_back(project):
    # Git has written shared.txt by the time that the filter for z.txt fails.
    trap = 'if [ "$PWD" = "$CHECKOUT" ]; then echo mine >shared.txt; exit 1; fi; exec cat'
    write_script(project.scratch / "smudge", trap)
    project.git("config", "filter.trap.smudge", project.scratch / "smudge")
    project.git("config", "filter.trap.clean", "cat")
    project.git("config", "filter.trap.required", "true")
    project.write(".gitattributes", "z.txt filter=trap\n")
    project.plans("01-01")

    project.wave("put shared.txt theirs; put z.txt z; work; finish", code=1)

    assert (project.read("shared.txt"), project.dirt) == ("mine\n", " M shared.txt")
