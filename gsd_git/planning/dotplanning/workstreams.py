"""The timelines in `workstreams/`: finding them, choosing one, and archiving one."""

import os
from datetime import date
from typing import NamedTuple

from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import pointers
from gsd_git.planning.files import DiskFiles, Files, find, join
from gsd_git.planning.layout import Patch, PlanningRoot, WorkstreamNeeded
from gsd_git.wording import listing, one_line, slugify

_ARCHIVED = regex(r"ws-(.+)-(\d{4}-\d\d-\d\d)(?:-(\d{1,6}))?")
_VALID = regex(r"(?!.*\.\.)[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


class Workstream(NamedTuple):
    name: str
    root: str
    archived: bool = False


def _folders(files: Files, parent: str) -> list[str]:
    return sorted(name for name, is_folder in files.names(parent).items() if is_folder)


def live(files: Files, base: str) -> list[Workstream]:
    parent = join(base, "workstreams")
    names = _folders(files, parent)
    return [Workstream(name, join(parent, name)) for name in names if name != "archive"]


def archived(files: Files, base: str) -> list[Workstream]:
    """The latest first."""
    milestones = join(base, "milestones")
    other = join(base, "workstreams/archive")
    matches = [
        match for name in _folders(files, milestones) if (match := _ARCHIVED.fullmatch(name))
    ]
    dated = sorted(matches, key=lambda match: (match[2], int(match[3] or 0)), reverse=True)
    found = [Workstream(match[1], join(milestones, match[0]), True) for match in dated]
    return found + [Workstream(name, join(other, name), True) for name in _folders(files, other)]


def root_is_in_use(files: Files, base: str) -> bool:
    return bool(find(files, base, "ROADMAP.md") or files.names(join(base, "phases")))


def choose(files: DiskFiles, base: str, asked: str | None) -> tuple[Workstream | None, list[str]]:
    """The workstream, or None for the root, and notes on a choice that nobody made."""
    found = live(files, base)
    names = [workstream.name for workstream in found]
    for source, name in (("--ws", asked), ("GSD_WORKSTREAM", os.environ.get("GSD_WORKSTREAM"))):
        if name:
            if match := _match(name, found + archived(files, base)):
                return match, []
            known = f"There are: {listing(names, 20)}." if names else "This project has none."
            raise InputError(f"{source}: no workstream is named {name}", known)

    everything = found + archived(files, base)
    if picked := pointers.read(files.root / base, for_terminal=bool(everything)):
        name, source = picked
        if match := _match(name, everything):
            return match, []
        raise WorkstreamNeeded(f"{source} names {name}, which is not a workstream here", names)

    if not found:
        return None, []
    if root_is_in_use(files, base):
        return None, [f"no workstream is picked, so this is the root; --ws picks {listing(names)}"]
    if len(found) == 1:
        return found[0], []
    raise WorkstreamNeeded("this project keeps its plans in workstreams, and none is picked", names)


def _match(name: str, known: list[Workstream]) -> Workstream | None:
    """By name, a live one first; or an archive by the end of its path, if its name was reused."""
    for workstream in known:
        if workstream.name == name or workstream.root.endswith("/" + name):
            return workstream
    alike = [workstream for workstream in known if workstream.name.lower() == name.lower()]
    return alike[0] if len({workstream.name for workstream in alike}) == 1 else None


def require_new_name(files: Files, base: str, name: str) -> None:
    if not _VALID.fullmatch(name) or name.lower() == "archive":
        better = slugify(name)
        hint = "Use ASCII letters, digits, `.`, `_` and `-`, starting with a letter or digit"
        if _VALID.fullmatch(better) and better != name:
            hint += f", as in {better}"
        raise InputError(f"{one_line(name, 60)!r} cannot name a workstream", f"{hint}.")
    for other in live(files, base):
        if other.name.lower() == name.lower():
            raise InputError(f"workstream {other.name} exists already")


def archive(files: Files, planning: PlanningRoot, today: date) -> Patch:
    base = planning.root.rpartition("/workstreams/")[0]
    taken = files.names(join(base, "milestones"))
    name = first = f"ws-{planning.workstream}-{today}"
    number = 1
    while name in taken:
        name = f"{first}-{number}"
        number += 1
    return Patch(moves={planning.root: join(base, "milestones", name)})
