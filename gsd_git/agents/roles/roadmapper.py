"""The roadmapper writes a milestone's roadmap, and the reassessor changes what is left of it."""

import re
from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import ABOUT_MILESTONE, ABOUT_PROJECT, THINKER, Output, Role, Scope
from gsd_git.config import Config
from gsd_git.model import Phase
from gsd_git.planning import reviews
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.markdown.document import Document
from gsd_git.wording import one_line

# A PROJECT.md with one of these is no longer a raw brief.
_SECTIONS = ("what this is", "core value", "current milestone")


class Roadmapper(Role):
    def problems(self, output: Output) -> list[str]:
        return list(output.layout.roadmap_flaws(output.files, output.project, output.before))

    def doubts(self, output: Output) -> Iterator[str]:
        return _lost_words(output)

    def dropped_lines(self, output: Output) -> list[str]:
        return _dropped_from(output, output.unit.output)

    def found(self, output: Output) -> list[str]:
        phases = [phase for phase in output.project.phases if phase.in_scope]
        titles = output.layout.phase_titles(output.files, phases)
        return [f"phase {phase.id}: {title}" for phase, title in zip(phases, titles, strict=True)]

    def values_when_asked(
        self, files: Files, layout: Layout, config: Config, phase: Phase | None
    ) -> dict[str, str]:
        return {"first_phase": str(layout.next_phase_number(files, config))}


class Reassessor(Role):
    def problems(self, output: Output) -> Iterator[str]:
        from gsd_git.planning.uat_file import UatFile

        # It is given a request only when the milestone needs more work.
        needs_work = bool(output.unit.values.get("request"))
        yield from reviews.slice_flaws(output.project, output.before, needs_work=needs_work)
        path = output.unit.output
        before = UatFile(read_text(output.files_before or output.files, path) or "", path)
        if before.steps and before.steps != UatFile(output.text, path).steps:
            yield f"{path} had a person's test results. Put them back, and write below them."

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        is_shared = "uatType" in output.report.front
        return output.with_values({"reassessed": str(now.date())}) if is_shared else {}

    def dropped_lines(self, output: Output) -> list[str]:
        return _dropped_from(output, output.path_of("roadmap"))


def _lost_words(output: Output) -> Iterator[str]:
    """It may put a raw brief in order, but the person's own words all stay."""
    path = output.path_of("project")
    brief = brief_in(read_text(output.files_before or output.files, path) or "")
    old, new = (
        re.findall(r"[^\W_]+", text) for text in (brief, read_text(output.files, path) or "")
    )
    rest = iter(new)
    for number, word in enumerate(old):
        if word not in rest:
            lost = one_line(" ".join(old[number : number + 8]))
            yield f'{path} must keep the brief, word for word. It lacks "{lost}".'
            return


def brief_in(text: str) -> str:
    """The person's own words in a PROJECT.md: all of it, until it has been put in order."""
    document = Document(text)
    lines = document.lines
    if kept := [each for each in document.headings if each.text.lower() == "original brief"]:
        lines = lines[kept[0].line + 1 : kept[0].end]
    elif any(each.text.lower().startswith(_SECTIONS) for each in document.headings):
        return ""
    return "\n".join(line for line in lines if not re.match(r"(?i)[\W_]*last updated", line))


def _dropped_from(output: Output, roadmap: str) -> list[str]:
    from gsd_git.planning.lasting_lines import dropped_lines

    before = read_text(output.files_before or output.files, roadmap) or ""
    return dropped_lines(before, read_text(output.files, roadmap) or "")


ROADMAPPER = Roadmapper(
    "roadmapper",
    "{roadmap}",
    (*ABOUT_PROJECT, "{research}", "{history}", "{codebase}/*.md", "{captures}"),
    documents=("{requirements}", "{project}"),
    tiers=THINKER,
    scope=Scope.NEW_MILESTONE,
)
REASSESSOR = Reassessor(
    "reassessor",
    "{assessment}",
    (*ABOUT_MILESTONE, "{milestone_validation}", "{captures}"),
    documents=("{roadmap}",),
    tiers=THINKER,
    scope=Scope.CLOSED_PHASE,
)
