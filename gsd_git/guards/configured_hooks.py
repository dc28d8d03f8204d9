"""The project's hooks that are set in git's config, which git runs from 2.54 on."""

import shlex
from collections.abc import Collection
from pathlib import Path

from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.guards.scripts import write_executable

# As git does it: each gets the arguments and the input, the hook file comes last, and any may veto.
_SCRIPT = """#!/bin/sh
input=$(cat && echo .) status=0
run() {{ printf %s "${{input%.}}" | "$@" || status=$?; }}
{commands}[ ! -x "$GSD_HOOK_FILE" ] || run "$GSD_HOOK_FILE" "$@"
exit $status
"""


def commands(repo: Repo, events: Collection[str]) -> dict[str, dict[str, str]]:
    """For each of these events that has any: the command of each hook, by its name, in order."""
    settings = repo.settings(r"^hook\..*\.(event|command)$")
    last = dict(settings)
    found = {}
    for event in {value for key, value in settings if key.endswith(".event")} & set(events):
        # Git knows which are enabled. One that is too old to run them cannot list them either.
        names = git(repo.path, "hook", "list", "-z", event, ok=None, hooks=True).fields
        keys = {name: f"hook.{name}.command" for name in names}
        if hooks := {name: last[key] for name, key in keys.items() if key in last}:
            found[event] = hooks
    return found


def take_over(tree: Repo, events: Collection[str], folder: Path) -> dict[str, str]:
    """Write scripts for our hooks to call. Gives settings that keep git from running them too."""
    settings = {}
    for event, hooks in commands(tree, events).items():
        lines = ""
        for name, command in hooks.items():
            with_arguments = shlex.quote(f'{command} "$@"')
            lines += f'run sh -c {with_arguments} {shlex.quote(name)} "$@"\n'
            settings[f"hook.{name}.enabled"] = "false"
        write_executable(folder / event, _SCRIPT.format(commands=lines))
    return settings
