"""Taking one unit from nothing to finished work: its worktree, its setup, its prompt, its agent."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from gsd_git.agents.choice import choice_of
from gsd_git.agents.roles.roadmapper import ROADMAPPER
from gsd_git.agents.runtime import Runtime
from gsd_git.checks.check import Check, check_at, check_on_disk
from gsd_git.checks.setup import Setup
from gsd_git.config import Config
from gsd_git.errors import GsdError, Interrupted
from gsd_git.git import ignored
from gsd_git.git.repo import GitStatus, Repo
from gsd_git.git.run import blanking_hooks
from gsd_git.guards import clean, commit_messages, plan_hooks
from gsd_git.guards.commit_messages import Trailers
from gsd_git.landing.carry import Relock
from gsd_git.landing.damage import damage_to
from gsd_git.model import SHELL, Plan, Progress, Project, Unit
from gsd_git.planning.files import DiskFiles, encode
from gsd_git.planning.plan_digest import plan_digest
from gsd_git.process import Ended
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.project.secrets import load_secrets
from gsd_git.run.briefing import brief
from gsd_git.run.carry_over import carry_over_branch
from gsd_git.run.catch_up import catch_up
from gsd_git.run.feedback import keep_reason
from gsd_git.run.launch import kind_of, run_agent, runner_for
from gsd_git.run.run import Run
from gsd_git.run.siblings import with_siblings
from gsd_git.storage import replace_file
from gsd_git.store import logs
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import Agent, WorkRecord, WorktreeState, slug
from gsd_git.worktrees import outputs
from gsd_git.worktrees.collect import collect
from gsd_git.worktrees.services import setup_mark
from gsd_git.worktrees.slots import start_in_free_slot
from gsd_git.worktrees.worktree import Worktree

Trees = Sequence[tuple[Worktree, Repo]]


def new_record(context: Context, unit: Unit) -> WorkRecord:
    key = f"{slug(unit.id)}-{os.urandom(3).hex()}"
    hold = None
    if unit.plan and unit.plan.progress is Progress.HALTED:
        hold = Hold.because(f"it stopped before the end. Read {unit.output}.")
    return WorkRecord(
        file=context.store.record_file(key),
        key=key,
        unit_id=unit.id,
        unit_key=unit.key,
        role=unit.role,
        phase=unit.phase,
        role_unit=None if unit.plan else unit,
        checkout=str(context.repo.path),
        target=context.target,
        planning=context.planning,
        base=context.tip(),
        hold=hold,
        worktree=WorktreeState(in_place=not context.config.use_worktrees),
    )


def keep_under_review(context: Context, plans: Iterable[Plan]) -> None:
    """A run leaves plans with a checkpoint to a later command, which must not land them unseen."""
    if not context.config.review:
        return
    started = context.store.unlanded()
    for plan in plans:
        if plan.needs_person and not plan.finished and plan.path not in started:
            replace_file(context.store.review_mark(plan.path), b"")


def _is_to_be_reviewed(config: Config, unit: Unit) -> bool:
    if unit.step and unit.step.approve:
        return True
    if unit.plan or unit.writes:
        return config.review
    return unit.role == ROADMAPPER.name and bool(config.review_roadmap)


class Execution:
    """One attempt at a unit. With no runtime, it is only prepared, for a person."""

    def __init__(
        self,
        run: Run,
        worktree: Worktree,
        project: Project,
        unit: Unit,
        runtime: Runtime | None,
        relock: Relock,
    ) -> None:
        self._run = run
        self._context = run.context
        self._worktree = worktree
        self._record = worktree.record
        self._project = project
        self._unit = unit
        self._runtime = runtime
        self._relock = relock

    def carry_out(self, *, hand_on: bool) -> None:
        """Leaves the record prepared, held, or still running and ready to be judged.

        With `hand_on`, another unit is waiting for its worktree.
        """
        worktree = self._worktree
        self._start()
        try:
            trailers = self._run.trailers(self._project, self._unit, self._record)
            news = carry_over_branch(worktree, self._unit, trailers, self._relock)
            tree = worktree.enter()
            worktree.enter_children(self._unit)
            with with_siblings(self._run, self._unit, tree.path):
                commands = self._prepare(tree, trailers, news)
            if self._runtime is None:
                self._record.leave_for_person()
                self._run.events.emit("plan_prepared", self._unit.id)
                return
            run_agent(self._run, worktree, tree, self._unit, self._runtime, commands)
            collect(worktree, tree, self._unit, trailers)
            worktree.tear_down()
            worktree.leave(discard=True)
            if hand_on:
                worktree.hand_on()
        except Hold as hold:
            self._hold(hold)
        except Interrupted:
            self._hold(Hold.because("the run was interrupted", HoldKind.RESUME))
        except (GsdError, OSError) as error:
            damage = damage_to(self._context, self._record)
            self._hold(damage or Hold.because(f"it could not be run: {error}"))
        else:
            self._run.events.emit("plan_finished", self._unit.id)

    def _hold(self, hold: Hold) -> None:
        worktree, is_saved = self._worktree, True
        if hold.kind is HoldKind.RESUME:
            keep_reason(self._record)
        try:
            if tree := worktree.open():
                worktree.save_work(tree, self._unit)
        except (GsdError, OSError) as error:
            self._record.note(f"could not be snapshotted, so its only copy is on disk: {error}")
            is_saved = False
        worktree.tear_down()
        with suppress(Hold):  # The first reason is the one that matters.
            worktree.leave(discard=is_saved)
        self._run.hold(self._record, hold)

    def _start(self) -> None:
        record, store, runtime = self._record, self._context.store, self._runtime
        if record.services.is_set_up:  # It was being worked on by hand.
            self._worktree.tear_down()
        agent = None
        if runtime:
            agent = Agent(*choice_of(runtime))
        mark = store.review_mark(record.unit_key)
        if mark.exists() or _is_to_be_reviewed(self._context.config, self._unit):
            record.update(record.review._replace(is_wanted=True))
            mark.unlink(missing_ok=True)
        start_in_free_slot(self._context, record, agent)
        if runtime:
            store.attempts.add(record.unit_key, 1)
        number, log = record.attempt.number, str(store.log(record))
        self._run.events.emit(
            "plan_started", record.unit_id, attempt=number, log=log, branch=record.branch
        )

    def _prepare(self, tree: Repo, trailers: Trailers, news: str) -> list[str]:
        """Returns the commands that the agent is expected to run."""
        context, record, unit = self._context, self._record, self._unit
        files = DiskFiles(tree.path)
        trees = [(self._worktree, tree), *self._worktree.open_descendants()]
        for worktree, each in trees:
            # A worktree that nobody has had yet holds only the commit and the included files.
            is_new = record.attempt.number == 1 and not worktree.is_checkout
            copied = GitStatus([], [], list(worktree.record.worktree.never_commit))
            load_secrets(worktree.context, each, copied if is_new else None)
            clean.block_for_plan(each)
        if record.attempt.number > 1:
            news += catch_up(self._worktree, tree, unit, trailers, self._relock)
            check = check_on_disk(context, tree.path)
        else:
            check = check_at(context, record.base)
        own_check = replace(check, setup=self._worktree.setup_command(check.setup))
        in_children = [self._check_in(child, each) for child, each in trees[1:]]
        try:
            self._set_up(trees, [own_check, *in_children], trailers)
        except Hold as hold:
            # Its own commits may be the cause, as with a stale lock file. Then it has to fix them.
            own = (each.count_commits(w.record.base, each.head()) for w, each in trees)
            if hold.kind is HoldKind.RESUME or not any(own):
                raise
            news += f"\n\nIn your folder, {hold.text}:\n{hold.evidence}"

        output = tree.path / unit.output
        (output if unit.output_is_folder else output.parent).mkdir(parents=True, exist_ok=True)
        outputs.put_back(context, tree, record)
        if not self._worktree.is_checkout:
            news += outputs.merge_edits(context, tree, record, unit)
        self._worktree.note_given(tree, unit)
        if unit.plan:
            given = plan_digest(context.layout, files, unit.plan, context.config)
            record.update(record.shown._replace(plan=given))
        briefing = brief(
            context,
            self._project,
            unit,
            record,
            trailers,
            files,
            check,
            folder=tree.path,
            attended=self._runtime is None,
            news=news,
        )
        for warning in briefing.warnings:
            self._run.events.warn(warning)
        replace_file(context.store.prompt(record), encode(briefing.prompt))
        record.update(record.attempt._replace(started_ns=ignored.file_time_after_now(tree)))
        theirs = (command for each in in_children for command in (each.setup, *each.commands))
        return [*briefing.commands, *filter(None, theirs)]

    def _check_in(self, child: Worktree, tree: Repo) -> Check:
        """Empty for a plan that lists only files elsewhere."""
        share = child.share_of(self._unit)
        if self._unit.plan and self._unit.files and not share.files:
            return Check()
        return check_on_disk(child.context, tree.path)

    def _set_up(self, trees: Trees, checks: Sequence[Check], trailers: Trailers) -> None:
        """One check for each tree. Afterwards the guards are on, even if setup failed."""
        for _, tree in trees:
            plan_hooks.suspend(tree)
        self._record.update(self._record.services._replace(is_set_up=True))
        # Setup cannot be expected to read a manifest that has conflict markers in it.
        may_run = SHELL in self._unit.tools and not any(tree.operation() for _, tree in trees)
        due = [(*pair, c if may_run else Check()) for pair, c in zip(trees, checks, strict=True)]
        with ExitStack() as stack:
            for worktree, tree in trees if any(check.setup for *_, check in due) else ():
                stack.enter_context(worktree.during_setup(tree))
            try:
                for worktree, tree, check in reversed(due):  # A parent may need its children's.
                    with worktree.naming_itself():
                        self._run_setup(worktree, tree, check)
            finally:
                for worktree, tree in trees:
                    self._guard(worktree, tree, trailers)

    def _run_setup(self, worktree: Worktree, tree: Repo, check: Check) -> None:
        context, state, setup = worktree.context, worktree.record.worktree, check.setup
        runner = runner_for(self._run, tree, self._record, setup_mark(self._record))
        starts = []

        def shell(command: str, folder: Path) -> Ended:
            starts.append(logs.begin(runner.log, "setup", command))
            return replace(runner, cwd=folder).run(["sh", "-c", command], leave_running=True)

        if setup:
            self._run.events.emit("setup_started", self._unit.id, setup)
        if worktree.is_checkout or state.ready_ns:  # Somebody's work may be among the dependencies.
            ended = shell(setup, tree.path / context.planning.project_dir) if setup else Ended()
        else:
            in_tree = Setup(context, tree, state.never_commit, shell, runner.mark, runner.stop)
            ended = in_tree.run(setup, check.steps)
        if ended.failure:
            reason = f"setup (`{setup}`) {ended.failure}"
            raise Hold.because(reason, kind_of(ended), logs.excerpt(runner.log, starts[-1]))

    def _guard(self, worktree: Worktree, tree: Repo, trailers: Trailers) -> None:
        context, record = worktree.context, worktree.record
        worktree.after_setup(tree)
        if not record.worktree.ready_ns:
            record.update(record.worktree._replace(ready_ns=ignored.file_time_after_now(tree)))
        rules = plan_hooks.Rules(
            context.target,
            record.branch,
            ownership_in(context.planning, worktree.share_of(self._unit)),
            commit_messages.script_settings(context.config, trailers),
            [
                *record.worktree.never_commit,
                *(p for p, c in record.children.items() if not c.is_clone),
            ],
        )
        plan_hooks.install(context.repo, tree, rules)
        if self._runtime is None and blanking_hooks():
            raise GsdError("this shell turns git's hooks off, so work by hand would be unguarded")
