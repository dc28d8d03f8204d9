"""A planning command's own change to the files: under the locks, and committed on its own."""

from collections.abc import Callable

from gsd_git.errors import GsdError, InputError
from gsd_git.git.run import GitError
from gsd_git.guards.scripts import THREADED
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.storage import locked, replace_file
from gsd_git.waves.run_lock import owning_root
from gsd_git.waves.site import Site
from gsd_git.wording import listing


def edit_planning(
    site: Site, command: str, change: Callable[[Files], Patch], message: str
) -> Patch:
    """`change` sees the files only once nobody else can write them, so no update is lost."""
    repo, store = site.repo, site.store
    # Edits wait for one another, and for another workstream's landing, but never for a run.
    with (
        locked(store.lock_path("state")),
        owning_root(site, command),
        site.layout.state_lock(repo.path),
    ):
        if repo.branch() != site.target:
            raise GsdError(f"the checkout is not on {site.target}", "Switch back to it first.")
        patch = change(site.disk)
        in_git = [path for path in patch.files if not site.is_loose(path)]
        if dirty := sorted(set(in_git) & set(repo.dirt().uncommitted)):
            raise InputError(f"{listing(dirty)} has uncommitted changes", "Commit them first.")
        before = {path: site.disk.read(path) for path in patch.files}
        for path, content in patch.files.items():
            replace_file(repo.path / path, content)
        try:
            args = ("commit", "-q", "--only", "-m", message)
            repo.with_paths(*args, paths=in_git, hooks=True, env={THREADED: "1"})
        except GitError as error:
            for path, earlier in before.items():
                replace_file(repo.path / path, earlier or b"")
            raise GsdError(
                f"git refused the commit: {error.stderr}", "Nothing was changed."
            ) from error
    return patch
