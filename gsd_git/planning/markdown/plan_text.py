"""A plan's body: the text for its agent, and the paths that it names."""

import re
from collections.abc import Iterator, Sequence

_REMOVAL = re.compile(r"(?i)\b(delet|remov|drop|mov(e|ing)|renam|replac|rm\b)")
_WORD = re.compile(r"""[^\s`'"<>,;*|]+""")


def _blocks(text: str, tag: str) -> Iterator[tuple[int, int]]:
    """Where each `<tag>…</tag>` stands. Plans are not XML, so this only scans."""
    opening, closing = f"<{tag}>", f"</{tag}>"
    start = text.find(opening)
    while start >= 0 and (end := text.find(closing, start)) >= 0:
        # A tag that is only talked about has no end of its own.
        start = text.rfind(opening, start, end)
        yield start, end + len(closing)
        start = text.find(opening, end)


def without(text: str, *tags: str) -> str:
    for tag in tags:
        kept = []
        position = 0
        for start, end in _blocks(text, tag):
            kept.append(text[position:start])
            position = end
        text = "".join(kept) + text[position:]
    return text


def mentioned(text: str, paths: Sequence[str]) -> set[str]:
    """Paths named outside the lists of things to read, or whose folder is to be removed."""
    named: set[str] = set()
    folders: set[str] = set()
    text = without(text, "execution_context", "context", "read_first")
    for line in text.splitlines():
        words = {word.strip("()[]@:!?").rstrip(".") for word in _WORD.findall(line)}
        words = {word.removeprefix("./") for word in words | set(line.split("`")[1::2])}
        named |= words
        if _REMOVAL.search(line):
            folders |= {word.rstrip("/") + "/" for word in words if "/" in word.rstrip("*")}
    prefixes = tuple(folders)
    return {path for path in paths if path in named or path.startswith(prefixes)}
