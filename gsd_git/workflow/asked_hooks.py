"""The step for a post-unit hook that a person asks for by name."""

from dataclasses import replace

from gsd_git.agents.registry import known_roles
from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.model import Phase
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project
from gsd_git.project.unit_hooks import Hook
from gsd_git.wording import listing, one_line
from gsd_git.workflow.after_units import hook_steps
from gsd_git.workflow.asked import ASKED
from gsd_git.workflow.steps import Step


def find_hook(config: Config, name: str) -> Hook:
    hooks = (*config.post_unit_hooks, *config.pre_dispatch_hooks)
    found = [hook for hook in hooks if hook["name"].casefold() == name.casefold()]
    if not found:
        known = listing((hook["name"] for hook in hooks), 20)
        hint = f"The hooks are: {known}." if known else "This project has no hooks."
        raise InputError(f"no hook named {one_line(name, 60)} is enabled", hint)
    if found[0] not in config.post_unit_hooks:
        raise InputError(
            f"{found[0]['name']} is a pre-dispatch hook, so it cannot run by itself",
            f"It applies whenever {listing(found[0]['before'])} runs. "
            "`git gsd prompt ROLE` shows the prompt, and `git gsd dispatch ROLE` runs it.",
        )
    return found[0]


def find_subject(context: Context, name: str) -> tuple[str, Phase | None]:
    """The id of the plan or the phase with this name, and its phase. Any other name is kept."""
    project = load_project(context)
    try:
        plan = context.layout.find_plan(project, name)
        return plan.id, project.phase_of(plan)
    except InputError:
        pass
    try:
        phase = context.layout.find_phase(project, name)
        return phase.id, phase
    except InputError:
        return name, None


def hook_step(context: Context, host: Host, hook: Hook, name: str) -> Step:
    """If the hook has run for that unit, its latest round is done again."""
    id, phase = find_subject(context, name)
    files, roles = context.files.current(), known_roles(host)
    steps = hook_steps(context, roles, files, load_project(context), hook, phase)
    for finished, step in steps.items():
        if finished.casefold() == id.casefold():
            return replace(step, why=ASKED)
    after = f"The hook {hook['name']} runs after {listing(hook['after'])}"
    hint = f"It can run for {listing(steps, 20)}." if steps else "No such unit has finished yet."
    raise InputError(
        f"{one_line(id, 60)} is not a finished unit that this hook follows", f"{after}. {hint}"
    )
