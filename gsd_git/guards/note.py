"""The note that lets hooks/recall.sh add the next commit's trailers without starting Python."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from gsd_git.guards.scripts import SCRIPTS, assignments
from gsd_git.storage import replace_file


def leave(
    settings: Mapping[str, str], scope: str, home: Path, rivals: list[Path], since: float
) -> None:
    """`settings` rest on `home` and its `rivals` as of `since`; with a scope, on all within."""
    path, lead = os.environ.get("GSD_NOTE"), os.environ.get("GSD_NOTE_LEAD", "")
    watched = list(map(str, dict.fromkeys([home, *rivals])))
    if not path or bool(scope) != bool(lead) or scope not in lead or "\n" in "".join(watched):
        return
    facts = {
        "noted_key": os.environ["GSD_NOTE_KEY"],
        "noted_lead": lead,
        "noted_home": str(home),
        "noted_real_home": str(home.resolve()),
        "noted_present": "\n".join(filter(os.path.exists, watched)),
        "noted_absent": "\n".join(path for path in watched if not os.path.exists(path)),
        "noted_depth": "" if scope else "-maxdepth\n1",
        # An upgrade, or a new plugin, may give another answer.
        "noted_packages": "\n".join((*sys.path, str(SCRIPTS))),
    }
    replace_file(Path(path), os.fsencode(assignments({**facts, **settings})))
    # Some versions of `find`, and some file systems, compare whole seconds.
    os.utime(path, (since - 1, since - 1))
