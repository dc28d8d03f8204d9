"""A run's hold on the repository, and the two steps that every command shares: work, then land."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial

from gsd_git.agents.registry import known_roles
from gsd_git.agents.runtime import Runtime
from gsd_git.checks.check_worktree import CheckWorktree
from gsd_git.checks.checker import Checker
from gsd_git.checks.documents import is_document
from gsd_git.checks.proof import proof_of
from gsd_git.errors import GsdError, Interrupted
from gsd_git.git.repo import BRANCHES
from gsd_git.landing.damage import damage_to
from gsd_git.landing.dependencies.merging import Merge
from gsd_git.landing.dependencies.relock import Relocker
from gsd_git.landing.dropped import start_of
from gsd_git.landing.judge import Judge
from gsd_git.landing.landing import Landing
from gsd_git.landing.merge import unpin
from gsd_git.landing.reversals import Reversal
from gsd_git.landing.undo import Undo
from gsd_git.model import Project, Unit
from gsd_git.paths import PathSet
from gsd_git.process import threads
from gsd_git.project import steering
from gsd_git.project.context import Context
from gsd_git.project.loading import require_finished, transactions_to_finish
from gsd_git.run.checkout_watch import CheckoutWatch, guard_stashes
from gsd_git.run.execute import Execution
from gsd_git.run.recover import recover
from gsd_git.run.run import Run
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import State, WorkRecord
from gsd_git.worktrees import outputs
from gsd_git.worktrees.collect import collect
from gsd_git.worktrees.manager import Worktrees

# Gives the runtime for a role.
Agents = Callable[[str], Runtime]
Pair = tuple[Unit, WorkRecord]
_WIDE = 8


class Session:
    def __init__(self, run: Run, *, check: bool = True, accept: bool = False) -> None:
        self.run = run
        self.context = run.context
        self.check = check
        self.worktrees = Worktrees(run.context)
        self._watch = CheckoutWatch(run)
        self.accept = accept
        self._is_open = False

    @cached_property
    def checker(self) -> Checker:
        events = self.run.events
        worktree = CheckWorktree(self.context, self.worktrees.pool, events, self.run.stop)
        return Checker(self.context, worktree, events)

    @contextmanager
    def open(self, command: str) -> Iterator[None]:
        run, context = self.run, self.context
        if self._is_open:  # The loop keeps one session for all of its steps.
            yield
            return
        context.repo.require_identity()
        with ExitStack() as stack:
            # Once the lock is free, for a request that came too late for the run to see.
            stack.callback(lambda: self._tell(steering.apply_when_free(context, run.host)))
            stack.enter_context(run.in_charge(command))
            require_finished(context, can_recover=True)
            recover(run, self.worktrees)
            run.state.open(run.id)
            self._is_open = True
            run.events.emit(
                "run_started",
                message=command,
                target=context.target,
                root=context.planning.root,
                checkout=str(context.repo.path),
            )
            try:
                # Pins are still there after a kill, and while plans are worked on by hand.
                guard_stashes(run, go_on=True)
                self._watch.pick_up()
                self._apply_requests()
                yield
            except GsdError:
                self._close(command)
                raise
            # After any other failure, such as a full disk, the next run recovers as from a kill.
            self._close(command)

    def _apply_requests(self) -> None:
        if any(self.context.store.requests):
            with self.context.store.locked("state"):
                self._tell(list(steering.apply_requests(self.context, self.run.host)))

    def _tell(self, lines: list[str]) -> None:
        for line in lines:
            self.run.events.emit("request_applied", message=line)

    def _close(self, command: str) -> None:
        run, self._is_open = self.run, False
        records = self.context.store.unlanded().values()
        by_hand = [record for record in records if record.state is State.PREPARED]
        guard_stashes(run, go_on=bool(by_hand))
        self._watch.finish()
        if any(not record.worktree.in_place for record in by_hand):
            self._watch.start()
        for problem in self.worktrees.pool.remove_spares():
            run.events.warn(problem)
        run.events.emit(
            "run_ended", message=command, interrupted=run.stop.is_set(), paused=run.is_paused
        )
        run.state.close()

    def work(self, project: Project, pairs: Sequence[Pair], agents: Agents | None) -> None:
        """With no agents, the plans are prepared for a person and left live."""
        run = self.run
        jobs: list[Callable[[], None]] = []
        if agents:
            checker = self.checker  # Its worktree is taken first, so no agent has had it.
            if self.check:
                jobs.append(partial(self._check_target, checker, [unit for unit, _ in pairs]))
        # A wide wave would otherwise fill the disk with checkouts that only wait to land.
        handing_on = len(pairs) - self.context.config.jobs if len(pairs) > _WIDE else 0
        worktrees = [self.worktrees.of(record) for _, record in pairs]
        for number, (unit, _) in enumerate(pairs):
            runtime = agents(unit.role) if agents else None
            execution = Execution(run, worktrees[number], project, unit, runtime, self._relock)
            jobs.append(partial(execution.carry_out, hand_on=number < handing_on))
        self.worktrees.reserve_for(record for _, record in pairs)
        if agents:
            self._watch.start()
        in_checkout = any(worktree.is_checkout for worktree in worktrees)
        self._run_jobs(jobs, 1 if in_checkout else self.context.config.jobs)

    def _relock(self, merge: Merge) -> None:
        with self.context.store.locked("landing", self.run.stop):
            Relocker(self.context, self.checker.worktree).relock(merge)

    def _run_jobs(self, jobs: Sequence[Callable[[], None]], at_once: int) -> None:
        def start(job: Callable[[], None]) -> None:
            if self.run.may_go_on:
                job()

        with threads(at_once) as pool:
            futures = [pool.submit(start, job) for job in jobs]
            # Python runs signal handlers only in this thread, and only when it wakes.
            while wait(futures, timeout=0.1).not_done:
                self._watch.look()
        for future in futures:
            future.result()

    def _check_target(self, checker: Checker, units: Sequence[Unit]) -> None:
        """While the agents work, so that their results have something to be compared with."""
        context, tip = self.context, self.context.tip()
        proof = [gate for unit in units for gate in proof_of(context, tip, unit)]
        if not proof and not any(_may_change_code(context, unit) for unit in units):
            return
        with suppress(Interrupted), context.store.locked("landing", self.run.stop):
            if failure := checker.check_target(tip, proof).failure:
                self.run.events.warn(
                    f"{context.target} fails the check before any plan has run: {failure}. "
                    "`git gsd logs --check` has the output."
                )

    def gather(self, project: Project, unit: Unit, record: WorkRecord) -> str | None:
        """Collect work that no agent of this run did. Returns why it is not ready, if so."""
        run, worktree = self.run, self.worktrees.of(record)
        tree = worktree.open()
        if record.state is State.PREPARED and tree and not (tree.path / unit.output).exists():
            return f"it has no summary yet at {unit.output}"
        reviewed = record.reviewed_snapshot(self.context.repo)
        record.take_over()
        try:
            try:
                if tree:
                    collect(worktree, tree, unit, run.trailers(project, unit, record), reviewed)
            finally:
                worktree.tear_down()
            worktree.leave(discard=False)
            outputs.adopt_summary(self.context, record, unit, replacing=tree is None)
            run.events.emit("plan_finished", unit.id)
        except Hold as hold:
            run.hold(record, hold)
        except (GsdError, OSError) as error:
            failure = Hold.because(f"it could not be collected: {error}", HoldKind.LAND)
            run.hold(record, damage_to(self.context, record) or failure)
        return None

    def land(
        self, records: Sequence[WorkRecord], wave: int | None, *, accept: bool = False
    ) -> None:
        run = self.run
        guard_stashes(run, go_on=True)
        if run.stashed_paths:
            for record in records:
                record.add_stashed_paths(run.stashed_paths)
        ready = [record for record in records if record.state is State.RUNNING]
        if ready:
            self._watch.start()  # The check runs what the agents wrote.
        self._watch.before_landing()
        if ready:
            relocker = Relocker(self.context, self.checker.worktree)
            accept = self.accept or accept
            landing = Landing(
                context=self.context,
                events=run.events,
                stop=run.stop,
                roles=known_roles(run.host),
                judge=Judge(self.context, run.host, run.secrets, accept, relocker.relock),
                checker=self.checker,
                relocker=relocker,
                worktrees=self.worktrees,
                hold=run.hold,
                check=self.check,
            )
            for record in ready:
                if record.needs_review and _has_only_notes(self.context, record):
                    record.update(record.review._replace(is_approved=True))
            to_review = [record for record in ready if record.needs_review]
            if to_land := [record for record in ready if not record.needs_review]:
                landing.land(to_land, wave)
            if to_review:
                landing.land(to_review, wave)
            unpin(self.context)
            if transactions_to_finish(self.context):
                run.pause()  # Until it is finished, the planning files do not show what has landed.
        self._watch.finish()
        self._apply_requests()
        run.events.emit("wave_ended", checkout=str(self.context.repo.path))

    def undo(self, wanted: Sequence[Reversal]) -> list[str]:
        """Returns notes."""
        run = self.run
        with self.open("undo"):
            undo = Undo(self.context, run.host, run.events, run.stop, self.checker, self.check)
            return undo.undo(wanted)


def _may_change_code(context: Context, unit: Unit) -> bool:
    if unit.plan and unit.files:
        return not all(is_document(context, path) for path in unit.files)
    return bool(unit.writes)


def _has_only_notes(context: Context, record: WorkRecord) -> bool:
    """Whether it is a role that may change code, and has changed none."""
    unit, repo = record.role_unit, context.repo
    head = repo.resolve(BRANCHES + record.branch)
    if not (unit and unit.writes and head):
        return False
    notes = PathSet([context.planning.root, unit.output])
    base = start_of(context, record, context.tip(), head)
    return all(change.path in notes for change in repo.objects.changes(base, head))
