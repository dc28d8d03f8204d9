"""Git's settings for the repository and for the person. Their values are never shown."""

from collections.abc import Iterator

from gsd_git.git.run import git
from gsd_git.guards.safety_copy.listing import Listing
from gsd_git.guards.safety_copy.part import Difference, Part, Saved
from gsd_git.patterns import regex

_SCOPES = ("local", "global", "worktree")
_OURS = regex(r"gsd\.|includeif\.gitdir:/\.path|branch\.gsd-plan/")
# Git and editors add these as they go.
_ROUTINE = ("branch.", "submodule.", "lfs.")
# Marks a copy that has every setting, so that one which it lacks must be new.
_ALL = "*"


class Settings(Part):
    """A name is a scope and a key, such as `local:user.name`."""

    kind = "settings"

    def _read(self) -> dict[str, list[str]]:
        args = ("config", "-z", "--list", "--show-scope", "--no-includes")
        fields = git(self.repo.path, *args).fields
        found: dict[str, list[str]] = {}
        for scope, entry in zip(fields[::2], fields[1::2], strict=True):
            key, has_value, value = entry.partition("\n")
            if scope in _SCOPES and not _OURS.match(key):
                found.setdefault(f"{scope}:{key}", []).append(value if has_value else "true")
        return found

    def take(self, listing: Listing) -> dict[str, list[str]]:
        return {_ALL: [], **self._read()}

    def compare(self, saved: Saved) -> Iterator[Difference]:
        now = self._read() if saved else {}
        for name in sorted({*saved, *(now if _ALL in saved else ())} - {_ALL}):
            scope, _, key = name.partition(":")
            was = saved.get(name) or []
            if now.get(name, []) != was and (was or not key.startswith(_ROUTINE)):
                label = f"setting {key}" if scope == "local" else f"{scope} setting {key}"
                yield Difference(self.kind, name, key, label, has_vanished=name not in now)

    def put_back(self, name: str, was: list[str] | None) -> None:
        scope, _, key = name.partition(":")
        git(self.repo.path, "config", f"--{scope}", "--unset-all", "--", key, ok=(0, 5))
        for value in was or ():
            git(self.repo.path, "config", f"--{scope}", "--add", "--", key, value)
