"""The verifier says whether a phase has met its goal."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import ABOUT_PHASE, Output, Role
from gsd_git.model import SHELL, Phase


class Verifier(Role):
    def problems(self, output: Output) -> Iterator[str]:
        return output.verdict_problems("status", ("passed", "gaps_found", "human_needed"))

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        phase = output.phase
        if phase is None:
            return {}
        stamp = now.isoformat(timespec="seconds")
        return output.with_values({"verified": stamp, "plans_verified": str(phase.counts[0])})

    def turn(self, phase: Phase | None) -> str:
        return str(phase.counts[0]) if phase else ""

    def is_moot(self, phase: Phase) -> bool:
        return phase.verification == "passed"


VERIFIER = Verifier("verifier", "{verification}", ABOUT_PHASE, (SHELL,))
