"""Reading and setting single frontmatter values."""

import json
import re
from collections.abc import Mapping

from gsd_git.planning.files import Files, read_text
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter


def stated(files: Files, path: str | None, key: str) -> str:
    return Frontmatter(Document(read_text(files, path) or ""), path or "").text(key) or ""


def stamped(text: str, values: Mapping[str, str | list[str]]) -> str:
    document = Document(text)
    for key, value in values.items():
        set_key(document, Frontmatter(document, "its output"), key, value)
    return document.text()


def set_key(document: Document, front: Frontmatter, key: str, value: str | list[str]) -> None:
    front.require_closed()
    is_plain = isinstance(value, str) and re.fullmatch(
        r"[A-Za-z][\w-]*-\d+|[a-z]+_[a-z]+|passed|stale|unchecked|superseded|skipped|complete|true|[1-9]\d{0,3}",
        value,
    )
    line = f"{key}: {value if is_plain else json.dumps(value, ensure_ascii=False)}"
    if span := front.lines_of(key):
        document.delete([n for n in span[1:] if document.lines[n].strip()[:1] not in ("", "#")])
        old = document.lines[span.start]
        document.lines[span.start] = old[: len(old) - len(old.lstrip())] + line
    elif front.span:
        document.insert(front.span.stop - 1, [line])
    else:
        document.insert(0, ["---", line, "---", ""])
