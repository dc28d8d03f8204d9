"""Looking through commits for secrets and ignored files that the target does not have."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from gsd_git.git.filtering import commits_between
from gsd_git.git.objects import Change
from gsd_git.git.repo import Repo
from gsd_git.git.run import GitError, git, nul_separated
from gsd_git.paths import lineage
from gsd_git.patterns import regex
from gsd_git.redaction import Place, Secrets
from gsd_git.redaction.known import known_secrets
from gsd_git.redaction.mask import pieces

_LFS_POINTER = regex(rb"version \S+\noid sha256:([0-9a-f]{64})\n")
# Each commit, oldest first, with the files that it wrote.
Written = Sequence[tuple[str, list[Change]]]


class Leak(NamedTuple):
    commit: str
    # None for the commit's message.
    path: str | None
    # As in "a private key".
    kind: str
    value: str


@lru_cache(maxsize=8)
def written_between(repo: Repo, tip: str, head: str) -> Written:
    """A merge wrote what none of its parents has."""
    objects, found = repo.objects, []
    for commit, parents, *_ in commits_between(repo, tip, head):
        changes = [
            change
            for change in objects.changes(parents[0] if parents else "", commit)
            if change.new
            and not any(objects.entry(other, change.path) == change.new for other in parents[1:])
        ]
        found.append((commit, changes))
    return found


def paths_added(repo: Repo, tip: str, head: str) -> set[str]:
    """Even those that a later commit removed."""
    changes = (change for _, each in written_between(repo, tip, head) for change in each)
    return {c.path for c in changes if not c.old and not repo.objects.entry(tip, c.path)}


def ignored_at(repo: Repo, commit: str, paths: Collection[str]) -> dict[str, str]:
    """Those that would be ignored with this commit checked out, each with the rule's place."""
    if not paths:
        return {}
    with TemporaryDirectory(prefix="gsd-ignore-") as scratch:
        for folder in {step.rpartition("/")[0] for path in paths for step in lineage(path)}:
            entry = repo.objects.entry(commit, f"{folder}/.gitignore")
            if entry and entry.is_file:
                Path(scratch, folder).mkdir(parents=True, exist_ok=True)
                Path(scratch, folder, ".gitignore").write_bytes(repo.objects.blob(entry.id))
        said = git(
            Path(scratch),
            *("check-ignore", "--no-index", "--verbose", "-z", "--stdin"),
            stdin=nul_separated(f"./{path}" for path in paths),
            env={"GIT_DIR": str(repo.git_dir), "GIT_WORK_TREE": scratch},
            ok=(0, 1),
        ).fields
    rules = zip(said[::4], said[1::4], said[2::4], said[3::4], strict=True)
    return {path[2:]: f"{file}:{line}" for file, line, rule, path in rules if rule[0] != "!"}


@lru_cache(maxsize=256)
def values_at(checkout: Path, commit: str, values: frozenset[str]) -> set[str]:
    """Those that some file of this commit has."""
    if not values:
        return set()
    search = ("grep", "--text", "--no-color", "--no-recurse-submodules", "-hoF", "-f", "-", commit)
    found = git(checkout, *search, "--", stdin="\n".join(values), env={"LC_ALL": "C"}, ok=(0, 1))
    return {value for value in values if value in found.out}


class Scanner(NamedTuple):
    """Finds these secrets and the well-known kinds, unless the commit `tip` has them already."""

    repo: Repo
    secrets: Secrets
    tip: str

    def find(self, content: bytes) -> dict[str, str]:
        """Each value, with its kind."""
        found = {os.fsdecode(text): kind for kind, text in known_secrets(content)}
        for value, _ in self.secrets.found_in(content):
            found[value] = f"a secret from {self.secrets.sources[value]}"
        old = values_at(self.repo.path, self.tip, frozenset(found))
        return {value: kind for value, kind in found.items() if value not in old}

    def in_commits(self, head: str) -> Iterator[Leak]:
        for commit, changes in written_between(self.repo, self.tip, head):
            for value, kind in self.find(self.repo.objects.blob(commit)).items():
                yield Leak(commit, None, kind, value)
            for change in changes:
                for value, kind in self._in_file(change).items():
                    yield Leak(commit, change.path, kind, value)

    def places(self, head: str) -> Iterator[Place]:
        """One for each secret from a file that these commits have."""
        objects, left = self.repo.objects, dict(self.secrets.sources)
        for leak in self.in_commits(head) if left else ():
            # A file's name is in the tree above it.
            entries = (objects.entry(leak.commit, path) for path in lineage(leak.path or ""))
            ids = [entry.id for entry in entries if entry and not entry.is_submodule]
            for id in (*ids, objects.tree_id(leak.commit), leak.commit):
                for number, piece in enumerate(
                    _pieces(self.repo, id) if leak.value in left else ()
                ):
                    for value, spelt in self.secrets.found_in(piece):
                        if value == leak.value and value in left:
                            yield Place(id, number, piece.find(spelt), len(spelt), left.pop(value))

    def take_out(self, base: str, tree: str) -> tuple[str, dict[str, bytes]]:
        """The tree with each file that has a secret as `base` has it, and what those files held."""
        objects = self.repo.objects
        taken = [change for change in objects.changes(base, tree) if self._in_file(change)]
        clean = objects.edit(tree, {each.path: each.old for each in taken}) if taken else tree
        return clean, {change.path: self._content(change) for change in taken}

    def _in_file(self, change: Change) -> dict[str, str]:
        if not change.new:
            return {}
        found = self.find(os.fsencode(change.path))
        for piece in () if change.new.is_submodule else _pieces(self.repo, change.new.id):
            found |= self.find(piece)
        return found

    def _content(self, change: Change) -> bytes:
        if not change.new or change.new.is_submodule:
            return b""
        with _open(self.repo, change.new.id) as file:
            return file.read()


def value_in(repo: Repo, place: Place) -> str:
    """Empty if git no longer has the object."""
    with suppress(GitError):
        for piece in islice(_pieces(repo, place.object), place.piece, None):
            # It may be spelt in UTF-16.
            return os.fsdecode(piece[place.start :][: place.length].replace(b"\0", b""))
    return ""


def _pieces(repo: Repo, id: str) -> Iterator[bytes]:
    with _open(repo, id) as file:
        yield from pieces(file)


def _open(repo: Repo, id: str) -> BinaryIO:
    content = repo.objects.blob(id)
    if pointer := _LFS_POINTER.match(content):
        # What it stands for is pushed along with the commit.
        name = pointer[1].decode()
        stored = repo.common_dir / "lfs/objects" / name[:2] / name[2:4] / name
        if stored.is_file():
            return stored.open("rb")
    return BytesIO(content)
