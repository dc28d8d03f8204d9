"""The roadmapper writes a milestone's roadmap, and the reassessor changes what is left of it."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import ABOUT_MILESTONE, ABOUT_PROJECT, THINKER, Output, Role, Scope
from gsd_git.config import Config
from gsd_git.model import Phase
from gsd_git.planning import reviews
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Layout


class Roadmapper(Role):
    def problems(self, output: Output) -> list[str]:
        flaws = output.layout.roadmap_flaws(output.files, output.project, output.before)
        return [*flaws, *_losses(output, output.unit.output)]

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        for phase in output.project.phases:
            if phase.in_milestone and phase.status != "complete":
                return output.layout.state_at_phase(output.files, phase, now)
        return {}

    def values_when_asked(
        self, files: Files, layout: Layout, config: Config, phase: Phase | None
    ) -> dict[str, str]:
        return {"first_phase": str(layout.next_phase_number(files, config))}


class Reassessor(Role):
    def problems(self, output: Output) -> Iterator[str]:
        # It is given a request only when the milestone needs more work.
        needs_work = bool(output.unit.values.get("request"))
        yield from reviews.slice_flaws(output.project, output.before, needs_work=needs_work)
        yield from _losses(output, output.path_of("roadmap"))


def _losses(output: Output, roadmap: str) -> Iterator[str]:
    from gsd_git.planning.lasting_lines import dropped_lines

    before = read_text(output.files_before or output.files, roadmap) or ""
    if lines := dropped_lines(before, read_text(output.files, roadmap) or ""):
        yield f"{roadmap} has lost lines about shipped work or the backlog. Put them back."
        yield from lines


ROADMAPPER = Roadmapper(
    "roadmapper",
    "{roadmap}",
    (*ABOUT_PROJECT, "{research}", "{codebase}/*.md", "{captures}"),
    documents=("{requirements}",),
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
