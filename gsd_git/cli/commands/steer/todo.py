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
    """Add, list and finish todos. They are open until they are done, and block nothing."""


@todo.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--area", default="general", metavar="NAME", help="The part of the project.")
@options.workstream
@options.as_json
@click.pass_obj
def add(host: Host, words: tuple[str, ...], area: str, ws: str | None, as_json: bool) -> None:
    """Write one down."""
    request = Request("todo", {"text": sentence(*words), "area": sentence(area)})
    submit(options.open_context(ws), host, as_json, request)


@read_only
@todo.command("list")
@click.option("--all", "with_done", is_flag=True, help="Also those that are done.")
@options.workstream
@options.as_json
def list_(with_done: bool, ws: str | None, as_json: bool) -> None:
    """Show those that are pending."""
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
    """Finish one. Name it by its id, or by a part of its id or text that no other has."""
    request = Request("todo-done", {"name": " ".join(words)})
    submit(options.open_context(ws), host, as_json, request)
