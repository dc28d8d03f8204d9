"""Which post-unit hooks are due. Each leaves a file, and that is how it is known to have run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from gsd_git.agents.role_work import matching
from gsd_git.agents.roles import EXECUTOR, ROLES, SHELL, Role, role_named
from gsd_git.model import Phase, Progress, Project
from gsd_git.planning.files import Files, join
from gsd_git.planning.layout import folder_in
from gsd_git.project.context import Context
from gsd_git.project.unit_hooks import Hook, beside, file_names, filled
from gsd_git.wording import slugify
from gsd_git.workflow.rules import Step

_OF_A_MILESTONE = ("interviewer", "project-researcher", "roadmapper", "milestone-validator")
_ON_CLOSING = ("slice-summarizer", "reassessor")


@dataclass(frozen=True)
class _Finished:
    id: str
    phase: Phase | None
    path_of: Callable[[str], str]


def due_hooks(context: Context, files: Files, project: Project) -> Iterator[Step]:
    for hook in context.config.post_unit_hooks:
        for role in filter(None, map(role_named, hook["after"])):
            for unit in _finished(context, files, project, role):
                if step := _step(files, hook, unit):
                    yield step


def _finished(context: Context, files: Files, project: Project, role: Role) -> Iterator[_Finished]:
    """Only the work in hand, so that a new hook does not run over the project's whole past."""
    own = [phase for phase in project.phases if phase.in_milestone]
    if role.name == "milestone-summarizer":
        complete = [each for each in project.milestones if each.status == "complete"]
        for last in () if any(phase.plans for phase in own) else complete[-1:]:
            yield _Finished(last.id, None, partial(join, last.folder or ""))
        return
    closed = [phase for phase in own if phase.status == "complete"]
    phases: list[Phase | None] = [phase for phase in own if phase not in closed]
    if role.name in _OF_A_MILESTONE:
        phases = [] if closed and role.name != "milestone-validator" else [None]
    for phase in closed[-1:] if role.name in _ON_CLOSING else phases:
        if role is EXECUTOR:
            done = (
                plan for plan in (phase.plans if phase else ()) if plan.progress is Progress.DONE
            )
            yield from (_Finished(plan.id, phase, partial(beside, plan)) for plan in done)
            continue
        paths = context.layout.documents(files, context.config, phase)
        name = "research" if role.sides else role.output.strip("{}").replace("folder", "plans")
        if name in paths and any(matching(files, paths[name])):
            folder = folder_in(paths, context.planning)
            yield _Finished(
                phase.id if phase else context.layout.current_milestone(files)[0],
                phase,
                partial(join, folder),
            )


def _step(files: Files, hook: Hook, unit: _Finished) -> Step | None:
    name = slugify(hook["name"]) or "hook"
    for cycle in range(1, hook["max_cycles"] + 1):
        first, second, third = file_names(hook, cycle)
        report, rework = unit.path_of(first), unit.path_of(second)
        objection = third and unit.path_of(third)
        values = {"focus": slugify(unit.id.rpartition("/")[2]), "model": hook.get("model", "")}
        if files.read(report) is None:
            request = filled(hook["prompt"], unit.id)
            request += f"\n\nIf the work must be done again, say why in `{objection}`." * bool(
                objection
            )
            extra = (_literal(objection),) if objection else ()
            role = Role(
                f"hook-{name}",
                _literal(report),
                ROLES["verifier"].inputs,
                (SHELL,),
                extra,
                ("*",),
                prompt="{{request}}",
            )
            return Step(
                f"it follows {unit.id}", role, unit.phase, {**values, "request": request}, report
            )
        if not objection or files.read(objection) is None:
            return None
        if files.read(rework) is None:
            role = Role(
                "reworker",
                _literal(rework),
                (_literal(report), _literal(objection)),
                (SHELL,),
                writes=("*",),
            )
            values |= {"request": f"It is about {unit.id}, and is in `{objection}`.", "model": ""}
            return Step(
                f"hook {hook['name']} sent {unit.id} back", role, unit.phase, values, rework
            )
    return None


def _literal(path: str) -> str:
    """A role's paths are templates."""
    return path.replace("{", "{{").replace("}", "}}")
