"""What a phase's plans changed, for the roles that review it."""

import shlex
from collections.abc import Iterable

from gsd_git.git.log import read_log
from gsd_git.git.run import git
from gsd_git.guards.commit_messages import LANDING, PLAN, PLAN_FILE
from gsd_git.model import Plan, Progress
from gsd_git.project.context import Context
from gsd_git.wording import listing, one_line

_MOST_FILES = 200
_SHOW = ("show", "--diff-merges=first-parent")
_READ_SUMMARIES = "so go by the files that the plans and summaries name."


def describe_changes(context: Context, plans: Iterable[Plan]) -> str:
    done = [plan for plan in plans if plan.progress is Progress.DONE]
    landings: dict[str, str] = {}
    for commit in read_log(context.repo, f"--grep=^{LANDING}: ", context.tip()) if done else ():
        for path in commit.values(PLAN_FILE):
            landings.setdefault(path, commit.id)
    commits: list[str] = []
    files: set[str] = set()
    unknown = []
    code = ("--", ":/", f":(top,exclude,literal){context.planning.home}")
    for plan in done:
        own = [landings[plan.path]] if plan.path in landings else _by_summary(context, plan)
        names = ("--format=", "--name-only", "-z", "--no-relative", "--no-show-signature")
        changed = git(context.repo.path, *_SHOW, *names, *own, *code).fields if own else []
        if changed:
            commits += (id[:12] for id in own)
            files.update(filter(None, changed))
        elif plan.path not in landings:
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


def _by_summary(context: Context, plan: Plan) -> list[str]:
    """For work that upstream did, or that was squashed or rebased since."""
    last = _added(context, plan.summary_path)
    if not last:
        return []
    # Ids repeat between milestones, so only commits since the plan was written count.
    first = _added(context, plan.source) or last
    marks = ("--fixed-strings", f"--grep=({plan.id})", f"--grep={PLAN}: {plan.id}")
    tasks = read_log(context.repo, "--no-merges", "--reverse", *marks, f"{first}..{last}")
    return [*(commit.id for commit in tasks), last]


def _added(context: Context, path: str) -> str:
    args = ("-1", "--format=%H", "--no-show-signature", "--diff-filter=A", "--no-follow")
    return git(
        context.repo.path, "log", *args, context.tip(), "--", f":(literal){path}"
    ).out.strip()
