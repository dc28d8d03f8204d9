"""Installing our hooks for people's own commits, and taking them out again.

A hook that was there moves to a folder beside the hooks folder, under its own name and among links
to its old neighbours, since hooks often go by their name and reach for files near themselves.
"""

import os
import shlex
import subprocess
import sys
from enum import StrEnum
from pathlib import Path

from gsd_git.guards.scripts import SCRIPTS, write_executable

HOOKS = ("prepare-commit-msg", "commit-msg")
_MARK = b"# Installed by `git gsd hooks install`."


class Health(StrEnum):
    INSTALLED = "installed"
    MISSING = "not installed"
    REPLACED = "replaced by another program"
    BYPASSED = "bypassed, since core.hooksPath now points elsewhere"
    BROKEN = "cannot run"


def _aside(folder: Path) -> Path:
    return folder.with_name(folder.name + ".before-gsd")


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return _MARK in file.read(200)


def health(folder: Path, name: str) -> Health:
    hook = folder / name
    if not _is_ours(hook):
        return Health.REPLACED if _aside(folder).exists() else Health.MISSING
    lines = os.fsdecode(hook.read_bytes()).splitlines()
    python = next(
        (line.removeprefix("python=") for line in lines if line.startswith("python=")), "false"
    )
    probe = subprocess.run(["sh", "-c", f"{python} -P -c 'import gsd_git'"], capture_output=True)
    return Health.BROKEN if probe.returncode or not os.access(hook, os.X_OK) else Health.INSTALLED


def earlier_hook(folder: Path, name: str) -> Path | None:
    return path if os.path.lexists(path := _aside(folder) / name) else None


def install(folder: Path) -> bool:
    """Whether anything changed."""
    aside, changed = _aside(folder), False
    folder.mkdir(parents=True, exist_ok=True)
    aside.mkdir(exist_ok=True)
    (aside / ".gitignore").write_text("*\n")
    for name in HOOKS:
        hook = folder / name
        text = (SCRIPTS / "installed-hook.sh").read_text(encoding="utf-8")
        text = text.replace("@HOOK@", name).replace("@PYTHON@", shlex.quote(sys.executable))
        if not _is_ours(hook):
            _withdraw(folder, name)
            if os.path.lexists(hook):
                hook.rename(aside / name)
        elif hook.read_bytes() == os.fsencode(text) and os.access(hook, os.X_OK):
            continue
        write_executable(hook, text)
        changed = True
    for neighbour in folder.iterdir():
        if neighbour.name not in HOOKS and not os.path.lexists(aside / neighbour.name):
            (aside / neighbour.name).symlink_to(Path("..", folder.name, neighbour.name))
    return changed


def uninstall(folder: Path) -> bool:
    aside = _aside(folder)
    changed = aside.exists() or any(_is_ours(folder / name) for name in HOOKS)
    for name in HOOKS:
        _withdraw(folder, name)
    if aside.exists():
        for path in aside.iterdir():
            is_link = path.is_symlink() and path.readlink() == Path("..", folder.name, path.name)
            if is_link or path.name == ".gitignore":
                path.unlink()
        if not any(aside.iterdir()):
            aside.rmdir()
    return changed


def _withdraw(folder: Path, name: str) -> None:
    """Leave things as if we had never been installed, even if a hook manager has renamed ours."""
    places = [path for path in sorted(folder.glob(f"{name}*")) if _is_ours(path)]
    for path in places:
        path.unlink()
    if earlier := earlier_hook(folder, name):
        home = places[0] if places else folder / name
        while os.path.lexists(home):
            home = home.with_name(home.name + ".old")
        earlier.rename(home)
