from dataclasses import replace

import click

from gsd_git.agents.roles.forensics import FORENSICS, Diagnosis, forensics_unit, read_diagnosis
from gsd_git.agents.runtime import Runtime
from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render.forensics import gathered_json, gathered_lines
from gsd_git.cli.render.progress import plain
from gsd_git.cli.running import agents_for, with_last_agent
from gsd_git.cli.signals import stop_on_signals
from gsd_git.cli.suggested import doubt_about
from gsd_git.errors import GsdError, InputError, Interrupted
from gsd_git.host import Host
from gsd_git.project.context import Context
from gsd_git.reports.excerpts import last_lines, sentence
from gsd_git.reports.forensics import Gathered, gather
from gsd_git.run.read_only import run_read_only
from gsd_git.run.run import Run
from gsd_git.store.holds import Hold
from gsd_git.store.records import WorkRecord


@writes_if(lambda no_agent, **_: not no_agent)
@click.command()
@click.argument("name", metavar="[PLAN]", shell_complete=completers.plans, required=False)
@click.option("--no-agent", is_flag=True, help="Only print what was gathered.")
@options.agent_flags
@options.workstream
@options.as_json
@click.pass_obj
def forensics(
    host: Host,
    name: str | None,
    no_agent: bool,
    agent: str | None,
    script: str | None,
    acp: str | None,
    timeout: float | None,
    ws: str | None,
    as_json: bool,
) -> None:
    """Find out why work has failed, and what to run next.

    It prints the attempts, the output of failed checks, the ends of the logs and what `doctor`
    finds, and marks repeated failures and time-outs. An agent then reads that in a temporary copy
    of the project, and gives the cause and a command. The command is not run, and nothing changes.

    PLAN may also be a role's work or a quick job. With no PLAN, it looks at everything that is
    held or interrupted, and at the last run.
    """
    is_named = any(each is not None for each in (agent, script, acp))
    if no_agent and is_named:
        raise click.UsageError("--no-agent cannot be used with --agent, --exec or --acp.")
    context = options.with_agent_flags(options.open_context(ws), agent, script, acp, False, timeout)
    found = gather(context, host, name)
    if is_named:  # Then it does not matter that none is set up.
        found.findings = [each for each in found.findings if each.area != "agent"]
    if not as_json:
        output.say("\n".join(gathered_lines(found)))
    diagnosis, failure = None, None
    try:
        if not no_agent and (runtime := _runtime(context, host, found, is_named=is_named)):
            diagnosis = _diagnose(context, host, runtime, found)
    except GsdError as error:
        failure = error
    except OSError as error:
        failure = GsdError(f"the agent could not be run: {error}")
    root = click.get_current_context().find_root()
    doubt = doubt_about(diagnosis.command, root) if diagnosis and diagnosis.command else None
    if as_json:
        answer = diagnosis and {**diagnosis._asdict(), "warning": doubt}
        error_text = failure and failure.message
        output.say_json({**gathered_json(found), "diagnosis": answer, "error": error_text})
    elif diagnosis:
        _say_diagnosis(diagnosis, doubt)
    if failure:
        raise failure


def _records(found: Gathered) -> list[WorkRecord]:
    return [unit.record for unit in found.units if unit.record]


def _runtime(context: Context, host: Host, found: Gathered, *, is_named: bool) -> Runtime | None:
    if not found.has_something_to_explain:
        output.tell("No agent was asked, since there is no failure to explain.")
        return None
    # The logs go to the vendor that did the work. A command that did it may know only that job.
    by_name = [each for each in _records(found) if not each.attempt.agent.command]
    context = with_last_agent(context, by_name)
    try:
        return agents_for(context, host)(FORENSICS.name)
    except InputError as error:
        if is_named:
            raise
        output.tell(f"No agent was asked for the cause: {error.message}.")
        output.tell("To ask one, add --agent NAME, --exec CMD or --acp CMD.")
        return None


def _diagnose(context: Context, host: Host, runtime: Runtime, found: Gathered) -> Diagnosis:
    saved = {each.branch: context.repo.resolve(each.ref) for each in _records(found)}
    work = {branch: commit for branch, commit in saved.items() if commit}
    commit, files = context.tip(), f"the files of {context.target}"
    if len(work) == len(found.units) == 1:
        [commit], files = work.values(), "the files as the work above has left them"
    planning = context.planning
    # It is not told where the held worktrees are, so that it has no cause to go there.
    units = [replace(each, outcome=each.outcome._replace(worktree=None)) for each in found.units]
    facts = gathered_lines(replace(found, units=units))
    plans = dict.fromkeys(each.plan for each in units if each.plan)
    unit = forensics_unit(planning.project_dir, planning.root, facts, files, plans)
    with stop_on_signals() as stop:
        run = Run(context, host, plain, stop)
        try:
            text = run_read_only(
                run, unit, runtime, commit, {context.target: context.tip(), **work}
            )
        except Hold as hold:
            if stop.is_set():
                raise Interrupted from None
            printed = (f"  | {line}" for line in last_lines(hold.evidence, 12, 2000))
            hint = "Nothing was changed. `git gsd logs forensics` shows all that it printed."
            message = f"no cause was given, because {sentence(hold.text)}"
            raise GsdError(message, "\n".join([*printed, hint])) from None
    if run.account.costs:
        output.tell(run.account.lines(())[1])
    return read_diagnosis(text)


def _say_diagnosis(diagnosis: Diagnosis, doubt: str | None) -> None:
    output.say("\nThe cause, according to the agent:")
    for line in diagnosis.cause.splitlines() or ["It gave none."]:
        output.say(output.wrapped(line, "  ").rstrip())
    if not diagnosis.command:
        output.say("\nIt suggests no command.")
        return
    output.say(f"\nIt suggests this command, which has not been run:\n  {diagnosis.command}")
    if doubt:
        output.say(f"Check it before you run it, because {doubt}.")
