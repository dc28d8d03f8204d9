"""Which milestone is active, and which wait in `queue/`."""

import re
from collections.abc import Iterator

from gsd_git.model import Milestone, Phase, Project
from gsd_git.planning.files import Files, find, join, read_text
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.markdown.stamps import stated
from gsd_git.planning.queue_order import in_order, title_of, why_parked

BRIEF = "MILESTONE-CONTEXT.md"
_VERSION = re.compile(r"v?\d{1,6}(?:\.\d{1,6}){0,3}")
PARKED = "PARKED.md"


def own_phases(project: Project) -> list[Phase]:
    return [phase for phase in project.phases if phase.in_scope]


def waiting(files: Files, root: str) -> Iterator[Milestone]:
    parent = join(root, "queue")
    folders = (name for name in files.names(parent) if files.names(join(parent, name)))
    for id in in_order(files, root, sorted(folders)):
        folder = join(parent, id)
        name = title_of(read_text(files, find(files, folder, BRIEF)) or "")
        if marker := find(files, folder, PARKED):
            yield Milestone(id, name, "parked", folder, why_parked(stated(files, marker, "reason")))
        else:
            yield Milestone(id, name, "queued", folder)


def is_busy(files: Files, planning: PlanningRoot, project: Project) -> bool:
    return bool(own_phases(project) or find(files, planning.root, BRIEF))


def milestones(files: Files, planning: PlanningRoot, project: Project) -> list[Milestone]:
    version, name = current_milestone(files, planning.root)
    active = [Milestone(version, name, "active")] if is_busy(files, planning, project) else []
    return [*active, *waiting(files, planning.root)]


def current_milestone(files: Files, root: str) -> tuple[str, str]:
    """Its version and name: those in STATE.md, or else the version after the last one archived."""
    matches = map(_VERSION.match, files.names(join(root, "milestones")))
    shipped = {_parts(match[0]) for match in matches if match and match[0][0] == "v"}
    state = find(files, root, "STATE.md")
    version = _VERSION.match(stated(files, state, "milestone"))
    name = title_of(read_text(files, find(files, root, BRIEF)) or "")
    if version and _parts(version[0]) not in shipped:
        return "v" + version[0].removeprefix("v"), name or stated(files, state, "milestone_name")
    major, minor, *rest = max(shipped, default=(1, -1))
    return f"v{major}.{minor + 1}" + ".0" * len(rest), name


def _parts(version: str) -> tuple[int, ...]:
    numbers = tuple(map(int, re.findall(r"\d+", version)))
    return (*numbers, 0) if len(numbers) == 1 else numbers
