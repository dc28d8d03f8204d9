"""What a landing changes in the state files and the project's memory."""

from collections.abc import Sequence
from datetime import datetime

from gsd_git.agents.registry import Roles
from gsd_git.agents.role import Output
from gsd_git.model import Unit
from gsd_git.planning.files import EditedFiles, Files, encode
from gsd_git.planning.layout import Patch
from gsd_git.planning.memory import learning
from gsd_git.project.context import Context


def landing_patch(
    context: Context, roles: Roles, files: Files, landed: Sequence[Unit], now: datetime
) -> Patch:
    """`files` already has the units' outputs. Applying it twice does no harm."""
    layout, config = context.layout, context.config
    folder = context.repo.path / context.planning.project_dir
    edited = EditedFiles(files)
    notes: list[str] = []

    def write(texts: dict[str, str]) -> None:
        edited.update({path: encode(text) for path, text in texts.items()})

    # Plans come first, since another role's work may be a verdict on them.
    plans = [unit for unit in landed if unit.plan]
    others = [unit for unit in landed if not unit.plan]
    for units in filter(None, (plans, others)):
        for unit in units:
            output = Output(unit, edited, layout, config, folder=folder)
            write(roles.of(unit).on_landing(output, now))
        patch = layout.record_landing(edited, config, units, now)
        edited.update(patch.files)
        notes += patch.notes
    summarized = [unit for unit in landed if roles.of(unit).summarizes]
    write(learning.from_summaries(edited, context.planning, summarized))
    return Patch(edited.written, notes=notes)
