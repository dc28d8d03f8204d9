"""The few words that mean success, and those that plainly mean failure. Any other is open."""

import re
from collections.abc import Sequence

from gsd_git.patterns import regex

# What a role may say: success first, then failure.
VERIFICATION = ("passed", "gaps_found", "human_needed")
VALIDATION = ("pass", "needs-remediation", "needs-attention")
MILESTONE_AUDIT = ("passed", "gaps_found", "tech_debt")
PLAN_REVIEW = ("passed", "issues_found")

_PASSED = {
    "pass", "passed", "verified", "validated", "approved", "satisfied", "ok",
    "success", "successful", "succeeded", "✅", "✓", "✔",
}  # fmt: skip
# These say that work is finished. A verification that is finished may still have failed.
_DONE = _PASSED | {
    "complete", "completed", "done", "finished", "resolved", "fixed", "implemented", "shipped",
}  # fmt: skip
_SETTLED = _DONE | {"closed", "accepted", "deferred", "overridden", "waived", "confirmed"}
_FILLERS = {
    "all", "already", "and", "fully", "successfully", "task", "tasks",
    "with", "minor", "deviation", "deviations", "note", "notes",
}  # fmt: skip
_WORD = regex(r"[^\W_]+|[✅✓✔❌✗]")
_FAILURE = (
    r"(?:fail(?:ed|ure|ing|s)?|partial(?:ly)?|incomplete|unfinished|halted|paused|blocked|aborted"
    r"|(?:did )?not[ _-](?:completed?|done|finished|pass(?:ed)?|met|satisfied))(?![a-z])"
)
_STARTS_WITH_FAILURE = regex(rf"(?i)[\W_]*{_FAILURE}(?![: ]*(?:0|none)\b)|[\s*]*[❌✗]")
# Of one thing that was checked. As the start of a sentence, these say nothing.
_LACKING = regex(
    r"(?i)[\W_]*(?:missing|stub|broken|orphaned|issue|gap|un(?:met|satisfied|mitigated|wired)"
    r"|needs[ _-]remediation|not[ _-](?:verified|wired|implemented))(?! ?[a-z])(?!.*(human|manual))"
)
_TICKED = regex(r"(?i)[\s*_`]*(?:\[x\]|[✅✓✔☑])|[^\w\[⬜☐❌✗]*_*\[?(?:completed?|done|shipped)\b")


def status_word(status: str | None) -> str:
    word = re.search(r"[a-z]+", (status or "").lower())
    return word[0] if word else ""


def _says_only(status: str, wanted: set[str]) -> bool:
    # "3/3" is fine, and "1/3" is not.
    status = re.sub(r"\(\s*(\d+)/\1\b[\w -]*\)|\b(\d+)/\2\b", "", status.lower())
    words = set(_WORD.findall(status))
    return bool(words & wanted) and words <= _DONE | _FILLERS


def says_done(status: str) -> bool:
    return _says_only(status, _DONE)


def says_passed(status: str) -> bool:
    return _says_only(status, _PASSED)


def says_failed(status: str) -> bool:
    return bool(_STARTS_WITH_FAILURE.match(status))


def says_lacking(status: str) -> bool:
    """Of one criterion or test, for which there are more words than for a whole piece of work."""
    return says_failed(status) or bool(_LACKING.match(status))


def latest(status: str) -> str:
    """What "FAILED → VERIFIED" has come to."""
    last = re.split("→|->|=>", status)[-1].strip()
    return last if says_settled(last) or says_lacking(last) else status


def says_settled(status: str) -> bool:
    """Of one gap or check, whose status often goes on to say how."""
    first = _WORD.search(status.lower())
    return bool(first and first[0] in _SETTLED)


def says_complete(cell: str) -> bool:
    """Of a cell in a roadmap's table."""
    return bool(_TICKED.match(cell))


def says_nothing(text: str) -> bool:
    """Of a list's only entry, such as "None found"."""
    pattern = (
        r"(?i)[\W_]*($|none\b(?! of)|(n/a|null|nothing|there (are|were) none)\W*$"
        r"|(there (are|were) )?no (bugs?|escalations?)( (was|were))?( found)?\W*$"
        r"|(there (are|were) )?no ((critical|blocking|major|new|open|or|and)[, /]+)*(\w+ )?"
        r"(gap|issue|finding|blocker|warning|problem|human))"
    )
    return bool(re.match(pattern, text))


def one_of(status: str, verdicts: Sequence[str]) -> str | None:
    """The verdict that it means, however it is spelt."""
    spelt = re.findall(r"[^\W_]+", status.lower())
    for verdict in verdicts:
        if spelt == re.split("[_-]", verdict):
            return verdict
    if says_passed(status):
        return verdicts[0]
    return verdicts[1] if says_failed(status) else None
