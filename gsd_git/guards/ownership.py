"""Which paths a unit of work may write."""

from collections.abc import Iterable

from gsd_git.globs import Globs, as_typed, stars_only


class Ownership:
    """`own` is the unit's output, which it may write even if it is owned, unless `protected`."""

    def __init__(
        self,
        owned: Iterable[str],
        writes: Iterable[str] = ("*",),
        own: Iterable[str] = (),
        protected: Iterable[str] = (),
    ) -> None:
        # Letter case is ignored: `state.md` is STATE.md on macOS, and we read it as that anywhere.
        self._owned = Globs(owned, ignore_case=True)
        self._writes = Globs((form for glob in writes for form in as_typed(glob)), ignore_case=True)
        self._own = Globs(map(stars_only, own))
        self._protected = set(protected)

    def forbids(self, path: str) -> bool:
        if path in self._own and path not in self._protected:
            return False
        return path in self._owned or path not in self._writes

    @property
    def pathspecs(self) -> list[str]:
        """The owned paths, for a hook."""
        owned = [f":(top,icase){glob}" for glob in self._owned.patterns]
        return owned + [f":(top,exclude){glob}" for glob in self._own.patterns]
