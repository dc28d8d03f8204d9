"""What the templates of a branching strategy call a phase's or a milestone's branch."""

import re
from contextlib import suppress
from dataclasses import replace

from gsd_git.config import Config, load_config
from gsd_git.errors import InputError
from gsd_git.git.repo import is_branch_name
from gsd_git.model import Phase
from gsd_git.patterns import regex
from gsd_git.planning.discovery import layout_for, timelines
from gsd_git.project.context import Context
from gsd_git.wording import slugify

_FIELD = regex(r"\{(phase|milestone|slug)\}")
# No slug has this in it. A `/` would clash, since git keeps no branch `a/b` beside a branch `a`.
_APART = "--"


class BranchNames:
    def __init__(self, context: Context) -> None:
        self._context = context
        workstream = context.planning.workstream
        self._others = _other_templates(context)
        self._plain = self._own = _template(context.config, workstream)
        if workstream and self._plain in self._others.values():
            self._own += _APART + _for_ref(workstream)
        self._milestone = context.layout.current_milestone(context.files.current())

    def of(self, phase: Phase) -> str:
        name = self._filled(self._own, phase)
        if not is_branch_name(name):
            raise InputError(
                f"the branch template {self._plain} gives {name}, which cannot name a branch"
            )
        return name

    def shared(self, phase: Phase) -> str:
        """Without the workstream's name, as release 0.1.0 had it."""
        return self._filled(self._plain, phase)

    def is_another_workstreams(self, branch: str) -> bool:
        return not _fits(branch, self._own) and any(
            branch.endswith(_APART + _for_ref(workstream))
            or (template not in (self._plain, self._others[None]) and _fits(branch, template))
            for workstream, template in self._others.items()
            if workstream
        )

    def _filled(self, template: str, phase: Phase) -> str:
        strategy = self._context.config.branching_strategy
        version, title = self._milestone
        slug = slugify(phase.name if strategy == "phase" else title).lower() or strategy
        values = {"phase": phase.id, "milestone": version, "slug": slug}
        return _FIELD.sub(lambda match: values[match[1]], template)


def _template(config: Config, workstream: str | None) -> str:
    """With what is the same for all of a workstream's branches filled in."""
    by_phase = config.branching_strategy == "phase"
    template = config.phase_branch_template if by_phase else config.milestone_branch_template
    template = template.replace("{project}", config.project_code or "")
    return template.replace("{workstream}", _for_ref(workstream or "root"))


def _other_templates(context: Context) -> dict[str | None, str]:
    """By workstream. None is the project's own planning root, which counts even while unused."""
    planning, top = context.planning, context.repo.path
    layouts = [layout_for(planning.layout, planning.project_dir)]
    if planning.layout == "planning":
        layouts += timelines(top, top / planning.project_dir)
    personal = {k.removeprefix("gsd."): value for k, value in context.repo.settings(r"^gsd\.")}
    found: dict[str | None, str] = {None: ""}
    for layout in layouts:
        name = layout.planning.workstream
        if name != planning.workstream:
            with suppress(InputError):  # Its broken config is no concern of this one's.
                config = load_config(layout.config_layers(context.files.disk), personal)
                strategy = context.config.branching_strategy
                found[name] = _template(replace(config, branching_strategy=strategy), name)
    return found


def _for_ref(workstream: str) -> str:
    """Git refuses some dots. No workstream has a `+` in its name, so they stay apart."""
    return re.sub(r"^\.|\.(?=\.|lock$|$)", "+", workstream)


def _fits(branch: str, template: str) -> bool:
    fixed = map(re.escape, _FIELD.split(template)[::2])
    is_as_marked = branch.count(_APART) == template.count(_APART)
    return is_as_marked and bool(re.fullmatch(".+".join(fixed), branch))
