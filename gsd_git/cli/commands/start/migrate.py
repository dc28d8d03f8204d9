from dataclasses import replace

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.errors import GsdError, InputError
from gsd_git.host import Host
from gsd_git.planning.discovery import layout_for, timelines
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.planning.migration.migration import Migration
from gsd_git.project import upstream
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_owned, editing
from gsd_git.project.locks import ADOPTING
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.records import State
from gsd_git.wording import counted, listing


@writes_if(lambda dry_run, **_: not dry_run)
@click.command()
@click.option("--adopt", is_flag=True, help="Take a .gsd/ over from upstream's gsd.db instead.")
@click.option("--dry-run", is_flag=True, help="Show what would be written, and stop.")
@options.yes
@options.workstream
@options.as_json
@click.pass_obj
def migrate(
    host: Host, adopt: bool, dry_run: bool, yes: bool, ws: str | None, as_json: bool
) -> None:
    """Turn .planning/ into .gsd/, in one commit. The original stays where it is."""
    context = options.open_context(ws)
    upstream.require_stopped(context)
    database = context.layout.database(context.repo.path, context.config)
    if adopt and not database:
        raise InputError("there is no .gsd/gsd.db to adopt")
    if not adopt and context.planning.layout == "gsd":
        raise InputError("this project has .gsd/ already", "`--adopt` takes it over from gsd.db.")

    def prepare() -> Patch:
        return database.compare() if database else _migration(context)

    patch = prepare()
    show = output.tell if as_json else output.say
    show("\n".join([*patch.notes, f"{counted(len(patch.files), 'file')} to write."]))
    if not dry_run:
        question = "From now on, treat the Markdown as the truth, and not gsd.db?"
        output.confirm(question if adopt else "Write .gsd/, and use it from now on?", yes=yes)
        what = "adopt gsd.db" if adopt else "migrate to .gsd"
        message = TicketResolver.of(context, host).message("planning", what)

        def change(files: Files) -> tuple[Patch, str]:
            # The question may have stood for a long time.
            now = context.layout.database(context.repo.path, context.config)
            if (now and now.fingerprint) != (database and database.fingerprint):
                raise GsdError("gsd.db has changed since the preview", "Run this again.")
            return Patch(prepare().files), message

        with editing(context, ADOPTING if adopt else "migrate"):
            stays_out_of_git = not adopt and context.files.is_outside_git(context.planning.home)
            writer = (
                replace(context, config=replace(context.config, commit_docs=False))
                if stays_out_of_git
                else context
            )
            notes = edit_owned(writer, change).notes
            if database:
                upstream.mark_adopted(context, database)
        show("\n".join([*notes, f"Done. {upstream.GOING_BACK}"]))
    if as_json:
        output.say_json({"files": list(patch.files), "notes": patch.notes, "written": not dry_run})


def _migration(context: Context) -> Patch:
    planning, top = context.planning, context.repo.path
    records = (
        r
        for r in context.store.all_records()
        if r.state is not State.LANDED and r.target == context.target
    )
    others = (str(h) for h in context.store.holders() if h.run and h.target == context.target)
    if busy := [*(record.unit_id for record in records), *others]:
        raise GsdError(f"work has not landed: {listing(busy)}", "Land it, or abandon it, first.")
    every = timelines(top, top / planning.project_dir, archived=True)
    # A root that has no phases of its own may still have archived ones.
    every.append(layout_for("planning", planning.project_dir))
    layouts = list({each.planning.root: each for each in (context.layout, *every)}.values())
    stays_out_of_git = context.files.is_outside_git(planning.home)
    migration = Migration(
        context.files.disk,
        layout_for("gsd", planning.project_dir),
        lambda path: not stays_out_of_git and context.files.is_outside_git(path),
    )
    patch = migration.run(layouts, stays_out_of_git=stays_out_of_git)
    if context.repo.is_ignored(planning.home):
        patch.files[f"{migration.root}/.gitignore"] = b"*\n"
    return patch
