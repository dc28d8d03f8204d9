"""What a code review, a security audit and an audit of the tests leave open.

Each gives lines of text, with whether they keep a milestone from being closed.
"""

import re
from collections.abc import Iterator, Sequence

from gsd_git.model import Plan
from gsd_git.patterns import regex
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.verdicts import words
from gsd_git.planning.verdicts.kinds import PLANS_AUDITED, USUAL_BLOCK_ON
from gsd_git.planning.verdicts.report import Report, is_before, is_struck_out, labelled, unknown
from gsd_git.planning.verdicts.verification import has_fixes_since
from gsd_git.wording import counted, one_line

Lines = Iterator[tuple[str, bool]]

_SEVERITIES = ("low", "medium", "high", "critical", "none")
_ID = regex(r"\b(?:CR|BL|WR)-\d+")
# Not all that settles a gap: a finding that is "confirmed" is real.
_FIXED = regex(r"\W*(verified\W+)?(fixed|resolved|closed|accepted|waived)\b")
_SETTLED = regex(r"\W*(accepted|waived)\b|\W*(fixed|resolved)( (in|by) [^;]*|\W*)$")
_EARLIER = regex(r"(?i)(earlier|previous|prior|resolved|fixed) (findings|issues|review)")
_HANDLED = regex(r"(?i)\W*($|mitigated|transferred|n/a|not applicable)")
# A severity in the finding's own heading: "[CRITICAL] ...", "1. Critical: ...".
_RATED = r"(?i)\[(?:{0})\]\W*\w|\w\W*[\[(](?:{0})[\])]\W*$|^\d+\W+(?:{0})\W*: +(?!none|no |0)\w"
_SECTION = r"\W*(?:{})s?(?: issues| findings)?\W*\d*\W*"


def is_current(report: Report, done: Sequence[Plan], *, has_findings: bool) -> bool:
    """Whether it is about these plans' work, and not an earlier state of it."""
    if PLANS_AUDITED in report.front:
        return report.value(PLANS_AUDITED) == str(len(done))
    when = report.time("reviewed", "audited", "verified", "updated", "created")
    if has_findings:
        return not has_fixes_since(when, done)
    return report.status() != "draft" and not any(
        is_before(when, plan.completed_on) for plan in done
    )


def findings(report: Report, fixes: Report | None) -> Lines:
    stated, is_ours = report.status(), PLANS_AUDITED in report.front
    if words.status_word(stated) in ("resolved", "fixed", "skipped"):
        return
    if fixes and (fixes.flaw or fixes.status() == "stale" or _came_before(fixes, report)):
        fixes = None
    fixed = _fixed(fixes) if fixes else set()
    is_later = fixes and "" < report.time("reviewed") < fixes.time("fixed_at")
    if fixes and is_later and not fixed and words.says_done(fixes.status()):
        return

    def left(ids: str, name: str) -> tuple[list[str], int]:
        """Those that it names, and how many more it counts."""
        section = _SECTION.format(name)
        named = _headed(report, ids, name) or dict.fromkeys(report.points(section), True)
        count = report.count(f"(?:{name})s?") or 0
        unfixed = [text for text, is_open in named.items() if is_open and _id(text) not in fixed]
        # Our reviewer counts what it lists, so a heading that was not understood hides nothing.
        return unfixed, max(0, count - len(named)) if is_ours or not named else 0

    critical, more = left(r"(CR|BL)-\d", "critical|blocker")
    yield from ((text, True) for text in critical)
    if more:
        yield counted(more, "critical finding"), True
    warnings, unnamed = left(r"WR-\d", "warning")
    if warnings or unnamed:
        yield counted(len(warnings) + unnamed, "warning"), False
    if critical or more or warnings or unnamed or fixes or report.count("critical") is not None:
        return
    if words.one_of(stated, ("clean", "issues_found")) != "clean" and not words.says_done(stated):
        is_known = words.status_word(stated) == "issues"
        # Our reviewer is asked to rate each one, so one that it has not may be of the worst kind.
        is_unrated = is_ours and not report.points(_SECTION.format("info"))
        is_in_doubt = bool(stated or re.search(r"(?m)^\W*CRITICAL\b", report.document.text()))
        yield ("it found issues", is_unrated) if is_known else (unknown(stated), is_in_doubt)


def _came_before(fixes: Report, review: Report) -> bool:
    """Midnight is what an agent writes when it does not know the hour."""
    fixed, reviewed = fixes.time("fixed_at"), review.time("reviewed")
    return is_before(fixed, reviewed) if fixed[11:] in ("", "00:00") else fixed < reviewed


def _id(text: str) -> str:
    return match[0] if (match := _ID.match(text)) else text


def _fixed(fixes: Report) -> set[str]:
    named = set(map(_id, fixes.points("fixed.*")))
    if words.says_done(fixes.status()):
        named.update(_ID.findall(fixes.document.text()))
    return named - set(map(_id, fixes.points("skipped.*")))


def _headed(report: Report, ids: str, severity: str) -> dict[str, bool]:
    """The findings that have headings, each with whether it is open."""
    document, section = report.document, _SECTION.format(severity)
    headings = [each for each in document.headings if re.match(ids, each.text)]
    if not headings:
        titles = {line.lstrip("# ").strip() for line in report.under(section) if line[:1] == "#"}
        headings = [each for each in document.headings if each.text in titles]
    headings += [
        each for each in document.headings if re.search(_RATED.format(severity), each.text)
    ]
    is_ours = PLANS_AUDITED in report.front
    # What a review says of the one before is no finding. If it still holds, the count says so.
    past = [each.body for each in document.headings if _EARLIER.match(each.text)]
    if is_ours and report.count("critical") is not None:
        headings = [each for each in headings if not any(each.line in body for body in past)]
    found = {}
    for heading in headings:
        said = labelled((document.lines[n] for n in heading.body if n in document.prose), "status")
        if is_ours:  # It lists only what still holds, whatever words a title has.
            is_fixed = bool(_SETTLED.match(said))
        else:
            is_fixed = (
                bool(_FIXED.match(words.latest(said))) if said else is_struck_out(heading.text)
            )
        found[one_line(heading.text)] = not is_fixed
    return found


def threats(report: Report, block_on: str | None) -> Lines:
    document, stated = report.document, report.status()
    if PLANS_AUDITED in report.front:
        block_on = block_on or USUAL_BLOCK_ON
    seen = 0
    for table in document.tables:
        names = document.columns(table)
        column = names.index("status") if "status" in names else -1
        is_register = column >= 0 and any(re.search("threat|severity", name) for name in names)
        for cells in (_cells(document, row) for row in table.rows):
            said = words.latest(cells[column]) if -len(cells) <= column < len(cells) else ""
            is_open = words.status_word(said) == "open" or (
                column >= 0 and words.says_lacking(said)
            )
            is_unknown = is_register and not (words.says_settled(said) or _HANDLED.match(said))
            if not (is_open or is_unknown):
                continue
            seen += 1
            severity = _severity(names, cells)
            is_blocking = _blocks(severity, block_on) if block_on else "non-block" not in said
            yield one_line(", ".join(cells[:column][:4])), is_blocking
    more = (report.count("threats_open") or 0) - seen
    if more > 0:
        yield counted(more, "open threat"), block_on != "none"
    elif not seen and stated != "secured" and not words.says_done(stated):
        text = "it has open threats" if "open" in stated else unknown(stated)
        yield text, stated not in ("", "draft") and block_on != "none"


def _cells(document: Document, row: int) -> list[str]:
    """Agents forget to escape a `|` in a code span."""
    line = re.sub(
        r"`[^`]*`", lambda span: re.sub(r"(?<!\\)\|", r"\\|", span[0]), document.lines[row]
    )
    return Document(line).cells(0)


def _severity(names: Sequence[str], cells: Sequence[str]) -> str:
    """A threat's own words may begin with one, as "Low-privilege users" does."""
    rated = [cell for name, cell in zip(names, cells, strict=False) if "severity" in name]
    alone = [cell for cell in cells if re.fullmatch(r"\W*\w+\W*", cell)]
    said = map(words.status_word, rated or alone)
    return next((word for word in said if word in _SEVERITIES[:4]), "")


def _blocks(severity: str, block_on: str) -> bool:
    """A threat that has not been rated may be of the worst kind."""
    return _SEVERITIES.index(severity or "critical") >= _SEVERITIES.index(block_on)


def untested(report: Report) -> Lines:
    stated = report.status()
    # Our auditor escalates only a bug that a test has shown. Upstream's also lists manual checks.
    is_ours = PLANS_AUDITED in report.front
    yield from ((text, is_ours) for text in report.points("escalations?"))
    if report.value("nyquist_compliant").lower() == "false" or stated == "draft":
        yield "not every requirement is known to have a test", False
    elif stated and not words.says_done(stated):
        yield f"its status is `{stated}`", is_ours and words.says_failed(stated)
