import os
import signal
import time
from contextlib import suppress

import click

from gsd_git.cli import options, output
from gsd_git.cli.render.progress import plain
from gsd_git.host import Host
from gsd_git.run import preflight
from gsd_git.run.run import Run
from gsd_git.run.session import Session
from gsd_git.store.run_lock import holder_of
from gsd_git.store.run_state import RunState


@click.command()
@options.workstream
@click.pass_obj
def stop(host: Host, ws: str | None) -> None:
    """End the run and its agents now. Their work is kept."""
    preflight.refuse_agents()
    context = options.open_context(ws)
    if holder := holder_of(context):
        with suppress(ProcessLookupError):
            os.kill(int(holder.owner[0]), signal.SIGTERM)
        output.tell(f"Stopping {holder}")
        while holder_of(context) == holder:
            time.sleep(0.05)
    elif RunState(context).open_run:
        # The run is dead already, but its agents may not be.
        with Session(Run(context, host, plain)).open("stop"):
            pass
    else:
        output.say(f"Nothing is running on {context.target}.")
        return
    output.say("Stopped. `git gsd resume` goes on.")
