"""Plans' commits that do not say which plan they are for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from gsd_git.ci.commit_range import CommitRange
from gsd_git.ci.findings import Finding
from gsd_git.ci.messages import Messages
from gsd_git.ci.trees import Tree
from gsd_git.errors import InputError
from gsd_git.git.log import Commit
from gsd_git.git.run import git
from gsd_git.guards.commit_messages import PLAN, WORK
from gsd_git.project.commit_rules import SCOPE


def missing_trailers(
    span: CommitRange, messages: Messages, trees: Sequence[Tree]
) -> Iterator[Finding]:
    """As for the hooks, a plan's commit is one whose subject names the plan in its scope."""
    named = {
        commit.id: (commit, plan)
        for commit in reversed(messages.commits)
        if len(commit.parents) < 2
        and not commit.values(PLAN)
        and (plan := _plan_named(span, trees, commit))
    }
    for merge in messages.commits:
        # An agent may have had its hooks off. Then its landing speaks for it.
        if named and len(merge.parents) == 2 and (merge.values(PLAN) or merge.values(WORK)):
            for id in git(span.repo.path, "rev-list", "..".join(merge.parents), "--").out.split():
                named.pop(id, None)
    for commit, plan in named.values():
        text = f'commit {commit.id[:12]} lacks the trailer "{PLAN}: {plan}": {commit.subject}'
        yield Finding("trailers", text, commit=commit.id, plan=plan)


def _plan_named(span: CommitRange, trees: Sequence[Tree], commit: Commit) -> str | None:
    scope = SCOPE.search(commit.subject)
    if not scope or not any(map(str.isdigit, scope[1])):
        return None
    for tree in trees:
        for side in (tree.after, tree.before):
            with suppress(InputError):
                plan = tree.context.layout.find_plan(side.project, scope[1])
                # Writing a plan is not yet work on it.
                finishes = plan.summary_path in span.paths_of(commit)
                return plan.id if finishes or not span.is_only_planning(commit) else None
    return None
