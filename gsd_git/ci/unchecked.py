"""What landed on less than a plain pass of its check."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from gsd_git.ci.commit_range import CommitRange
from gsd_git.ci.findings import Finding
from gsd_git.ci.messages import ACCEPTED, Messages
from gsd_git.ci.trees import Finished
from gsd_git.errors import InputError
from gsd_git.guards.commit_messages import NOTE, PLAN, PLAN_FILE, UNDOES
from gsd_git.landing.check_trailers import evidence_in
from gsd_git.landing.evidence import NO_TESTS
from gsd_git.planning.summaries import read_summary
from gsd_git.store.evidence import Evidence, Result

_NO_RECORD = "has no record of a check"


def recorded_doubts(messages: Messages) -> Iterator[Finding]:
    for record in reversed(messages.landings.values()):
        plan, path = (next(iter(record.values(key)), None) for key in (PLAN, PLAN_FILE))
        name = plan or (path or "").rpartition("/")[2] or f"commit {record.id[:12]}"
        name = f"the undoing of {name}" if record.values(UNDOES) else name
        evidence = evidence_in(record) or Evidence(notes=record.values(NOTE))
        for kind, text in _doubts(evidence):
            yield Finding(kind, f"{name}: {text}", path, commit=record.id, plan=plan)


def _doubts(evidence: Evidence) -> Iterator[tuple[str, str]]:
    if evidence.skipped or NO_TESTS in evidence.notes:
        yield "unchecked", f"it landed unchecked ({evidence.skipped or NO_TESTS})"
    for gate in evidence.gates:
        if gate.result in (Result.WAIVED, Result.FLAKY):
            # The note on it has the reason.
            lead = f"`{gate.command}` "
            notes = (note for note in evidence.notes if note.startswith(lead))
            yield gate.result.value, next(notes, f"{lead}is {gate.result}")
    for note in evidence.notes:
        if note.startswith(ACCEPTED):
            yield "accepted", f"it was accepted that {note.removeprefix(ACCEPTED)}"


def without_record(messages: Messages, finished: Sequence[Finished]) -> Iterator[Finding]:
    """Those that were finished by hand, or whose merge a rebase or a squash has dropped."""
    for each in finished:
        plan, record = each.plan, messages.landings.get(each.plan.path)
        if record and evidence_in(record) and not record.values(UNDOES):
            continue
        summary = each.where(plan.summary_path)
        yield Finding("unchecked", f"{plan.id} {_NO_RECORD}", summary, plan=plan.id)
        for command, why in waivers_of(each).items():
            yield Finding(
                "waived", f"{plan.id}: `{command}` is waived: {why}", summary, plan=plan.id
            )


def known_only_by_trailers(
    span: CommitRange, messages: Messages, listed: set[str]
) -> Iterator[Finding]:
    """Work whose summary is not here: it is outside git, or `ship --code-only` left it out."""
    landed = (record for record in messages.landings.values() if not record.values(UNDOES))
    seen = listed.union(*(record.values(PLAN) for record in landed))
    for commit in messages.commits:
        for id in commit.values(PLAN):
            if id not in seen and not span.is_only_planning(commit):
                seen.add(id)
                if not commit.values(UNDOES):
                    yield Finding("unchecked", f"{id} {_NO_RECORD}", commit=commit.id, plan=id)


def waivers_of(finished: Finished) -> Mapping[str, str]:
    with suppress(InputError):
        if summary := read_summary(finished.files, finished.plan.summary_path, in_full=True):
            return summary.waived
    return {}
