"""`agent_skills`: a project's own instructions for a role."""

import os
from collections.abc import Iterable
from pathlib import Path

from gsd_git.agents.role_settings import spellings
from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.planning.files import DiskFiles, read_text
from gsd_git.wording import listing

# For all of one role's skills. More would leave an agent little room for its work.
MOST_BYTES = 256 << 10
MOST_DEPTH = 10
MOST_FOLDERS = 1000
# A skill's scripts may have dependencies, which have Markdown files of their own.
_DEPENDENCIES = ("node_modules", "venv", "site-packages")


def skills_block(project: Path, config: Config, role: str) -> tuple[str, list[str]]:
    """The text for the prompt, and what could not be read."""
    entries = (entry for key in spellings(role) for entry in config.agent_skills.get(key, ()))
    found = SkillFiles(project, entries)
    texts, problems, left_out, room = [], [*found.problems], [], MOST_BYTES
    for path in found.paths:
        if (size := (project / path).stat().st_size) > room:
            left_out.append(path)
            continue
        try:
            text = read_text(DiskFiles(project), path) or ""
        except InputError as error:
            problems.append(error.message)
        else:
            texts.append(text.removeprefix("\ufeff").replace("\r\n", "\n").strip())
            room -= size
    if left_out:
        limit = f"the limit of {MOST_BYTES >> 10} KiB for a role"
        problems.append(f"left out, to stay within {limit}: {listing(left_out)}")
    body = "\n\n".join(text for text in texts if text)
    block = f"\n<agent_skills>\n{body}\n</agent_skills>\n" if body else ""
    return block, [f"agent_skills for {role}: {each}" for each in dict.fromkeys(problems)]


class SkillFiles:
    """The Markdown files in these folders and below them, each once, in the order of reading."""

    def __init__(self, project: Path, folders: Iterable[str]) -> None:
        self.paths: list[str] = []
        self.problems: list[str] = []
        self._top = _real(project)
        # By device and inode, since links and letter case give one file several names.
        self._seen: set[tuple[int, int]] = set()
        self._folders = 0
        for name in folders:
            folder = _real(self._top / name)
            if not folder.is_relative_to(self._top):
                self.problems.append(f"{name} is outside the project")
            elif not folder.is_dir():
                self.problems.append(f"{name} is no folder")
            else:
                self._walk(folder, [])

    def _is_new(self, path: Path) -> bool:
        status, before = path.stat(), len(self._seen)
        self._seen.add((status.st_dev, status.st_ino))
        return len(self._seen) > before

    def _walk(self, folder: Path, above: list[Path]) -> None:
        real, name = _real(folder), folder.relative_to(self._top)
        # A link back up would bring in all that lies around the skill.
        if any(each.is_relative_to(real) for each in above) or not self._is_new(folder):
            return
        self._folders += 1
        if self._folders > MOST_FOLDERS:
            self.problems.append(f"only the first {MOST_FOLDERS} folders are read")
        elif len(above) > MOST_DEPTH:
            self.problems.append(f"{name} is left out: it is more than {MOST_DEPTH} folders deep")
        else:
            try:
                for path in sorted(folder.iterdir(), key=_order):
                    self._take(path, [*above, real])
            except OSError as error:
                self.problems.append(f"{name}: {error.strerror}")

    def _take(self, path: Path, above: list[Path]) -> None:
        name, is_folder = str(path.relative_to(self._top)), path.is_dir()
        if is_folder:
            is_wanted = not path.name.startswith(".") and path.name.lower() not in _DEPENDENCIES
        else:  # macOS puts a file's attributes in `._NAME` on some disks.
            is_wanted = path.suffix.lower() == ".md" and not path.name.startswith("._")
        if not is_wanted:
            return
        if not _real(path).is_relative_to(self._top):
            self.problems.append(f"{name} links outside the project")
        elif is_folder:
            self._walk(path, above)
        elif not path.is_file():
            self.problems.append(f"{name} is no file")
        elif self._is_new(path):
            self.paths.append(name)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` fails on a link that leads to itself.


def _order(path: Path) -> tuple[bool, bool, str, str]:
    """By name in any letter case. Only numbered names come before a skill's main file."""
    name = path.name.casefold()
    return not name[0].isdigit(), name != "skill.md", name, path.name
