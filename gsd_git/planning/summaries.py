"""What an agent says about its own work, in either layout."""

import re
from contextlib import suppress

from gsd_git.errors import InputError
from gsd_git.model import Progress, Summary
from gsd_git.patterns import regex
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter, yaml_scalars
from gsd_git.planning.verdicts.report import Report
from gsd_git.planning.verdicts.words import says_done, says_failed, status_word
from gsd_git.wording import from_markdown, one_line

SKIPPED = ("superseded", "skipped")
_COUNTS_FAILURES = regex(r"(?i)\W*(?:false|(?:\d+ \w+, ){0,3}[1-9]\d* (?:tests? )?failed)\b")
_VERDICT = regex(
    r"(?i)[\s#*_|-]{0,20}(?:\d+\. )?[❌✗⚠\ufe0f ]{0,4}"
    r"(?P<label>status|self[ _-]?check)(?: results?| status)?(?P<value>(?![a-z]).*)"
)
# Keys that only say whose summary it is.
_IDENTITY = ("phase", "plan", "id", "parent", "milestone")
_FAILED_TITLE = regex(r"\bFAILED\b|(?i:\b(verification failed|not complete)\W*$)")
_COMMIT_LINE = regex(r"(?i)[\s*_>-]*(commits?( ids?| hash(es)?)?[*_]*:|committed (as|in)\b)")
_COMMIT_ID = regex(r"(?<![\w/#.:@-])[0-9a-f]{7,40}(?![\w/-]|\.\w)")
_WAIVER_KEY = regex(r"""(?i)(\s*(-\s+)?)["']?(\w+)["']?:(?!\S)(.*)""")


def read_summary(files: Files, path: str, *, in_full: bool = False) -> Summary | None:
    """`in_full` adds what only a landing needs."""
    text = read_text(files, path)
    if text is None:
        return None
    report = Report(text, path)
    document, front = report.document, report.front
    stated = one_line(front.text("status") or "", 80).lower()
    status = status_word(stated)
    is_blocked = status_word("".join(front.sentences("blocker_discovered"))) in ("true", "yes")
    failure = report.flaw if report.is_stub else _stated_failure(document, front, stated)
    failed_check = _failed_verification(front)
    if status in SKIPPED:
        summary = Summary(status, Progress.SKIPPED, flaw=f"says that it is {status}")
    # A task that found a blocker has often failed for that. It stays done, to be planned around.
    elif failure or (failed_check and not is_blocked):
        keys = ("reason", "blocker", "blocked_by")
        said = " ".join(sentence for key in keys for sentence in front.sentences(key))
        reason = one_line(said or gist(text))
        summary = Summary(status, Progress.HALTED, reason=reason, flaw=failure or failed_check)
    else:
        summary = Summary(
            status, flaw=failed_check or report.flaw or _doubt(document, front, stated)
        )
    return summary._replace(
        found_blocker=is_blocked,
        cited_commits=_cited_commits(document, front) if in_full else (),
        waived=_waived(document, front) if "waived" in front else {},
        completed_on=report.time("completed", "completed_at", "completed_date")[:10],
    )


def why_not_closed(files: Files, path: str) -> str:
    """Why a slice's or a milestone's summary closes nothing. Empty if it does close it."""
    report = Report.at(files, path)
    if report.value("closed_by_person") and says_done(report.status()):
        return ""
    if report.flaw:
        return report.flaw
    if says_failed(report.value("verdict")) or report.value("verdict").startswith("needs"):
        return f"has the verdict `{report.value('verdict')}`"
    if _FAILED_TITLE.search(report.title):
        return "says that it failed"
    try:
        summary = read_summary(files, path)
    except InputError as error:
        return f"cannot be read: {error.message}"
    return summary.flaw if summary and summary.progress is not Progress.SKIPPED else ""


def _stated_failure(document: Document, front: Frontmatter, status: str) -> str:
    if says_failed(status):
        return f"says that it is {status}"
    if says_failed(" ".join(front.sentences("self_check"))):
        return "fails its self-check"
    lines = document.lines
    first_section = next((n for n, line in enumerate(lines) if line.startswith("##")), len(lines))
    for number in range(front.span.stop, len(lines)):
        if not (match := _VERDICT.match(lines[number])):
            continue
        is_heading = lines[number].startswith("#")
        value = match["value"].strip("*_:| ")
        if not value:
            value = next(filter(str.strip, lines[number + 1 : number + 4]), "")
        elif not is_heading and re.match(r" [a-z]+ [a-z]", match["value"]):
            continue  # A sentence, such as "Self-check failed at first".
        if not says_failed(value) or number not in document.prose:
            continue
        if match["label"].lower() != "status":
            return "fails its self-check"
        # Further down, a status may be that of anything.
        if lines[number].startswith("## ") or number < first_section:
            return f"says that it is {one_line(value, 80).strip('*: ').lower()}"
    return ""


def _failed_verification(front: Frontmatter) -> str:
    result = " ".join(front.sentences("verification_result"))
    has_failed = says_failed(result) or _COUNTS_FAILURES.match(result)
    return "says that its verification failed" if has_failed else ""


def _doubt(document: Document, front: Frontmatter, status: str) -> str:
    """Why a summary that admits no failure is still no evidence of success."""
    if status:
        return "" if says_done(status) else f"has the status `{status}`, and not `complete`"
    identity = {number for key in _IDENTITY for number in front.lines_of(key)}
    for number, line in enumerate(document.lines):
        if number in front.span:
            line = "" if number in identity else line.rpartition(":")[2].replace("null", "")
        if line.strip(" \t\x0b\x0c\xa0\u200b-.#[]{}~'\"") and not line.lstrip().startswith("<!--"):
            return ""
    return "is empty"


def gist(text: str) -> str:
    """A summary's one bold sentence, or else its first line of prose."""
    document = Document(text)
    start = Frontmatter(document, "").span.stop
    lines = [document.lines[n].strip() for n in document.prose if n >= start]
    prose = [
        line for line in lines if line and line.lstrip("*")[:1] not in "#|" and line.strip("-")
    ]
    if not prose:
        return ""
    bold = (line for line in prose[:3] if re.fullmatch(r"\*\*[^*].*\*\*", line))
    line = next(bold, prose[0])
    return re.sub(r"(?i)^one-liner: *", "", line.lstrip(">- ").replace("**", ""))


def first_sentence(text: str) -> str:
    """Its gist, for a document whose paragraphs may be long, and wrapped."""
    line = gist(text)
    rest = "\n".join(Document(text).lines).partition(line)[2] if line else ""
    paragraph = re.split(r"\n(?:\s*\n|[#|*-])|\*\*\n", line + rest, maxsplit=1)[0]
    return re.split(r"(?<=[.!?])\s", paragraph, maxsplit=1)[0]


def goal_in(brief: str) -> str:
    match = re.search(r"(?im)^\W*(?:Goal|After this)\**:\** *(.+)", brief)
    return from_markdown(match[1]) if match else ""


def _cited_commits(document: Document, front: Frontmatter) -> tuple[str, ...]:
    """Ids where a summary lists its own commits. Hex elsewhere may be anything."""
    numbers = set(front.lines_of("commits"))
    numbers.update(number for number, _ in document.matches(_COMMIT_LINE))
    for heading in document.headings:
        if heading.level > 1 and re.search(r"(?i)\bcommits\b", heading.text):
            numbers.update(heading.body)
    found = (_COMMIT_ID.search(document.lines[number]) for number in sorted(numbers))
    # Eight digits and more are a date or a count.
    ids = (match[0] for match in found if match and not re.fullmatch(r"\d{8,39}", match[0]))
    return tuple(dict.fromkeys(ids))


def _waived(document: Document, front: Frontmatter) -> dict[str, str]:
    """Read line by line, since YAML would trip over a command's colons and cut it at a `#`."""
    entries: list[dict[str, list[str]]] = []
    value: list[str] = []
    column = 0
    for number in front.lines_of("waived")[1:]:
        line = document.lines[number].expandtabs(2)
        key = _WAIVER_KEY.match(line)
        if key and (not entries or len(key[1]) <= column or (key[2] and key.start(2) < column)):
            if key[2] or not entries or key[3].lower() in entries[-1]:
                entries.append({})
            column, value = len(key[1]), [key[4].strip()]
            entries[-1][key[3].lower()] = value
        elif line[: column + 1].isspace():
            value.append(line)
    found = [{key: _loose_value(lines) for key, lines in each.items()} for each in entries]
    pairs = [(each.get("command"), each.get("reason")) for each in found or _in_braces(front)]
    return {
        command: one_line(reason, 400)
        for command, reason in pairs
        if isinstance(command, str) and isinstance(reason, str) and command and _is_reason(reason)
    }


def _in_braces(front: Frontmatter) -> list[dict[str, str]]:
    try:
        value = front.nested("waived")
    except InputError:
        return []
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)
    ]


def _loose_value(lines: list[str]) -> str:
    text = " ".join(line.strip() for line in lines).strip()
    if text.startswith(("'", '"', "|", ">")):
        with suppress(ValueError):
            return "".join(yaml_scalars("\n".join(lines)))
    is_wrapped = text[:1] in "'\"`" and text[1:].find(text[:1]) == len(text) - 2
    return text[1:-1] if is_wrapped else text


def _is_reason(text: str) -> bool:
    return bool(re.search(r"\w", text)) and not re.match(r"(?i)# |(null|none|n/a)$", text)
