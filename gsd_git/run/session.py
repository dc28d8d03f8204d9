"""A run's hold on the repository, and its side of the two steps: work, then land."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial

from gsd_git.agents.runtime import Runtime
from gsd_git.checks.check_trees import CheckTrees, remove_check_trees
from gsd_git.checks.checker import Checker
from gsd_git.errors import GsdError
from gsd_git.git.repo import BRANCHES
from gsd_git.landing.damage import damage_to
from gsd_git.landing.dependencies.merging import Merge
from gsd_git.landing.dependencies.relock import Relocker
from gsd_git.landing.dropped import start_of
from gsd_git.landing.judge import Judge
from gsd_git.landing.member import Member
from gsd_git.landing.merge import unpin
from gsd_git.model import Project, Unit
from gsd_git.paths import PathSet
from gsd_git.project import steering
from gsd_git.project.children import recorded_descendants, top_of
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
Job = Callable[[], None]
# As many worktrees as are kept between runs by default. Any more would be checked out in full.
_WIDE = 4


class Session:
    def __init__(self, run: Run, *, check: bool = True, accept: bool = False) -> None:
        self.run = run
        self.context = run.context
        self.check = check
        self.worktrees = Worktrees(run.context)
        self.watch = CheckoutWatch(run)
        self.accept = accept
        self._is_open = False
        # With those in other members, if one command works in several. They share one checker.
        self.together: Sequence[Session] = (self,)

    @cached_property
    def checker(self) -> Checker:
        if self is not self.together[0]:
            return self.together[0].checker
        pools = {each.context: each.worktrees.pool for each in self.together}
        return Checker(CheckTrees(pools, self.run.events, self.run.stop), self.run.events)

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
                self.watch.pick_up()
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
        self.watch.finish()
        if any(not record.worktree.in_place for record in by_hand):
            self.watch.start_for_person()
        self.worktrees.pool.keep_some()
        for problem in (*self.worktrees.pool.remove_spares(), *remove_check_trees(self.context)):
            run.events.warn(problem)
        run.events.emit(
            "run_ended", message=command, interrupted=run.stop.is_set(), paused=run.is_paused
        )
        run.state.close()

    def jobs(self, project: Project, pairs: Sequence[Pair], agents: Agents | None) -> list[Job]:
        """With no agents, the plans are prepared for a person and left live."""
        # A wide wave would otherwise fill the disk with checkouts that only wait to land.
        handing_on = len(pairs) - self.context.config.jobs if len(pairs) > _WIDE else 0
        jobs: list[Job] = []
        self.context.files.look_up(unit.output for unit, _ in pairs)
        for number, (unit, record) in enumerate(pairs):
            runtime, worktree = agents(unit.role) if agents else None, self.worktrees.of(record)
            execution = Execution(self.run, worktree, project, unit, runtime, self._relock)
            jobs.append(partial(execution.carry_out, hand_on=number < handing_on))
        self.worktrees.reserve_for(record for _, record in pairs)
        if agents:
            self.watch.start()
        return jobs

    def _relock(self, merge: Merge) -> None:
        with self.checker.trees.turn():
            Relocker(self.context, self.checker.trees).relock(merge)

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

    def before_landing(self, records: Sequence[WorkRecord]) -> list[WorkRecord]:
        """Gives those that are ready."""
        run = self.run
        guard_stashes(run, go_on=True)
        if run.stashed_paths:
            for record in records:
                record.add_stashed_paths(run.stashed_paths)
        ready = [record for record in records if record.state is State.RUNNING]
        if ready:
            self.watch.start()  # The check runs what the agents wrote.
        self.watch.before_landing()
        for record in ready:
            if record.needs_review and _has_only_notes(self.context, record):
                record.update(record.review._replace(is_approved=True))
        return ready

    def as_member(self, wave: int | None, *, accept: bool) -> Member:
        run, context, trees = self.run, self.context, self.checker.trees
        relocker = Relocker(context, trees)
        judge = Judge(context, run.host, run.secrets, accept, relocker.relock)
        return Member(context, run.events, judge, relocker, trees, self.worktrees, run.hold, wave)

    def after_landing(self, *, was_tried: bool) -> None:
        if was_tried:
            for context in self.checker.trees.contexts.values():
                if top_of(context) is self.context:
                    unpin(context)
            if transactions_to_finish(self.context):
                # Until it is finished, the planning files do not show what has landed.
                self.run.pause()
        self.watch.finish()
        self._apply_requests()
        self.run.events.emit("wave_ended", checkout=str(self.context.repo.path))


def _has_only_notes(context: Context, record: WorkRecord) -> bool:
    """Whether it is a role that may change code, and has changed none."""
    unit, repo = record.role_unit, context.repo
    head = repo.resolve(BRANCHES + record.branch)
    if not (unit and unit.writes and head):
        return False
    for child, own in recorded_descendants(context, record):
        if child.repo.resolve(BRANCHES + own.branch) not in (None, own.base):
            return False
    notes = PathSet([context.planning.root, unit.output])
    base = start_of(context, record, context.tip(), head)
    return all(change.path in notes for change in repo.objects.changes(base, head))
