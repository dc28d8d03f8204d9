"""Every workflow by name: the project's own, then plugins', then those in this folder."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gsd_git.agents.registry import known_roles
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.planning.discovery import NoProject
from gsd_git.planning.files import DiskFiles, Files, find, join
from gsd_git.planning.workflow_file import Workflow, WorkflowStep, read_workflow
from gsd_git.project.discovery import Discovery, discover
from gsd_git.wording import listing, one_line

PROJECT, PLUGIN, BUILT_IN = "project", "plugin", "built-in"


class WorkflowFile(NamedTuple):
    name: str
    source: str
    path: str
    content: bytes


class Workflows:
    """`home` is the planning folder among `files`. A file is parsed only when it is asked for."""

    def __init__(self, host: Host, files: Files, home: str) -> None:
        self._host, self._files, self._home = host, files, home

    @cached_property
    def _every_file(self) -> list[WorkflowFile]:
        files, folder = self._files, find(self._files, self._home, "workflows")
        own = [join(folder, name) for name in files.names(folder)] if folder else []
        of_plugins = self._host.gather("gsd_workflows", lambda paths: map(_existing, paths))
        disk = DiskFiles(Path())
        return [
            *_read(files, PROJECT, own),
            *_read(disk, PLUGIN, of_plugins),
            *_read(disk, BUILT_IN, map(str, Path(__file__).parent.iterdir())),
        ]

    @property
    def files(self) -> list[WorkflowFile]:
        """The first of each name."""
        first: dict[str, WorkflowFile] = {}
        for file in self._every_file:
            first.setdefault(file.name, file)
        return list(first.values())

    def file(self, name: str) -> WorkflowFile:
        found = [file for file in self._every_file if file.name == _key(name)]
        if not found:
            hint = f"The workflows are: {listing((file.name for file in self.files), 40)}."
            raise InputError(f"there is no workflow {one_line(name, 60)}", hint)
        if len(found) > 1 and found[1].source == PROJECT:
            both = f"{found[0].path} and {found[1].path}"
            raise InputError(f"{both} are both the workflow {found[0].name}", "Remove one.")
        return found[0]

    def named(self, name: str) -> Workflow:
        """A bad file of the project's is an error, and never gives way to a built-in one."""
        file = self.file(name)
        return read_workflow(file.name, file.content, file.path, known_roles(self._host))

    def _steps(self) -> Iterator[tuple[str, Workflow, WorkflowStep]]:
        for file in self.files:
            with suppress(InputError):
                workflow = self.named(file.name)
                yield from ((file.source, workflow, step) for step in workflow.steps)

    @property
    def step_names(self) -> list[str]:
        return list(dict.fromkeys(step.name for *_, step in self._steps()))

    def step(self, name: str) -> tuple[Workflow, WorkflowStep] | None:
        """By `STEP`, or by `WORKFLOW/STEP`."""
        of_workflow, _, own = _key(name).rpartition("/")
        if any(file.name == of_workflow for file in self.files):
            self.named(of_workflow)  # If its file is bad, that is the thing to say.
        found = [
            (source, workflow, step)
            for source, workflow, step in self._steps()
            if _key(step.name) == own and of_workflow in ("", workflow.name)
        ]
        nearest = [(workflow, step) for source, workflow, step in found if source == found[0][0]]
        if len(nearest) > 1:
            full = listing(f"{workflow.name}/{step.name}" for workflow, step in nearest)
            raise InputError(f"several workflows have a step {own}", f"Name one of: {full}.")
        return nearest[0] if nearest else None


def workflows_at(host: Host, folder: Path, workstream: str | None = None) -> Workflows:
    """Outside a project, there are still the plugins' and the built-in ones."""
    try:
        return workflows_in(host, discover(folder, workstream, need_repo=False))
    except NoProject:
        return Workflows(host, DiskFiles(folder), ".planning")


def workflows_in(host: Host, found: Discovery) -> Workflows:
    return Workflows(host, DiskFiles(found.top), found.layout.planning.home)


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _existing(path: Path) -> str:
    return str(Path(path).resolve(strict=True))


def _read(files: Files, source: str, paths: Iterable[str]) -> Iterator[WorkflowFile]:
    for path in sorted(paths):
        name, _, ending = _key(path.rpartition("/")[2]).rpartition(".")
        is_wanted = ending in ("yaml", "yml") and name and not name.startswith(".")
        if is_wanted and (content := files.read(path)) is not None:
            yield WorkflowFile(name, source, path, content)
