"""A landing's evidence as trailers, so that it travels with a push."""

import re
import textwrap
from collections.abc import Iterable

from gsd_git.git.log import Commit, read_log
from gsd_git.guards.commit_messages import LANDING, PLAN_FILE
from gsd_git.model import Plan, Progress
from gsd_git.project.context import Context
from gsd_git.store.evidence import Evidence, GateResult, Result
from gsd_git.wording import one_line

CHECK, NOTE = "GSD-Check", "GSD-Check-Note"
_SKIPPED = "skipped: "
_GATE = re.compile(rf"(\S+) ({'|'.join(Result)})(?:, (passed|failed) before)?: (.*)")
_LONGEST_VALUE = 600


def as_trailers(evidence: Evidence) -> list[str]:
    values = [(CHECK, f"{gate.name} {gate.verdict}: {gate.command}") for gate in evidence.gates]
    if evidence.skipped:
        values.append((CHECK, _SKIPPED + evidence.skipped))
    values += [(NOTE, note) for note in evidence.notes]
    return [_folded(f"{key}: {one_line(value, _LONGEST_VALUE)}") for key, value in values]


def _folded(trailer: str) -> str:
    """Hooks such as commitlint refuse lines over 100 characters. Git joins these up again."""
    return textwrap.fill(trailer, 96, subsequent_indent=" ", break_on_hyphens=False)


def evidence_in(commit: Commit) -> Evidence | None:
    """None for a commit that says nothing of its check."""
    gates, skipped = [], None
    for value in commit.values(CHECK):
        if value.startswith(_SKIPPED):
            skipped = value.removeprefix(_SKIPPED)
        elif match := _GATE.fullmatch(value):
            name, result, before, command = match.groups()
            gates.append(
                GateResult(name, command, Result(result), Result(before) if before else None)
            )
    return Evidence(gates, skipped, commit.values(NOTE)) if gates or skipped else None


def recorded(
    context: Context, plans: Iterable[Plan], until: str | None = None
) -> dict[str, Evidence]:
    """By the path of each finished plan whose last landing, up to that commit, has any."""
    done = {plan.path for plan in plans if plan.progress is Progress.DONE}
    if not done:
        return {}
    latest: dict[str, Commit] = {}
    for commit in read_log(context.repo, f"--grep=^{LANDING}: ", until or context.tip()):
        for path in done.intersection(commit.values(PLAN_FILE)):
            latest.setdefault(path, commit)
    return {path: found for path, commit in latest.items() if (found := evidence_in(commit))}
