"""What a code review, a security audit and an audit of the tests leave open.

Each gives lines of text, with whether they keep a milestone from being closed.
"""

import re
from collections.abc import Iterator

from gsd_git.planning.verdicts import words
from gsd_git.planning.verdicts.report import Report, is_before, is_struck_out, unknown
from gsd_git.wording import counted, one_line

Lines = Iterator[tuple[str, bool]]

_SEVERITIES = ("low", "medium", "high", "critical", "none")
_SECTION = r"\W*(?:{})s?(?: issues| findings)?\W*\d*\W*"


def findings(report: Report, fixes: Report | None) -> Lines:
    stated = report.status()
    if fixes and (fixes.flaw or is_before(fixes.time("fixed_at"), report.time("reviewed"))):
        fixes = None
    if words.status_word(stated) in ("resolved", "fixed", "skipped"):
        return
    if fixes and words.says_done(fixes.status()):
        return
    fixed = {text.partition(":")[0].strip() for text in fixes.points("fixed.*")} if fixes else set()

    def left(ids: str, name: str) -> tuple[list[str], int]:
        """Those that it names, and how many more it counts."""
        titles = [each.text for each in report.document.headings if re.match(ids, each.text)]
        named = titles or report.points(_SECTION.format(name))
        count = report.count(f"(?:{name})s?") or 0
        unfixed = (text for text in named if text.partition(":")[0].strip() not in fixed)
        return [one_line(t) for t in unfixed if not is_struck_out(t)], 0 if named else count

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
        yield ("it found issues", False) if is_known else (unknown(stated), bool(stated))


def threats(report: Report, block_on: str | None) -> Lines:
    document, stated = report.document, report.status()
    seen = 0
    for table in document.tables:
        names = document.columns(table)
        column = names.index("status") if "status" in names else -1
        for cells in map(document.cells, table.rows):
            said = cells[column] if -len(cells) <= column < len(cells) else ""
            if words.status_word(said) != "open" or is_struck_out(said):
                continue
            seen += 1
            severity = next((c for c in map(words.status_word, cells) if c in _SEVERITIES[:4]), "")
            is_blocking = _blocks(severity, block_on) if block_on else "non-block" not in said
            yield one_line(", ".join(cells[:column][:4])), is_blocking
    more = (report.count("threats_open") or 0) - seen
    if more > 0:
        yield counted(more, "open threat"), block_on != "none"
    elif not seen and stated != "secured" and not words.says_done(stated):
        text = "it has open threats" if "open" in stated else unknown(stated)
        yield text, stated not in ("", "draft") and block_on != "none"


def _blocks(severity: str, block_on: str) -> bool:
    """A threat that has not been rated may be of the worst kind."""
    return _SEVERITIES.index(severity or "critical") >= _SEVERITIES.index(block_on)


def untested(report: Report) -> Lines:
    stated = report.status()
    yield from ((text, False) for text in report.points("escalations?"))
    if report.value("nyquist_compliant").lower() == "false" or stated == "draft":
        yield "not every requirement is known to have a test", False
    elif stated and not words.says_done(stated):
        yield f"its status is `{stated}`", False
