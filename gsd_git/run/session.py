"""A run's hold on the repository, and the two steps that every command shares: work, then land."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property

from gsd_git.agents.runtime import Runtime
from gsd_git.checks.check_worktree import CheckWorktree
from gsd_git.checks.checker import Checker
from gsd_git.errors import GsdError, Interrupted
from gsd_git.git import ignored
from gsd_git.landing.landing import Landing
from gsd_git.liveness import this_process
from gsd_git.model import Project, Unit
from gsd_git.project import outputs_outside_git, steering
from gsd_git.run.checkout_watch import guard_stashes, watching_checkout
from gsd_git.run.execute import Attempt
from gsd_git.run.recover import recover
from gsd_git.run.run import Run
from gsd_git.store.records import Hold, Remedy, State, WorkRecord
from gsd_git.worktrees.collect import collect, save_work
from gsd_git.worktrees.manager import Worktrees
from gsd_git.worktrees.services import tear_down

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
        self._accept = accept
        self._target_is_checked = False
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
        by_hand = (
            record.state is State.PREPARED for record in self.context.store.unlanded().values()
        )
        guard_stashes(run, go_on=any(by_hand))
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
            if self.check and not self._target_is_checked:
                jobs.append(lambda: self._check_target(checker))
        # A wide wave would otherwise fill the disk with checkouts that only wait to land.
        handing_on = len(pairs) - self.context.config.jobs if len(pairs) > _WIDE else 0
        for number, (unit, record) in enumerate(pairs):
            runtime = agents(record.role) if agents else None
            attempt = Attempt(
                run, self.worktrees, project, unit, record, runtime, number < handing_on
            )
            jobs.append(attempt.carry_out)
        in_checkout = any(record.in_checkout for _, record in pairs)
        self.worktrees.pool.reserve(sum(not r.in_checkout and not r.worktree for _, r in pairs))

        def start(job: Callable[[], None]) -> None:
            if run.may_go_on:
                job()

        with (
            watching_checkout(run, enabled=not in_checkout),
            ThreadPoolExecutor(1 if in_checkout else self.context.config.jobs) as pool,
        ):
            futures = [pool.submit(start, job) for job in jobs]
            # Python runs signal handlers only in this thread, and only when it wakes.
            while wait(futures, timeout=0.1).not_done:
                pass
        for future in futures:
            future.result()

    def _check_target(self, checker: Checker) -> None:
        context = self.context
        self._target_is_checked = True
        with suppress(Interrupted), self.run.turn_to_land():
            tip = context.tip()
            if failure := checker.check(tip, tip, context.target).failure:
                self.run.events.warn(
                    f"{context.target} fails the check before any plan has run: {failure}. "
                    "Only work that fixes it can land; `git gsd logs --check` has the output."
                )

    def gather(self, project: Project, unit: Unit, record: WorkRecord) -> str | None:
        """Collect work that no agent of this run did. Returns why it is not ready, if so."""
        run, context = self.run, self.context
        tree = self.worktrees.tree_of(record)
        if record.state is State.PREPARED and tree and not (tree.path / unit.output).exists():
            return f"it has no summary yet at {unit.output}"
        record.state, record.owner, record.notes = State.RUNNING, this_process(), []
        record.finished = True
        context.store.save(record)
        try:
            try:
                if tree:
                    collect(context, tree, record, unit, run.trailers(project, unit))
            finally:
                tear_down(context, tree, record)
            self.worktrees.leave(record, discard=False)
            outputs_outside_git.adopt_summary(context, record, unit, replacing=tree is None)
            run.events.emit("plan_finished", unit.id)
        except Hold as hold:
            run.hold(record, hold)
        except (GsdError, OSError) as error:
            run.hold(record, Hold(f"it could not be collected: {error}", Remedy.LAND))
        return None

    def land(self, records: Sequence[WorkRecord], wave: int | None) -> None:
        run, context = self.run, self.context
        guard_stashes(run, go_on=True)
        for record in records if run.stashed_paths else ():
            record.stashed_paths = sorted({*record.stashed_paths, *run.stashed_paths})
            context.store.save(record)
        if ready := [record for record in records if record.state is State.RUNNING]:
            Landing(run, self.worktrees, self.checker, self.check, self._accept).land(ready, wave)
        self._apply_requests()
        run.events.emit("wave_ended", checkout=str(context.repo.path))

    def abandon(self, record: WorkRecord, unit: Unit | None) -> None:
        """Give up on a plan's work. All of it stays under its ref."""
        context = self.context
        tree = self.worktrees.tree_of(record)
        if tree and unit:
            save_work(context, tree, record, unit)
        tear_down(context, tree, record)
        try:
            self.worktrees.leave(record, discard=False)
        except Hold as hold:
            raise GsdError(hold.reason, hold.evidence) from hold
        if record.in_checkout:
            # Left here, the next attempt would take them for the person's own.
            left = set(record.uncommitted) & set(context.repo.status().untracked)
            ignored.move_out(context.repo.path, left, context.store.rescue_folder(record))
        context.store.attempts.forget(record.unit_key)
        record.notes = [f"the earlier work on {record.unit_id} stays in {record.ref}"]
        self.worktrees.retire(record, reuse=False)
        for note in record.notes:
            self.run.events.warn(note)
