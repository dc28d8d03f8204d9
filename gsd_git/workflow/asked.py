"""The step for work that a person asks for by name, whether or not the rules have it next."""

from pathlib import Path
from textwrap import fill

from gsd_git.agents.registry import known_roles
from gsd_git.agents.role import Role, Scope
from gsd_git.agents.roles import EXECUTOR, ROLES
from gsd_git.agents.units import units_for
from gsd_git.checks.check import check_at
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.model import Phase, Unit
from gsd_git.planning.workflow_file import Workflow, WorkflowStep
from gsd_git.project.context import Context
from gsd_git.project.loading import find_unit, load_project
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.run.briefing import Briefing, brief
from gsd_git.run.execute import new_record
from gsd_git.run.plan_status import Status, next_wave
from gsd_git.wording import listing, one_line
from gsd_git.workflow.advice import with_units
from gsd_git.workflow.facts import Facts, read_facts
from gsd_git.workflow.job_steps import example_step, workflows_of
from gsd_git.workflow.loop import Goal, choose
from gsd_git.workflow.steps import Kind, Step

ASKED = "you asked for it"
# Those that `--skip-research` leaves out.
RESEARCH_RULES = ("project-research", "phase-research")
# The roles that each word stands for. It means the one that is due, or else the first.
STAGES = {
    "discuss": ("discusser", "interviewer"),
    "research": ("phase-researcher", "project-researcher", "research-synthesizer"),
    "roadmap": ("roadmapper",),
    "plan": ("planner", "roadmapper"),
    "replan": ("replanner",),
    "execute": ("executor",),
    "review": ("code-reviewer", "plan-checker"),
    "secure": ("security-auditor",),
    "verify": ("verifier",),
    "uat": ("verifier",),
    "complete": ("slice-summarizer", "milestone-summarizer"),
    "reassess": ("reassessor",),
    "validate": ("milestone-validator",),
    "triage": ("triager",),
    "debug": ("debugger",),
}
_OWN_COMMANDS = {"debugger": "debug", "rethinker": "rethink"}
_OF_BUILT_WORK = ("review", "secure", "verify", "uat")


def pick_phase(context: Context, host: Host, name: str | None, *, built: bool = False) -> Phase:
    """The one named, or else the one in hand. With `built`, the last that has landed work."""
    project = load_project(context)
    if name is not None:
        return context.layout.find_phase(project, name)
    if built:
        phase = next((each for each in reversed(project.phases) if each.has_summaries), None)
    else:
        phase = read_facts(context, host).phase
    if phase is None:
        raise InputError(
            "there is no phase to work on", "Name one, or run `git gsd next --dry-run`."
        )
    return phase


def role_step(context: Context, host: Host, role: Role, phase_name: str | None) -> Step:
    """As the rules would give it, if this role is what they have next."""
    phase = None
    if role.scope.has_phase:
        phase = pick_phase(context, host, phase_name, built=role.scope is Scope.CLOSED_PHASE)
    without = ("answered", "checkpoint", "held", "repair", "hook", "audit", "diagnose")
    goal = Goal("dispatch", phase=phase.id if phase else None, without=without)
    _, due = choose(context, host, goal, capped=False)
    if due.role is role:
        return due
    values = role.values_when_asked(context.files.current(), context.layout, context.config, phase)
    return Step(ASKED, role, phase, values, role.turn(phase))


def research_steps(facts: Facts) -> list[Step]:
    """What it takes to research the phase, or with no phase, the project."""
    researcher = ROLES["phase-researcher" if facts.phase else "project-researcher"]
    combining = Step(ASKED, ROLES["research-synthesizer"], facts.phase)
    if "findings" in facts.documents and "research" not in facts.documents:
        return [combining]
    finding = Step(ASKED, researcher, facts.phase)
    return [finding] if facts.config.researcher_count == 1 else [finding, combining]


def plan_step(context: Context, host: Host, name: str, answer: str | None) -> Step:
    """For a plan, or for any held work."""
    unit = find_unit(context, name)
    values = {"answer": answer} if answer else {}
    if unit.key in context.store.unlanded():
        return Step(ASKED, kind=Kind.RETRY, units=[unit], values=values)
    facts = read_facts(context, host, unit.phase, again=True)
    found = next(each for each in facts.plan_statuses if each.plan.path == unit.key)
    # Outside the workspace, only the person can tell whether other members' plans are finished.
    is_vouched_for = found.plan.waits_for and not (context.workspace or found.plan.unplanned_phases)
    if found.status is not Status.PENDING and not (found.at_checkpoint or is_vouched_for):
        reason = f": {found.reason}" if found.reason else ""
        raise InputError(f"{unit.id} is {found.status}{reason}")
    if found.after:
        raise InputError(f"{unit.id} comes after {listing(found.after)}")
    return Step(ASKED, phase=facts.phase, kind=Kind.WAVE, units=[unit], values=values)


def dispatch_step(
    context: Context, host: Host, name: str, phase_name: str | None, answer: str | None
) -> Step:
    """`name` is a role's, a stage's, a plan's, or `next`."""
    if name == "next":
        return choose(context, host, Goal("next"), capped=False)[1]
    roles = known_roles(host)
    role = roles.named(name) or _role_of_stage(context, host, name.lower(), phase_name)
    if role is None:
        is_held = any(record.unit_id == name for record in context.store.unlanded().values())
        if not is_held and not any(map(str.isdigit, name)):
            steps = workflows_of(context, host).step_names
            choices = {"Stages": ["next", *STAGES], "Roles": roles.names, "Workflow steps": steps}
            lines = (f"{kind}: {', '.join(names)}." for kind, names in choices.items())
            hint = "\n".join(fill(line, 78, break_on_hyphens=False) for line in lines)
            raise InputError(f"there is no stage, role or plan {one_line(name, 60)}", hint)
        return plan_step(context, host, name, answer)
    if name.lower() in _OF_BUILT_WORK and role.name != "plan-checker":
        phase = pick_phase(context, host, phase_name, built=True)
        if not phase.has_summaries:
            raise InputError(f"phase {phase.id} is not built yet", "`git gsd status` says what is.")
        phase_name = phase.id
    if role is EXECUTOR:
        return _wave_step(context, host, phase_name)
    if role.scope is Scope.JOB:
        command = _OWN_COMMANDS.get(role.name, "quick")
        raise InputError(f"{role.name} has a command of its own", f"Run `git gsd {command}`.")
    # A step can be due in the milestone although its phase is closed, or although it has none.
    due = choose(context, host, Goal("next"), capped=False)[1]
    if due.role is role and (not phase_name or due.phase == pick_phase(context, host, phase_name)):
        return due
    step = role_step(context, host, role, phase_name)
    if step.why == ASKED and _is_too_early(context, host, role):
        raise InputError(f"{role.name} is not due", "`git gsd next --dry-run` says what is.")
    return step


def workflow_step(context: Context, host: Host, name: str) -> tuple[Workflow, WorkflowStep] | None:
    """If that is what `dispatch` means by this name. A role or a stage comes first."""
    if name == "next" or name.lower() in STAGES or known_roles(host).named(name):
        return None
    return workflows_of(context, host).step(name)


def _role_of_stage(context: Context, host: Host, stage: str, phase_name: str | None) -> Role | None:
    if stage not in STAGES:
        return None
    roles = [known_roles(host)[name] for name in STAGES[stage]]
    phase = pick_phase(context, host, phase_name).id if phase_name else None
    due = choose(context, host, Goal("next", phase=phase), capped=False)[1].role
    if due in roles:
        return due
    if not any(each.in_scope for each in load_project(context).phases):
        return next((role for role in roles if role.scope is Scope.NEW_MILESTONE), roles[0])
    return roles[0]


def _wave_step(context: Context, host: Host, phase_name: str | None) -> Step:
    facts = read_facts(context, host, pick_phase(context, host, phase_name).id)
    units = [Unit.of(each.plan) for each in next_wave(facts.plan_statuses, attended=False)]
    if not units:
        raise InputError("no plan is ready to run", "`git gsd status` says why.")
    return Step(ASKED, phase=facts.phase, kind=Kind.WAVE, units=units)


def _is_too_early(context: Context, host: Host, role: Role) -> bool:
    """A role that closes something runs only when that is ready for it."""
    if role.scope is Scope.BUILT_MILESTONE:
        return read_facts(context, host).phase is not None
    return role.scope in (Scope.VERIFIED_PHASE, Scope.VALIDATED_MILESTONE)


def prompt_for(context: Context, host: Host, role_name: str, name: str | None) -> Briefing:
    """What an agent in this role would be sent. `name` is a plan's or a phase's."""
    roles = known_roles(host)
    if role := roles.named(role_name):
        unit = _unit_to_show(context, host, role, name)
    elif found := workflows_of(context, host).step(role_name):
        [unit] = with_units(context, example_step(context, host, *found, name)).units
    else:
        names = [*roles.names, *workflows_of(context, host).step_names]
        raise InputError(f"there is no role {role_name}", f"Roles: {listing(names, 80)}.")
    project = load_project(context)
    record = context.store.unlanded().get(unit.key) or new_record(context, unit)
    trailers = TicketResolver.of(context, host).of_unit(project, unit)
    files, check = context.files.current(), check_at(context, context.tip())
    planned = "<worktree>" if context.config.use_worktrees else context.repo.path
    folder = Path(record.folder(context.repo) or planned)
    return brief(context, project, unit, record, trailers, files, check, folder=folder)


def _unit_to_show(context: Context, host: Host, role: Role, name: str | None) -> Unit:
    if role is not EXECUTOR:
        step = role_step(context, host, role, name)
        example = {"request": "<your text>", "focus": "job"} if role.scope is Scope.JOB else {}
        return units_for(context, role, step.phase, {**example, **step.values}, turn=step.turn)[0]
    if name:
        return find_unit(context, name)
    unfinished = pick_phase(context, host, None).unfinished
    if not unfinished:
        raise InputError("no plan is left to run", "Name one.")
    return Unit.of(unfinished[0])
