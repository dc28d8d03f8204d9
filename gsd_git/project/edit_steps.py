"""Changing planning files in steps that can be taken back, after an error or after a kill."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

from gsd_git.git.repo import Repo
from gsd_git.paths import PathSet
from gsd_git.project.context import Context
from gsd_git.project.locks import state_locked
from gsd_git.storage import replace_file, unused_name
from gsd_git.store.edit_log import Action, Edit, EditLog, EditStep
from gsd_git.store.store import Store
from gsd_git.wording import listing


class Editor:
    """If its `with` block fails, every step is taken back. With a log, also after a kill."""

    def __init__(self, repo: Repo, log: tuple[EditLog, Edit] | None = None) -> None:
        self._repo, self._root, self._log = repo, repo.path, log
        self._steps = log[1].steps if log else []
        stamp = f"{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"
        self.rescued = Store(repo.common_dir).rescued / stamp
        # What somebody else had changed by the time that it was taken back.
        self.set_aside: list[str] = []

    @classmethod
    def logged(cls, context: Context, command: str) -> "Editor":
        return cls(context.repo, (context.store.edit_log, Edit(command, context.tip(), [])))

    def __enter__(self) -> "Editor":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if error:
            self.take_back()
        elif self._log:
            self._log[0].remove()

    def move(self, source: str, destination: str | None) -> None:
        """With no destination it is rescued, beside any earlier file from the same path."""
        new = self._root / destination if destination else unused_name(self.rescued / source)
        self._make_parents(new)
        self._note(EditStep(Action.MOVE, (source, self._name_of(new))))
        shutil.move(self._root / source, new)
        _remove_if_empty((self._root / source).parent)

    def write(self, path: str, content: bytes, *, keeps_copy: bool) -> None:
        file = self._root / path
        self._make_parents(file)
        before = _content_of(file)
        if keeps_copy and before is not None:
            replace_file(unused_name(self.rescued / path), before)
        self._note(EditStep(Action.WRITE, (path,), before, content))
        replace_file(file, content)

    def stage(self, new_paths: Sequence[str]) -> None:
        self._note(EditStep(Action.STAGE, new_paths))
        # Only files that were tracked before they moved can be ignored ones.
        self._repo.with_paths("add", "--intent-to-add", "--force", paths=new_paths)

    def take_back(self) -> None:
        """Last step first. One that cannot be taken back does not stop the others."""
        with ExitStack() as stack:
            for number in range(len(self._steps)):
                stack.callback(self._take_back_step, number)
        if self._log:
            self._log[0].remove()

    def _take_back_step(self, number: int) -> None:
        self._reverse(self._steps[number])
        # The log has no gaps, so it keeps the steps before one that could not be taken back.
        if self._log and number == len(self._steps) - 1:
            self._log[0].remove_step(number)
            self._steps.pop()

    def _make_parents(self, path: Path) -> None:
        for folder in reversed(path.parents):
            if not folder.exists():
                self._note(EditStep(Action.MAKE_FOLDER, (self._name_of(folder),)))
                folder.mkdir()

    def _name_of(self, path: Path) -> str:
        return str(path.relative_to(self._root) if path.is_relative_to(self._root) else path)

    def _note(self, step: EditStep) -> None:
        self._steps.append(step)
        if self._log:
            self._log[0].add_last_step(self._log[1])

    def _reverse(self, step: EditStep) -> None:
        """The step may never have been made, and the person may have changed its files since."""
        files = [self._root / path for path in step.paths]
        if step.action is Action.STAGE:
            staged = self._repo.tracked(step.paths) if step.paths else []
            self._repo.with_paths("rm", "-q", "--cached", "--force", paths=staged)
        elif step.action is Action.MAKE_FOLDER:
            _remove_if_empty(files[0])
        elif step.action is Action.WRITE:
            self._write_back(step, files[0])
        elif os.path.lexists(files[1]) and not os.path.lexists(files[0]):
            files[0].parent.mkdir(parents=True, exist_ok=True)
            shutil.move(files[1], files[0])
        elif os.path.lexists(files[1]) and not files[1].is_relative_to(self.rescued.parent):
            shutil.move(files[1], self._place_for(step.paths[1]))

    def _write_back(self, step: EditStep, file: Path) -> None:
        if (now := _content_of(file)) == step.before:
            return
        if now is not None and now != step.after:
            replace_file(self._place_for(step.paths[0]), now)
        if step.before is None:
            file.unlink()
        else:
            replace_file(file, step.before)

    def _place_for(self, path: str) -> Path:
        self.set_aside.append(path)
        (self.rescued / path).parent.mkdir(parents=True, exist_ok=True)
        return unused_name(self.rescued / path)


def take_back_cut_off_edit(context: Context) -> Iterator[str]:
    """Unless it got as far as its commit. Gives lines for the person."""
    log, repo = context.store.edit_log, context.repo
    if not (edit := log.read()):
        return
    steps = (step for step in edit.steps if step.action is not Action.MAKE_FOLDER)
    touched = PathSet(path for step in steps for path in step.paths)
    if any(change.path in touched for change in repo.objects.changes(edit.base, context.tip())):
        log.remove()
        return
    editor = Editor(repo, (log, edit))
    with state_locked(context):
        editor.take_back()
    context.files.refresh()
    yield f"`{edit.command}` was cut off, so the changes that it had made were taken back"
    if paths := dict.fromkeys(editor.set_aside):
        yield f"{listing(paths)} had changed meanwhile, and that is kept in {editor.rescued}"


def _content_of(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
