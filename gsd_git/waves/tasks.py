"""A role's work as a unit of the pipeline, which carries it as it does a plan."""

import glob
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from gsd_git.agents.roles import Role
from gsd_git.errors import InputError
from gsd_git.model import Phase, Plan, Task
from gsd_git.planning.files import Files
from gsd_git.waves.site import Site


def units_for(
    site: Site, role: Role, phase: Phase | None, values: Mapping[str, str], *, turn: str = ""
) -> list[Plan]:
    """One for each of the role's sides. `turn` tells this use of the role from earlier ones."""
    files = site.files()
    paths = site.layout.documents(files, site.config, phase)
    units = []
    for focus, means in (role.sides or {values.get("focus", ""): ""}).items():
        known = {**paths, "focus": focus}

        def fill(template: str, known: Mapping[str, str] = known) -> str | None:
            names = re.findall(r"\{(\w+)\}", template)
            return template.format_map(known) if known.keys() >= set(names) else None

        output = fill(role.output)
        if output is None:
            raise InputError(f"{role.name} works on a phase", "Name one.")
        if output.startswith("/") or ".." in output.split("/"):
            raise InputError(f"{role.name} may not write {output}, which is outside the project")
        # A planner's output is a folder, and only the plans in it are its to write.
        own = [] if output == paths.get("folder") else [output]
        task = Task(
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
            values={**values, "focus": focus, "focus_means": means},
            interviews=role.interviews,
            prompt=role.prompt,
        )
        id = "-".join(filter(None, (phase.id if phase else "", role.name, focus.lower())))
        key = f"{paths.get('folder', site.layout.place.root)}#{id}{turn and f'#{turn}'}"
        units.append(task.as_plan(id, phase.id if phase else "", key))
    return units


def matching(files: Files, pattern: str) -> Iterator[str]:
    """Existing files. Only the last part of the pattern may have a `*`."""
    folder, _, name = pattern.rpartition("/")
    wanted = glob.escape(name).replace("[*]", "*")
    for found, is_folder in sorted(files.names(folder).items()):
        if not is_folder and fnmatchcase(found, wanted):
            yield f"{folder}/{found}"
