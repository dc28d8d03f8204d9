"""Values that must never be shown."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from threading import Lock
from typing import NamedTuple

from gsd_git.patterns import regex

MARK = "[secret]"
# Every well-known token has one. Most of what we print has none.
_LONG_WORD = regex(r"[\w-]{20}")


class Place(NamedTuple):
    """Where a git object has a secret. It can be stored, which the secret itself cannot."""

    object: str
    piece: int
    start: int
    length: int
    # The file that the secret is from.
    source: str


class Secrets:
    def __init__(self, sources: Mapping[str, str]) -> None:
        """Each value, with the file that it is from."""
        self.sources = {value: file for value, file in sources.items() if _is_distinctive(value)}
        # The longest come first, since one may be part of another.
        self.values = sorted(self.sources, key=len, reverse=True)

    def found_in(self, content: bytes) -> Iterator[tuple[str, bytes]]:
        """Each value that is there, with how it is spelt."""
        return ((value, spelt) for spelt, value in self._spellings.items() if spelt in content)

    @cached_property
    def _spellings(self) -> dict[bytes, str]:
        return {
            spelt: value
            for value in self.values
            for spelt in (
                json.dumps(value)[1:-1].encode(),
                os.fsencode(json.dumps(value, ensure_ascii=False)[1:-1]),
                os.fsencode(value),
                value.encode("utf-16-le", "surrogatepass")[:-1],
            )
        }

    def redact(self, text: str, spelt: Callable[[str], str] = str) -> str:
        """`spelt` gives a value as it stands in this kind of text."""
        for value in self.values:
            text = text.replace(spelt(value), MARK)
        return text


def _is_distinctive(value: str) -> bool:
    """A short or plain word, such as a test database's password, is also ordinary text."""
    is_plain_word = value.isalpha() and value.islower() and len(value) < 16
    return len(value) >= 8 and not is_plain_word


# A run judges work by its own project's secrets. But all projects share one terminal, so what we
# print, log or send hides those of every project that has been opened.
_hidden = Secrets({})
_adding = Lock()


def hidden() -> Secrets:
    return _hidden


def add_secrets(values: Iterable[str]) -> None:
    global _hidden
    with _adding:
        _hidden = Secrets(dict.fromkeys([*_hidden.values, *values], ""))


def redacted(text: str, spelt: Callable[[str], str] = str) -> str:
    """Without the secrets that have been added, and without those that are known by their looks."""
    if _LONG_WORD.search(text):
        from gsd_git.redaction.known import known_secrets

        if found := [each.decode() for _, each in known_secrets(text.encode(errors="replace"))]:
            return Secrets(dict.fromkeys([*_hidden.values, *found], "")).redact(text, spelt)
    return _hidden.redact(text, spelt)
