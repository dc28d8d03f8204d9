"""Having the package manager make a merge's lock files again, in the worktree of the check."""

import os
import posixpath
import re
from collections.abc import Callable, Hashable
from itertools import product

from gsd_git.checks.check_worktree import CheckWorktree
from gsd_git.git import ignored
from gsd_git.git.run import git
from gsd_git.git.scanning import Scanner
from gsd_git.landing.dependencies import go_mod
from gsd_git.landing.dependencies.locks import with_both_sides
from gsd_git.landing.dependencies.manifests import MANIFESTS, as_text, has_crlf
from gsd_git.landing.dependencies.merging import Lock, Merge
from gsd_git.paths import lineage
from gsd_git.planning.files import TreeFiles, join
from gsd_git.project.context import Context
from gsd_git.project.secrets import load_secrets
from gsd_git.store.holds import Hold

# These name registries, and people keep them out of git for the tokens in them.
_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml", "uv.toml", "poetry.toml", ".cargo/config.toml")
_READ_BY_TOOLS = (*MANIFESTS, *_SETTINGS, "pnpm-workspace.yaml", ".go")
_PASSWORD_IN_URL = re.compile(rb"https?://(?!git@)([^\s/@\"']{1,999}+)@")


class Relocker:
    """Used only during a run's turn to land. A tool is not asked the same thing twice."""

    def __init__(self, context: Context, worktree: CheckWorktree) -> None:
        self._context = context
        self._objects = context.repo.objects
        self._worktree = worktree
        self._start = context.tip()
        self._answers: dict[Hashable, dict[str, bytes] | Hold] = {}

    def relock(self, merge: Merge, on_start: Callable[[], None] = lambda: None) -> None:
        """A lock file that cannot be made becomes a conflict."""
        for lock in list(merge.locks):
            question = (lock, self._inputs(merge, lock))
            if question not in self._answers:
                on_start()
                try:
                    self._answers[question] = self._make(merge, lock)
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

    def _make(self, merge: Merge, lock: Lock) -> dict[str, bytes]:
        """The files to take from the tool. Raises Hold."""
        context, tree = self._context, self._worktree.repo
        folder, name = posixpath.split(lock.path)
        self._worktree.reset(self._objects.draft_commit(merge.tree, [merge.ours, merge.theirs]))
        ignored.copy_in(context.repo, tree, self._own_settings(folder))
        argv, timeout = ["sh", "-c", lock.command], context.config.test_gate_timeout
        ended, output = self._worktree.run("lock", lock.command, argv, tree.path / folder, timeout)
        if ended.failure:
            raise Hold.because(f"`{lock.command}` {ended.failure}", evidence=output)
        given = TreeFiles(self._objects, merge.tree)
        paths = [lock.path, join(folder, "go.mod")] if name == "go.sum" else [lock.path]
        made = {path: self._read(path, given.read(path) or b"") for path in paths}
        if name == "go.sum":
            made = _with_unused_modules(made, given, *paths)
        elif not made[lock.path]:
            raise Hold.because(f"`{lock.command}` left no {name}")
        for path, content in made.items():
            if kind := self._secret_in(content, given.read(path) or b""):
                raise Hold.because(f"`{lock.command}` wrote {kind} into {path}")
        return {path: each for path, each in made.items() if each or given.read(path)}

    def _own_settings(self, folder: str) -> list[str]:
        checkout, tree = self._context.repo.path, self._worktree.repo.path
        paths = {join(above, name) for above, name in product(("", *lineage(folder)), _SETTINGS)}
        return [
            path for path in paths if (checkout / path).is_file() and not (tree / path).exists()
        ]

    def _read(self, path: str, before: bytes) -> bytes:
        """As git would store it, with the line endings that it had."""
        tree = self._worktree.repo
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


def _with_unused_modules(
    made: dict[str, bytes], given: TreeFiles, sums: str, manifest: str
) -> dict[str, bytes]:
    """Go drops a module that nothing imports yet, which a plan may have added for a later one."""
    old_sums, old = (given.read(path) or b"" for path in (sums, manifest))
    if go_mod.modules(as_text(old)) <= go_mod.modules(as_text(made[manifest])):
        return made
    return {sums: with_both_sides("go.sum", "", as_text(old_sums), as_text(made[sums])).encode()}
