"""What an agent says about its own work, in either layout."""

import re
from contextlib import suppress

from gsd_git.errors import InputError
from gsd_git.model import Progress, Summary
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter, yaml_scalars
from gsd_git.wording import from_markdown, one_line

SKIPPED = ("superseded", "skipped")
_SUCCESS = {
    "complete", "completed", "done", "finished", "success", "successful", "succeeded", "ok",
    "pass", "passed", "verified", "resolved", "fixed", "implemented", "shipped", "✅", "✓", "✔",
}  # fmt: skip
_FILLERS = {"all", "already", "and", "fully", "successfully", "task", "tasks", "with", "deviations"}
_FAILURE = (
    r"(?:fail(?:ed|ure|ing|s)?|partial(?:ly)?|incomplete|unfinished|halted|paused|blocked|aborted"
    r"|(?:did )?not[ _-](?:completed?|done|finished|pass(?:ed)?))(?![a-z])"
)
_STARTS_WITH_FAILURE = re.compile(rf"(?i)[\W_]*{_FAILURE}(?![: ]*(?:0|none)\b)|\s*[❌✗]")
_COUNTS_FAILURES = re.compile(r"(?i)\W*(?:false|(?:\d+ \w+, ){0,3}[1-9]\d* (?:tests? )?failed)\b")
_VERDICT = re.compile(
    r"(?i)[\s#*_|-]{0,20}(?:\d+\. )?[❌✗⚠\ufe0f ]{0,4}"
    r"(?P<label>status|self[ _-]?check)(?: results?| status)?(?P<value>(?![a-z]).*)"
)
# Keys that only say whose summary it is.
_IDENTITY = ("phase", "plan", "id", "parent", "milestone")
_COMMIT_LINE = re.compile(r"(?i)[\s*_>-]*(commits?( ids?| hash(es)?)?[*_]*:|committed (as|in)\b)")
_COMMIT_ID = re.compile(r"(?<![\w/#.:@-])[0-9a-f]{7,40}(?![\w/-]|\.\w)")
_WAIVER_KEY = re.compile(r"""(?i)(\s*(-\s+)?)["']?(\w+)["']?:(?!\S)(.*)""")


def status_word(status: str | None) -> str:
    word = re.search(r"[a-z]+", (status or "").lower())
    return word[0] if word else ""


def read_summary(files: Files, path: str, *, in_full: bool = False) -> Summary | None:
    """`in_full` adds what only a landing needs."""
    text = read_text(files, path)
    if text is None:
        return None
    document = Document(text)
    front = Frontmatter(document, path)
    stated = one_line(front.text("status") or "", 80).lower()
    status = status_word(stated)
    is_blocked = status_word("".join(front.sentences("blocker_discovered"))) in ("true", "yes")
    failure = _stated_failure(document, front, stated)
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
        summary = Summary(status, flaw=failed_check or _doubt(document, front, stated))
    if in_full:
        commits, waived = _cited_commits(document, front), _waived(document, front)
        summary = summary._replace(cited_commits=commits, waived=waived)
    return summary._replace(found_blocker=is_blocked)


def _stated_failure(document: Document, front: Frontmatter, status: str) -> str:
    if _STARTS_WITH_FAILURE.match(status):
        return f"says that it is {status}"
    if _STARTS_WITH_FAILURE.match(" ".join(front.sentences("self_check"))):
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
        if not _STARTS_WITH_FAILURE.match(value) or number not in document.prose:
            continue
        if match["label"].lower() != "status":
            return "fails its self-check"
        # Further down, a status may be that of anything.
        if lines[number].startswith("## ") or number < first_section:
            return f"says that it is {one_line(value, 80).strip('*: ').lower()}"
    return ""


def _failed_verification(front: Frontmatter) -> str:
    result = " ".join(front.sentences("verification_result"))
    has_failed = _STARTS_WITH_FAILURE.match(result) or _COUNTS_FAILURES.match(result)
    return "says that its verification failed" if has_failed else ""


def _doubt(document: Document, front: Frontmatter, status: str) -> str:
    """Why a summary that admits no failure is still no evidence of success."""
    if status:
        # "3/3" is fine, and "1/3" is not.
        words = set(re.findall(r"[^\W_]+|[✅✓✔❌✗]", re.sub(r"\b(\d+)/\1\b", "", status)))
        is_success = words & _SUCCESS and words <= _SUCCESS | _FILLERS
        return "" if is_success else f"has the status `{status}`, and not `complete`"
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


def says_complete(cell: str) -> bool:
    return bool(re.match(r"(?i)\W*(complete|done|shipped)|\s*✅", cell))
