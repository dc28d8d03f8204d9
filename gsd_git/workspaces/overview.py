"""A workspace at a glance, even if it is broken."""

from pathlib import Path
from typing import NamedTuple

from gsd_git.errors import InputError
from gsd_git.project import manifest
from gsd_git.project.manifest import Workspace
from gsd_git.workspaces.members import Broken, open_member


class Problem(NamedTuple):
    # None if it is the manifest that is broken.
    member: str | None
    cause: str
    repair: str | None


class Overview(NamedTuple):
    workspace: Workspace
    last_activity: float
    problems: list[Problem]


def read_overview(folder: Path) -> Overview:
    times = [(folder / manifest.NAME).stat().st_mtime]
    problems = []
    try:
        workspace = manifest.read(folder)
    except InputError as error:
        workspace = Workspace(folder.name, folder, "unknown", ())
        problems.append(Problem(None, error.message, "Fix that file."))
    for member in workspace.members:
        try:
            times += open_member(workspace, member).last_commit_times()
        except Broken as error:
            problems.append(Problem(member.name, error.message, error.hint))
    return Overview(workspace, max(times), problems)
