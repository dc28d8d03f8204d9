"""The worktree in which checks run. No agent has used it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from threading import Event
from typing import NamedTuple

from gsd_git.checks.gate import Gate, GateRun
from gsd_git.checks.leaks import ways_to_checkout
from gsd_git.checks.runner import UNATTENDED, GateRunner
from gsd_git.errors import Interrupted
from gsd_git.git import ignored
from gsd_git.guards import agent_config
from gsd_git.guards.shared_hooks import keeping_shared_hooks
from gsd_git.process import Ended, ProcessRunner
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.storage import replace_file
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
        self._guards = agent_config.for_check(self.repo)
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

    def reset(self, commit: str) -> list[str]:
        """As a fresh clone, so that no earlier run can sway the next. Returns the copied files."""
        tree = self.repo
        self._set_up_tree = None
        left = fill(tree, commit)
        # Cargo knows when its own output is stale, and starting over would cost minutes.
        stale = [path for path in left if not (tree.path / path / ".rustc_info.json").exists()]
        ignored.delete(tree.path, stale)
        return self._pool.populate(tree, commit)

    def _set_up(self, commit: str, setup: str | None) -> Ran | None:
        tree, copied = self.repo, self.reset(commit)
        if setup:
            with keeping_shared_hooks(tree, self._events.warn):
                ran = self._run_setup(setup)
            if ran.ended.failure:
                return ran
        if not self._has_looked_for_leaks and (setup or copied or os.getenv("VIRTUAL_ENV")):
            self._has_looked_for_leaks = True
            for way in ways_to_checkout(self._context.repo.path, tree):
                self._events.warn(f"the check may be testing your checkout's code, since {way}")
        self._set_up_tree = tree.objects.tree_id(commit)
        return None

    def _run_setup(self, command: str) -> Ran:
        title, timeout = f"{command} (for the check)", self._context.config.plan_timeout
        return self.run("setup", title, ["sh", "-c", command], self._project_folder, timeout)

    def run_gate(self, gate: Gate, what: str) -> GateRun:
        process = self._process(
            "check", self._project_folder, self._context.config.test_gate_timeout
        )
        with self._putting_back() if gate.name == "lint" else nullcontext():
            return GateRunner(self._context, self.repo, process).run(gate, what)

    @contextmanager
    def for_proof(self, outputs: Mapping[str, bytes]) -> Iterator[None]:
        """For one plan's verify commands, which were written for its own worktree."""
        context, tree = self._context, self.repo
        with keeping_shared_hooks(tree, self._events.warn), self._putting_back():
            documents = list(context.files.documents_outside_git())
            ignored.copy_in(context.repo, tree, documents)
            for path, content in outputs.items():
                replace_file(tree.path / path, content)
            yield
            ignored.delete(tree.path, [*documents, *outputs])

    @contextmanager
    def _putting_back(self) -> Iterator[None]:
        """What follows has to see the tree that would land, not one that `--fix` has changed."""
        before = self.repo.status()
        yield
        after = self.repo.status()
        ignored.delete(self.repo.path, sorted(set(after.untracked) - set(before.untracked)))
        self.repo.with_paths("restore", "-SW", paths=set(after.tracked) - set(before.tracked))

    def run(self, kind: str, title: str, argv: Sequence[str], cwd: Path, timeout: float) -> Ran:
        """`kind` and `title` head its section of the log."""
        start = logs.begin(self.log, kind, title)
        ended = self._process(kind, cwd, timeout).run(argv, leave_running=kind == "setup")
        if ended.was_stopped:
            raise Interrupted
        return Ran(ended, logs.excerpt(self.log, start) if ended.failure else "")

    def _process(self, kind: str, cwd: Path, timeout: float) -> ProcessRunner:
        env = {**UNATTENDED, **self._guards, **slot_variables(0, self._port)}
        return ProcessRunner(cwd, env, self.log, timeout, self._stop, self._mark(kind))

    @property
    def _project_folder(self) -> Path:
        return self.repo.path / self._context.planning.project_dir

    def _mark(self, kind: str) -> str:
        return f"{self._events.run_id}-{kind}"
