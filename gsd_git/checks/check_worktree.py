"""The worktree in which checks run. No agent has used it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import NamedTuple

from gsd_git.checks.leaks import ways_to_checkout
from gsd_git.errors import Interrupted
from gsd_git.git import ignored
from gsd_git.guards.shared_hooks import keeping_shared_hooks
from gsd_git.process import Ended, ProcessRunner
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.store import logs
from gsd_git.worktrees.pool import Pool, fill
from gsd_git.worktrees.services import run_teardown, slot_variables
from gsd_git.worktrees.slots import free_port


class Ran(NamedTuple):
    ended: Ended
    # The end of what it printed, if it failed.
    output: str


class CheckWorktree:
    """Used only during a run's turn to land."""

    def __init__(self, context: Context, pool: Pool, events: Events, stop: Event) -> None:
        self._context = context
        self._pool = pool
        self._events = events
        self._stop = stop
        self._set_up_tree: str | None = None
        self._has_looked_for_leaks = False
        self._port = 0
        self.repo = pool.take()
        self.log = context.store.check_log
        self.log.unlink(missing_ok=True)

    def is_set_up_for(self, commit: str) -> bool:
        return self._set_up_tree == self.repo.objects.tree_id(commit)

    @contextmanager
    def holding(self, commit: str, setup: str | None) -> Iterator[Ran | None]:
        """Gives how setup failed, if it did. What setup starts runs until the block ends."""
        self._port = free_port(self._context.store)
        try:
            yield self._set_up(commit, setup)
        finally:
            env, mark = slot_variables(0, self._port), self._mark("setup")
            if failure := run_teardown(self._context, self.repo.path, env, self.log, mark):
                self._events.warn(f"after the check, {failure}")

    def _set_up(self, commit: str, setup: str | None) -> Ran | None:
        """As in a fresh clone: nothing that an earlier setup or check made may sway this one."""
        tree = self.repo
        self._set_up_tree = None
        left = fill(tree, commit)
        # Cargo knows when its own output is stale, and starting over would cost minutes.
        stale = [path for path in left if not (tree.path / path / ".rustc_info.json").exists()]
        ignored.delete(tree.path, stale)
        copied = self._pool.populate(tree, commit)
        if setup:
            with keeping_shared_hooks(tree):
                ran = self.shell("setup", setup, "for the check", self._context.config.plan_timeout)
            if ran.ended.failure:
                return ran
        if not self._has_looked_for_leaks and (setup or copied or os.getenv("VIRTUAL_ENV")):
            self._has_looked_for_leaks = True
            for way in ways_to_checkout(self._context.repo.path, tree):
                self._events.warn(f"the check may be testing your checkout's code, since {way}")
        self._set_up_tree = tree.objects.tree_id(commit)
        return None

    def shell(self, kind: str, command: str, what: str, timeout: float) -> Ran:
        folder = self.repo.path / self._context.planning.project_dir
        return self.run(kind, f"{command} ({what})", ["sh", "-c", command], folder, timeout)

    def run(self, kind: str, title: str, argv: Sequence[str], cwd: Path, timeout: float) -> Ran:
        """`kind` and `title` head its section of the log."""
        start = logs.begin(self.log, kind, title)
        # With CI set, test runners do not wait for changes or for keys.
        env = {"CI": "true", **slot_variables(0, self._port)}
        runner = ProcessRunner(cwd, env, self.log, timeout, self._stop, self._mark(kind))
        ended = runner.run(argv, leave_running=kind == "setup")
        if ended.was_stopped:
            raise Interrupted
        return Ran(ended, logs.excerpt(self.log, start) if ended.failure else "")

    def _mark(self, kind: str) -> str:
        return f"{self._events.run_id}-{kind}"
