"""What `--repos` names: paths, URLs and aliases."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gsd_git.errors import InputError
from gsd_git.git.run import git
from gsd_git.git.urls import is_url, without_credentials

ALIASES = "gsd.repo."


@dataclass(frozen=True)
class Source:
    # The member's folder.
    name: str
    # A path or a URL.
    location: str
    is_local: bool

    @property
    def shown(self) -> str:
        return without_credentials(self.location)


def aliases(start: Path) -> dict[str, str]:
    found = git(start, "config", "-z", "--get-regexp", "^" + re.escape(ALIASES), ok=(0, 1)).fields
    pairs = (entry.partition("\n") for entry in found)
    return {key.removeprefix(ALIASES): value for key, _, value in pairs}


def resolve(start: Path, names: Iterable[str]) -> list[Source]:
    known = aliases(start)
    return [_source(start, given, known.get(given.lower())) for given in names]


def _source(start: Path, given: str, alias: str | None) -> Source:
    where = alias or given
    local = _repository(start, where)
    if alias and _repository(start, given) not in (None, local):
        raise InputError(
            f"{given} is both an alias and a folder here", f"Write ./{given} for the folder."
        )
    if local:
        return Source(_folder_name(given if alias else local.name), str(local), True)
    if is_url(where):
        last_part = re.split("[/:]", where.rstrip("/"))[-1]
        return Source(_folder_name(given if alias else last_part), where, False)
    raise InputError(
        f"{where} is not a git repository, a URL or an alias",
        f"To add an alias, run: git config --global {ALIASES}NAME PATH",
    )


def _repository(start: Path, given: str) -> Path | None:
    """Only `.` may be somewhere inside one: any other subfolder is likely a slip."""
    path = (start / os.path.expanduser(given)).resolve()
    if not path.is_dir():
        return None
    top = git(path, "rev-parse", "--show-toplevel", ok=None).line
    top = top or git(path, "rev-parse", "--absolute-git-dir", ok=None).line
    if top and (given == "." or Path(top) == path):
        return Path(top)
    return None


def _folder_name(name: str) -> str:
    """Without spaces, so that upstream's check for uncommitted changes still finds the member."""
    return re.sub(r"[^\w.-]+", "-", name.removesuffix(".git")).strip(".-") or "repo"
