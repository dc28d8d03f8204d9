"""Upstream's `git.branching_strategy`: a branch for each phase, or for each milestone."""

import re
from dataclasses import replace

from gsd_git.errors import InputError
from gsd_git.git.repo import BRANCHES, is_branch_name
from gsd_git.git.run import git
from gsd_git.model import Phase
from gsd_git.project.context import Context
from gsd_git.project.loading import require_finished
from gsd_git.project.locks import owning_root
from gsd_git.wording import slugify


def branch_for(context: Context, phase: Phase | None) -> str:
    """Where this phase's work belongs. Work that is under way is finished where it began."""
    config = context.config
    if phase is None or config.branching_strategy == "none" or context.store.unlanded():
        return context.target
    version, title = context.layout.current_milestone(context.files.current())
    by_phase = config.branching_strategy == "phase"
    values = {"phase": phase.id, "milestone": version, "project": config.project_code or ""}
    values["slug"] = slugify(phase.name if by_phase else title).lower() or config.branching_strategy
    template = config.phase_branch_template if by_phase else config.milestone_branch_template
    name = re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)
    if not is_branch_name(name):
        raise InputError(f"the branch template {template} gives {name}, which cannot name a branch")
    return name


def on_branch(context: Context, name: str) -> Context:
    """A new branch starts from the present one, so that it has the earlier phases."""
    if name == context.target:
        return context
    with owning_root(context, "branch"):
        if context.repo.branch() != context.target:
            raise InputError(
                f"the checkout has left {context.target}, so it is not moved to {name}"
            )
        require_finished(context)
        how = ("--no-guess",) if context.repo.resolve(BRANCHES + name) else ("--no-track", "-c")
        git(context.repo.path, "switch", "-q", "--no-overwrite-ignore", *how, name, hooks=True)
    return replace(context, target=name)
