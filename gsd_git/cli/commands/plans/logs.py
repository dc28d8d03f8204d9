import re
import time
from contextlib import ExitStack
from pathlib import Path

import click

from gsd_git.agents.choice import known_runtimes
from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.errors import GsdError
from gsd_git.host import Host
from gsd_git.model import Unit
from gsd_git.project.context import Context
from gsd_git.project.loading import find_unit, load_project
from gsd_git.store.logs import Reader
from gsd_git.store.records import State
from gsd_git.store.store import LOG


@read_only
@click.command()
@click.argument("name", metavar="[PLAN]", shell_complete=completers.plans, required=False)
@click.option("--follow", "-f", is_flag=True, help="Go on printing until the work ends.")
@click.option("--check", is_flag=True, help="Show the last run's checks instead.")
@options.workstream
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each line.")
@click.pass_obj
def logs(
    host: Host, name: str | None, follow: bool, check: bool, ws: str | None, as_json: bool
) -> None:
    """Show what a plan's setup, agent and failed checks printed.

    With no PLAN, the plans that are running or held, or else the one that ran last.
    """
    if name and check:
        raise click.UsageError("Name a plan or use --check, not both.")
    context = options.open_context(ws)
    files = {"check": context.store.check_log} if check else _plan_logs(context, name)
    by_runtime = {name: runtime.describe for name, runtime in known_runtimes(host).items()}
    readers: dict[str, Reader] = {}
    with ExitStack() as stack:
        while True:
            running = _running(context) if follow else {}
            if not name and not check:
                files |= running
            goes_on = bool(running if check else running.keys() & files.keys())
            for label, file in files.items():
                if label not in readers and file.exists():
                    readers[label] = Reader(stack.enter_context(file.open("rb")), by_runtime)
                for line in readers[label].lines(wait_for_more=goes_on) if label in readers else ():
                    if as_json:
                        output.say_json({"id": label, "line": line}, on_one_line=True)
                    else:
                        output.say(line if name or check else f"{label} | {line}")
            if not goes_on:
                break
            time.sleep(0.2)
    if not readers:
        raise GsdError(f"there is no log{f' for {name}' if name else ''} yet")


def _running(context: Context) -> dict[str, Path]:
    live = (
        r
        for r in context.store.unlanded().values()
        if r.state is State.RUNNING and not r.is_abandoned
    )
    return {record.unit_id: context.store.log(record) for record in live}


def _plan_logs(context: Context, name: str | None) -> dict[str, Path]:
    project = load_project(context)
    if name:
        # Another role's work has no plan file, and once it has landed, no record either.
        earlier = context.store.logs_named(name)
        if earlier and re.search("[a-z]{4}", name) and name not in (p.id for p in project.plans):
            return {name: earlier[-1]}
        unit = find_unit(context, name)
        return {unit.id: context.store.unit_folder(unit) / LOG}
    if records := context.store.unlanded():
        return {record.unit_id: context.store.log(record) for record in records.values()}
    files = ((plan.id, context.store.unit_folder(Unit.of(plan)) / LOG) for plan in project.plans)
    written = [(file.stat().st_mtime_ns, id, file) for id, file in files if file.exists()]
    return {id: file for _, id, file in sorted(written)[-1:]}
