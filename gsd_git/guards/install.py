"""Installing our hooks for people's own commits, and taking them out again.

A hook that was there moves to a folder beside the hooks folder, under its own name and among links
to its old neighbours, since hooks often go by their name and reach for files near themselves.
"""

import os
import shlex
import subprocess
import sys
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gsd_git.git.repo import Repo
from gsd_git.guards import pre_commit
from gsd_git.guards.scripts import SCRIPTS, write_executable

HOOKS = ("prepare-commit-msg", "commit-msg")
_MARK = b"# Installed by `git gsd "


class HookSet(NamedTuple):
    """Hooks that come and go together."""

    names: tuple[str, ...]
    script: str
    # The ending of the folder for those that were there.
    aside: str


COMMIT_HOOKS = HookSet(HOOKS, "installed-hook.sh", ".before-gsd")
MERGE_HOOKS = HookSet(
    ("post-merge", "post-commit", "post-rewrite"), "merge-hook.sh", ".before-merging"
)
GUARD_HOOKS = HookSet(("reference-transaction",), "guard-hook.sh", ".before-guard")


class Health(StrEnum):
    INSTALLED = "installed"
    THROUGH_PRE_COMMIT = "installed through pre-commit"
    MISSING = "not installed"
    REPLACED = "replaced by another program"
    BYPASSED = "bypassed, since core.hooksPath now points elsewhere"
    BROKEN = "cannot run"

    @property
    def works(self) -> bool:
        return self in (Health.INSTALLED, Health.THROUGH_PRE_COMMIT)

    @property
    def is_problem(self) -> bool:
        return not self.works and self is not Health.MISSING


def _aside(folder: Path, hooks: HookSet = COMMIT_HOOKS) -> Path:
    return folder.with_name(folder.name + hooks.aside)


def was_installed(folder: Path) -> bool:
    return _aside(folder).exists()


def is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return _MARK in file.read(200)


@cache
def can_run(python: str) -> bool:
    """`python` is quoted for sh."""
    probe = subprocess.run(["sh", "-c", f"{python} -P -c 'import gsd_git'"], capture_output=True)
    return not probe.returncode


def _own_health(hook: Path) -> Health:
    lines = os.fsdecode(hook.read_bytes()).splitlines()
    python = next(
        (line.removeprefix("python=") for line in lines if line.startswith("python=")), "false"
    )
    return Health.INSTALLED if can_run(python) and os.access(hook, os.X_OK) else Health.BROKEN


def health(repo: Repo, folder: Path, name: str, hooks: HookSet) -> Health:
    hook = folder / name
    if is_ours(hook):
        return _own_health(hook)
    if pre_commit.is_its_hook(hook):
        renamed = folder / f"{name}.legacy"
        if is_ours(renamed) and not _own_health(renamed).works:
            return Health.BROKEN
        if is_ours(renamed) or pre_commit.our_ids(repo, hook):
            return Health.THROUGH_PRE_COMMIT
    return Health.REPLACED if _aside(folder, hooks).exists() else Health.MISSING


def status(repo: Repo, folder: Path, hooks: HookSet = COMMIT_HOOKS) -> dict[str, Health]:
    """`folder` is where git looks for hooks now."""
    found = {name: health(repo, folder, name, hooks) for name in hooks.names}
    default = (repo.common_dir / "hooks").resolve()
    for name, now in found.items():
        if now is Health.MISSING and health(repo, default, name, hooks) is not Health.MISSING:
            found[name] = Health.BYPASSED
    return found


def earlier_hook(folder: Path, name: str, hooks: HookSet = COMMIT_HOOKS) -> Path | None:
    path = _aside(folder, hooks) / name
    return path if os.path.lexists(path) else None


def install(folder: Path, hooks: HookSet = COMMIT_HOOKS) -> bool:
    """Whether anything changed."""
    aside = _aside(folder, hooks)
    changed = False
    folder.mkdir(parents=True, exist_ok=True)
    aside.mkdir(exist_ok=True)
    (aside / ".gitignore").write_text("*\n")
    for name in hooks.names:
        hook = folder / name
        text = (SCRIPTS / hooks.script).read_text(encoding="utf-8")
        text = text.replace("@HOOK@", name).replace("@PYTHON@", shlex.quote(sys.executable))
        text = text.replace("@SCRIPTS@", shlex.quote(str(SCRIPTS)))
        if not is_ours(hook):
            _withdraw(folder, name, hooks)
            if os.path.lexists(hook):
                hook.rename(aside / name)
        elif hook.read_bytes() == os.fsencode(text) and os.access(hook, os.X_OK):
            continue
        write_executable(hook, text)
        changed = True
    for neighbour in folder.iterdir():
        if not is_ours(neighbour) and not os.path.lexists(aside / neighbour.name):
            (aside / neighbour.name).symlink_to(Path("..", folder.name, neighbour.name))
    return changed


def uninstall(folder: Path, hooks: HookSet = COMMIT_HOOKS) -> bool:
    aside = _aside(folder, hooks)
    changed = aside.exists() or any(is_ours(folder / name) for name in hooks.names)
    for name in hooks.names:
        _withdraw(folder, name, hooks)
    if aside.exists():
        for path in aside.iterdir():
            is_link = path.is_symlink() and path.readlink() == Path("..", folder.name, path.name)
            if is_link or path.name == ".gitignore":
                path.unlink()
        if not any(aside.iterdir()):
            aside.rmdir()
    return changed


def _withdraw(folder: Path, name: str, hooks: HookSet) -> None:
    """Leave things as if we had never been installed, even if a hook manager has renamed ours."""
    places = [path for path in sorted(folder.glob(f"{name}*")) if is_ours(path)]
    for path in places:
        path.unlink()
    if earlier := earlier_hook(folder, name, hooks):
        home = places[0] if places else folder / name
        if home.name != name and pre_commit.is_its_hook(earlier):
            # Under the name that its manager calls, the manager's own hook would call itself.
            home = folder / name
        while os.path.lexists(home):
            home = home.with_name(home.name + ".old")
        earlier.rename(home)
