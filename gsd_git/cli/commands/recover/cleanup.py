from collections.abc import Collection

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.running import new_session
from gsd_git.errors import GsdError, InputError
from gsd_git.host import Host
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project
from gsd_git.run import leftovers
from gsd_git.run.abandon import give_up
from gsd_git.run.outcome import command
from gsd_git.workflow.job_steps import forget_job, unfinished_job, unlanded_steps
from gsd_git.workflow.steps import Job
from gsd_git.worktrees.manager import Worktrees


@writes_if(lambda dry_run, **_: not dry_run)
@click.command()
@click.option("--dry-run", is_flag=True, help="List what would be deleted, without deleting it.")
@click.option(
    "--abandon",
    metavar="PLAN",
    shell_complete=completers.plans,
    help="Give up on this held plan's work, so that the plan can run again from the start. The "
    "work is kept under a git ref, with any secrets removed. For a workflow's step or job, this "
    "also stops the job.",
)
@options.yes
@options.workstream
@options.as_json
@click.pass_obj
def cleanup(
    host: Host, dry_run: bool, abandon: str | None, yes: bool, ws: str | None, as_json: bool
) -> None:
    """Delete the worktrees and other files that landed plans no longer need.

    It lists them and asks first. Work that has not landed is kept.
    """
    if abandon and dry_run:
        raise click.UsageError("--abandon cannot take --dry-run.")
    context = options.open_context(ws)
    if holder := context.store.run_lock.holder():
        raise GsdError(f"{holder} is running, and is using these", "Try again when it has ended.")
    if abandon:
        job = unfinished_job(context, abandon)
        given_up = _abandon(context, host, abandon, job, yes)
        if as_json:
            output.say_json({"abandoned": given_up})
        else:
            output.say(_way_on(context, given_up, job))
        return
    found = leftovers.find_leftovers(context, Worktrees(context))
    sizes = {each.what: each.size for each in found if each.free}
    if not as_json:
        _say_leftovers(found, sizes)
    if sizes and not dry_run:
        output.confirm("Free these?", yes=yes)
        _free(context, host, sizes)
    if as_json:
        kept = [{"what": each.what, "why": each.why} for each in found if not each.free]
        freed = [{"what": what, "bytes": size} for what, size in sizes.items()]
        output.say_json({"free": freed, "keep": kept, "freed": not dry_run})
    elif not sizes:
        output.say("There is nothing to free.")
    elif not dry_run:
        output.say(f"Freed {sum(sizes.values()) / 1e6:.1f} MB.")


def _say_leftovers(found: list[leftovers.Leftover], sizes: dict[str, int]) -> None:
    for each in found:
        if each.free:
            size = f" ({sizes[each.what] / 1e6:.1f} MB)" if each.paths else ""
            output.say(f"free  {each.what}{size}")
        else:
            output.say(f"keep  {each.what}: {each.why}")


def _free(context: Context, host: Host, agreed: Collection[str]) -> None:
    with new_session(context, host, live=False) as session, session.open("cleanup"):
        # Looked at again, now that nothing else can change them.
        for each in leftovers.find_leftovers(context, session.worktrees):
            if each.free and each.what in agreed:
                each.free()


def _abandon(context: Context, host: Host, name: str, job: Job | None, yes: bool) -> str:
    with new_session(context, host, live=False) as session, session.open("cleanup"):
        project = load_project(context)
        records = context.store.unlanded()
        if job:
            record = next((record for _, record in unlanded_steps(context, job)), None)
        else:
            # The plan itself may have been deleted or archived.
            paths = [path for path, record in records.items() if record.unit_id == name]
            path = paths[0] if paths else context.layout.find_plan(project, name).path
            if not (record := records.get(path)):
                raise InputError(f"{name} has no unlanded work")
        name = record.unit_id if record else name
        output.confirm(f"Give up on the work for {name}?", yes=yes)
        if record:
            give_up(session.run, session.worktrees.of(record), record.unit_in(project))
        if job:
            forget_job(context, job)
    return name


def _way_on(context: Context, given_up: str, job: Job | None) -> str:
    workstream = context.planning.workstream
    if job:
        again = command(workstream, "start", job.workflow, job.text)
        return f"The job is stopped, and its landed steps stay. `{again}` goes on with it."
    return f"{given_up} can run afresh. `{command(workstream, 'status')}` says what to run next."
