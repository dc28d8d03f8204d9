"""One repository's reverts: first as drafts, which are checked, and then as real commits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from gsd_git.checks.check_trees import CheckTrees
from gsd_git.errors import GsdError
from gsd_git.git.objects import Entry, link_to
from gsd_git.landing.commits import CommitWriter
from gsd_git.landing.dependencies.merging import merge_commits
from gsd_git.landing.dependencies.relock import Relocker
from gsd_git.landing.reversals import Reversal, own_state
from gsd_git.landing.work import Span
from gsd_git.model import Plan
from gsd_git.project.children import Child
from gsd_git.project.context import Context
from gsd_git.project.unit_hooks import files_after
from gsd_git.wording import listing

# A commit for each piece of work, by its key.
Commits = Mapping[str, str]


class Reverts:
    """Raises GsdError if the work cannot be taken out of `tip`. It moves no ref."""

    def __init__(
        self,
        context: Context,
        trees: CheckTrees,
        tip: str,
        wanted: Sequence[Reversal],
        inner: Sequence["Reverts"],
    ) -> None:
        """`inner` has those of its own children, among others."""
        self.context, self.tip = context, tip
        self._relocker = Relocker(context, trees)
        self._children = {
            each: each.context
            for each in inner
            if isinstance(each.context, Child) and each.context.parent.place == context.place
        }
        self._wanted: list[Reversal] = []
        self._seen: set[Span] = set()
        # Commits that a submodule was at before, and simply goes back to.
        self.earlier: set[str] = set()
        self.drafts: dict[str, str] = {}
        self.commits: dict[str, str] = {}
        self.last_draft = tip
        for reversal in wanted:
            if not isinstance(context, Child):
                self._add(reversal)
            for share in (each for each in reversal.shares if each.child.place == context.place):
                [*_, (before, _)] = spans = share.spans
                work = replace(reversal.work, landed=share.landed)
                own = replace(reversal, work=work, landing=spans[0][1], spans=spans)
                is_last_move = share.is_only_a_move and spans == [(before, self.last_draft)]
                self._add(own, before if is_last_move else None)

    def _add(self, reversal: Reversal, earlier: str | None = None) -> None:
        if earlier:
            self.earlier.add(earlier)
        self._wanted.append(reversal)
        self.drafts[reversal.work.key] = self.last_draft = earlier or self._draft(reversal)

    def _draft(self, reversal: Reversal) -> str:
        context, objects, tree = self.context, self.context.repo.objects, self.last_draft
        # The plans of one squash share its change.
        for span in (each for each in reversal.spans if each not in self._seen):
            self._seen.add(span)
            tree = self._tree_without(tree, reversal, self._without_links(*span))
        if reversal.work.landed and (plan := reversal.unit.plan) and not isinstance(context, Child):
            before = reversal.work.landed.commits[-1].parent or self.tip
            outputs = outputs_of(context, plan)
            tree = objects.edit(tree, {path: objects.entry(before, path) for path in outputs})
        tree = objects.edit(tree, self._links(reversal, tree, lambda each: each.drafts))
        return objects.draft_commit(tree, [self.last_draft])

    def _without_links(self, before: str, after: str) -> Span:
        """They go forward to the children's reverts, so that later work there stays."""
        links = {
            child.path: link_to(link)
            for child in self._children.values()
            if child.link_in(before) and (link := child.link_in(after))
        }
        return self.context.repo.objects.edit(before, links), after

    def _links(
        self, reversal: Reversal, tree: str, commits_of: Callable[["Reverts"], Commits]
    ) -> dict[str, Entry]:
        return {
            child.path: link_to(commit)
            for reverts, child in self._children.items()
            if (commit := commits_of(reverts).get(reversal.work.key)) and child.link_in(tree)
        }

    def _tree_without(self, now: str, reversal: Reversal, span: Span) -> str:
        """A role's state commit is left alone if later work has built on it."""
        context, plan, state = self.context, reversal.unit.plan, own_state(reversal.work)
        objects, summary = context.repo.objects, [plan.summary_path] if plan else []
        before, after = span
        for end in [state.id, after] if state and state.parent == after else [after]:
            # A merge of "now" and "before the landing", with "after the landing" as their base.
            base = objects.draft_commit(end, [])
            ours, theirs = (objects.draft_commit(tree, [base]) for tree in (now, before))
            merge = merge_commits(context.repo, ours, theirs)
            if not merge.conflicts_outside(summary):
                self._relocker.relock(merge, is_undo=True)
            if not merge.conflicts_outside(summary):
                return merge.tree
        name, where = context.full_name(reversal.unit.id), context.place and f" in {context.place}"
        text = f"cannot undo {name}: later commits{where} changed {listing(merge.conflicts or ())}"
        ids = " ".join(entry.id[:12] for entry in reversal.work.commits) or after[:12]
        raise GsdError(
            f"{merge.with_causes(text)}\n{merge.output}".rstrip(),
            f"Undo the later work first, or run `git revert -m 1 {ids}`{where}.",
        )

    def write(self, writer: CommitWriter, message: Callable[[Reversal], str]) -> dict[str, Entry]:
        """After its children's. Gives the links to those. Raises Hold."""
        links: dict[str, Entry] = {}
        for reversal in (each for each in self._wanted if each.landing):
            draft = self.drafts[reversal.work.key]
            links |= self._links(reversal, draft, lambda each: each.commits)
            if draft in self.earlier:
                writer.head, links = draft, {}
            else:
                writer.commit(self.context.repo.objects.edit(draft, links), message(reversal))
            self.commits[reversal.work.key] = writer.head
        return links


def outputs_of(context: Context, plan: Plan) -> list[str]:
    """Without their reports, post-unit hooks run again when the plan has."""
    return [plan.summary_path, *files_after(plan, context.config)]
