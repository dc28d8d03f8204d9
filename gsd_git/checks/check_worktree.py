"""The worktree in which one repository's checks run. No agent has used it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import NamedTuple

from gsd_git.checks import mypy_cache
from gsd_git.checks.check import check_at
from gsd_git.checks.gate import Gate, GateRun
from gsd_git.checks.leaks import ways_to_checkout
from gsd_git.checks.runner import UNATTENDED, GateRunner
from gsd_git.checks.setup import Setup
from gsd_git.errors import Interrupted
from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.guards.shared_hooks import keeping_shared_hooks
from gsd_git.process import Ended, ProcessRunner
from gsd_git.project.children import Child, sub_repos
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.storage import replace_file
from gsd_git.store import logs
from gsd_git.worktrees import installed
from gsd_git.worktrees.child_pool import pool_for
from gsd_git.worktrees.filling import fill
from gsd_git.worktrees.pool import Pool
from gsd_git.worktrees.services import run_teardown, slot_variables
from gsd_git.worktrees.slots import free_port


class Ran(NamedTuple):
    ended: Ended
    # The end of what it printed, if it failed.
    output: str


class CheckWorktree:
    """Used only during a run's turn to land."""

    def __init__(
        self,
        context: Context,
        repo: Repo,
        pool: Pool,
        events: Events,
        stop: Event,
        log: Path,
        guards: Mapping[str, str],
    ) -> None:
        self.context = context
        self.repo = repo
        self.log = log
        self._pool = pool
        self._events = events
        self._stop = stop
        self._guards = guards
        self._set_up_tree: str | None = None
        self._copied: list[str] = []
        self._has_looked_for_leaks = False
        self._port = 0

    def for_child(self, child: Child) -> "CheckWorktree":
        """Inside this one. It is made when it is first reset."""
        pool = pool_for(child, self.repo.path, is_clone=child.is_declared)
        to_be = replace(child.repo, path=self.repo.path / child.path)
        return CheckWorktree(child, to_be, pool, self._events, self._stop, self.log, self._guards)

    def is_set_up_for(self, commit: str) -> bool:
        return self._set_up_tree == self.context.repo.objects.tree_id(commit)

    def reset(self, commit: str) -> list[str]:
        """As a fresh clone, so that no earlier run can sway the next. Returns the copied files."""
        tree = self.repo = self._pool.renew(self.repo)
        self._set_up_tree = None
        left = fill(tree, commit, inner=[child.path for child in sub_repos(self.context)])
        ignored.delete(tree.path, sorted(set(left) - set(installed.staying(tree, left))))
        self._copied = self._pool.populate(tree, commit)
        return self._copied

    @contextmanager
    def set_up(self, setup: str | None) -> Iterator[Ran | None]:
        """Just after `reset`. Gives how it failed, if so. What it starts runs until the end."""
        self._port = free_port(self.context)
        try:
            yield self._set_up(setup)
        finally:
            env, mark = slot_variables(0, self._port), self._mark("setup")
            if failure := run_teardown(self.context, self.repo.path, env, self.log, mark):
                self._events.warn(f"after the check, {failure}")

    def _set_up(self, setup: str | None) -> Ran | None:
        tree, commit = self.repo, self.repo.head()
        with keeping_shared_hooks(tree, self._events.warn) if setup else nullcontext():
            ran = self._run_setup(setup)
        if ran.ended.failure:
            return ran
        mypy_cache.allow(tree)
        if not self._has_looked_for_leaks and (setup or self._copied or os.getenv("VIRTUAL_ENV")):
            self._has_looked_for_leaks = True
            for way in ways_to_checkout(self.context.repo.path, tree):
                self._events.warn(f"the check may be testing your checkout's code, since {way}")
        self._set_up_tree = tree.objects.tree_id(commit)
        return None

    def _run_setup(self, setup: str | None) -> Ran:
        outputs = [""]

        def shell(command: str, folder: Path) -> Ended:
            title, timeout = f"{command} (for the check)", self.context.config.plan_timeout
            ran = self.run("setup", title, ["sh", "-c", command], folder, timeout)
            outputs.append(ran.output)
            return ran.ended

        mark = self._mark("setup")
        steps = check_at(self.context, self.repo.head()).steps if setup else ()
        ended = Setup(self.context, self.repo, self._copied, shell, mark, self._stop).run(
            setup, steps
        )
        return Ran(ended, outputs[-1])

    def run_gate(self, gate: Gate, what: str, folder: Path | None = None) -> GateRun:
        timeout = self.context.config.test_gate_timeout
        process = self._process("check", folder or self._project_folder, timeout)
        with self._putting_back() if gate.name == "lint" else nullcontext():
            return GateRunner(self.context, self.repo, process).run(gate, what)

    def run_beside_others(self, gate: Gate, what: str, log: Path) -> GateRun:
        """With a mark of its own, since all that has its mark is ended with it."""
        timeout = self.context.config.test_gate_timeout
        process = self._process(f"check-{log.stem}", self._project_folder, timeout)
        return GateRunner(self.context, self.repo, replace(process, log=log)).run(gate, what)

    def stop_on(self, stop: Event) -> None:
        self._stop = stop

    @contextmanager
    def for_proof(self, outputs: Mapping[str, bytes]) -> Iterator[None]:
        """For one plan's verify commands, which were written for its own worktree."""
        context, tree = self.context, self.repo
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
        if kind == "setup":  # Bytecode is kept for the next check only if the install made it.
            env["UV_COMPILE_BYTECODE"] = "1"
        return ProcessRunner(cwd, env, self.log, timeout, self._stop, self._mark(kind))

    @property
    def _project_folder(self) -> Path:
        return self.repo.path / self.context.planning.project_dir

    def _mark(self, kind: str) -> str:
        mark = f"{self._events.run_id}-{kind}"
        return f"{self.context.place}:{mark}" if self.context.place else mark
