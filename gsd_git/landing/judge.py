"""Deciding from git whether a unit's work is fit to merge. The agent's word is not evidence."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from gsd_git.git.objects import Entry
from gsd_git.git.repo import BRANCHES
from gsd_git.guards.commit_messages import Trailers
from gsd_git.guards.ownership import Ownership
from gsd_git.host import Host
from gsd_git.landing.carry import Carry, Relock
from gsd_git.landing.damage import damage_to
from gsd_git.landing.rewrite import head_to_land
from gsd_git.landing.rules import HOLD_RULES, HoldRule, weakened_tests
from gsd_git.landing.submission import ChildSubmission, Submission
from gsd_git.model import Project, Unit
from gsd_git.paths import PathSet
from gsd_git.project.children import Child, recorded_children
from gsd_git.project.context import Context
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.redaction import Secrets, redacted
from gsd_git.store.holds import Hold, HoldKind, Reason
from gsd_git.store.records import ChildRecord, WorkRecord
from gsd_git.wording import listing, one_line

_LONGEST_REMARK = 400


@dataclass(frozen=True, eq=False)
class VettedWork:
    record: WorkRecord
    unit: Unit
    trailers: Trailers
    # The head of its branch, with the paths that it may not write put back as they were.
    permitted: str
    ownership: Ownership
    # A plan's summary, if that is in git.
    summary: Entry | None
    # Its changes to planning files outside git.
    outputs: Mapping[str, bytes | None]
    submission: Submission
    # For the landing's commit message: what was accepted, and which tests the plan let it weaken.
    remarks: tuple[str, ...] = ()
    # What lands with it in the project's children, each after its parent's.
    shares: tuple["VettedWork", ...] = ()

    @property
    def context(self) -> Context:
        return self.submission.context

    @property
    def place(self) -> str:
        return self.context.place

    @property
    def name(self) -> str:
        return self.context.full_name(self.unit.id)

    @property
    def parts(self) -> tuple["VettedWork", ...]:
        """One for each repository that it changes."""
        return (self, *self.shares)

    @property
    def is_only_a_move(self) -> bool:
        return self.submission.moved_to == self.submission.head

    @cached_property
    def head(self) -> str:
        """The commit to merge. It may have to be made and signed, so ask only when landing."""
        return head_to_land(self.submission, replace(self.trailers, plan_file=None))


@dataclass(frozen=True)
class Judge:
    context: Context
    host: Host
    secrets: Secrets
    accept: bool
    relock: Relock

    def vet(self, record: WorkRecord, tip: str, project: Project) -> VettedWork:
        """`tip` and `project` are the target's. Raises Hold, with every reason that there is."""
        work = self._submission(record, tip, project)
        self._add_shares(work, work)
        reasons, accepted = self._weigh(work)
        _add_notes(work)
        if reasons:
            raise Hold(*reasons)
        context, unit = self.context, work.unit
        trailers = TicketResolver.of(context, self.host).of_unit(project, unit, record.key)
        summary = None
        if unit.plan:
            trailers = replace(trailers, plan_file=unit.plan.path)
            if not context.files.is_outside_git(unit.output):
                summary = context.repo.objects.entry(work.head, unit.output)
        remarks = [*(f"Accepted: {each.text}" for each in accepted), *weakened_tests.remarks(work)]
        for share in work.shares:
            remarks += (
                f"In {share.context.path_from_top}: {r}" for r in weakened_tests.remarks(share)
            )
        changed = [share.context.place for share in work.shares if share.has_work]
        shares = tuple(
            VettedWork(s.record, s.unit, trailers, s.permitted, s.ownership, None, {}, s)
            for s in work.shares
            # One that only has another inside it still has to point at that.
            if any(place in PathSet([s.context.place]) for place in changed)
        )
        return VettedWork(
            record,
            unit,
            trailers,
            work.permitted,
            work.ownership,
            summary,
            work.outputs,
            work,
            tuple(one_line(remark, _LONGEST_REMARK) for remark in remarks),
            shares,
        )

    def _weigh(self, work: Submission) -> tuple[list[Reason], list[Reason]]:
        """The reasons that hold it, and those that are accepted."""
        holding: list[Reason] = []
        accepted: list[Reason] = []
        shown, showing = set(work.record.shown.reasons), set[str]()
        for rule in HOLD_RULES:
            for reason in _reasons(rule, work):
                parts = {redacted(part) for part in reason.parts or [reason.text]}
                is_accepted = self.accept and rule.can_be_accepted and parts <= shown
                (accepted if is_accepted else holding).append(reason)
                if rule.can_be_accepted:
                    showing |= parts
        work.record.add_shown_reasons(showing)
        return holding, accepted

    def _submission(self, record: WorkRecord, tip: str, project: Project) -> Submission:
        """Raises Hold if there is nothing for the rules to look at."""
        context = self.context
        unit = record.unit_in(project)
        if unit is None:
            raise Hold.because(f"{record.unit_key} is no longer on {context.target}", HoldKind.LAND)
        base, head, copies = self._work(context, record, project, unit, tip)
        return Submission(
            context, self.host, self.secrets, tip, project, unit, record, base, head, copies
        )

    def _add_shares(self, whole: Submission, parent: Submission) -> None:
        for child, record in recorded_children(parent.context, parent.record):
            is_untouched = child.repo.resolve(BRANCHES + record.branch) in (record.base, None)
            is_untouched = is_untouched and child.repo.resolve(record.ref) in (record.base, None)
            has_more = record.children or any(record.uncommitted)
            if (has_more or not is_untouched) and parent.is_link_to_child(child.path):
                try:
                    share = self._share(whole, parent, child, record)
                except Hold as hold:
                    raise hold.inside(child.path_from_top) from hold
                whole.shares.append(share)
                self._add_shares(whole, share)

    def _share(
        self, whole: Submission, parent: Submission, child: Child, record: ChildRecord
    ) -> ChildSubmission:
        if not child.has_tip:
            text = f"your copy lacks the commit that {self.context.target} points at"
            advice = "Run `git submodule update`, and land it again."
            raise Hold.because(text, HoldKind.LAND, advice)
        tip, unit, moved_to = child.tip(), child.share_of(whole.unit), record.moved_to
        if moved_to:  # Its remote's commits are not the work's own.
            tip = child.repo.objects.draft_commit(moved_to, [moved_to, tip])
        base, head, copies = self._work(child, record, whole.project, unit, tip)
        # An agent may check out another commit only to look at it.
        is_meant = head != moved_to or unit.files or child.path in parent.dropped
        return ChildSubmission(
            *(child, self.host, self.secrets, tip, whole.project, unit, record, base, head, copies),
            whole=whole,
            moved_to=moved_to if is_meant else None,
        )

    def _work(
        self, context: Context, record: WorkRecord, project: Project, unit: Unit, tip: str
    ) -> tuple[str, str, dict[str, str]]:
        """Its base, its head, and the copies that were made to carry it over."""
        head = context.repo.resolve(BRANCHES + record.branch)
        if head is None:
            gone = Hold.because(f"its branch {record.branch} is gone", HoldKind.FRESH)
            raise damage_to(context, record) or gone
        copies = self._carry_over(context, record, project, unit, tip, head)
        head = copies.get(head, head)
        base = context.repo.merge_base(tip, head)
        if base is None:
            raise damage_to(context, record) or Hold.because(
                f"its branch shares no history with {context.target}", HoldKind.FRESH
            )
        return base, head, copies

    def _carry_over(
        self,
        context: Context,
        record: WorkRecord,
        project: Project,
        unit: Unit,
        tip: str,
        head: str,
    ) -> dict[str, str]:
        """Only the copies land. Its branch and its worktree stay as they are."""
        target = context.target
        relock = self.relock if context is self.context else lambda merge: None
        carry = Carry.of(context, record, unit, tip, head, relock)
        if not carry:
            return {}
        if carry.has_conflict:
            text = f"it conflicts with {target} in {listing(carry.conflicts)}"
            raise Hold.because(carry.merge.with_causes(text), evidence=carry.merge.output)
        copies = carry.copy(TicketResolver.of(self.context, self.host).of_unit(project, unit))
        for note in (
            f"{target} was rewritten, so its commits were carried over",
            *carry.merge.notes,
        ):
            record.note(note)
        return copies


def _reasons(rule: HoldRule, work: Submission) -> Iterator[Reason]:
    yield from rule.find(work)
    for share in () if rule.is_for_whole else work.shares:
        yield from (reason.inside(share.context.path_from_top) for reason in rule.find(share))


def _add_notes(work: Submission) -> None:
    unit, record, paths = work.unit, work.record, work.paths_with_children
    dropped = [path for path in work.dropped if path not in (unit.output, *record.children)]
    for share in work.shares:
        dropped += (share.from_top(p) for p in share.dropped if p not in share.record.children)
    if dropped:
        record.note(f"dropped its changes to files that it may not write: {listing(dropped)}")
    if unit.changes_code and not unit.plan and work.has_written_output and not paths:
        record.note("it changed no code: only its own notes land")
    unlisted = sorted(set(paths) - set(unit.declared(paths)))
    if unit.plan and unit.files and unlisted:
        record.note(f"changed files that the plan does not list: {listing(unlisted)}")
