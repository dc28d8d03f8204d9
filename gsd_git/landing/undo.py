"""Taking landed work back, through new commits, the same check and the same transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from threading import Event

from gsd_git.agents.registry import known_roles
from gsd_git.checks.check import check_at
from gsd_git.checks.checker import Checker
from gsd_git.checks.verdict import NO_TESTS_LEFT
from gsd_git.errors import GsdError, Interrupted
from gsd_git.git import ignored
from gsd_git.guards import commit_messages
from gsd_git.host import Host
from gsd_git.landing import transaction
from gsd_git.landing.check_trailers import as_trailers
from gsd_git.landing.commits import CommitWriter
from gsd_git.landing.dependencies.merging import merge_commits
from gsd_git.landing.dependencies.relock import Relocker
from gsd_git.landing.evidence import NO_CHECK, NO_TESTS
from gsd_git.landing.restoring import Restoring, restoring
from gsd_git.landing.reversals import Reversal, Reversals, own_state
from gsd_git.model import Plan, Project, Unit
from gsd_git.planning.layout import Patch
from gsd_git.planning.memory import learning
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.project.loading import load_project
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.project.unit_hooks import files_after
from gsd_git.store.evidence import Evidence
from gsd_git.store.holds import Hold
from gsd_git.store.transactions import FileChange, Move, Transaction
from gsd_git.wording import listing


@dataclass(frozen=True)
class Undo:
    context: Context
    host: Host
    events: Events
    stop: Event
    checker: Checker
    # False for `--no-check`.
    check: bool

    def undo(self, wanted: Sequence[Reversal]) -> list[str]:
        """Returns notes. Nothing changes unless all of it can be done."""
        context, plans = self.context, [each.unit.plan for each in wanted if each.unit.plan]
        with self.checker.trees.turn():
            tip, project = context.tip(), load_project(context)
            known = Reversals(context, project)
            works = known.plans | known.roles
            current = [works[each.work.key] for each in wanted if each.work.key in works]
            if known.reversing(current) != list(wanted):
                raise GsdError("that work has changed since the preview", "Run this again.")
            drafts = _reverted(context, Relocker(context, self.checker.trees), tip, wanted)
            restored = restoring(context, wanted)
            restored.contents.update(dict.fromkeys(_outputs_outside_git(context, plans)))
            before = context.files.at(tip)
            memory = Patch.of(before, learning.withdrawn(before, context.planning, project, plans))
            restored.contents.update(context.files.part_outside_git(memory))
            changes = _file_changes(context, restored)
            files = context.files.at(drafts[-1], restored.contents)
            now = datetime.now().astimezone()
            patch = (
                context.layout.record_reopening(files, context.config, plans, now)
                if plans
                else Patch()
            )
            tree = context.files.tree_with(drafts[-1], memory.then(patch))
            final = context.repo.objects.draft_commit(tree, [drafts[-1]])
            evidence, commit = Evidence(), tip
            if any(each.landing for each in wanted):
                evidence = self._check(final, tip, [each.unit for each in wanted])
                commit = self._commit(project, tip, wanted, drafts, final, evidence)
            if self.stop.is_set():
                raise Interrupted
            notes = self._move_target(tip, commit, wanted, changes)
        return [*evidence.remarks, *restored.notes, *notes, *patch.notes]

    def _check(self, commit: str, tip: str, units: Sequence[Unit]) -> Evidence:
        if not self.check:
            return Evidence(skipped=NO_CHECK)
        context, what = self.context, f"without {listing(unit.id for unit in units)}"
        # Gates and tests may be among what is undone, so the tree is held only to its own.
        own = replace(check_at(context, commit), may_lose_tests=True)
        result = self.checker.check_alone(context, commit, own, tip, f"{context.target} {what}")
        result = result.only(
            gate for gate, each in result.by_gate.items() if each.detail != NO_TESTS_LEFT
        )
        if result.failure:
            raise GsdError(
                f"{what}, the check fails: {result.failure}\n{result.output}".rstrip(),
                "Nothing was changed. Undo the plans that need them too, or use --no-check.",
            )
        notes = [gate.detail for gate in result.gates if gate.detail]
        return Evidence(result.gates, None if result.is_checked else NO_TESTS, notes)

    def _commit(
        self,
        project: Project,
        tip: str,
        wanted: Sequence[Reversal],
        drafts: list[str],
        final: str,
        evidence: Evidence,
    ) -> str:
        config, resolver = self.context.config, TicketResolver.of(self.context, self.host)
        writer = CommitWriter(self.context, self.checker.trees, tip, final)
        all_trailers = []
        try:
            for reversal, draft in zip(wanted, drafts, strict=True):
                unit, plan = reversal.unit, reversal.unit.plan
                if not reversal.landing:
                    continue
                plan_file = plan.path if plan else None
                all_trailers.append(replace(resolver.of_unit(project, unit), plan_file=plan_file))
                work = None if plan else reversal.work.key
                trailers = [replace(all_trailers[-1], undoes=reversal.landing, work=work)]
                message = commit_messages.message(
                    config,
                    "revert",
                    unit.commit_scope,
                    "undo plan" if plan else f"undo the {unit.role}'s work",
                    trailers,
                    unit.title,
                    as_trailers(evidence),
                )
                writer.commit(draft, message)
            if writer.would_change(final):
                scope, what = f"phase-{wanted[-1].unit.phase}", "update tracking after undo"
                writer.commit(
                    final, commit_messages.message(config, "docs", scope, what, all_trailers)
                )
        except Hold as hold:
            raise GsdError(
                f"{hold.text}\n{hold.evidence}".rstrip(), "Nothing was changed."
            ) from hold
        return writer.head

    def _move_target(
        self, tip: str, commit: str, wanted: Sequence[Reversal], changes: list[FileChange]
    ) -> list[str]:
        context, ids = self.context, [each.unit.id for each in wanted]
        plans = [each.unit.key for each in wanted if each.unit.plan]
        work = [
            each.replaced.folder.name for each in wanted if each.replaced and not each.unit.plan
        ]
        rescue = f"undone-{work[0] if work else commit[:12]}"
        files = [change._replace(rescue=rescue) for change in changes]
        move = Move(str(context.repo.path), context.target, tip, commit, files)
        undoing = Transaction(f"undo {listing(ids)}", [move], undone=plans, undone_work=work)
        notes = transaction.commit(known_roles(self.host), [transaction.Part(context, undoing)])
        if notes is None:
            raise GsdError(f"{context.target} has moved meanwhile", "Run this again.")
        context.store.attempts.forget(*(each.unit.key for each in wanted if not each.unit.plan))
        self.events.emit("target_moved", message=context.target, old=tip, new=commit, plans=ids)
        for id in ids:
            self.events.emit("plan_undone", id, commit=commit)
        self.events.emit("wave_ended", checkout=str(context.repo.path))
        return list(chain(*notes.values()))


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
    text = f"cannot undo {reversal.unit.id}: later commits changed {listing(merge.conflicts or ())}"
    commits = reversal.work.landed.commits if reversal.work.landed else []
    ids = " ".join(entry.id[:12] for entry in commits)
    raise GsdError(
        f"{merge.with_causes(text)}\n{merge.output}".rstrip(),
        f"Undo the later work first, or run `git revert -m 1 {ids}`.",
    )
