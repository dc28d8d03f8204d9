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
from gsd_git.guards import commit_messages, note
from gsd_git.guards.commit_messages import Trailers
from gsd_git.model import Progress, Project
from gsd_git.paths import lineage
from gsd_git.planning.discovery import layouts_holding, project_folder, timelines
from gsd_git.planning.files import DiskFiles, Files, TreeFiles
from gsd_git.planning.layout import Layout, WorkstreamNeeded
from gsd_git.project.discovery import Discovery, discover, discover_root
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.store import Store
from gsd_git.wording import listing

if TYPE_CHECKING:
    from gsd_git.host import Host

# One word may come first, such as `fixup!` or a ticket.
SCOPE = re.compile(r"^(?:\S+ )?\w+\(([^()]+)\)!?:")
_SCISSORS = re.compile(r"(?m)^.* -{24} >8 -{24}$")
_FIELDS = {
    commit_messages.PROJECT: "project",
    commit_messages.PLAN: "plan",
    commit_messages.TICKET: "ticket",
}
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

    @property
    def _is_squash(self) -> bool:
        return (self.repo.git_dir / "SQUASH_MSG").exists()

    def ownership_refusal(self) -> str | None:
        if self.repo.operation() in ("merge", "cherry-pick") or self._is_squash:
            return None  # Git has merged those files, and the person has not edited them.
        for holder in Store(self.repo.common_dir).holders():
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
            earlier, known = _faults(layout, before)
            _, faults = _faults(layout, staged)
            prefixes = tuple(path + ":" for path in named)
            found += [fault for fault in faults if fault not in known or fault.startswith(prefixes)]
            found += self._edits_to_finished_plans(earlier, staged)
        return list(dict.fromkeys(found))

    def _edits_to_finished_plans(self, project: Project, staged: Files) -> list[str]:
        # Deleting a summary reopens a plan, and moving both archives it.
        return [
            f"{path}: {plan.id} is finished, and this is its record. Add a new plan instead"
            for plan in project.plans
            if plan.progress is Progress.DONE
            for path in (plan.path, plan.summary_path)
            if path in self.changed
            and None not in (staged.read(path), staged.read(plan.summary_path))
        ]

    def add_trailers(self, host: "Host", file: Path, source: str) -> None:
        began = file.stat().st_mtime
        discovery = self._discover()
        if discovery is None:
            return
        config = discovery.config()
        scope, said = _read_message(file)
        if self.repo.operation() in ("rebase", "cherry-pick"):
            # These were made elsewhere, perhaps by someone else. Only a squash's repeats go.
            config = Config()
            trailers = Trailers()
        else:
            trailers = self._resolve_trailers(host, discovery, config, scope)
        if trailers.plan and said.get(commit_messages.PLAN, trailers.plan) != trailers.plan:
            said = {}  # The subject was amended to name another plan.
        # What the message already says stands: the person typed it, or is amending.
        trailers = replace(trailers, **{_FIELDS[key]: value for key, value in said.items()})
        settings = commit_messages.script_settings(config, trailers, except_keys=said)
        commit_messages.add_to_message(settings, file, source)
        if not said and not (scope and host.has_ticket_plugin):
            self._leave_note(discovery, settings, scope, began)

    def _resolve_trailers(
        self, host: "Host", discovery: Discovery, config: Config, scope: str
    ) -> Trailers:
        """Those of the plan that `scope` names, if it names one."""
        layout = discovery.layout
        resolver = TicketResolver(
            host, config, layout.planning.workstream, self.repo.branch(), self.repo.path
        )
        trailers = resolver.of_phase()
        if scope:
            project = layout.load(DiskFiles(discovery.top), config)
            with suppress(InputError):
                trailers = resolver.of_plan(project, layout.find_plan(project, scope))
        return trailers

    def _leave_note(
        self, discovery: Discovery, settings: dict[str, str], scope: str, since: float
    ) -> None:
        planning = discovery.layout.planning
        top = self.repo.path
        # Which workstream is meant depends on the terminal, which a shell cannot cheaply tell.
        every = timelines(top, top / planning.project_dir, archived=True)
        if (
            discovery.is_elsewhere
            or [each.planning.root for each in every] != [planning.home]
            or planning.root != planning.home
        ):
            return
        folders = ("", *lineage(os.environ.get("GIT_PREFIX", "").rstrip("/")))
        others = [top / folder / name for folder in folders for name in (".planning", ".gsd")]
        if planning.layout == "gsd":
            others.append(Path.home() / ".gsd")  # The person's own preferences.
        note.leave(settings, scope, top / planning.home, others, since)

    def _discover(self) -> Discovery | None:
        """None in a repository without GSD."""
        # Git runs hooks at the top, and says where the person was.
        start = self.repo.path / os.environ.get("GIT_PREFIX", "")
        if not start.is_dir():
            start = self.repo.path
        try:
            project_folder(start, self.repo.path)
        except InputError:
            return None
        try:
            return discover(start, None)
        except WorkstreamNeeded:
            return discover_root(start)


def _read_message(file: Path) -> tuple[str, dict[str, str]]:
    """The subject's scope, if it could be a plan's id, and the trailers of ours that it has."""
    lines = _SCISSORS.split(os.fsdecode(file.read_bytes()))[0].split("\n")
    text = "\n".join(line.strip() for line in lines if not line.startswith("#")).strip()
    subject, *paragraphs = re.split(r"\n{2,}", text)
    trailers: dict[str, str] = {}
    for paragraph in paragraphs:
        if all(_ANY_TRAILER.match(line) for line in paragraph.split("\n")):
            trailers.update(_TRAILER.findall(paragraph))
    match = SCOPE.search(subject)
    scope = match[1] if match and re.search("[0-9]", match[1]) else ""
    return scope, trailers


def _faults(layout: Layout, files: Files) -> tuple[Project, list[str]]:
    faults = []
    try:
        config = load_config(layout.config_layers(files), {})
    except InputError as error:
        config = Config()
        faults.append(error.message)
    project = layout.load(files, config)
    return project, faults + project.faults(project.plans)
