"""The roles that close a slice or a milestone of GSD 2."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import ABOUT_MILESTONE, ABOUT_PHASE, Output, Role, Scope
from gsd_git.model import SHELL
from gsd_git.planning.files import EditedFiles
from gsd_git.planning.summaries import why_not_closed
from gsd_git.planning.verdicts import words


def _status(output: Output) -> dict[str, str]:
    """An earlier version may have been marked stale, and the agent may have left that in."""
    return {"status": "complete"} if output.report.value("status") == "stale" else {}


class Closer(Role):
    def problems(self, output: Output) -> Iterator[str]:
        files, path = EditedFiles(output.files), output.unit.output
        files.write(path, output.with_values(_status(output))[path])
        if flaw := why_not_closed(files, path):
            yield f"{path} {flaw}, so it closes nothing."

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        return output.with_values(_status(output)) if _status(output) else {}


class SliceSummarizer(Closer):
    def problems(self, output: Output) -> Iterator[str]:
        yield from super().problems(output)
        if output.phase is None or output.files.read(output.path_of("uat")) is None:
            yield "The slice has no UAT file."


class MilestoneValidator(Role):
    def problems(self, output: Output) -> Iterator[str]:
        return output.verdict_problems("verdict", words.VALIDATION)

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        from gsd_git.planning.verdicts.milestone import verdict_of

        slices = sum(phase.in_milestone for phase in output.project.phases)
        verdict = verdict_of(output.report) or output.report.value("verdict")
        values = {"verdict": verdict, "slices_validated": str(slices)}
        return output.with_values(_status(output) | values)


SLICE_SUMMARIZER = SliceSummarizer(
    "slice-summarizer",
    "{slice_summary}",
    (*ABOUT_PHASE, "{verification}"),
    documents=("{uat}",),
    scope=Scope.VERIFIED_PHASE,
    summarizes=True,
)
MILESTONE_VALIDATOR = MilestoneValidator(
    "milestone-validator",
    "{milestone_validation}",
    ABOUT_MILESTONE,
    (SHELL,),
    scope=Scope.BUILT_MILESTONE,
)
MILESTONE_SUMMARIZER = Closer(
    "milestone-summarizer",
    "{milestone_summary}",
    (*ABOUT_MILESTONE, "{milestone_validation}"),
    scope=Scope.VALIDATED_MILESTONE,
    summarizes=True,
)
