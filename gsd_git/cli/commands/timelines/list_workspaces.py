import time
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.tables import say_table
from gsd_git.errors import InputError
from gsd_git.git.urls import without_credentials
from gsd_git.wording import ago
from gsd_git.workspaces import manifest, registry, sources
from gsd_git.workspaces.members import Broken, open_member


@read_only
@click.command("list-workspaces")
@options.as_json
def list_workspaces(as_json: bool) -> None:
    """Show every workspace, any broken member with its repair, and your aliases."""
    found = [_describe(folder) for folder in registry.folders(Path.cwd())]
    aliases = {k: without_credentials(v) for k, v in sources.aliases(Path.cwd()).items()}
    if as_json:
        output.say_json({"workspaces": found, "aliases": aliases})
        return
    rows = []
    for each in found:
        idle = time.time() - datetime.fromisoformat(each["last_activity"]).timestamp()
        rows.append(
            (each["name"], ", ".join(each["repos"]), each["strategy"], ago(idle), each["path"])
        )
    if rows:
        say_table(("NAME", "REPOS", "STRATEGY", "LAST ACTIVITY", "PATH"), rows)
    else:
        output.say("There are no workspaces.")
    for each in found:
        for broken in each["problems"]:
            where = "/".join(filter(None, (each["name"], broken["repo"])))
            output.say(f"\n{where} is broken: {broken['problem']}\n  {broken['repair']}")
    if aliases:
        output.say()
        say_table(("ALIAS", "REPOSITORY"), list(aliases.items()))


def _describe(folder: Path) -> dict[str, Any]:
    times = [(folder / manifest.NAME).stat().st_mtime]
    problems: list[dict[str, str | None]] = []
    try:
        workspace = manifest.read(folder)
    except InputError as error:
        workspace = manifest.Workspace(folder.name, folder, "unknown", ())
        problems.append({"repo": None, "problem": error.message, "repair": "Fix that file."})
    for member in workspace.members:
        try:
            repo = open_member(workspace, member)
            times += repo.last_commit_times()
        except Broken as error:
            problems.append({"repo": member.name, "problem": error.message, "repair": error.hint})
    return {
        "name": workspace.name,
        "path": str(folder),
        "strategy": workspace.strategy,
        "repos": [member.name for member in workspace.members],
        "last_activity": datetime.fromtimestamp(max(times))
        .astimezone()
        .isoformat(timespec="seconds"),
        "problems": problems,
    }
