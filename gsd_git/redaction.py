"""Values that must never be shown. All text that we print, log or send passes through here."""

from collections.abc import Callable, Iterable

MARK = "[secret]"
_secrets: list[str] = []


def add_secrets(values: Iterable[str]) -> None:
    # A short or plain word, such as a test database's password, is also ordinary text.
    distinctive = (
        v for v in values if len(v) >= 8 and not (v.isalpha() and v.islower() and len(v) < 20)
    )
    _secrets[:] = sorted({*_secrets, *distinctive}, key=len, reverse=True)


def redacted(text: str, spelt: Callable[[str], str] = str) -> str:
    """`spelt` gives a value as it stands in this kind of text."""
    for secret in _secrets:
        text = text.replace(spelt(secret), MARK)
    return text


def has_secrets() -> bool:
    return bool(_secrets)
