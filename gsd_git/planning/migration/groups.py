"""Which phases make up each milestone, and in what order they go."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.planning.dotplanning import names, plans
from gsd_git.planning.dotplanning.layout import DotPlanning
from gsd_git.planning.dotplanning.milestone_queue import BRIEF
from gsd_git.planning.dotplanning.project import Loader
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.files import Files, find, join
from gsd_git.planning.layout import Layout, PlanningRoot
from gsd_git.planning.parsed import Parsed
from gsd_git.planning.tickets import ticket_in_name


@dataclass
class Group:
    """Phases that become one milestone."""

    name: str
    # active, parked, complete or archived
    status: str
    phases: Sequence[Phase]
    # The folder whose ROADMAP.md, REQUIREMENTS.md and the like are theirs, or a prefix for those.
    stem: str
    ticket: str | None = None


def groups_of(files: Files, layout: Layout, config: Config) -> Iterator[Group]:
    planning = layout.planning
    project = layout.load(files, config)
    if faults := project.faults(project.plans):
        raise InputError("\n".join(faults), "Fix these first. Nothing was written.")
    yield from _archived_groups(files, planning, config)

    ticket = ticket_in_name(planning.workstream, config)
    stem = f"{planning.root}/"
    title = planning.workstream or " ".join(layout.current_milestone(files)).strip()
    earlier = [
        replace(phase, closed_in_roadmap=phase.closed_in_roadmap or bool(phase.unfinished))
        for phase in project.phases
        if not phase.in_milestone and not phase.backlog
    ]
    current = [phase for phase in project.phases if phase.in_scope]
    backlog = [phase for phase in project.phases if phase.backlog and not phase.planned_for]
    if earlier:
        status = "archived" if planning.archived else "complete"
        yield Group("Earlier phases", status, earlier, stem, ticket)
    if current or find(files, planning.root, BRIEF):
        yield Group(title, "archived" if planning.archived else "active", current, stem, ticket)
    for label in dict.fromkeys(filter(None, (phase.planned_for for phase in project.phases))):
        later = [phase for phase in project.phases if phase.planned_for == label]
        yield Group(label, "archived" if planning.archived else "active", later, stem, ticket)
    if backlog:
        yield Group("Backlog", "parked", backlog, stem, ticket)
    for waiting in layout.milestones(files, project):
        if waiting.folder:
            phases = DotPlanning(planning._replace(root=waiting.folder)).load(files, config).phases
            status = "parked" if waiting.status == "parked" else "active"
            yield Group(waiting.name, status, phases, f"{waiting.folder}/", ticket)


def _archived_groups(files: Files, planning: PlanningRoot, config: Config) -> Iterator[Group]:
    by_folder: dict[str, list[Phase]] = {}
    loader = Loader(files, planning, config, Parsed())
    loader.load()
    for phase in loader.archived_phases():
        folder = phase.folder or ""
        own = plans.phase_files(files, folder)
        found = plans.load_plans(files, folder, own, phase.id, planning.project_dir, config)
        phase = replace(phase, plans=tuple(found), closed_in_roadmap=True)
        by_folder.setdefault(folder.rpartition("/")[0], []).append(phase)
    for name in files.names(join(planning.root, "milestones")):
        if name.upper().endswith("-ROADMAP.MD"):
            version = name.rpartition("-")[0]
            by_folder.setdefault(join(planning.root, "milestones", f"{version}-phases"), [])
    for folder in sorted(by_folder, key=names.order):
        phases = sorted(by_folder[folder], key=lambda phase: names.order(phase.id))
        name = folder.rpartition("/")[2].removesuffix("-phases")
        stem = f"{folder}-" if name == "phases" else folder.removesuffix("phases")
        yield Group("Earlier phases" if name == "phases" else name, "archived", phases, stem)


def dependencies(roadmap: Roadmap, phases: Sequence[Phase]) -> list[list[int]]:
    """Each phase's, by position from 1. They ran in order, unless the roadmap says otherwise."""
    positions = {names.key(phase.id): number for number, phase in enumerate(phases, 1)}
    stated = [
        {positions[key] for key in _stated_dependencies(roadmap, phase) if key in positions}
        for phase in phases
    ]
    in_order = all(other <= own for own, needs in enumerate(stated, 1) for other in needs)
    if in_order:
        stated = [needs | {own - 1} for own, needs in enumerate(stated, 1)]
    return [sorted(needs - {0, own}) for own, needs in enumerate(stated, 1)]


def _stated_dependencies(roadmap: Roadmap, phase: Phase) -> Iterator[str]:
    before_remark = roadmap.dependencies(phase).partition("(")[0]
    yield from map(names.key, re.findall(names.NUMBER, before_remark))


def file_of(files: Files, stem: str, name: str) -> str | None:
    folder, _, prefix = stem.rpartition("/")
    return find(files, folder, prefix + name)
