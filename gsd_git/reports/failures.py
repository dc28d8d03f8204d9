"""Telling whether two failures are the same, and whether one is a time-out or a hang."""

import re
import tempfile
from collections.abc import Sequence

from gsd_git.patterns import regex

# In the words of `process.py`.
_LIMITS = {
    "time-out": regex(r"timed out after [\d.e+]+ s\b|waited in vain for its provider"),
    "hang": regex(r"printed, changed and computed nothing for "),
}
_WORKTREE = regex(r"""(?<![^\s'"=(:])[^\s'"=(:]*/wt-[0-9a-f]{8}\b""")
_TEMPORARY = ("/tmp", "/var/tmp", "/var/folders", "/dev/shm")
# What differs from one run of a command to the next. Other numbers stay: `got 3` is not `got 4`.
_VARYING = regex(
    r"""(?xi)
    \b\d{4}[-/]\d\d[-/]\d\d(?:[T_ ]\d\d[:_]\d\d[\d:_.,]*(?:Z|\ ?[+-]\d\d:?\d\d)?)?
    | \b(?:mon|tue|wed|thu|fri|sat|sun),?\ (?:[a-z]{3}\ +\d\d?|\d\d?\ [a-z]{3})\b
    | \b\d\d?:\d\d:\d\d(?:[.,]\d+)? | \[\d\d:\d\d[\d.]*\] | \b1\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b
    | \b(?:\d+(?:\.\d+)?\ ?(?:[nµum]?s|secs?|seconds?|m|mins?|minutes?)(?![a-z]))+
    | \b(?:duration\w*|elapsed|time|pid|process|port|seed|line)\W{1,3}\d+(?:\.\d+)?
    | \b(?:localhost|127\.0\.0\.1|0\.0\.0\.0):\d+ | \(node:\d+\)
    | (?<=[a-z])(?::\d+){1,2}\b
    | \b0x[0-9a-f]{6,}\b | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
    | \b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}\b
    | \b(?:refs/gsd|gsd-plan)/\S+
    """
)
# A runner pads its headings to a width, so a longer time leaves less padding.
_PADDING = regex(r"([-=_*.])\1{2,}")


def limit_met(reason: str) -> str | None:
    """Either "time-out" or "hang", if a program was ended for that."""
    return next((name for name, words in _LIMITS.items() if words.search(reason)), None)


def fingerprint(id: str, reason: str, output: Sequence[str]) -> tuple[str, frozenset[str]]:
    """The same for the same failure, in whatever order tests that run in parallel print theirs."""
    if limit_met(reason):
        output = ()  # Where it was cut off is a matter of chance.
    elif reason.startswith("the agent"):
        # An agent never says the same twice. If it has not reported an error, its last words do.
        output = output[-1:] if re.fullmatch(r"the agent exited with \d+", reason) else ()
    return _plain(reason, id), frozenset(filter(None, (_plain(line, id) for line in output)))


def _plain(text: str, id: str) -> str:
    folders = "|".join(map(re.escape, (tempfile.gettempdir(), *_TEMPORARY)))
    text = _WORKTREE.sub("", text)
    text = re.sub(rf"""(?<![\w.-])(?:/private)?(?:{folders})/[^\s'"`:,;)]*""", "#", text)
    text = _PADDING.sub(r"\1", _VARYING.sub("#", text)).replace(id, "#")
    return " ".join(text.split())
