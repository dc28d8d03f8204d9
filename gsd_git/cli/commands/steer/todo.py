"""Upstream's todos. During a run, a change is left for the run to apply between units."""

import click

from gsd_git.cli import options
from gsd_git.cli.commands.steer.steering import sentence, submit
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.tables import say_rows
from gsd_git.host import Host
from gsd_git.planning.todos import Todos
from gsd_git.store.requests import Request


@click.group()
def todo() -> None:
    """Keep a list of things to do.

    A todo is shown as an open item until you mark it as done. It never blocks a phase or a
    milestone.
    """


@todo.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--area", default="general", metavar="NAME", help="The part of the project.")
@options.workstream
@options.as_json
@click.pass_obj
def add(host: Host, words: tuple[str, ...], area: str, ws: str | None, as_json: bool) -> None:
    """Add a todo."""
    request = Request("todo", {"text": sentence(*words), "area": sentence(area)})
    submit(options.open_context(ws), host, as_json, request)


@read_only
@todo.command("list")
@click.option("--all", "with_done", is_flag=True, help="Also those that are done.")
@options.workstream
@options.as_json
def list_(with_done: bool, ws: str | None, as_json: bool) -> None:
    """List the todos that are not done yet."""
    context = options.open_context(ws, to_read=True)
    todos = Todos(context.files.current(), context.planning)
    groups = {"pending": todos.pending(), "done": todos.done() if with_done else []}
    rows = [
        (note.id, status, note.value("area") or "general", note.title)
        for status, notes in groups.items()
        for note in notes
    ]
    say_rows("todos", ("id", "status", "area", "text"), rows, as_json=as_json)


@todo.command()
@click.argument("words", metavar="TODO", nargs=-1, required=True)
@options.workstream
@options.as_json
@click.pass_obj
def done(host: Host, words: tuple[str, ...], ws: str | None, as_json: bool) -> None:
    """Mark a todo as done.

    TODO is its id, or any part of its id or text that matches only that todo.
    """
    request = Request("todo-done", {"name": " ".join(words)})
    submit(options.open_context(ws), host, as_json, request)
