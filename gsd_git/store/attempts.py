"""How often each unit has been given to an agent. It is on disk, so a restart does not reset it."""

from pathlib import Path

from gsd_git.storage import locked, read_json, write_json


class Attempts:
    def __init__(self, path: Path, lock: Path) -> None:
        self._path = path
        self._lock = lock

    def counts(self) -> dict[str, int]:
        return dict((read_json(self._path) or {}).get("counts", {}))

    def add(self, path: str, number: int) -> None:
        with locked(self._lock):
            counts = self.counts()
            counts[path] = counts.get(path, 0) + number
            write_json(self._path, {"counts": {key: n for key, n in counts.items() if n > 0}})

    def forget(self, *prefixes: str) -> None:
        """For work that a person has reopened or closed."""
        with locked(self._lock):
            kept = {key: n for key, n in self.counts().items() if not key.startswith(prefixes)}
            write_json(self._path, {"counts": kept})
