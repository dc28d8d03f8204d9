"""Running the project's check on an exact tree, in a worktree that no agent has used."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from gsd_git.checks.detect import Commands, commands_at
from gsd_git.checks.leaks import ways_to_checkout
from gsd_git.errors import Interrupted
from gsd_git.git import ignored
from gsd_git.git.branches import write_commit
from gsd_git.git.run import GitError, git
from gsd_git.guards.scripts import ALREADY_HANDLED, project_hooks
from gsd_git.guards.shared_hooks import keeping_shared_hooks
from gsd_git.process import Ended, ProcessRunner
from gsd_git.run.run import Run
from gsd_git.storage import digest, replace_file
from gsd_git.store import logs
from gsd_git.store.records import Hold, Remedy
from gsd_git.worktrees.manager import Worktrees
from gsd_git.worktrees.pool import fill
from gsd_git.worktrees.services import run_teardown, slot_variables
from gsd_git.worktrees.slots import free_port

_PYTEST_FOUND_NO_TESTS = 5


@dataclass(frozen=True)
class Verdict:
    # What went wrong, as in "`make test` exited with 2". None if nothing did.
    failure: str | None = None
    output: str = ""
    # False when the tree has no tests.
    checked: bool = True


class Checker:
    """Used only during the run's turn to land."""

    def __init__(self, run: Run, worktrees: Worktrees) -> None:
        self._run = run
        self._context = run.context
        self._worktrees = worktrees
        self._tree = worktrees.pool.take()
        self._holds: str | None = None
        self._port = 0
        self._hooks = project_hooks(run.context.repo)
        self._verdicts: dict[str, Verdict] = {}
        self.log = run.context.store.check_log
        self.log.unlink(missing_ok=True)

    def commands(self, commit: str, target: str | None = None) -> Commands:
        """A tree that has lost the target's check is still held to it."""
        commands = commands_at(self._context, commit)
        if target and not commands.test:
            return replace(commands, test=self.commands(target).test)
        return commands

    def verdict(self, commit: str, target: str, what: str) -> Verdict:
        commands = self.commands(commit, target)
        if not commands.check:
            return Verdict(checked=False)
        context = self._context
        parts = (context.planning.project_dir, commands.setup or "", *commands.check)
        key = digest(context.repo.objects.tree_id(commit), *parts)
        passed = context.store.passed_check(key)
        if key not in self._verdicts and not passed.exists():
            self._run.emit(
                "check_started", message=what, commands=commands.check, log=str(self.log)
            )
            verdict = self._check(commit, commands, what)
            if (
                not verdict.checked
                and commit != target
                and self.verdict(target, target, context.target).checked
            ):
                verdict = Verdict("the check no longer finds any tests")
            self._verdicts[key] = verdict
            self._run.emit(
                "check_ended", message=what, failure=verdict.failure, checked=verdict.checked
            )
            if verdict == Verdict():
                replace_file(passed, b"")
        return self._verdicts.get(key, Verdict())

    def _check(self, commit: str, commands: Commands, what: str) -> Verdict:
        with self._ready(commit, commands) as failed:
            for command in () if failed else commands.check:
                timeout = self._context.config.test_gate_timeout
                ended, verdict = self._shell("check", command, timeout, what)
                if ended.code == _PYTEST_FOUND_NO_TESTS and command.endswith("pytest"):
                    return Verdict(checked=False)
                if verdict.failure:
                    return verdict
            return failed or Verdict()

    @contextmanager
    def _ready(self, commit: str, commands: Commands) -> Iterator[Verdict | None]:
        """Gives how setup failed, if it did."""
        self._port = free_port(self._context.store)
        try:
            yield self._make_ready(commit, commands)
        finally:
            env, mark = slot_variables(0, self._port), f"{self._run.id}-setup"
            if failure := run_teardown(self._context, self._tree.path, env, self.log, mark):
                self._run.warn(f"after the check, {failure}")

    def _make_ready(self, commit: str, commands: Commands) -> Verdict | None:
        """As in a fresh clone: nothing that an earlier setup or check made may sway this one."""
        tree = self._tree
        self._holds = None
        made = fill(tree, commit)
        # Cargo knows when its own output is stale, and starting over would cost minutes.
        ignored.delete(
            tree.path, [p for p in made if not (tree.path / p / ".rustc_info.json").exists()]
        )
        self._worktrees.populate(tree, commit)
        if commands.setup:
            timeout = self._context.config.plan_timeout
            with keeping_shared_hooks(tree):
                _, verdict = self._shell("setup", commands.setup, timeout, "for the check")
            if verdict.failure:
                return replace(verdict, failure=f"setup {verdict.failure}")
        if not self._verdicts and (
            commands.setup or self._worktrees.included or os.getenv("VIRTUAL_ENV")
        ):
            for way in ways_to_checkout(self._context.repo.path, tree):
                self._run.warn(f"the check may be testing your checkout's code, since {way}")
        self._holds = tree.objects.tree_id(commit)
        return None

    def _shell(self, kind: str, command: str, timeout: float, what: str) -> tuple[Ended, Verdict]:
        folder = self._tree.path / self._context.planning.project_dir
        start = logs.begin(self.log, kind, f"{command} ({what})")
        ended = self._process(["sh", "-c", command], folder, timeout, kind)
        if failure := ended.failure:
            return ended, Verdict(f"`{command}` {failure}", logs.excerpt(self.log, start))
        return ended, Verdict()

    def _process(self, argv: Sequence[str], cwd: Path, timeout: float, kind: str) -> Ended:
        # With CI set, test runners do not wait for changes or for keys.
        env = {"CI": "true", **slot_variables(0, self._port)}
        runner = ProcessRunner(
            cwd, env, self.log, timeout, self._run.stop, f"{self._run.id}-{kind}"
        )
        ended = runner.run(argv, leave_running=kind == "setup")
        if ended.was_stopped:
            raise Interrupted
        return ended

    def commit(self, tree: str, parents: Sequence[str], message: str, final: str) -> str:
        """A real commit on the way to the commit `final`. Raises Hold."""
        message = self._vet_message(message, final)
        try:
            return write_commit(self._context.repo, tree, parents, message)
        except GitError as error:
            raise Hold(
                "git could not make or sign our commit", Remedy.LAND, error.stderr
            ) from error

    def _vet_message(self, message: str, commit: str) -> str:
        """The message as the project's commit-msg hook leaves it.

        The hook runs here, because in the checkout a hook manager would move the user's edits.
        """
        context, tree = self._context, self._tree
        hooks = self._hooks
        if not os.access(hooks / "commit-msg", os.X_OK):
            return message
        if self._holds != tree.objects.tree_id(commit):
            with self._ready(commit, self.commands(commit)):
                pass  # The hook needs what setup installs, and none of what it starts.
        file = tree.git_dir / "COMMIT_EDITMSG"
        file.write_bytes(os.fsencode(message))
        subject = message.partition("\n")[0]
        start = logs.begin(self.log, "commit-msg", subject)
        git_with_hooks = ("env", f"{ALREADY_HANDLED}=1", "git", "-c", f"core.hooksPath={hooks}")
        argv = [*git_with_hooks, "hook", "run", "commit-msg", "--", str(file)]
        timeout = context.config.test_gate_timeout
        if failure := self._process(argv, tree.path, timeout, "hook").failure:
            reason = f'the project\'s commit-msg hook {failure} on "{subject}"'
            raise Hold(reason, Remedy.LAND, logs.excerpt(self.log, start))
        return git(tree.path, "stripspace", stdin=os.fsdecode(file.read_bytes())).out
