"""What an agent says about its own work, in either layout."""

import re

from gsd_git.model import Progress, Summary
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.wording import from_markdown, one_line

SKIPPED = ("superseded", "skipped")
HALTED = ("halted", "paused", "blocked")
_COMMIT_LINE = re.compile(r"(?i)[\s*_>-]*(commits?( ids?| hash(es)?)?[*_]*:|committed (as|in)\b)")
_COMMIT_ID = re.compile(r"(?<![\w/#.:@-])[0-9a-f]{7,40}(?![\w/-]|\.\w)")


def status_word(status: str | None) -> str:
    word = re.search(r"[a-z]+", (status or "").lower())
    return word[0] if word else ""


def read_summary(files: Files, path: str, *, with_commits: bool = False) -> Summary | None:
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
    commits = _cited_commits(document, front) if with_commits else ()
    said = [
        sentence for key in ("reason", "blocker", "blocked_by") for sentence in front.sentences(key)
    ]
    reason = one_line(" ".join(said) or gist(text)) if progress is Progress.HALTED else ""
    return Summary(status, progress, commits, is_blocked, reason)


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


def says_complete(cell: str) -> bool:
    return bool(re.match(r"(?i)\W*(complete|done|shipped)|\s*✅", cell))
