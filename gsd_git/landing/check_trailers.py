"""A landing's evidence as trailers, so that it travels with a push."""

import textwrap
from collections.abc import Iterable

from gsd_git.git.log import Commit
from gsd_git.guards.commit_messages import (
    CHECK,
    LANDED,
    LANDED_CHECK,
    LANDED_NOTE,
    LANDING,
    NOTE,
)
from gsd_git.guards.quoted_trailers import Block
from gsd_git.model import Plan, Progress
from gsd_git.patterns import regex
from gsd_git.project.context import Context
from gsd_git.project.history import history_of
from gsd_git.store.evidence import Evidence, GateResult, Result
from gsd_git.wording import one_line

_SKIPPED = "skipped: "
_GATE = regex(rf"(\S+) ({'|'.join(Result)})(?:, (passed|failed) before)?: (.*)")
_LONGEST_VALUE = 600


def as_trailers(evidence: Evidence, check: str = CHECK, note: str = NOTE) -> list[str]:
    values = [(check, f"{gate.name} {gate.verdict}: {gate.command}") for gate in evidence.gates]
    if evidence.skipped:
        values.append((check, _SKIPPED + evidence.skipped))
    values += [(note, text) for text in evidence.notes]
    return [_folded(f"{key}: {one_line(value, _LONGEST_VALUE)}") for key, value in values]


def as_state_trailers(key: str, commits: int, evidence: Evidence) -> list[str]:
    """A rebase drops the merge, so the state commit says it all again."""
    landed = f"{LANDED}: {commits} {one_line(key, 4096)}"
    return [landed, *as_trailers(evidence, LANDED_CHECK, LANDED_NOTE)]


def _folded(trailer: str) -> str:
    """Hooks such as commitlint refuse lines over 100 characters. Git joins these up again."""
    return textwrap.fill(trailer, 96, subsequent_indent=" ", break_on_hyphens=False)


def evidence_in(commit: Commit) -> Evidence | None:
    """None for a commit that says nothing of its check."""
    return _evidence(commit.values(CHECK), commit.values(NOTE))


def evidence_among(blocks: Iterable[Block]) -> Evidence | None:
    """Only what a landing wrote counts, and not an agent's own commit."""
    for block in blocks:
        for mark, check, note in ((LANDING, CHECK, NOTE), (LANDED, LANDED_CHECK, LANDED_NOTE)):
            if mark in block and check in block:
                return _evidence(block[check], block.get(note, []))
    return None


def _evidence(checks: list[str], notes: list[str]) -> Evidence | None:
    gates, skipped = [], None
    for value in checks:
        if value.startswith(_SKIPPED):
            skipped = value.removeprefix(_SKIPPED)
        elif match := _GATE.fullmatch(value):
            name, result, before, command = match.groups()
            gates.append(
                GateResult(name, command, Result(result), Result(before) if before else None)
            )
    return Evidence(gates, skipped, notes) if gates or skipped else None


def recorded(
    context: Context, plans: Iterable[Plan], until: str | None = None
) -> dict[str, Evidence]:
    """By the path of each finished plan whose last landing, up to that commit, has any."""
    found = {}
    for plan in (each for each in plans if each.progress is Progress.DONE):
        landed = history_of(context, until).of_plan(plan)
        if landed and (evidence := evidence_among(landed.blocks)):
            found[plan.path] = evidence
    return found
