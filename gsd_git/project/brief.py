"""Writing down a brief that a person gives in place of an interview."""

from typing import TYPE_CHECKING

from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_planning
from gsd_git.project.ticket_resolver import TicketResolver

if TYPE_CHECKING:
    from gsd_git.host import Host


def write_brief(context: Context, host: "Host", text: str, phase: Phase | None) -> list[str]:
    """As the phase's context, or else as the milestone's brief. Gives notes."""
    # A project that has no description yet gets the brief as that too.
    kinds = ["context"] if phase else ["brief", "project"]

    def change(files: Files) -> tuple[Patch, str]:
        documents = context.layout.documents(files, context.config, phase)
        paths = [documents[kind] for kind in kinds]
        if files.read(paths[0]) is not None:
            raise InputError(f"{paths[0]} exists already", "Edit it, or go on with `git gsd next`.")
        patch = Patch({path: text.encode() for path in paths if files.read(path) is None})
        resolver = TicketResolver.of(context, host)
        return patch, resolver.message(phase or "project", "write down the brief")

    return edit_planning(context, "brief", change).notes
