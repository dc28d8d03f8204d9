"""The code reviewer's findings are newer than any report of fixes that is there already."""

from datetime import datetime

from gsd_git.agents.role import ABOUT_PHASE, BUILDER, Output, Role
from gsd_git.planning.reviews import staled


class CodeReviewer(Role):
    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        # Ids start again with each review, and the hours that agents write are guesses.
        fixes = output.unit.output.removesuffix(".md") + "-FIX.md"
        dated = (
            output.with_values({"reviewed": str(now.date())}) if output.report.front.span else {}
        )
        return dated | staled(output.files, [fixes])


CODE_REVIEWER = CodeReviewer("code-reviewer", "{code_review}", ABOUT_PHASE, tiers=BUILDER)
