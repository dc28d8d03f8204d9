import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.host import Host
from gsd_git.planning.files import encode
from gsd_git.wording import printable
from gsd_git.workflow.asked import prompt_for


@read_only
@click.command()
@click.argument("role_name", metavar="ROLE", shell_complete=completers.roles)
@click.argument("name", metavar="[PLAN|PHASE]", shell_complete=completers.plans, required=False)
@options.workstream
@click.pass_obj
def prompt(host: Host, role_name: str, name: str | None, ws: str | None) -> None:
    """Print the prompt that an agent in this role would be given, without running it."""
    text, _, warnings = prompt_for(options.open_context(ws), host, role_name, name)
    for warning in warnings:
        output.warn(warning)
    click.echo(printable(text) if output.is_terminal() else encode(text), nl=False)
