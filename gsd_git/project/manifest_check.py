"""The workspace's check in WORKSPACE.md: the code block under `## Workspace check`."""

import re
from pathlib import Path

from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.planning.markdown.document import Document

_HEADING = regex(r"(?i) ?#{1,2} +workspace +checks?[\s:#]*$")
# Before the notes, nobody would write this but to give a check.
_NEAR_MISS = regex(r"(?i)[\s#*]{0,20}(workspace )?checks?[\s*]{0,20}(:|$)")
_FENCE = regex(r"( *)(`{3,}|~{3,})([^`]*)$")
_LATER_HEADINGS = ("## Member Repos", "## Status", "## Notes")
_HOW = (
    "Put the command between two lines of ``` under one heading `## Workspace check`. "
    "For no check, delete that section."
)


def section(command: str) -> str:
    """It is indented, so that upstream takes no line of it for a member's row."""
    longest = max(map(len, re.findall("`+", command)), default=0)
    fence = "`" * max(3, longest + 1)
    lines = (f"{fence}sh", *Document(command).lines, fence)
    return (
        "## Workspace check\n\n" + "".join(f"  {line}\n" if line else "\n" for line in lines) + "\n"
    )


def read_check(file: Path, document: Document) -> str | None:
    """Whatever leaves a doubt is an error, since work would otherwise land unchecked."""
    lines = document.lines
    notes = document.section("notes")
    for number, _ in document.matches(_NEAR_MISS, range(notes.line if notes else len(lines))):
        if not _HEADING.match(lines[number]):
            raise _error(file, number, "this is not how a check is given")
    headings = [number for number, line in enumerate(lines) if _HEADING.match(line)]
    if len(headings) > 1:
        raise _error(file, headings[1], "there is more than one check")
    if not headings or _is_commented_out(lines, headings[0]):
        return None
    start = headings[0]
    if start not in document.prose:
        raise _error(file, start, "the check is inside a code block or a comment")
    return _command(file, document, start)


def _command(file: Path, document: Document, start: int) -> str:
    lines = document.lines
    end = next((each.line for each in document.headings if each.line > start), len(lines))
    blocks = []
    number = start
    while (number := number + 1) < end:
        if lines[number].lstrip().startswith("<!--"):
            number = next((n for n in range(number, end) if "-->" in lines[n]), end)
        elif opening := _FENCE.match(lines[number]):
            blocks.append(_block(file, lines, number, opening))
            number += len(blocks[-1]) + 1
    if len(blocks) != 1:
        raise _error(file, start, f"the check has {len(blocks) or 'no'} code blocks, and needs one")
    command = "\n".join(blocks[0])
    if not command.strip() or "\0" in command:
        raise _error(file, start, "the check's code block holds no command")
    return command


def _is_commented_out(lines: list[str], number: int) -> bool:
    before, after = "\n".join(lines[:number]), "\n".join(lines[number:])
    return before.rfind("<!--") > before.rfind("-->") and "-->" in after


def _block(file: Path, lines: list[str], start: int, opening: re.Match[str]) -> list[str]:
    indent = re.compile(f" {{0,{len(opening[1])}}}")
    found: list[str] = []
    for line in lines[start + 1 :]:
        fence = _FENCE.match(line)
        if fence and fence[2].startswith(opening[2]) and not fence[3].strip():
            return found
        if line in _LATER_HEADINGS:
            break
        found.append(indent.sub("", line, count=1))
    raise _error(file, start, "the check's code block is never closed")


def _error(file: Path, number: int, cause: str) -> InputError:
    return InputError(f"{file}:{number + 1}: {cause}", _HOW)
