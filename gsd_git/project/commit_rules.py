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
from gsd_git.model import Plan, Progress, Project
from gsd_git.patterns import regex
from gsd_git.planning.discovery import layouts_holding, project_folder
from gsd_git.planning.files import Files, TreeFiles
from gsd_git.planning.layout import Layout, WorkstreamNeeded
from gsd_git.project.commit_grounds import WatchedFiles, grounds_of
from gsd_git.project.discovery import Discovery, discover, discover_root
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.run_lock import Holder
from gsd_git.store.store import Store
from gsd_git.wording import listing

if TYPE_CHECKING:
    from gsd_git.host import Host

# One word may come first, such as `fixup!` or a ticket.
SCOPE = regex(r"^(?:\S+ )?\w+\(([^()]+)\)!?:")
_SCISSORS = regex(r"(?m)^.* -{24} >8 -{24}$")
_FIELDS = {
    commit_messages.PROJECT: "project",
    commit_messages.PLAN: "plan",
    commit_messages.TICKET: "ticket",
}
_TRAILER = regex(rf"(?m)^({'|'.join(_FIELDS)}): (.+)")
_ANY_TRAILER = regex(r"([\w-]+|BREAKING CHANGE): |\(cherry picked from ")
# Finding one plan by its name looks at them all.
_MOST_COMPARISONS = 5000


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

    @cached_property
    def _holders(self) -> list[Holder]:
        """The runs that land on this branch."""
        every = Store(self.repo.common_dir).holders()
        return [holder for holder in every if holder.target == self.repo.branch()]

    def ownership_refusal(self) -> str | None:
        if self.repo.operation() in ("merge", "cherry-pick") or self._is_squash:
            return None  # Git has merged those files, and the person has not edited them.
        for holder in self._holders:
            paths = sorted(self.changed.intersection(holder.state_paths))
            if paths:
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
        files = WatchedFiles(discovery.top)
        config = discovery.config_in(files)
        scope, said = _read_message(file)
        is_copy = self.repo.operation() in ("rebase", "cherry-pick")
        wants_note = note.is_wanted(scope) and not (
            said or is_copy or discovery.is_elsewhere or (scope and host.has_ticket_plugin)
        )
        if is_copy:
            # These were made elsewhere, perhaps by someone else. Only a squash's repeats go.
            config = Config()
            found = {scope: Trailers()}
        else:
            found = self._resolve_trailers(host, discovery.layout, files, config, scope, wants_note)
        trailers = found[scope]
        if trailers.plan and said.get(commit_messages.PLAN, trailers.plan) != trailers.plan:
            said = {}  # The subject was amended to name another plan.
        # What the message already says stands: the person typed it, or is amending.
        trailers = replace(trailers, **{_FIELDS[key]: value for key, value in said.items()})
        settings = commit_messages.script_settings(config, trailers, except_keys=said)
        commit_messages.add_to_message(settings, file, source)
        if wants_note and (grounds := grounds_of(self.repo, discovery.layout.planning, files)):
            answers = {key: commit_messages.script_settings(config, found[key]) for key in found}
            owned = [path for holder in self._holders for path in holder.state_paths]
            note.leave(answers, owned, grounds, began)

    def _resolve_trailers(
        self,
        host: "Host",
        layout: Layout,
        files: WatchedFiles,
        config: Config,
        scope: str,
        for_note: bool,
    ) -> dict[str, Trailers]:
        """By scope, this one first. A note also answers for other plans of the same phase."""
        resolver = TicketResolver(
            host, config, layout.planning.workstream, self.repo.branch(), self.repo.path
        )
        found = {scope: resolver.of_phase()}
        if not scope:
            return found
        project = layout.load(files, config)
        plans: dict[str, Plan] = {}
        with suppress(InputError):
            plans[scope] = layout.find_plan(project, scope)
        if for_note and plans:
            every = list(project.plans)
            near = [plan.id for plan in every if plan.phase == plans[scope].phase]
            for id in near[: _MOST_COMPARISONS // len(every)]:
                with suppress(InputError):
                    plans[id] = layout.find_plan(project, id)
        if for_note:
            files.paths -= layout.ticketless_paths(files, project, plans.values())
        return found | {name: resolver.of_plan(project, plan) for name, plan in plans.items()}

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
