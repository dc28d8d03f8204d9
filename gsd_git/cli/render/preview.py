"""`wave --dry-run`."""

from collections.abc import Callable, Iterator
from itertools import chain, groupby

from gsd_git.agents.choice import choose_runtime, known_runtimes
from gsd_git.checks.check import check_at
from gsd_git.cli import output
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.model import Phase, Project, Unit
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.run import preflight
from gsd_git.run.branching import branch_for
from gsd_git.run.plan_status import PlanStatus, Status, next_wave, plan_statuses, side_by_side
from gsd_git.run.schedule import Scheduler
from gsd_git.wording import listing


def preview(
    context: Context,
    host: Host,
    project: Project,
    phases: list[Phase],
    *,
    manual: bool,
    check: bool,
    as_json: bool,
) -> None:
    config, is_owned = context.config, ownership_in(context.planning).forbids
    scheduler, records = Scheduler(project, is_owned), context.store.unlanded()
    each = [
        [s for s in plan_statuses(p, scheduler, records) if not s.plan.finished] for p in phases
    ]
    found, waves = list(chain(*each)), list(_rounds(each, is_owned))
    ready = side_by_side((next_wave(phase, attended=manual) for phase in each), is_owned)
    commands = check_at(context, context.tip())
    agent = None
    try:
        agent = None if manual else choose_runtime(config, known_runtimes(host)).label()
    except InputError as error:
        output.warn(error.message)
    try:
        preflight.require_committed(context, project, [Unit.of(each.plan) for each in ready])
    except InputError as error:
        output.warn(error.message)
    test = " && ".join(commands.commands) if check else None

    if as_json:
        output.say_json(
            {
                "phase": phases[0].id,
                "waves": [[plan_status.plan.id for plan_status in wave] for wave in waves],
                "next": [plan_status.plan.id for plan_status in ready],
                "notes": {plan_status.plan.id: _why(plan_status) for plan_status in found},
                "agent": agent,
                "setup": commands.setup,
                "check": test or None,
            }
        )
        return
    names = listing(f"{phase.id} {phase.name}" for phase in phases)
    output.say(f"Phase {names}, landing on {branch_for(context, phases[0])}")
    for wave in waves:
        output.say(f"Wave {wave[0].wave}" + (" (next)" if ready and ready[0] in wave else ""))
        for plan_status in wave:
            output.say(f"  {plan_status.plan.id}  {plan_status.plan.title}".rstrip())
            for line in _why(plan_status):
                output.say(f"    {line}", plan_status.status)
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
    phases: list[list[PlanStatus]], is_owned: Callable[[str], bool]
) -> Iterator[list[PlanStatus]]:
    ahead = [[list(wave) for _, wave in groupby(phase, key=lambda s: s.wave)] for phase in phases]
    while together := side_by_side((waves[0] for waves in ahead if waves), is_owned):
        yield together
        ahead = [waves[waves[0][0] in together :] for waves in ahead if waves]


def _why(plan_status: PlanStatus) -> list[str]:
    lines = list(plan_status.notes)
    if plan_status.status is not Status.PENDING:
        lines.append(": ".join(filter(None, (plan_status.status, plan_status.reason))))
    elif plan_status.after and not lines:
        lines.append(f"after {listing(plan_status.after)}")
    return lines
