"""Landing finished work: judge, merge, check, hold what is at fault, and move each target once."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from threading import Event

from gsd_git.agents.registry import Roles
from gsd_git.checks.checker import Checker
from gsd_git.checks.verdict import CheckResult
from gsd_git.errors import GsdError, Interrupted
from gsd_git.git.branches import BeingRebased, InTheWay
from gsd_git.landing import transaction
from gsd_git.landing.dependencies.relock import Relocker
from gsd_git.landing.evidence import evidence_for
from gsd_git.landing.groups import Groups
from gsd_git.landing.joint_merge import JointMerge, JointMerger
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.member import Member
from gsd_git.landing.merge import Merger
from gsd_git.landing.selection import Faults, Selector
from gsd_git.landing.steps import baseline_for
from gsd_git.landing.trial_checks import TrialChecks
from gsd_git.project.children import Child, recorded_descendants
from gsd_git.project.loading import transactions_to_finish
from gsd_git.redaction import redacted
from gsd_git.store.evidence import Evidence
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import State, WorkRecord
from gsd_git.store.replaced import ChangeNote, Replaced
from gsd_git.store.transactions import Unsettled
from gsd_git.wording import listing

_TRIES = 5

# The records to land, by their repository.
Offer = Mapping[Member, Sequence[WorkRecord]]


@dataclass(frozen=True)
class Landing:
    stop: Event
    roles: Roles
    checker: Checker
    # False for `--no-check`.
    check: bool
    accept: bool
    # Work that passes is then held for a person, and nothing lands.
    to_review: bool

    def land(self, offer: Offer) -> None:
        """Afterwards each record is landed or held."""
        targets = listing(dict.fromkeys(member.context.target for member in offer))
        try:
            with self.checker.trees.turn():
                for _ in range(_TRIES):
                    if self._attempt(_running(offer)):
                        return
                    again = f"{targets} has moved; merging and checking again"
                    next(iter(offer)).events.warn(again, of_all=True)
            obstacle = Hold.because(f"{targets} kept moving", HoldKind.LAND)
        except Interrupted:
            obstacle = Hold.because("the run was interrupted before it could land", HoldKind.RESUME)
        except (InTheWay, Unsettled) as error:
            kind = (
                HoldKind.RESUME if isinstance(error, (BeingRebased, Unsettled)) else HoldKind.LAND
            )
            obstacle = Hold.because(error.message, kind, error.hint or "")
        except (GsdError, OSError) as error:
            obstacle = Hold.because(f"it could not be landed: {error}", HoldKind.LAND)
        except Hold as hold:
            obstacle = hold
        for member, records in _running(offer).items():
            landed = {key for each in transactions_to_finish(member.context) for key in each.landed}
            for record in records:
                if record.key in landed:
                    record.note(f"{obstacle.text}; `git gsd resume` finishes up")
                    with suppress(OSError):
                        record.close()
                else:
                    member.hold(record, obstacle)

    def _attempt(self, offer: Offer) -> bool:
        """False if a target moved meanwhile."""
        members = {member.context.place: member for member in offer}
        trees = self.checker.trees
        pairs = ((member.context, record) for member in offer for record in offer[member])
        trees.include(c for pair in pairs for c, _ in recorded_descendants(*pair) if c.has_tip)
        tips = self._tips(offer)
        works = [
            work for p, member in members.items() for work in member.vet(offer[member], tips[p])
        ]
        merger = JointMerger(
            tips, self._mergers(members, tips, works), Groups(trees.members, works)
        )
        checks, result = None, CheckResult()
        if self.check:
            commands = _workspace_checks(works)
            checks = TrialChecks(
                merger, self.checker, commands, accept=self.accept, baseline=baseline_for(works)
            )
            trial, faults = Selector(merger, checks).select(works)
            if trial.merged:
                result = checks.check(trial, trial.merged)
        else:
            trial = merger.merge(works)
            faults = dict(trial.left_out)
        if self._tips(offer) != tips:
            return False
        if trial.merged and self.to_review:
            for work in trial.merged:
                _note(work.record, evidence_for(work, trial, checks, result))
                _hold_for_review(members[work.place], work)
            return self._attempt_apart(members, faults)
        for work, fault in faults.items():
            members[work.place].hold(work.record, fault)
        evidence = {work: evidence_for(work, trial, checks, result) for work in trial.merged}
        for work, found in evidence.items():
            _note(work.record, found)
            _note_changes_since_review(work)
        return not trial.merged or self._move_targets(members, tips, trial, evidence)

    def _mergers(
        self, members: Mapping[str, Member], tips: Mapping[str, str], works: Sequence[VettedWork]
    ) -> dict[str, Merger]:
        trees, now, mergers = self.checker.trees, datetime.now().astimezone(), {}
        by_place: dict[str, list[VettedWork]] = {place: [] for place in members}
        for part in (part for work in works for part in work.parts):
            by_place.setdefault(part.place, []).append(part)
        for place, own in by_place.items():
            member = members.get(place)
            context = member.context if member else trees.contexts[place]
            relocker = member.relocker if member else Relocker(context, trees)
            mergers[place] = Merger(context, self.roles, relocker, tips[place], own, now)
        return mergers

    def _tips(self, offer: Offer) -> dict[str, str]:
        for member in offer:
            member.wait_for_rebase(self.stop)
        return self.checker.trees.tips()

    def _attempt_apart(self, members: Mapping[str, Member], faults: Faults) -> bool:
        """They may clash only with work that waits, which no agent can mend until that lands."""
        offer: dict[Member, list[WorkRecord]] = {}
        for work in faults:
            offer.setdefault(members[work.place], []).append(work.record)
        if offer and not self._attempt(offer):
            return False
        for work, fault in faults.items():
            if work.record.held_for is HoldKind.REVIEW:
                work.record.note(redacted(f"if the rest of its wave lands: {fault.text}"))
                work.record.save_notes()
        return True

    def _move_targets(
        self,
        members: Mapping[str, Member],
        tips: Mapping[str, str],
        trial: JointMerge,
        evidence: Mapping[VettedWork, Evidence],
    ) -> bool:
        change = transaction.new_change_id() if len(trial.of) > 1 else None
        children = {
            place: member.commit_in_children(tips, trial, evidence, change)
            for place, member in members.items()
            if place in trial.of
        }
        parts = {
            place: members[place].commit(tips[place], trial.of[place], evidence, change, inner)
            for place, inner in children.items()
        }
        files = {place: members[place].file_changes(part.records) for place, part in parts.items()}
        for work in trial.merged:
            note = ChangeNote(change, list(parts), _sub_repos_of(work)) if change else None
            Replaced(work.context.store, work.record.key).set_change(note)
        if self.stop.is_set():
            raise Interrupted
        # A child moves before its parent points at it.
        first = [child.part for inner in children.values() for child in inner if child.part]
        notes = transaction.commit(self.roles, [*first, *parts.values()])
        if notes is None:
            return False
        for place, part in parts.items():
            for child in children[place]:
                child.finish(part.records)
            members[place].after_move(part, trial.of[place], notes, files[place])
        return True


def _running(offer: Offer) -> Offer:
    return {
        member: [record for record in records if record.state is State.RUNNING]
        for member, records in offer.items()
    }


def _sub_repos_of(work: VettedWork) -> list[str]:
    children = (share.context for share in work.shares)
    return [each.path for each in children if isinstance(each, Child) and not each.is_submodule]


def _workspace_checks(works: Sequence[VettedWork]) -> list[str]:
    """The one that each unit was run under, or else the manifest's."""
    commands = (
        work.record.workspace_check or workspace.check
        for work in works
        if (workspace := work.context.workspace)
    )
    return list(dict.fromkeys(filter(None, commands)))


def _hold_for_review(member: Member, work: VettedWork) -> None:
    record = work.record
    record.update(record.review._replace(head=work.submission.branch_head))
    member.hold(record, Hold.because("it is ready for your review", HoldKind.REVIEW))


def _note_changes_since_review(work: VettedWork) -> None:
    repo, seen = work.context.repo, work.record.review.head
    if seen and repo.resolve(seen):
        changed = {
            change.path for change in repo.objects.changes(seen, work.submission.branch_head)
        }
        if paths := [path for path in work.submission.paths if path in changed]:
            work.record.note(f"changed since it was ready for review: {listing(paths)}")


def _note(record: WorkRecord, evidence: Evidence) -> None:
    for note in evidence.remarks:
        record.note(note)
    record.set_gates(evidence.gates)
