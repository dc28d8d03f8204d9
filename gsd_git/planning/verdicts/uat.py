"""What a person found on trying a phase: GSD 1's UAT, and GSD 2's ASSESSMENT."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gsd_git.patterns import regex
from gsd_git.planning.verdicts import words
from gsd_git.planning.verdicts.report import Report, entries, is_before, is_open, text_of, unknown
from gsd_git.planning.verdicts.verification import failures, numbered_failures
from gsd_git.wording import counted, from_markdown, one_line

# In a gap: how its reason begins, and the key for how many plans the phase had when it was seen.
REPORTED, PLANS_BEFORE = "User reported: ", "plans_before"
# The `uatType` of a slice's assessment whose steps are those of a UAT.md.
BY_A_PERSON = "guided"
# Begins the name of a step for a failure that had none.
RETRY = "Try again: "
# When a file that we did not start was last written. Our answers must not make its failures newer.
EARLIER_RUN = "earlier_run"
_RESULT = regex(r"(?i)[\s*_-]{0,9}result[*_]*:[*_ ]*(.*)")
_UNDER_WAY = ("testing", "partial", "pending", "in", "draft", "blocked", "paused", "skipped")
_NOT_TRIED = regex(r"(?i)\W*($|skip|n/a|await|untested|not (yet )?(tested|run|applicable))")
_COUNT = regex(r"(?i)[*_ -]{0,9}issues[*_]*:[*_ ]*(\d{1,6})\b")


class Trial(NamedTuple):
    path: str
    when: str
    failed: Sequence[str] = ()
    untried: Sequence[str] = ()
    # Why its own word cannot be relied on.
    flaw: str = ""
    has_passed: bool = False
    # For each failure that we recorded: how many plans the phase had then.
    plans_before: Mapping[str, int] = {}
    # When the others were seen.
    failed_on: str = ""


def read_uat(report: Report) -> Trial:
    trial = Trial(report.path, report.last_run)
    if report.flaw:
        return _without_approved(report, trial._replace(flaw=report.flaw))
    stated = report.status()
    word = words.status_word(stated)
    results = _results(report)
    issues = [(number, name) for number, name, result in results if is_an_issue(result)]
    issues = issues or numbered_failures(report)
    gaps = _gaps(report)
    if word in ("resolved", "fixed"):
        failed = [_text_of(gap) for gap in gaps if "status" in gap and is_open(gap)]
    else:
        failed = [_text_of(gap) for gap in gaps if is_open(gap)] + _without_a_gap(issues, gaps)
        count = next((int(match[1]) for _, match in report.document.matches(_COUNT)), 0)
        if not failed and count > max(len(issues), len(gaps)):
            failed = [f"it counts {counted(count, 'issue')}"]
    retried = {_letters(name) for _, name, said in results if words.says_settled(said)}
    failed = [text for text in dict.fromkeys(failed) if _letters(RETRY + text) not in retried]
    untried = [name for _, name, said in results if words.status_word(said) in _UNDER_WAY[:-1]]
    flaw = ""
    if word in _UNDER_WAY:
        skipped = [f"skipped: {name}" for _, name, said in results if said.startswith("skip")]
        untried = untried or skipped or ([] if failed else [f"its status is still `{stated}`"])
    elif word == "diagnosed" or _has_failed(stated):
        failed = failed or ([] if gaps else [f"its status is `{stated}`"])
    elif stated and not words.says_done(stated) and not failed:
        flaw = unknown(stated)
    has_a_pass = any(words.says_settled(result) for *_, result in results)
    has_passed = has_a_pass if results else words.says_done(stated)
    has_passed &= not (failed or untried or flaw)
    counted_gaps = (gap for gap in gaps if re.fullmatch(r"[0-9]{1,6}", gap.get(PLANS_BEFORE, "")))
    plans_before = {_text_of(gap): int(gap[PLANS_BEFORE]) for gap in counted_gaps}
    failed_on = report.time(EARLIER_RUN) or trial.when
    trial = Trial(*trial[:2], failed, untried, flaw, has_passed, plans_before, failed_on)
    return _without_approved(report, trial)


def _letters(text: str) -> str:
    """The same for a text that has been escaped, or cut short."""
    return "".join(re.findall(r"[^\W_]", from_markdown(text)))[:100]


def unquoted(value: str) -> str:
    """Text that only begins with a quotation stays as it is."""
    with suppress(ValueError):
        if value.startswith('"'):
            return str(json.loads(value))
    if re.fullmatch(r"'(?:[^']|'')*'", value):
        return value[1:-1].replace("''", "'")
    return value


def _text_of(gap: dict[str, str]) -> str:
    """For a gap that we recorded, the person's own words say the most."""
    if PLANS_BEFORE not in gap:
        return text_of(gap)
    said = gap.get("reason", "").removeprefix(REPORTED)
    said = re.sub(r"\\(.|$)", lambda match: match[1] or '"', said)
    return one_line(f"step {gap.get('test')}: {said}")


def _gaps(report: Report) -> list[dict[str, str]]:
    """After "No gaps were found", a bullet that is only text is a note."""
    lines = report.under("gaps")
    has_none = any(
        words.says_nothing(line) for line in lines[:3] if line.startswith(("No", "**No"))
    )
    return [gap for gap in entries(lines) if "truth" in gap or "status" in gap or not has_none]


def _has_failed(result: str) -> bool:
    word = words.status_word(result)
    return word in ("issue", "issues", "gaps") or (word != "blocked" and words.says_lacking(result))


def is_an_issue(result: str) -> bool:
    is_untried = words.status_word(result) in _UNDER_WAY or _NOT_TRIED.match(result)
    return _has_failed(result) or not (is_untried or words.says_settled(result))


def _without_a_gap(issues: Sequence[tuple[str, str]], gaps: Sequence[dict[str, str]]) -> list[str]:
    """A test keeps its result once its gap is closed, so the gap speaks for it."""
    tests = [re.findall(r"\d+", gap.get("test", "")) for gap in gaps]
    numbers = {number for each in tests for number in each}
    # A gap that gives no test's number is taken to be about the first that has none.
    return [name for number, name in issues if number not in numbers][tests.count([]) :]


def _results(report: Report) -> list[tuple[str, str, str]]:
    """Each test's number, name and result. What the person reported is part of the name."""
    document, test, name = report.document, "", "a test"
    found: list[tuple[str, str, str]] = []
    for number in document.prose:
        line = document.lines[number]
        if heading := re.match(r"(?i)#+ *(?:(?:test )?(\d+)[.:] *)?(.*)", line):
            test, name = heading[1] or str(len(found) + 1), one_line(heading[2]) or "a test"
        elif number not in report.front.span and (result := _RESULT.match(line)):
            found.append((test, name, words.latest(result[1])))
        elif found and found[-1][1] == name and line.startswith("reported:"):
            said = line.removeprefix("reported:").strip("\"'|> ")
            found[-1] = (test, one_line(f"{name}: {said}").rstrip(":"), found[-1][2])
    return found


def read_assessment(report: Report) -> Trial:
    """The same name serves for a look at the roadmap, which says nothing of the slice."""
    if report.value("uatType") == BY_A_PERSON:
        return read_uat(report)
    trial = Trial(report.path, report.last_run, failed_on=report.last_run)
    stated = report.status("verdict")
    if report.flaw:
        trial = trial._replace(flaw=report.flaw)
    elif words.says_lacking(stated):
        trial = trial._replace(failed=failures(report) or [f"its verdict is `{stated}`"])
    elif words.says_passed(stated):
        trial = trial._replace(failed=failures(report), has_passed=not failures(report))
    elif "verdict" in report.front and not stated.startswith("roadmap"):
        trial = trial._replace(untried=[unknown(stated)])
    return _without_approved(report, trial)


def _without_approved(report: Report, trial: Trial) -> Trial:
    """An approval covers what it lists, until the tests are run again."""
    approved_on = report.time("approved_by_person")
    is_same_run = report.time("approved_run") in ("", trial.when)
    if not approved_on or is_before(approved_on, trial.when) or not is_same_run:
        return trial
    approved = set(report.front.sentences("approved"))
    return trial._replace(
        failed=[text for text in trial.failed if text not in approved],
        untried=[text for text in trial.untried if text not in approved],
        flaw="" if trial.flaw in approved else trial.flaw,
    )
