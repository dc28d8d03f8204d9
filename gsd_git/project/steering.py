"""A person's changes of course: made at once, or by the run that owns the files."""

from collections.abc import Iterator
from contextlib import suppress

from gsd_git.errors import GsdError, InputError
from gsd_git.git import ignored
from gsd_git.host import Host
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_owned, editing
from gsd_git.project.requested_changes import RequestedChange
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.requests import TRIAGE, Request
from gsd_git.store.run_lock import Busy

# For some kinds of request, the kinds that may bring about what they name.
_MAKERS = {
    "reorder": ("queue", "park"),
    "park": ("queue", "park"),
    "unpark": ("queue", "park"),
    "discard": ("queue", "park"),
    "remember": ("remember",),
    "classify": ("capture",),
    "todo-done": ("todo",),
}


def submit(
    context: Context, host: Host, request: Request, *, later: bool = False
) -> list[str] | None:
    """What was done, then notes. None if it is left for the run, or with `later`, for anyone."""
    if not later:
        with suppress(Busy), editing(context, request.kind):
            return [*_apply(context, host, request), *apply_requests(context, host)]
    wanted = RequestedChange(context, context.files.current(), request)
    request = wanted.pinned()
    try:
        wanted.change()  # What cannot work is refused now.
    except InputError:
        # Unless it may be about something that is itself still waiting.
        if not any(
            each.kind in _MAKERS.get(request.kind, ()) for _, each in context.store.requests
        ):
            raise
    context.store.requests.add(request)
    if later:
        return None
    # The run may have ended just then.
    return apply_when_free(context, host) or None


def apply_when_free(context: Context, host: Host) -> list[str]:
    if any(request.kind != TRIAGE for _, request in context.store.requests):
        with suppress(GsdError), editing(context, "steer"):
            return list(apply_requests(context, host))
    return []


def apply_requests(context: Context, host: Host) -> Iterator[str]:
    """The caller holds the run lock and the state lock. Gives lines for the person."""
    for path, request in context.store.requests:
        if request.kind == TRIAGE or context.repo.branch() != context.target:
            continue
        try:
            said = _apply(context, host, request)
        except GsdError as error:
            kept = context.store.rescued_requests
            ignored.move_out(path.parent, [path.name], kept)
            said = [f"could not {request.kind}: {error.message}. The request is kept in {kept}"]
        path.unlink(missing_ok=True)
        yield from said


def _apply(context: Context, host: Host, request: Request) -> list[str]:
    done: list[str] = []

    def change(files: Files) -> tuple[Patch, str]:
        patch, what = RequestedChange(context, files, request).change()
        done.append(what)
        return patch, TicketResolver.of(context, host).message("planning", what)

    notes = edit_owned(context, request.kind, change).notes
    return [f"Done: {done[0]}", *notes]
