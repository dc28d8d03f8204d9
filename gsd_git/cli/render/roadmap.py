"""A roadmap in brief: its phases, with their goals and requirements."""

import re
import textwrap
from collections.abc import Sequence

from gsd_git.model import Requirement
from gsd_git.planning.files import Files
from gsd_git.planning.summaries import goal_in
from gsd_git.project.context import Context
from gsd_git.wording import counted, from_markdown, one_line


def roadmap_lines(context: Context, files: Files, width: int, height: int) -> list[str]:
    """Requirements are given by their ids alone if their text would not fit."""
    lines = _lines(context, files, width, in_full=True)
    return lines if len(lines) <= height else _lines(context, files, width, in_full=False)


def _lines(context: Context, files: Files, width: int, *, in_full: bool) -> list[str]:
    def wrapped(text: str, indent: str = "  ") -> list[str]:
        rest = indent + "  " if text.startswith("- ") else indent
        return textwrap.wrap(
            one_line(text, 600),
            width,
            initial_indent=indent,
            subsequent_indent=rest,
            break_on_hyphens=False,
        )

    def listed(requirements: Sequence[Requirement]) -> list[str]:
        texts = [f"{each.id} {from_markdown(each.text)}" for each in requirements]
        if in_full:
            return [line for text in texts for line in wrapped(f"- {text}")]
        return wrapped(", ".join(each.id for each in requirements))

    layout = context.layout
    phases = [phase for phase in layout.load(files, context.config).phases if phase.in_scope]
    wanted = [each for each in layout.requirements(files) if not each.is_met]
    lines, placed = [f"The roadmap has {counted(len(phases), 'phase')}."], set[Requirement]()
    for phase, title in zip(phases, layout.phase_titles(files, phases), strict=True):
        brief = layout.phase_brief(files, phase)
        named = set(re.findall(r"[\w-]+", brief.lower()))
        own = [each for each in wanted if each.phase == phase.id or each.names & named]
        placed.update(own)
        lines += wrapped(f"Phase {phase.id}: {title}", "") + wrapped(goal_in(brief)) + listed(own)
    if rest := [each for each in wanted if each not in placed]:
        lines += ["In no phase:", *listed(rest)]
    return lines
