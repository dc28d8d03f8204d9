"""Which milestone is active, and which wait in `queue/`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gsd_git.errors import InputError
from gsd_git.model import Milestone, Phase, Project
from gsd_git.patterns import regex
from gsd_git.planning.dotplanning.roadmap import Roadmap, shared_roadmap
from gsd_git.planning.dotplanning.titles import SHIPPED, VERSION, milestone_title, version_key
from gsd_git.planning.files import Files, find, join, read_text
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import stated
from gsd_git.planning.queue_order import in_order, title_of, why_parked
from gsd_git.wording import from_markdown

BRIEF = "MILESTONE-CONTEXT.md"
_VERSION = regex(rf"(?i)v?{VERSION}")
_STATED = regex(
    rf"(?i)[\s*|#>-]*(?:current |active )?milestone[\s*]*[:|][\s*]*"
    rf"(?:[^|(]{{0,60}}?[( ](?=v\d))??(?P<version>(?:v|(?=\d+\.\d)){VERSION})(?P<rest>.*)"
)
_FOCUS = regex(rf"(?i)[\s*-]*current focus[\s*:]+(?:milestone )?(?P<version>v{VERSION})")
# In a parked milestone's folder: the version that it had, which no other is given meanwhile.
ITS_VERSION = "VERSION"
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


class _State(NamedTuple):
    # In the frontmatter, then in the body.
    versions: list[str]
    name: str
    # The version that "Current focus" begins with.
    focus: str


def _state(files: Files, root: str) -> _State:
    return _read_state(_text(files, root, "STATE.md"))


@lru_cache(maxsize=2)
def _read_state(text: str) -> _State:
    document = Document(text)
    try:
        front = Frontmatter(document, "STATE.md")
        first, name = _VERSION.match(front.text("milestone") or ""), front.text("milestone_name")
    except InputError:
        return _State([], "", "")  # Whatever patches the file reports this.
    # Further down, a milestone's name is history.
    past = (
        h.line
        for h in document.headings
        if re.search(r"(?i)accumulated|history|completed|shipped|previous", h.text) and h.level > 1
    )
    body = range(front.span.stop, next(past, len(document.lines)))
    field, focus = (
        next((match for _, match in document.matches(each, body)), None)
        for each in (_STATED, _FOCUS)
    )
    said = [first[0] if first else "", field["version"] if field else ""]
    title = milestone_title(f"v1 {field['rest']}") if field else None
    versions = ["v" + each.lstrip("vV") for each in said if each]
    return _State(
        versions, name or (title.name if title else ""), focus["version"] if focus else ""
    )


def stated_version(files: Files, root: str) -> str:
    """The one in STATE.md, unless that has been closed or parked since."""
    gone = _put_away(files, root)
    return next(
        (each for each in _state(files, root).versions if version_key(each) not in gone), ""
    )


def _put_away(files: Files, root: str) -> dict[str, str]:
    """The versions that are archived or parked, by key."""
    archived = (
        name
        for name in files.names(join(root, "milestones"))
        if name[0] == "v" and "AUDIT" not in name
    )
    queue = join(root, "queue")
    parked = (files.read(join(queue, name, ITS_VERSION)) or b"" for name in files.names(queue))
    found = map(_VERSION.match, (*archived, *(each.decode(errors="replace") for each in parked)))
    return {version_key(match[0]): match[0] for match in found if match}


def doubt(files: Files, root: str, roadmap: Roadmap) -> str | None:
    """How STATE.md and the roadmap disagree on which milestone is active, if they do."""
    gone = _put_away(files, root)
    stated = [each for each in _state(files, root).versions if version_key(each) not in gone]
    active = roadmap.active.version
    if active and version_key(active) not in gone:
        if other := next((each for each in stated if version_key(each) != version_key(active)), ""):
            return f"STATE.md says that milestone {other} is active, but ROADMAP.md says {active}"
        return None
    if len(set(map(version_key, stated))) > 1:
        return f"STATE.md says that milestone {stated[0]} is active, and also {stated[1]}"
    hint = roadmap.hint
    if (
        stated
        and hint
        and version_key(hint) not in {*gone, *_shipped(roadmap), version_key(stated[0])}
    ):
        return f"STATE.md says that milestone {stated[0]} is active, but ROADMAP.md says {hint}"
    return None


def _shipped(roadmap: Roadmap) -> dict[str, str]:
    found = (each.version for each in roadmap.milestones if each.state == SHIPPED and each.version)
    return {version_key(version): version for version in found}


def _in_ledger(text: str) -> dict[str, str]:
    titles = map(milestone_title, re.findall(r"(?m)^## (.*)", text))
    found = (each.version for each in titles if each and each.version and each.state == SHIPPED)
    return {version_key(version): version for version in found}


def current_milestone(files: Files, root: str) -> tuple[str, str]:
    """Its version and name: the roadmap's, or STATE.md's, or else the version after the last."""
    state = _state(files, root)
    text, ledger = (_text(files, root, name) for name in ("ROADMAP.md", "MILESTONES.md"))
    roadmap = shared_roadmap(text, stated_version(files, root))
    gone = _put_away(files, root) | _shipped(roadmap) | _in_ledger(ledger)
    name = title_of(read_text(files, find(files, root, BRIEF)) or "")
    for version in (roadmap.active.version, *state.versions, roadmap.hint, state.focus):
        if version and version_key(version) not in gone:
            is_stated = version_key(version) in map(version_key, state.versions[:1])
            in_roadmap = roadmap.active.name if roadmap.active.version in (version, "") else ""
            return version, name or from_markdown(in_roadmap) or (state.name if is_stated else "")
    major, minor, *rest = max(map(_parts, gone.values()), default=(1, -1))
    return f"v{major}.{minor + 1}" + ".0" * len(rest), name


def _text(files: Files, root: str, name: str) -> str:
    try:
        return read_text(files, find(files, root, name)) or ""
    except InputError:
        return ""  # Loading the project reports this.


def _parts(version: str) -> tuple[int, ...]:
    numbers = tuple(map(int, re.findall(r"\d+", version)))
    return (*numbers, 0) if len(numbers) == 1 else numbers
