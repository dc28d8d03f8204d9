"""What there is to say about a range."""

from typing import NamedTuple

from gsd_git.store.evidence import GateResult


class Finding(NamedTuple):
    # docs/ci.md lists the kinds.
    kind: str
    text: str
    path: str | None = None
    # Counted from 1, in the file as the head has it.
    line: int | None = None
    commit: str | None = None
    plan: str | None = None
    # The end of what a command printed.
    output: str = ""


class Report(NamedTuple):
    # The merge base. None if the range is the whole history.
    base: str | None
    head: str
    commits: int
    failures: list[Finding]
    notes: list[Finding]
    # With each one's plan.
    verified: list[tuple[str, GateResult]]
