"""`wave --dry-run`."""

from itertools import groupby

from gsd_git.agents.choice import choose_runtime
from gsd_git.commands import output
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.model import Phase
from gsd_git.planning.files import TreeFiles
from gsd_git.waves import preflight
from gsd_git.waves.detect import commands_for
from gsd_git.waves.schedule import Scheduler
from gsd_git.waves.site import Site
from gsd_git.waves.standing import Standing, Status, next_wave, standings
from gsd_git.wording import listing


def preview(
    site: Site,
    host: Host,
    phase: Phase,
    scheduler: Scheduler,
    *,
    manual: bool,
    check: bool,
    as_json: bool,
) -> None:
    config = site.config
    found = [s for s in standings(phase, scheduler, site.records()) if not s.plan.finished]
    waves = [list(group) for _, group in groupby(found, key=lambda standing: standing.wave)]
    ready = next_wave(found, attended=manual)
    commands = commands_for(
        TreeFiles(site.repo.objects, site.tip()), site.layout.place.project_dir, config
    )
    agent = None
    try:
        agent = None if manual else choose_runtime(config, host.runtimes).label()
    except InputError as error:
        output.warn(error.message)
    try:
        preflight.require_committed(site, phase, [standing.plan for standing in ready])
    except InputError as error:
        output.warn(error.message)
    test = " && ".join(commands.check) if check else None

    if as_json:
        output.say_json(
            {
                "phase": phase.id,
                "waves": [[standing.plan.id for standing in wave] for wave in waves],
                "next": [standing.plan.id for standing in ready],
                "notes": {standing.plan.id: _why(standing) for standing in found},
                "agent": agent,
                "setup": commands.setup,
                "check": test or None,
            }
        )
        return
    output.say(f"Phase {phase.id} {phase.name}, landing on {site.target}")
    for wave in waves:
        output.say(f"Wave {wave[0].wave}" + (" (next)" if ready and ready[0] in wave else ""))
        for standing in wave:
            output.say(f"  {standing.plan.id}  {standing.plan.title}".rstrip())
            for line in _why(standing):
                output.say(f"    {line}", standing.status)
    where = (
        f"{config.jobs} at a time, in worktrees"
        if config.use_worktrees
        else "one at a time, in the checkout"
    )
    output.say(f"Agent: {agent or 'none'} ({where})")
    output.say(f"Setup: {commands.setup or 'none'}")
    output.say(
        f"Check: {test or ('none found, so nothing will be checked' if check else 'skipped')}"
    )


def _why(standing: Standing) -> list[str]:
    lines = list(standing.notes)
    if standing.status is not Status.PENDING:
        lines.append(": ".join(filter(None, (standing.status, standing.reason))))
    elif standing.after and not lines:
        lines.append(f"after {listing(standing.after)}")
    return lines
