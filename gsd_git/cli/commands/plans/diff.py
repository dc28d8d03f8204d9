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
@click.option("--stat", is_flag=True, help="List the changed files, but not the changed lines.")
@options.workstream
@options.as_json
@click.pass_obj
def diff(
    host: Host, name: str, paths: tuple[str, ...], stat: bool, ws: str | None, as_json: bool
) -> None:
    """Show what a plan changes, and which gates it has passed.

    This works before and after the plan lands. Name paths to see only those files. In place of a
    plan, you can give the id of other work that has not landed, such as a planner's.
    """
    context = options.open_context(ws, to_read=True)
    with change_of(context, host, find_unit(context, name)) as change:
        if as_json:
            output.say_json(change_json(change, paths, stat=stat))
        else:
            page_change(change, paths, stat=stat)
