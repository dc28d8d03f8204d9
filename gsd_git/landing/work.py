"""Work that has landed, and the stretches of history that hold it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gsd_git.guards.commit_messages import CHANGE, PLAN_FILE, WORK
from gsd_git.model import Unit
from gsd_git.project.history import Entry, Landed, Shape
from gsd_git.store.replaced import ChangeNote, Replaced

# The trees before and after.
Span = tuple[str, str]


@dataclass(frozen=True)
class Work:
    """Something that has landed, and is still in effect."""

    unit: Unit
    # A plan's path, or the record's key of a role's work.
    key: str
    # None if it made no commit, or none is left that says so.
    landed: Landed | None = field(compare=False)
    # This checkout's note of its landing.
    replaced: Replaced | None = field(compare=False)

    @property
    def can_be_undone(self) -> bool:
        if self.landed:
            # A shallow clone may have cut its parent off.
            is_known = self.landed.shape is not Shape.UNKNOWN and self.landed.commits[-1].parent
            return bool(is_known) and not self.landed.is_moved
        return bool(self.replaced and not self.unit.plan and not self.replaced.made_commits)

    @property
    def commits(self) -> list[Entry]:
        return self.landed.commits if self.landed else []

    @property
    def change(self) -> str | None:
        """The id of its landing, if that moved several repositories."""
        entries = [self.landed.newest, *self.commits] if self.landed else []
        # A squash may also quote other work's trailers, and those of an earlier landing.
        for block in (block for entry in entries for block in entry.blocks):
            if self.key in block.get(PLAN_FILE, ()):
                return next(iter(block.get(CHANGE, ())), None)
            if self.key in block.get(WORK, ()) and CHANGE in block:
                return block[CHANGE][0]
        return self.replaced.change.id if self.replaced and self.replaced.change else None

    @property
    def change_note(self) -> ChangeNote | None:
        note = self.replaced.change if self.replaced else None
        return note if note and note.id == self.change else None

    @property
    def squash(self) -> Entry | None:
        return self.landed.commits[0] if self.landed and self.landed.shape is Shape.SQUASH else None


def spans_of(commits: Sequence[Entry]) -> list[Span]:
    """One for each unbroken run of them, newest first."""
    after, spans = commits[0].id, []
    for entry, older in zip(commits, [*commits[1:], None], strict=True):
        if entry.parent and not (older and older.id == entry.parent):
            spans.append((entry.parent, after))
            after = older.id if older else ""
    return spans
