"""The project as it is, and as it was in each milestone that has been archived."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from gsd_git.git.run import git
from gsd_git.model import Project
from gsd_git.planning.archives import Archive, archives
from gsd_git.planning.files import Files, join
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project


@dataclass(eq=False, repr=False)
class Period:
    """An archived milestone's plans have the paths that they had when they landed."""

    context: Context
    # None for the present.
    archive: Archive | None = None

    @property
    def files(self) -> Files:
        return self.archive or self.context.files.current()

    @cached_property
    def project(self) -> Project:
        if not self.archive:
            return load_project(self.context)
        found = self.context.layout.load(self.archive, self.context.config)
        # Its copy of the roadmap may list other milestones' phases too.
        return replace(found, phases=tuple(phase for phase in found.phases if phase.folder))

    @cached_property
    def closed_by(self) -> str | None:
        """The commit that archived it, if git has one."""
        if not self.archive:
            return None
        folder = self.where(join(self.archive.root, "phases"))
        args = ("rev-list", self.context.tip(), "--", f":(literal){folder}")
        return git(self.context.repo.path, *args).line.rpartition("\n")[2] or None

    @property
    def closed_at(self) -> datetime | None:
        if not self.closed_by:
            return None
        args = ("log", "-1", "--no-show-signature", "--format=%aI", self.closed_by, "--")
        return datetime.fromisoformat(git(self.context.repo.path, *args).line)

    def where(self, path: str) -> str:
        return self.archive.where(path) if self.archive else path

    def full_id(self, id: str) -> str:
        return f"{self.archive.version}/{id}" if self.archive else id


def periods(context: Context) -> list[Period]:
    """The present first, and then back in time."""
    found = archives(context.files.current(), context.planning.root)
    return [Period(context), *(Period(context, archive) for archive in found)]


def places_for(name: str, among: list[Period]) -> Iterator[tuple[Period, str]]:
    """Where to look for a phase or a plan, and by what name. `v1.0/03` is in that milestone."""
    for period in among:
        if period.archive and name.lower().startswith(prefix := period.full_id("").lower()):
            yield period, name[len(prefix) :]
            return
    yield from ((period, name) for period in among)
