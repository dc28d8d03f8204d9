"""Gathering what a unit's prompt says. `git gsd prompt` and a real run both come here."""

from functools import partial
from pathlib import Path

from gsd_git.agents.prompt import Assignment, render_prompt
from gsd_git.agents.skills import skills_block
from gsd_git.checks.check import Check
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.model import Plan, Progress, Project
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Brief
from gsd_git.planning.memory.recall import recall
from gsd_git.project.context import Context
from gsd_git.project.unit_hooks import hooked
from gsd_git.redaction import redacted
from gsd_git.store.records import WorkRecord

_EARLIER_SUMMARIES = 12


def build_prompt(
    context: Context,
    project: Project,
    plan: Plan,
    record: WorkRecord,
    trailers: Trailers,
    files: Files,
    check: Check,
    *,
    attended: bool,
) -> tuple[str, list[str], list[str]]:
    """The prompt, the commands that the agent is expected to run, and warnings."""
    layout, role_work = context.layout, plan.role_work
    phase = project.phase_with_id(plan.phase)
    if role_work:
        verify = [
            c
            for p in (phase.plans if phase else ())
            for c in layout.brief(files, p).verify_commands
        ]
        given = Brief(
            layout.phase_brief(files, phase) if phase else "", list(role_work.reading), verify
        )
    else:
        given = layout.brief(files, plan)
    skills, warnings = skills_block(
        context.repo.path / layout.planning.project_dir, context.config, record.role
    )
    about = " ".join(
        (given.text, *plan.files, role_work.values.get("request", "") if role_work else "")
    )
    place_in_plan = plan.phase or role_work.values["milestone_id"] if role_work else plan.id
    wishes = "".join(f"- {line}\n" for line in context.config.custom_instructions)
    instructions = wishes and f"\n## The project's instructions\n\n{wishes}"
    folder = layout.documents(context.files.disk, context.config, None)["prompts"]
    assignment = Assignment(
        plan=plan,
        text=given.text,
        layout=layout.planning.layout,
        checkout=context.repo.path,
        worktree=context.repo.path if record.in_checkout else Path(record.worktree or "<worktree>"),
        target=context.target,
        reading=given.reading,
        earlier_summaries=[] if role_work else _earlier_summaries(project, plan),
        test_command=check.test,
        port=record.port,
        subject=partial(commit_messages.subject, context.config, trailers),
        commit_summary=not context.files.is_outside_git(plan.summary_path),
        attended=attended,
        guidance=recall(files, layout.planning, about, context.config.memory_budget)
        + instructions
        + skills,
        hooked=partial(hooked, role=record.role, config=context.config, id=place_in_plan),
        override=read_text(context.files.disk, f"{folder}/{record.role}.md"),
        answers=record.answers,
        held_because=record.reason,
        evidence=record.evidence,
    )
    expected = [*filter(None, [check.setup]), *check.commands, *given.verify_commands]
    return redacted(render_prompt(record.role, assignment)), expected, warnings


def _earlier_summaries(project: Project, plan: Plan) -> list[str]:
    """Those of its dependencies, then the latest of its phase."""
    done = [other for other in project.plans if other.progress is Progress.DONE]
    needed = [other for other in done if other.id in plan.depends_on]
    nearby = [other for other in reversed(done) if other.phase == plan.phase]
    paths = dict.fromkeys(other.summary_path for other in needed + nearby)
    return list(paths)[: max(_EARLIER_SUMMARIES, len(needed))]
