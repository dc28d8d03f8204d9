"""What a person found on trying a phase: GSD 1's UAT, and GSD 2's ASSESSMENT."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gsd_git.planning.verdicts import words
from gsd_git.planning.verdicts.report import Report, entries, is_before, is_open, text_of, unknown
from gsd_git.planning.verdicts.verification import failures
from gsd_git.wording import one_line

_RESULT = re.compile(r"(?i)[\s*_-]{0,9}result[*_]*:[*_ ]*(.*)")
_UNDER_WAY = ("testing", "partial", "pending", "in", "draft", "blocked", "paused", "skipped")


class Trial(NamedTuple):
    path: str
    when: str
    failed: Sequence[str] = ()
    untried: Sequence[str] = ()
    # Why its own word cannot be relied on.
    flaw: str = ""
    has_passed: bool = False


def read_uat(report: Report) -> Trial:
    trial = Trial(report.path, report.time("updated", "last_updated", "date", "started"))
    if report.flaw:
        return _without_approved(report, trial._replace(flaw=report.flaw))
    stated = report.status()
    word = words.status_word(stated)
    results = _results(report)
    issues = [name for name, result in results if _has_failed(result)]
    gaps = entries(report.under("gaps"))
    gaps = [gap for gap in gaps if "truth" in gap or "status" in gap]
    failed = [text_of(gap) for gap in gaps if is_open(gap)]
    # A test keeps its result once its gap is closed.
    if not failed and word not in ("resolved", "fixed"):
        failed = issues[len(gaps) :] or ([] if gaps else failures(report))
    untried = [name for name, result in results if words.status_word(result) in _UNDER_WAY[:-1]]
    flaw = ""
    if word in _UNDER_WAY:
        untried = untried or ([] if failed else [f"its status is still `{stated}`"])
    elif word == "diagnosed" or _has_failed(stated):
        failed = failed or ([] if gaps else [f"its status is `{stated}`"])
    elif stated and not words.says_done(stated) and not failed:
        flaw = unknown(stated)
    has_a_pass = any(words.says_settled(result) for _, result in results)
    has_passed = has_a_pass if results else words.says_done(stated)
    has_passed &= not (failed or untried or flaw)
    return _without_approved(report, Trial(*trial[:2], failed, untried, flaw, has_passed))


def _has_failed(result: str) -> bool:
    word = words.status_word(result)
    return word in ("issue", "issues", "gaps") or (word != "blocked" and words.says_failed(result))


def _results(report: Report) -> list[tuple[str, str]]:
    document, name, found = report.document, "a test", []
    for number in document.prose:
        line = document.lines[number]
        if line.startswith("#"):
            name = one_line(re.sub(r"^#+ *(\d+\. *)?", "", line))
        elif number not in report.front.span and (result := _RESULT.match(line)):
            found.append((name, result[1]))
    return found


def read_assessment(report: Report) -> Trial:
    """The same name serves for a look at the roadmap, which says nothing of the slice."""
    trial = Trial(report.path, report.time("date"))
    stated = report.status("verdict")
    if report.flaw:
        trial = trial._replace(flaw=report.flaw)
    elif words.says_failed(stated):
        trial = trial._replace(failed=failures(report) or [f"its verdict is `{stated}`"])
    elif words.says_passed(stated):
        trial = trial._replace(failed=failures(report), has_passed=not failures(report))
    elif "verdict" in report.front and not stated.startswith("roadmap"):
        trial = trial._replace(untried=[unknown(stated)])
    return _without_approved(report, trial)


def _without_approved(report: Report, trial: Trial) -> Trial:
    """An approval covers what it lists, until the tests are run again."""
    approved_on = report.time("approved_by_person")
    if not approved_on or is_before(approved_on, trial.when):
        return trial
    approved = set(report.front.sentences("approved"))
    return trial._replace(
        failed=[text for text in trial.failed if text not in approved],
        untried=[text for text in trial.untried if text not in approved],
        flaw="" if trial.flaw in approved else trial.flaw,
    )
