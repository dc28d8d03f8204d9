"""Looking a project over for what is wrong, and for what can safely be fixed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event

from gsd_git import model
from gsd_git.agents.choice import choose_runtime, known_runtimes
from gsd_git.config import Config
from gsd_git.errors import GsdError, InputError
from gsd_git.guards import install
from gsd_git.guards.install import Health
from gsd_git.guards.repo_hooks import install_hooks, merging_status
from gsd_git.guards.scripts import project_hooks
from gsd_git.host import Host
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.document import Document
from gsd_git.project.children import faults
from gsd_git.project.context import Context
from gsd_git.project.discovery import Discovery
from gsd_git.project.edits import edit_planning
from gsd_git.project.loading import load_project
from gsd_git.project.locks import state_locked
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.reports.project_status import read_status
from gsd_git.run.outcome import command
from gsd_git.run.run import Run
from gsd_git.run.session import Session
from gsd_git.store import journal
from gsd_git.wording import counted
from gsd_git.worktrees import siblings
from gsd_git.worktrees.manager import Worktrees

AREAS = ("git", "config", "agent", "plans", "state", "hooks", "locks", "leftovers", "journal")


@dataclass(frozen=True)
class Finding:
    area: str
    problem: str
    # What `fix` does, or else what the person can do.
    remedy: str | None = None
    # If it gives a list, that is of warnings.
    fix: Callable[[], object] | None = None


def examine(discovery: Discovery, host: Host) -> list[Finding]:
    """Only reads."""
    found: list[Finding] = []
    try:
        config = discovery.config()
    except InputError as error:
        return [Finding("config", error.message, "Fix that, with `git gsd config set` or by hand.")]
    try:
        context = Context.at(discovery, config)
        context.repo.require_identity()
    except InputError as error:
        return [Finding("git", error.message, error.hint)]
    status = read_status(discovery)
    context = status.context or context  # What was parsed with its config is not parsed again.
    found += [Finding("plans", problem) for problem in status.problems]
    found += [Finding("config", fault) for fault in faults(context)]
    found += [*_agent(config, host), *_hooks(context), *_journal(context)]
    # A live run is changing these, and owns them.
    if not context.store.run_lock.holder():
        found += [*_runs(context, host), *_state(context, host)]
    return sorted(found, key=lambda finding: AREAS.index(finding.area))


def _agent(config: Config, host: Host) -> Iterator[Finding]:
    try:
        choose_runtime(config, known_runtimes(host))
    except InputError as error:
        yield Finding("agent", error.message, "Install one, or set workflow.agent_command.")


def _hooks(context: Context) -> Iterator[Finding]:
    repo = context.repo
    folder = project_hooks(repo).resolve()

    def reinstall() -> None:
        install_hooks(repo, shared=install.was_installed(folder))

    for name, health in (install.status(repo, folder) | merging_status(repo)).items():
        if health is Health.BYPASSED:
            yield Finding("hooks", f"{name}: {health}", "Run `git gsd hooks install`.")
        elif health.is_problem:
            remedy = "install the hooks and the merge driver again, keeping what is there"
            yield Finding("hooks", f"{name}: {health}", remedy, reinstall)


def _journal(context: Context) -> Iterator[Finding]:
    try:
        list(journal.read(context.store.journal, 1))
    except journal.Damaged as error:
        remedy = "move it aside; only history is lost"
        yield Finding(
            "journal", error.message, remedy, partial(journal.set_aside, context.store.journal)
        )
    except GsdError as error:
        yield Finding("journal", error.message)


def _runs(context: Context, host: Host) -> Iterator[Finding]:
    def tidy() -> list[str]:
        # Opening a session recovers, and closing it removes spare worktrees.
        events: list[model.Event] = []
        with Session(Run(context, host, events.append, Event())).open("doctor"):
            pass
        return [event.message for event in events if event.kind == "warning"]

    state = context.store.run_state
    if state.open_run:
        remedy = "stop what it left running, and save and hold its work"
        yield Finding("locks", "a run was killed", remedy, tidy)
    if state.run_request:
        resume = command(context.planning.workstream, "resume")
        yield Finding("locks", "a run has not finished what it was asked to do", f"Run `{resume}`.")
    for path in context.layout.dead_locks(context.repo.path):
        yield Finding(
            "locks", f"{path} is held by no process", "remove it", partial(_clear_locks, context)
        )
    worktrees = Worktrees(context)
    if spares := worktrees.pool.spares():
        yield Finding(
            "leftovers",
            f"{counted(len(spares), 'spare worktree')} from an earlier run",
            "remove them",
            tidy,
        )
    for path in siblings.unused_copies(context):
        remove = partial(siblings.remove_copy, context, path)
        yield Finding("leftovers", f"no agent uses the copy in {path}", "remove it", remove)
    for record in context.store.unlanded().values():
        if record.worktree.path and not Path(record.worktree.path).exists():
            remedy = f"`git gsd retry {record.unit_id}` goes on from {record.ref}."
            yield Finding("leftovers", f"the worktree of {record.unit_id} is gone", remedy)


def _clear_locks(context: Context) -> None:
    with state_locked(context):
        pass


def _state(context: Context, host: Host) -> Iterator[Finding]:
    def change(files: Files) -> tuple[Patch, str]:
        patch = context.layout.update_state(files, load_project(context))
        return patch, TicketResolver.of(context, host).message("planning", "match the plans")

    if context.planning.archived:
        return
    conflicted = list(_with_conflict_markers(context.files.disk, context.planning.root))
    for path in conflicted:
        yield Finding("state", f"{path} has conflict markers", "Keep the right lines of each side.")
    fix = partial(edit_planning, context, "doctor", change)
    with suppress(InputError):  # An unreadable file is reported among the plans' problems.
        patch, _ = change(context.files.disk)
        # Until then it cannot be told which side is meant.
        if patch.files.keys().isdisjoint(conflicted):
            yield from (Finding("state", note, "put that right", fix) for note in patch.corrected)
        yield from (Finding("state", note) for note in patch.notes)


def _with_conflict_markers(files: Files, folder: str) -> Iterator[str]:
    for name, is_folder in sorted(files.names(folder).items()):
        path = f"{folder}/{name}"
        if is_folder and not name.startswith(".") and name != "worktrees":
            yield from _with_conflict_markers(files, path)
        elif name.lower().endswith(".md") and b"\n>>>>>>> " in (content := files.read(path) or b""):
            document = Document(content.decode(errors="replace"))
            starts = {document.lines[number][:8] for number in document.prose}
            if {"<<<<<<< ", ">>>>>>> "} <= starts:
                yield path
