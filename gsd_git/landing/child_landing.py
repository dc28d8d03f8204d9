"""A child's side of a landing: its real commits, and moving the person's copy to them."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gsd_git.checks.check_trees import CheckTrees
from gsd_git.git import submodules
from gsd_git.git.objects import Entry, link_to
from gsd_git.git.run import git
from gsd_git.guards import commit_messages
from gsd_git.landing.commits import CommitWriter
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.merge import TrialMerge, start_for
from gsd_git.landing.stale_dependencies import stale_dependencies
from gsd_git.landing.transaction import Part
from gsd_git.project.children import Child
from gsd_git.store.records import WorkRecord
from gsd_git.store.transactions import Move, Transaction
from gsd_git.wording import listing

Links = Mapping[str, Entry]


@dataclass(frozen=True)
class ChildLanding:
    child: Child
    # Its commit once each unit has been merged, by the key of that unit's record.
    after: Mapping[str, str]
    new: str
    # None if the person's copy of a submodule cannot simply go forward to it.
    part: Part | None
    was_at_tip: bool
    # It is only moved to a commit that its remote has.
    is_published: bool

    @classmethod
    def to(
        cls, child: Child, tip: str, after: Mapping[str, str], why: str, *, is_published: bool
    ) -> "ChildLanding":
        """From `tip` to the last commit of `after`."""
        repo, new = child.repo, [*after.values()][-1]
        old = repo.head() if child.is_submodule else tip
        if child.is_submodule:
            submodules.keep(repo, new)
        move = Move(str(repo.path), child.target, old, new)
        # A branch that is somewhere else may be there on purpose.
        can_follow = (old == tip or not repo.branch()) and repo.is_ancestor(old, new)
        part = Part(child.as_copy(), Transaction(why, move)) if can_follow else None
        return cls(child, after, new, part, old == tip, is_published)

    def finish(self, records: Sequence[WorkRecord]) -> None:
        """Once all has moved. Notes what the person is to know."""
        child, notes = self.child, self.follow()
        if not child.link_in(child.parent.tip()):
            notes.insert(0, f"it landed in {child.path_from_top} too")
        for record in (each for each in records if each.key in self.after):
            for note in notes:
                record.note(note)

    def follow(self) -> list[str]:
        """Bring along a copy that the transaction could not. Gives notes."""
        child, repo = self.child, self.child.repo
        path, run = child.path_from_top, shlex.join(["git", "-C", child.path_from_top])
        if not self.part and self.was_at_tip:
            git(repo.path, "checkout", "-q", "--no-overwrite-ignore", "--detach", self.new, ok=None)
        notes = list(stale_dependencies(child, self.part.transaction.move)) if self.part else []
        if not self.part and repo.head() != self.new:
            notes.append(
                f"your copy of {path} was at another commit, and stays there: "
                f"`{run} merge {self.new[:12]}` brings in what has landed"
            )
        if child.link_in(child.parent.tip()) and not self.is_published:
            notes.append(
                f"push {path} first, since nobody else has the commit that is now pointed at: "
                f"`{run} push origin {self.new[:12]}:refs/heads/{repo.branch() or 'BRANCH'}`"
            )
        return notes


def commit_in_child(
    child: Child,
    trees: CheckTrees,
    tip: str,
    trial: TrialMerge,
    inner: Sequence[ChildLanding],
    messages: Mapping[VettedWork, str],
    why: str,
) -> ChildLanding:
    """`inner` has those of its own children, among others."""
    repo, after = child.repo, {}
    writer, links = CommitWriter(child, trees, tip, trial.commit), dict[str, Entry]()
    for share, tree in trial.merged.items():
        writer.head = start_for(share, writer.head) or writer.head
        links |= (own := links_after(share, inner, tree))
        tree, head = repo.objects.edit(tree, links), head_with(share, own, trees, trial.commit)
        merging = [] if repo.is_ancestor(head, writer.head) else [head]
        if merging or writer.would_change(tree):
            writer.commit(tree, messages[share], merging)
        after[share.record.key] = writer.head
    is_published = any(writer.head == share.submission.moved_to for share in trial.merged)
    return ChildLanding.to(child, tip, after, why, is_published=is_published)


def links_after(work: VettedWork, children: Sequence[ChildLanding], tree: str) -> Links:
    """What the parent's `tree` is to point at once this work is merged. Some have no link."""
    return {
        each.child.path: link_to(each.after[work.record.key])
        for each in children
        if each.child.parent.place == work.place
        and work.record.key in each.after
        and each.child.link_in(tree)
    }


def head_with(work: VettedWork, links: Links, trees: CheckTrees, final: str) -> str:
    """They get a commit on top of the work, since a rebase would drop one that merges it."""
    if not links:
        return work.head
    context = work.context
    writer = CommitWriter(context, trees, work.head, final)
    if writer.would_change(tree := context.repo.objects.edit(work.head, links)):
        what, trailers = f"update {listing(links)}", replace(work.trailers, plan_file=None)
        scope = work.unit.commit_scope
        writer.commit(
            tree, commit_messages.message(context.config, "chore", scope, what, [trailers])
        )
    return writer.head
