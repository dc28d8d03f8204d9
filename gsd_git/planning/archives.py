"""The milestones that `.planning/` has closed, each read as the tree that it once was."""

import re
from typing import NamedTuple

from gsd_git.planning.files import Files, join

_ENDING = "-phases"
_KEPT = ("phases", "ROADMAP.md", "REQUIREMENTS.md")


class Archive(NamedTuple):
    """Files in which the milestone's phases, roadmap and requirements are back in their places."""

    files: Files
    root: str
    version: str

    def where(self, path: str) -> str:
        """Where what had this path is now."""
        inner = path.removeprefix(f"{self.root}/")
        return path if inner == path else join(self.root, "milestones", f"{self.version}-{inner}")

    def names(self, folder: str) -> dict[str, bool]:
        if folder == self.root:
            return {name: name == "phases" for name in _KEPT}
        return self.files.names(self.where(folder))

    def read(self, path: str) -> bytes | None:
        return self.files.read(self.where(path))

    def stamp(self, folder: str) -> str | None:
        return None


def archives(files: Files, root: str) -> list[Archive]:
    """The highest version first."""
    names = files.names(join(root, "milestones"))
    versions = [name.removesuffix(_ENDING) for name in names if name.endswith(_ENDING)]
    versions.sort(key=lambda name: (list(map(int, re.findall(r"\d+", name))), name), reverse=True)
    return [Archive(files, root, version) for version in versions]
