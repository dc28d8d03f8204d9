"""`notifications` and `answer`."""

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.notifications import notification_json, say_notifications
from gsd_git.cli.words import words_argument
from gsd_git.host import Host
from gsd_git.run.outcome import command
from gsd_git.workflow import answers
from gsd_git.workflow.advice import due_step
from gsd_git.workflow.facts import read_facts
from gsd_git.workflow.notifications import notifications as waiting
from gsd_git.workflow.notifications import phase_of_run
from gsd_git.workflow.steps import Kind


@read_only
@click.command()
@options.workstream
@options.as_json
@click.pass_obj
def notifications(host: Host, ws: str | None, as_json: bool) -> None:
    """List everything that is waiting for you.

    This includes agents' questions, work to review, held plans and phases to try. Reply to one with
    `git gsd answer`.
    """
    context = options.open_context(ws, to_read=True)
    found = waiting(context, host)
    if as_json:
        output.say_json({"notifications": [notification_json(each) for each in found]})
    else:
        is_running = bool(context.store.run_lock.holder())
        say_notifications(found, context.planning.workstream, is_running=is_running)


@click.command()
@click.argument("name", metavar="ID", shell_complete=completers.plans)
@words_argument("TEXT", required=True)
@options.workstream
@options.as_json
@click.pass_obj
def answer(host: Host, name: str, words: tuple[str, ...], ws: str | None, as_json: bool) -> None:
    """Reply to something that `git gsd notifications` lists.

    Answer "yes" to agree. Any other text is passed to the agent. You can answer from another
    terminal while `git gsd auto` is running, and it acts on your answer after its current step. If
    nothing is running, the next run acts on it.
    """
    context = options.open_context(ws)
    found, notes = answers.answer(context, host, name, " ".join(words))
    holder = context.store.run_lock.holder()
    phase = phase_of_run(context)
    is_its_own = not phase or any(each.id == found.id for each in waiting(context, host, phase))
    is_taken_up = bool(holder and holder.command == "auto" and is_its_own)
    _, step = due_step(context, host, read_facts(context, host))
    way_on = command(
        context.planning.workstream, *(("auto",) if step.kind is Kind.WAIT else step.command)
    )
    output.tell_all(notes)
    if as_json:
        output.say_json(
            {"id": found.id, "kind": found.kind, "next": None if is_taken_up else way_on}
        )
    elif is_taken_up:
        output.say(f"{found.id} is answered, and {holder} will go on with it.")
    else:
        output.say(f"{found.id} is answered.\nNext: {way_on}")
