"""What a plan that has stopped at a checkpoint asks of the person."""

import re
from itertools import pairwise
from textwrap import dedent

from gsd_git.patterns import regex
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter

_ASKS = regex(
    r"(?im)[?？؟](?!\w)|\b(checkpoint|questions?|awaiting|please|confirm|approve|decide|choose)\b"
)
# Headings of the sections in which a summary reports on its work.
_REPORTS = regex(
    r"(?i)\W*(task commits|commits|files|deviations|performance|accomplishments|self.check|"
    r"verification|decisions made|notes for later|what happened|diagnostics)"
)
_REPORTING_KEY = regex(
    r"(?i)(status|phase|plan|id|parent|milestone|subsystem|tags|requires|provides|affects|"
    r"duration|completed|commits|waived|(key|tech|patterns|requirements)[\w-]*|\w+_discovered):"
)
_TASK = regex(r"""(?i)<task\s[^>]{0,200}type=["']checkpoint:[^>]{0,200}>""")
_TAG = regex(r"(?m)^[ \t]*<([\w-]{1,40})(?: [^<>\n]{0,200})?>|</[\w-]{1,40}>[ \t]*$")


def question_in(summary: str, plan: str, answered: int) -> str:
    """It may be anywhere in the summary, so only what plainly reports on the work is left out.

    If the summary puts no question, the plan's next checkpoint task comes before it.
    """
    document = Document(summary)
    lines, front = document.lines, Frontmatter(document, "").span
    keys = [number for number in front if re.match(r"[\w\"']|---", lines[number])]
    headings = {heading.line for heading in document.headings if heading.line >= front.stop}
    starts = sorted({0, *keys, front.stop, *headings, len(lines)})
    kept = []
    for start, end in pairwise(starts):
        part = "\n".join(lines[start:end])
        reports = _REPORTING_KEY if start in front else _REPORTS
        is_report = reports.match(part) and (start in front or start in headings)
        if part.strip("-\n ") and (_ASKS.search(part) or not is_report):
            kept.append(part)
    text = "\n".join(kept).strip()
    # A heading or a mention of the checkpoint does not yet say what is wanted.
    if re.search(r"[?？؟](?!\w)", text):
        return text
    return f"{task_in(plan, answered)}\n\n{text}".strip()


def answers_needed(plan: str) -> int:
    return max(len(_TASK.findall(plan)), 1)


def begins_with_a_trial(plan: str) -> bool:
    """Whether its first checkpoint has the person try the work, which has to exist by then."""
    first = _TASK.search(plan)
    return bool(first and "human-verify" in first[0].lower())


def task_in(plan: str, answered: int) -> str:
    """The next checkpoint task as plain text, if the plan has any."""
    starts = [match.end() for match in _TASK.finditer(plan)]
    if not starts:
        return ""
    body = plan[starts[min(answered, len(starts) - 1)] :].partition("</task>")[0]
    body = dedent(body.replace("\r", ""))
    plain = _TAG.sub(lambda tag: f"{tag[1]}: " if tag[1] else "", body)
    lines = [line.rstrip() for line in plain.splitlines() if line.strip()]
    return "\n".join(["The plan's checkpoint:", *lines])
