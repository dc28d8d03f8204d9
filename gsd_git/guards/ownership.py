"""Which paths a unit of work may write."""

import re
from collections.abc import Iterable
from fnmatch import translate


def _any_of(globs: Iterable[str]) -> re.Pattern[str]:
    # Letter case is ignored: `state.md` is STATE.md on macOS, and we read it as that anywhere.
    return re.compile("|".join(map(translate, globs)) or "(?!)", re.I)


class Ownership:
    """`owned` and `writes` are globs in which `*` also matches `/`, as in a git pathspec."""

    def __init__(self, owned: Iterable[str], writes: Iterable[str] = ("*",), output: str = ""):
        self._owned_globs = list(owned)
        self._owned = _any_of(self._owned_globs)
        self._writes = _any_of(writes)
        self._output = output

    def forbids(self, path: str) -> bool:
        if path == self._output:
            return False
        return bool(self._owned.match(path) or not self._writes.match(path))

    @property
    def pathspecs(self) -> list[str]:
        """The owned paths, for a hook."""
        own = [f":(top,exclude,literal){self._output}"] if self._output else []
        return [*(f":(top,icase){glob}" for glob in self._owned_globs), *own]
