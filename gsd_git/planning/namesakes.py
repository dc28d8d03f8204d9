"""Two phases with one number, as a merge leaves them when both sides have added one."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple


class Namesake(NamedTuple):
    id: str
    title: str
    folder: str | None = None

    @property
    def name(self) -> str:
        """What a person can call it, since its number will not do."""
        return self.folder.rpartition("/")[2] if self.folder else self.title


class Clash(NamedTuple):
    phases: Sequence[Namesake]
    # The first number that one of them could have instead.
    free: int

    def named(self, name: str) -> Namesake | None:
        """By its folder or its title."""
        wanted = name.casefold(), name.rstrip("/").rpartition("/")[2].casefold()
        found = (
            p
            for p in self.phases
            if p.title.casefold() == wanted[0] or p.name.casefold() == wanted[1]
        )
        return next(found, None)

    def has_number(self, name: str) -> bool:
        """As `3`, `03`, `S03` or `M001/S03`."""
        id = self.phases[0].id
        return name.upper() == id or name.upper().lstrip("S0") == id.rpartition("/")[2].lstrip("S0")

    def meant_by(self, title: str) -> Namesake:
        """A list, a table and a folder may each word the title a little differently."""
        return max(self.phases, key=lambda phase: likeness(title, phase.title))


def likeness(one: str, other: str) -> float:
    first, second = (
        " ".join(re.findall(r"[^\W_]+", each[:150].casefold())) for each in (one, other)
    )
    return SequenceMatcher(None, first, second).ratio()
