"""The verifier says whether a phase has met its goal."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import ABOUT_PHASE, Output, Role
from gsd_git.model import SHELL, Phase
from gsd_git.planning.markdown.stamps import set_key, stamped
from gsd_git.planning.verdicts import words
from gsd_git.planning.verdicts.report import Report


class Verifier(Role):
    def problems(self, output: Output) -> Iterator[str]:
        return output.verdict_problems("status", words.VERIFICATION)

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        phase = output.phase
        if phase is None:
            return {}
        from gsd_git.planning.verdicts.verification import read_verification

        # An approval is of the earlier verdict, and is not the agent's to give.
        report = output.report
        while "approved_by_person" in report.front:
            set_key(report.document, report.front, "approved_by_person", None)
            report = Report(report.document.text(), report.path)
        values = {
            # Upstream reads only this key, so it has to say what the rest of the file comes to.
            "status": read_verification(report).status or report.status(),
            "verified": now.isoformat(timespec="seconds"),
            "plans_verified": str(phase.counts[0]),
        }
        return {report.path: stamped(report.document.text(), values)}

    def turn(self, phase: Phase | None) -> str:
        return str(phase.counts[0]) if phase else ""

    def is_moot(self, phase: Phase) -> bool:
        return phase.verification == "passed"


VERIFIER = Verifier(
    "verifier", "{verification}", (*ABOUT_PHASE, "{verification}", "{uat_results}"), (SHELL,)
)
