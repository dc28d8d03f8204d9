"""The tagged blocks of a plan's body."""

from collections.abc import Iterator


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
