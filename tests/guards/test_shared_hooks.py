"""Changes to the repository's hooks while setup runs are undone, and the person's are reported."""

import pytest

from gsd_git.git.repo import Repo
from gsd_git.guards.shared_hooks import keeping_shared_hooks


@pytest.fixture
def during_setup(project):
    folder = project.scratch / "worktrees/one"
    project.git("worktree", "add", "-q", "--detach", folder)

    def run(script):
        warnings = []
        with keeping_shared_hooks(Repo.open(folder), warnings.append):
            project.sh(script.replace("WORKTREE", str(folder)))
        return warnings

    (project.path / ".git/hooks").mkdir(exist_ok=True)
    return run


def state(project):
    hooks = {hook.name: hook.read_text() for hook in (project.path / ".git/hooks").iterdir()}
    return hooks, sorted(project.git("config", "--local", "--list").splitlines())


@pytest.mark.parametrize(
    "change",
    [
        "echo scan >.git/hooks/pre-push; echo better >.git/hooks/pre-commit",
        "rm .git/hooks/pre-commit",
        "git config core.hooksPath 'my hooks'",
        "git config hook.a.command 'a b'; for e in x y; do git config --add hook.a.event $e; done",
    ],
)
def test_the_persons_change_is_reported_every_time_with_its_command(project, during_setup, change):
    project.hook("pre-commit", "true")
    before = state(project)
    [warning] = during_setup(change)
    assert state(project) == before and during_setup(change) == [warning]
    during_setup("echo other >.git/hooks/pre-push")

    project.sh(warning.partition("run: ")[2])

    redone = state(project)
    project.sh(f"git config --remove-section hook.a || true; ({change}) || true")
    assert state(project) == redone != before


def test_an_installer_is_reported_at_most_once(project, during_setup):
    project.hook("pre-commit", "true")
    before = state(project)
    own = "cd .git/hooks; mv pre-commit pre-commit.old; echo WORKTREE/.venv/lint >pre-commit"
    assert during_setup(f"{own}; git config hook.lint.command WORKTREE/lint") == []
    for install in (
        "echo lefthook run >.git/hooks/pre-push",
        "cp shared.txt .git/hooks/pre-push",
        "git config core.hooksPath .husky/_",
    ):
        assert [len(during_setup(install)) for _ in range(2)] == [1, 0]
    assert state(project) == before
