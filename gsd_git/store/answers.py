"""What a person has answered, until a run takes it up. No lock is needed to leave one."""

from pathlib import Path

from gsd_git.storage import digest, read_json, write_json


class Answers:
    """One for each unit or phase, by its id. It holds only for the question that has this key."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __bool__(self) -> bool:
        return any(self._folder.glob("*.json"))

    def _path(self, id: str) -> Path:
        return self._folder / f"{digest(id)}.json"

    def add(self, id: str, key: str, text: str, *, by_plugin: bool = False) -> None:
        """A plugin's answer never replaces one that was typed here."""
        stored = read_json(self._path(id)) or {}
        if by_plugin and stored.get("key") == key and not stored["by_plugin"]:
            return
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_json(self._path(id), {"id": id, "key": key, "text": text, "by_plugin": by_plugin})

    def get(self, id: str, key: str) -> str | None:
        stored = read_json(self._path(id)) or {}
        return stored["text"] if stored.get("key") == key else None

    def remove(self, id: str) -> None:
        self._path(id).unlink(missing_ok=True)
