"""The person's instructions, skills and settings for agent programs, where git lacks them."""

import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.patterns import regex
from gsd_git.planning.files import DiskFiles

_PROGRAM_FOLDER = r"\.(?:agents|claude|codex|gemini|opencode|qwen)"
# Not the whole of a program's folder, which may also hold sign-ins, sessions and worktrees.
_WANTED = regex(
    r"(?i)(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI|QWEN)(?:\.local|\.override)?\.md$"
    r"|opencode\.jsonc?$|\.(?:aiexclude|geminiignore|qwenignore)$|\.[\w-]+/skills(?:/|$)"
    rf"|{_PROGRAM_FOLDER}/(?:settings(?:\.local)?\.json|config\.toml|hooks\.json"
    r"|agents?|commands?|hooks|plugins?|policies|rules|skill)(?:/|$))"
)
_MAY_HOLD_SOME = regex(r"(?:^|/)\.[\w-]+$")
# Meant to be ignored, so no reason to hold a plan.
LOCAL_SETTINGS = regex(r"(^|/)\.env[^/]*$|\.local\b")
# For a link or a clone within a skill, which may hold anything.
_MOST_ENTRIES, _MOST_BYTES = 1000, 50_000_000


def is_instruction(path: str) -> bool:
    return bool(_WANTED.search(path))


def untracked_instructions(checkout: Repo) -> dict[str, str | None]:
    """Each with the path that it is to be a link to, or None if it is to be copied."""
    status, disk = checkout.others(), DiskFiles(checkout.path)
    tops = [path.rstrip("/") for path in (*status.untracked, *status.ignored)]
    folders = filter(_MAY_HOLD_SOME.search, tops)
    inner = [f"{folder}/{name}" for folder in folders for name in disk.names(folder)]
    pending = [path for path in tops + inner if is_instruction(path)]
    found: dict[str, str | None] = {}
    while pending:
        for path in _walk(checkout, pending.pop(), [checkout.path]):
            link = _link_target(checkout, path)
            if path not in found and (link or (checkout.path / path).is_file()):
                found[path] = link
                if link and not _is_tracked(checkout, link):
                    pending.append(link)
    return found


def _link_target(checkout: Repo, path: str) -> str | None:
    """Where it leads, if a worktree will have that too."""
    real = ignored.real_path(checkout.path, path)
    if real in ("", path) or real.startswith("../") or _is_left_out(real):
        return None
    return real if is_instruction(real) or _is_tracked(checkout, real) else None


def _is_tracked(checkout: Repo, path: str) -> bool:
    return bool(checkout.objects.entry(checkout.head(), path))


def _walk(checkout: Repo, path: str, above: list[Path], *, limited: bool = False) -> Iterator[str]:
    """It follows links that cannot stay links, unless they lead back to a folder `above`."""
    file = checkout.path / path
    if _is_left_out(path) or not os.access(file, os.R_OK):
        return
    yield path
    real = file.resolve()
    if not real.is_dir() or _link_target(checkout, path):
        return
    if any(folder.is_relative_to(real) for folder in above):
        return
    is_within_skill = is_instruction(path.rsplit("/", 2)[0])
    needs_limit = is_within_skill and (file.is_symlink() or (file / ".git").exists())
    below = chain.from_iterable(
        _walk(checkout, f"{path}/{name}", [*above, real], limited=limited or needs_limit)
        for name in os.listdir(file)
    )
    yield from _if_small(checkout.path, below) if needs_limit and not limited else below


def _if_small(root: Path, paths: Iterator[str]) -> list[str]:
    first = list(islice(paths, _MOST_ENTRIES + 1))
    size = sum((root / path).stat().st_size for path in first)
    return first if len(first) <= _MOST_ENTRIES and size <= _MOST_BYTES else []


def _is_left_out(path: str) -> bool:
    return ignored.has_cache_name(path) or ".git" in path.split("/")
