"""`decide` and `knowledge`."""

import click

from gsd_git.cli import options
from gsd_git.cli.commands.steer.steering import sentence, submit
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render.tables import say_rows
from gsd_git.host import Host
from gsd_git.planning.memory import registers
from gsd_git.planning.memory.paths import DECISIONS, KNOWLEDGE
from gsd_git.store.requests import Request

_TEXT = click.argument("words", metavar="[TEXT]", nargs=-1)
_WHY = click.option("--why", default="", metavar="TEXT", help="The reason for it.")


def _entry(kind: str, words: tuple[str, ...], why: str) -> dict[str, str]:
    return {"kind": kind, "text": sentence(*words), "why": sentence(why) if why else ""}


@writes_if(lambda words, why, supersedes, **_: words or why or supersedes)
@click.command()
@_TEXT
@_WHY
@click.option("--supersedes", default="", metavar="ID", help="The decision that this replaces.")
@options.workstream
@options.as_json
@click.pass_obj
def decide(
    host: Host, words: tuple[str, ...], why: str, supersedes: str, ws: str | None, as_json: bool
) -> None:
    """Record a decision for agents to follow in later work.

    The decision is added to DECISIONS.md. With no TEXT, this lists the decisions.
    """
    if words or why or supersedes:
        context = options.open_context(ws)
        values = {**_entry("decision", words, why), "replaces": supersedes}
        submit(context, host, as_json, Request("remember", values))
        return
    context = options.open_context(ws, to_read=True)
    found = registers.read(context.files.current(), context.planning.home, DECISIONS)
    rows = [
        (each.id, each.superseded_by or ("undone" if each.is_undone else ""), each.text)
        for each in found
    ]
    say_rows("decisions", ("id", "superseded_by", "text"), rows, as_json=as_json)


@writes_if(lambda words, why, **_: words or why)
@click.command()
@_TEXT
@_WHY
@click.option(
    "--kind",
    type=click.Choice(["rule", "pattern", "lesson"]),
    default="rule",
    help="The default is rule.",
)
@options.workstream
@options.as_json
@click.pass_obj
def knowledge(
    host: Host, words: tuple[str, ...], why: str, kind: str, ws: str | None, as_json: bool
) -> None:
    """Record a rule, a pattern or a lesson for agents to follow in later work.

    The entry is added to KNOWLEDGE.md. With no TEXT, this lists the entries.
    """
    if words or why:
        context = options.open_context(ws)
        values = _entry(kind, words, why)
        submit(context, host, as_json, Request("remember", values))
        return
    context = options.open_context(ws, to_read=True)
    found = registers.read(context.files.current(), context.planning.home, KNOWLEDGE)
    rows = [(each.id, each.kind, each.text) for each in found]
    say_rows("entries", ("id", "kind", "text"), rows, as_json=as_json)
