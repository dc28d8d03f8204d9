"""Matching paths as a git pathspec does, where `*` also matches `/`."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cached_property


def literal(text: str) -> str:
    """A glob that matches only this text."""
    return stars_only(text).replace("*", "[*]")


def stars_only(text: str) -> str:
    """A glob in which only `*` is special, since `[id]` is a common name for a folder."""
    return text.replace("[", "[[]").replace("?", "[?]")


def as_typed(glob: str) -> list[str]:
    """What people mean by a glob: `**/` may be no folder at all, and a folder has its files."""
    first, *rest = glob.split("**/")
    forms = [first]
    for part in rest:
        forms = [f"{form}{folders}{part}" for form in forms for folders in ("", "*/")]
    forms += [stars_only(form) for form in forms]
    return list(dict.fromkeys([*forms, *(f"{form}/*" for form in forms if form[-1:] != "*")]))


class Globs:
    def __init__(self, patterns: Iterable[str], *, ignore_case: bool = False) -> None:
        self.patterns = list(patterns)
        self._flags = re.IGNORECASE if ignore_case else 0
        # Most paths differ from every glob at once, and then need no large pattern compiled.
        self._starts = tuple({re.split(r"[*?[]", glob)[0].casefold() for glob in self.patterns})

    @cached_property
    def _any(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self.patterns)), self._flags)

    def __contains__(self, path: str) -> bool:
        return path.casefold().startswith(self._starts) and bool(self._any.match(path))
