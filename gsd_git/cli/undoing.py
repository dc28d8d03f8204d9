"""What `undo` and `workspace undo` have in common: show it, ask, do it, and say what happened."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack

import click

from gsd_git.cli import output
from gsd_git.cli.joint_running import new_sessions
from gsd_git.cli.running import new_session
from gsd_git.errors import GsdError
from gsd_git.host import Host
from gsd_git.landing.check_trailers import evidence_among
from gsd_git.landing.squashes import require_whole_squashes
from gsd_git.landing.undo import Undo, Wanted
from gsd_git.store.evidence import WORKSPACE
from gsd_git.wording import listing, one_line
from gsd_git.workspaces.landed_work import LandedWork, Works, within

dry_run = click.option(
    "--dry-run", is_flag=True, help="Show what would be undone, without undoing it."
)
whole = click.option(
    "--whole",
    is_flag=True,
    help="If the work was squashed into one commit with other changes, revert those too.",
)


def run_undo(
    host: Host,
    landed: LandedWork,
    works: Works,
    *,
    seen_from: str | None,
    dry_run: bool,
    whole: bool,
    yes: bool,
    check: bool,
    workspace_check: str | None,
    as_json: bool,
) -> None:
    """`seen_from` is the member whose plans go by their plain ids. None is for a workspace."""

    def name(place: str, id: str) -> str:
        return id if place == seen_from else f"{place}:{id}"

    wanted = _reversals(landed, works, whole=whole)
    pairs = [(context.place, each) for context in wanted for each in wanted[context]]
    affected = {name(place, plan.id): plan.finished for place, plan in landed.dependents(works)}
    show = output.tell if as_json else output.say
    for place, each in pairs:
        show(f"Undo {name(place, each.unit.id)} {each.unit.title}".rstrip())
        kind = "the squash " if each.work.squash else ""
        where = f"in {kind}{each.landing[:9]}" if each.landing else "outside git"
        show(f"  landed {where}, and changed {listing(each.paths)}")
    for line in _what_stays(affected, _rest_of_changes(landed, works, seen_from)):
        show(line)
    for command in dict.fromkeys(_other_checks(wanted, workspace_check)) if check else ():
        show(f"It landed under a check that runs now only with `workspace undo --check`: {command}")

    notes = []
    if not dry_run:
        targets = (each.place if seen_from is None else each.target for each in wanted)
        question = f"Add commits to {listing(targets)} that undo this?"
        has_commits = any(each.landing for _, each in pairs)
        output.confirm(question if has_commits else "Put those files back as they were?", yes=yes)
        notes = _carry_out(host, wanted, seen_from, check, workspace_check)
    if as_json:
        plans = [
            {"id": name(place, each.unit.id), "landing": each.landing, "paths": each.paths}
            | ({"member": place, "plan": each.unit.id} if seen_from is None else {})
            for place, each in pairs
        ]
        answer = {"plans": plans, "undone": not dry_run, "dependents": [*affected], "notes": notes}
        output.say_json(answer)
    elif not dry_run:
        verb = "Reopened" if all(each.unit.plan for _, each in pairs) else "Undid"
        names = (name(c.place, each.unit.id) for c in wanted for each in reversed(wanted[c]))
        output.say(f"{verb} {listing(names, 30)}")
        for note in notes:
            output.say(f"  note: {note}")


def _reversals(landed: LandedWork, works: Works, *, whole: bool) -> Wanted:
    wanted = {}
    for place in (each for each in landed.contexts if works.get(each)):
        known = landed.of(place)
        with within(place):
            wanted[known.context] = known.reversing(works[place])
            require_whole_squashes(known, wanted[known.context], whole=whole)
    if not wanted:
        raise GsdError("there is no landing to undo")
    return wanted


def _what_stays(dependents: Mapping[str, bool], beside: Sequence[str]) -> Iterator[str]:
    """`dependents` says whether each has landed."""
    if landed := [id for id in dependents if dependents[id]]:
        yield f"Plans that depend on this have landed, and stay: {listing(landed, 30)}"
    if waiting := [id for id in dependents if not dependents[id]]:
        yield f"Plans that depend on this will have to wait: {listing(waiting, 30)}"
    if rest := [id for id in beside if id not in dependents]:
        yield f"Work that landed in one change with this stays: {listing(rest, 30)}"


def _rest_of_changes(landed: LandedWork, works: Works, seen_from: str | None) -> list[str]:
    """In other members than the one that the person is in."""
    changes = {work.change for own in works.values() for work in own} - {None}
    found = landed.still_landed(changes) if changes else {}
    undone = set(landed.names(works))
    others = {place: own for place, own in found.items() if place != seen_from}
    return [name for name in landed.names(others) if name not in undone]


def _other_checks(wanted: Wanted, command: str | None) -> Iterator[str]:
    """Anyone may have written a trailer, so what it says is only shown."""
    for work in (each.work for own in wanted.values() for each in own):
        evidence = evidence_among(work.landed.blocks) if work.landed else None
        for gate in evidence.gates if evidence else ():
            if gate.name == WORKSPACE and gate.command != one_line(command or "", 4096):
                yield gate.command


def _carry_out(
    host: Host, wanted: Wanted, seen_from: str | None, check: bool, workspace_check: str | None
) -> list[str]:
    with ExitStack() as stack:
        if seen_from is None:
            sessions = stack.enter_context(new_sessions(list(wanted), host))
        else:
            sessions = [stack.enter_context(new_session(each, host)) for each in wanted]
        for session in sessions:
            with within(session.context.place):
                stack.enter_context(session.open("workspace undo" if seen_from is None else "undo"))
        lead, events = sessions[0], {each.context: each.run.events for each in sessions}
        return Undo(host, events, lead.run.stop, lead.checker, check, workspace_check).undo(wanted)
