"""The roles that close a slice or a milestone of GSD 2."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import ABOUT_MILESTONE, ABOUT_PHASE, Output, Role, Scope
from gsd_git.model import SHELL
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import stamped


class Closer(Role):
    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        """An earlier version may have been marked stale, and the agent may have left that in."""
        if "status" in Frontmatter(Document(output.text), output.unit.output):
            return output.with_values({"status": "complete"})
        return {}


class SliceSummarizer(Closer):
    def problems(self, output: Output) -> Iterator[str]:
        if output.phase is None or output.files.read(output.path_of("uat")) is None:
            yield "The slice has no UAT file."


class MilestoneValidator(Closer):
    def problems(self, output: Output) -> Iterator[str]:
        return output.verdict_problems("verdict", ("pass", "needs-attention", "needs-remediation"))

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        path = output.unit.output
        text = super().on_landing(output, now).get(path, output.text)
        slices = sum(phase.in_milestone for phase in output.project.phases)
        return {path: stamped(text, {"slices_validated": str(slices)})}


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
