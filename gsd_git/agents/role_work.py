"""A role's work as a unit of the pipeline, which carries it as it does a plan."""

import re
from collections.abc import Iterator, Mapping

from gsd_git.agents.roles import Role
from gsd_git.errors import InputError
from gsd_git.globs import Globs, stars_only
from gsd_git.model import Phase, Plan, RoleWork
from gsd_git.planning.files import Files
from gsd_git.planning.layout import folder_in
from gsd_git.planning.memory import inbox
from gsd_git.project.context import Context

# A turn whose attempts are counted for the whole milestone, whichever slice is the last.
REMEDIATION = "remediation"


def units_for(
    context: Context, role: Role, phase: Phase | None, values: Mapping[str, str], *, turn: str = ""
) -> list[Plan]:
    """One for each of the role's sides, or if some have been done, for the rest.

    `turn` tells this use of the role from earlier ones.
    """
    files = context.files.current()
    paths = context.layout.documents(files, context.config, phase)
    milestone = (phase and phase.milestone) or paths.get("milestone", "").rpartition("/")[2]
    units = []
    for focus, means in (role.sides or {values.get("focus", ""): ""}).items():
        known = {**paths, "focus": focus}

        def fill(template: str, known: Mapping[str, str] = known) -> str | None:
            names = re.findall(r"(?<!\{)\{(\w+)\}", template)
            return template.format_map(known) if known.keys() >= set(names) else None

        output = fill(role.output)
        if output is None:
            raise InputError(
                f"{role.name} has nothing to write here", "It needs a phase, or .gsd/."
            )
        if output.startswith("/") or ".." in output.split("/"):
            raise InputError(f"{role.name} may not write {output}, which is outside the project")
        # A planner's output is a folder, and only the plans in it are its to write.
        own = [] if output == paths.get("folder") else [output]
        role_work = RoleWork(
            role=role.name,
            output=output,
            documents=tuple(dict.fromkeys((*own, *filter(None, map(fill, role.documents))))),
            writes=role.writes,
            protected=tuple(p.path for p in phase.plans if p.finished) if phase else (),
            reading=tuple(
                dict.fromkeys(
                    p for t in filter(None, map(fill, role.inputs)) for p in matching(files, t)
                )
            ),
            tools=role.tools,
            values={**values, "milestone_id": milestone, "focus": focus, "focus_means": means},
            interviews=role.interviews,
            prompt=role.prompt,
        )
        id = "-".join(filter(None, (phase.id if phase else "", role.name, focus.lower())))
        scope = folder_in(paths, context.planning)
        key = f"{paths['milestone']}#{turn}" if turn == REMEDIATION else f"{scope}#{id}#{turn}"
        units.append(role_work.as_plan(id, phase.id if phase else "", key))
    missing = [unit for unit in units if files.read(unit.summary_path) is None]
    return missing or units if role.sides else units


def matching(files: Files, pattern: str) -> Iterator[str]:
    """Existing files. Only the last part may have a `*`, which also reaches into folders."""
    folder, _, name = pattern.rpartition("/")
    wanted = Globs([stars_only(name)])
    for found, is_folder in sorted(files.names(folder).items()):
        if is_folder and "*" in name and not found.startswith("."):
            yield from matching(files, f"{folder}/{found}/{name}")
        elif not is_folder and found in wanted:
            yield f"{folder}/{found}"


def triage_values(files: Files, root: str, *, of_agents: bool) -> dict[str, str] | None:
    """For the triager, if any capture is pending. Agents' own could keep a run going for ever."""
    pending = (item for item in inbox.read(files, root, inbox.CAPTURES) if item.status == "pending")
    if not (items := [item for item in pending if of_agents or "by" not in item.fields]):
        return None
    return {"focus": items[-1].id, "request": "\n".join(f"- {i.id}: {i.text}" for i in items)}
