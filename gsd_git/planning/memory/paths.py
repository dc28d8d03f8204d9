"""Where the memory files are."""

from gsd_git.planning.files import Files, find
from gsd_git.planning.layout import PlanningRoot

DECISIONS, KNOWLEDGE = "DECISIONS.md", "KNOWLEDGE.md"
OVERRIDES, CAPTURES = "OVERRIDES.md", "CAPTURES.md"


def memory_paths(files: Files, planning: PlanningRoot) -> list[str]:
    found = [find(files, planning.home, name) for name in (DECISIONS, KNOWLEDGE)]
    found += [find(files, planning.root, name) for name in (OVERRIDES, CAPTURES)]
    return [path for path in found if path]
