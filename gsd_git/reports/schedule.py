"""What a wave would run, and in what order the rest would follow."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gsd_git.agents.choice import choose_runtime, known_runtimes
from gsd_git.checks.check import check_at
from gsd_git.checks.gate import Gate
from gsd_git.checks.proof import proof_of
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.model import Phase, Project, Unit
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.run import preflight
from gsd_git.run.branching import branch_for
from gsd_git.run.plan_status import PlanStatus, next_wave, plan_statuses, side_by_side
from gsd_git.run.schedule import Scheduler


class Preview(NamedTuple):
    phases: list[Phase]
    branch: str
    unfinished: list[PlanStatus]
    waves: list[list[PlanStatus]]
    # Those that would start now.
    ready: list[PlanStatus]
    agent: str | None
    setup: str | None
    # Empty if none was found, and None if it is skipped.
    gates: Sequence[Gate] | None
    # The verify commands of the plans that would start, by id.
    proof: dict[str, list[str]]
    # What would stop a real run.
    warnings: list[str]


def preview_wave(
    context: Context,
    host: Host,
    project: Project,
    phases: list[Phase],
    *,
    manual: bool,
    check: bool,
) -> Preview:
    is_owned = ownership_in(context.planning).forbids
    scheduler = Scheduler(project, is_owned)
    records = context.store.unlanded()
    by_phase = [
        [each for each in plan_statuses(phase, scheduler, records) if not each.plan.finished]
        for phase in phases
    ]
    ready = side_by_side((next_wave(plans, attended=manual) for plans in by_phase), is_owned)
    found = check_at(context, context.tip())
    agent = None
    warnings = []
    try:
        agent = None if manual else choose_runtime(context.config, known_runtimes(host)).label()
    except InputError as error:
        warnings.append(error.message)
    try:
        preflight.require_committed(context, project, [Unit.of(each.plan) for each in ready])
    except InputError as error:
        warnings.append(error.message)
    return Preview(
        phases=phases,
        branch=branch_for(context, phases[0]),
        unfinished=[each for plans in by_phase for each in plans],
        waves=list(_waves(by_phase, is_owned)),
        ready=ready,
        agent=agent,
        setup=found.setup,
        gates=found.gates if check else None,
        proof=_proof(context, ready) if check else {},
        warnings=warnings,
    )


def _proof(context: Context, ready: list[PlanStatus]) -> dict[str, list[str]]:
    tip = context.tip()
    return {
        each.plan.id: [gate.command for gate in proof_of(context, tip, Unit.of(each.plan))]
        for each in ready
    }


def _waves(
    by_phase: list[list[PlanStatus]], is_owned: Callable[[str], bool]
) -> Iterator[list[PlanStatus]]:
    """Each takes the first remaining wave of as many phases as can run side by side."""
    queues = [
        [list(wave) for _, wave in groupby(plans, key=lambda each: each.wave)] for plans in by_phase
    ]
    while together := side_by_side((queue[0] for queue in queues if queue), is_owned):
        yield together
        for queue in queues:
            if queue and queue[0][0] in together:
                del queue[0]
