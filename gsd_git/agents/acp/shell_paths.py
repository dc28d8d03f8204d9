"""Which files a word of shell stands for, and whether they are in the worktree."""

import glob
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from gsd_git.agents import access
from gsd_git.agents.runtime import Launch
from gsd_git.patterns import regex

_LITERAL = regex(r"""(?s)(?>[^'"\\$(]|\\.|'[^']*'|"(?>[^"\\$]|\\.|\$(?![\w{(\[@*#?!$-]))*+")*+""")
_VARIABLE = regex(r"\$(\w+)|\$\{(\w+)\}")
_BRACES = regex(r"\{([^{}]*)\}")
_LONGEST_WORD, _LONGEST_PATH, _MOST_BRACES = 100_000, 500, 2


class Refused(Exception):
    pass


def is_inside(path: Path, launch: Launch, *, to_read: bool = False) -> bool:
    """With links and `..` resolved. Git's own files are no part of a worktree."""
    try:
        real = Path(os.path.realpath(path))
    except ValueError:
        return False
    folders = (*access.own_folders(launch), *(launch.readable if to_read else ()))
    return any(
        real.is_relative_to(top) and ".git" not in map(str.lower, real.relative_to(top).parts)
        for top in map(os.path.realpath, folders)
    )


def filled_in(word: str, variables: Mapping[str, str]) -> str:
    """With the values of these variables, as they would be written within double quotes."""

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return re.sub(r'["\\]', r"\\\g<0>", variables[name]) if name in variables else match[0]

    return word if re.search(r"['\\]", word) else _VARIABLE.sub(value, word)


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
