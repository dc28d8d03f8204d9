"""The branch is mostly read from git's files, and must be what git itself would say."""

import pytest

from gsd_git.git.repo import Repo


@pytest.mark.parametrize(
    "change, branch",
    [
        ("git switch -qc fix/été", "fix/été"),
        ("git switch -qc packed; git pack-refs --all", "packed"),
        ("git switch -q --orphan unborn", "unborn"),
        ("git switch -q --detach", None),
        (
            "git symbolic-ref refs/heads/old refs/heads/main; git symbolic-ref HEAD refs/heads/old",
            "main",
        ),
        ("git branch other; git -c core.preferSymlinkRefs=true checkout -q other", "other"),
    ],
)
def test_a_change_of_branch_is_seen_at_once(project, change, branch):
    repo = Repo.open(project.path)
    assert repo.branch() == "main"
    project.sh(change)
    assert repo.branch() == branch
