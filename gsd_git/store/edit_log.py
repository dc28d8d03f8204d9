"""The steps of an edit to the planning files, each written down before it is made."""

from collections.abc import Sequence
from enum import StrEnum, auto
from itertools import count, takewhile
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
    """It exists from an edit's first step until the edit is complete, or has been taken back.

    Each step has a file, so that an edit of thousands is not written again for every one.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._head = folder, folder / "edit.json"

    def add_last_step(self, edit: Edit) -> None:
        number, step = len(edit.steps) - 1, edit.steps[-1]
        if not number:
            self.remove()
            write_json(self._head, {"command": edit.command, "base": edit.base})
        contents = {"before": _text(step.before), "after": _text(step.after)}
        write_json(self._file_of(number), {"action": step.action, "paths": step.paths, **contents})

    def remove_step(self, number: int) -> None:
        self._file_of(number).unlink(missing_ok=True)

    def remove(self) -> None:
        import shutil

        self._head.unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    def read(self) -> Edit | None:
        if not (head := read_json(self._head)):
            return None
        saved = takewhile(bool, (read_json(self._file_of(number)) or {} for number in count()))
        try:
            steps = [
                EditStep(
                    Action(s["action"]), s["paths"], _content(s["before"]), _content(s["after"])
                )
                for s in saved
            ]
            return Edit(head["command"], head["base"], steps)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise GsdError(f"{self._folder} is damaged", "Move it away.") from error

    def _file_of(self, number: int) -> Path:
        return self._folder / f"{number}.json"


def _text(content: bytes | None) -> str | None:
    return None if content is None else content.decode(errors="surrogateescape")


def _content(text: str | None) -> bytes | None:
    return None if text is None else encode(text)
