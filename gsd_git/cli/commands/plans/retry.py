import click

from gsd_git.cli import completers, options
from gsd_git.cli.running import exit_for, ready_agents, run_pipeline, with_last_agent
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.project.loading import find_unit
from gsd_git.wording import printable
from gsd_git.workflow.job_steps import request_of_job


@click.command()
@click.argument(
    "names", metavar="PLAN...", shell_complete=completers.plans, nargs=-1, required=True
)
@click.option(
    "--message",
    "-m",
    "messages",
    metavar="TEXT",
    multiple=True,
    help="Tell the agent what to change.",
)
@click.option(
    "--fresh",
    is_flag=True,
    help="Start the plan again from nothing. The earlier work is kept under a git ref.",
)
@options.manual
@options.agent_flags
@options.no_check
@options.workstream
@options.as_json
@click.pass_obj
def retry(
    host: Host,
    names: tuple[str, ...],
    messages: tuple[str, ...],
    fresh: bool,
    manual: bool,
    agent: str | None,
    script: str | None,
    acp: str | None,
    timeout: float | None,
    no_check: bool,
    ws: str | None,
    as_json: bool,
) -> None:
    """Send plans back to their agent, to fix or change the work.

    Use this for a plan that is held, or for a plan that you have reviewed and want changed. The
    agent continues from its earlier work, updated to your branch's latest commit. It is told why
    the plan was held, and is given your message.
    """
    if not all(map(str.strip, messages)):
        raise click.UsageError("-m cannot be empty.")
    context = options.open_context(ws)
    message = printable("\n\n".join(messages)).strip()
    units = list({unit.key: unit for unit in (find_unit(context, name) for name in names)}.values())
    if len(units) == 1 and (request := request_of_job(context, units[0])):
        context = context.with_config(request.applied_to(context.config))
    context = options.with_agent_flags(context, agent, script, acp, manual, timeout)
    if manual and len(units) > 1 and not context.config.use_worktrees:
        raise InputError("the checkout can be prepared for only one plan at a time", "Name one.")
    known = context.store.unlanded()
    context = with_last_agent(context, [known[u.key] for u in units if u.key in known])
    agents = None
    if not manual:
        context, agents = ready_agents(context, host, *(unit.role for unit in units))
    outcomes = run_pipeline(
        context,
        host,
        agents,
        lambda pipeline: pipeline.retry(units, fresh=fresh, message=message),
        check=not no_check,
        as_json=as_json,
    )
    exit_for(outcomes)
