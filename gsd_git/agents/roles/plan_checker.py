"""The plan checker reviews a phase's plans before they run."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import FOR_PLANNING, Output, Role
from gsd_git.config import Config
from gsd_git.model import Phase
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Layout
from gsd_git.planning.verdicts import words
from gsd_git.planning.verdicts.report import entries, text_of

_OF_GAPS = ("{verification}", "{diagnosis}", "{code_review}", "{security}")


class PlanChecker(Role):
    def problems(self, output: Output) -> Iterator[str]:
        return output.verdict_problems("status", words.PLAN_REVIEW)

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        return output.with_values({"round": output.unit.values["round"]})

    def found(self, output: Output) -> list[str]:
        issues = entries(output.report.under("issues"), whole=True)
        return [*super().found(output), *map(text_of, issues)]

    def values_when_asked(
        self, files: Files, layout: Layout, config: Config, phase: Phase | None
    ) -> dict[str, str]:
        return {"round": str(phase.review_round if phase else 1)}


PLAN_CHECKER = PlanChecker(
    "plan-checker", "{plan_review}", (*FOR_PLANNING, "{plan_review}", *_OF_GAPS)
)
