"""The steps of an edit to the planning files, each written down before it is made."""

from collections.abc import Sequence
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from gsd_git.errors import GsdError
from gsd_git.planning.files import encode
from gsd_git.storage import read_json, write_json


class Action(StrEnum):
    MAKE_FOLDER = auto()
    MOVE = auto()
    WRITE = auto()
    STAGE = auto()


class EditStep(NamedTuple):
    action: Action
    # From the top of the checkout. A move has its source, and then its destination.
    paths: Sequence[str]
    # For a file that is written. None if it was not there.
    before: bytes | None = None
    after: bytes | None = None


class Edit(NamedTuple):
    command: str
    # The commit that the checkout was at.
    base: str
    steps: list[EditStep]


class EditLog:
    """It exists from an edit's first step until the edit is complete, or has been taken back."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def write(self, edit: Edit) -> None:
        steps = [(s.action, s.paths, _text(s.before), _text(s.after)) for s in edit.steps]
        write_json(self._file, {"command": edit.command, "base": edit.base, "steps": steps})

    def remove(self) -> None:
        self._file.unlink(missing_ok=True)

    def read(self) -> Edit | None:
        if not (values := read_json(self._file)):
            return None
        try:
            steps = [
                EditStep(Action(action), paths, _content(before), _content(after))
                for action, paths, before, after in values["steps"]
            ]
            return Edit(values["command"], values["base"], steps)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise GsdError(f"{self._file} is damaged", "Move it away.") from error


def _text(content: bytes | None) -> str | None:
    return None if content is None else content.decode(errors="surrogateescape")


def _content(text: str | None) -> bytes | None:
    return None if text is None else encode(text)
