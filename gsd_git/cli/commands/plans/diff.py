import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.change import change_json, page_change
from gsd_git.host import Host
from gsd_git.project.loading import find_unit
from gsd_git.reports.change import change_of


@read_only
@click.command()
@click.argument("name", metavar="PLAN", shell_complete=completers.plans)
@click.argument("paths", metavar="[PATH]...", type=click.Path(readable=False), nargs=-1)
@click.option("--stat", is_flag=True, help="List the files, and leave their lines out.")
@options.workstream
@options.as_json
@click.pass_obj
def diff(
    host: Host, name: str, paths: tuple[str, ...], stat: bool, ws: str | None, as_json: bool
) -> None:
    """Show the change that a plan would land, or has landed, with its evidence.

    PLAN may also be the id of another role's unlanded work.
    """
    context = options.open_context(ws, to_read=True)
    with change_of(context, host, find_unit(context, name)) as change:
        if as_json:
            output.say_json(change_json(change, paths, stat=stat))
        else:
            page_change(change, paths, stat=stat)
