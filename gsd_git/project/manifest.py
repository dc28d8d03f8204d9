"""WORKSPACE.md.

Upstream counts every table row in the file as a member, and reads only cells without spaces. So
our status is a list, and a space in a cell is written as a character reference.
"""

import html
import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.planning.markdown.document import Document
from gsd_git.project import manifest_check
from gsd_git.storage import data_folder, digest, locked, replace_file

NAME = "WORKSPACE.md"
_LARGEST = 4 * 1024 * 1024
_STATUS_HEADING = "## Status"
_STATUS_LINE = regex(r"(?P<label>- \*\*[^*]*\*\*: )(?P<status>.*) \(updated [\d: -]+\)")
_NEW = """\
# Workspace: {name}

Created: {today}
Strategy: {strategy}

## Member Repos

| Repo | Source | Branch | Strategy |
|------|--------|--------|----------|
{rows}
{check}## Notes
"""


class NoManifest(InputError):
    """Other projects have files of that name."""


@dataclass(frozen=True)
class Member:
    name: str
    source: str
    branch: str
    strategy: str


@dataclass(frozen=True)
class Workspace:
    name: str
    path: Path
    strategy: str
    members: tuple[Member, ...]
    # A shell command that every landing has to pass, in the folder that holds the members.
    check: str | None = None

    def folder(self, member: Member) -> Path:
        return self.path / member.name

    def spelled(self, written: str) -> str:
        """A member's name as the manifest has it, whatever its letter case."""
        return self._spellings.get(written) or self._spellings.get(_plain(written), written)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        names = [member.name for member in self.members]
        return {_plain(name): name for name in names} | {name: name for name in names}


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _text(folder: Path) -> str:
    file = folder / NAME
    if file.stat().st_size > _LARGEST:
        raise InputError(f"{file} is larger than the limit of {_LARGEST >> 20} MiB")
    return file.read_bytes().decode(errors="surrogateescape")


def read(folder: Path) -> Workspace:
    text = _text(folder)
    return _with_check(_parse(folder, text), text)


def is_in(folder: Path) -> bool:
    """Even a broken one."""
    try:
        return (folder / NAME).is_file() and bool(_parse(folder, _text(folder)))
    except InputError as error:
        return not isinstance(error, NoManifest)


def workspace_of(checkout: Path) -> Workspace | None:
    """By the file beside it. That is an error if it is broken, and may be this checkout's."""
    text = _text(checkout.parent)
    try:
        workspace = _parse(checkout.parent, text)
    except NoManifest:
        return None
    is_member = any(member.name == checkout.name for member in workspace.members)
    return _with_check(workspace, text) if is_member else None


def _with_check(workspace: Workspace, text: str) -> Workspace:
    check = manifest_check.read_check(workspace.path / NAME, Document(text))
    return replace(workspace, check=check)


def _parse(folder: Path, text: str) -> Workspace:
    text = text.removeprefix("\ufeff")
    if "# Workspace:" not in text and "# Workspace:" in text.replace("\0", ""):
        raise InputError(f"{folder / NAME} is not UTF-8", "Save it as UTF-8.")
    title = re.search(r"(?im)^# Workspace: *(\S.*)", text)
    strategy = re.search(r"(?im)^Strategy: *(\w+)", text)
    error = InputError if title and strategy else NoManifest
    members: list[Member] = []
    header: list[str] | None = None
    for line in text.splitlines():
        cells = [_unescape(cell) for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))]
        if header is None and {"repo", "source"} <= {cell.lower() for cell in cells}:
            header = [cell.lower() for cell in cells]
        elif header and "|" not in line:
            break
        elif header and line.strip(" |:-"):
            row = dict(zip(header, cells, strict=False))
            columns = ("repo", "source", "branch", "strategy")
            members.append(Member(*(row.get(column, "") for column in columns)))
    if header is None:
        raise error(f"{folder / NAME} has no table of members (Repo, Source, Branch, Strategy)")
    for member in members:
        if member.name in ("", ".", "..") or re.search("[/\0]", member.name):
            raise error(
                f"{folder / NAME}: {member.name!r} is not the name of a folder in the workspace"
            )
    name = _unescape(title[1]) if title else folder.name
    return Workspace(name, folder, strategy[1].lower() if strategy else "unknown", tuple(members))


def _escape(cell: str) -> str:
    return re.sub(r"[\s&|<>`*\[\]\\]", lambda match: f"&#{ord(match[0])};", cell)


def _unescape(cell: str) -> str:
    plain = cell.strip().strip("`").replace("\\|", "|")
    return re.sub(r"&#\d{1,6};", lambda match: html.unescape(match[0]), plain)


def write_new(workspace: Workspace, today: date) -> None:
    rows = "".join(_row(member) for member in workspace.members)
    check = manifest_check.section(workspace.check) if workspace.check else ""
    text = _NEW.format(
        name=workspace.name, today=today, strategy=workspace.strategy, rows=rows, check=check
    )
    replace_file(workspace.path / NAME, os.fsencode(text))


def _row(member: Member) -> str:
    cells = (member.name, member.source, member.branch, member.strategy)
    return f"| {' | '.join(_escape(cell) for cell in cells)} |\n"


def set_status(workspace: Workspace, describe: Callable[[str, str], str | None]) -> None:
    """`describe` gets a member's name and status, and gives the new one in Markdown, if any."""
    folder = workspace.path
    with locked(data_folder() / "locks" / digest(str(folder.resolve()))):
        old = _statuses(Document(_text(folder)))
        new = {}
        for member in workspace.members:
            label = f"- **{_escape(member.name)}**: "
            before = old[label][1]["status"] if label in old else ""
            if (status := describe(member.name, before)) and status != before:
                new[label] = f"{label}{status} (updated {datetime.now():%F %H:%M})"
        if new:
            document = Document(_text(folder))  # A person may have saved it meanwhile.
            _set_lines(document, new)
            replace_file(folder / NAME, document.text().encode(errors="surrogateescape"))


def _statuses(document: Document) -> dict[str, tuple[int, re.Match[str]]]:
    """By the label that each begins with."""
    found = {}
    if _STATUS_HEADING in document.lines:
        for number in range(document.lines.index(_STATUS_HEADING) + 1, len(document.lines)):
            if document.lines[number].startswith("#"):
                break
            if match := _STATUS_LINE.match(document.lines[number]):
                found[match["label"]] = number, match
    return found


def _set_lines(document: Document, new: Mapping[str, str]) -> None:
    lines = document.lines
    if _STATUS_HEADING not in lines:
        at = lines.index("## Notes") if "## Notes" in lines else len(lines)
        document.insert(at, [*([""] if lines[at - 1] else []), _STATUS_HEADING, "", ""])
    old = _statuses(document)
    for label in new.keys() & old.keys():
        number, match = old[label]
        # What a person has added at the end of the line stays.
        lines[number] = new[label] + lines[number][match.end() :]
    last = max((number for number, _ in old.values()), default=lines.index(_STATUS_HEADING) + 1)
    document.insert(min(last + 1, len(lines)), [new[label] for label in new if label not in old])
