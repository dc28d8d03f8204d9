"""What an undo does to planning files outside git."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gsd_git.landing.reversals import Reversal
from gsd_git.project.context import Context
from gsd_git.store.replaced import content_of, fingerprint, replaced_by_landings


class Restoring(NamedTuple):
    # None removes the file.
    contents: dict[str, bytes | None]
    # Those that have been edited since they landed.
    edited: set[str]
    notes: list[str]


def restoring(context: Context, wanted: Sequence[Reversal]) -> Restoring:
    """Each file as it was before this work, unless it is now as other work has left it."""
    found = Restoring({}, set(), [])
    undone = {each.replaced.folder for each in wanted if each.replaced}
    others = [each for each in replaced_by_landings(context.store) if each.folder not in undone]
    left_by_others = {item for each in others for item in each.written.items()}
    kept_in: dict[str, Path] = {}
    for reversal in wanted:
        if not (replaced := reversal.replaced):
            continue
        written = replaced.written
        for path in reversal.outside_git:
            now = fingerprint(found.contents.get(path, content_of(context.repo.path / path)))
            if now != written[path]:
                if (path, now) in left_by_others:
                    where = f"what {reversal.unit.id} replaced is in {replaced.folder}"
                    found.notes.append(f"left {path} as later work has it; {where}")
                    continue
                if path in kept_in:
                    found.notes.append(f"an edit of {path} between landings is in {kept_in[path]}")
                else:
                    found.edited.add(path)
            found.contents[path], kept_in[path] = replaced.earlier(path), replaced.folder
    return found
