"""One small job, which a person has asked for, or which a hook has sent work back for."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import BUILDER, Output, Role, Scope
from gsd_git.model import SHELL
from gsd_git.planning.memory import learning
from gsd_git.planning.summaries import HALTED, status_word


class Job(Role):
    def problems(self, output: Output) -> Iterator[str]:
        if status_word(output.says("status")) in HALTED:
            yield f"{output.unit.output} says that the job is not done."

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        if capture := output.unit.values.get("capture"):
            return learning.job_done(output.files, output.layout.planning, capture, now)
        return {}


QUICK = Job(
    "quick",
    "{quick}/{focus}/SUMMARY.md",
    ("{project}",),
    (SHELL,),
    writes=("*",),
    tiers=BUILDER,
    scope=Scope.JOB,
    summarizes=True,
)
# The hook that starts it gives it an output and inputs.
REWORKER = Job("reworker", tools=(SHELL,), writes=("*",), tiers=BUILDER, scope=Scope.REWORK)
