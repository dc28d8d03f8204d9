"""Turning .planning/ into .gsd/, or taking a .gsd/ over from upstream's database."""

from dataclasses import replace

from gsd_git.errors import GsdError, InputError
from gsd_git.host import Host
from gsd_git.paths import PathSet
from gsd_git.planning.discovery import layout_for, timelines
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Database, Patch
from gsd_git.planning.migration.migration import Migration
from gsd_git.project import upstream
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_owned, editing
from gsd_git.project.locks import ADOPTING
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.records import State
from gsd_git.wording import listing


def find_source(context: Context, *, adopt: bool) -> Database | None:
    """The database to adopt, or None for .planning/."""
    upstream.require_stopped(context)
    database = _database(context)
    if adopt and not database:
        raise InputError("there is no .gsd/gsd.db to adopt")
    if not adopt and context.planning.layout == "gsd":
        raise InputError("this project has .gsd/ already", "`--adopt` takes it over from gsd.db.")
    return database


def preview(context: Context, database: Database | None) -> Patch:
    return database.compare() if database else _converted(context)


def convert(context: Context, host: Host, shown: Patch) -> list[str]:
    """Writes .gsd/, and gives notes. `shown` is the preview."""
    message = TicketResolver.of(context, host).message("planning", "migrate to .gsd")

    def change(files: Files) -> tuple[Patch, str]:
        latest = _converted(context)
        if latest.notes != shown.notes:
            raise GsdError("the planning files have changed since the preview", "Run this again.")
        return Patch(latest.files), message

    with editing(context, "migrate"):
        writer = context
        if context.files.is_outside_git(context.planning.home):
            writer = context.with_config(replace(context.config, commit_docs=False))
        return edit_owned(writer, "migrate", change).notes


def adopt_database(context: Context, host: Host, database: Database) -> list[str]:
    """Writes what only the database holds, and gives notes."""
    message = TicketResolver.of(context, host).message("planning", "adopt gsd.db")

    def change(files: Files) -> tuple[Patch, str]:
        # The person may have looked at the preview for a long time.
        latest = _database(context)
        if latest is None or latest.fingerprint != database.fingerprint:
            raise GsdError("gsd.db has changed since the preview", "Run this again.")
        return Patch(database.compare().files), message

    with editing(context, ADOPTING):
        notes = edit_owned(context, "migrate", change).notes
        upstream.mark_adopted(context, database)
    return notes


def _database(context: Context) -> Database | None:
    return context.layout.database(context.repo.path, context.config)


def _converted(context: Context) -> Patch:
    _require_all_landed(context)
    planning = context.planning
    top = context.repo.path
    layouts = [
        context.layout,
        *timelines(top, top / planning.project_dir, archived=True),
        # A root that has no phases of its own may still have archived ones.
        layout_for("planning", planning.project_dir),
    ]
    by_root = {layout.planning.root: layout for layout in layouts}
    stays_out_of_git = context.files.is_outside_git(planning.home)
    source = _NotingReads(context.files.disk)
    migration = Migration(
        source,
        layout_for("gsd", planning.project_dir),
        lambda path: not stays_out_of_git and _is_private(context, path),
    )
    patch = migration.run(list(by_root.values()), stays_out_of_git=stays_out_of_git)
    if not stays_out_of_git:
        patch.notes += _new_to_git(context, source.paths.difference(migration.left))
    if context.repo.is_ignored(planning.home):
        patch.files[f"{migration.root}/.gitignore"] = b"*\n"
    return patch


class _NotingReads:
    def __init__(self, files: Files) -> None:
        self._files = files
        self.paths: set[str] = set()

    def names(self, folder: str) -> dict[str, bool]:
        return self._files.names(folder)

    def read(self, path: str) -> bytes | None:
        content = self._files.read(path)
        if content is not None:
            self.paths.add(path)
        return content

    def stamp(self, folder: str) -> str | None:
        return None


def _real_path(context: Context, path: str) -> str:
    """With links followed. It starts with `/` if it is outside the repository."""
    top = context.repo.path.resolve()
    real = (top / path).resolve()
    return str(real.relative_to(top) if real.is_relative_to(top) else real)


def _is_private(context: Context, path: str) -> bool:
    real = _real_path(context, path)
    return real.startswith(("/", ".git/")) or context.files.is_outside_git(real)


def _new_to_git(context: Context, paths: set[str]) -> list[str]:
    """A line for each file whose text would be committed though git does not have it there."""
    tracked, lines = set(context.repo.tracked([context.planning.home])), []
    for path in sorted(path for path in paths if path in PathSet([context.planning.home])):
        if (real := _real_path(context, path)) != path:
            lines.append(f"  {path}, through a link to {real}")
        elif path not in tracked:
            lines.append(
                f"  {path}, which is {'ignored' if _is_private(context, path) else 'untracked'}"
            )
    return ["This also commits text from:", *lines] if lines else []


def _require_all_landed(context: Context) -> None:
    records = (record for record in context.store.all_records() if record.target == context.target)
    holders = (holder for holder in context.store.holders() if holder.target == context.target)
    busy = [record.unit_id for record in records if record.state is not State.LANDED]
    busy += [str(holder) for holder in holders if holder.run]
    if busy:
        raise GsdError(f"work has not landed: {listing(busy)}", "Land it, or abandon it, first.")
