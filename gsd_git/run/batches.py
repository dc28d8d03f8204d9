"""The two steps that every command shares, work and then land, in one repository or in several."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from functools import partial
from threading import Semaphore
from typing import NamedTuple

from gsd_git.agents.registry import known_roles
from gsd_git.checks.documents import is_document
from gsd_git.checks.proof import proof_of
from gsd_git.errors import Interrupted
from gsd_git.landing.landing import Landing, Offer
from gsd_git.model import Project, Unit
from gsd_git.process import threads
from gsd_git.project.context import Context
from gsd_git.project.loading import transactions_to_finish
from gsd_git.run.early_check import EarlyCheck, Finished
from gsd_git.run.session import Agents, Job, Pair, Session
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import State, WorkRecord


class Batch(NamedTuple):
    """One repository's units that land together."""

    session: Session
    project: Project
    pairs: Sequence[Pair]
    # Those of them that have yet to be worked on, and by whom. None stands for a person.
    to_run: Sequence[Pair] = ()
    agents: Agents | None = None
    wave: int | None = None
    # If phases are to land in turn: each one's wave, by its id.
    turns: Mapping[str, int | None] = {}

    @property
    def started(self) -> list[WorkRecord]:
        return [record for _, record in self.pairs if record.attempt.number]


def work(batches: Sequence[Batch]) -> None:
    if not (batches := [batch for batch in batches if batch.to_run]):
        return
    first, before = batches[0].session, []
    if any(batch.agents for batch in batches):
        _ = first.checker  # Its worktrees are taken first, so no agent has had them.
        before = [partial(_check_targets, batches)] if first.check else []
    jobs = [batch.session.jobs(batch.project, batch.to_run, batch.agents) for batch in batches]
    jobs[0][:0] = before
    # Each repository keeps to its own limit, and all together to the highest of them.
    turns = Semaphore(max(batch.session.context.config.jobs for batch in batches))

    def start(job: Job) -> None:
        with turns:
            if all(session.run.may_go_on for session in first.together):
                job()

    # By the record that each works on. The check of the targets has none.
    futures: dict[WorkRecord | None, Future[None]] = {}
    early = EarlyCheck(first)
    is_serial = any(record.worktree.in_place for batch in batches for _, record in batch.to_run)
    # An early check counts as a job.
    room = min(batch.session.context.config.jobs for batch in batches)
    room = room if before and not is_serial else 0
    with ExitStack() as stack:
        stack.callback(early.stop)
        for batch, own in zip(batches, jobs, strict=True):
            in_place = any(record.worktree.in_place for _, record in batch.to_run)
            pool = stack.enter_context(
                threads(1 if in_place else batch.session.context.config.jobs)
            )
            records = [None] * (len(own) - len(batch.to_run)) + [r for _, r in batch.to_run]
            futures |= {r: pool.submit(start, job) for r, job in zip(records, own, strict=True)}
        # Python runs signal handlers only in this thread, and only when it wakes.
        while busy := wait(futures.values(), timeout=0.1).not_done:
            for batch in batches:
                batch.session.watch.look()
            has_room = len(busy) < room and futures[None] not in busy
            early.look(_finished(batches, futures), has_room=has_room)
        early.finish(_finished(batches, futures))
    for future in futures.values():
        future.result()


def _finished(
    batches: Sequence[Batch], futures: Mapping[WorkRecord | None, Future[None]]
) -> Finished:
    """The work that only waits to land."""
    busy = {record for record, future in futures.items() if not future.done()}
    ready = {
        batch.session: [r for r in batch.started if r not in busy and r.state is State.RUNNING]
        for batch in batches
    }
    return {session: records for session, records in ready.items() if records}


def _check_targets(batches: Sequence[Batch]) -> None:
    """While the agents work, so that their results have something to be compared with."""
    session = batches[0].session
    tips, proof = session.checker.trees.tips(), {}
    for batch in batches:
        context, units = batch.session.context, [unit for unit, _ in batch.to_run]
        gates = [gate for unit in units for gate in proof_of(context, tips[context.place], unit)]
        if gates or any(_may_change_code(context, unit) for unit in units):
            proof[context.place] = gates
    if not proof:
        return
    with suppress(Interrupted), session.checker.trees.turn():
        if failure := session.checker.check_targets(tips, proof).failure:
            session.run.events.warn(
                f"{session.context.target} fails the check before any plan has run: {failure}. "
                "`git gsd logs --check` has the output.",
                of_all=True,
            )


def _may_change_code(context: Context, unit: Unit) -> bool:
    if unit.plan and unit.files:
        return not all(is_document(context, path) for path in unit.files)
    return bool(unit.writes)


def land(batches: Sequence[Batch], *, accept: bool = False) -> None:
    """Afterwards each unit that was ready has landed, or is held."""
    ready = [batch.session.before_landing(batch.started) for batch in batches]
    if any(ready):
        first = batches[0].session
        accept = accept or first.accept
        if batches[0].turns:
            _land_in_turn(batches[0], ready[0], accept=accept)
        else:
            offer = {
                batch.session.as_member(batch.wave, accept=accept): records
                for batch, records in zip(batches, ready, strict=True)
                if records
            }
            _land_together(first, offer, accept=accept)
    for batch, records in zip(batches, ready, strict=True):
        batch.session.after_landing(was_tried=bool(records))


def _land_in_turn(batch: Batch, ready: Sequence[WorkRecord], *, accept: bool) -> None:
    """So each phase has its own check and state commit, and can be undone by itself."""
    session = batch.session
    for phase, wave in batch.turns.items():
        if records := [record for record in ready if record.phase == phase]:
            offer = {session.as_member(wave, accept=accept): records}
            _land_together(session, offer, accept=accept)


def _land_together(first: Session, offer: Offer, *, accept: bool) -> None:
    roles, waiting = known_roles(first.run.host), _to_review(offer)
    for to_review in (False, True):
        if to_review and waiting and len(offer) > 1:
            waiting |= _take_up_again(offer)
        parts = {m: [r for r in rs if (r in waiting) == to_review] for m, rs in offer.items()}
        landing = Landing(first.run.stop, roles, first.checker, first.check, accept, to_review)
        for part in _steps_apart(parts):
            if any(transactions_to_finish(member.context) for member in offer):
                _hold_until_resumed(part)
            else:
                landing.land(part)


def _hold_until_resumed(offer: Offer) -> None:
    """The planning files that a landing starts from do not yet show the one before it."""
    hold = Hold.because("the landing before it was cut off", HoldKind.RESUME)
    for member, records in offer.items():
        for record in records:
            member.hold(record, hold)


def _steps_apart(offer: Offer) -> Iterator[Offer]:
    """A workflow's step lands alone, since its way of being checked must not pass other work."""

    def is_step(record: WorkRecord) -> bool:
        return bool(record.role_unit and record.role_unit.step)

    rest = {member: [r for r in records if not is_step(r)] for member, records in offer.items()}
    if rest := {member: records for member, records in rest.items() if records}:
        yield rest
    for member, records in offer.items():
        yield from ({member: [record]} for record in filter(is_step, records))


def _to_review(offer: Offer) -> set[WorkRecord]:
    """What lands in several members is one change, so a review of a part holds the whole."""
    records = [record for own in offer.values() for record in own]
    waiting = {record for record in records if record.needs_review}
    if waiting and len(offer) > 1:
        return {record for record in records if not record.review.is_approved}
    return waiting


def _take_up_again(offer: Offer) -> set[WorkRecord]:
    """Approved work that has just failed may only lack a half that has yet to be reviewed."""
    records = (record for own in offer.values() for record in own)
    failed = {record for record in records if record.held_for in (HoldKind.GROUP, HoldKind.RETRY)}
    for record in failed:
        record.take_over()
    return failed
