"""Tracing in a workspace: which members a name means, and what landed with it in the others."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from gsd_git.errors import InputError
from gsd_git.git.log import Commit
from gsd_git.git.repo import Repo
from gsd_git.host import Host
from gsd_git.project.children import descendants
from gsd_git.project.context import Context
from gsd_git.project.joint_changes import JointChange, follow
from gsd_git.project.repositories import other_members
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.reports.trace import Trace, Tracer, in_order, with_merged


class Followed(NamedTuple):
    change: JointChange
    # By place, with those that its merges brought.
    commits: dict[str, list[Commit]]


class Traces(NamedTuple):
    # One for each member that knows the name.
    found: list[Trace]
    changes: list[Followed]


def trace_from(
    context: Context, host: Host, name: str, start: Path, warn: Callable[[str], None]
) -> Traces:
    """The other members are opened only for a joint change, or a name that is unknown here."""
    here, tracer = Repo.open(start), Tracer(context, TicketResolver.of(context, host))
    found = tracer.trace(name, here) or _of_path(tracer, start / name, here.path)
    if not found:
        members = [context, *other_members(context, warn).values()]
        return _with_changes(_among(members, host, name, start, is_root=False), members)
    members = [context, *other_members(context, warn).values()] if found.changes else []
    return _with_changes([found], members)


def trace_at_root(members: Sequence[Context], host: Host, name: str, start: Path) -> Traces:
    return _with_changes(_among(members, host, name, start, is_root=True), members)


def _among(
    members: Sequence[Context], host: Host, name: str, start: Path, *, is_root: bool
) -> list[Trace]:
    """From inside a member, a plan's bare id never means another member's."""
    prefix, _, rest = name.partition(":")
    named = [each for each in members if rest and each.place.casefold() == prefix.casefold()]
    found = []
    for member in named or members:
        tracer, repo = Tracer(member, TicketResolver.of(member, host)), member.repo
        if named:
            trace = tracer.trace(rest, repo) or _of_path(tracer, repo.path / rest, repo.path)
        else:
            trace = tracer.trace(name, repo) if is_root else tracer.of_change(name)
            trace = trace or _of_path(tracer, start / name, repo.path)
        found += [trace] if trace else []
    if not found:
        raise InputError(f"{name} is no plan, commit or ticket here, nor a change or a path")
    return found


def _of_path(tracer: Tracer, file: Path, top: Path) -> Trace | None:
    file = Path(os.path.normpath(file))
    return tracer.of_path(str(file.relative_to(top))) if file.is_relative_to(top) else None


def _with_changes(found: list[Trace], members: Sequence[Context]) -> Traces:
    ids = list(dict.fromkeys(id for trace in found for id in trace.changes))
    places = (each for member in members for each in (member, *descendants(member)))
    followed = []
    for change in follow(ids, places):
        commits = {
            context.place: in_order(context.repo, with_merged(context.repo, entries))
            for context, _, entries in change.shares
        }
        followed.append(Followed(change, commits))
    return Traces(found, followed)
