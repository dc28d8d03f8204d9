"""What a person has answered, until a run takes it up. No lock is needed to leave one."""

from pathlib import Path

from gsd_git.storage import read_json, write_json


class Answers:
    """Each is kept by its question's key, so it can never answer a later question."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __bool__(self) -> bool:
        return any(self._folder.glob("*.json"))

    def add(self, key: str, text: str) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_json(self._folder / f"{key}.json", {"text": text})

    def get(self, key: str) -> str | None:
        return (read_json(self._folder / f"{key}.json") or {}).get("text")

    def remove(self, key: str) -> None:
        (self._folder / f"{key}.json").unlink(missing_ok=True)
