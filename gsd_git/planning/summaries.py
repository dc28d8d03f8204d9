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
HALTED = ("halted", "paused", "blocked")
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
    status = status_word(front.text("status"))
    progress = Progress.DONE
    if status in HALTED:
        progress = Progress.HALTED
    elif status in SKIPPED:
        progress = Progress.SKIPPED
    is_blocked = status_word("".join(front.sentences("blocker_discovered"))) in ("true", "yes")
    commits = _cited_commits(document, front) if in_full else ()
    said = [
        sentence for key in ("reason", "blocker", "blocked_by") for sentence in front.sentences(key)
    ]
    reason = one_line(" ".join(said) or gist(text)) if progress is Progress.HALTED else ""
    waived = _waived(document, front) if in_full else {}
    return Summary(status, progress, commits, is_blocked, reason, waived)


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
