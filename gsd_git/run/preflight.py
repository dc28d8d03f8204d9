"""Stopping before any agent is paid, on what is known to fail later."""

import os
from collections.abc import Sequence

from gsd_git.errors import GsdError, InputError
from gsd_git.model import Phase, Plan, Project
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.memory.learning import memory_paths
from gsd_git.project.context import Context
from gsd_git.wording import listing


def refuse_agents() -> None:
    if role := os.environ.get("GSD_ROLE"):
        raise GsdError(
            f"an agent (GSD_ROLE={role}) may only read: the orchestrator is the one writer",
            "Commit your work, write your summary, and exit.",
        )


def faults(layout: Layout, files: Files, project: Project, plans: Sequence[Plan]) -> list[str]:
    """In these plans, or in the state files that landing them would patch."""
    found = project.faults(plans)
    for path in (*layout.state_paths(files, plans), *memory_paths(files, layout.planning)):
        try:
            read_text(files, path)
        except InputError as error:
            found.append(error.message)
    return found


def require_sound(context: Context, project: Project, phases: Sequence[Phase]) -> None:
    plans = [plan for phase in phases for plan in phase.plans]
    if found := faults(context.layout, context.files.current(), project, plans):
        raise InputError("\n".join(found), "Nothing was started.")


def require_committed(context: Context, project: Project, plans: Sequence[Plan]) -> None:
    """Worktrees start from the last commit, and a landing patches the committed state files."""
    repo = context.repo
    if not plans or repo.branch() != context.target:
        return
    git_status = repo.status()
    if not context.config.use_worktrees and (
        context.files.edits_to_commit(git_status) or repo.operation()
    ):
        raise InputError(
            "with use_worktrees off, agents work in the checkout, which has uncommitted changes: "
            + (
                listing(context.files.edits_to_commit(git_status))
                or f"a {repo.operation()} is under way"
            ),
            "Commit them first.",
        )
    phases = (phase for phase in project.phases if phase.id in {plan.phase for plan in plans})
    needed = {plan.summary_path for phase in phases for plan in phase.plans}
    needed |= {
        *(plan.source for plan in plans),
        *memory_paths(context.files.disk, context.planning),
    }
    needed |= {path for plan in plans if plan.role_work for path in plan.role_work.reading}
    needed |= {
        path for plan in plans if plan.role_work for path in plan.declared(git_status.uncommitted)
    }
    needed |= set(context.layout.state_paths(context.files.disk, plans))
    paths = [
        path
        for path in git_status.uncommitted
        if path in needed and not context.files.is_outside_git(path)
    ]
    if paths:
        raise InputError(
            f"these planning files have uncommitted changes: {listing(paths)}",
            "Commit them first, or set commit_docs to false to keep planning files out of git.",
        )
    tip = context.tip()
    for plan in (plan for plan in plans if not plan.role_work):
        entry = repo.objects.entry(tip, plan.source)
        if not (entry and entry.is_file) and not context.files.is_outside_git(plan.source):
            raise InputError(
                f"{plan.source} is not a file on {context.target}; is it in a link or a submodule?",
                "Set commit_docs to false to have plans copied to the agents.",
            )
