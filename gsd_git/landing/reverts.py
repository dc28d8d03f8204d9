"""One repository's side of an undo: the tree without the work, and the commits that lead there."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from gsd_git.checks.check_trees import CheckTrees
from gsd_git.errors import GsdError
from gsd_git.git import ignored
from gsd_git.guards import commit_messages
from gsd_git.host import Host
from gsd_git.landing.check_trailers import as_trailers
from gsd_git.landing.commits import CommitWriter
from gsd_git.landing.dependencies.merging import merge_commits
from gsd_git.landing.dependencies.relock import Relocker
from gsd_git.landing.restoring import Restoring, restoring
from gsd_git.landing.reversals import Reversal, Reversals, own_state
from gsd_git.landing.transaction import Part
from gsd_git.model import Plan
from gsd_git.planning.layout import Patch
from gsd_git.planning.memory import learning
from gsd_git.project.context import Context
from gsd_git.project.loading import load_alone
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.project.unit_hooks import files_after
from gsd_git.store.evidence import Evidence
from gsd_git.store.transactions import FileChange, Move, Transaction
from gsd_git.wording import listing


class Reverts:
    """Raises GsdError if the work cannot be taken out of `tip`. It changes nothing."""

    def __init__(
        self, context: Context, trees: CheckTrees, tip: str, wanted: Sequence[Reversal]
    ) -> None:
        self.context, self._trees, self._tip, self.wanted = context, trees, tip, wanted
        self._project = project = load_alone(context)
        known = Reversals(context, project)
        works = known.plans | known.roles
        current = [works[each.work.key] for each in wanted if each.work.key in works]
        if known.reversing(current) != list(wanted):
            raise GsdError("that work has changed since the preview", "Run this again.")
        self._drafts = drafts = _reverted(context, Relocker(context, trees), tip, wanted)
        plans = [each.unit.plan for each in wanted if each.unit.plan]
        restored = restoring(context, wanted)
        restored.contents.update(dict.fromkeys(_outputs_outside_git(context, plans)))
        before = context.files.at(tip)
        memory = Patch.of(before, learning.withdrawn(before, context.planning, project, plans))
        restored.contents.update(context.files.part_outside_git(memory))
        self._changes = _file_changes(context, restored)
        files, patch = context.files.at(drafts[-1], restored.contents), Patch()
        if plans:
            now = datetime.now().astimezone()
            patch = context.layout.record_reopening(files, context.config, plans, now)
        self.notes = [*restored.notes, *patch.notes]
        # What the target will hold. Work that is all outside git leaves it where it is.
        self.final = tip
        if any(each.landing for each in wanted):
            tree = context.files.tree_with(drafts[-1], memory.then(patch))
            self.final = context.repo.objects.draft_commit(tree, [drafts[-1]])

    def commit(self, host: Host, evidence: Evidence, change: str | None) -> Part:
        """Real commits for the tree that was checked, and the move to them. Raises Hold."""
        context, wanted, tip = self.context, self.wanted, self._tip
        commit = tip if self.final == tip else self._write(host, evidence, change)
        plans = [each.unit.key for each in wanted if each.unit.plan]
        work = [
            each.replaced.folder.name for each in wanted if each.replaced and not each.unit.plan
        ]
        rescue = f"undone-{work[0] if work else commit[:12]}"
        files = [each._replace(rescue=rescue) for each in self._changes]
        move = Move(str(context.repo.path), context.target, tip, commit, files)
        why = f"undo {listing(each.unit.id for each in wanted)}"
        return Part(context, Transaction(why, move, undone=plans, undone_work=work))

    def _write(self, host: Host, evidence: Evidence, change: str | None) -> str:
        config, resolver = self.context.config, TicketResolver.of(self.context, host)
        writer = CommitWriter(self.context, self._trees, self._tip, self.final)
        all_trailers = []
        for reversal, draft in zip(self.wanted, self._drafts, strict=True):
            unit, plan = reversal.unit, reversal.unit.plan
            if not reversal.landing:
                continue
            own = resolver.of_unit(self._project, unit)
            all_trailers.append(replace(own, plan_file=plan.path if plan else None, change=change))
            work = None if plan else reversal.work.key
            message = commit_messages.message(
                config,
                "revert",
                unit.commit_scope,
                "undo plan" if plan else f"undo the {unit.role}'s work",
                [replace(all_trailers[-1], undoes=reversal.landing, work=work)],
                unit.title,
                as_trailers(evidence),
            )
            writer.commit(draft, message)
        if writer.would_change(self.final):
            scope, what = f"phase-{self.wanted[-1].unit.phase}", "update tracking after undo"
            message = commit_messages.message(config, "docs", scope, what, all_trailers)
            writer.commit(self.final, message)
        return writer.head


def _file_changes(context: Context, restored: Restoring) -> list[FileChange]:
    """An edit that is made from now on, during the check, is noticed too."""
    now = ignored.file_time_after_now(context.repo) if restored.contents else 0
    return [
        FileChange(path, content, "", 0 if path in restored.edited else now)
        for path, content in restored.contents.items()
        if not context.files.is_on_target(path) or context.files.is_outside_git(path)
    ]


def _outputs_of(context: Context, plan: Plan) -> list[str]:
    """Without their reports, post-unit hooks run again when the plan has."""
    return [plan.summary_path, *files_after(plan, context.config)]


def _outputs_outside_git(context: Context, plans: Sequence[Plan]) -> list[str]:
    paths = [path for plan in plans for path in _outputs_of(context, plan)]
    present = [path for path in paths if (context.repo.path / path).exists()]
    return [path for path in present if not context.files.is_on_target(path)]


def _reverted(
    context: Context, relocker: Relocker, tip: str, wanted: Sequence[Reversal]
) -> list[str]:
    """A draft commit for each reversal, each on top of the last."""
    objects, drafts, seen = context.repo.objects, [tip], set[tuple[str, str]]()
    for reversal in wanted:
        tree = drafts[-1]
        # The plans of one squash share its change.
        for span in (each for each in reversal.spans if each not in seen):
            seen.add(span)
            tree = _tree_without(context, relocker, tree, reversal, span)
        if reversal.work.landed and (plan := reversal.unit.plan):
            before = reversal.work.landed.commits[-1].parent or tip
            outputs = _outputs_of(context, plan)
            tree = objects.edit(tree, {path: objects.entry(before, path) for path in outputs})
        drafts.append(objects.draft_commit(tree, [drafts[-1]]))
    return drafts[1:]


def _tree_without(
    context: Context, relocker: Relocker, now: str, reversal: Reversal, span: tuple[str, str]
) -> str:
    """A role's state commit is left alone if later work has built on it."""
    objects, plan, state = context.repo.objects, reversal.unit.plan, own_state(reversal.work)
    summary = [plan.summary_path] if plan else []
    before, after = span
    for end in [state.id, after] if state and state.parent == after else [after]:
        # A merge of "now" and "before the landing", with "after the landing" as their base.
        base = objects.draft_commit(end, [])
        ours, theirs = (objects.draft_commit(tree, [base]) for tree in (now, before))
        merge = merge_commits(context.repo, ours, theirs)
        if not merge.conflicts_outside(summary):
            relocker.relock(merge, is_undo=True)
        if not merge.conflicts_outside(summary):
            return merge.tree
    name, where = context.full_name(reversal.unit.id), context.place and f" in {context.place}"
    text = f"cannot undo {name}: later commits changed {listing(merge.conflicts or ())}"
    commits = reversal.work.landed.commits if reversal.work.landed else []
    ids = " ".join(entry.id[:12] for entry in commits)
    raise GsdError(
        f"{merge.with_causes(text)}\n{merge.output}".rstrip(),
        f"Undo the later work first, or run `git revert -m 1 {ids}`{where}.",
    )
