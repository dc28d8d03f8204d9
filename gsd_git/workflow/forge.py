"""What a plugin implements so that `ship --open` can open pull requests on a host."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gsd_git.host import Host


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
        """Gives the pull request's address, also if it was open already. Raises GsdError."""

    def read_body(self, url: str, address: str) -> str | None:
        """An open pull request's text. With this and `write_body`, a set's link to each other."""
        return None

    def write_body(self, url: str, address: str, body: str) -> None:
        raise NotImplementedError("it has read_body, but no write_body")

    def ticket_title(self, url: str, ticket: str) -> str | None:
        return None


def forge_for(host: Host, url: str) -> Forge | None:
    def accepting(forges: Iterable[Forge]) -> list[Forge]:
        return [forge for forge in forges if forge.accepts(url)]

    found = host.gather("gsd_forges", accepting)
    return found[0] if found else None
