import click

from gsd_git.cli import options, output
from gsd_git.errors import GsdError


@click.command()
@options.workstream
def pause(ws: str | None) -> None:
    """Pause the current run after its running plans have finished and landed.

    No new plans are started. `git gsd resume` continues the run.
    """
    context = options.open_context(ws)
    holder = context.store.run_lock.holder()
    run = context.store.run_state.open_run if holder else None
    if not run:
        raise GsdError(f"nothing is running on {context.target}")
    context.store.run_state.ask_to_pause(run)
    output.say(f"{holder} will start no more plans. `git gsd resume` goes on.")
