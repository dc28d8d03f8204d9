"""Saying that a move of the target has left the checkout's own dependencies out of date."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gsd_git.checks.check import check_at
from gsd_git.checks.detect.folder import Tree, value
from gsd_git.checks.detect.installs import split_step
from gsd_git.checks.detect.node_workspaces import NEEDS
from gsd_git.git import linked_worktrees
from gsd_git.paths import lineage
from gsd_git.planning.files import TreeFiles
from gsd_git.project.context import Context
from gsd_git.store.transactions import Move
from gsd_git.wording import listing


class _Ecosystem(NamedTuple):
    files: str
    installs: str
    folder: str


_ECOSYSTEMS = (
    _Ecosystem(
        r"package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?",
        r"npm ci|(npm|pnpm|yarn|bun) install",
        "node_modules",
    ),
    _Ecosystem(
        r"pyproject\.toml|(uv|poetry)\.lock|requirements.*\.txt",
        r"uv sync|env .* poetry install|python3 -m venv",
        ".venv",
    ),
    _Ecosystem(r"pixi\.lock", r"pixi install", ".pixi"),
    _Ecosystem(r"mix\.lock", r"mix deps\.get", "deps"),
)
# The parts of a manifest that say what is installed.
_NEEDS: dict[str, list[tuple[str, ...]]] = {
    "package.json": [(key,) for key in (*NEEDS, "overrides", "resolutions")],
    "pyproject.toml": [
        *(("project", key) for key in ("dependencies", "optional-dependencies")),
        *(("tool", "poetry", key) for key in ("dependencies", "group")),
        ("dependency-groups",),
    ],
}


def stale_dependencies(context: Context, move: Move) -> Iterator[str]:
    """One note for each folder of them."""
    changes = context.repo.objects.changes(move.old, move.new)
    for kind in _ECOSYSTEMS:
        named = (c.path for c in changes if re.fullmatch(kind.files, c.path.rpartition("/")[2]))
        changed = [path for path in named if _changes_needs(context, move, path)]
        checkout = linked_worktrees.checked_out_at(context.repo, move.branch) if changed else None
        if not checkout:
            continue
        steps = {}
        for step in check_at(context, move.new).steps:
            folder, command = split_step(context.planning.project_dir, step)
            if re.match(kind.installs, command) and (checkout / folder / kind.folder).is_dir():
                steps[folder] = step
        causes: dict[str, list[str]] = {}
        for path in changed:
            if nearest := [folder for folder in (*lineage(path), "") if folder in steps]:
                causes.setdefault(nearest[0], []).append(path)
        for folder, paths in causes.items():
            command = context.config.setup_command or steps[folder]
            yield (
                f"{listing(paths)} changed, so {checkout / folder / kind.folder} is out of date: "
                f"run `{command}` in {checkout / context.planning.project_dir}"
            )


def _changes_needs(context: Context, move: Move, path: str) -> bool:
    folder, _, name = path.rpartition("/")

    def needs(commit: str) -> list[object]:
        tree = Tree(TreeFiles(context.repo.objects, commit), "", has_own_setup=False)
        return [value(tree.folder(folder).parsed(name), *keys) or None for keys in _NEEDS[name]]

    return name not in _NEEDS or needs(move.old) != needs(move.new)
