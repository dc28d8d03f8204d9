"""The step that is due, and the command that takes it. `status` and `next` both ask here."""

import shlex
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from gsd_git.host import Host
from gsd_git.model import Phase, Project
from gsd_git.planning.files import join
from gsd_git.planning.layout import folder_in
from gsd_git.planning.verdicts.kinds import AUDITS
from gsd_git.project.context import Context
from gsd_git.project.loading import resume_words, transactions_to_finish, unsettled
from gsd_git.project.ownership import ownership_in
from gsd_git.run.outcome import command
from gsd_git.run.plan_status import Status, plan_statuses
from gsd_git.run.schedule import Scheduler
from gsd_git.store.holds import HoldKind
from gsd_git.store.records import State
from gsd_git.store.run_state import RunRequest
from gsd_git.wording import counted
from gsd_git.workflow import explanation
from gsd_git.workflow.facts import Facts
from gsd_git.workflow.plugin_rules import plugin_rules
from gsd_git.workflow.position import current_phases
from gsd_git.workflow.rules import next_step
from gsd_git.workflow.steps import Kind, Step, wait

# A hook can skip these, and the loop goes on without them.
_OPTIONAL = ("project-research", "phase-research", "reassess", "review", "diagnose")
_PLANNING = ("phase-research", "plan", "replan", "review", "diagnose", "gaps")


class Advice(NamedTuple):
    rule: str
    step: Step
    # It can be pasted into a shell.
    command: str


def advise(context: Context, host: Host | None, facts: Facts, run: str | None) -> Advice:
    """`run` is what `state_of_run` gives. Without a host, plugins' rules are not asked."""
    rule, step = due_step(context, host, facts)
    if run and unsettled(context.repo, context.target):
        why = "a change to several repositories was cut off"
        rule, step = "resume", Step(why, kind=Kind.RESUME, command=(resume_words(context),))
    elif run == "live":
        step = wait("a run is under way", "logs -f", phase=step.phase)
    elif run == "recoverable" and step.kind is not Kind.RESUME:
        rule, step = (
            "resume",
            Step("a run did not get to its end", kind=Kind.RESUME, command=("resume",)),
        )
    elif (operation := context.repo.operation()) and (rule == "done" or context.repo.conflicts()):
        return Advice("git", wait(f"a {operation} is under way", phase=step.phase), "git status")
    elif host and (of_job := _job_step(context, host, facts, step)):
        rule, step = "workflow", of_job
    elif context.config.branching_strategy != "none":
        from gsd_git.run.branching import switch_for, work_elsewhere

        phases = (phase for phase in facts.project.phases if phase.in_scope)
        if rule == "done" and (other := work_elsewhere(context, phases)):
            return Advice("branch", wait(f"{other.branch} {other.about}"), other.way_on or "")
        # The files here are not those that the step would be chosen from.
        if (switch := switch_for(context, step.phase)) and not switch.start:
            way_on = switch.way_on or shlex.join(["git", "switch", switch.branch])
            return Advice("branch", wait(switch.why, phase=step.phase), way_on)
    return Advice(rule, step, command(context.planning.workstream, *step.command))


def _job_step(context: Context, host: Host, facts: Facts, due: Step) -> Step | None:
    """A job that waits for a person gives way to the roadmap's own work."""
    if not context.store.jobs.all():
        return None
    from gsd_git.workflow.job_steps import job_to_resume, waiting_step

    if found := job_to_resume(context, host, facts):
        return replace(found[1], command=("resume",))
    is_idle = due.kind is Kind.DONE or (due.kind is Kind.WAIT and not due.phase)
    return waiting_step(context, host, facts) if is_idle else None


def due_step(
    context: Context,
    host: Host | None,
    facts: Facts,
    without: Collection[str] = (),
    *,
    capped: bool = True,
) -> tuple[str, Step]:
    """After the name of its rule. With `capped`, attempts can run out."""
    extra = plugin_rules(host) if host else ()
    rule, step = next_step(facts, extra, without)
    while step.role and (why := skipped(context, step.role.name, step.phase)):
        if rule not in _OPTIONAL:
            why = f"{step.name} is due, but {why}"
            return rule, wait(why, "config", "get", "pre_dispatch_hooks", phase=step.phase)
        explanation.overrule(rule, f"{step.name} is due, but {why}")
        without = [*without, rule]
        rule, step = next_step(facts, extra, without)
    if capped and step.starts_work and facts.attempts:
        step = _out_of_attempts(facts, with_units(context, step)) or step
    return rule, replace(step, command=_words(facts, rule, step))


def with_units(context: Context, step: Step) -> Step:
    if not step.role or step.units:
        return step
    from gsd_git.agents.units import units_for

    units = units_for(context, step.role, step.phase, step.values, turn=step.turn)
    return replace(step, units=units)


def _words(facts: Facts, rule: str, step: Step) -> tuple[str, ...]:
    """The command that does this step. It is `next` only where no other does."""
    if step.command == ("status",):
        return _way_out(facts, step)
    if step.command:
        return step.command
    if step.kind is Kind.RESUME:
        return ("resume",)
    if step.kind is Kind.RETRY and step.units:
        return ("retry", step.units[0].id)
    if step.kind is Kind.WAVE and rule == "execute":
        return _wave(facts, step)
    return _role_command(facts, rule, step)


def _role_command(facts: Facts, rule: str, step: Step) -> tuple[str, ...]:
    role, phase = step.role, step.phase
    if rule in ("triage", "audit-milestone"):
        return (rule,)
    if phase and rule in _PLANNING:
        return ("plan-phase", phase.id)
    if phase and rule == "verify" and phase.has_summaries:
        return ("verify-work", phase.id)
    if role and phase and rule == "audit":
        return (next(each.command for each in AUDITS.values() if each.role == role.name), phase.id)
    if role and rule not in ("hook", "job") and facts.roles.named(role.name) is role:
        return ("dispatch", role.name, *([phase.id] if phase else []))
    return ("next",)


def _wave(facts: Facts, step: Step) -> tuple[str, ...]:
    """It names the phase where `wave` by itself would take others."""
    started = {unit.key for unit, _ in facts.unlanded}
    unnamed = {phase.id for phase in current_phases(facts.project, facts.config, started)}
    wanted = {unit.phase for unit in step.units}
    return ("wave",) if wanted == unnamed or len(wanted) > 1 else ("wave", *wanted)


def _way_out(facts: Facts, step: Step) -> tuple[str, ...]:
    """For plans that cannot start. To advise `status` would send the person round in a circle."""
    plan = step.units[0].plan if step.units else None
    if plan is None:
        return ("doctor",) if facts.faults else step.command
    if plan.unplanned_phases:
        return ("plan-phase", plan.unplanned_phases[0])
    for other in facts.project.dependencies(plan):
        if not other.finished and other.phase != plan.phase:
            return ("wave", other.phase)
    if plan.waits_for:
        return ("workspace wave",) if facts.is_member else ("dispatch", plan.id)
    return ("graph",)


def _out_of_attempts(facts: Facts, step: Step) -> Step | None:
    for unit in step.units:
        count = facts.attempts.get(unit.key, 0)
        if count >= facts.config.max_attempts:
            why = f"{unit.id} has had {counted(count, 'attempt')}, and is due again: {step.why}"
            return wait(why, "dispatch", "next" if step.role else unit.id, phase=step.phase)
    return None


def skipped(context: Context, role: str, phase: Phase | None) -> str | None:
    if not context.config.pre_dispatch_hooks:
        return None
    from gsd_git.project.unit_hooks import skipped_by

    def read(name: str) -> bytes | None:
        paths = context.layout.documents(context.files.current(), context.config, phase)
        return context.files.current().read(join(folder_in(paths, context.planning), name))

    return skipped_by(role, context.config, read)


def state_of_run(context: Context, project: Project) -> str | None:
    """live, recoverable (`resume` has work to do), stale (it has only tidying to do), or None."""
    store = context.store_of_run
    if store.run_lock.holder():
        return "live"
    request = store.run_state.run_request
    is_cut_short = any(
        record.state is State.RUNNING or record.held_for is HoldKind.RESUME
        for record in context.store.unlanded().values()
    )
    has_more = request and _has_more(context, project, request)
    is_unfinished = transactions_to_finish(context) or unsettled(context.repo, context.target)
    if is_cut_short or has_more or is_unfinished or context.store.edit_log.read():
        return "recoverable"
    return "stale" if store.run_state.open_run or request else None


def _has_more(context: Context, project: Project, request: RunRequest) -> bool:
    scheduler = Scheduler(project, ownership_in(context.planning).forbids)
    records = context.store.unlanded()
    return bool(request.goal) or any(
        each.status is Status.PENDING and request.covers(phase.folder, each.wave)
        for phase in project.phases
        for each in plan_statuses(phase, scheduler, records)
    )
