"""Shortening output without showing any part of a secret."""

from gsd_git.redaction import MARK, hidden
from gsd_git.wording import printable

_LONGEST_LINE = 300
# A shorter piece tells nothing, and would often match ordinary text.
_SHORTEST_PIECE = 4
# At the very end, which is seldom a cut. A key may well begin with `test`, as `npm test` ends.
_SHORTEST_LAST_PIECE = 8


def last_lines(text: str, most: int, characters: int) -> list[str]:
    """Secrets are hidden before anything is cut, since a part of one would not be recognised."""
    end = "\n".join(printable(text).strip("\n").splitlines()[-most:])
    lines: list[str] = []
    for line in reversed(_without_cut_secrets(end).splitlines()):
        line = _shortened(line.rstrip(), _LONGEST_LINE)
        if (characters := characters - len(line) - 1) < 0:
            break
        lines.insert(0, line)
    return lines


def sentence(text: str, limit: int = 600) -> str:
    """On one line."""
    return _shortened(" ".join(_without_cut_secrets(printable(text)).split()), limit)


def _shortened(line: str, limit: int) -> str:
    """The middle goes, since an error is as often at the end of a line as at its start."""
    if len(line) <= limit:
        return line
    return f"{line[: limit // 2]}…{line[-(limit // 2) + 1 :]}"


def _without_cut_secrets(text: str) -> str:
    """Text may have been cut before a value was known to be a secret: at an end, or at a `…`."""
    *parts, last = text.split("…")
    return "…".join(
        [*map(_with_hidden_edges, parts), _with_hidden_edges(last, _SHORTEST_LAST_PIECE)]
    )


def _with_hidden_edges(text: str, shortest_tail: int = _SHORTEST_PIECE) -> str:
    if len(text) < _SHORTEST_PIECE:
        return text
    head = tail = 0
    for value in hidden().values:
        for size in range(_SHORTEST_PIECE, min(len(value), len(text) + 1)):
            if size > head and text.startswith(value[-size:]):
                head = size
            if size > tail and size >= shortest_tail and text.endswith(value[:size]):
                tail = size
    return f"{MARK if head else ''}{text[head : len(text) - tail]}{MARK if tail else ''}"
