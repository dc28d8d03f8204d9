"""Our trailers wherever they are in a message, since a squash quotes those of all its commits."""

import re

from gsd_git.guards import commit_messages as keys
from gsd_git.patterns import regex

# In the order in which we write them. One that is out of order belongs to the next commit.
_RANKS = {key: rank for rank, key in enumerate((*keys.ORDER, keys.CHECK, keys.NOTE))}
_RANKS |= dict.fromkeys((keys.LANDED, keys.LANDED_CHECK), _RANKS[keys.CHECK])
_RANKS |= {keys.LANDED_NOTE: _RANKS[keys.NOTE]}
# How `git merge --squash` and the forges begin each commit that they list.
_BY_GIT = regex(r"^commit [0-9a-f]{40}.*\n(?:\S.*\n)*", re.MULTILINE)
_BY_FORGE = regex(r"^\* ", re.MULTILINE)

Block = dict[str, list[str]]


def blocks_in(message: str) -> list[Block]:
    """Each commit's trailers, and each `GSD-Landed` with those that follow it. Newest first."""
    found: list[Block] = []
    last, depth = None, 0
    for line in message.split("\n")[1:] if "GSD-" in message or keys.TICKET in message else ():
        key, _, value = line.strip().partition(": ")
        indent = len(line) - len(line.lstrip())
        if last and key and indent > depth:
            found[-1][last][-1] += f" {line.strip()}"
        elif key in _RANKS and value:
            if not last or key == keys.LANDED or _RANKS[key] < _RANKS[last]:
                found.append({})
            found[-1].setdefault(key, []).append(value)
            last, depth = key, indent
        else:
            last = None
    return found if _BY_GIT.search(message) else found[::-1]


def listed_commits(message: str) -> list[str]:
    """The messages that a squash lists, other than those of merges of other branches."""
    listed = _BY_GIT.split(message)[1:] or _BY_FORGE.split(message)[1:]
    return [text.strip() for text in listed if not text.strip().startswith("Merge ")]
