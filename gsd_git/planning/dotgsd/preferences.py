"""PREFERENCES.md. Its frontmatter has GSD 2's own keys, and ours as config.json would."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from gsd_git.config import KEYS, Layer, read_boolean
from gsd_git.config.settings import FORGIVEN
from gsd_git.errors import InputError
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import new_frontmatter, set_inner_key, set_key

NAME = "PREFERENCES.md"
# A value that cannot be read is an error only under these.
_STRICT = {key.partition(".")[0] for key in KEYS if key not in FORGIVEN}
# Upstream's keys whose values we take as they are. Of two for one setting, the last wins.
_RENAMED = {
    "phases.reassess_after_slice": "workflow.reassess",
    "reactive_execution.enabled": "workflow.parallel_tasks",
    "slice_parallel.enabled": "workflow.parallel_slices",
    "reactive_execution.max_parallel": "parallelization.max_concurrent_agents",
    "git.main_branch": "git.base_branch",
    "git.pr_target_branch": "git.base_branch",
    "git.commit_docs": "commit_docs",
}
# The roles that each entry of upstream's `models` is for.
_MODELS = {
    "research": ("researcher", "research-synthesizer"),
    "planning": ("planner", "roadmapper", "replanner", "reassessor"),
    "execution": ("executor",),
    "completion": ("slice-summarizer", "milestone-summarizer"),
    "validation": ("verifier", "milestone-validator"),
}


def layers(text: str, path: str) -> list[Layer]:
    """The first has upstream's settings under our names, and the second all the other keys."""
    front = Frontmatter(Document(text), path)
    front.require_closed()
    rest = {name: _value(front, name) for name in front.names if name != "version"}
    theirs: dict[str, Any] = {}
    written_as: dict[str, str] = {}
    for their_key, key, value in _translated(front):
        section, _, name = their_key.partition(".")
        if isinstance(inner := rest.get(section), dict):
            inner.pop(name, None)
        if not name or not inner:
            rest.pop(section, None)
        if value in (None, "", [], {}):
            continue
        written_as[key] = their_key
        section, _, name = key.rpartition(".")
        if section:
            theirs.setdefault(section, {})[name] = value
        else:
            theirs[name] = value
    return [Layer(path, theirs, written_as), Layer(path, rest)]


def _value(front: Frontmatter, name: str) -> Any:
    try:
        return _cleaned(front.nested(name))
    except InputError:
        if name in _STRICT:
            raise
        return ["(not valid YAML)"]  # No setting takes this, so it has no effect.


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _cleaned(inner) for key, inner in value.items()}
    return None if value in ("null", "~") else value


def _inner(front: Frontmatter, key: str) -> Any:
    section, _, name = key.partition(".")
    values = _cleaned(front.nested(section))
    return values.get(name) if isinstance(values, dict) else None


def _commands(front: Frontmatter, key: str) -> list[str]:
    """Read loosely, since YAML would take a command's `!` or `: ` for its own."""
    commands = front.sentences(key)
    # Only YAML can read a block of lines, or a list that a comment comes before.
    needs_yaml = any(command.startswith(("|", ">", "#")) for command in commands)
    return front.texts(key) if needs_yaml else commands


def _translated(front: Frontmatter) -> Iterator[tuple[str, str, object]]:
    """Upstream's key, ours, and the value."""
    commands = _commands(front, "verification_commands")
    yield "verification_commands", "workflow.test_command", commands
    budget = front.text("budget_ceiling") or ""
    # Zero means no limit.
    yield "budget_ceiling", "workflow.budget_usd", budget if budget.strip("0") else None
    for theirs, ours in _RENAMED.items():
        yield theirs, ours, _inner(front, theirs)
    try:
        if skip := _inner(front, "phases.skip_research"):
            yield "phases.skip_research", "workflow.research", not read_boolean(skip)
    except ValueError as error:
        raise front.error("phases", f"skip_research must be {error}") from error
    timeout = "auto_supervisor.hard_timeout_minutes"
    if minutes := _inner(front, timeout):
        if not re.fullmatch(r"[0-9]{1,6}", str(minutes)):
            raise front.error("auto_supervisor", "hard_timeout_minutes must be a whole number")
        yield timeout, "workflow.plan_timeout", int(minutes) * 60 or None
    # With `worktree` upstream works away from the checkout, as every run of ours does anyway.
    if _inner(front, "git.isolation") == "branch":
        yield "git.isolation", "git.branching_strategy", "milestone"
        yield "git.isolation", "git.milestone_branch_template", "milestone/{milestone}"
    for stage, roles in _MODELS.items():
        model = _inner(front, f"models.{stage}")
        name = model.get("model") if isinstance(model, dict) else model
        for role in roles:
            yield f"models.{stage}", f"model_overrides.{role}", name


def render(values: Mapping[str, object]) -> str:
    return new_frontmatter({"version": 1, **values}) + "\n# Preferences\n"


def with_value(text: str, path: str, key: str, value: object) -> str:
    """`key` is a name, or `section.name`. None takes it out. Other lines stay as they are."""
    document = Document(text or render({}))
    if not Frontmatter(document, path).span:
        set_key(document, Frontmatter(document, path), "version", 1)
    front = Frontmatter(document, path)
    front.require_closed()
    section, _, name = key.partition(".")
    old = front.nested(section)
    if key == "parallelization" and isinstance(old, dict):
        name = "enabled"
    if name and old is not None and not isinstance(old, dict):
        if section != "parallelization":
            raise InputError(f"{path}: {section} is not a mapping, so it cannot hold {name}")
        old = {"enabled": old}
    if name:
        set_inner_key(document, front, section, old or {}, name, value)
    else:
        set_key(document, front, section, value)
    return document.text()
