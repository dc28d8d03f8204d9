"""Gathering what a unit's prompt says. `git gsd prompt` and a real run both come here."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from gsd_git.agents.package_managers import package_managers
from gsd_git.agents.prompt import Assignment, render_prompt
from gsd_git.agents.skills import skills_block
from gsd_git.agents.units import matching
from gsd_git.checks.check import Check
from gsd_git.config import Config
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.landing.check_trailers import recorded
from gsd_git.model import Plan, Progress, Project, Unit
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Brief
from gsd_git.planning.memory.recall import recall
from gsd_git.planning.relocation import relocate
from gsd_git.project.context import Context
from gsd_git.project.repositories import other_members
from gsd_git.project.unit_hooks import hooked
from gsd_git.redaction import redacted
from gsd_git.run.background import background
from gsd_git.run.feedback import feedback
from gsd_git.run.siblings import HeldWork, held_work
from gsd_git.run.standing_rules import standing_rules
from gsd_git.store.evidence import Evidence
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing
from gsd_git.worktrees import links

_EARLIER_SUMMARIES = 12


class Briefing(NamedTuple):
    prompt: str
    # Those that the agent is expected to run.
    commands: list[str]
    warnings: list[str]


def brief(
    context: Context,
    project: Project,
    unit: Unit,
    record: WorkRecord,
    trailers: Trailers,
    files: Files,
    check: Check,
    *,
    folder: Path,
    attended: bool = False,
    news: str = "",
) -> Briefing:
    """`folder` is where the agent works, and `news` what has happened there since it was held."""
    config, planning = context.config, context.planning
    given = _given(context, project, unit, files)
    skills, warnings = skills_block(context.repo.path / planning.project_dir, config, unit.role)
    about = " ".join((given.text, *unit.files, unit.values.get("request", "")))
    memory = recall(files, planning, about, config.memory_budget)
    # What a hook's prompt fills `{taskId}`, `{sliceId}` and `{milestoneId}` from.
    position = unit.id if unit.plan else unit.phase or unit.values["milestone_id"]
    phase = project.phase_with_id(unit.phase)
    overrides = context.layout.documents(context.files.disk, config, phase)["prompts"]
    evidence = record.hold.evidence if record.hold else ""
    setup = [check.setup] if check.setup else []
    # The plan's text is given with these paths too.
    verify = [relocate(command, context.repo.path, folder) for command in given.verify_commands]
    managers = package_managers(files, planning.project_dir, unit.files)
    commands = [*setup, *check.commands, *verify, *managers]
    rules = standing_rules(
        context, files, unit, None if attended else commands, record.services.port
    )
    siblings, held = _siblings(context, unit, folder)
    assignment = Assignment(
        unit=unit,
        text=given.text,
        layout=planning.layout,
        checkout=context.repo.path,
        worktree=folder,
        target=context.target,
        reading=[*given.reading, *(f"../{place}/{plan.summary_path}" for place, plan, _ in held)],
        earlier_summaries=_earlier_summaries(project, unit.plan) if unit.plan else [],
        gates=check.commands,
        landings=_landings(context, project, unit),
        port=record.services.port,
        subject=partial(commit_messages.subject, config, trailers),
        commit_summary=not context.files.is_outside_git(unit.output),
        attended=attended,
        guidance=rules + siblings + memory + _instructions(config) + skills,
        background=background(context, project, unit, files, check),
        hooked=partial(hooked, role=unit.role, config=config, id=position),
        override=read_text(context.files.disk, f"{overrides}/{unit.role}.md"),
        answers=record.answers,
        held_because=record.reason,
        evidence="\n\n".join(filter(None, (evidence, news))),
    )
    return Briefing(redacted(render_prompt(assignment) + feedback(record)), commands, warnings)


def _given(context: Context, project: Project, unit: Unit, files: Files) -> Brief:
    layout = context.layout
    phase = project.phase_with_id(unit.phase)
    if unit.plan:
        given, paths = (
            layout.brief(files, unit.plan),
            layout.documents(files, context.config, phase),
        )
        wanted = (paths.get("spec"), paths.get("patterns"), f"{paths['codebase']}/*.md")
        more = (path for pattern in wanted if pattern for path in matching(files, pattern))
        return given._replace(reading=list(dict.fromkeys([*given.reading, *more])))
    if phase is None:
        own_check = [unit.step.check] if unit.step and unit.step.check else []
        return Brief("", list(unit.reading), own_check)
    verify = [
        command for plan in phase.plans for command in layout.brief(files, plan).verify_commands
    ]
    return Brief(layout.phase_brief(files, phase), list(unit.reading), verify)


def _landings(context: Context, project: Project, unit: Unit) -> str:
    phase = None if unit.plan else project.phase_with_id(unit.phase)
    if phase is None:
        return ""
    evidence = recorded(context, phase.plans)
    return "\n".join(
        f"- {plan.id}: {line}"
        for plan in phase.plans
        for line in evidence.get(plan.path, Evidence()).lines
    )


def _siblings(context: Context, unit: Unit, folder: Path) -> tuple[str, list[HeldWork]]:
    has_copies = context.config.use_worktrees and (links.linked_to(folder) or not folder.exists())
    names = list(other_members(context))
    if not names or not (has_copies or folder == context.repo.path):
        return "", []
    up = "/".join([".."] * (1 + len(Path(context.planning.project_dir).parts)))
    text = (
        "\n## The other repositories\n\n"
        f"This workspace also has {listing((f'`{up}/{name}`' for name in names), 100)}. "
        "They are there to be read. Other plans change them: nothing that you write there lands, "
        "so say in your summary or report what one of them lacks.\n"
    )
    if held := held_work(context, unit) if has_copies else []:
        plans = listing((f"{place}:{plan.id}" for place, plan, _ in held), 100)
        text += (
            f"\nThey include the work of {plans}, which has not landed. Write yours for it: "
            "the two are checked together, and yours cannot land without it.\n"
        )
    return text, held


def _instructions(config: Config) -> str:
    lines = "".join(f"- {line}\n" for line in config.custom_instructions)
    return f"\n## The project's instructions\n\n{lines}" if lines else ""


def _earlier_summaries(project: Project, plan: Plan) -> list[str]:
    """Those of its dependencies, then the latest of its phase."""
    done = [other for other in project.plans if other.progress is Progress.DONE]
    needed = [other for other in done if other.id in plan.depends_on]
    nearby = [other for other in reversed(done) if other.phase == plan.phase]
    paths = dict.fromkeys(other.summary_path for other in needed + nearby)
    return list(paths)[: max(_EARLIER_SUMMARIES, len(needed))]
