"""The answer to an agent that asks whether it may call a tool. What cannot be told is refused."""

import os
import re

from gsd_git.agents.acp import calls, shell
from gsd_git.agents.acp.shell_paths import is_inside
from gsd_git.agents.runtime import Launch
from gsd_git.agents.streams.events import Json, inner
from gsd_git.model import WEB


def allows(call: Json, launch: Launch) -> bool:
    kind, command, paths = call.get("kind"), calls.command_of(call), calls.paths_of(call)
    if shell.pushes(command):
        return False
    if launch.full_access or kind == "think":
        return True
    start = launch.worktree / launch.project_dir
    to_read = kind in ("read", "search")
    are_inside = all(is_inside(start / path, launch, to_read=to_read) for path in paths)
    if kind in ("edit", "delete", "move"):
        return bool(paths) and are_inside
    if kind != "execute" and calls.is_of_server(call, (each.name for each in launch.mcp.servers)):
        return True
    if command:
        return shell.may_run(command, start / calls.folder_of(call), launch)
    # A search that names neither a path nor a pattern may be one of the web.
    if to_read and (paths or "pattern" in inner(call, "rawInput")):
        # A pattern such as `/api/users` is no path. The home folder is as far outside as the root.
        folder = start / next(iter(paths), "")
        searched = (folder / re.sub(r"^~(?=/)", "/", each) for each in calls.searched_by(call))
        return are_inside and all(
            is_inside(each, launch, to_read=True) for each in searched if os.path.exists(each)
        )
    return kind in ("fetch", "search") and WEB in launch.tools
