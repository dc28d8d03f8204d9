"""A project's secrets: those of `.mcp.json`, `.env` and the files that `.worktreeinclude` lists."""

from collections import ChainMap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from threading import Lock

from gsd_git.errors import GsdError
from gsd_git.git import ignored
from gsd_git.git.repo import GitStatus, Repo
from gsd_git.git.run import git
from gsd_git.git.scanning import value_in, values_at
from gsd_git.patterns import regex
from gsd_git.project.children import Child, included_files, recorded_descendants, sub_repos
from gsd_git.project.context import Context
from gsd_git.project.mcp import FILE
from gsd_git.project.mcp.servers import ServerFile
from gsd_git.project.repositories import other_members
from gsd_git.project.secret_files import secrets_of
from gsd_git.redaction import Secrets, add_secrets

_DOTENV = regex(r"(?:^|/)\.env[^/]*$|\.env$")
# A larger file is data, such as a database, unless it is text that is named as settings are.
_LARGEST = 1 << 20
_SETTINGS = regex(r"(?i)env|key|secret|token|passw|credential|conf|setting|local|rc$")


def load_secrets(
    context: Context, tree: Repo | None = None, status: GitStatus | None = None
) -> Secrets:
    """Adds what the files have now. From now on, all that we print, log or send hides them.

    With `tree`, no other work is looked at than that which is there. With its `status`, which
    has the ignored files, it is not searched again.
    """
    paths = _local_files(tree or context.repo, status)
    with _loading:
        own = _projects.setdefault(_key(context), _ProjectSecrets()).load(context, tree, paths)
    below = [] if tree else [load_secrets(child).sources for child in _children_at_work(context)]
    return Secrets(ChainMap(own.sources, *below)) if any(below) else own


def _children_at_work(context: Context) -> Iterable[Child]:
    found = sub_repos(context)
    if not isinstance(context, Child) and (context.repo.path / ".gitmodules").exists():
        records = context.store.records()
        found += [child for each in records for child, _ in recorded_descendants(context, each)]
    return {child.place: child.as_copy() for child in found}.values()


def load_with_siblings(context: Context) -> Secrets:
    """Also those of the other members of its workspace, whose files its agents can read."""
    for member in other_members(context).values():
        if _key(member) not in _projects:
            with suppress(GsdError):
                load_secrets(member)
    return load_secrets(context)


def _key(context: Context) -> tuple[Path, str]:
    return context.repo.path / context.planning.project_dir, context.target


class _ProjectSecrets:
    """All that this process has seen. A value stays a secret when its file loses it."""

    def __init__(self) -> None:
        self._secrets: Secrets | None = None
        self._paths: set[str] = set()
        # Each file is parsed, and each value is looked up on the target, only once.
        self._versions: set[tuple[str, int, int]] = set()
        self._values: set[str] = set()

    def load(self, context: Context, tree: Repo | None, local_files: set[str]) -> Secrets:
        repo = context.repo
        self._paths |= local_files
        if self._secrets is None:
            # An agent can read these where they are, even if it is given no copy.
            beside = (repo.path / context.planning.project_dir).glob(".env*")
            paths = self._paths | {str(file.relative_to(repo.path)) for file in beside}
            if isinstance(context, Child):
                paths.update(included_files(context))
            found = self._read(repo.path, paths)
            sources = dict.fromkeys(ServerFile(context.mcp_file).secrets, FILE)
        else:
            found = self._read(repo.path, self._paths, by_agent=not context.config.use_worktrees)
            sources = self._secrets.sources
        shared = _of_members.setdefault(context.workspace.path, {}) if context.workspace else {}
        found = shared | self._of_work(context, tree) | found
        new = frozenset(Secrets(found).values) - self._values
        # One that the target has is a default that everybody shares, and a plan may name it.
        unshared = new - values_at(repo.path, context.tip(), new)
        self._values |= new
        if unshared or self._secrets is None:
            self._secrets = Secrets({value: found[value] for value in unshared} | sources)
            add_secrets(self._secrets.values)
            for value, source in self._secrets.sources.items():
                shared.setdefault(value, f"../{context.place}/{source}")
        return self._secrets

    def _of_work(self, context: Context, tree: Repo | None) -> dict[str, str]:
        """Those that the checkout may never have had, or may have lost since."""
        if tree:
            return self._read(tree.path, self._paths, by_agent=True)
        found: dict[str, str] = {}
        for record in context.store.records():
            given = self._paths.union(filter(_DOTENV.search, record.worktree.never_commit))
            if record.worktree.in_place:
                for copy in context.store.copies.all():
                    found |= self._read(copy.files, given)
            elif record.worktree.path:
                found |= self._read(Path(record.worktree.path), given, by_agent=True)
            found |= {value_in(context.repo, each): each.source for each in record.secret_places}
        return found

    def _read(self, folder: Path, paths: set[str], *, by_agent: bool = False) -> dict[str, str]:
        """Each value with its file."""
        found: dict[str, str] = {}
        for path in sorted(paths):
            file = folder / path
            with suppress(OSError):
                status = file.stat()
                version = (path, status.st_size, status.st_mtime_ns)
                if version not in self._versions and file.is_file() and not _is_data(file):
                    values = secrets_of(file.name, file.read_bytes(), by_agent=by_agent)
                    found |= dict.fromkeys(values, path)
                    self._versions.add(version)
        return found


_projects: dict[tuple[Path, str], _ProjectSecrets] = {}
# For each workspace, the secrets of those members that have been loaded.
_of_members: dict[Path, dict[str, str]] = {}
_loading = Lock()


def _local_files(tree: Repo, status: GitStatus | None) -> set[str]:
    """An agent's `.env.example` is not among them, since git does not ignore it."""
    if status:
        paths = [*status.ignored, *(p for p in status.untracked if Path(p).name == ".env")]
    else:
        options = ("--others", "--ignored", "--exclude-standard", "--exclude=.env", "--directory")
        paths = git(tree.path, "ls-files", "-z", *options).fields
    dotenv = filter(_DOTENV.search, paths)
    return {path for path in (*dotenv, *ignored.included(tree)) if not ignored.has_cache_name(path)}


def _is_data(file: Path) -> bool:
    if file.stat().st_size <= _LARGEST:
        return False
    with file.open("rb") as stream:
        return not _SETTINGS.search(file.name) or b"\0\0" in stream.read(8000)
