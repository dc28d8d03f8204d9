"""Taking landed work back, through new commits, the same check and the same transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from threading import Event

from gsd_git.agents.registry import known_roles
from gsd_git.checks.check import Check
from gsd_git.checks.check_trees import Tree
from gsd_git.checks.checker import Checker
from gsd_git.checks.gate import ROOT, Gate
from gsd_git.checks.verdict import NO_TESTS_LEFT, CheckResult
from gsd_git.errors import GsdError, Interrupted
from gsd_git.host import Host
from gsd_git.landing import transaction
from gsd_git.landing.child_landing import ChildLanding
from gsd_git.landing.evidence import NO_CHECK, NO_TESTS
from gsd_git.landing.project_undo import ProjectUndo
from gsd_git.landing.reversals import Reversal
from gsd_git.landing.stale_dependencies import stale_dependencies
from gsd_git.paths import PathSet
from gsd_git.project.children import Child
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.store.evidence import WORKSPACE, Evidence
from gsd_git.store.holds import Hold
from gsd_git.wording import listing

# What to take back, by its project.
Wanted = Mapping[Context, Sequence[Reversal]]


@dataclass(frozen=True)
class Undo:
    host: Host
    events: Mapping[Context, Events]
    stop: Event
    checker: Checker
    # False for `--no-check`.
    check: bool
    workspace_check: str | None

    def undo(self, wanted: Wanted) -> list[str]:
        """Returns notes. Nothing changes anywhere unless all of it can be done."""
        trees = self.checker.trees
        reversals = (each for own in wanted.values() for each in own)
        trees.include(share.child for each in reversals for share in each.shares)
        with trees.turn():
            tips = trees.tips()
            undos = [ProjectUndo(each, trees, tips, own) for each, own in wanted.items()]
            changed = {place: final for each in undos for place, final in each.finals.items()}
            result = self._check(tips, changed, wanted) if changed and self.check else CheckResult()
            change = transaction.new_change_id() if max(len(undos), len(changed)) > 1 else None
            made = [self._commit(each, result, change) for each in undos]
            if self.stop.is_set():
                raise Interrupted
            # A child moves before its parent points at it.
            parts = [child.part for children, _ in made for child in children if child.part]
            parts += (part for _, part in made)
            roles = known_roles(self.host)
            moved = transaction.commit(roles, parts) if trees.tips() == tips else None
            if moved is None:
                targets = listing(dict.fromkeys(each.target for each in trees.members))
                raise GsdError(f"{targets} has moved meanwhile", "Run this again.")
            notes = self._evidence(result).remarks if changed else []
            for undo, (children, part) in zip(undos, made, strict=True):
                own = [*undo.notes, *(note for child in children for note in child.follow())]
                own += stale_dependencies(undo.context, part.transaction.move)
                notes += (_within(undo.context, note) for note in own)
                self._after_move(part, undo.wanted)
        return [*notes, *chain(*moved.values())]

    def _check(
        self, tips: Mapping[str, str], changed: Mapping[str, str], wanted: Wanted
    ) -> CheckResult:
        """Of every repository. `changed` has the commits that some of them would be at."""
        is_code = any(self._changes_code(p, tips[p], commit) for p, commit in changed.items())
        if is_code:
            self.checker.trees.require_every_member()
        trees = self.checker.trees.at({**tips, **changed})
        for place, (commit, check) in trees.items():
            if place in changed:
                # Gates and tests may be among what is undone, so a tree is held only to its own.
                trees[place] = Tree(commit, replace(check, may_lose_tests=True))
            elif not is_code or isinstance(self.checker.trees.contexts[place], Child):
                trees[place] = Tree(commit, Check(check.setup))
        if self.workspace_check and is_code:
            trees[ROOT] = Tree("", Check(gates=(Gate(WORKSPACE, self.workspace_check),)))
        names = [context.full_name(each.unit.id) for context in wanted for each in wanted[context]]
        targets, what = dict.fromkeys(each.target for each in wanted), f"without {listing(names)}"
        result = self.checker.check(trees, tips, f"{listing(targets)} {what}")
        result = result.excusing(tips.keys() - changed.keys()).only(
            gate
            for gate, each in result.by_gate.items()
            if not (gate.place in changed and (each.detail or "").endswith(NO_TESTS_LEFT))
        )
        if result.failure:
            raise GsdError(
                f"{what}, the check fails: {result.failure}\n{result.output}".rstrip(),
                "Nothing was changed. Undo the plans that need them too, or use --no-check.",
            )
        return result

    def _changes_code(self, place: str, old: str, new: str) -> bool:
        """Nothing tells what of one repository another reads, except that it is not the plans."""
        context = self.checker.trees.contexts[place]
        planning = PathSet([context.planning.home])
        return any(each.path not in planning for each in context.repo.objects.changes(old, new))

    def _evidence(self, result: CheckResult) -> Evidence:
        if not self.check:
            return Evidence(skipped=NO_CHECK)
        notes = [gate.detail for gate in result.gates if gate.detail]
        return Evidence(result.gates, None if result.is_checked else NO_TESTS, notes)

    def _commit(
        self, undo: ProjectUndo, result: CheckResult, change: str | None
    ) -> tuple[list[ChildLanding], transaction.Part]:
        evidence = self._evidence(result.seen_from(undo.context.place))
        try:
            return undo.commit(self.host, evidence, change)
        except Hold as hold:
            text = f"{_within(undo.context, hold.text)}\n{hold.evidence}"
            raise GsdError(text.rstrip(), "Nothing was changed.") from hold

    def _after_move(self, part: transaction.Part, undone: Sequence[Reversal]) -> None:
        context, move = part.context, part.transaction.move
        events, ids = self.events[context], [each.unit.id for each in undone]
        context.store.attempts.forget(*(each.unit.key for each in undone if not each.unit.plan))
        for each in undone:  # Or `resume` would do an undone step of a workflow again.
            context.store.jobs.forget(each.unit.folder)
        events.emit("target_moved", message=context.target, old=move.old, new=move.new, plans=ids)
        for id in ids:
            events.emit("plan_undone", id, commit=move.new)
        events.emit("wave_ended", checkout=str(context.repo.path))


def _within(context: Context, text: str) -> str:
    return f"in {context.place}, {text}" if context.place else text
