"""The note that lets hooks/recall.sh add the next commit's trailers without starting Python."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from gsd_git.guards.scripts import SCRIPTS, assignments
from gsd_git.storage import replace_file


def leave(
    settings: Mapping[str, str], scope: str, home: Path, other_homes: list[Path], since: float
) -> None:
    """`settings` hold until `home`, or a folder that could take its place, changes after `since`.

    With a scope, a change at any depth counts.
    """
    path = os.environ.get("GSD_NOTE")
    lead = os.environ.get("GSD_NOTE_LEAD", "")
    shell_saw_scope = scope in lead if scope else not lead
    watched = [str(folder) for folder in dict.fromkeys([home, *other_homes])]
    if not path or not shell_saw_scope or any("\n" in folder for folder in watched):
        return
    facts = {
        "noted_key": os.environ["GSD_NOTE_KEY"],
        "noted_lead": lead,
        "noted_home": str(home),
        "noted_real_home": str(home.resolve()),
        "noted_present": "\n".join(folder for folder in watched if os.path.exists(folder)),
        "noted_absent": "\n".join(folder for folder in watched if not os.path.exists(folder)),
        "noted_depth": "" if scope else "-maxdepth\n1",
        # An upgrade, or a new plugin, may give another answer.
        "noted_packages": "\n".join((*sys.path, str(SCRIPTS))),
    }
    replace_file(Path(path), os.fsencode(assignments({**facts, **settings})))
    # Some versions of `find`, and some file systems, compare whole seconds.
    os.utime(path, (since - 1, since - 1))
