"""The rules for people's own commits. The native hooks and the pre-commit ones both come here."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_git.config import Config, load_config
from gsd_git.errors import InputError
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.guards import note, trailers
from gsd_git.guards.trailers import Thread
from gsd_git.model import Progress, Project, lineage
from gsd_git.planning.discovery import layouts_holding, project_folder, timelines
from gsd_git.planning.files import DiskFiles, Files, TreeFiles
from gsd_git.planning.layout import Layout, WorkstreamNeeded
from gsd_git.project.site import Location, locate, locate_root
from gsd_git.project.threads import Threads
from gsd_git.store.records import Store
from gsd_git.store.run_lock import holders
from gsd_git.wording import listing

if TYPE_CHECKING:
    from gsd_git.host import Host

# One word may come first, such as `fixup!` or a ticket.
SCOPE = re.compile(r"^(?:\S+ )?\w+\(([^()]+)\)!?:")
_SCISSORS = re.compile(r"(?m)^.* -{24} >8 -{24}$")
_FIELDS = {trailers.PROJECT: "project", trailers.PLAN: "plan", trailers.TICKET: "ticket"}
_TRAILER = re.compile(rf"(?m)^({'|'.join(_FIELDS)}): (.+)")
_ANY_TRAILER = re.compile(r"([\w-]+|BREAKING CHANGE): |\(cherry picked from ")


@dataclass
class PendingCommit:
    repo: Repo

    @cached_property
    def _index(self) -> dict[str, str]:
        """`commit -a` and `commit PATH` stage into a file of their own."""
        name = os.environ.get("GIT_INDEX_FILE")
        return {"GIT_INDEX_FILE": os.path.abspath(name)} if name else {}

    @cached_property
    def changed(self) -> set[str]:
        """A path counts only if it differs from every parent, so that merging is not editing."""
        sides = ["HEAD", "MERGE_HEAD"] if self.repo.resolve("MERGE_HEAD") else ["HEAD"]
        options = ("diff-index", "--cached", "--name-only", "-z")
        if not self.repo.resolve("HEAD"):
            return set(git(self.repo.path, "ls-files", "-z", env=self._index).fields)
        found = (git(self.repo.path, *options, side, "--", env=self._index) for side in sides)
        return set.intersection(*(set(result.fields) for result in found))

    def ownership_refusal(self) -> str | None:
        for holder in holders(Store(self.repo.common_dir)):
            paths = sorted(self.changed.intersection(holder.state_paths))
            if paths and holder.target == self.repo.branch():
                return (
                    f"{holder} is running, and is the only writer of {listing(paths)}.\n"
                    "Commit that once the run has ended. To commit the rest now, first run: "
                    "git restore --staged PATH"
                )
        return None

    def lint(self, named: list[str]) -> list[str]:
        """Faults that this commit brings in, and any in the files named."""
        layouts = layouts_holding(sorted({*self.changed, *named}))
        if not layouts:
            return []
        objects = self.repo.objects
        staged = TreeFiles(objects, git(self.repo.path, "write-tree", env=self._index).line)
        before = TreeFiles(objects, self.repo.resolve("HEAD") or objects.edit(None, {}))
        found: list[str] = []
        for layout in layouts:
            was, known = _faults(layout, before)
            _, faults = _faults(layout, staged)
            named_faults = tuple(path + ":" for path in named)
            found += [f for f in faults if f not in known or f.startswith(named_faults)]
            for plan in (plan for plan in was.plans if plan.progress is Progress.DONE):
                # Deleting a summary reopens a plan, and moving both archives it.
                found += [
                    f"{path}: {plan.id} is finished, and this is its record. Add a new plan instead"
                    for path in (plan.path, plan.summary_path)
                    if path in self.changed
                    and None not in (staged.read(path), staged.read(plan.summary_path))
                ]
        return list(dict.fromkeys(found))

    def thread(self, host: "Host", file: Path, source: str) -> None:
        began, location = file.stat().st_mtime, self._locate()
        if location is None:
            return
        config = location.config()
        lines = _SCISSORS.split(os.fsdecode(file.read_bytes()))[0].split("\n")
        text = "\n".join(line.strip() for line in lines if not line.startswith("#")).strip()
        subject, *body = re.split(r"\n{2,}", text)
        blocks = (part for part in body if all(map(_ANY_TRAILER.match, part.split("\n"))))
        said = {match[1]: match[2] for block in blocks for match in _TRAILER.finditer(block)}
        thread, named = Thread(), SCOPE.search(subject)
        scope = named[1] if named and re.search("[0-9]", named[1]) else ""
        if self.repo.operation() in ("rebase", "cherry-pick"):
            # These were made elsewhere, perhaps by someone else. Only a squash's repeats go.
            config = Config()
        else:
            threads = Threads(host, config, location.layout.place.workstream, self.repo.branch())
            thread = threads.of_phase()
            if scope:
                project = location.layout.load(DiskFiles(location.top), config)
                with suppress(InputError):
                    thread = threads.of_plan(project, location.layout.find_plan(project, scope))
        if thread.plan and said.get(trailers.PLAN, thread.plan) != thread.plan:
            said = {}  # The subject was amended to name another plan.
        # What the message already says stands: the person typed it, or is amending.
        thread = replace(thread, **{_FIELDS[key]: value for key, value in said.items()})
        settings = trailers.script_settings(config, thread, except_keys=said)
        trailers.thread_file(settings, file, source)
        if not said and not (scope and host.has_ticket_plugin):
            self._leave_note(location, settings, scope, began)

    def _leave_note(
        self, location: Location, settings: dict[str, str], scope: str, since: float
    ) -> None:
        place, top = location.layout.place, self.repo.path
        # Which workstream is meant depends on the terminal, which a shell cannot cheaply tell.
        every = timelines(top, top / place.project_dir, archived=True)
        if (
            location.is_elsewhere
            or [each.place.root for each in every] != [place.home]
            or place.root != place.home
        ):
            return
        folders = ("", *lineage(os.environ.get("GIT_PREFIX", "").rstrip("/")))
        rivals = [top / folder / name for folder in folders for name in (".planning", ".gsd")]
        personal = [Path.home() / ".gsd"] * (place.layout == "gsd")
        note.leave(settings, scope, top / place.home, rivals + personal, since)

    def _locate(self) -> Location | None:
        """None in a repository without GSD."""
        # Git runs hooks at the top, and says where the person was.
        start = self.repo.path / os.environ.get("GIT_PREFIX", "")
        start = start if start.is_dir() else self.repo.path
        try:
            project_folder(start, self.repo.path)
        except InputError:
            return None
        try:
            return locate(start, None)
        except WorkstreamNeeded:
            return locate_root(start)


def _faults(layout: Layout, files: Files) -> tuple[Project, list[str]]:
    try:
        config, faults = load_config(layout.config_layers(files), {}), []
    except InputError as error:
        config, faults = Config(), [error.message]
    project = layout.load(files, config)
    return project, faults + project.faults(project.plans)
