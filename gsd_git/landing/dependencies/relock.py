"""Having the package manager make a merge's lock files again, in the worktree of the check."""

import os
import posixpath
import re
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from itertools import product
from pathlib import Path

from gsd_git.checks.check_trees import CheckTrees
from gsd_git.git import ignored
from gsd_git.git.run import git
from gsd_git.git.scanning import Scanner
from gsd_git.landing.dependencies import go_mod, locked
from gsd_git.landing.dependencies.locks import with_both_sides
from gsd_git.landing.dependencies.manifests import MANIFESTS, as_text, has_crlf
from gsd_git.landing.dependencies.merging import Lock, Merge
from gsd_git.paths import lineage
from gsd_git.patterns import regex
from gsd_git.planning.files import TreeFiles, join
from gsd_git.project.context import Context
from gsd_git.project.secrets import load_secrets
from gsd_git.store.holds import Hold
from gsd_git.wording import listing
from gsd_git.worktrees import installed

# These name registries, and people keep them out of git for the tokens in them.
_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml", "uv.toml", "poetry.toml", ".cargo/config.toml")
_READ_BY_TOOLS = (*MANIFESTS, *_SETTINGS, "pnpm-workspace.yaml", ".go")
# With these in the user's shell, uv would refuse to write a lock file.
_SHELL = ("env", "-u", "UV_FROZEN", "-u", "UV_LOCKED", "sh", "-c")
_PASSWORD_IN_URL = regex(rb"https?://(?!git@)([^\s/@\"']{1,999}+)@")


class Relocker:
    """Used only during a run's turn to land. A tool is not asked the same thing twice."""

    def __init__(self, context: Context, trees: CheckTrees) -> None:
        self._context = context
        self._objects = context.repo.objects
        self._trees = trees
        self._start = context.tip()
        self._answers: dict[Hashable, dict[str, bytes] | Hold] = {}

    def relock(
        self, merge: Merge, on_start: Callable[[], None] = lambda: None, *, is_undo: bool = False
    ) -> None:
        """A lock file that cannot be made becomes a conflict."""
        for lock in list(merge.locks):
            question = (lock, self._inputs(merge, lock))
            if question not in self._answers:
                on_start()
                try:
                    self._answers[question] = self._make(merge, lock, is_undo=is_undo)
                except Hold as failure:
                    self._answers[question] = failure
            answer = self._answers[question]
            if isinstance(answer, Hold):
                merge.give_up(lock.path, answer.text)
                merge.output += answer.evidence
                continue
            for path, content in answer.items():
                merge.write(self._objects, path, content)
            merge.locks.remove(lock)
            merge.notes.append(f"both sides changed dependencies, so {lock.path} was made again")

    def _inputs(self, merge: Merge, lock: Lock) -> Hashable:
        changes = self._objects.changes(self._start, merge.tree)
        return tuple(c for c in changes if c.path == lock.path or c.path.endswith(_READ_BY_TOOLS))

    def _make(self, merge: Merge, lock: Lock, *, is_undo: bool) -> dict[str, bytes]:
        """The files to take from the tool. Raises Hold."""
        made = self._run(merge, lock, merge.tree)
        name = posixpath.basename(lock.path)
        # Go chooses the same versions wherever it starts.
        if not lock.sides or name == "go.sum":
            return made
        base, *sides = (locked.versions(name, locked.text_of(side)) for side in lock.sides)

        def unwanted(files: dict[str, bytes]) -> dict[str, str]:
            now = locked.versions(name, locked.text_of(files[lock.path]))
            # Later work may need a version that the undone plan has brought.
            return locked.unwanted_versions(now, {} if is_undo else base, *sides)

        if not (strayed := unwanted(made)):
            return made
        for start in dict.fromkeys((lock.starting_point(strayed), *lock.sides[1:])):
            tree = self._objects.edit(merge.tree, {lock.path: self._objects.write_file(start)})
            with suppress(Hold):
                if not unwanted(made := self._run(merge, lock, tree)):
                    return made
        raise Hold.because(f"`{lock.command}` would lock {listing(strayed.values())}")

    def _run(self, merge: Merge, lock: Lock, start: str) -> dict[str, bytes]:
        """With the user's own settings, or else without them, as the agents had to."""
        checkout, files = self._context.repo.path, TreeFiles(self._objects, start)
        settings = _above(lock.path, _SETTINGS)
        own = [p for p in settings if (checkout / p).is_file() and files.read(p) is None]
        try:
            return self._run_with(merge, lock, start, own)
        except Hold:
            if own:
                with suppress(Hold):
                    return self._run_with(merge, lock, start, [])
            raise

    def _run_with(self, merge: Merge, lock: Lock, start: str, own: list[str]) -> dict[str, bytes]:
        context, worktree = self._context, self._trees.for_tools(self._context)
        folder, name = posixpath.split(lock.path)
        worktree.reset(self._objects.draft_commit(start, [merge.ours, merge.theirs]))
        installed.discard(worktree.repo)  # A package manager would go by what is installed.
        ignored.copy_in(context.repo, worktree.repo, own)
        argv, timeout = [*_SHELL, lock.command], context.config.test_gate_timeout
        logged = worktree.log.stat().st_size if worktree.log.exists() else 0
        try:
            ran = worktree.run("lock", lock.command, argv, worktree.repo.path / folder, timeout)
        finally:
            if own:
                _hide_addresses(worktree.log, logged)
        if ran.ended.failure:
            output = locked.without_addresses(ran.output) if own else ran.output
            raise Hold.because(f"`{lock.command}` {ran.ended.failure}", evidence=output)
        given = TreeFiles(self._objects, start)
        paths = [lock.path, join(folder, "go.mod")] if name == "go.sum" else [lock.path]
        made = {path: self._read(path, given.read(path) or b"") for path in paths}
        if name == "go.sum":
            made = _with_unused_modules(made, given, *paths)
        elif not made[lock.path]:
            raise Hold.because(f"`{lock.command}` left no {name}")
        for path, content in made.items():
            if kind := self._secret_in(content, b"".join((given.read(path) or b"", *lock.sides))):
                raise Hold.because(f"`{lock.command}` wrote {kind} into {path}")
        if locked.has_new_registry(locked.text_of(made[lock.path]), self._in_git(merge, lock)):
            raise Hold.because(f"`{lock.command}` used a registry that neither side names")
        return {path: each for path, each in made.items() if each or given.read(path)}

    def _in_git(self, merge: Merge, lock: Lock) -> list[str]:
        """The texts in which a side may have named a registry."""
        changed = [change.path for change in self._objects.changes(merge.ours, merge.theirs)]
        paths = {lock.path, *_above(lock.path, _READ_BY_TOOLS)}
        paths.update(path for path in changed if path.endswith(MANIFESTS))
        sides = [TreeFiles(self._objects, side) for side in (merge.ours, merge.theirs)]
        return [locked.text_of(side.read(path)) for side, path in product(sides, paths)]

    def _read(self, path: str, before: bytes) -> bytes:
        """As git would store it, with the line endings that it had."""
        tree = self._trees.of[self._context.place].repo
        if not (tree.path / path).is_file():
            return b""
        content = self._objects.blob(git(tree.path, "hash-object", "-w", "--", path).line)
        return re.sub(rb"\r?\n", b"\r\n", content) if has_crlf(before) else content

    def _secret_in(self, content: bytes, before: bytes) -> str | None:
        context = self._context
        found = Scanner(context.repo, load_secrets(context), context.tip()).find(content)
        # One that a side has brought was accepted, or it would not have come this far.
        kinds = [kind for value, kind in found.items() if os.fsencode(value) not in before]
        if set(_PASSWORD_IN_URL.findall(content)) - set(_PASSWORD_IN_URL.findall(before)):
            kinds.append("an address with a password")
        return next(iter(kinds), None)


def _above(path: str, names: Iterable[str]) -> list[str]:
    """These names in its folder, and in each folder above."""
    return [join(*each) for each in product(("", *lineage(posixpath.dirname(path))), names)]


def _hide_addresses(log: Path, start: int) -> None:
    with log.open("r+b") as file:
        file.seek(start)
        text = locked.without_addresses(file.read().decode(errors="replace"))
        file.seek(start)
        file.write(text.encode())
        file.truncate()


def _with_unused_modules(
    made: dict[str, bytes], given: TreeFiles, sums: str, manifest: str
) -> dict[str, bytes]:
    """Go drops a module that nothing imports yet, which a plan may have added for a later one."""
    old_sums, old = (given.read(path) or b"" for path in (sums, manifest))
    if go_mod.modules(as_text(old)) <= go_mod.modules(as_text(made[manifest])):
        return made
    return {sums: with_both_sides("go.sum", "", as_text(old_sums), as_text(made[sums])).encode()}
