"""Reading all that the rules may know."""

from gsd_git.agents.role_work import matching, triage_values
from gsd_git.model import Phase
from gsd_git.planning.files import Files
from gsd_git.planning.memory import inbox
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project, unlanded_work
from gsd_git.project.ownership import ownership_in
from gsd_git.project.steering import TRIAGE
from gsd_git.run import preflight
from gsd_git.run.plan_status import next_wave, plan_statuses, side_by_side
from gsd_git.run.schedule import Scheduler
from gsd_git.store.records import WorkRecord
from gsd_git.workflow.after_units import due_hooks
from gsd_git.workflow.position import open_phases
from gsd_git.workflow.rules import MOST_ROUNDS, Facts

_SIDES = 4


def read_facts(context: Context, phase_id: str | None = None) -> Facts:
    """About the phase that is named, or else the one in hand."""
    context.files.refresh()
    files, project, records, root = (
        context.files.current(),
        load_project(context),
        context.store.unlanded(),
        context.planning.root,
    )
    named = project.phase_with_id(phase_id) if phase_id else None
    phases = [named] if named else open_phases(project, context.config)
    # Here a slice waits for those that it needs to be closed, and not only built.
    unclosed = {phase.id for phase in phases if not phase.closed_in_roadmap}
    for each in project.phases:
        unclosed |= {each.id} if unclosed.intersection(each.depends_on or ()) else set()
    phases = [p for p in phases if unclosed.isdisjoint(p.depends_on or ())] or phases[:1]
    is_owned = ownership_in(context.planning).forbids
    scheduler = Scheduler(project, is_owned)
    found = {phase.id: plan_statuses(phase, scheduler, records) for phase in phases}
    waves = {id: next_wave(each, attended=False) for id, each in found.items()}

    overrides = inbox.active_overrides(files, root)

    def unheeded(phase: Phase) -> list[inbox.Item]:
        return [item for item in overrides if phase.id not in item.heeded_by]

    def urgency(phase: Phase) -> int:
        """Slices are all closed or planned before any is built, so that they are built together."""
        if not phase.unfinished:
            return 4 if phase.status == "human_needed" else 0 if phase.has_summaries else 1
        if phase.blocker or unheeded(phase) or phase.plan_review == "pending":
            return 1
        if phase.plan_review == "issues_found":
            return 1 if phase.review_round < MOST_ROUNDS else 4
        return 2 if waves[phase.id] else 3

    phases.sort(key=urgency)
    phase = phases[0] if phases else None
    together = (waves[each.id] for each in phases if each is phase or urgency(each) == 2)
    closed = [
        each
        for each in project.phases
        if each.in_milestone and not each.lacks_summary and each.milestone
    ]
    is_asked = any(request.kind == TRIAGE for _, request in context.store.requests)

    def matters(record: WorkRecord) -> bool:
        own = project.phase_with_id(record.phase)
        is_moot = record.role == "verifier" and own and own.verification == "passed"
        return not is_moot and (not named or record.phase == named.id or record.was_cut_short)

    return Facts(
        project,
        context.config,
        phase,
        found[phase.id] if phase else [],
        _present(context, files, phase),
        [pair for pair in unlanded_work(context, project) if matters(pair[1])],
        context.store.attempts.counts(),
        preflight.faults(context.layout, files, project, phase.plans if phase else []),
        context.layout.next_phase_number(files, context.config),
        ready=side_by_side(together, is_owned),
        overrides=unheeded(phase) if phase else [],
        parked=[m.id for m in context.layout.milestones(files, project) if m.status == "parked"],
        to_triage=triage_values(files, root, of_agents=is_asked),
        jobs=[item for item in inbox.read(files, root, inbox.CAPTURES) if item.is_job],
        hooks=[s for s in due_hooks(context, files, project) if not named or s.phase == named],
        unassessed=next(
            (p for p in closed[-1:] if "assessment" not in _present(context, files, p)), None
        ),
    )


def _present(context: Context, files: Files, phase: Phase | None) -> set[str]:
    paths = context.layout.documents(files, context.config, phase)
    present = {name for name, path in paths.items() if any(matching(files, path))}
    has_findings = len(list(matching(files, f"{paths['findings']}/*.md"))) >= _SIDES
    return present | ({"findings"} if has_findings else set())
