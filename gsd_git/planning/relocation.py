"""Absolute paths in a plan, which must lead to the worktree and never to the checkout."""

import re
from pathlib import Path

_CD = re.compile(r"""\bcd\s+(?:"([^"\n]{1,400})"|'([^'\n]{1,400})'|([^\s;&|<>`)"']{1,400}))""")
_SOMEONES_MACHINE = re.compile(r"/(Users|home|mnt|workspaces?|[a-z])/|[A-Za-z]:[\\/]")


def relocate(text: str, checkout: Path, worktree: Path) -> str:
    """Point absolute paths to the project, here or on its author's machine, at the worktree."""
    folders = {"".join(match).rstrip("/") for match in _CD.findall(text)}
    roots = {str(checkout), *filter(None, (_root(f, checkout, worktree) for f in folders))}
    either = "|".join(map(re.escape, sorted(roots, key=len, reverse=True)))
    return re.sub(rf"(?<![\w./-])(?:{either})(?![\w-]|\.\w)", lambda _: str(worktree), text)


def _root(folder: str, checkout: Path, worktree: Path) -> str | None:
    """The part of a `cd` target that stood for the top of the project, if any did."""
    if not _SOMEONES_MACHINE.match(folder) or Path(folder).is_relative_to(checkout):
        return None
    parts = folder.split("/")
    if checkout.name in parts[3:]:
        return "/".join(parts[: parts.index(checkout.name, 3) + 1])
    if Path(folder).exists():
        return None
    inner = (n for n in range(4, len(parts)) if worktree.joinpath(*parts[n:]).is_dir())
    return "/".join(parts[: next(inner, len(parts))])
