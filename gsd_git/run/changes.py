"""What a phase's plans changed, for the roles that review it."""

import shlex
from collections.abc import Iterable

from gsd_git.git.run import git
from gsd_git.model import Plan, Progress
from gsd_git.project.child_history import merges_in_children
from gsd_git.project.context import Context
from gsd_git.project.history import Shape, history_of
from gsd_git.wording import listing, one_line

_MOST_FILES = 200
_SHOW = ("show", "--diff-merges=first-parent")
_READ_SUMMARIES = "so go by the files that the plans and summaries name."


def describe_changes(context: Context, plans: Iterable[Plan]) -> str:
    done = [plan for plan in plans if plan.progress is Progress.DONE]
    commits: list[str] = []
    files: set[str] = set()
    unknown = []
    in_children: dict[str, list[str]] = {}
    code = ("--", ":/", f":(top,exclude,literal){context.planning.home}")
    for plan in done:
        landed = history_of(context).of_plan(plan)
        own = [entry.id for entry in reversed(landed.commits)] if landed else []
        names = ("--format=", "--name-only", "-z", "--no-relative", "--no-show-signature")
        changed = git(context.repo.path, *_SHOW, *names, *own, *code).fields if own else []
        for child, merge in merges_in_children(context, plan, own[-1]).items() if own else ():
            theirs = child.repo.objects.changes(merge.parents[0], merge.id)
            files.update(f"{child.path_from_top}/{change.path}" for change in theirs)
            in_children.setdefault(child.path_from_top, []).append(merge.id[:12])
        if changed:
            commits += (id[:12] for id in own)
            files.update(filter(None, changed))
        elif not landed or landed.shape is not Shape.LANDING:
            unknown.append(plan.id)
    if not files:
        return f"Git's history does not show what was changed, {_READ_SUMMARIES}"
    lines = [f"- `{one_line(path, 400)}`" for path in sorted(files)[:_MOST_FILES]]
    if len(files) > _MOST_FILES:
        lines.append(f"- and {len(files) - _MOST_FILES} more")
    command = shlex.join(["git", *_SHOW, *dict.fromkeys(commits), *code])
    parts = ["The plans changed these files:", "\n".join(lines)]
    parts += [f"This shows how: `{command}`"] if commits else []
    for path, merges in in_children.items():
        parts.append(f"In `{path}/`, this shows how: `{shlex.join(['git', *_SHOW, *merges])}`")
    if unknown:
        parts.append(f"The history does not show the work of {listing(unknown)}, {_READ_SUMMARIES}")
    return "\n\n".join(parts)
