"""`start` and `templates`."""

from pathlib import Path

import click

from gsd_git.agents.workflows import WorkflowFile, Workflows, workflows_at
from gsd_git.cli import completers, options, output
from gsd_git.cli.looping import Invocation, loop_command
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.tables import say_table
from gsd_git.cli.words import words_argument
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.planning.files import decode
from gsd_git.redaction import redacted
from gsd_git.wording import printable
from gsd_git.workflow.job_steps import job_for, workflows_of
from gsd_git.workflow.loop import Goal


@loop_command("start")
@click.argument("name", shell_complete=completers.workflows)
@words_argument("TEXT", required=True)
def start(call: Invocation, name: str, words: tuple[str, ...]) -> None:
    """Run a workflow, such as bugfix, on the request that TEXT describes.

    An agent does each step in turn, and each step is checked and landed before the next starts.
    If the job stops part way, `git gsd resume` goes on with it, and so does the same command.
    `git gsd templates` lists the workflows.
    """
    run_job(call, workflows_of(call.context, call.host).named(name).name, words)


def run_job(call: Invocation, workflow: str, words: tuple[str, ...], only: str = "") -> None:
    if not words:
        raise click.UsageError("Say what the job is about, as TEXT.")
    job = job_for(call.context, workflow, redacted(printable(" ".join(words))), only)
    call.finish(Goal("start", job=job))


@read_only
@click.command()
@click.argument("name", required=False, shell_complete=completers.workflows)
@options.workstream
@options.as_json
@click.pass_obj
def templates(host: Host, name: str | None, ws: str | None, as_json: bool) -> None:
    """List the workflows that `start` can run. With NAME, print that workflow's file.

    The project's own come first, then those of plugins, then the built-in ones. To change a
    built-in workflow, save its file in the planning folder as workflows/NAME.yaml.
    """
    workflows = workflows_at(host, Path.cwd(), ws)
    if name and not as_json:
        file = workflows.file(name)
        output.say(decode(file.content, file.path).rstrip())
        return
    rows = [
        _about(workflows, file) for file in ([workflows.file(name)] if name else workflows.files)
    ]
    if as_json:
        output.say_json({"workflows": rows})
        return
    keys = ("name", "source", "steps", "description")
    say_table([key.upper() for key in keys], [[_cell(row[key]) for key in keys] for row in rows])
    for row in rows:
        if row["error"]:
            output.warn(str(row["error"]))


def _about(workflows: Workflows, file: WorkflowFile) -> dict[str, object]:
    about: dict[str, object] = {"name": file.name, "source": file.source, "path": file.path}
    try:
        workflow = workflows.named(file.name)
    except InputError as error:
        return about | {"description": "(it has an error)", "steps": [], "error": error.message}
    steps = [step.name for step in workflow.steps]
    return about | {"description": workflow.description, "steps": steps, "error": None}


def _cell(value: object) -> str:
    return ", ".join(value) if isinstance(value, list) else str(value)
