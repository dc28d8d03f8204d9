"""Which post-unit hooks are due. Each leaves a file, and that is how it is known to have run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from gsd_git.agents.registry import Roles
from gsd_git.agents.role import ABOUT_PHASE, Role, Scope
from gsd_git.agents.roles import EXECUTOR, ROLES
from gsd_git.agents.units import matching
from gsd_git.model import SHELL, Phase, Progress, Project
from gsd_git.planning.files import Files, join
from gsd_git.planning.layout import folder_in
from gsd_git.project.context import Context
from gsd_git.project.unit_hooks import Hook, beside, file_names, filled
from gsd_git.wording import slugify
from gsd_git.workflow.position import latest_of
from gsd_git.workflow.steps import Step


class _Finished(NamedTuple):
    id: str
    phase: Phase | None
    # Gives the path of a hook's file about it, from the file's name.
    path_of: Callable[[str], str]


def due_hooks(
    context: Context, roles: Roles, files: Files, project: Project, own: Sequence[Phase]
) -> Iterator[Step]:
    """`own` are the phases of the milestone in hand."""
    for hook in context.config.post_unit_hooks:
        for role in filter(None, map(roles.named, hook["after"])):
            for finished in _finished(context, files, project, own, role):
                if step := _step(files, hook, finished):
                    yield step


def hook_steps(
    context: Context, roles: Roles, files: Files, project: Project, hook: Hook, named: Phase | None
) -> dict[str, Step]:
    """By the id of each unit that the hook can follow, whether or not it has run there.

    They are those of the active milestone, and of the named phase wherever that is.
    """
    steps = {}
    own = [each for each in project.phases if each.in_milestone or (named and each.id == named.id)]
    for role in filter(None, map(roles.named, hook["after"])):
        for finished in _finished(context, files, project, own, role, every=True):
            # Each rework begins a new round.
            for cycle in range(1, hook["max_cycles"] + 1):
                report, rework, objection = file_names(hook, cycle)
                if files.read(finished.path_of(rework)) is None:
                    break
            paths = finished.path_of(report), objection and finished.path_of(objection)
            steps[finished.id] = _hook_step(hook, finished, *paths)
    return steps


def _finished(
    context: Context,
    files: Files,
    project: Project,
    own: Sequence[Phase],
    role: Role,
    *,
    every: bool = False,
) -> list[_Finished]:
    """Only the work in hand, so that a new hook does not run over the project's whole past."""
    if role.scope is Scope.VALIDATED_MILESTONE:
        complete = [each for each in project.milestones if each.status == "complete"]
        # Plans show that the next milestone has begun, unless it was free to begin early.
        may_be_early = project.active and project.active.states_dependencies
        if not complete or (any(phase.plans for phase in own) and not (may_be_early or every)):
            return []
        return [_Finished(complete[-1].id, None, partial(join, complete[-1].folder or ""))]
    phases = _in_hand(project, own, role)
    if every:
        phases = [None] if role.scope in (Scope.NEW_MILESTONE, Scope.BUILT_MILESTONE) else own
    if role is EXECUTOR:
        return [
            _Finished(plan.id, phase, partial(beside, plan))
            for phase in filter(None, phases)
            for plan in phase.plans
            if plan.progress is Progress.DONE
        ]
    found = []
    document = "research" if role.sides else role.output.strip("{}").replace("folder", "plans")
    for phase in phases:
        paths = context.layout.documents(files, context.config, phase)
        if document in paths and any(matching(files, paths[document])):
            id = phase.id if phase else context.layout.current_milestone(files)[0]
            found.append(_Finished(id, phase, partial(join, folder_in(paths, context.planning))))
    return found


def _in_hand(project: Project, phases: Sequence[Phase], role: Role) -> Sequence[Phase | None]:
    """None stands for the milestone itself."""
    scope, closed = role.scope, [phase for phase in phases if phase.status == "complete"]
    if scope is Scope.NEW_MILESTONE:
        return [] if closed else [None]
    if scope is Scope.BUILT_MILESTONE:
        return [None]
    if scope in (Scope.VERIFIED_PHASE, Scope.CLOSED_PHASE):
        return latest_of(project, closed)
    # In `.planning/`, the verifier's own work closes the phase.
    verified = [phase for phase in closed if not phase.milestone and role is ROLES["verifier"]]
    return [*latest_of(project, verified), *(p for p in phases if p.status != "complete")]


def _step(files: Files, hook: Hook, finished: _Finished) -> Step | None:
    for cycle in range(1, hook["max_cycles"] + 1):
        report_name, rework_name, objection_name = file_names(hook, cycle)
        report, rework = finished.path_of(report_name), finished.path_of(rework_name)
        objection = finished.path_of(objection_name) if objection_name else None
        if files.read(report) is None:
            return _hook_step(hook, finished, report, objection)
        if not objection or files.read(objection) is None:
            return None
        if files.read(rework) is None:
            inputs = (_as_template(report), _as_template(objection))
            role = replace(ROLES["reworker"], output=_as_template(rework), inputs=inputs)
            values = _values(finished, f"It is about {finished.id}, and is in `{objection}`.")
            why = f"hook {hook['name']} sent {finished.id} back"
            return Step(why, role, finished.phase, values, turn=rework)
    return None


def _hook_step(hook: Hook, finished: _Finished, report: str, objection: str | None) -> Step:
    request = filled(hook["prompt"], finished.id)
    if objection:
        request += f"\n\nIf the work must be done again, say why in `{objection}`."
        # `run-hook` can repeat a round, and the file alone is what sends work back.
        request += " If it need not, and that file is there from an earlier run, delete it."
    role = Role(
        f"hook-{slugify(hook['name']) or 'hook'}",
        _as_template(report),
        ABOUT_PHASE,
        tools=(SHELL,),
        documents=(_as_template(objection),) if objection else (),
        writes=("*",),
        prompt="{{request}}",
    )
    values = _values(finished, request, hook.get("model", ""))
    return Step(f"it follows {finished.id}", role, finished.phase, values, turn=report)


def _values(finished: _Finished, request: str, model: str = "") -> dict[str, str]:
    return {"focus": slugify(finished.id.rpartition("/")[2]), "request": request, "model": model}


def _as_template(path: str) -> str:
    """In a role's paths, braces name documents."""
    return path.replace("{", "{{").replace("}", "}}")
