"""What a person has asked for while a run owns the files. The run applies it between units."""

import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from gsd_git.storage import read_json, write_json

# This kind needs an agent, so the pipeline takes it.
TRIAGE = "triage"


@dataclass(frozen=True, eq=False, repr=False)
class Request:
    """Its time and token are fixed when it is made, so applying it twice changes nothing."""

    kind: str
    values: Mapping[str, Any] = field(default_factory=dict)
    time: str = field(
        default_factory=lambda: datetime.now().astimezone().isoformat(timespec="milliseconds")
    )
    token: str = field(default_factory=lambda: os.urandom(4).hex())


class Requests:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, request: Request) -> None:
        write_json(self._folder / f"{time.time_ns()}-{request.token}.json", _encode(request))

    def __iter__(self) -> Iterator[tuple[Path, Request]]:
        """Oldest first."""
        for path in sorted(self._folder.glob("*.json")):
            if values := read_json(path):
                yield path, _decode(values)

    def take(self, kind: str) -> bool:
        found = [path for path, request in self if request.kind == kind]
        for path in found:
            path.unlink()
        return bool(found)


def _encode(request: Request) -> dict[str, Any]:
    return {
        "kind": request.kind,
        "values": request.values,
        "time": request.time,
        "token": request.token,
    }


def _decode(stored: dict[str, Any]) -> Request:
    return Request(stored["kind"], stored["values"], stored["time"], stored["token"])
