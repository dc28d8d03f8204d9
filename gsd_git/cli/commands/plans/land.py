import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.running import exit_for, run_pipeline
from gsd_git.host import Host
from gsd_git.project.loading import find_unit


@click.command()
@click.argument("names", metavar="[PLAN]...", shell_complete=completers.plans, nargs=-1)
@click.option(
    "--accept",
    is_flag=True,
    help="Allow the changes that the plan was held for, if you intend them, such as a deleted "
    "file or a skipped test.",
)
@click.option(
    "--skip-waiting", is_flag=True, help="Do not land plans that are waiting for your review."
)
@options.no_check
@options.workstream
@options.as_json
@click.pass_obj
def land(
    host: Host,
    names: tuple[str, ...],
    accept: bool,
    skip_waiting: bool,
    no_check: bool,
    ws: str | None,
    as_json: bool,
) -> None:
    """Check finished work, and merge it into your branch if it passes.

    Use this after you have reviewed a plan, fixed a held plan yourself, or done a plan by hand with
    `wave --manual`. With no PLAN, it tries every plan that is waiting, held or prepared.
    """
    context = options.open_context(ws)
    units = [find_unit(context, name) for name in names]
    outcomes = run_pipeline(
        context,
        host,
        None,
        lambda pipeline: pipeline.land(units, skip_waiting=skip_waiting),
        check=not no_check,
        accept=accept,
        as_json=as_json,
    )
    if not outcomes:
        output.tell("Nothing to land: no plan is prepared or held.")
    exit_for(outcomes)
