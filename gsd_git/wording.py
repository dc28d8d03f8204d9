"""Small helpers for the sentences that we show and commit."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime

from gsd_git.patterns import regex
from gsd_git.redaction import redacted

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_ESCAPE_SEQUENCE = regex(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
# Control characters, bidirectional overrides, and bytes that were not UTF-8.
_UNPRINTABLE = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_YES = regex(
    r"(?i)(y|yes|ok(ay)?|p|pass(ed|es)?|(it )?works|(looks )?(good|fine)|lgtm|approved?|"
    r"accept(ed)?|land( it)?|go ahead)[.!]*"
)
_TIME_UNITS = {"year": 31_557_600, "month": 2_629_800, "day": 86_400, "hour": 3600, "minute": 60}


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor, change its colours or set its title."""
    return redacted(_UNPRINTABLE.sub("\ufffd", _ESCAPE_SEQUENCE.sub("", text).replace("\r", "")))


def one_line(text: str, limit: int = 200) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def means_yes(answer: str) -> bool:
    """Only if that is all it says: "yes, but" asks for a change."""
    return bool(_YES.fullmatch(answer.strip()))


def listing(items: Iterable[str], most: int = 8) -> str:
    names = list(items)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def clock(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")


def dollars(amount: float | None) -> str:
    return "" if amount is None else f"${amount:.2f}"


def as_markdown(text: str, limit: int = 400) -> str:
    """One line that renders as itself, even in a heading or a table's cell."""
    line = re.sub(r"&(?=#?\w)|[<>]", lambda match: _ENTITIES[match[0]], one_line(text, limit))
    return re.sub(r"[\\`*\[\]|]|\b_|_\b", r"\\\g<0>", line)


def with_code_spans(text: str, limit: int = 400) -> str:
    """As `as_markdown`, but code spans, in which nothing is markup, stay code. Not for tables."""
    parts = re.split(r"( ?(?<!`)`[^`]+`(?!`) ?)", one_line(text, limit))
    # The split leaves the code spans at the odd positions.
    parts[::2] = [as_markdown(part, limit) for part in parts[::2]]
    return "".join(parts)


def from_markdown(text: str) -> str:
    text = re.sub(r"\\([\\`*\[\]|_])", r"\1", text)
    if "&" in text:
        import html

        return html.unescape(text)
    return text


def slugify(name: str) -> str:
    """For a folder's name. Accents are dropped, and other scripts are kept."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", redacted(name)))
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", plain)))[:60].strip("-")


def ago(seconds: float) -> str:
    for unit, size in _TIME_UNITS.items():
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "just now"


def beginning(text: str) -> str:
    """Of a request, for the name of its job."""
    return slugify(text).lower()[:40].strip("-") or "job"


def plain(text: str) -> str:
    """The same for two requests that differ only in how they were typed."""
    return " ".join(unicodedata.normalize("NFC", printable(text)).casefold().split()).rstrip(".")
