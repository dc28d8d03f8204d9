"""One copy of each install that can move, for every worktree to copy from.

It is made in a folder that has only the manifests, so none of the project's code has a part in it.
"""

import json
import mmap
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

from gsd_git.checks.detect.folder import table
from gsd_git.checks.detect.installs import SETTINGS, Install, without_scripts
from gsd_git.errors import GsdError
from gsd_git.git.copying import copy_on_write
from gsd_git.paths import PathSet, lineage
from gsd_git.patterns import regex
from gsd_git.planning.files import join
from gsd_git.process import Ended
from gsd_git.project.context import Context
from gsd_git.storage import digest, read_json, write_json
from gsd_git.worktrees.installed import Stamps, remove, stamps_of
from gsd_git.worktrees.location import INSTALLS, worktree_folder

# Runs a command for the shell in a folder.
Shell = Callable[[str, Path], Ended]

LOCK = "installs"
# For each folder that dependencies are installed from.
MOST_COPIES = 3
_SMALL = 1 << 20
# Their install scripts only fetch or build their own binaries. Others may read or write the
# project, as those of Prisma and Husky do.
_SELF_CONTAINED = frozenset(
    (
        *("esbuild", "@swc/core", "@parcel/watcher", "@tailwindcss/oxide", "@biomejs/biome"),
        *("core-js", "core-js-pure", "es5-ext", "fsevents", "protobufjs", "sharp", "workerd"),
        *("unrs-resolver", "@nestjs/core", "@scarf/scarf", "@sentry/cli", "vue-demi"),
    )
)
_BUILDS_ITSELF = regex(r"(node-gyp|node-pre-gyp|prebuild-install|napi-postinstall)\b")
_PACKAGE = regex(r"(?:^|/)node_modules/(?:@[^/]+/)?[^/]+/package\.json$")
_CREDENTIAL = regex(
    rb"""(?i)(?:token|password|_auth|ident)["']? ?[=: ] ?["']?([^\s"'$]{8,})"""
    rb"|://[^\s/:]*:([^\s/@]{8,})@"
)


def installs_folder(context: Context) -> Path:
    """Beside the worktrees, since a file can share its blocks only within one file system."""
    return worktree_folder(context) / INSTALLS


def remove_all(context: Context) -> None:
    if (folder := installs_folder(context)).exists():
        with context.store.locked(LOCK):
            remove(folder.parent, [folder.name])


class StoredInstall:
    """The caller holds the lock. It counts as made once its note has been written."""

    def __init__(self, context: Context, install: Install, key: str) -> None:
        self._install = install
        self._folder = installs_folder(context) / digest(install.folder) / key
        self._files = self._folder / "files"
        self._note = self._folder / "note.json"
        self._stamps = Stamps()
        # The files that name the folder that they were made in, as pnpm's programs do.
        self._naming: set[str] = set()

    def open(self, tree: Path, shell: Shell) -> bool:
        """Makes it if need be. False if the install has to be done in the worktree."""
        note = None
        with suppress(GsdError):
            note = read_json(self._note)
        outputs = self._install.outputs
        if note and note["can_move"] and note["stamps"] != stamps_of(self._files, outputs):
            note = None
        if not (note := note or self._make(tree, shell)):
            return False
        self._note.touch()
        self._stamps, self._naming = note["stamps"], set(note["naming"])
        return bool(note["can_move"])

    def copy(self, tree: Path) -> None:
        """What the worktree lacks. All that it has is known to be right."""
        has = stamps_of(tree, self._install.outputs)
        for path in (each for each in self._stamps if each not in has):
            source, copy = self._files / path, tree / path
            if source.is_symlink():
                copy.symlink_to(source.readlink())
            elif source.is_dir():
                copy.mkdir()
            else:
                copy_on_write(source, copy)
                if path in self._naming:
                    copy.write_bytes(source.read_bytes().replace(bytes(self._files), bytes(tree)))

    def _make(self, tree: Path, shell: Shell) -> dict[str, Any] | None:
        install, files = self._install, self._files
        self._make_room()
        try:
            self._lay_out(tree)
            if shell(install.command, files / install.folder).failure:
                return None
            naming = self._inspect(tree)
            own = [] if naming is None else install.outputs
            above = {step for output in own for step in lineage(output)}
            remove(files, [p for p in self._beside_outputs() if p not in above])
            if naming is None:
                remove(files, install.outputs)
            stamps = stamps_of(files, own)
            note = {"can_move": naming is not None, "naming": naming or [], "stamps": stamps}
            write_json(self._note, note)
            return note
        finally:
            if not self._note.exists():
                shutil.rmtree(self._folder, ignore_errors=True)

    def _make_room(self) -> None:
        """Any without a note was left by a kill."""
        remove(self._folder.parent, [self._folder.name])
        notes = sorted(self._folder.parent.glob("*/note.json"), key=os.path.getmtime, reverse=True)
        kept = [note.parent for note in notes[: MOST_COPIES - 1]]
        for folder in list(self._folder.parent.glob("*")):
            if folder not in kept:
                shutil.rmtree(folder)

    def _lay_out(self, tree: Path) -> None:
        for path in self._install.inputs:
            source, copy = tree / path, self._files / path
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source.name in SETTINGS:
                copy.symlink_to(source)  # So that not even a kill leaves a credential here.
            elif source.name == "package.json":
                copy.write_bytes(without_scripts(source.read_bytes()))
            else:
                shutil.copy(source, copy)

    def _beside_outputs(self) -> list[str]:
        outputs, found = set(self._install.outputs), list[str]()
        for folder, folders, names in os.walk(self._files):
            here = folder.removeprefix(str(self._files)).lstrip("/")
            folders[:] = [name for name in folders if join(here, name) not in outputs]
            found += (join(here, name) for name in (*folders, *names))
        return found

    def _inspect(self, tree: Path) -> list[str] | None:
        """The files that name this folder. None if a copy would not be as good as an install."""
        install, naming = self._install, []
        given = {step for path in install.inputs for step in lineage(path)}
        # Yarn makes its own state again when it is missing.
        yarns = PathSet([join(install.folder, ".yarn")])
        if any(path not in given and path not in yarns for path in self._beside_outputs()):
            return None
        credentials = _credentials(tree / p for p in install.inputs if p.endswith(SETTINGS))
        for path in stamps_of(self._files, install.outputs):
            file = self._files / path
            if file.is_symlink():
                is_inside = file.exists() and file.resolve().is_relative_to(self._files)
                if file.readlink().is_absolute() or not is_inside:
                    return None
            elif file.is_file():
                _unshare(file)
                with _mapped(file) as content:
                    has_secret = any(content.find(each) >= 0 for each in credentials)
                    is_naming = content.find(bytes(self._files)) >= 0
                    is_fixed = is_naming and content.find(b"\0") >= 0
                if has_secret or is_fixed or (_PACKAGE.search(path) and _may_touch_project(file)):
                    return None
                if is_naming:
                    naming.append(path)
        return naming


def _mapped(file: Path) -> AbstractContextManager[mmap.mmap | bytes]:
    """So that a large binary is not read into memory."""
    with file.open("rb") as stream:
        if len(start := stream.read(_SMALL)) < _SMALL:
            return nullcontext(start)
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


def _credentials(settings: Iterable[Path]) -> set[bytes]:
    found = (match for file in settings for match in _CREDENTIAL.finditer(file.read_bytes()))
    return {match[1] or match[2] for match in found}


def _unshare(file: Path) -> None:
    """pnpm and bun link to their caches, which an edit in any other project would reach."""
    if file.stat().st_nlink > 1:
        copy = file.with_name(f".{os.urandom(8).hex()}")
        copy_on_write(file, copy)
        copy.replace(file)


def _may_touch_project(manifest: Path) -> bool:
    try:
        package = table(json.loads(manifest.read_bytes()))
    except (ValueError, RecursionError):
        return False
    scripts = map(table(package, "scripts").get, ("preinstall", "install", "postinstall"))
    others = [each for each in scripts if each and not _BUILDS_ITSELF.match(str(each))]
    return bool(others) and str(package.get("name")) not in _SELF_CONTAINED
