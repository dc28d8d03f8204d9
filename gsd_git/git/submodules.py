"""What is in a working tree's submodules, and giving a worktree those that the checkout has."""

import shutil
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from gsd_git.git.repo import GitStatus, Repo
from gsd_git.git.run import git
from gsd_git.storage import REFS, replace_file

ALTERNATES = "objects/info/alternates"
_LOCAL = {"protocol.file.allow": "always"}
_OF_COMMITS = r"^(user|author|committer|commit|gpg)\."


def declared(repo: Repo, tree: str) -> list[str]:
    """The paths in `.gitmodules` at which the tree points at a commit."""
    if not (file := repo.objects.entry(tree, ".gitmodules")):
        return []
    entries = {path: repo.objects.entry(tree, path) for path in _paths_in(repo.path, file.id)}
    return [path for path, entry in entries.items() if entry and entry.is_submodule]


@lru_cache(maxsize=256)
def _paths_in(root: Path, blob: str) -> list[str]:
    asked = ("config", "-z", f"--blob={blob}", "--get-regexp", r"^submodule\..*\.path$")
    return [field.partition("\n")[2].rstrip("/") for field in git(root, *asked, ok=None).fields]


def _recorded(root: Path) -> dict[str, str]:
    if not (root / ".gitmodules").exists():
        return {}
    entries = (line.partition("\t") for line in git(root, "ls-files", "--stage", "-z").fields)
    return {path: info.split()[1] for info, _, path in entries if info.startswith("160000")}


def all_ignored(repo: Repo, status: GitStatus | None = None) -> Iterator[str]:
    """Ignored paths, with those in submodules, of which git's status says nothing."""
    yield from (status or repo.others()).ignored
    for path in _recorded(repo.path):
        if (repo.path / path / ".git").exists() and not (repo.path / path).is_symlink():
            yield from (f"{path}/{each}" for each in all_ignored(Repo.open(repo.path / path)))


def has_unpushed(git_dir: Path) -> bool:
    """True as well if git cannot tell."""
    location = (f"--git-dir={git_dir}", "--work-tree=.")
    unpushed = ("--all", "--not", "--remotes", "--tags")
    found = git(Path("/"), *location, "rev-list", "-1", *unpushed, ok=None)
    return bool(found.code or found.out)


def populate(checkout: Path, worktree: Path, but: Collection[str] = ()) -> None:
    """It needs no network, and finds commits that were never pushed. Older contents go."""
    for path, commit in _recorded(worktree).items():
        if path not in but and (checkout / path / ".git").exists():
            clone(checkout / path, worktree / path, commit)


def clone(source: Path, folder: Path, commit: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    options = ("--quiet", "--no-checkout", "--origin=origin", "--")
    git(Path("/"), "clone", *options, str(source), str(folder), config=_LOCAL)
    if url := git(source, "config", "remote.origin.url", ok=(0, 1)).line:
        git(folder, "config", "remote.origin.url", url)
    if git(folder, "cat-file", "-e", commit, ok=None).code:
        # A clone of a shallow copy has only what its branches lead to.
        fetch = ("fetch", "--quiet", "--update-shallow", str(source), commit)
        if git(folder, *fetch, config=_LOCAL, ok=None).code:
            git(folder, "fetch", "--quiet", "origin")
    git(folder, "checkout", "--quiet", "--detach", commit)
    # So that this commit is not later taken for one that exists only here.
    git(folder, "update-ref", "refs/remotes/checkout/start", commit)
    populate(source, folder)


def connect(copy: Repo, folder: Path) -> Repo:
    """Give a clone what a linked worktree would share: objects, identity, hooks and LFS files."""
    tree = Repo.open(folder)
    alternates, objects = tree.git_dir / ALTERNATES, copy.common_dir / "objects"
    earlier = alternates.read_bytes() if alternates.exists() else b""
    if bytes(objects) in earlier.splitlines():
        return tree
    if (tree.git_dir / "lfs/objects").is_dir():
        shutil.copytree(
            tree.git_dir / "lfs/objects", copy.common_dir / "lfs/objects", dirs_exist_ok=True
        )
    if (exclude := copy.common_dir / "info/exclude").is_file():
        replace_file(tree.git_dir / "info/exclude", exclude.read_bytes())
    hooks = git(copy.path, "rev-parse", "--git-path", "hooks", hooks=True).line
    settings = {"core.hooksPath": str(copy.path / hooks), "lfs.storage": f"{copy.common_dir}/lfs"}
    own = git(copy.path, "config", "--local", "-z", "--get-regexp", _OF_COMMITS, ok=(0, 1)).fields
    for key, _, value in (field.partition("\n") for field in own):
        settings[key] = value or "true"
    for key, value in settings.items():
        git(folder, "config", "--", key, value)
    replace_file(alternates, bytes(objects) + b"\n" + earlier)
    return tree


def copy_refs(source: Repo, destination: Repo, refs: Iterable[str]) -> None:
    """With their commits."""
    moved = [ref for ref in refs if source.resolve(ref) not in (None, destination.resolve(ref))]
    if moved:
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        more = ("--no-auto-gc", "--no-prune", "--update-shallow", "--update-head-ok")
        specs = (f"+{ref}:{ref}" for ref in moved)
        git(destination.path, "fetch", *options, *more, str(source.path), *specs, config=_LOCAL)


def keep(copy: Repo, commit: str) -> str:
    """Under a ref, which it gives, since the copy may be on no branch. Earlier ones are let go."""
    folder = f"{REFS}landed/"
    listed = ("--format=delete %(refname)", f"--merged={commit}", f"--no-contains={commit}", folder)
    earlier = git(copy.path, "for-each-ref", *listed).out
    git(copy.path, "update-ref", folder + commit, commit)
    git(copy.path, "update-ref", "--stdin", stdin=earlier)
    return folder + commit
