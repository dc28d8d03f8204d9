"""A phase's VERIFICATION: what it comes to, once its gaps and checks are set against its status."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from gsd_git.model import Plan
from gsd_git.patterns import regex
from gsd_git.planning.requirement_ids import REQUIREMENT_ID, ids_in
from gsd_git.planning.verdicts import words
from gsd_git.planning.verdicts.report import Report, is_before, is_open, labelled, text_of, unknown
from gsd_git.wording import one_line

NO_STEPS = "a person has to verify it"
_OPTIONAL = regex(r"(?i)\W*optional\b|.*\((optional|non-blocking)\b")
_IS_ANSWERED = regex(
    r"(?i)^[*_ ]*(none|no)\b|\b(optional|recommended|approved|confirmed by)\b|\bno[nt][ -]block"
    r"|\b(result|status)\W*(pass|verified)"
)
_TELLS_OF_A_RUN = regex(r"(?i)^fail\w* [a-z]|expected|before")
_GIVES_A_REASON = regex(r"human|manual|defer|overrid|waive|behavio|n/a|applicable|scope")
_EXPLAINS_SCORE = ("human_verification", "behavior_unverified_items", "deferred", "overrides")


class Verification(NamedTuple):
    # One of `words.VERIFICATION`, or None with a `flaw`.
    status: str | None
    gaps: Sequence[str] = ()
    checks: Sequence[str] = ()
    flaw: str = ""


def read_verification(report: Report) -> Verification:
    stated = report.status()
    status = words.one_of(stated, words.VERIFICATION)
    is_approved = status == "passed" and bool(report.value("approved_by_person"))
    if is_approved and "approved" not in report.front:  # Release 0.1.0 listed nothing.
        return Verification(status)
    if stated == "stale":
        return Verification(None, flaw="is about work that has been undone")
    if (report.flaw and not is_approved) or status is None:
        return Verification(None, flaw=report.flaw or unknown(stated))
    approved = set(report.front.sentences("approved") if is_approved else ())
    left = ([text for text in each if text not in approved] for each in _gaps(report, status))
    gaps = next(filter(None, left), [])
    checks = [text for text in _checks(report) if text not in approved]
    if gaps or status == "gaps_found":
        return Verification("gaps_found", gaps or ["the verification found gaps"], checks)
    if checks or status == "human_needed":
        checks = checks or report.points("human verification.*") or [NO_STEPS]
        return Verification("human_needed", checks=checks)
    return Verification(status)


def to_approve(report: Report) -> list[str]:
    """All that stands against its status of `passed`."""
    return [*chain.from_iterable(_gaps(report, "passed")), *_checks(report)]


def _gaps(report: Report, status: str) -> Iterator[list[str]]:
    """Each place that may tell of them, the clearest first."""
    listed = report.listed("gaps") or report.listed("gaps_remaining")
    yield [text_of(each) for each in listed + report.listed("regressions") if is_open(each)]
    if not listed:
        yield report.points(r"(critical )?gaps( found| \(block.*)?")
    yield failures(report, with_partial=status == "gaps_found")
    if status != "passed":
        return
    score = report.value("score") or labelled(report.document.lines, "score")
    if _falls_short(score.lower()) and not any(map(report.listed, _EXPLAINS_SCORE)):
        yield [f"it says that it passed, with a score of {score}"]
    said = words.latest(report.status_in_body)
    if said.startswith(("gaps_found", "gaps found")) or words.says_failed(said):
        yield [f"it says that it passed, and also `{said}`"]


def failures(report: Report, *, with_partial: bool = False) -> list[str]:
    return [text for _, text in numbered_failures(report, with_partial=with_partial)]


def numbered_failures(report: Report, *, with_partial: bool = False) -> list[tuple[str, str]]:
    """Each with the first cell of its row."""

    def counts(row: list[str]) -> bool:
        """A request may be blocked by design, and a command may be meant to fail."""
        said = words.status_word(row[-1])
        if said == "blocked":
            return bool(ids_in(row[0]))
        return not said.startswith("partial") and not _TELLS_OF_A_RUN.search(row[-1])

    kept = (row for row in report.failed_rows if with_partial or counts(row))
    return [(row[0], one_line(": ".join(c for c in row if not c.isdigit()))) for row in kept]


def _checks(report: Report) -> list[str]:
    answers = ("human_verified", "human_approved", "human_verification_status")
    for answer in map(report.value, answers):
        if words.says_settled(answer) or re.match(r"(?i)true|yes|\d{4}-", answer):
            return []
    listed = report.listed("human_verification") or report.listed("behavior_unverified_items")
    if not listed and "human_verification" not in report.front:
        section = "human verification (required|needed)"
        if not any(map(_IS_ANSWERED.search, report.under(section))):
            listed = [{"text": text} for text in report.points(section)]
    return [
        text_of(each)
        for each in listed
        if is_open(each)
        and not words.says_done(text_of(each))
        and not _OPTIONAL.match(text_of(each))
        and each.get("optional") != "true"
        and "false" not in (each.get("blocking"), each.get("required"))
    ]


def _falls_short(score: str) -> bool:
    counts = re.match(r"(\d{1,6}) ?(?:/|of) ?(\d{1,6})", score)
    is_explained = _GIVES_A_REASON.search(score) and not re.search(r"[1-9] fail", score)
    return bool(counts and int(counts[1]) < int(counts[2])) and not is_explained


def is_outdated(report: Report, status: str | None, done: Sequence[Plan]) -> bool:
    """Whether plans have landed since it was written."""
    if seen := report.count("plans_verified"):
        return seen != len(done)
    lines = (report.document.lines[number] for number in report.front.lines_of("covered_files"))
    covered = set(re.split(r"""[\s/"',\[\]]""", " ".join(lines)))
    summaries = {plan.summary_path.rpartition("/")[2] for plan in done}
    if covered & summaries:
        return not summaries <= covered
    when = report.time("verified")
    if any(is_before(when, plan.completed_on) for plan in done):
        return True
    return status == "gaps_found" and has_fixes_since(when, done)


def has_fixes_since(when: str, done: Sequence[Plan]) -> bool:
    """Plans that close gaps come after the verdict that found them, unless dates say otherwise."""
    return any(plan.closes_gaps and not is_before(plan.completed_on, when) for plan in done)


def wanting(report: Report, gaps: Iterable[str], own: Iterable[str]) -> set[str]:
    """The requirements that it names as failed, or else `*`. `own` are those that plans cite."""
    document = report.document
    rows = [document.cells(number) for number in document.prose if "|" in document.lines[number]]
    failed = (row for row in rows if any(map(words.says_lacking, row[1:])))
    in_rows = (row[0] for row in failed if not any(map(words.says_settled, row[1:])))
    named = {id for cell in in_rows for id in ids_in(cell)}
    named.update(id for gap in gaps for id in REQUIREMENT_ID.findall(gap))
    # A gap's reason may name more, and may also name some that it says are fine.
    fine = {id for row in rows if any(map(words.says_settled, row[1:])) for id in ids_in(row[0])}
    reasons = " ".join(
        text for gap in report.listed("gaps") if is_open(gap) for text in gap.values()
    )
    named.update(set(REQUIREMENT_ID.findall(reasons)) - fine)
    # A decision or a criterion has an id too, but not of the same series.
    series = set(map(_series, own))
    return {id for id in named if not series or _series(id) in series} or {"*"}


def _series(id: str) -> str:
    return re.split(r"-?\d", id.lower())[0]
