import os
import signal
import time
from contextlib import suppress

import click

from gsd_git.cli import options, output
from gsd_git.cli.running import new_session
from gsd_git.host import Host


@click.command()
@options.workstream
@click.pass_obj
def stop(host: Host, ws: str | None) -> None:
    """Stop the current run and its agents at once.

    Their work so far is kept, and `git gsd resume` continues the run.
    """
    context = options.open_context(ws)
    store = context.store_of_run
    if holder := store.run_lock.holder():
        with suppress(ProcessLookupError):
            os.kill(int(holder.owner[0]), signal.SIGTERM)
        output.tell(f"Stopping {holder}")
        while store.run_lock.holder() == holder:
            time.sleep(0.05)
    elif store.run_state.open_run:
        # The run is dead already, but its agents may not be.
        with new_session(context, host, live=False) as session, session.open("stop"):
            pass
    else:
        output.say(f"Nothing is running on {context.target}.")
        return
    output.say("Stopped. `git gsd resume` goes on.")
