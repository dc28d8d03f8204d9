import click

from gsd_git.cli import options, output
from gsd_git.cli.render.gates import evidence_json, gate_facts
from gsd_git.cli.running import new_session
from gsd_git.errors import GsdError
from gsd_git.host import Host
from gsd_git.landing.sync import Conflicts, PhasesClash, Sync, Synced
from gsd_git.project.context import Context
from gsd_git.run.outcome import command
from gsd_git.wording import counted, listing
from gsd_git.workflow.incoming import fetch, incoming, remotes_for


@click.command()
@click.argument("revision", metavar="[REV]", required=False)
@click.option("--no-fetch", is_flag=True, help="Do not fetch. Merge what has already been fetched.")
@options.no_check
@options.workstream
@options.as_json
@click.pass_obj
def sync(
    host: Host, revision: str | None, no_fetch: bool, no_check: bool, ws: str | None, as_json: bool
) -> None:
    """Fetch your team's work, and merge it into your branch.

    It merges your branch's upstream and its base branch, or REV if you give one. Planning files are
    merged entry by entry, so two people's progress does not conflict. The merge is made outside
    your checkout, and your branch moves only after the result has passed the gates.
    """
    context = options.open_context(ws)
    for remote in () if no_fetch else remotes_for(context, revision):
        output.tell(f"Fetching {remote}")
        fetch(context, remote)
    branches = incoming(context, revision)
    try:
        with new_session(context, host, live=False) as session, session.open("sync"):
            run = session.run
            job = Sync(context, host, run.events, run.stop, session.checker, not no_check)
            done = job.sync(branches)
    except GsdError as error:
        _explain(context, error, as_json=as_json)
        raise
    if as_json:
        output.say_json(_as_json(done))
    elif done.incoming:
        _say(context, done)
    else:
        output.say(f"{context.target} already has all of {listing(b.name for b in branches)}.")


def _explain(context: Context, error: GsdError, *, as_json: bool) -> None:
    clashes = error.clashes if isinstance(error, PhasesClash) else ()
    ways = [command(each.workstream, each.arguments) for each in clashes]
    if ways:
        lead = "Nothing was changed. Give yours another number, then run this again:"
        error.hint = "\n  ".join([lead, *ways])
    if as_json and error.exit_code == 1:
        conflicts = error.paths if isinstance(error, Conflicts) else []
        unchanged = _as_json(Synced(context.tip(), context.tip()))
        output.say_json(
            {**unchanged, "reason": error.message, "conflicts": conflicts, "next": ways}
        )


def _say(context: Context, done: Synced) -> None:
    for each in done.incoming:
        count = counted(each.count, "commit")
        how = f"Merged {each.name} into" if each.draft else f"Brought {each.name} into"
        output.say(f"{how} {context.target}: {count}")
    for label, text in gate_facts(done.evidence.gates):
        output.say(f"  {label}:  {text}")
    for note in dict.fromkeys([*done.evidence.remarks, *done.notes]):
        output.say(output.wrapped(note, "  note:   "))


def _as_json(done: Synced) -> dict[str, object]:
    return {
        "old": done.old,
        "new": done.new,
        "branches": [
            {"name": each.name, "commits": each.count, "merged": bool(each.draft)}
            for each in done.incoming
        ],
        **evidence_json(done.evidence),
        "notes": [*done.evidence.remarks, *done.notes],
        "reason": None,
        "conflicts": [],
        "next": [],
    }
