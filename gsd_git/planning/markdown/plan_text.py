"""A plan's body: the text for its agent, its verify commands, and the paths that it names."""

import html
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


def _contents(text: str, tag: str) -> list[str]:
    return [text[start + len(tag) + 2 : end - len(tag) - 3] for start, end in _blocks(text, tag)]


def without(text: str, *tags: str) -> str:
    for tag in tags:
        kept = []
        position = 0
        for start, end in _blocks(text, tag):
            kept.append(text[position:start])
            position = end
        text = "".join(kept) + text[position:]
    return text


def verify_commands(text: str) -> list[str]:
    commands: list[str] = []
    for block in _contents(text, "verify"):
        for piece in _contents(block, "automated") or [without(block, "human-check")]:
            commands += re.findall(r"`([^`\n]+)`", piece) or piece.splitlines()
    return [html.unescape(command.strip()) for command in commands if command.strip()]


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


def tasks_without_verify(text: str) -> list[str]:
    """A plan with no tasks at all counts as one such."""
    tasks = [task.partition("</task>")[0] for task in re.split(r"<task[\s>]", text)[1:]]
    if not tasks:
        return ["any task"]
    return [
        f"task {number}"
        for number, task in enumerate(tasks, 1)
        if "checkpoint:" not in task.partition(">")[0] and not verify_commands(task)
    ]
