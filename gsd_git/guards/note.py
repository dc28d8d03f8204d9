"""The note that lets hooks/recall.sh add the next commit's trailers without starting Python."""

import os
import shlex
import subprocess
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from gsd_git.guards.scripts import SCRIPTS, assignments
from gsd_git.storage import replace_file


class Grounds(NamedTuple):
    """All that an answer rests on, besides what recall.sh puts in its key."""

    # Of a folder, only the names in it count. Of a file, the text. Either may be absent.
    paths: Collection[Path]
    variables: Collection[str] = ()
    # The terminal's choice of workstream, whose age counts too.
    pointer: Path | None = None
    needs_terminal: bool = False
    # One of the files, of which only the lines with one of these words count, in any letter case.
    in_part: tuple[Path, Collection[str]] | None = None


def is_wanted(scope: str) -> bool:
    """Whether recall.sh asked for one, and saw this scope in the subject."""
    lead = os.environ.get("GSD_NOTE_LEAD", "")
    return "GSD_NOTE" in os.environ and (scope in lead if scope else not lead)


def leave(
    answers: Mapping[str, Mapping[str, str]], owned: Collection[str], grounds: Grounds, since: float
) -> None:
    """`answers` are thread.sh's settings by scope, this commit's first.

    Python began to read at `since`. A commit of one of the `owned` paths always needs it.
    """
    paths = sorted(map(str, {*grounds.paths, *filter(None, [grounds.pointer])}))
    if any("\n" in path for path in (*paths, *owned)):
        return
    absent = [path for path in paths if not os.path.exists(path)]
    searched, words = grounds.in_part or ("", ())
    watched = {
        "noted_folders": "\n".join(filter(os.path.isdir, paths)),
        "noted_files": "\n".join(p for p in paths if os.path.isfile(p) and p != str(searched)),
        "noted_absent": "\n".join(absent),
        "noted_variables": "\n".join(grounds.variables),
        "noted_terminal": "1" if grounds.needs_terminal else "",
        "noted_searched": str(searched),
        "noted_words": "\n".join(words),
    }
    script = f"{assignments(watched)}. {shlex.quote(str(SCRIPTS / 'recall.sh'))} && gsd_fingerprint"
    taken = subprocess.run(["sh"], input=os.fsencode(script), capture_output=True)
    # The fingerprint must be that of what Python read.
    there = filter(os.path.exists, {*paths, *map(os.path.dirname, absent)})
    if taken.returncode or any(os.stat(path).st_ctime >= since for path in there):
        return
    facts = {
        "noted_key": os.environ["GSD_NOTE_KEY"],
        "noted_fingerprint": os.fsdecode(taken.stdout).rstrip("\n"),
        "noted_owned": "\n".join(owned),
        # An upgrade, or a new plugin, may give another answer.
        "noted_older": "\n".join((*sys.path, str(SCRIPTS), str(grounds.pointer or ""))),
    }
    leads = [os.environ["GSD_NOTE_LEAD"], *(f"type({scope}" for scope in list(answers)[1:])]
    cases = "".join(
        f"{shlex.quote(lead)})\n{assignments(settings)};;\n"
        for lead, settings in zip(leads, answers.values(), strict=True)
    )
    text = f"{assignments(watched | facts)}case $lead in\n{cases}*) false ;;\nesac\n"
    path = Path(os.environ["GSD_NOTE"])
    replace_file(path, os.fsencode(text))
    # Some shells, and some file systems, compare whole seconds.
    os.utime(path, (since - 1, since - 1))
