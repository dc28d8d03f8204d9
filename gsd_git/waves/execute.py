"""Taking one plan from nothing to finished work: its tree, its setup, its prompt, its agent."""

import os
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial

from gsd_git.agents.process import Ended, run_process
from gsd_git.agents.prompt import Assignment, render_prompt
from gsd_git.agents.roles import ROLES, Role
from gsd_git.agents.runtime import Launch, Runtime
from gsd_git.errors import GsdError
from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.guards import clean, plan_hooks, trailers
from gsd_git.guards.shared_hooks import keeping_shared_hooks
from gsd_git.liveness import this_process
from gsd_git.model import Plan, Progress, Project
from gsd_git.planning.files import DiskFiles, encode
from gsd_git.storage import replace_file
from gsd_git.waves import logs, loose_outputs
from gsd_git.waves.benches import Benches
from gsd_git.waves.catch_up import catch_up
from gsd_git.waves.collect import collect, save_work
from gsd_git.waves.detect import commands_for
from gsd_git.waves.records import PROMPT, Hold, Record, Remedy, State, slug
from gsd_git.waves.run import Run
from gsd_git.waves.saving import save
from gsd_git.waves.services import setup_mark, slot_variables, tear_down
from gsd_git.waves.site import Site
from gsd_git.waves.slots import take_slot
from gsd_git.wording import listing

_EARLIER_SUMMARIES = 12


def new_record(site: Site, role: Role, plan: Plan, base: str) -> Record:
    key = f"{slug(plan.id)}-{os.urandom(3).hex()}"
    where = (str(site.repo.path), site.target, site.layout.place, base)
    record = Record(key, role.name, plan.id, plan.path, *where)
    record.in_checkout = not site.config.use_worktrees
    if plan.progress is Progress.HALTED:
        record.reason = f"it stopped before the end. Read {plan.summary_path}."
    return record


@dataclass
class Unit:
    """With no runtime, the plan is only prepared, for a person."""

    run: Run
    benches: Benches
    project: Project
    plan: Plan
    record: Record
    runtime: Runtime | None

    def carry_out(self) -> None:
        """Leaves the record prepared, held, or still running and ready to be judged."""
        run, record = self.run, self.record
        self._start()
        try:
            try:
                tree = self.benches.enter(record)
                commands = self._prepare(tree)
                if self.runtime is None:
                    record.state, record.reason, record.evidence = State.PREPARED, None, ""
                    run.site.store.save(record)
                    run.emit("plan_prepared", record.plan_id)
                    return
                self._work(tree, self.runtime, commands)
            except (GsdError, OSError) as error:
                raise Hold(f"it could not be run: {error}") from error
        except Hold as hold:
            is_saved = self._is_saved()
            tear_down(run.site, self.benches.tree_of(record), record)
            with suppress(Hold):  # The first reason is the one that matters.
                self.benches.leave(record, discard=is_saved)
            run.hold(record, hold)
        else:
            run.emit("plan_finished", record.plan_id)

    def _is_saved(self) -> bool:
        tree = self.benches.tree_of(self.record)
        try:
            if tree:
                save_work(self.run.site, tree, self.record, self.plan)
        except (GsdError, OSError) as error:
            self.record.note(f"could not be snapshotted, so its only copy is on disk: {error}")
            return False
        return True

    def _start(self) -> None:
        record, store = self.record, self.run.site.store
        if record.is_set_up:  # It was being worked on by hand.
            tear_down(self.run.site, self.benches.tree_of(record), record)
        record.state, record.owner, record.notes = State.RUNNING, this_process(), []
        record.attempt += 1
        record.finished, record.started_ns = False, 0
        take_slot(store, record)
        log = str(store.log(record))
        self.run.emit(
            "plan_started", record.plan_id, attempt=record.attempt, log=log, branch=record.branch
        )

    def _prepare(self, tree: Repo) -> list[str]:
        """Returns the commands that the agent is expected to run."""
        site, record, plan = self.run.site, self.record, self.plan
        thread = self.run.thread(self.project, plan)
        clean.block_for_plan(tree)
        if record.attempt > 1:
            catch_up(self.run, tree, record, plan, thread)
        files = DiskFiles(tree.path)
        commands = commands_for(files, site.layout.place.project_dir, site.config)
        # The person's own checkout is set up their way, unless they configured a command.
        setup = site.config.setup_command if record.in_checkout else commands.setup
        plan_hooks.suspend(tree)
        record.is_set_up = True
        site.store.save(record)
        with nullcontext() if record.in_checkout or not setup else keeping_shared_hooks(tree):
            try:
                # Setup cannot be expected to read a manifest that has conflict markers in it.
                if setup and not tree.operation():
                    self._set_up(tree, setup)
            finally:
                record.ready_ns = record.ready_ns or ignored.file_time_after_now(tree)
                ownership = site.ownership(ROLES[record.role].writes, plan.summary_path)
                threading = trailers.script_settings(site.config, thread)
                rules = plan_hooks.Rules(
                    site.target, record.branch, ownership, threading, record.private
                )
                plan_hooks.install(site.repo, tree, rules)

        (tree.path / plan.summary_path).parent.mkdir(parents=True, exist_ok=True)
        loose_outputs.put_back(site, tree, record)
        brief = site.layout.brief(files, plan)
        assignment = Assignment(
            plan=plan,
            plan_text=brief.text,
            checkout=site.repo.path,
            worktree=tree.path,
            target=site.target,
            reading=brief.reading,
            earlier_summaries=self._earlier_summaries(),
            test_command=commands.test,
            port=record.port,
            subject=partial(trailers.subject, site.config, thread),
            commit_summary=not site.is_loose(plan.summary_path),
            attended=self.runtime is None,
            held_because=record.reason,
            evidence=record.evidence,
        )
        prompt = render_prompt(ROLES[record.role], assignment)
        replace_file(site.store.folder_of(record) / PROMPT, encode(prompt))
        record.started_ns = ignored.file_time_after_now(tree)
        site.store.save(record)
        return [*filter(None, [commands.setup]), *commands.check, *brief.verify_commands]

    def _earlier_summaries(self) -> list[str]:
        """Those of its dependencies, then the latest of its phase."""
        done = [plan for plan in self.project.plans if plan.progress is Progress.DONE]
        needed = [plan for plan in done if plan.id in self.plan.depends_on]
        nearby = [plan for plan in reversed(done) if plan.phase == self.plan.phase]
        paths = dict.fromkeys(plan.summary_path for plan in needed + nearby)
        return list(paths)[: max(_EARLIER_SUMMARIES, len(needed))]

    def _set_up(self, tree: Repo, command: str) -> None:
        log = self.run.site.store.log(self.record)
        start = logs.begin(log, "setup", command)
        self.run.emit("setup_started", self.record.plan_id, command)
        ended = self._launcher(tree, {})(
            ["sh", "-c", command], mark=setup_mark(self.record), leave_running=True
        )
        if failure := ended.failure(self.run.site.config.plan_timeout):
            raise Hold(f"setup (`{command}`) {failure}", _remedy(ended), logs.excerpt(log, start))

    def _work(self, tree: Repo, runtime: Runtime, commands: list[str]) -> None:
        run, site, record, plan = self.run, self.run.site, self.record, self.plan
        role = ROLES[record.role]
        folder, log = site.store.folder_of(record), site.store.log(record)
        env = {
            "GSD_ROLE": role.name,
            "GSD_PHASE": plan.phase,
            "GSD_PLAN_ID": plan.id,
            "GSD_PLAN": str(tree.path / plan.path),
            "GSD_OUTPUT": str(tree.path / plan.summary_path),
        }
        argv = runtime.command(
            Launch(role.name, tree.path, folder, role.model(site.config), commands)
        )
        start = logs.begin(log, runtime.name, f"attempt {record.attempt} at {plan.id}")
        run.emit(
            "agent_started", plan.id, runtime.label(), runtime=runtime.name, worktree=str(tree.path)
        )
        with self.benches.shielding(record, site.ownership(role.writes, plan.summary_path)):
            launch = self._launcher(tree, env)
            ended = launch(
                argv, mark=record.key, stdin=folder / PROMPT, meanwhile=self._snapshotter(tree)
            )
        report = runtime.report(logs.tail(log, start))
        run.emit("agent_ended", plan.id, code=ended.code, cost_usd=report.cost_usd)
        if report.refused:
            record.note(f"the agent was refused: {listing(dict.fromkeys(report.refused), 4)}")

        failure = ended.failure(site.config.plan_timeout)
        if failure or report.error:
            cause = ": ".join(filter(None, (failure or "failed", report.error)))
            raise Hold(f"the agent {cause}", _remedy(ended), logs.excerpt(log, start, runtime))
        if record.in_checkout and tree.branch() != record.branch:
            raise Hold(f"the checkout was moved off {record.branch} while the agent ran")
        record.finished = True
        site.store.save(record)
        collect(site, tree, record, plan, run.thread(self.project, plan))
        tear_down(site, tree, record)
        self.benches.leave(record, discard=True)

    def _launcher(self, tree: Repo, env: dict[str, str]) -> "partial[Ended]":
        site, record = self.run.site, self.record
        return partial(
            run_process,
            cwd=tree.path / site.layout.place.project_dir,
            env={**env, **slot_variables(record.slot, record.port)},
            log=site.store.log(record),
            timeout=site.config.plan_timeout,
            stop=self.run.stop,
        )

    def _snapshotter(self, tree: Repo) -> Callable[[], None]:
        site, last = self.run.site, time.monotonic()

        def snapshot_if_due() -> None:
            nonlocal last
            if time.monotonic() - last >= site.config.snapshot_interval:
                # Files may vanish as we read them. The next snapshot will see the result.
                with suppress(GsdError, OSError):
                    save(tree, self.record)
                    site.store.save(self.record)
                last = time.monotonic()

        return snapshot_if_due


def _remedy(ended: Ended) -> Remedy:
    return Remedy.RESUME if ended.stopped else Remedy.RETRY
