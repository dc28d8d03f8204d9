"""A unit's change, after its evidence."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from gsd_git.cli.pager import has_colour, page
from gsd_git.cli.render.outcomes import detail_lines, evidence_lines, outcome_json, with_reason
from gsd_git.errors import InputError
from gsd_git.git.run import git
from gsd_git.redaction import redacted
from gsd_git.reports.change import UnitChange
from gsd_git.wording import one_line, printable


def page_change(change: UnitChange, paths: Sequence[str] = (), *, stat: bool = False) -> None:
    options = ["--stat"] if stat else ["--stat", "--patch"]
    plain = _diff(change, paths, *options, "--color=never")
    text = _safe(plain)
    # Git's colours cannot be told from an agent's escapes, so only a harmless diff gets them.
    if text == plain and has_colour(change.repo):
        text = _diff(change, paths, *options, "--color=always")
    nothing = "It changes nothing there.\n" if paths else "It changes nothing.\n"
    page(change.repo, f"{_evidence(change)}\n\n{text or nothing}")


def change_json(change: UnitChange, paths: Sequence[str], *, stat: bool) -> dict[str, object]:
    counts = _diff(change, paths, "--numstat", "-z", "--no-renames").split("\0")[:-1]
    patch = ("--color=never", "--no-ext-diff")
    return {
        **outcome_json(change.outcome),
        "title": change.unit.title,
        "summary": change.gist,
        "waived": [{"command": each, "reason": why} for each, why in change.waived.items()],
        "files": [
            {"path": path, "added": _count(added), "removed": _count(removed)}
            for added, removed, path in (line.split("\t", 2) for line in counts)
        ],
        "diff": None if stat else _safe(_diff(change, paths, *patch)),
    }


def _count(text: str) -> int | None:
    """None for a binary file."""
    return int(text) if text.isdecimal() else None


def _evidence(change: UnitChange) -> str:
    outcome = change.outcome
    more = [
        ("job" if change.unit.step else "plan", one_line(change.unit.title)),
        ("says", one_line(change.gist, 400)),
        *(("waived", f"{one_line(command)}: {why}") for command, why in change.waived.items()),
    ]
    ways = [way for way in outcome.next if not way[0].startswith("git gsd diff ")]
    details = [f"  {line}" for line in detail_lines(outcome._replace(next=ways), more)]
    heading = with_reason(f"{outcome.id} {outcome.outcome}", outcome.reason)
    return printable("\n".join([heading, *evidence_lines(outcome), *details]))


def _diff(change: UnitChange, paths: Sequence[str], *options: str) -> str:
    repo = change.repo
    env = {**repo.object_env, "COLUMNS": str(shutil.get_terminal_size().columns)}
    folder = Path.cwd() if paths else repo.path
    done = git(folder, "diff", *options, change.old, change.new, "--", *paths, env=env, ok=None)
    if done.code:
        raise InputError(f"git diff failed: {done.err.strip()}")
    return done.out


def _safe(diff: str) -> str:
    """Control characters are spelt out and not dropped, since a reviewer has to see them."""
    pieces = redacted(diff).replace("\x1b", "^[").split("\r\n")
    return "\r\n".join(printable(piece.replace("\r", "^M")) for piece in pieces)
