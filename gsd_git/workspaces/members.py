"""One member's repository: opening it, or saying how to repair it, and where it branched from."""

import shlex
from pathlib import Path
from typing import NamedTuple

from gsd_git.errors import GsdError
from gsd_git.git import linked_worktrees
from gsd_git.git.repo import BRANCHES, NoRepository, Repo
from gsd_git.git.run import git
from gsd_git.project.manifest import NAME, Member, Workspace

# Kept with the branch in git config. It is not the branch's upstream, so no push goes to it.
SOURCE_KEY = "gsdSource"
# If we made the branch: the commit it was made at, and its tip once we had given it planning.
BASE_KEY, START_KEY = "gsdBase", "gsdStart"


class Broken(GsdError):
    """The hint is the repair."""


def open_member(workspace: Workspace, member: Member) -> Repo:
    folder = workspace.folder(member)
    if not folder.exists():
        raise Broken(f"{folder} is missing", _how_to_restore(workspace, member))
    try:
        repo = Repo.open(folder)
        if repo.path == folder.resolve():
            if not is_clone(repo) and not linked_worktrees.is_registered(repo, repo.path):
                repair = f"git -C {shlex.quote(str(folder))} worktree repair"
                raise Broken("it has been moved, and its source does not know", f"Run: {repair}")
            return repo
    except NoRepository:
        pass
    if (folder / ".git").is_file():
        raise Broken(
            f"its source {member.source} has been moved or deleted",
            f"If moved, run in its new place: git worktree repair {shlex.quote(str(folder))}",
        )
    raise Broken(
        f"{folder} is not a git repository", f"Move it away. {_how_to_restore(workspace, member)}"
    )


def _how_to_restore(workspace: Workspace, member: Member) -> str:
    folder = str(workspace.folder(member))
    command = ["git", "-C", member.source, "worktree", "add", "--force", folder, member.branch]
    if member.strategy == "clone":
        command = ["git", "clone", member.source, folder]
    return f"Remove its row from {NAME}, or run: {shlex.join(command)}"


def is_clone(repo: Repo) -> bool:
    return repo.git_dir == repo.common_dir


def note_on_branch(repo: Repo, branch: str, key: str) -> str | None:
    return git(repo.path, "config", f"branch.{branch}.{key}", ok=None).line or None


def source_ref(repo: Repo, member: Member) -> str | None:
    """What the member branched from. Upstream does not record it, so then the source says."""
    if recorded := note_on_branch(repo, member.branch, SOURCE_KEY):
        return recorded
    if is_clone(repo):
        return _target_of(repo.path, "refs/remotes/origin/HEAD")
    if Path(member.source).is_dir():
        return _target_of(Path(member.source), "HEAD")
    return _target_of(linked_worktrees.paths(repo)[0], "HEAD")


class Upstream(NamedTuple):
    """The remote branch that a member's source branch tracks."""

    # The repository that has the source branch.
    folder: Path
    remote: str
    ref: str

    @property
    def commit(self) -> str | None:
        return git(self.folder, "rev-parse", "-q", "--verify", self.ref, ok=None).line or None


def upstream_of(repo: Repo, member: Member, source: str) -> Upstream | None:
    folder = repo.path
    if is_clone(repo):
        folder, source = Path(member.source), BRANCHES + short(source).removeprefix("origin/")
    if not (folder.is_absolute() and folder.is_dir()):
        return None
    form = "--format=%(refname) %(upstream) %(upstream:remotename)"
    ref, *tracked = git(folder, "for-each-ref", form, source, ok=None).line.split(" ", 2)
    return Upstream(folder, tracked[1], tracked[0]) if ref == source and all(tracked) else None


def _target_of(folder: Path, symbolic_ref: str) -> str | None:
    return git(folder, "symbolic-ref", "-q", symbolic_ref, ok=None).line or None


def short(ref: str) -> str:
    return ref.removeprefix(BRANCHES).removeprefix("refs/remotes/")
