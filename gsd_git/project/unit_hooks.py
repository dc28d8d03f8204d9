"""GSD 2's post-unit and pre-dispatch hooks. They are prompts for a model, not shell commands."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from gsd_git.config import Config
from gsd_git.model import EXECUTOR_NAME, Plan, Unit
from gsd_git.wording import slugify

Hook = Mapping[str, Any]
# What GSD 2 calls each role's unit.
_UNIT_TYPES = {
    "discuss-milestone": "interviewer",
    "research-milestone": "project-researcher",
    "plan-milestone": "roadmapper",
    "research-slice": "phase-researcher",
    "plan-slice": "planner",
    "execute-task": "executor",
    "replan-slice": "replanner",
    "run-uat": "verifier",
    "complete-slice": "slice-summarizer",
    "reassess-roadmap": "reassessor",
    "validate-milestone": "milestone-validator",
    "complete-milestone": "milestone-summarizer",
}


def role_name(word: str) -> str:
    name = word.lower().removeprefix("gsd-")
    return _UNIT_TYPES.get(name, name)


def _hooks_for(role: str, hooks: Iterable[Hook], when: str) -> list[Hook]:
    return [hook for hook in hooks if role in map(role_name, hook[when])]


def _before(role: str, config: Config, *actions: str) -> list[Hook]:
    hooks = _hooks_for(role, config.pre_dispatch_hooks, "before")
    return [hook for hook in hooks if hook["action"] in actions]


def skipped_by(role: str, config: Config, read: Callable[[str], bytes | None]) -> str | None:
    """`read` takes the name of a file that belongs to the unit."""
    for hook in _before(role, config, "skip"):
        if "skip_if" not in hook or read(hook["skip_if"]) is not None:
            return f"the hook {hook['name']} skips it"
    return None


def filled(text: str, id: str) -> str:
    """`id` is a milestone's, a slice's or a task's."""
    values = dict(zip(("milestoneId", "sliceId", "taskId"), id.split("/"), strict=False))
    return re.sub(r"\{(milestoneId|sliceId|taskId)\}", lambda m: values.get(m[1], ""), text)


def hooked(text: str, *, role: str, config: Config, id: str) -> str:
    """Modifying hooks add up, and the first that replaces the text is the last to apply."""
    for hook in _before(role, config, "modify", "replace"):
        if hook["action"] == "replace":
            return filled(hook["prompt"], id)
        parts = (filled(hook.get("prepend", ""), id), text, filled(hook.get("append", ""), id))
        text = "\n\n".join(filter(None, parts))
    return text


def model_from_hooks(unit: Unit, config: Config) -> str | None:
    """That of the post-unit hook whose unit this is, or else of the last hook before it."""
    hooks = _before(unit.role, config, "modify", "replace")
    named = [unit.values.get("model"), *(hook.get("model") for hook in reversed(hooks))]
    return next((model for model in named if model), None)


def beside(plan: Plan, name: str) -> str:
    """Where a hook's file for this plan is: `tasks/T01-REVIEW.md`."""
    return re.sub(r"(?i)SUMMARY[^/]*$", "", plan.summary_path) + name


def file_names(hook: Hook, cycle: int) -> tuple[str, str, str | None]:
    """Its report, the rework's, and its objection. Later rounds' names are numbered."""

    def numbered(name: str) -> str:
        path = PurePosixPath(name)
        return f"{path.stem}-{cycle}{path.suffix}" if cycle > 1 else name

    stem = slugify(hook["name"]) or "hook"
    objection = numbered(hook["retry_on"]) if "retry_on" in hook else None
    return numbered(hook.get("artifact", f"{stem}.md")), numbered(f"{stem}-REWORK.md"), objection


def files_after(plan: Plan, config: Config) -> list[str]:
    """All that post-unit hooks may have left about this plan."""
    hooks = _hooks_for(EXECUTOR_NAME, config.post_unit_hooks, "after")
    rounds = (file_names(hook, n + 1) for hook in hooks for n in range(hook["max_cycles"]))
    return [beside(plan, name) for names in rounds for name in names if name]
