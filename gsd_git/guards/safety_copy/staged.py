"""Versions of files that are staged, and that are not the ones on disk."""

from collections.abc import Iterable, Iterator

from gsd_git.git.run import git
from gsd_git.guards.safety_copy.listing import Listing
from gsd_git.guards.safety_copy.part import Difference, Part, Saved

# The empty blob, which `git add -N` stages without writing it.
_EMPTY = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


class Staged(Part):
    """Each is a mode and a blob, as in `100644 5716ca…`."""

    kind = "staged"

    def _read(self) -> dict[str, str]:
        args = ("diff-index", "--cached", "-z", "--diff-filter=AMT", "HEAD", "--")
        fields = git(self.repo.path, *args).fields
        rows = zip(map(str.split, fields[::2]), fields[1::2], strict=True)
        return {path: f"{row[1]} {row[3]}" for row, path in rows if row[1] != "160000"}

    def take(self, listing: Listing) -> dict[str, str]:
        staged = self._read() if listing.status.tracked else {}
        if not staged:
            return {}
        edited = git(self.repo.path, "ls-files", "-z", "--modified").fields
        return {
            path: staged[path]
            for path in edited
            if path in staged and not staged[path].endswith(_EMPTY)
        }

    def objects(self, saved: Saved) -> Iterable[str]:
        return (entry.split()[1] for entry in saved.values())

    def compare(self, saved: Saved) -> Iterator[Difference]:
        now = self._read() if saved else {}
        for path, entry in saved.items():
            then, committed = (
                self.repo.objects.entry(h, path) for h in (self.head, self.repo.head())
            )
            if now.get(path) != entry and not (committed and entry.endswith(committed.id)):
                label = f"the staged version of {path}"
                yield Difference(
                    self.kind, path, path, label, path not in now and committed == then
                )

    def put_back(self, name: str, was: str) -> None:
        git(self.repo.path, "update-index", "-z", "--index-info", stdin=f"{was}\t{name}\0")
