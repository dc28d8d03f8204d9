"""What `wave`, `retry` and `land` have in common: progress while they run, then the outcomes."""

import sys
from collections.abc import Callable

from gsd_git.agents.runtime import Runtime
from gsd_git.commands import output
from gsd_git.commands.progress import progress
from gsd_git.errors import Interrupted
from gsd_git.host import Host
from gsd_git.waves.outcome import Outcome
from gsd_git.waves.pipeline import Pipeline
from gsd_git.waves.run import Run
from gsd_git.waves.session import Session
from gsd_git.waves.site import Site


def run_pipeline(
    site: Site,
    host: Host,
    runtime: Runtime | None,
    job: Callable[[Pipeline], list[Outcome]],
    *,
    check: bool,
    as_json: bool,
    accept: bool = False,
) -> list[Outcome]:
    if runtime:
        output.tell(f"Agent: {runtime.label()}")
    with progress(site.repo, site.target, host) as listener:
        run = Run(site, host, listener)
        outcomes = job(Pipeline(Session(run, check=check, accept=accept), runtime))
    output.say_outcomes(outcomes, as_json=as_json)
    if run.stop.is_set():
        raise Interrupted
    if run.state.intent and runtime:
        output.tell("The run is not finished. `git gsd resume` goes on.")
    return outcomes


def exit_for(outcomes: list[Outcome]) -> None:
    if any(outcome.outcome in ("held", "waiting") for outcome in outcomes):
        sys.exit(1)
