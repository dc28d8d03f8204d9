"""Upstream's todos, and notes on debugging: one file each, outside any phase."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

from gsd_git.errors import InputError
from gsd_git.model import OpenItem
from gsd_git.planning.files import Files, encode, join, path_of, read_text
from gsd_git.planning.layout import Patch, PlanningRoot
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import new_frontmatter, one_line_value, set_key
from gsd_git.wording import as_markdown, listing, one_line, slugify

_LONGEST = 1000
_RESOLVED = ("resolved", "complete", "completed", "done", "fixed")
# Upstream's mark on what it was told to accept when it closed a milestone.
_ACCEPTED = "audit_acknowledged"


class Note:
    """A file that cannot be read is still listed, by its name."""

    def __init__(self, files: Files, path: str) -> None:
        self.path = path
        self.id = path.rpartition("/")[2][: -len(".md")]
        try:
            self.document = Document(read_text(files, path) or "")
        except InputError:
            self.document = Document("")
        self.front = Frontmatter(self.document, path)

    def value(self, key: str) -> str:
        """Without quotes it is taken as it stands, since it may hold a `#` or a colon."""
        lines = self.front.lines_of(key)
        text = one_line_value(self.document, lines)
        if not text or self.document.lines[lines.start].rstrip().endswith(("'", '"')):
            text = re.sub(r"^[>|][-+]? ", "", " ".join(self.front.sentences(key)))
        return one_line(text, _LONGEST)

    @property
    def title(self) -> str:
        headings = (h.text for h in self.document.headings if h.level == 1)
        return self.value("title") or one_line(next(headings, self.id), _LONGEST)


class Todos(NamedTuple):
    """Workstreams share them, as they do upstream."""

    files: Files
    planning: PlanningRoot

    def _folder(self, name: str) -> str:
        return path_of(self.files, path_of(self.files, self.planning.home, "todos"), name)

    def pending(self) -> list[Note]:
        return _notes(self.files, self._folder("pending"))

    def done(self) -> list[Note]:
        folders = map(self._folder, ("done", "completed"))
        return [note for folder in folders for note in _notes(self.files, folder)]

    def find(self, name: str) -> Note:
        """The pending one with this id, or else the only one with it in its id or its title."""
        wanted, pending = name.lower().removesuffix(".md"), self.pending()
        found = [note for note in pending if wanted in (note.id.lower(), note.path.lower()[:-3])]
        if not found and any(note.id.lower() == wanted for note in self.done()):
            raise InputError(f"{name} is done already")
        if not found and wanted.strip():
            found = [note for note in pending if wanted in f"{note.id}\n{note.title}".lower()]
        if len(found) > 1:
            raise InputError(f"todo {name} is ambiguous: {listing(note.id for note in found)}")
        if not found:
            raise InputError(f"no pending todo is named {name}", "`git gsd todo list` lists them.")
        return found[0]

    def add(self, text: str, area: str, now: datetime) -> tuple[str, Patch]:
        """Also gives its id."""
        if same := next((note for note in self.pending() if note.title == text), None):
            return same.id, Patch(notes=["That is pending already, so nothing was added."])
        id = _free(
            f"{now.date()}-{slugify(text[:40]).lower() or 'todo'}", self.pending(), self.done()
        )
        front = new_frontmatter({"created": now, "title": text, "area": area, "files": []})
        content = f"{front}\n## Problem\n\n{as_markdown(text, _LONGEST)}\n\n## Solution\n\nTBD\n"
        return id, Patch({join(self._folder("pending"), f"{id}.md"): encode(content)})

    def complete(self, note: Note, today: date) -> Patch:
        path = join(self._folder("completed"), f"{_free(note.id, self.done())}.md")
        patch = Patch(moves={note.path: path})
        # Any other file moves as it is: its folder says that it is done.
        if note.front.span and note.front.closed:
            for key, value in (("completed", today), ("status", "completed")):
                set_key(note.document, Frontmatter(note.document, path), key, value)
            patch.files[path] = encode(note.document.text())
        return patch


def open_notes(files: Files, planning: PlanningRoot) -> Iterator[OpenItem]:
    """Unresolved debugging, then pending todos."""
    # Upstream keeps a workstream's debugging with the workstream, and we keep it at the top.
    for parent in dict.fromkeys((planning.root, planning.home)):
        for note in _notes(files, path_of(files, parent, "debug")):
            status = re.split(r"[^\w-]", note.value("status").lower())[0]
            # That file is upstream's index of the resolved ones.
            if status in _RESOLVED or note.id == "knowledge-base" or _ACCEPTED in note.front:
                continue
            text = f"{note.id} ({status or 'no status'})"
            yield OpenItem("debug", None, note.path, one_line(text))
    for note in Todos(files, planning).pending():
        if _ACCEPTED not in note.front:
            yield OpenItem("todo", None, note.path, note.title)


def _notes(files: Files, folder: str) -> list[Note]:
    return [
        Note(files, join(folder, name))
        for name, is_folder in sorted(files.names(folder).items())
        if not is_folder and name.lower().endswith(".md") and not name.startswith(".")
    ]


def _free(id: str, *groups: list[Note]) -> str:
    taken = {note.id.lower() for notes in groups for note in notes}
    choices = (id, *(f"{id}-{number}" for number in range(2, len(taken) + 2)))
    return next(choice for choice in choices if choice.lower() not in taken)
