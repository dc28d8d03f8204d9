"""Absolute paths in a plan, which must lead to the worktree and never to the checkout."""

import os
import re
from itertools import islice
from pathlib import Path

from gsd_git.patterns import regex

# Each is looked for on disk, and no real plan has so many.
_MOST_PATHS = 500
_START = r"(?:(?<![\w./~})-])|(?<=file://)|(?<=\s-[A-Za-z]))"
_TOP = r"(?:~|\$HOME|\$\{HOME\})?/|[A-Za-z]:[\\/]"
_PATH = regex(
    r"(?P<cd>\b(?:cd|pushd|git -C) {1,9})?(?:"
    rf"""(?P<quote>["'])(?P<quoted>(?:{_TOP})(?:(?!(?P=quote)).){{1,400}})(?P=quote)|"""
    rf"""{_START}(?P<bare>(?:{_TOP})(?:\\ |[^\s;&|<>`)"',:]){{1,400}}))"""
)
_OWN_HOME = regex(r"~|\$HOME|\$\{HOME\}")
_SOMEONES_HOME = regex(
    rf"(?:{_OWN_HOME.pattern}|(?:(?:/mnt)?/[a-z]|[A-Za-z]:)?/(?:Users|home)/[^/]+|/root|/workspaces?)/"
)
# Only a `cd` shows that a path in one of these places is a project's.
_ELSEWHERE = regex(r"(?:/mnt/[^/]+|/Volumes/[^/]+|/[a-z]|/srv|/opt|/var/www)/|[A-Za-z]:[\\/]")


def relocate(text: str, checkout: Path, worktree: Path, *, written_as: str = "") -> str:
    """Point absolute paths to the project, here or on its author's machine, at the worktree."""
    paths = dict.fromkeys(
        ((match["quoted"] or match["bare"]).rstrip("/."), bool(match["cd"]))
        for match in _PATH.finditer(text)
    )
    here, roots = written_as or str(worktree), {}
    workspace = checkout.parent if _has_siblings(checkout, worktree) else None
    above = f"{written_as}/.." if written_as else str(worktree.parent)
    if workspace:
        roots = dict.fromkeys((str(worktree.parent), *_spellings(workspace)), above)
    for path, is_cd in islice(paths, _MOST_PATHS):
        if workspace and (top := _start_that_is(workspace, path.split("/"))):
            roots |= {top: above, f"{top}/{checkout.name}": here}
        elif top := _root(path, is_cd, checkout, worktree):
            roots[top] = here
    # The worktree may be inside the checkout, and a path to it must not be moved twice.
    roots |= dict.fromkeys((str(worktree), *_spellings(checkout)), here)
    either = "|".join(map(re.escape, sorted(roots, key=len, reverse=True)))
    pattern = rf"{_START}(?:{either})(?![\w-]|\.\w)"
    return re.sub(pattern, lambda match: roots[match[0]], text)


def _has_siblings(checkout: Path, worktree: Path) -> bool:
    """Whether the folder around the worktree stands for the root of a workspace."""
    is_copy = worktree != checkout and worktree.name == checkout.name
    return is_copy and (checkout.parent / "WORKSPACE.md").is_file()


def _spellings(checkout: Path) -> list[str]:
    names = [str(checkout)]
    home = os.path.expanduser("~")
    if names[0].startswith(home + "/"):
        inner = names[0].removeprefix(home)
        names += [start + inner for start in ("~", "$HOME", "${HOME}", '"$HOME"')]
    return names + [re.sub(r"[ '()&]", r"\\\g<0>", name) for name in names]


def _root(path: str, is_cd: bool, checkout: Path, worktree: Path) -> str | None:
    """The start of the path that stood for the top of the project, if any did."""
    parts = path.split("/")
    if own := _start_that_is(checkout, parts):
        return own
    place = _SOMEONES_HOME.match(path) or (_ELSEWHERE.match(path) if is_cd else None)
    if not place or Path(_on_disk(parts)).is_relative_to(checkout):
        return None
    first = place[0].count("/")
    # Programs keep their settings and caches there, often under the project's name.
    if parts[first].startswith(".") or parts[first] in ("Library", "AppData"):
        return None
    if checkout.name in parts[first:]:
        return "/".join(parts[: parts.index(checkout.name, first) + 1])
    if os.path.exists(_on_disk(parts[: len(parts) if is_cd else -1])):
        return None
    for count in range(first + 1, len(parts)):
        if os.path.exists(f"{worktree}/{_on_disk(parts[count:])}"):
            return "/".join(parts[:count])
    return path if is_cd else None


def _start_that_is(checkout: Path, parts: list[str]) -> str | None:
    """It may lead there through a symbolic link."""
    for count in range(2, len(parts) + 1):
        if not os.path.exists(here := _on_disk(parts[:count])):
            break
        if os.path.realpath(here) == os.path.realpath(checkout):
            return "/".join(parts[:count])
    return None


def _on_disk(parts: list[str]) -> str:
    top = os.path.expanduser("~") if _OWN_HOME.fullmatch(parts[0]) else parts[0]
    return "/".join([top, *parts[1:]]).replace("\\ ", " ")
