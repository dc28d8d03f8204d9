"""The person's instructions, skills and settings for agent programs, where git lacks them."""

import re

from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.planning.files import DiskFiles

_PROGRAM_FOLDER = r"\.(?:agents|claude|codex|gemini|opencode|qwen)"
# Not the whole of a program's folder, which may also hold sign-ins, sessions and worktrees.
_WANTED = re.compile(
    r"(?i)(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI|QWEN)(?:\.local|\.override)?\.md$"
    r"|opencode\.jsonc?$|\.(?:aiexclude|geminiignore|qwenignore)$|\.[\w-]+/skills(?:/|$)"
    rf"|{_PROGRAM_FOLDER}/(?:settings(?:\.local)?\.json|config\.toml|hooks\.json"
    r"|agents?|commands?|hooks|plugins?|policies|rules|skill)(?:/|$))"
)
_MAY_HOLD_SOME = re.compile(r"(?:^|/)\.[\w-]+$")


def untracked_instructions(checkout: Repo) -> list[str]:
    status, disk = checkout.status(ignored=True), DiskFiles(checkout.path)

    def opened(path: str) -> list[str]:
        return [f"{path}/{name}" for name in disk.names(path)] or [path]

    tops = [path.rstrip("/") for path in (*status.untracked, *status.ignored)]
    inner = [path for top in tops if _MAY_HOLD_SOME.search(top) for path in opened(top)]
    # Each skill by itself, since it may be a link or a clone.
    wanted = [each for path in tops + inner if _WANTED.search(path) for each in opened(path)]
    return sorted(set(ignored.documents(checkout, wanted, _is_left_out)))


def _is_left_out(path: str) -> bool:
    return ignored.has_cache_name(path) or path.endswith("/.git")
