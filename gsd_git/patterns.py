"""Regular expressions that are compiled on first use.

A command uses few of those that it imports, and to compile them all would slow every start.

Write `(?>…)*+`, and never `(?:…)*+`, which Python matches wrongly before 3.11.5.
"""

import re
from typing import AnyStr, cast


class _Uncompiled:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """`re.compile` for a constant. Call its own methods: `re.search` and the like refuse it."""
    return cast(re.Pattern[AnyStr], _Uncompiled(pattern, flags))
