"""What the commands that run in every member of a workspace have in common."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Lock

from gsd_git.cli import output
from gsd_git.cli.render.outcomes import outcome_json, say_outcomes
from gsd_git.cli.render.progress import in_member, progress
from gsd_git.cli.signals import stop_on_signals
from gsd_git.errors import InputError, Interrupted
from gsd_git.host import Host
from gsd_git.model import Event
from gsd_git.planning.discovery import NoProject
from gsd_git.project.context import Context
from gsd_git.project.discovery import discover
from gsd_git.project.loading import require_settled
from gsd_git.project.manifest import Workspace
from gsd_git.project.repositories import in_lock_order
from gsd_git.project.secrets import load_secrets
from gsd_git.run.account import Account
from gsd_git.run.outcome import Outcome
from gsd_git.run.pipeline import Pipeline
from gsd_git.run.run import Run
from gsd_git.run.session import Agents, Session
from gsd_git.store.run_state import WorkspaceRequest
from gsd_git.workspaces.joint import JointPipeline, Outcomes, naming
from gsd_git.workspaces.members import open_member


def open_projects(workspace: Workspace) -> list[Context]:
    """The members that have planning files. Every member has to be in working order."""
    contexts = []
    for member in workspace.members:
        with naming(member.name):
            try:
                found = discover(open_member(workspace, member).path, None)
            except NoProject:
                continue
            contexts.append(context := Context.at(found, found.config()))
            if not context.workspace:
                raise InputError("it is a link, and not a folder in the workspace")
            require_settled(context)
            load_secrets(context)
    return contexts


@contextmanager
def new_sessions(
    contexts: Sequence[Context],
    host: Host,
    *,
    check: bool = True,
    accept: bool = False,
    account: Account | None = None,
) -> Iterator[list[Session]]:
    """In the order in which to open them. They share one checker, display and Ctrl-C."""
    account, id, showing = account or Account(), os.urandom(6).hex(), Lock()
    with progress(contexts, host) as show, stop_on_signals() as stop:

        def listen(context: Context, event: Event) -> None:
            with showing:
                account.add(named := in_member(context, event))
                show(named)

        runs = [Run(c, host, partial(listen, c), stop, id=id) for c in in_lock_order(contexts)]
        sessions = [Session(run, check=check, accept=accept) for run in runs]
        for session in sessions:
            session.together = sessions
        yield sessions


def run_joint(
    contexts: Sequence[Context],
    host: Host,
    agents: Mapping[str, Agents],
    job: Callable[[JointPipeline], Outcomes],
    request: WorkspaceRequest,
    *,
    check: bool,
    as_json: bool,
    accept: bool = False,
) -> list[Outcome]:
    """`agents` is by member."""
    account = Account()
    with new_sessions(contexts, host, check=check, accept=accept, account=account) as sessions:
        pipelines = [Pipeline(s, agents.get(s.context.place), None, request) for s in sessions]
        found = job(JointPipeline(pipelines))
    pairs = [(context, outcome) for context in contexts for outcome in found[context.place]]
    outcomes = [_from_outside(context, outcome) for context, outcome in pairs]
    if as_json:
        plans = [
            {**outcome_json(outcome), "member": context.place, "plan": own.id}
            for outcome, (context, own) in zip(outcomes, pairs, strict=True)
        ]
        output.say_json({"plans": plans})
    else:
        say_outcomes(outcomes)
        if account.agent_runs:
            output.tell_all(account.lines(()))
    if any(session.run.stop.is_set() for session in sessions):
        raise Interrupted
    if agents and any(session.run.state.run_request for session in sessions):
        output.tell("The run is not finished. `git gsd workspace resume` goes on.")
    return outcomes


def _from_outside(context: Context, outcome: Outcome) -> Outcome:
    """With its full name, and commands that work from here."""
    name = context.full_name(outcome.id)

    def command(own: str) -> str:
        _, _, verb, *words = shlex.split(own)
        if verb in ("land", "resume"):
            # By itself, one member would land without the others' halves.
            flags = [word for word in words if word.startswith("--") and "=" not in word]
            return shlex.join(["git", "gsd", "workspace", verb, *([name] if flags else []), *flags])
        folder = os.path.relpath(context.repo.path, Path.cwd())
        if verb == "workspace" or folder == ".":
            return own
        return shlex.join(["git", "-C", folder, "gsd", verb, *words])

    return outcome._replace(id=name, next=[(command(own), when) for own, when in outcome.next])
