"""Which files a word of shell stands for, and whether they are in the worktree."""

import glob
import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

_LITERAL = re.compile(
    r"""(?s)(?:[^'"\\$(]|\\.|'[^']*'|"(?:[^"\\$]|\\.|\$(?![\w{(\[@*#?!$-]))*+")*+"""
)
_BRACES = re.compile(r"\{([^{}]*)\}")
_LONGEST_WORD, _LONGEST_PATH, _MOST_BRACES = 100_000, 500, 2


class Refused(Exception):
    pass


def is_inside(path: Path, worktree: Path) -> bool:
    """With links and `..` resolved. Git's own files are no part of a worktree."""
    try:
        parts = Path(os.path.realpath(path)).relative_to(os.path.realpath(worktree)).parts
    except ValueError:
        return False
    return ".git" not in map(str.lower, parts)


def literal(word: str) -> str:
    """Without its quotes. What a variable or a substitution gives cannot be told."""
    if len(word) > _LONGEST_WORD or not _LITERAL.fullmatch(word):
        raise Refused
    return "".join(shlex.split(word))


def paths_for(word: str, folders: Iterable[Path]) -> set[Path]:
    """All that it may stand for, in any of these folders."""
    if len(word) > _LONGEST_PATH or word.count("{") > _MOST_BRACES:
        raise Refused
    names = _without_braces(literal(word))
    if any(name.startswith("~") for name in names):
        raise Refused
    return {
        Path(os.path.realpath(folder / match))
        for folder in folders
        for name in names
        for match in (name, *glob.glob(name, root_dir=folder))
    }


def _without_braces(name: str) -> list[str]:
    """`src/{a,b}` as `src/a` and `src/b`."""
    if not (braces := _BRACES.search(name)):
        return [name]
    before, after = name[: braces.start()], name[braces.end() :]
    return [
        each for part in braces[1].split(",") for each in _without_braces(before + part + after)
    ]
