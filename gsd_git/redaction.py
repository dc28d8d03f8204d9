"""Values that must never be shown."""

from collections.abc import Callable, Iterable

MARK = "[secret]"


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        # The longest come first, since one may be part of another.
        self.values = sorted(filter(_is_distinctive, set(values)), key=len, reverse=True)

    def redact(self, text: str, spelt: Callable[[str], str] = str) -> str:
        """`spelt` gives a value as it stands in this kind of text."""
        for value in self.values:
            text = text.replace(spelt(value), MARK)
        return text


def _is_distinctive(value: str) -> bool:
    """A short or plain word, such as a test database's password, is also ordinary text."""
    is_plain_word = value.isalpha() and value.islower() and len(value) < 20
    return len(value) >= 8 and not is_plain_word


# A run judges work by its own project's secrets. But all projects share one terminal, so what we
# print, log or send hides those of every project that has been opened.
_hidden = Secrets()


def add_secrets(values: Iterable[str]) -> None:
    _hidden.values = Secrets([*_hidden.values, *values]).values


def redacted(text: str, spelt: Callable[[str], str] = str) -> str:
    return _hidden.redact(text, spelt)
