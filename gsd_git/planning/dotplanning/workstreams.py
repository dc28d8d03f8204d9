"""Choosing among the timelines in `workstreams/`."""

import os

from gsd_git.errors import InputError
from gsd_git.planning.document import BOM
from gsd_git.planning.files import Files, find, join, read_text
from gsd_git.planning.layout import WorkstreamNeeded
from gsd_git.wording import listing


def choose(files: Files, base: str, asked: str | None) -> tuple[str | None, list[str]]:
    """The workstream, or None for the root, and notes on a choice that nobody made."""
    entries = files.names(join(base, "workstreams"))
    names = sorted(name for name, is_folder in entries.items() if is_folder and name != "archive")

    for source, name in (("--ws", asked), ("GSD_WORKSTREAM", os.environ.get("GSD_WORKSTREAM"))):
        if name:
            if found := _match(name, names):
                return found, []
            known = f"There are: {listing(names, 20)}." if names else "This project has none."
            raise InputError(f"{source}: no workstream is named {name}", known)

    pointer = join(base, "active-workstream")
    if name := (read_text(files, pointer) or "").removeprefix(BOM).strip():
        if found := _match(name, names):
            return found, []
        raise WorkstreamNeeded(f"{pointer} names {name}, which is not a workstream here", names)

    if not names:
        return None, []
    if find(files, base, "ROADMAP.md") or files.names(join(base, "phases")):
        return None, [f"no workstream is picked, so this is the root; --ws picks {listing(names)}"]
    if len(names) == 1:
        return names[0], []
    raise WorkstreamNeeded("this project keeps its plans in workstreams, and none is picked", names)


def _match(name: str, names: list[str]) -> str | None:
    alike = [known for known in names if known.lower() == name.lower()]
    return name if name in names else alike[0] if len(alike) == 1 else None
