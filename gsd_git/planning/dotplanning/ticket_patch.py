"""Setting a phase's ticket, in the place that is read first among those that have one."""

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.planning.dotplanning import names, plans
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.files import Files, encode, find, join, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import stamped
from gsd_git.planning.tickets import TICKET_LINE


def set_ticket(files: Files, root: str, config: Config, phase: Phase, ticket: str) -> Patch:
    """A CONTEXT file is never made for it: upstream would take the phase as discussed."""
    in_folder = plans.phase_files(files, phase.folder) if phase.folder else []
    contexts = [name for name in in_folder if names.stem(name, "CONTEXT") is not None]
    context_path = join(phase.folder or "", contexts[0]) if contexts else None
    context = Document(read_text(files, context_path) or "")
    front = Frontmatter(context, context_path or "")
    roadmap_path = find(files, root, "ROADMAP.md")
    roadmap = Roadmap(read_text(files, roadmap_path) or "")
    section = roadmap.mentions_of(phase)[0]

    if context_path and (config.ticket_field in front or not section):
        front.require_closed()
        path = context_path
        document = Document(stamped(context.text(), {config.ticket_field: ticket}))
    elif roadmap_path and section:
        path = roadmap_path
        document = roadmap.document
        if found := next(document.matches(TICKET_LINE, section.body), None):
            document.replace(*found, "value", ticket)
        else:
            # Among the fields, such as Goal, if they open the section.
            filled = (n for n in section.body if document.lines[n].strip())
            first = next(filled, section.line)
            opens_with_field = document.lines[first].startswith("**")
            line = first if opens_with_field else section.line + 1
            document.insert(line, [f"**Ticket**: {ticket}"])
    else:
        raise InputError(
            f"phase {phase.id} has no roadmap section or CONTEXT file to hold a ticket"
        )
    content = encode(document.text())
    return Patch({} if content == files.read(path) else {path: content})
