"""Spotting dependencies in a worktree that lead back to the checkout, and so to other code."""

import os
from collections.abc import Iterator
from pathlib import Path

from gsd_git.git.repo import Repo

_EDITABLE_INSTALLS = (
    "lib/python*/site-packages/*.pth",
    "lib/python*/site-packages/__editable__*.py",
)


def ways_to_checkout(checkout: Path, tree: Repo) -> Iterator[str]:
    for name in tree.status(ignored=True).ignored:
        path = tree.path / name
        if path.is_symlink() and path.is_dir() and _is_in(path.resolve(), checkout, tree):
            yield f"{name.rstrip('/')} is a link into it"
    for file in _editable_installs(tree):
        words = file.read_text(errors="replace").replace("'", "\n").splitlines()
        if any(_is_in(Path(word), checkout, tree) for word in words if word.startswith("/")):
            yield f"{file} is an editable install of it"


def _editable_installs(tree: Repo) -> Iterator[Path]:
    """In the tree's own Python environment, or else in the one that is active."""
    environments = [tree.path / name for name in (".venv", "venv") if (tree.path / name).is_dir()]
    if not environments and (active := os.environ.get("VIRTUAL_ENV")):
        environments = [Path(active)]
    for environment in environments:
        for pattern in _EDITABLE_INSTALLS:
            yield from environment.glob(pattern)


def _is_in(path: Path, checkout: Path, tree: Repo) -> bool:
    return path.is_relative_to(checkout) and not path.is_relative_to(tree.path)
