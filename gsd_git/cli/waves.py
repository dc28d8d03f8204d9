"""Which phases a wave is to run, and on which branch."""

from gsd_git.cli import output
from gsd_git.errors import GsdError
from gsd_git.model import Phase, Project
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project, require_finished
from gsd_git.run import preflight
from gsd_git.run.branching import on_branch
from gsd_git.wording import listing
from gsd_git.workflow.position import current_phases, open_phases, passed_over, waiting


def where_work_stands(context: Context, name: str | None) -> Context:
    """The phase's own branch may have plans, or have finished some, that the present one lacks."""
    require_finished(context, can_recover=True)  # Until then, plans may only seem to be done.
    while context.config.branching_strategy != "none":
        project, config = load_project(context), context.config
        phases = [context.layout.find_phase(project, name)] if name else []
        phases += current_phases(project, config, context.store.unlanded())
        phases += open_phases(project, config)
        moved = on_branch(context, phases[0] if phases else None, output.tell, to_read=True)
        if moved is context:
            break
        context = moved
    return context


def phases_to_run(
    context: Context, project: Project, name: str | None, *, refuse_stuck: bool = True
) -> list[Phase]:
    if name is not None:
        return [context.layout.find_phase(project, name)]
    phases = current_phases(project, context.config, context.store.unlanded())
    if skipped := [phase.id for phase in passed_over(project) if phase not in phases]:
        output.tell(
            f"note: passing over plans in closed phases {listing(skipped)}; name one to run it"
        )
    if refuse_stuck and not phases and (stuck := waiting(project)):
        raise GsdError(
            f"phase {stuck[0].id} cannot start: {stuck[0].waits_because}",
            f"`git gsd next` goes on in order, and `git gsd wave {stuck[0].id}` runs it anyway.",
        )
    return phases


def require_ready(context: Context, project: Project, phases: list[Phase]) -> None:
    first = phases[0]
    if first.on_hold:
        raise GsdError(f"{first.id} cannot start: {first.on_hold}", "See `git gsd queue`.")
    preflight.require_sound(context, project, phases)
    for phase in phases:
        if phase.plan_review in ("pending", "issues_found"):
            output.warn(f"the plans of phase {phase.id} have not passed their review")
