"""`wave --dry-run`."""

from collections.abc import Callable, Iterator
from itertools import chain, groupby

from gsd_git.agents.choice import choose_runtime
from gsd_git.cli import output
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.model import Phase, Project
from gsd_git.project.site import Site
from gsd_git.run import preflight
from gsd_git.run.branching import branch_for
from gsd_git.run.schedule import Scheduler
from gsd_git.run.standing import Standing, Status, next_wave, side_by_side, standings
from gsd_git.wording import listing


def preview(
    site: Site,
    host: Host,
    project: Project,
    phases: list[Phase],
    *,
    manual: bool,
    check: bool,
    as_json: bool,
) -> None:
    config, is_owned = site.config, site.ownership().forbids
    scheduler, records = Scheduler(project, is_owned), site.records()
    each = [[s for s in standings(p, scheduler, records) if not s.plan.finished] for p in phases]
    found, waves = list(chain(*each)), list(_rounds(each, is_owned))
    ready = side_by_side((next_wave(phase, attended=manual) for phase in each), is_owned)
    commands = site.commands_at(site.tip())
    agent = None
    try:
        agent = None if manual else choose_runtime(config, host.runtimes).label()
    except InputError as error:
        output.warn(error.message)
    try:
        preflight.require_committed(site, project, [standing.plan for standing in ready])
    except InputError as error:
        output.warn(error.message)
    test = " && ".join(commands.check) if check else None

    if as_json:
        output.say_json(
            {
                "phase": phases[0].id,
                "waves": [[standing.plan.id for standing in wave] for wave in waves],
                "next": [standing.plan.id for standing in ready],
                "notes": {standing.plan.id: _why(standing) for standing in found},
                "agent": agent,
                "setup": commands.setup,
                "check": test or None,
            }
        )
        return
    names = listing(f"{phase.id} {phase.name}" for phase in phases)
    output.say(f"Phase {names}, landing on {branch_for(site, phases[0])}")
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


def _rounds(
    phases: list[list[Standing]], is_owned: Callable[[str], bool]
) -> Iterator[list[Standing]]:
    ahead = [[list(wave) for _, wave in groupby(phase, key=lambda s: s.wave)] for phase in phases]
    while together := side_by_side((waves[0] for waves in ahead if waves), is_owned):
        yield together
        ahead = [waves[waves[0][0] in together :] for waves in ahead if waves]


def _why(standing: Standing) -> list[str]:
    lines = list(standing.notes)
    if standing.status is not Status.PENDING:
        lines.append(": ".join(filter(None, (standing.status, standing.reason))))
    elif standing.after and not lines:
        lines.append(f"after {listing(standing.after)}")
    return lines
