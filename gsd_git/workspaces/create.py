"""Making a workspace: all of it, or nothing."""

import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path

from gsd_git.errors import GsdError, InputError
from gsd_git.git import filter_state
from gsd_git.git.repo import BRANCHES, Repo, is_branch_name
from gsd_git.git.run import GitError, git
from gsd_git.git.urls import without_credentials
from gsd_git.patterns import regex
from gsd_git.project import manifest
from gsd_git.project.manifest import Member, Workspace
from gsd_git.wording import listing, one_line, slugify
from gsd_git.workspaces import registry
from gsd_git.workspaces.members import BASE_KEY, SOURCE_KEY, START_KEY
from gsd_git.workspaces.sources import Source
from gsd_git.workspaces.sub_repos import sub_repos_in

_AT_ONCE = 8
_NAME = regex(r"(?!.*\.\.)(?!.*\.lock$)[^\W_](?:[\w.-]{0,98}\w)?")


@dataclass
class Request:
    name: str
    sources: Sequence[Source]
    strategy: str
    branch: str | None
    path: Path | None
    # Gets a new member's repository, and its source's folder if that is on this machine.
    populate: Callable[[Repo, Path | None], None]
    report: Callable[[Member], None]
    check: str | None = None

    @property
    def members_branch(self) -> str:
        return self.branch or f"workspace/{self.name}"


@dataclass
class _Job:
    source: Source
    folder: Path
    branch: str
    is_clone: bool
    # The branch that it starts from, if the source is on one.
    source_ref: str | None = None
    is_new_branch: bool = True
    started: bool = field(default=False, init=False)
    # For the repositories that its `sub_repos` lists.
    inner: list["_Job"] = field(default_factory=list)

    @property
    def member(self) -> Member:
        strategy = "clone" if self.is_clone else "worktree"
        return Member(self.source.name, self.source.shown, self.branch, strategy)


def create(request: Request) -> Workspace:
    folder = _folder(request)
    if not is_branch_name(request.members_branch):
        raise InputError(f"{one_line(request.members_branch, 60)!r} cannot name a branch")
    jobs = [_plan(request, source, folder) for source in request.sources]
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    members = tuple(job.member for job in jobs)
    workspace = Workspace(request.name, folder, request.strategy, members, request.check)
    try:
        # Whoever makes this file first has the folder.
        (folder / manifest.NAME).touch(exist_ok=False)
    except FileExistsError:
        raise InputError(f"{folder} is not empty") from None
    try:
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            try:
                list(pool.map(lambda job: _make(job, request), jobs))
            finally:
                pool.shutdown(cancel_futures=True)
        manifest.write_new(workspace, date.today())
        registry.remember(folder)
    except BaseException:
        for job in jobs:
            if job.started:
                _undo(job)
        (folder / manifest.NAME).unlink()
        for path in made:
            with suppress(OSError):
                path.rmdir()
        raise
    return workspace


def _folder(request: Request) -> Path:
    if not _NAME.fullmatch(request.name):
        hint = "Use letters, digits, `.`, `_` and `-`, starting with a letter or digit"
        if better := slugify(request.name):
            hint += f", as in {better}"
        raise InputError(f"{one_line(request.name, 60)!r} cannot name a workspace", f"{hint}.")
    names = [source.name.lower() for source in request.sources]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(
            f"two members would both be named {listing(twice)}",
            "Give one an alias: git config --global gsd.repo.NAME PATH",
        )
    folder = (request.path or registry.usual_folder() / request.name).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty", "Choose another --name or --path.")
    return folder


def _plan(request: Request, source: Source, folder: Path) -> _Job:
    """Raises for every failure that can be foreseen, before anything is made."""
    branch = request.members_branch
    is_clone = request.strategy == "clone" or not source.is_local
    job = _Job(source, folder / source.name, branch, is_clone)
    if not source.is_local:
        return job
    path = Path(source.location)
    if git(path, "rev-parse", "-q", "--verify", "HEAD", ok=None).code:
        raise InputError(f"{path} has no commits yet")
    for child in sub_repos_in(path):
        # In a linked worktree, `git submodule update` would break the source's submodule.
        how = replace(request, strategy="clone") if child.is_declared else request
        inner = Source(f"{source.name}/{child.path}", str(child.repo.path), is_local=True)
        job.inner.append(_plan(how, inner, folder))
    if not job.is_clone:
        job.source_ref = git(path, "symbolic-ref", "-q", "HEAD", ok=(0, 1)).line or None
        form = "--format=%(refname) %(worktreepath)"
        ref, _, in_use = git(path, "for-each-ref", form, BRANCHES + branch).line.partition(" ")
        if ref and not request.branch:
            # It is left from an earlier workspace of this name, and may hold unmerged work.
            job.branch += f"-{datetime.now():%Y%m%d%H%M%S}"
        elif ref == BRANCHES + branch:
            if in_use:
                raise InputError(
                    f"{branch} is checked out in {in_use}",
                    "Use another --branch, or --strategy clone.",
                )
            job.is_new_branch = False
    return job


def _make(job: _Job, request: Request) -> None:
    job.started = True
    try:
        repo = _clone(job) if job.is_clone else _add_worktree(job)
        base = repo.head()
        request.populate(repo, Path(job.source.location) if job.source.is_local else None)
        notes = {SOURCE_KEY: job.source_ref}
        if job.is_new_branch:
            notes |= {BASE_KEY: base, START_KEY: repo.head()}
        for key, value in notes.items():
            if value:
                git(repo.path, "config", f"branch.{job.branch}.{key}", value)
    except (GsdError, OSError) as error:
        cause = without_credentials(error.stderr if isinstance(error, GitError) else str(error))
        raise GsdError(f"{job.source.name}: {cause}", "Nothing was made.") from error
    request.report(job.member)
    for inner in job.inner:
        inner.folder.parent.mkdir(parents=True, exist_ok=True)
        _make(inner, replace(request, populate=lambda *_: None, report=lambda _: None))


def _add_worktree(job: _Job) -> Repo:
    source = Path(job.source.location)
    add = ("worktree", "add", "--quiet", "--no-checkout")
    if job.is_new_branch:
        git(source, *add, "--no-track", "-b", job.branch, str(job.folder), "HEAD")
    else:
        git(source, *add, str(job.folder), job.branch)
    git_dir = Path(git(source, "rev-parse", "--absolute-git-dir").line)
    repo = Repo.open(job.folder)
    filter_state.share(git_dir, repo)
    git(job.folder, "reset", "--quiet", "--hard", "--no-recurse-submodules")
    return repo


def _clone(job: _Job) -> Repo:
    # Without hard links, damage to the source's objects cannot reach the clone.
    options = ("--quiet", "--origin=origin", "--no-hardlinks", "--")
    git(job.folder.parent, "clone", *options, job.source.location, str(job.folder), terminal=True)
    repo = Repo.open(job.folder)
    if not repo.resolve("HEAD"):
        raise GsdError(f"{job.source.shown} has no commits on its default branch")
    job.is_new_branch = not repo.resolve(f"refs/remotes/origin/{job.branch}")
    start = repo.branch() if job.is_new_branch else job.branch
    job.source_ref = f"refs/remotes/origin/{start}" if start else None
    how = ("--no-track", "-c") if job.is_new_branch else ("--guess",)
    git(repo.path, "switch", "--quiet", *how, job.branch)
    return repo


def _undo(job: _Job) -> None:
    for inner in (each for each in job.inner if each.started):
        _undo(inner)
    if not job.is_clone:
        source = Path(job.source.location)
        git(source, "worktree", "remove", "--force", "--force", str(job.folder), ok=None)
        if job.is_new_branch:
            git(source, "branch", "-D", job.branch, ok=None)
    shutil.rmtree(job.folder, ignore_errors=True)
