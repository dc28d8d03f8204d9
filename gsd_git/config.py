"""Settings, layered: defaults, the project's files, then the person's `git config gsd.*`."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from gsd_git.errors import InputError
from gsd_git.wording import listing, one_line

Reader = Callable[[object], object]


@dataclass(frozen=True, eq=False, repr=False)
class Config:
    project_code: str | None = None
    commit_docs: bool = True
    model_profile: str = "balanced"
    model_overrides: Mapping[str, str] = field(default_factory=dict)
    phase_id_convention: str | None = None
    parallel: bool = True
    max_agents: int = 4
    use_worktrees: bool = True
    cleanup_worktrees: bool = True
    worktree_dir: str | None = None
    agent: str | None = None
    agent_command: str | None = None
    setup_command: str | None = None
    teardown_command: str | None = None
    build_command: str | None = None
    test_command: str | None = None
    plan_timeout: float = 3600
    test_gate_timeout: float = 600
    snapshot_interval: float = 60
    ticket_field: str = "ticket"
    ticket_pattern: str | None = None
    commit_template: str | None = None
    role_agents: Mapping[str, str] = field(default_factory=dict)
    agent_skills: Mapping[str, Sequence[str]] = field(default_factory=dict)
    research: bool = True
    plan_check: bool = True
    verifier: bool = True
    discuss_mode: str = "discuss"
    budget_usd: float = 50
    max_attempts: int = 2
    branching_strategy: str = "none"
    phase_branch_template: str = "gsd/phase-{phase}-{slug}"
    milestone_branch_template: str = "gsd/{milestone}-{slug}"
    create_tag: bool = True
    base_branch: str | None = None
    reassess: bool = False
    parallel_tasks: bool = True
    parallel_slices: bool = True
    memory_budget: int = 12_000
    custom_instructions: Sequence[str] = ()
    post_unit_hooks: Sequence[Mapping[str, Any]] = ()
    pre_dispatch_hooks: Sequence[Mapping[str, Any]] = ()
    # No key sets this: it is read from the person's git config alone.
    full_access: bool = False

    @property
    def jobs(self) -> int:
        return self.max_agents if self.parallel else 1


class Layer(NamedTuple):
    """Nested settings from one file."""

    source: str
    values: Mapping[str, Any]


def read_boolean(value: object) -> bool:
    word = str(value).lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("true or false")
    return word in ("true", "yes", "on", "1")


def _count(value: object) -> int:
    if not re.fullmatch(r"[1-9]\d{0,5}", str(value)):
        raise ValueError("a whole number above zero")
    return int(str(value))


def _seconds(value: object) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d+)?", str(value)) or not float(str(value)):
        raise ValueError("a number of seconds above zero")
    return float(str(value))


def read_text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("text")
    return value.strip()


def read_label(value: object) -> str:
    if read_text(value) != one_line(read_text(value)):
        raise ValueError("one short line of text")
    return read_text(value)


def one_of(*choices: str) -> Reader:
    def read(value: object) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"one of {listing(choices)}")
        return str(value).lower()

    return read


def _pattern(value: object) -> str:
    try:
        return re.compile(read_text(value)).pattern
    except re.error as error:
        raise ValueError(f"a regular expression ({error})") from error


def _template(value: object) -> str:
    text = read_label(value)
    rest = re.sub(r"\{(subject|type|scope|description|project|plan|ticket)\}", "", text)
    if re.search("[{}]", rest) or not re.search(r"\{(subject|description)\}", text):
        raise ValueError(
            "a subject with {subject} or {description}, and any of {type}, {scope}, {project}, "
            "{plan} and {ticket}"
        )
    return text


def _dollars(value: object) -> float:
    try:
        return _seconds(value)
    except ValueError:
        raise ValueError("a number of dollars above zero") from None


def _texts(value: object) -> list[str]:
    return list(map(read_text, value if isinstance(value, list) else [value]))


def _folders(value: object) -> dict[str, list[str]]:
    if not isinstance(value, dict):
        raise ValueError("an object")
    return {key: _texts(each) for key, each in value.items() if each}


def _hooks(when: str, value: object) -> list[dict[str, Any]]:
    """`when` is the key that lists each hook's units. Those that are switched off are left out."""
    if not isinstance(value, list) or not all(
        isinstance(h, dict) and h.get("name") and h.get(when) for h in value
    ):
        raise ValueError(f"a list of hooks, each with `name` and `{when}`")
    hooks = []
    for given in (hook for hook in value if read_boolean(hook.get("enabled", True))):
        hook: dict[str, Any] = {k: str(v) for k, v in given.items() if v not in (None, "")}
        hook |= {
            when: _texts(given[when]),
            "max_cycles": min(10, _count(hook.get("max_cycles", 1))),
        }
        if not all(
            re.fullmatch(r"\w[\w .-]{0,99}", hook.get(k, "x"))
            for k in ("artifact", "retry_on", "skip_if")
        ):
            raise ValueError("hooks whose artifact, retry_on and skip_if are plain file names")
        action = hook.get("action") if when == "before" else "replace"
        if action not in ("modify", "skip", "replace") or (
            action == "replace" and "prompt" not in hook
        ):
            raise ValueError("hooks with a prompt, or else the action modify or skip")
        hooks.append(hook)
    return hooks


def _names(value: object) -> dict[str, str]:
    if isinstance(value, str):  # As typed: planner=codex,verifier=gemini
        value = dict(re.findall(r"([\w-]+)=([^,\s]+)", value)) or None
    if not isinstance(value, dict):
        raise ValueError("an object")
    return {key: name for key, name in value.items() if isinstance(name, str)}


# Key -> Config field and reader. Where two keys set one field, the later one wins.
KEYS: dict[str, tuple[str, Reader]] = {
    "project_code": ("project_code", read_label),
    "planning.commit_docs": ("commit_docs", read_boolean),
    "commit_docs": ("commit_docs", read_boolean),
    "model_profile": ("model_profile", read_label),
    "model_overrides": ("model_overrides", _names),
    "phase_id_convention": ("phase_id_convention", read_label),
    "parallelization": ("parallel", read_boolean),
    "parallelization.enabled": ("parallel", read_boolean),
    "parallelization.max_concurrent_agents": ("max_agents", _count),
    "workflow.use_worktrees": ("use_worktrees", read_boolean),
    "workflow.cleanup_worktrees": ("cleanup_worktrees", read_boolean),
    "workflow.worktree_dir": ("worktree_dir", read_text),
    "workflow.agent": ("agent", read_label),
    "workflow.agent_command": ("agent_command", read_text),
    "workflow.setup_command": ("setup_command", read_text),
    "workflow.teardown_command": ("teardown_command", read_text),
    "workflow.build_command": ("build_command", read_text),
    "workflow.test_command": ("test_command", read_text),
    "workflow.plan_timeout": ("plan_timeout", _seconds),
    "workflow.test_gate_timeout": ("test_gate_timeout", _seconds),
    "workflow.snapshot_interval": ("snapshot_interval", _seconds),
    "workflow.ticket_field": ("ticket_field", read_label),
    "workflow.ticket_pattern": ("ticket_pattern", _pattern),
    "workflow.commit_template": ("commit_template", _template),
    "workflow.role_agents": ("role_agents", _names),
    "agent_skills": ("agent_skills", _folders),
    "workflow.research": ("research", read_boolean),
    "workflow.plan_check": ("plan_check", read_boolean),
    "workflow.verifier": ("verifier", read_boolean),
    "workflow.discuss_mode": ("discuss_mode", read_label),
    "workflow.budget_usd": ("budget_usd", _dollars),
    "workflow.max_attempts": ("max_attempts", _count),
    "git.branching_strategy": ("branching_strategy", one_of("none", "phase", "milestone")),
    "git.phase_branch_template": ("phase_branch_template", read_label),
    "git.milestone_branch_template": ("milestone_branch_template", read_label),
    "git.base_branch": ("base_branch", read_label),
    "git.create_tag": ("create_tag", read_boolean),
    "workflow.reassess": ("reassess", read_boolean),
    "workflow.parallel_tasks": ("parallel_tasks", read_boolean),
    "workflow.parallel_slices": ("parallel_slices", read_boolean),
    "workflow.memory_budget": ("memory_budget", _count),
    "custom_instructions": ("custom_instructions", _texts),
    "post_unit_hooks": ("post_unit_hooks", partial(_hooks, "after")),
    "pre_dispatch_hooks": ("pre_dispatch_hooks", partial(_hooks, "before")),
}


PERSONAL = "git config"


def load_config(layers: Iterable[Layer], personal: Mapping[str, str]) -> Config:
    """`personal` holds the person's git config, with the leading `gsd.` taken off."""
    return replace(resolve(layers, personal)[0], full_access=personal.get("access") == "full")


def resolve(layers: Iterable[Layer], personal: Mapping[str, str]) -> tuple[Config, dict[str, str]]:
    """Also gives, for each field that a layer set, the first layer that gave it its value."""
    known = {key: _typed(value) for name, value in personal.items() if (key := known_key(name))}
    config, sources = Config(), dict[str, str]()
    flat = [Layer(layer.source, _flatten(layer)) for layer in layers]
    for source, values in ((each.source, each.values) for each in (*flat, Layer(PERSONAL, known))):
        before, config = config, _apply(config, source, values)
        for name in (KEYS[key][0] for key in values if key in KEYS):
            if name not in sources or getattr(before, name) != getattr(config, name):
                sources[name] = source
    return config, sources


def from_typed(text: str) -> object:
    """A list or an object is typed as JSON."""
    return json.loads(text) if re.match(r'(\[\s*\{|[{[])\s*"', text) else text


def _typed(text: str) -> object:
    try:
        return from_typed(text)
    except ValueError:
        return text  # The key's reader says what it should have been.


def known_key(name: str) -> str | None:
    return next((key for key in KEYS if _spelling(key) == _spelling(name)), None)


def _spelling(key: str) -> str:
    # Git allows no underscore in a variable's name, so `testCommand` stands for `test_command`.
    return re.sub(r"[-_]", "", key.lower().removeprefix("workflow."))


def _flatten(layer: Layer) -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in layer.values.items():
        is_section = any(key.startswith(name + ".") for key in KEYS)
        if is_section and isinstance(value, dict):
            flat.update({f"{name}.{key}": inner for key, inner in value.items()})
        else:
            flat[name] = value
    return flat


def _apply(config: Config, source: str, values: Mapping[str, object]) -> Config:
    changes: dict[str, Any] = {}
    for key, (name, read) in KEYS.items():
        if key not in values:
            continue
        value = values[key]
        try:
            # Upstream writes null or "" for a setting that is not set.
            changes[name] = getattr(Config(), name) if value in (None, "") else read(value)
        except ValueError as error:
            shown = one_line(repr(value), 60)
            raise InputError(f"{source}: {key} must be {error}, not {shown}") from error
    for name in {"model_overrides", "role_agents", "agent_skills"} & changes.keys():
        changes[name] = {**getattr(config, name), **changes[name]}
    if "agent" in changes:
        # A later layer's choice of agent beats an earlier layer's command.
        changes.setdefault("agent_command", None)
    return replace(config, **changes)
