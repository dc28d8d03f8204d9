"""Noticing changes to the checkout while agents run. They are reported and never undone."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gsd_git.git.repo import Repo
from gsd_git.waves.run import Run
from gsd_git.wording import counted, listing


@contextmanager
def watching_checkout(run: Run, *, enabled: bool) -> Iterator[None]:
    if not enabled:
        yield
        return
    site = run.site
    tip, before = site.tip(), _uncommitted(site.repo)
    yield
    changed = [path for path, stamp in _uncommitted(site.repo).items() if before.get(path) != stamp]
    whose = "If that was not you, an agent reached outside its worktree."
    if changed:
        run.warn(f"files in your checkout changed during the wave: {listing(changed)}. {whose}")
    if count := site.repo.count_commits(tip, site.tip()):
        run.warn(f"{site.target} gained {counted(count, 'commit')} during the wave. {whose}")


def _uncommitted(repo: Repo) -> dict[str, int]:
    stamps = dict.fromkeys(repo.dirt().uncommitted, 0)
    for path in stamps:
        with suppress(OSError):
            stamps[path] = (repo.path / path).lstat().st_ctime_ns
    return stamps
