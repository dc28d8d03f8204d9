"""Names that are one and the same on macOS or Windows, where only one of them can exist."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

from gsd_git.git.objects import Objects
from gsd_git.paths import lineage


def folded(path: str) -> str:
    """Without the differences of letter case, and of how an accent is encoded."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", path).casefold())


def new_clashes(
    objects: Objects, tree: str, added: Iterable[str], earlier: Sequence[str]
) -> list[tuple[str, ...]]:
    """Spellings of an added path, or of its folders, that no earlier tree had side by side."""

    @cache
    def spellings(folder: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        entry = objects.entry(tree, folder)
        for name in objects.entries(entry.id) if entry and entry.is_folder else ():
            path = f"{folder}/{name}" if folder else name
            found.setdefault(folded(path), []).append(path)
        return found

    steps = {step for path in added for step in lineage(path)}
    groups = {
        tuple(sorted(spellings(step.rpartition("/")[0]).get(folded(step), ()))) for step in steps
    }
    return sorted(
        group
        for group in groups
        if len(group) > 1
        and not any(all(objects.entry(each, path) for path in group) for each in earlier)
    )
