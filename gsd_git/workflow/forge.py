"""What a plugin implements so that `ship --open` can open pull requests on a host."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class PullRequest:
    """`head` has been pushed to the remote at `url` by the time that a forge gets this."""

    checkout: Path
    url: str
    base: str
    head: str
    title: str
    body: str
    draft: bool = False


class Forge(ABC):
    name: str

    @abstractmethod
    def accepts(self, url: str) -> bool:
        """Whether this remote is on its host."""

    @abstractmethod
    def open(self, request: PullRequest) -> str:
        """Gives the pull request's address. Raises GsdError."""

    def ticket_title(self, url: str, ticket: str) -> str | None:
        return None
