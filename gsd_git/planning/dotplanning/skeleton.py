"""The files that a new project or workstream starts with.

There is no PROJECT.md among them: upstream takes that to mean that the project has been defined.
"""

from datetime import date

from gsd_git.planning.dotplanning import workstreams
from gsd_git.planning.files import Files, encode, find, join
from gsd_git.planning.layout import Patch, PlanningRoot
from gsd_git.planning.markdown.stamps import new_frontmatter

ROADMAP = """\
# Roadmap

## Phases

## Phase Details

## Progress

| Phase | Plans Complete | Status | Completed |
|---|---|---|---|
"""
_STATE = """\
# Project State

## Current Position

Phase: None
Plan: Not started
Status: Not started
Last activity: {today}

## Session Continuity

Last session: {today}
Stopped at: Nothing has run yet
"""


def skeleton(files: Files, planning: PlanningRoot, today: date) -> Patch:
    wanted = {"ROADMAP.md": ROADMAP, "STATE.md": _STATE.format(today=today)}
    if planning.workstream:
        front = new_frontmatter({"workstream": planning.workstream, "created": today})
        wanted["STATE.md"] = front + "\n" + wanted["STATE.md"]
    elif workstreams.live(files, planning.root):
        # A root roadmap would become the timeline that commands fall back to.
        wanted = {}
    missing = (name for name in wanted if not find(files, planning.root, name))
    return Patch({join(planning.root, name): encode(wanted[name]) for name in missing})
