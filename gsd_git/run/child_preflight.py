"""Stopping before any agent starts, if it would lack a child that it needs."""

import shlex
from collections.abc import Sequence

from gsd_git.errors import InputError
from gsd_git.git import submodules
from gsd_git.model import Unit
from gsd_git.project.children import Child, children, faults
from gsd_git.project.context import Context


def require_children(context: Context, units: Sequence[Unit]) -> None:
    if found := list(faults(context)):
        raise InputError("\n".join(found), "Nothing was started.")
    _require(context, "", {path: unit.id for unit in units for path in unit.files})


def _require(context: Context, prefix: str, listed: dict[str, str]) -> None:
    """`listed` has each file that a unit is to change, with that unit."""
    if not listed and not context.config.sub_repos:
        return

    def needing(path: str) -> str | None:
        return next(
            (id for file, id in listed.items() if file.startswith(f"{prefix}{path}/")), None
        )

    wanted = {
        path: id
        for path in submodules.declared(context.repo, context.tip())
        if (id := needing(path))
    }
    if not wanted and not context.config.sub_repos:
        return
    present = {child.path: child for child in children(context)}
    for path, id in wanted.items():
        child = present.get(path)
        if not child or not child.has_tip:
            update = [
                "git",
                "-C",
                str(context.repo.path),
                "submodule",
                "update",
                "--init",
                "--",
                path,
            ]
            raise InputError(
                f"{id} is to change the submodule {prefix}{path}, which your checkout lacks",
                f"Run `{shlex.join(update)}`.",
            )
    for child in present.values():
        if child.path in wanted or not child.is_submodule:
            _require_usable(child)
            _require(child, f"{child.path_from_top}/", listed)


def _require_usable(child: Child) -> None:
    if not child.config.use_worktrees:
        raise InputError(
            f"work in {child.path_from_top}, a repository of its own, needs worktrees",
            "Run `git gsd config set workflow.use_worktrees true`.",
        )
    if not child.repo.has_identity():
        raise InputError(
            f"git has no identity to commit with in {child.path_from_top}",
            "Set `git config user.name` and `git config user.email` there.",
        )
