"""The interviewer writes a milestone's brief. What the person wants after that is queued."""

from datetime import datetime

from gsd_git.agents.role import ABOUT_PROJECT, BUILDER, Output, Role, Scope
from gsd_git.planning.files import EditedFiles, decode
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.queue_order import title_of

_MOST_QUEUED = 20


class Interviewer(Role):
    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        briefs = _later_briefs(Document(output.text))
        if not briefs:
            return {}
        layout, files = output.layout, EditedFiles(output.files)
        known = layout.milestones(files, output.project)
        names = {each.name for each in known}
        briefs = [brief for brief in briefs if title_of(brief) not in names]
        # Where PROJECT.md is the first brief, the first to be added would take its place.
        if not any(each.status == "active" for each in known):
            briefs.insert(0, output.text)
        for brief in briefs:
            _, patch = layout.add_milestone(files, layout.load(files, output.config), brief)
            files.update(patch.files)
        return {path: decode(content, path) for path, content in files.written.items()}


def _later_briefs(document: Document) -> list[str]:
    later = document.section("later milestones")
    if later is None:
        return []
    parts = [h for h in document.headings if h.line in later.body and h.level == later.level + 1]
    return [
        "\n".join([f"# {part.text}", *document.lines[part.line + 1 : part.end]]).strip() + "\n"
        for part in parts[:_MOST_QUEUED]
    ]


INTERVIEWER = Interviewer(
    "interviewer",
    "{brief}",
    (*ABOUT_PROJECT, "{draft}", "{history}", "{codebase}/*.md"),
    documents=("{project}",),
    tiers=BUILDER,
    interviews=True,
    scope=Scope.NEW_MILESTONE,
)
