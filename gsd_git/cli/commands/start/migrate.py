import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.host import Host
from gsd_git.project import upstream
from gsd_git.wording import counted
from gsd_git.workflow.migrate import adopt_database, convert, find_source, preview


@writes_if(lambda dry_run, **_: not dry_run)
@click.command()
@click.option(
    "--adopt",
    is_flag=True,
    help="For a GSD 2 project that has a gsd.db: write out what only the database holds, and "
    "rely on the Markdown files from then on.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be written, without writing it.")
@options.yes
@options.workstream
@options.as_json
@click.pass_obj
def migrate(
    host: Host, adopt: bool, dry_run: bool, yes: bool, ws: str | None, as_json: bool
) -> None:
    """Convert a GSD 1 project (.planning/) to the GSD 2 layout (.gsd/).

    The new files are added in one commit, and .planning/ is left as it is. You do not have to
    migrate, because git gsd works with both layouts.
    """
    context = options.open_context(ws)
    database = find_source(context, adopt=adopt)
    patch = preview(context, database)
    show = output.tell if as_json else output.say
    show("\n".join([*patch.notes, f"{counted(len(patch.files), 'file')} to write."]))
    if not dry_run:
        if database:
            output.confirm("From now on, treat the Markdown as the truth, and not gsd.db?", yes=yes)
            notes = adopt_database(context, host, database)
        else:
            output.confirm("Write .gsd/, and use it from now on?", yes=yes)
            notes = convert(context, host, patch)
        show("\n".join([*notes, f"Done. {upstream.GOING_BACK}"]))
    if as_json:
        output.say_json({"files": list(patch.files), "notes": patch.notes, "written": not dry_run})
