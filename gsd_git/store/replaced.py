"""The earlier text of planning files outside git, which have no history of their own."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple, cast

from gsd_git.model import Unit
from gsd_git.storage import read_json, replace_file, unused_name, write_json
from gsd_git.store.store import Store

_OF_UNIT = ("id", "phase", "key", "role", "output", "documents", "writes", "protected")


def content_of(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def fingerprint(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


class ChangeNote(NamedTuple):
    """Of a landing that moved several repositories. History may lose what its trailers say."""

    id: str
    members: list[str]
    # The paths of those that this unit changed. A submodule's link says that by itself.
    sub_repos: list[str]


class Replaced:
    """What one unit's work, one undo or one update of the state files replaced.

    Earlier texts are plain files in the folder. A note beside it says what took their place.
    Each step can be done twice, as it is after a kill.
    """

    def __init__(self, store: Store, name: str) -> None:
        """A unit's goes by its record's key."""
        self.folder = store.replaced_files / name
        self._note = store.replaced_files / f"{name}.json"
        self._values: dict[str, Any] = read_json(self._note) or {"files": {}, "landing": None}

    @property
    def written(self) -> dict[str, str | None]:
        """The fingerprint of each file's new content. None is for one that was removed."""
        return dict(self._values["files"])

    @property
    def has_landed(self) -> bool:
        return self._values["landing"] is not None

    def role_unit(self, place: str) -> Unit | None:
        """Whose work this was, if that was not a plan, and landed there."""
        landing = self._values["landing"] or {}
        return Unit(**landing["role"]) if landing.get("place") == place else None

    def landed_with(self, other: "Replaced") -> bool:
        one, two = self._values["landing"], other._values["landing"]
        return bool(one.get("name", self.onto) == two.get("name", other.onto))

    @property
    def plan_path(self) -> str | None:
        return cast(str | None, self._values["landing"]["unit"])

    @property
    def onto(self) -> str:
        """The commit that it landed on top of."""
        return str(self._values["landing"].get("onto", ""))

    @property
    def made_commits(self) -> bool:
        return bool(self._values["landing"].get("commits"))

    @property
    def change(self) -> ChangeNote | None:
        values = self._values.get("change")
        return ChangeNote(*(values[key] for key in ChangeNote._fields)) if values else None

    @property
    def time_ns(self) -> int:
        return self._note.stat().st_mtime_ns

    def earlier(self, path: str) -> bytes | None:
        return content_of(self.folder / path)

    def keep(self, path: str, before: bytes | None, after: bytes | None) -> None:
        """Call it before `before` is lost."""
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        files = self._values["files"]
        is_our_own = path in files and files[path] == fingerprint(before)
        if before is not None and not is_our_own and before != self.earlier(path):
            copy = self.folder / path
            if copy.exists():
                replace_file(unused_name(copy), copy.read_bytes())
            replace_file(copy, before)
        files[path] = fingerprint(after)
        write_json(self._note, self._values)

    def set_landing(
        self, unit: Unit | str, place: str, name: str, onto: str, *, commits: bool
    ) -> None:
        """`unit` is a role's, or a plan's path.

        It is noted even if nothing was replaced, since `undo` knows by this what landed last here.
        """
        landing: dict[str, Any] = {"unit": unit, "name": name, "onto": onto, "commits": commits}
        if isinstance(unit, Unit):
            role = {key: getattr(unit, key) for key in _OF_UNIT}
            landing |= {"unit": None, "role": role, "place": place}
        self._values["landing"] = landing
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_json(self._note, self._values)

    def set_change(self, change: ChangeNote | None) -> None:
        """Before each try to land."""
        if change != self.change:
            self._values["change"] = change and change._asdict()
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_json(self._note, self._values)

    def set_undone(self) -> None:
        self._values["landing"] = None
        write_json(self._note, self._values)


def place_of(git_dir: Path, planning_root: str) -> str:
    """Names one checkout's planning files, even after it has been moved."""
    return f"{git_dir.name}:{planning_root}"


def replaced_by_landings(store: Store) -> list[Replaced]:
    """Oldest first."""
    notes = sorted(store.replaced_files.glob("*.json"), key=lambda note: note.stat().st_mtime_ns)
    found = (Replaced(store, note.stem) for note in notes)
    return [replaced for replaced in found if replaced.has_landed]
