import click

from gsd_git.agents.choice import known_runtimes
from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.host import Host
from gsd_git.reports.logs import log_lines


@read_only
@click.command()
@click.argument("name", metavar="[PLAN]", shell_complete=completers.plans, required=False)
@click.option("--follow", "-f", is_flag=True, help="Keep printing new output until the work ends.")
@click.option("--check", is_flag=True, help="Show the output of the last run's gates instead.")
@options.workstream
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each line.")
@click.pass_obj
def logs(
    host: Host, name: str | None, follow: bool, check: bool, ws: str | None, as_json: bool
) -> None:
    """Show the output of a plan's setup, its agent and any gates that failed.

    With no PLAN, it shows the plans that are running or held. If there are none, it shows the plan
    that ran last.
    """
    if name and check:
        raise click.UsageError("Name a plan or use --check, not both.")
    context = options.open_context(ws)
    for id, line in log_lines(context, known_runtimes(host), name, check=check, follow=follow):
        if as_json:
            output.say_json({"id": id, "line": line}, on_one_line=True)
        else:
            output.say(line if name or check else f"{id} | {line}")
