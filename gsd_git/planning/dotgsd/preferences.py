"""PREFERENCES.md. Its frontmatter has GSD 2's own keys, and ours as config.json would."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from gsd_git.config import KEYS, Layer, read_boolean
from gsd_git.errors import InputError
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import new_frontmatter, set_inner_key, set_key

NAME = "PREFERENCES.md"
_OURS = dict.fromkeys(key.partition(".")[0] for key in KEYS)
# The roles that each entry of upstream's `models` is for.
_MODELS = {
    "research": ("researcher", "research-synthesizer"),
    "planning": ("planner", "roadmapper", "replanner", "reassessor"),
    "execution": ("executor",),
    "completion": ("slice-summarizer", "milestone-summarizer"),
    "validation": ("verifier", "milestone-validator"),
}


def layers(text: str, path: str) -> list[Layer]:
    front = Frontmatter(Document(text), path)
    front.require_closed()
    ours = {name: _cleaned(front.nested(name)) for name in _OURS if name in front}
    theirs: dict[str, Any] = {}
    for key, value in _translated(front):
        section, _, name = key.rpartition(".")
        if value in (None, "", [], {}):
            continue
        if section:
            theirs.setdefault(section, {})[name] = value
        else:
            theirs[name] = value
    return [Layer(path, theirs), Layer(path, ours)]


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _cleaned(inner) for key, inner in value.items()}
    return None if value in ("null", "~") else value


def _inner(front: Frontmatter, section: str, name: str) -> Any:
    values = _cleaned(front.nested(section))
    return values.get(name) if isinstance(values, dict) else None


def _commands(front: Frontmatter, key: str) -> list[str]:
    """Read loosely, since YAML would take a command's `!` or `: ` for its own."""
    commands = front.sentences(key)
    # Only YAML can read a block of lines, or a list that a comment comes before.
    needs_yaml = any(command.startswith(("|", ">", "#")) for command in commands)
    return front.texts(key) if needs_yaml else commands


def _translated(front: Frontmatter) -> Iterator[tuple[str, object]]:
    """Upstream's settings, under our names for them."""
    inner = partial(_inner, front)
    yield "workflow.test_command", _commands(front, "verification_commands")
    budget = front.text("budget_ceiling") or ""
    if budget.strip("0"):  # Zero means no limit.
        yield "workflow.budget_usd", budget
    yield "workflow.reassess", inner("phases", "reassess_after_slice")
    yield "workflow.parallel_tasks", inner("reactive_execution", "enabled")
    yield "workflow.parallel_slices", inner("slice_parallel", "enabled")
    yield "parallelization.max_concurrent_agents", inner("reactive_execution", "max_parallel")
    yield "git.base_branch", inner("git", "pr_target_branch") or inner("git", "main_branch")
    yield "commit_docs", inner("git", "commit_docs")
    try:
        if skip := inner("phases", "skip_research"):
            yield "workflow.research", not read_boolean(skip)
    except ValueError as error:
        raise front.error("phases", f"skip_research must be {error}") from error
    if minutes := inner("auto_supervisor", "hard_timeout_minutes"):
        if not re.fullmatch(r"[0-9]{1,6}", str(minutes)):
            raise front.error("auto_supervisor", "hard_timeout_minutes must be a whole number")
        yield "workflow.plan_timeout", int(minutes) * 60 or None
    # With `worktree` upstream works away from the checkout, as every run of ours does anyway.
    if inner("git", "isolation") == "branch":
        yield "git.branching_strategy", "milestone"
        yield "git.milestone_branch_template", "milestone/{milestone}"
    for stage, roles in _MODELS.items():
        model = inner("models", stage)
        name = model.get("model") if isinstance(model, dict) else model
        for role in roles:
            yield f"model_overrides.{role}", name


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
