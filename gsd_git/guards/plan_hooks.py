"""Putting the guards on a plan's working tree. hooks/plan-hook.sh applies what is decided here."""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.guards import configured_hooks, worktree_config
from gsd_git.guards.ownership import Ownership
from gsd_git.guards.scripts import SCRIPTS, assignments, project_hooks, write_executable
from gsd_git.guards.worktree_config import Part

_ELSEWHERE = ("reference-transaction", "post-checkout")
_OURS = ("prepare-commit-msg", "commit-msg", "pre-push", *_ELSEWHERE)
_PASSED_ON = (
    "applypatch-msg",
    "pre-applypatch",
    "post-applypatch",
    "pre-commit",
    "pre-merge-commit",
    "post-commit",
    "pre-rebase",
    "post-merge",
    "pre-auto-gc",
    "post-rewrite",
    "post-index-change",
    "sendemail-validate",
)


@dataclass(frozen=True)
class Rules:
    target: str
    branch: str
    ownership: Ownership
    # For hooks/thread.sh.
    message_settings: Mapping[str, str]
    # Paths that `git add -A` should pass over.
    hidden: Iterable[str]


def setup_hooks(tree: Repo) -> Path:
    """For hooks that this tree's setup installed, and the person does not have."""
    return worktree_config.folder(tree) / "from-setup"


def install(checkout: Repo, tree: Repo, rules: Rules) -> None:
    """Call it just after setup, which may have said where the project's hooks are."""
    here = worktree_config.folder(tree)
    theirs = project_hooks(tree)
    if not theirs.is_dir():
        # A generated, ignored folder, as husky makes, is in the checkout alone.
        theirs = project_hooks(checkout)
    settings = {
        "gsd_common": str(tree.common_dir),
        "gsd_target": BRANCHES + rules.target,
        "gsd_branch": BRANCHES + rules.branch,
        "gsd_owned": "\n".join(rules.ownership.pathspecs),
        "gsd_orchestrator": str(os.getpid()) if tree.path == checkout.path else "",
        "gsd_project_hooks": str(theirs),
        **rules.message_settings,
    }
    for name in ("hooks", "pristine", "configured"):
        shutil.rmtree(here / name, ignore_errors=True)
    here.mkdir(exist_ok=True)
    (here / "settings").write_bytes(os.fsencode(assignments(settings)))
    # Copies, so that the guards outlive this installation of ours.
    for name in ("plan-hook.sh", "thread.sh"):
        shutil.copyfile(SCRIPTS / name, here / name)
    configured = configured_hooks.take_over(tree, (*_OURS, *_PASSED_ON), here / "configured")
    folders = (theirs, setup_hooks(tree), here / "configured")
    present = [name for name in _PASSED_ON if any((each / name).exists() for each in folders)]
    _write_hooks(here, "hooks", (*_OURS, *present))
    _write_hooks(here, "elsewhere", _ELSEWHERE)
    shutil.copytree(here / "hooks", here / "pristine")
    excludes = worktree_config.exclude_settings(checkout, tree, rules.hidden)
    own = {"core.hooksPath": str(here / "hooks"), **excludes, **configured}
    worktree_config.apply(tree, Part.PLAN, own)
    if not worktree_config.make_effective(tree, "core.hooksPath", str(here / "hooks")):
        raise GsdError("core.hooksPath is forced from the environment, so the guards would be off")


def _write_hooks(here: Path, folder: str, names: Iterable[str]) -> None:
    elsewhere = "1" if folder == "elsewhere" else ""
    for name in names:
        values = {"gsd_hook": name, "gsd_here": str(here), "gsd_elsewhere": elsewhere}
        script = f'#!/bin/sh\n{assignments(values)}. "$gsd_here/plan-hook.sh"\n'
        write_executable(here / folder / name, script)


def hooks_for_elsewhere(tree: Repo) -> Path:
    """What this tree's agent meets in the repository's other working trees."""
    return worktree_config.folder(tree) / "elsewhere"


def suspend(tree: Repo) -> None:
    """For the length of setup: hook installers refuse, or overwrite ours, if they see our path."""
    worktree_config.clear(tree, Part.PLAN)


def remove(tree: Repo) -> None:
    here = worktree_config.folder(tree)
    worktree_config.clear(tree, Part.PLAN, Part.CLEAN)
    for path in here.glob("*"):
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != Part.CHOSEN:
            path.unlink()


def unstaged_before_hook(tree: Repo) -> str | None:
    """A commit of the unstaged edits, if a pre-commit hook was killed."""
    note = worktree_config.folder(tree) / "unstaged"
    return tree.resolve(note.read_text().strip()) if note.exists() else None
