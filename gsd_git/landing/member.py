"""One repository's side of a landing: its units, from vetting them to their commits."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from threading import Event

from gsd_git.checks.check_trees import CheckTrees
from gsd_git.config import Config
from gsd_git.git.branches import BeingRebased
from gsd_git.git.filtering import commits_between
from gsd_git.git.linked_worktrees import being_rebased
from gsd_git.git.objects import Entry
from gsd_git.git.run import GitError
from gsd_git.guards import commit_messages
from gsd_git.landing.carry import with_new_ids
from gsd_git.landing.check_trailers import as_state_trailers, as_trailers
from gsd_git.landing.child_landing import ChildLanding, commit_in_child, head_with, links_after
from gsd_git.landing.commits import CommitWriter
from gsd_git.landing.damage import damage_to
from gsd_git.landing.dependencies.relock import Relocker
from gsd_git.landing.finishing import Notes
from gsd_git.landing.joint_merge import JointMerge
from gsd_git.landing.judge import Judge, VettedWork
from gsd_git.landing.merge import TrialMerge
from gsd_git.landing.pulled import was_pulled
from gsd_git.landing.stale_dependencies import stale_dependencies
from gsd_git.landing.transaction import Part
from gsd_git.model import Progress, Project
from gsd_git.process import threads
from gsd_git.project.children import Child
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.store.evidence import Evidence
from gsd_git.store.holds import Hold
from gsd_git.store.records import WorkRecord
from gsd_git.store.transactions import FileChange, Move, Transaction
from gsd_git.wording import listing
from gsd_git.worktrees.manager import Worktrees

# Long enough for a `pull --rebase` that meets no conflict.
_REBASE_SECONDS = 2


@dataclass(frozen=True, eq=False)
class Member:
    context: Context
    events: Events
    judge: Judge
    relocker: Relocker
    trees: CheckTrees
    worktrees: Worktrees
    hold: Callable[[WorkRecord, Hold], None]
    wave: int | None

    def wait_for_rebase(self, stop: Event) -> None:
        """Until it ends, what the target will be is not known."""
        target, deadline = self.context.target, time.monotonic() + _REBASE_SECONDS
        while being_rebased(self.context.repo, target):
            if time.monotonic() > deadline or stop.wait(0.05):
                raise BeingRebased(target)

    def vet(self, records: Sequence[WorkRecord], tip: str) -> list[VettedWork]:
        context = self.context
        context.files.refresh()
        project = context.layout.load(context.files.at(tip), context.config)
        units = (record.unit_in(project) for record in records)
        context.files.look_up(unit.output for unit in units if unit)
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

    def commit_in_children(
        self,
        tips: Mapping[str, str],
        joint: JointMerge,
        evidence: Mapping[VettedWork, Evidence],
        change: str | None,
    ) -> list[ChildLanding]:
        """The innermost first."""
        works, config = joint.of[self.context.place].merged, self.context.config
        messages = {
            share: _merge_message(config, share, tips[share.place], evidence[work], change)
            for work in works
            for share in work.shares
        }
        why, done = f"land {listing(work.unit.id for work in works)}", list[ChildLanding]()
        for place in sorted({share.place for share in messages}, reverse=True):
            child = self.trees.contexts[place]
            assert isinstance(child, Child)
            trial = joint.of[place]
            done.append(commit_in_child(child, self.trees, tips[place], trial, done, messages, why))
        return done

    def commit(
        self,
        tip: str,
        trial: TrialMerge,
        evidence: Mapping[VettedWork, Evidence],
        change: str | None,
        children: Sequence[ChildLanding],
    ) -> Part:
        """Real commits for the trees that were checked, and the move to them."""
        context = self.context
        writer = CommitWriter(context, self.trees, tip, trial.commit)
        links, heads = dict[str, Entry](), dict[VettedWork, str]()
        for work, tree in trial.merged.items():
            links |= (own_links := links_after(work, children, tree))
            tree = context.repo.objects.edit(tree, links)
            heads[work] = head = head_with(work, own_links, self.trees, trial.commit)
            merging = [] if context.repo.is_ancestor(head, tip) else [head]
            # `undo` finds a plan by its commit, so it gets one even if all it wrote is outside git.
            if (
                merging
                or writer.would_change(tree)
                or (work.unit.plan and work.outputs)
                or work.shares
            ):
                message = _merge_message(context.config, work, tip, evidence[work], change)
                writer.commit(tree, message, merging)
        if writer.would_change(final := context.repo.objects.edit(trial.commit, links)):
            own = {work: evidence[work] for work in trial.merged}
            writer.commit(final, _state_message(context, tip, heads, own, self.wave, change))
        records = [work.record for work in trial.merged]
        files = _citing_copies(self.file_changes(records), trial)
        move = Move(str(context.repo.path), context.target, tip, writer.head, files)
        why = f"land {listing(record.unit_id for record in records)}"
        return Part(context, Transaction(why, move, landed=[r.key for r in records]), records)

    def file_changes(self, records: Sequence[WorkRecord]) -> list[FileChange]:
        return [each for record in records for each in self.context.store.file_changes(record)]

    def after_move(
        self, part: Part, trial: TrialMerge, notes: Notes, files: Sequence[FileChange]
    ) -> None:
        """`files` are the changes outside git as its agents wrote them."""
        context, records, move = self.context, part.records, part.transaction.move
        for record in records:
            for note in notes.get(record.key, ()):
                record.note(note)
            if record.role_unit and record.key in notes:
                record.note(f"`git gsd undo {record.unit_id}` takes this work back")
        ids = [record.unit_id for record in records]
        facts = {"old": move.old, "new": move.new, "plans": ids}
        self.events.emit("target_moved", None, context.target, **facts)
        for note in (*trial.notes, *stale_dependencies(context, move)):
            self.events.warn(note)
        folder = self.trees.of[context.place].repo.path

        def retire(record: WorkRecord) -> None:
            self.worktrees.of(record).retire(checked_in=folder, landed=files)

        with threads(context.config.jobs) as pool:
            list(pool.map(retire, records))
        for record in records:
            self.events.emit("plan_landed", record.unit_id, commit=move.new, ref=record.ref)


def _citing_copies(files: Sequence[FileChange], trial: TrialMerge) -> list[FileChange]:
    """For a summary outside git, whose commits were carried over."""
    copies = {work.unit.output: work.submission.copies for work in trial.merged}
    return [
        each._replace(
            content=each.content and with_new_ids(each.content, copies.get(each.path, {}))
        )
        for each in files
    ]


def _merge_message(
    config: Config, work: VettedWork, tip: str, evidence: Evidence, change: str | None
) -> str:
    unit, trailers = work.unit, replace(work.trailers, change=change)
    if unit.plan:
        # The plans of one landing share this trailer, by which `undo` finds them.
        what, trailers = "merge plan", replace(trailers, landing=tip[:12])
    else:
        what = f"merge the {unit.worker}'s work"
    return commit_messages.message(
        config, "chore", unit.commit_scope, what, [trailers], unit.title, as_trailers(evidence)
    )


def _state_message(
    context: Context,
    tip: str,
    heads: Mapping[VettedWork, str],
    evidence: Mapping[VettedWork, Evidence],
    wave: int | None,
    change: str | None,
) -> str:
    works = list(evidence)
    names = dict.fromkeys(work.unit.id if work.unit.plan else work.unit.role for work in works)
    after = listing(names, 4) if wave is None else f"wave {wave}"
    phase = works[-1].unit.phase
    scope = f"phase-{phase}" if phase else "project"
    trailers = [replace(work.trailers, change=change) for work in works]
    landed = []
    for work, found in evidence.items():
        commits = [c for c in commits_between(context.repo, tip, heads[work]) if len(c.parents) < 2]
        landed += as_state_trailers(work.trailers.work or work.unit.key, len(commits), found)
    what = f"update tracking after {after}"
    return commit_messages.message(context.config, "docs", scope, what, trailers, "", landed)
