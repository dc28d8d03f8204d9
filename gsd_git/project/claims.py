"""The ticket that each plan has, or had when it landed."""

from collections.abc import Iterable
from functools import cache

from gsd_git.git.run import git
from gsd_git.globs import literal
from gsd_git.model import Plan, Progress
from gsd_git.project.context import Context
from gsd_git.project.history import history_of
from gsd_git.project.periods import Period
from gsd_git.project.ticket_resolver import TicketResolver


def tickets_of(period: Period, resolver: TicketResolver, plans: Iterable[Plan]) -> dict[str, str]:
    """By path. A ticket in the branch's name goes only to plans that were worked on there."""
    context, project, found = period.context, period.project, {}
    started = {} if period.archive else context.store.unlanded()
    own_commits = cache(lambda: _only_on_target(context))
    for plan in plans:
        ticket = resolver._replace(branch=None).of_plan(project, plan).ticket
        if not ticket and plan.progress is Progress.DONE:
            landed = history_of(context, period.closed_by).of_plan(plan)
            ticket = landed.ticket if landed else None
            by_branch = resolver.of_plan(project, plan).ticket
            if landed and by_branch and not ticket and landed.commits[0].id in own_commits():
                ticket = by_branch
        elif not ticket and plan.path in started:
            ticket = resolver.of_plan(project, plan).ticket
        if ticket:
            found[plan.path] = ticket
    return found


def _only_on_target(context: Context) -> set[str]:
    """Our own branches, and a remote's copy of this one, have its commits too."""
    name = literal(context.target)
    local = (f"--exclude={name}", "--exclude=gsd/*", "--branches")
    remote = (f"--exclude=*/{name}", "--exclude=*/gsd/*", "--exclude=*/HEAD", "--remotes")
    listed = git(context.repo.path, "rev-list", context.tip(), "--not", *local, *remote, "--")
    return set(listed.out.split())
