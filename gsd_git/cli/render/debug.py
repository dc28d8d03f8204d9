"""What `next --debug` prints: the facts that the rules saw, and the commands that are run."""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from itertools import pairwise
from pathlib import Path

from gsd_git.cli import output
from gsd_git.config import Config
from gsd_git.config.settings import SETTINGS
from gsd_git.git.urls import without_credentials
from gsd_git.model import Milestone, OpenItem, Phase, Plan, Project, Unit
from gsd_git.planning.memory.inbox import Item
from gsd_git.project.mcp.secrets import secrets_in
from gsd_git.redaction import Secrets, redacted
from gsd_git.run.plan_status import PlanStatus
from gsd_git.store.records import WorkRecord
from gsd_git.timing import Timing
from gsd_git.wording import listing, one_line
from gsd_git.workflow.facts import Facts
from gsd_git.workflow.steps import Step

_LONGEST = 2000


def tell_command(timing: Timing) -> None:
    time = "started" if timing.seconds is None else f"{timing.seconds:.3f}s"
    # A secret is hidden before it is quoted or cut short, which would change its spelling.
    command = one_line(shlex.join(_hidden(timing.argv)), _LONGEST)
    with suppress(OSError):  # A closed terminal must not stop a landing halfway.
        notes = [f"exit {timing.code}"] if timing.code else []
        notes += [f"in {timing.folder}"] if timing.folder != Path.cwd() else []
        output.tell(f"debug: {time:>8}  {command}" + (f"  ({', '.join(notes)})" if notes else ""))


def tell_facts(facts: Facts) -> None:
    """Some are read only when a rule asks for them, and are left out if none has."""
    for name, value in vars(facts).items():
        if not name.startswith("_") and name != "roles":
            for key, text in _lines(name, value):
                output.tell(f"debug: fact {key}: {one_line(_hidden([text])[0], _LONGEST)}")


def _hidden(command: Sequence[str]) -> list[str]:
    """Also without what only its name shows to be a secret: `TOKEN=x`, or `--password x`."""
    words = [word.strip("'\"") for argument in command for word in argument.split()]
    named = [(name, value) for name, value in pairwise(words) if name.startswith("--")]
    named += [("", argument) for argument in command]
    found = {secret: "" for name, value in named for secret in secrets_in(name, value)}
    return [Secrets(found).redact(without_credentials(redacted(word))) for word in command]


def _lines(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, Config):
        usual = Config()
        for field, setting in SETTINGS.items():
            if getattr(value, field) != getattr(usual, field):
                yield f"{name}.{setting.keys[-1]}", _text(getattr(value, field))
    elif isinstance(value, Project | Phase):
        yield name, value.heading if isinstance(value, Phase) else f"{value.plans_done} plans done"
        for each in fields(value):
            if inner := getattr(value, each.name):
                yield f"{name}.{each.name}", _text(inner)
    else:
        yield name, _text(value)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if name := _name(value):
        return name
    if isinstance(value, Mapping):
        value = [f"{key} = {_text(inner)}" for key, inner in value.items()]
    if isinstance(value, Collection):
        return listing(map(_text, value), 40) or "none"
    return str(value).lower()


def _name(value: object) -> str | None:
    match value:
        case Phase() | Milestone():
            return f"{value.id} ({value.status})"
        case Plan():
            return f"{value.id} ({value.progress})"
        case PlanStatus():
            return f"{value.plan.id} ({': '.join(filter(None, (value.status, value.reason)))})"
        case (Unit() as unit, WorkRecord() as record):
            return f"{unit.id} ({': '.join(filter(None, (record.status, record.reason)))})"
        case Unit() | Item():
            return value.id
        case OpenItem():
            return value.line
        case Step():
            return f"{value.name} ({value.why})"
    return None
