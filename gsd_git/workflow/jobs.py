"""Steps for work that a person describes in words. Each gets a file of its own."""

import os
from dataclasses import replace
from datetime import datetime

from gsd_git.agents import research
from gsd_git.agents.roles import ROLES
from gsd_git.agents.units import units_for
from gsd_git.model import Phase
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project, unlanded_work
from gsd_git.run.execute import new_record
from gsd_git.storage import digest
from gsd_git.wording import beginning, plain, slugify
from gsd_git.workflow.asked import ASKED
from gsd_git.workflow.steps import Step


def quick_step(context: Context, text: str) -> Step:
    name = f"{datetime.now():%y%m%d-%H%M%S}-{beginning(text)}"
    files = context.files.current()
    taken = {unit.values.get("focus") for unit, _ in unlanded_work(context, load_project(context))}
    taken.update(files.names(context.layout.documents(files, context.config, None)["quick"]))
    if name in taken:
        name += f"-{os.urandom(2).hex()}"
    return Step(ASKED, ROLES["quick"], values={"request": text, "focus": name})


def debug_step(context: Context, text: str) -> Step:
    """The same text goes on with the same notes."""

    def with_notes(name: str) -> Step:
        return Step(ASKED, ROLES["debugger"], values={"request": text, "focus": name})

    own, older = with_notes(_name(text)), with_notes(beginning(text))
    return older if not _has_begun(context, own) and _has_begun(context, older) else own


def topic_step(text: str, phase: Phase | None) -> Step:
    role = replace(ROLES["phase-researcher"], output="{topics}/{focus}.md", sides={})
    values = {
        "focus": _name(text),
        "focus_means": "the topic in the person's request, below, and nothing else.",
        "colleagues": research.ALONE,
        "words": text,
    }
    if phase:
        values["focus"] = f"{slugify(phase.id).lower()}-{values['focus']}"
    return Step(ASKED, role, phase, values)


def _has_begun(context: Context, step: Step) -> bool:
    """Release 0.1.0 named notes by the text's beginning, so only the prompt says whose they are."""
    assert step.role
    [unit] = units_for(context, step.role, None, step.values)
    has_notes = context.files.current().read(unit.output) is not None
    if not has_notes and unit.key not in context.store.unlanded():
        return False
    prompt = context.store.prompt(new_record(context, unit))
    if not prompt.exists():
        return True
    return plain(step.values["request"]) in plain(prompt.read_text("utf-8", "replace"))


def _name(text: str) -> str:
    return f"{beginning(text)}-{digest(plain(text))[:6]}"
