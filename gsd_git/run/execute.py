"""Taking one plan from nothing to finished work: its tree, its setup, its prompt, its agent."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gsd_git.agents.mcp.handover import Handover
from gsd_git.agents.registry import known_roles
from gsd_git.agents.role_settings import model_for
from gsd_git.agents.runtime import Launch, Report, Runtime, ShellCommand
from gsd_git.checks.check import check_at, find_check
from gsd_git.errors import GsdError
from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.guards import clean, commit_messages, plan_hooks
from gsd_git.guards.shared_hooks import keeping_shared_hooks
from gsd_git.liveness import this_process
from gsd_git.model import SHELL, Progress, Project, Unit
from gsd_git.planning.files import DiskFiles, encode
from gsd_git.process import Ended, ProcessRunner
from gsd_git.project import outputs_outside_git
from gsd_git.project.context import Context
from gsd_git.project.mcp.servers import ServerFile
from gsd_git.project.ownership import ownership_in
from gsd_git.project.unit_hooks import model_from_hooks
from gsd_git.run.briefing import brief
from gsd_git.run.run import Run
from gsd_git.storage import replace_file
from gsd_git.store import logs
from gsd_git.store.records import Hold, Remedy, State, WorkRecord, slug
from gsd_git.wording import listing
from gsd_git.worktrees.agent_settings import install_settings
from gsd_git.worktrees.catch_up import catch_up
from gsd_git.worktrees.collect import collect, save_work
from gsd_git.worktrees.manager import Worktrees
from gsd_git.worktrees.saving import save
from gsd_git.worktrees.services import setup_mark, slot_variables, tear_down
from gsd_git.worktrees.slots import take_slot


def new_record(context: Context, unit: Unit) -> WorkRecord:
    key = f"{slug(unit.id)}-{os.urandom(3).hex()}"
    where = (str(context.repo.path), context.target, context.planning, context.tip())
    record = WorkRecord(key, unit.role, unit.id, unit.key, *where)
    record.phase, record.role_unit = unit.phase, None if unit.plan else unit
    record.in_checkout = not context.config.use_worktrees
    if unit.plan and unit.plan.progress is Progress.HALTED:
        record.reason = f"it stopped before the end. Read {unit.output}."
    return record


@dataclass
class Attempt:
    """With no runtime, the plan is only prepared, for a person."""

    run: Run
    worktrees: Worktrees
    project: Project
    unit: Unit
    record: WorkRecord
    runtime: Runtime | None
    # Another plan is waiting for its worktree.
    hands_on: bool = False

    def carry_out(self) -> None:
        """Leaves the record prepared, held, or still running and ready to be judged."""
        run, record = self.run, self.record
        self._start()
        try:
            try:
                tree = self.worktrees.enter(record)
                commands = self._prepare(tree)
                if self.runtime is None:
                    record.state, record.reason, record.evidence = State.PREPARED, None, ""
                    record.by_hand = True
                    run.context.store.save(record)
                    run.events.emit("plan_prepared", record.unit_id)
                    return
                self._work(tree, self.runtime, commands)
            except (GsdError, OSError) as error:
                raise Hold(f"it could not be run: {error}") from error
        except Hold as hold:
            is_saved = self._is_saved()
            tear_down(run.context, self.worktrees.tree_of(record), record)
            with suppress(Hold):  # The first reason is the one that matters.
                self.worktrees.leave(record, discard=is_saved)
            run.hold(record, hold)
        else:
            run.events.emit("plan_finished", record.unit_id)

    def _is_saved(self) -> bool:
        tree = self.worktrees.tree_of(self.record)
        try:
            if tree:
                save_work(self.run.context, tree, self.record, self.unit)
        except (GsdError, OSError) as error:
            self.record.note(f"could not be snapshotted, so its only copy is on disk: {error}")
            return False
        return True

    def _start(self) -> None:
        record, store = self.record, self.run.context.store
        if record.is_set_up:  # It was being worked on by hand.
            tear_down(self.run.context, self.worktrees.tree_of(record), record)
        record.state, record.owner, record.notes = State.RUNNING, this_process(), []
        record.attempt += 1
        record.finished, record.started_ns = False, 0
        if isinstance(self.runtime, ShellCommand):
            record.agent, record.agent_command = None, self.runtime.script
        elif self.runtime:
            record.agent, record.agent_command = self.runtime.name, None
        take_slot(store, record)
        if self.runtime:
            self.run.context.store.attempts.add(record.unit_key, 1)
        log = str(store.log(record))
        self.run.events.emit(
            "plan_started", record.unit_id, attempt=record.attempt, log=log, branch=record.branch
        )

    def _prepare(self, tree: Repo) -> list[str]:
        """Returns the commands that the agent is expected to run."""
        context, record, unit = self.run.context, self.record, self.unit
        trailers = self.run.trailers(self.project, unit)
        clean.block_for_plan(tree)
        if record.attempt > 1:
            catch_up(self.run, tree, record, unit, trailers)
        files = DiskFiles(tree.path)
        if record.attempt > 1:
            commands = find_check(files, context.planning.project_dir, context.config)
        else:
            commands = check_at(context, record.base)
        # The person's own checkout is set up their way, unless they configured a command.
        setup = context.config.setup_command if record.in_checkout else commands.setup
        setup = setup if SHELL in unit.tools else None
        plan_hooks.suspend(tree)
        record.is_set_up = True
        context.store.save(record)
        with nullcontext() if record.in_checkout or not setup else keeping_shared_hooks(tree):
            try:
                # Setup cannot be expected to read a manifest that has conflict markers in it.
                if setup and not tree.operation():
                    self._set_up(tree, setup)
            finally:
                record.ready_ns = record.ready_ns or ignored.file_time_after_now(tree)
                ownership = ownership_in(context.planning, unit)
                message_settings = commit_messages.script_settings(context.config, trailers)
                rules = plan_hooks.Rules(
                    context.target, record.branch, ownership, message_settings, record.never_commit
                )
                plan_hooks.install(context.repo, tree, rules)

        output = tree.path / unit.output
        (output if unit.output_is_folder else output.parent).mkdir(parents=True, exist_ok=True)
        outputs_outside_git.put_back(context, tree, record)
        outputs_outside_git.note_given(context, tree, record, unit)
        by_hand = self.runtime is None
        prompt, expected, warnings = brief(
            context, self.project, unit, record, trailers, files, commands, attended=by_hand
        )
        for warning in warnings:
            self.run.events.warn(warning)
        replace_file(context.store.prompt(record), encode(prompt))
        record.started_ns = ignored.file_time_after_now(tree)
        context.store.save(record)
        return expected

    def _set_up(self, tree: Repo, command: str) -> None:
        log = self.run.context.store.log(self.record)
        start = logs.begin(log, "setup", command)
        self.run.events.emit("setup_started", self.record.unit_id, command)
        runner = self._runner(tree, setup_mark(self.record))
        ended = runner.run(["sh", "-c", command], leave_running=True)
        if ended.failure:
            reason = f"setup (`{command}`) {ended.failure}"
            raise Hold(reason, _remedy(ended), logs.excerpt(log, start))

    def _work(self, tree: Repo, runtime: Runtime, commands: list[str]) -> None:
        run, context, record, unit = self.run, self.run.context, self.record, self.unit
        log = context.store.log(record)
        start = logs.begin(log, runtime.name, f"attempt {record.attempt} at {unit.id}")
        facts = {"runtime": runtime.name, "worktree": str(tree.path), "log_start": start}
        run.events.emit("agent_started", unit.id, runtime.label(), **facts)
        with self.worktrees.shielding(record, ownership_in(context.planning, unit)):
            report = self._launch(tree, runtime, commands)
        ended = report.ended
        run.spend(report.cost_usd)
        run.events.emit(
            "agent_ended", unit.id, code=ended.code, cost_usd=report.cost_usd, tokens=report.tokens
        )
        record.refused = list(dict.fromkeys(report.refused))
        if record.refused:
            record.note(f"the agent was refused: {listing(record.refused, 4)}")

        record.tool_errors = list(report.tool_errors)
        if record.tool_errors:
            record.note(f"a tool failed: {listing(record.tool_errors, 4)}")
        failure = ended.failure
        if report.outage and not ended.was_stopped:
            raise Hold(f"the agent met {report.outage}: {report.error}", Remedy.RESUME)
        if failure or report.error:
            cause = ": ".join(filter(None, (failure or "failed", report.error)))
            raise Hold(
                f"the agent {cause}", _remedy(ended), logs.excerpt(log, start, runtime.describe)
            )
        if record.in_checkout and tree.branch() != record.branch:
            raise Hold(f"the checkout was moved off {record.branch} while the agent ran")
        record.finished = True
        context.store.save(record)
        collect(context, tree, record, unit, run.trailers(self.project, unit))
        tear_down(context, tree, record)
        self.worktrees.leave(record, discard=True)
        if self.hands_on:
            self.worktrees.hand_on(record)

    def _launch(self, tree: Repo, runtime: Runtime, commands: list[str]) -> Report:
        context, record, unit = self.run.context, self.record, self.unit
        shared = (tree.common_dir / name for name in ("objects", "refs", "logs", "reftable", "lfs"))
        launch = Launch(
            record.role,
            tree.path,
            context.store.folder_of(record),
            model_from_hooks(unit, context.config)
            or model_for(known_roles(self.run.host)[unit.role], context.config),
            commands,
            unit.tools,
            context.config.full_access,
            [tree.git_dir, *filter(Path.exists, shared)],
            self._servers(runtime),
            context.planning.project_dir,
            unit.interviews and sys.stdin.isatty(),
        )
        install_settings(context, tree, record, runtime.files(launch))
        env = {
            "GSD_ROLE": record.role,
            "GSD_PHASE": unit.phase,
            "GSD_PLAN_ID": unit.id,
            "GSD_PLAN": str(tree.path / unit.plan.source) if unit.plan else "",
            "GSD_OUTPUT": str(tree.path / unit.output),
        }
        runner = self._runner(tree, record.key, env)
        return runtime.run(launch, replace(runner, meanwhile=self._snapshotter(tree)))

    def _servers(self, runtime: Runtime) -> Handover:
        declared = ServerFile(self.run.context.mcp_file)
        servers, problems = declared.servers, declared.problems
        unset = [f"{s.name} needs {listing(s.unset)} to be set" for s in servers if s.unset]
        handover = Handover.of(server for server in servers if not server.unset)
        for problem in (*problems, *unset, *runtime.cannot_serve(handover)):
            self.run.events.warn(f"an MCP server is left out: {problem}")
        return handover

    def _runner(self, tree: Repo, mark: str, env: dict[str, str] | None = None) -> ProcessRunner:
        context, record = self.run.context, self.record
        return ProcessRunner(
            cwd=tree.path / context.planning.project_dir,
            env={**(env or {}), **slot_variables(record.slot, record.port)},
            log=context.store.log(record),
            timeout=context.config.plan_timeout,
            stop=self.run.stop,
            mark=mark,
        )

    def _snapshotter(self, tree: Repo) -> Callable[[], None]:
        context, last = self.run.context, time.monotonic()

        def snapshot_if_due() -> None:
            nonlocal last
            if time.monotonic() - last >= context.config.snapshot_interval:
                # Files may vanish as we read them. The next snapshot will see the result.
                with suppress(GsdError, OSError):
                    save(tree, self.record)
                    context.store.save(self.record)
                last = time.monotonic()

        return snapshot_if_due


def _remedy(ended: Ended) -> Remedy:
    return Remedy.RESUME if ended.was_stopped else Remedy.RETRY
