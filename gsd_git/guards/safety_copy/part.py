"""What each kind of thing in a safety copy has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from gsd_git.git.repo import Repo
from gsd_git.guards.safety_copy.listing import Listing

# What each thing was, by its name, in values that JSON can hold.
Saved = Mapping[str, Any]


class Difference(NamedTuple):
    kind: str
    name: str
    # As the person would type it, and as it reads in a sentence.
    short_name: str
    label: str
    # Nothing has taken its place, so putting it back overwrites nothing.
    has_vanished: bool
    has_copy: bool = True


class Part(ABC):
    kind: ClassVar[str]

    def __init__(self, repo: Repo, folder: Path, head: str) -> None:
        """`folder` is its own within the copy. `head` is the checkout's commit at the time."""
        self.repo = repo
        self.folder = folder
        self.head = head

    @abstractmethod
    def take(self, listing: Listing) -> dict[str, Any]: ...

    @abstractmethod
    def compare(self, saved: Saved) -> Iterator[Difference]: ...

    @abstractmethod
    def put_back(self, name: str, was: Any) -> None: ...

    def objects(self, saved: Saved) -> Iterable[str]:
        """The git objects that it needs."""
        return ()

    def share(self, saved: Saved, folder: Path) -> None:
        """Give another copy's folder the files that it needs for these."""
