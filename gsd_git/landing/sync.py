"""Bringing other branches into the target, through the same check and transaction as any work."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from threading import Event

from gsd_git.agents.registry import known_roles
from gsd_git.checks.check import check_at
from gsd_git.checks.checker import Checker
from gsd_git.errors import GsdError, InputError, Interrupted
from gsd_git.git import ignored
from gsd_git.guards import commit_messages
from gsd_git.guards.repo_hooks import are_installed
from gsd_git.host import Host
from gsd_git.landing import transaction
from gsd_git.landing.branch_merge import Clash, clashes, merge_planning, settled
from gsd_git.landing.check_trailers import as_trailers
from gsd_git.landing.commits import CommitWriter
from gsd_git.landing.dependencies.merging import Merge, merge_commits
from gsd_git.landing.dependencies.relock import Relocker
from gsd_git.landing.evidence import NO_CHECK, NO_TESTS
from gsd_git.landing.merge import pin, unpin
from gsd_git.landing.squashed import with_squashed_parent
from gsd_git.landing.stale_dependencies import stale_dependencies
from gsd_git.project.context import Context
from gsd_git.project.discovery import config_in
from gsd_git.project.events import Events
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.evidence import Evidence
from gsd_git.store.holds import Hold
from gsd_git.store.transactions import FileChange, Move, Transaction
from gsd_git.wording import listing

_UNCHANGED = "Nothing was changed."


class Conflicts(GsdError):
    def __init__(self, message: str, hint: str, paths: Sequence[str]) -> None:
        super().__init__(message, hint)
        self.paths = paths


class PhasesClash(GsdError):
    def __init__(self, found: Sequence[Clash]) -> None:
        super().__init__("; ".join(each.text for each in found))
        self.clashes = found


@dataclass
class Incoming:
    name: str
    commit: str
    # How many of its commits the target lacks.
    count: int = 0
    # A draft commit of the merge. None where the target only has to move forward.
    draft: str | None = None
    # The same, before references followed the ids that were renumbered.
    before_references: str = ""


@dataclass
class Synced:
    old: str
    new: str
    incoming: list[Incoming] = field(default_factory=list)
    evidence: Evidence = field(default_factory=Evidence)
    notes: list[str] = field(default_factory=list)
    # New texts for the state files that are outside git.
    outside_git: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Sync:
    context: Context
    host: Host
    events: Events
    stop: Event
    checker: Checker
    # False for `--no-check`.
    check: bool

    def sync(self, branches: Sequence[Incoming]) -> Synced:
        """In this order. Nothing changes unless all of them can come in."""
        context = self.context
        with self.checker.trees.turn():
            done = Synced(context.tip(), context.tip())
            began = ignored.file_time_after_now(context.repo)
            try:
                for each in branches:
                    self._bring_in(done, each)
                if done.incoming:
                    done.evidence = self._check(done)
                    done.new = self._commit(done)
                    self._move_target(done, began)
            except Hold as hold:
                raise GsdError(f"{hold.text}\n{hold.evidence}".rstrip(), _UNCHANGED) from hold
            finally:
                unpin(context)
        return done

    def _bring_in(self, done: Synced, branch: Incoming) -> None:
        context, repo = self.context, self.context.repo
        if repo.is_ancestor(branch.commit, done.new):
            return
        if not repo.merge_base(done.new, branch.commit):
            hint = "If this clone is shallow, run `git fetch --unshallow`."
            raise InputError(f"{branch.name} shares no history with {context.target}", hint)
        branch.count = repo.count_commits(done.new, branch.commit)
        if repo.is_ancestor(done.new, branch.commit):
            # Its commits stay as they are, or a protected branch could never be caught up with.
            merge = Merge(done.new, branch.commit, repo.objects.tree_id(branch.commit), None)
            done.new = branch.commit
            patch = settled(repo, merge, context.files.at(merge.tree))
        else:
            merge = self._merge(done.new, branch)
            patch = settled(repo, merge, context.files.at(merge.tree))
            tree = context.files.tree_with(merge.tree, patch)
            done.new = branch.draft = repo.objects.draft_commit(tree, [done.new, branch.commit])
            branch.before_references = self._before_references(merge)
            done.notes += [*merge.notes, *patch.notes]
        done.outside_git |= context.files.part_outside_git(patch)
        pin(context, [done.new])
        done.incoming.append(branch)

    def _merge(self, ours: str, branch: Incoming) -> Merge:
        context = self.context
        theirs = with_squashed_parent(context.repo, ours, branch.commit)
        merge = merge_planning(context.repo, merge_commits(context.repo, ours, theirs))
        # First, since another number may also settle the conflicts.
        if found := list(clashes(context.repo, merge)):
            raise PhasesClash(found)
        if merge.conflicts is None:
            Relocker(context, self.checker.trees).relock(merge)
        if merge.conflicts is None:
            return merge
        text = f"{branch.name} conflicts with {context.target} in {listing(merge.conflicts, 20)}"
        hint = f"{_UNCHANGED} Settle it with `git merge {branch.name}`."
        if not are_installed(context.repo):
            hint += " After `git gsd hooks install`, that leaves only the real conflicts to you."
        raise Conflicts(
            f"{merge.with_causes(text)}\n{merge.output}".rstrip(), hint, merge.conflicts
        )

    def _before_references(self, merge: Merge) -> str:
        context = self.context
        patch = settled(context.repo, merge, context.files.at(merge.tree), references=False)
        return context.files.tree_with(merge.tree, patch)

    def _check(self, done: Synced) -> Evidence:
        if not self.check:
            return Evidence(skipped=NO_CHECK)
        context = self.context
        what = f"{context.target} with {listing(each.name for each in done.incoming)}"
        # The team may have changed its gates, or removed tests, and has reviewed that itself.
        config = config_in(context.repo, context.layout, context.files.at(done.new))
        own = replace(check_at(context.with_config(config), done.new), may_lose_tests=True)
        result = self.checker.check_alone(context, done.new, own, done.old, what)
        if result.failure:
            is_old = all(gate.is_inherited for gate in result.failed)
            raise GsdError(
                f"{what} {'still fails' if is_old else 'fails'} the check: {result.failure}\n"
                f"{result.output}".rstrip(),
                f"{_UNCHANGED} To take it and mend it here, run this again with --no-check.",
            )
        notes = [gate.detail for gate in result.gates if gate.detail]
        return Evidence(result.gates, None if result.is_checked else NO_TESTS, notes)

    def _commit(self, done: Synced) -> str:
        """Real commits for the drafts. Only the last merge was checked, so only it says so."""
        context = self.context
        writer = CommitWriter(context, self.checker.trees, done.old, done.new)
        resolver = TicketResolver.of(context, self.host)
        trailers = [resolver.of_phase()]
        for each in done.incoming:
            if each.draft is None:
                writer.head = each.commit
                continue
            evidence = as_trailers(done.evidence) if each is done.incoming[-1] else []
            what = f"merge {each.name}"
            message = commit_messages.message(
                context.config, "chore", "sync", what, trailers, "", evidence
            )
            writer.commit(each.before_references, message, [each.commit])
            # In a commit of their own, since a later rebase would drop the merge.
            if writer.would_change(each.draft):
                what = "follow the renumbered ids"
                writer.commit(each.draft, resolver.message("sync", what))
        return writer.head

    def _move_target(self, done: Synced, began: int) -> None:
        context, rescue = self.context, f"sync-{done.new[:12]}"
        if self.stop.is_set():
            raise Interrupted
        files = [FileChange(path, text, rescue, began) for path, text in done.outside_git.items()]
        move = Move(str(context.repo.path), context.target, done.old, done.new, files)
        why = f"sync {listing(each.name for each in done.incoming)}"
        part = transaction.Part(context, Transaction(why, move))
        notes = transaction.commit(known_roles(self.host), [part])
        if notes is None:
            raise GsdError(f"{context.target} has moved meanwhile", "Run this again.")
        done.notes += chain(*notes.values(), stale_dependencies(context, move))
        emit = self.events.emit
        emit("target_moved", message=context.target, old=done.old, new=done.new, plans=[])
        emit("wave_ended", checkout=str(context.repo.path))
