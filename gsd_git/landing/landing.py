"""Landing finished work: judge, merge, check, hold what is at fault, and move the target once."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from threading import Event

from gsd_git.agents.registry import Roles
from gsd_git.checks.checker import Checker
from gsd_git.config import Config
from gsd_git.errors import GsdError, Interrupted
from gsd_git.git.branches import BeingRebased, InTheWay
from gsd_git.git.linked_worktrees import being_rebased
from gsd_git.git.log import read_log
from gsd_git.git.run import GitError
from gsd_git.guards import commit_messages
from gsd_git.landing import transaction
from gsd_git.landing.carry import with_new_ids
from gsd_git.landing.check_trailers import as_state_trailers, as_trailers
from gsd_git.landing.commits import CommitWriter
from gsd_git.landing.damage import damage_to
from gsd_git.landing.dependencies.relock import Relocker
from gsd_git.landing.evidence import evidence_for
from gsd_git.landing.judge import Judge, VettedWork
from gsd_git.landing.merge import Merger, TrialMerge
from gsd_git.landing.pulled import was_pulled
from gsd_git.landing.selection import Selector
from gsd_git.landing.trial_checks import TrialChecks
from gsd_git.model import Progress, Project
from gsd_git.process import threads
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.project.loading import transactions_to_finish
from gsd_git.redaction import redacted
from gsd_git.store.evidence import Evidence
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import State, WorkRecord
from gsd_git.store.transactions import FileChange, Move, Transaction
from gsd_git.wording import listing
from gsd_git.worktrees.manager import Worktrees

_TRIES = 5
# Long enough for a `pull --rebase` that meets no conflict.
_REBASE_SECONDS = 2


@dataclass(frozen=True)
class Landing:
    context: Context
    events: Events
    stop: Event
    roles: Roles
    judge: Judge
    checker: Checker
    relocker: Relocker
    worktrees: Worktrees
    hold: Callable[[WorkRecord, Hold], None]
    # False for `--no-check`.
    check: bool

    def land(self, records: Sequence[WorkRecord], wave: int | None) -> None:
        """Afterwards each record is landed or held. Either all need review, or none does."""
        try:
            # Runs in one repository take turns to check and land, so they share one slot.
            with self.context.store.locked("landing", self.stop):
                for _ in range(_TRIES):
                    if self._attempt(_running(records), wave):
                        return
                    self.events.warn(f"{self.context.target} has moved; merging and checking again")
            obstacle = Hold.because(f"{self.context.target} kept moving", HoldKind.LAND)
        except Interrupted:
            obstacle = Hold.because("the run was interrupted before it could land", HoldKind.RESUME)
        except InTheWay as error:
            kind = HoldKind.RESUME if isinstance(error, BeingRebased) else HoldKind.LAND
            obstacle = Hold.because(error.message, kind, error.hint or "")
        except (GsdError, OSError) as error:
            obstacle = Hold.because(f"it could not be landed: {error}", HoldKind.LAND)
        except Hold as hold:
            obstacle = hold
        landed = {key for each in transactions_to_finish(self.context) for key in each.landed}
        for record in _running(records):
            if record.key in landed:
                record.note(f"{obstacle.text}; `git gsd resume` finishes up")
                with suppress(OSError):
                    record.close()
            else:
                self.hold(record, obstacle)

    def _attempt(self, records: Sequence[WorkRecord], wave: int | None) -> bool:
        """False if the target moved meanwhile."""
        context = self.context
        self._wait_for_rebase()
        context.files.refresh()
        tip = context.tip()
        works = self._vet(records, tip)
        merger = Merger(context, self.roles, self.relocker, tip, works, datetime.now().astimezone())
        checks = None
        if self.check:
            checks = TrialChecks(context, merger, self.checker, accept=self.judge.accept)
            trial, faults = Selector(context, merger, checks).select(works)
        else:
            trial = merger.merge(works)
            faults = trial.conflicts
        self._wait_for_rebase()
        if context.tip() != tip:
            return False
        if trial.merged and records[0].needs_review:
            for work in trial.merged:
                _note(work.record, evidence_for(context, checks, trial, work))
                self._hold_for_review(work)
            return self._attempt_apart(faults, wave)
        for work, fault in faults.items():
            self.hold(work.record, fault)
        if not trial.merged:
            return True
        evidence = {work: evidence_for(context, checks, trial, work) for work in trial.merged}
        for work, found in evidence.items():
            _note(work.record, found)
            self._note_changes_since_review(work)
        commit = self._commit(tip, trial, evidence, wave)
        if self.stop.is_set():
            raise Interrupted
        return self._move_target(tip, commit, trial)

    def _wait_for_rebase(self) -> None:
        """Until it ends, what the target will be is not known."""
        target, deadline = self.context.target, time.monotonic() + _REBASE_SECONDS
        while being_rebased(self.context.repo, target):
            if time.monotonic() > deadline or self.stop.wait(0.05):
                raise BeingRebased(target)

    def _hold_for_review(self, work: VettedWork) -> None:
        record = work.record
        record.update(record.review._replace(head=work.submission.branch_head))
        self.hold(record, Hold.because("it is ready for your review", HoldKind.REVIEW))

    def _attempt_apart(self, faults: Mapping[VettedWork, Hold], wave: int | None) -> bool:
        """They may clash only with work that waits, which no agent can mend until that lands."""
        if faults and not self._attempt([work.record for work in faults], wave):
            return False
        for work, fault in faults.items():
            if work.record.held_for is HoldKind.REVIEW:
                work.record.note(redacted(f"if the rest of its wave lands: {fault.text}"))
                work.record.save_notes()
        return True

    def _note_changes_since_review(self, work: VettedWork) -> None:
        repo, seen = self.context.repo, work.record.review.head
        if seen and repo.resolve(seen):
            changes = repo.objects.changes(seen, work.submission.branch_head)
            changed = {change.path for change in changes}
            if paths := [path for path in work.submission.paths if path in changed]:
                work.record.note(f"changed since it was ready for review: {listing(paths)}")

    def _vet(self, records: Sequence[WorkRecord], tip: str) -> list[VettedWork]:
        context = self.context
        project = context.layout.load(context.files.at(tip), context.config)
        works = []
        for record in records:
            if self._is_needless(record, tip, project):
                self._set_aside(record)
                continue
            try:
                works.append(self.judge.vet(record, tip, project))
            except Hold as hold:
                self.hold(record, hold)
            except GitError:
                if not (damage := damage_to(context, record)):
                    raise
                self.hold(record, damage)
        return works

    def _is_needless(self, record: WorkRecord, tip: str, project: Project) -> bool:
        plan, repo = project.plan_at(record.unit_key), self.context.repo
        if not plan or plan.progress is not Progress.DONE or record.has_stray_summary:
            return False
        summary = repo.objects.entry(tip, plan.summary_path)
        return bool(summary) and was_pulled(repo, tip, plan.summary_path)

    def _set_aside(self, record: WorkRecord) -> None:
        record.note(f"a pull brought it in finished, so ours did not land. It is in {record.ref}")
        record.close_as_needless()
        self.worktrees.of(record).retire()

    def _commit(
        self, tip: str, trial: TrialMerge, evidence: Mapping[VettedWork, Evidence], wave: int | None
    ) -> str:
        """Real commits for the trees that were checked."""
        context = self.context
        writer = CommitWriter(context, self.checker.worktree, tip, trial.commit)
        for work, tree in trial.merged.items():
            merging = [] if context.repo.is_ancestor(work.head, tip) else [work.head]
            # `undo` finds a plan by its commit, so it gets one even if all it wrote is outside git.
            if merging or writer.would_change(tree) or (work.unit.plan and work.outputs):
                message = _merge_message(context.config, work, tip, evidence[work])
                writer.commit(tree, message, merging)
        if writer.would_change(trial.commit):
            writer.commit(trial.commit, _state_message(context, tip, evidence, wave))
        return writer.head

    def _move_target(self, tip: str, commit: str, trial: TrialMerge) -> bool:
        context = self.context
        records = [work.record for work in trial.merged]
        ids = [record.unit_id for record in records]
        files = [change for record in records for change in context.store.file_changes(record)]
        move = Move(
            str(context.repo.path), context.target, tip, commit, _citing_copies(files, trial)
        )
        landing = Transaction(f"land {listing(ids)}", [move], landed=[r.key for r in records])
        notes = transaction.commit(self.roles, [transaction.Part(context, landing, records)])
        if notes is None:
            return False
        for record in records:
            for note in notes.get(record.key, ()):
                record.note(note)
            if record.role_unit and record.key in notes:
                record.note(f"`git gsd undo {record.unit_id}` takes this work back")
        self.events.emit("target_moved", message=context.target, old=tip, new=commit, plans=ids)
        for note in trial.notes:
            self.events.warn(note)
        with threads(context.config.jobs) as pool:
            folder, worktrees = self.checker.worktree.repo.path, map(self.worktrees.of, records)
            list(
                pool.map(
                    lambda worktree: worktree.retire(checked_in=folder, landed=files), worktrees
                )
            )
        for record in records:
            self.events.emit("plan_landed", record.unit_id, commit=commit, ref=record.ref)
        return True


def _running(records: Sequence[WorkRecord]) -> list[WorkRecord]:
    return [record for record in records if record.state is State.RUNNING]


def _citing_copies(files: Sequence[FileChange], trial: TrialMerge) -> list[FileChange]:
    """For a summary outside git, whose commits were carried over."""
    copies = {work.unit.output: work.submission.copies for work in trial.merged}
    return [
        each._replace(
            content=each.content and with_new_ids(each.content, copies.get(each.path, {}))
        )
        for each in files
    ]


def _note(record: WorkRecord, evidence: Evidence) -> None:
    for note in evidence.remarks:
        record.note(note)
    record.set_gates(evidence.gates)


def _merge_message(config: Config, work: VettedWork, tip: str, evidence: Evidence) -> str:
    unit = work.unit
    if unit.plan:
        # The plans of one landing share this trailer, by which `undo` finds them.
        what, trailers = "merge plan", replace(work.trailers, landing=tip[:12])
    else:
        what, trailers = f"merge the {unit.role}'s work", work.trailers
    return commit_messages.message(
        config, "chore", unit.commit_scope, what, [trailers], unit.title, as_trailers(evidence)
    )


def _state_message(
    context: Context, tip: str, evidence: Mapping[VettedWork, Evidence], wave: int | None
) -> str:
    works = list(evidence)
    names = dict.fromkeys(work.unit.id if work.unit.plan else work.unit.role for work in works)
    after = listing(names, 4) if wave is None else f"wave {wave}"
    phase = works[-1].unit.phase
    scope = f"phase-{phase}" if phase else "project"
    trailers = [work.trailers for work in works]
    landed = []
    for work, found in evidence.items():
        commits = read_log(context.repo, "--no-merges", f"{tip}..{work.head}")
        landed += as_state_trailers(work.trailers.work or work.unit.key, len(commits), found)
    what = f"update tracking after {after}"
    return commit_messages.message(context.config, "docs", scope, what, trailers, "", landed)
