"""One writer for each planning root, for the checkout, and for the state files."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from gsd_git.errors import InputError
from gsd_git.liveness import this_process
from gsd_git.project import upstream
from gsd_git.project.context import Context
from gsd_git.storage import changed_checkouts
from gsd_git.store.run_lock import Holder

ADOPTING = "migrate --adopt"


@contextmanager
def owning_root(context: Context, command: str, run: str | None = None) -> Iterator[None]:
    if context.planning.archived:
        raise InputError(
            f"workstream {context.planning.workstream} is archived, and so is read-only",
            "Pick another with `git gsd workstreams switch`.",
        )
    context.repo.require_recent_git()
    upstream.require_stopped(context)
    if command != ADOPTING:
        upstream.require_adopted(context)
    with holding_run_lock(context, command, run):
        yield


@contextmanager
def holding_run_lock(context: Context, command: str, run: str | None = None) -> Iterator[None]:
    what = f"{context.planning.root} on {context.target}"
    with context.store.run_lock.held_by(_holder(context, command, run), what):
        changed_checkouts.add(context.repo.path)
        try:
            yield
        finally:
            changed_checkouts.add(context.repo.path)


def owning_checkout(context: Context, command: str) -> AbstractContextManager[None]:
    return context.store.checkout_lock.held_by(_holder(context, command, None), "this checkout")


@contextmanager
def state_locked(context: Context) -> Iterator[None]:
    """Keep every other writer of the state files out, upstream too."""
    with context.store.locked("state"), context.layout.state_lock(context.repo.path):
        yield


def _holder(context: Context, command: str, run: str | None) -> Holder:
    state_paths = context.layout.state_paths(context.files.disk, [])
    return Holder(command, this_process(), context.target, state_paths, run)
