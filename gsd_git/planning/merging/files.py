"""Merging one planning file, without sight of the tree that it is in."""

import tempfile
from pathlib import Path
from typing import Literal, NamedTuple

from gsd_git.git.run import git


class Merged(NamedTuple):
    # With git's usual markers, if it has a conflict.
    content: bytes
    has_conflict: bool


def merge_file(
    path: str,
    base: bytes,
    ours: bytes,
    theirs: bytes,
    *,
    unpublished: Literal["ours", "theirs"],
    marker_size: int = 7,
    labels: tuple[str, str, str] = ("ours", "base", "theirs"),
) -> Merged:
    """`path` is relative to the repository. `base` is empty if both sides added the file."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for side, content in (("ours", ours), ("base", base), ("theirs", theirs)):
            (folder / side).write_bytes(content)
        options = [f"--marker-size={marker_size}", *(f"-L{label}" for label in labels)]
        done = git(folder, "merge-file", *options, "ours", "base", "theirs", ok=None)
        return Merged((folder / "ours").read_bytes(), bool(done.code))
