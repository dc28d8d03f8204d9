"""Watching over what is the person's while agents run: their checkout and their stashes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gsd_git.git.log import read_log
from gsd_git.git.repo import Repo
from gsd_git.guards.commit_messages import PLAN_FILE
from gsd_git.guards.stashes import Pins
from gsd_git.run.run import Run
from gsd_git.wording import counted, listing


@contextmanager
def watching_checkout(run: Run) -> Iterator[None]:
    """Changes are reported and never undone, since they may be the person's own."""
    context = run.context
    tip, before = context.tip(), _uncommitted(context.repo)
    yield
    changed = [
        path for path, stamp in _uncommitted(context.repo).items() if before.get(path) != stamp
    ]
    whose = "If that was not you, an agent reached outside its worktree."
    if changed:
        run.events.warn(
            f"files in your checkout changed during the wave: {listing(changed)}. {whose}"
        )
    # Another workstream may have landed meanwhile.
    gained = read_log(context.repo, "--first-parent", f"{tip}..{context.tip()}")
    if count := sum(not commit.values(PLAN_FILE) for commit in gained):
        run.events.warn(
            f"{context.target} gained {counted(count, 'commit')} during the wave. {whose}"
        )


def guard_stashes(run: Run, *, go_on: bool) -> None:
    """Put back any that have vanished since they were pinned. With `go_on`, pin them again."""
    context = run.context
    pins = Pins(context.repo, context.store.scope)
    for subject, paths in pins.restore().items():
        run.events.warn(f"a stash of yours vanished during the wave, and is back: {subject}")
        run.stashed_paths.update(paths)
    if go_on:
        pins.pin()


def _uncommitted(repo: Repo) -> dict[str, int]:
    """When each such file last changed. Upstream's lock files come and go by themselves."""
    stamps = {}
    for path in repo.status().uncommitted:
        if not path.endswith(("/.lock", ".md.lock")):
            stamps[path] = 0
            with suppress(OSError):
                stamps[path] = (repo.path / path).lstat().st_ctime_ns
    return stamps
