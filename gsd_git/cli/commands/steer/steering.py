"""Changing course. During a run, each of these is left for the run to apply between units."""

import os
from pathlib import Path

import click

from gsd_git.agents.roles import ROLES
from gsd_git.cli import completers, options, output
from gsd_git.cli.looping import Invocation, loop_command
from gsd_git.cli.permissions import open_to_agents, read_only
from gsd_git.cli.render.status import milestone_json
from gsd_git.cli.render.tables import say_rows
from gsd_git.cli.running import new_session
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.planning.memory import inbox
from gsd_git.planning.memory.inbox import LONGEST
from gsd_git.planning.memory.paths import CAPTURES
from gsd_git.planning.queue_order import title_of
from gsd_git.project import steering
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project
from gsd_git.run.branching import on_branch
from gsd_git.run.discarded import holds_secrets
from gsd_git.store.requests import TRIAGE, Request
from gsd_git.wording import as_markdown, one_line
from gsd_git.workflow.asked import role_step

_MILESTONE = click.argument(
    "name", metavar="[MILESTONE]", shell_complete=completers.milestones, required=False
)
_QUEUED = "Queued. The run applies it between units, or else the next run does."


def sentence(*words: str) -> str:
    text = one_line(" ".join(words), LONGEST * 2)
    if not text or len(text) > LONGEST - 30:
        raise InputError(f"say it in 1 to {LONGEST - 30} characters")
    return text


def submit(context: Context, host: Host, as_json: bool, request: Request) -> None:
    is_from_agent = request.kind == "capture" and bool(request.values["role"])
    said = steering.submit(context, host, request, later=is_from_agent)
    if as_json:
        output.say_json({"queued": said is None, "said": said or []})
    else:
        output.say("\n".join(said or [_QUEUED]))


@click.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@options.workstream
@options.as_json
@click.pass_obj
def steer(host: Host, words: tuple[str, ...], ws: str | None, as_json: bool) -> None:
    """Tell the agents about a change of direction.

    TEXT is added to every later prompt. `git gsd next` and `git gsd auto` have the unfinished plans
    rewritten to follow it before they run.
    """
    submit(options.open_context(ws), host, as_json, Request("steer", {"text": sentence(*words)}))


@open_to_agents
@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@options.workstream
@options.as_json
@click.pass_obj
def capture(host: Host, words: tuple[str, ...], ws: str | None, as_json: bool) -> None:
    """Note an idea to deal with later, without interrupting the work.

    `git gsd triage` sorts these notes, which are called captures. With no TEXT, this lists them.
    """
    context = options.open_context(ws, to_read=not words)
    if words:
        values = {"text": sentence(*words), "role": os.environ.get("GSD_ROLE", "")}
        submit(context, host, as_json, Request("capture", values))
        return
    items = inbox.read(context.files.current(), context.planning.root, CAPTURES)
    rows = [
        (item.id, item.status, item.fields.get("classification", ""), item.text) for item in items
    ]
    say_rows("captures", ("id", "status", "class", "text"), rows, as_json=as_json)


@loop_command("triage")
@click.argument("name", metavar="[CAPTURE]", required=False)
@click.option("--as", "kind", type=click.Choice(inbox.CLASSES), help="Sort that one yourself.")
def triage(call: Invocation, name: str | None, kind: str | None) -> None:
    """Have an agent sort the notes that were made with `git gsd capture`.

    Each capture becomes a quick job, a change to the plans, an idea for a later milestone, or just
    a note. To sort one yourself, give its id and --as.
    """
    if bool(name) != bool(kind):
        raise click.UsageError("A CAPTURE and --as go together.")
    if name:
        request = Request("classify", {"name": name, "kind": kind})
        submit(call.context, call.host, call.as_json, request)
        return
    if call.context.store.run_lock.holder():
        call.context.store.requests.add(Request(TRIAGE))
        if call.as_json:
            output.say_json({"queued": True})
        else:
            output.say(_QUEUED)
        return
    output.tell_all(steering.apply_when_free(call.context, call.host))
    call.once("triage", role_step(call.context, call.host, ROLES["triager"], None))


@click.command()
@click.argument("name", metavar="[PLAN]", shell_complete=completers.plans, required=False)
@click.option(
    "--phase",
    metavar="PHASE",
    shell_complete=completers.phases,
    help="All that is left of this phase, which is closed.",
)
@options.workstream
@options.as_json
@click.pass_obj
def skip(host: Host, name: str | None, phase: str | None, ws: str | None, as_json: bool) -> None:
    """Drop a plan without running it, so that the plans after it can run.

    The plan's file, and any work that was done on it, are kept.
    """
    if bool(name) == bool(phase):
        raise click.UsageError("Name a plan, or use --phase.")
    request = Request("skip", {"name": name or phase, "is_phase": bool(phase)})
    context = options.open_context(ws)
    # A run that is under way applies it on the branch where it works.
    if not context.store.run_lock.holder():
        project, layout = load_project(context), context.layout
        plan = layout.find_plan(project, name) if name else None
        owner = project.phase_of(plan) if plan else layout.find_phase(project, phase or "")
        if not (plan.finished if plan else owner.status == "complete"):
            context = on_branch(context, owner, output.tell)
    held = context.store.unlanded().values()
    submit(context, host, as_json, request)
    if not context.store.run_lock.holder() and any(holds_secrets(context, r.ref) for r in held):
        # Opening a run lets go of skipped work, which would otherwise wait for the next one.
        with new_session(context, host, live=False) as session, session.open("skip"):
            pass


@click.command()
@_MILESTONE
@click.option("--reason", default="", metavar="TEXT", help="Why it is set aside.")
@options.workstream
@options.as_json
@click.pass_obj
def park(host: Host, name: str | None, reason: str, ws: str | None, as_json: bool) -> None:
    """Set a milestone aside, and make the next one in the queue active.

    With no MILESTONE, the active milestone is parked. `git gsd unpark` brings it back.
    """
    context = options.open_context(ws)
    request = Request("park", {"name": name, "reason": sentence(reason) if reason else ""})
    submit(context, host, as_json, request)


@click.command()
@_MILESTONE
@options.workstream
@options.as_json
@click.pass_obj
def unpark(host: Host, name: str | None, ws: str | None, as_json: bool) -> None:
    """Put a parked milestone back in the queue."""
    submit(options.open_context(ws), host, as_json, Request("unpark", {"name": name}))


@read_only
@click.group(invoke_without_command=True)
@options.workstream
@options.as_json
@click.pass_context
def queue(ctx: click.Context, ws: str | None, as_json: bool) -> None:
    """List, add, reorder and discard the milestones that are still to come."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_, ws=ws, as_json=as_json)
    elif ws or as_json:
        raise click.UsageError(f"Put the options after `{ctx.invoked_subcommand}`.")


@read_only
@queue.command("list")
@options.workstream
@options.as_json
def list_(ws: str | None, as_json: bool) -> None:
    """List the milestones in the order they will be done."""
    context = options.open_context(ws, to_read=True)
    found = context.layout.milestones(context.files.current(), load_project(context))
    if as_json:
        output.say_json({"milestones": [milestone_json(each) for each in found]})
    else:
        rows = [(each.id, each.reason or each.status, each.name) for each in found]
        say_rows("milestones", ("id", "status", "name"), rows, as_json=False)


@queue.command()
@click.argument("words", metavar="NAME", nargs=-1)
@click.option(
    "--brief", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="What it is for."
)
@options.workstream
@options.as_json
@click.pass_obj
def add(
    host: Host, words: tuple[str, ...], brief: Path | None, ws: str | None, as_json: bool
) -> None:
    """Add a milestone at the end of the queue.

    If you give no NAME, the title of the --brief file is used.
    """
    context = options.open_context(ws)
    text = options.read_brief(brief) if brief else ""
    if words:
        text = f"# {as_markdown(sentence(*words))}\n\n{text}".rstrip() + "\n"
    if not title_of(text):
        raise click.UsageError("Give it a NAME.")
    submit(context, host, as_json, Request("queue", {"brief": text}))


@queue.command()
@click.argument(
    "names", metavar="MILESTONE...", shell_complete=completers.milestones, nargs=-1, required=True
)
@options.workstream
@options.as_json
@click.pass_obj
def reorder(host: Host, names: tuple[str, ...], ws: str | None, as_json: bool) -> None:
    """Move these milestones to the front, in this order."""
    submit(options.open_context(ws), host, as_json, Request("reorder", {"names": list(names)}))


@queue.command()
@_MILESTONE
@options.yes
@options.workstream
@options.as_json
@click.pass_obj
def discard(host: Host, name: str | None, yes: bool, ws: str | None, as_json: bool) -> None:
    """Remove a milestone that has not been worked on.

    A copy of its files is kept in .git/gsd/rescued/.
    """
    output.confirm(f"Discard {name or 'the active milestone'}?", yes=yes)
    submit(options.open_context(ws), host, as_json, Request("discard", {"name": name}))
