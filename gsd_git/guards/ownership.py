"""Which paths a unit of work may write."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cached_property


def _any_of(globs: Iterable[str], flags: int = re.I) -> re.Pattern[str]:
    # Letter case is ignored: `state.md` is STATE.md on macOS, and we read it as that anywhere.
    return re.compile("|".join(map(translate, globs)) or "(?!)", flags)


class Ownership:
    """In the globs `*` also matches `/`, as in a git pathspec.

    `own` is the unit's output, which it may write even if it is owned, unless it is `protected`.
    """

    def __init__(
        self,
        owned: Iterable[str],
        writes: Iterable[str] = ("*",),
        own: Iterable[str] = (),
        protected: Iterable[str] = (),
    ) -> None:
        self._owned_globs = list(owned)
        self._own_globs = [glob.replace("[", "[[]").replace("?", "[?]") for glob in own]
        # Most paths differ from every glob at once, and then need no large pattern compiled.
        self._starts = tuple({re.split(r"[*?[]", glob)[0].casefold() for glob in self._owned_globs})
        self._writes = _any_of(writes)
        self._own = _any_of(self._own_globs, flags=0)
        self._protected = set(protected)

    def forbids(self, path: str) -> bool:
        if self._own.match(path) and path not in self._protected:
            return False
        is_owned = path.casefold().startswith(self._starts) and self._owned.match(path)
        return bool(is_owned or not self._writes.match(path))

    @cached_property
    def _owned(self) -> re.Pattern[str]:
        return _any_of(self._owned_globs)

    @property
    def pathspecs(self) -> list[str]:
        """The owned paths, for a hook."""
        own = (f":(top,exclude){glob}" for glob in self._own_globs)
        return [*(f":(top,icase){glob}" for glob in self._owned_globs), *own]
