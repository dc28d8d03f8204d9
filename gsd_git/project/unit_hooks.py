"""GSD 2's post-unit and pre-dispatch hooks. They are prompts for a model, not shell commands."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from gsd_git.agents.roles import role_named
from gsd_git.config import Config
from gsd_git.model import Plan
from gsd_git.wording import slugify

Hook = Mapping[str, Any]


def hooks_for(role: str, hooks: Iterable[Hook], when: str) -> list[Hook]:
    return [h for h in hooks if any((r := role_named(name)) and r.name == role for name in h[when])]


def before(role: str, config: Config, *actions: str) -> list[Hook]:
    return [
        h for h in hooks_for(role, config.pre_dispatch_hooks, "before") if h["action"] in actions
    ]


def skipped_by(role: str, config: Config, read: Callable[[str], bytes | None]) -> str | None:
    """`read` takes the name of a file that belongs to the unit."""
    for hook in before(role, config, "skip"):
        if "skip_if" not in hook or read(hook["skip_if"]) is not None:
            return f"the hook {hook['name']} skips it"
    return None


def filled(text: str, id: str) -> str:
    """`id` is a milestone's, a slice's or a task's."""
    values = dict(zip(("milestoneId", "sliceId", "taskId"), id.split("/"), strict=False))
    return re.sub(r"\{(milestoneId|sliceId|taskId)\}", lambda m: values.get(m[1], ""), text)


def hooked(text: str, *, role: str, config: Config, id: str) -> str:
    """Modifying hooks add up, and the first that replaces the text is the last to apply."""
    for hook in before(role, config, "modify", "replace"):
        if hook["action"] == "replace":
            return filled(hook["prompt"], id)
        parts = (filled(hook.get("prepend", ""), id), text, filled(hook.get("append", ""), id))
        text = "\n\n".join(filter(None, parts))
    return text


def model_from_hooks(role: str, config: Config, unit: Plan) -> str | None:
    named = [hook.get("model") for hook in before(role, config, "modify", "replace")]
    return next(
        filter(
            None, [unit.role_work.values.get("model") if unit.role_work else None, *named[::-1]]
        ),
        None,
    )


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
    hooks = hooks_for("executor", config.post_unit_hooks, "after")
    rounds = (file_names(hook, n + 1) for hook in hooks for n in range(hook["max_cycles"]))
    return [beside(plan, name) for names in rounds for name in names if name]
