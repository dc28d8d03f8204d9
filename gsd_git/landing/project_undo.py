"""One project's side of an undo: reverts in it and in its children, and its plans reopened."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from gsd_git.checks.check_trees import CheckTrees
from gsd_git.errors import GsdError
from gsd_git.git import ignored
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.host import Host
from gsd_git.landing.check_trailers import as_trailers
from gsd_git.landing.child_landing import ChildLanding
from gsd_git.landing.commits import CommitWriter
from gsd_git.landing.restoring import Restoring, restoring
from gsd_git.landing.reversals import Reversal, Reversals
from gsd_git.landing.reverts import Reverts, outputs_of
from gsd_git.landing.transaction import Part
from gsd_git.model import Plan
from gsd_git.planning.layout import Patch
from gsd_git.planning.memory import learning
from gsd_git.project.context import Context
from gsd_git.project.loading import load_alone
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.evidence import Evidence
from gsd_git.store.transactions import FileChange, Move, Transaction
from gsd_git.wording import listing


class ProjectUndo:
    """Raises GsdError if the work cannot be taken back. It moves no target."""

    def __init__(
        self,
        context: Context,
        trees: CheckTrees,
        tips: Mapping[str, str],
        wanted: Sequence[Reversal],
    ) -> None:
        self.context, self._trees, self.wanted = context, trees, wanted
        self._project = project = load_alone(context)
        known, tip = Reversals(context, project), tips[context.place]
        works = known.plans | known.roles
        current = [works[each.work.key] for each in wanted if each.work.key in works]
        if known.reversing(current) != list(wanted):
            raise GsdError("that work has changed since the preview", "Run this again.")
        self._children = {s.child.place: s.child for each in wanted for s in each.shares}
        # The innermost first.
        self._inner: list[Reverts] = []
        for place, child in sorted(self._children.items(), reverse=True):
            self._inner.append(Reverts(child, trees, tips[place], wanted, self._inner))
        self._own = Reverts(context, trees, tip, wanted, self._inner)
        plans, last = [each.unit.plan for each in wanted if each.unit.plan], self._own.last_draft
        restored = restoring(context, wanted)
        restored.contents.update(dict.fromkeys(_outputs_outside_git(context, plans)))
        before = context.files.at(tip)
        memory = Patch.of(before, learning.withdrawn(before, context.planning, project, plans))
        restored.contents.update(context.files.part_outside_git(memory))
        self._changes = _file_changes(context, restored)
        files, patch = context.files.at(last, restored.contents), Patch()
        if plans:
            now = datetime.now().astimezone()
            patch = context.layout.record_reopening(files, context.config, plans, now)
        self.notes = [*restored.notes, *patch.notes]
        # What each repository will hold. Work that is all outside git changes none.
        self.finals = {each.context.place: each.last_draft for each in self._inner}
        if any(each.landing for each in wanted):
            tree = context.files.tree_with(last, memory.then(patch))
            self.finals[context.place] = context.repo.objects.draft_commit(tree, [last])

    def commit(
        self, host: Host, evidence: Evidence, change: str | None
    ) -> tuple[list[ChildLanding], Part]:
        """Real commits for the trees that were checked, and the moves to them. Raises Hold."""
        context, wanted, tip = self.context, self.wanted, self._own.tip
        resolver = TicketResolver.of(context, host)
        trailers = {
            each.work.key: replace(
                resolver.of_unit(self._project, each.unit),
                plan_file=each.unit.plan.path if each.unit.plan else None,
                change=change,
            )
            for each in wanted
            if each.landing
        }

        def message(reversal: Reversal) -> str:
            return _revert_message(context, reversal, trailers[reversal.work.key], evidence)

        why, children, commit = f"undo {listing(each.unit.id for each in wanted)}", [], tip
        for each in self._inner:
            child = self._children[each.context.place]
            each.write(CommitWriter(child, self._trees, each.tip, each.last_draft), message)
            is_old = each.last_draft in each.earlier
            children.append(
                ChildLanding.to(child, each.tip, each.commits, why, is_published=is_old)
            )
        if final := self.finals.get(context.place):
            writer = CommitWriter(context, self._trees, tip, final)
            tree = context.repo.objects.edit(final, self._own.write(writer, message))
            if writer.would_change(tree):
                scope, what = f"phase-{wanted[-1].unit.phase}", "update tracking after undo"
                text = commit_messages.message(
                    context.config, "docs", scope, what, trailers.values()
                )
                writer.commit(tree, text)
            commit = writer.head
        return children, self._part(why, commit)

    def _part(self, why: str, commit: str) -> Part:
        context, wanted = self.context, self.wanted
        plans = [each.unit.key for each in wanted if each.unit.plan]
        work = [
            each.replaced.folder.name for each in wanted if each.replaced and not each.unit.plan
        ]
        rescue = f"undone-{work[0] if work else commit[:12]}"
        files = [each._replace(rescue=rescue) for each in self._changes]
        move = Move(str(context.repo.path), context.target, self._own.tip, commit, files)
        return Part(context, Transaction(why, move, undone=plans, undone_work=work))


def _revert_message(
    context: Context, reversal: Reversal, trailers: Trailers, evidence: Evidence
) -> str:
    unit = reversal.unit
    return commit_messages.message(
        context.config,
        "revert",
        unit.commit_scope,
        "undo plan" if unit.plan else f"undo the {unit.worker}'s work",
        [replace(trailers, undoes=reversal.landing, work=None if unit.plan else reversal.work.key)],
        unit.title,
        as_trailers(evidence),
    )


def _file_changes(context: Context, restored: Restoring) -> list[FileChange]:
    """An edit that is made from now on, during the check, is noticed too."""
    now = ignored.file_time_after_now(context.repo) if restored.contents else 0
    return [
        FileChange(path, content, "", 0 if path in restored.edited else now)
        for path, content in restored.contents.items()
        if not context.files.is_on_target(path) or context.files.is_outside_git(path)
    ]


def _outputs_outside_git(context: Context, plans: Sequence[Plan]) -> list[str]:
    paths = [path for plan in plans for path in outputs_of(context, plan)]
    present = [path for path in paths if (context.repo.path / path).exists()]
    return [path for path in present if not context.files.is_on_target(path)]
