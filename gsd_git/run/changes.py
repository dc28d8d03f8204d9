"""What a phase's plans changed, for the roles that review it."""

import shlex
from collections.abc import Iterable

from gsd_git.git.run import git
from gsd_git.model import Plan, Progress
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
    code = ("--", ":/", f":(top,exclude,literal){context.planning.home}")
    for plan in done:
        landed = history_of(context).of_plan(plan)
        own = [entry.id for entry in reversed(landed.commits)] if landed else []
        names = ("--format=", "--name-only", "-z", "--no-relative", "--no-show-signature")
        changed = git(context.repo.path, *_SHOW, *names, *own, *code).fields if own else []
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
    parts = ["The plans changed these files:", "\n".join(lines), f"This shows how: `{command}`"]
    if unknown:
        parts.append(f"The history does not show the work of {listing(unknown)}, {_READ_SUMMARIES}")
    return "\n\n".join(parts)
