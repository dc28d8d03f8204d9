"""Making units of work for a role, with the layout's paths filled in."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from gsd_git.agents import research
from gsd_git.agents.role import Role
from gsd_git.errors import InputError
from gsd_git.globs import Globs, stars_only
from gsd_git.model import Phase, Unit
from gsd_git.planning.files import Files
from gsd_git.planning.job_file import jobs_folder
from gsd_git.planning.layout import folder_in
from gsd_git.project.context import Context

# A turn whose attempts are counted for the whole milestone, whichever slice is the last.
REMEDIATION = "remediation"


def units_for(
    context: Context, role: Role, phase: Phase | None, values: Mapping[str, str], *, turn: str = ""
) -> list[Unit]:
    """One for each of the role's sides, or if some have been done, for the rest.

    `turn` tells this use of the role from earlier ones.
    """
    files = context.files.current()
    paths = context.layout.documents(files, context.config, phase)
    paths["topics"] = f"{context.planning.root}/research/topics"
    paths["jobs"] = jobs_folder(context.planning)
    phase_id = phase.id if phase else ""
    milestone = (phase and phase.milestone) or paths.get("milestone", "").rpartition("/")[2]
    sides = {name: {"focus": name, "focus_means": means} for name, means in role.sides.items()}
    if sides and role.output == research.FINDINGS:
        sides = research.shares(role.sides, context.config.researcher_count)
        if "" in sides:
            role = replace(role, output="{research}")
    units = []
    for focus, side in (sides or {values.get("focus", ""): {}}).items():
        names = {**paths, "focus": focus}
        output = _output(role, names)
        documents = _filled(role.documents, names)
        if output != paths.get("folder"):
            documents.insert(0, output)
        reading = [path for glob in _filled(role.inputs, names) for path in matching(files, glob)]
        if "{research}" in role.inputs:
            reading += matching(files, f"{paths['topics']}/*.md")
        if role.interviews:
            left = drafts(context, phase)
            reading = [path for path in reading if path not in left]
            reading += [] if values.get("afresh") else left
        id = "-".join(filter(None, (phase_id, role.name, focus.lower())))
        key = f"{folder_in(paths, context.planning)}#{id}#{turn}"
        if turn == REMEDIATION:
            key = f"{paths['milestone']}#{turn}"
        unit = Unit(
            id=id,
            phase=phase_id,
            key=key,
            role=role.name,
            output=output,
            documents=tuple(dict.fromkeys(documents)),
            writes=role.writes,
            protected=tuple(plan.path for plan in phase.plans if plan.finished) if phase else (),
            tools=role.tools,
            reading=tuple(dict.fromkeys(reading)),
            values={"focus": focus, "focus_means": "", **values, "milestone_id": milestone, **side},
            prompt=role.prompt,
            interviews=role.interviews,
            step=role.step,
        )
        units.append(unit)
    missing = [unit for unit in units if files.read(unit.output) is None]
    return missing or units


def drafts(context: Context, phase: Phase | None) -> list[str]:
    """What an unfinished discussion has left about the phase, or else about the milestone."""
    files = context.files.current()
    folder = folder_in(context.layout.documents(files, context.config, phase), context.planning)
    endings = ("context-draft.md", "discuss-checkpoint.json")
    return [
        f"{folder}/{name}" for name in sorted(files.names(folder)) if name.lower().endswith(endings)
    ]


def _output(role: Role, names: Mapping[str, str]) -> str:
    found = _filled([role.output], names)
    if not found:
        raise InputError(f"{role.name} has nothing to write here", "It needs a phase, or .gsd/.")
    output = found[0]
    if output.startswith("/") or ".." in output.split("/"):
        raise InputError(f"{role.name} may not write {output}, which is outside the project")
    return output


def _filled(templates: Iterable[str], names: Mapping[str, str]) -> list[str]:
    """Those that name a document which this layout or phase lacks are left out."""
    return [
        template.format_map(names)
        for template in templates
        if names.keys() >= set(re.findall(r"(?<!\{)\{(\w+)\}", template))
    ]


def matching(files: Files, pattern: str) -> Iterator[str]:
    """Existing files. Only the last part may have a `*`, which also reaches into folders."""
    folder, _, name = pattern.rpartition("/")
    wanted = Globs([stars_only(name)])
    for found, is_folder in sorted(files.names(folder).items()):
        if is_folder and "*" in name and not found.startswith("."):
            yield from matching(files, f"{folder}/{found}/{name}")
        elif not is_folder and found in wanted:
            yield f"{folder}/{found}"
