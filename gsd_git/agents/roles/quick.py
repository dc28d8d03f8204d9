"""One small job, which a person has asked for, or which a hook has sent work back for."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import BUILDER, Output, Role, Scope
from gsd_git.model import SHELL, WEB
from gsd_git.planning.summaries import gist, read_summary


class Job(Role):
    def problems(self, output: Output) -> Iterator[str]:
        summary = read_summary(output.files, output.unit.output)
        if summary and summary.flaw:
            cause = f": {summary.reason}" if summary.reason else "."
            yield f"{output.unit.output} {summary.flaw}, so the job is not done{cause}"

    def found(self, output: Output) -> list[str]:
        causes = [line for line in output.report.under("root cause") if line.strip()]
        return [*super().found(output), " ".join(causes) or gist(output.text)]

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        from gsd_git.planning.memory import learning

        if capture := output.unit.values.get("capture"):
            return learning.job_done(output.files, output.layout.planning, capture, now)
        return {}


class Debugger(Job):
    def problems(self, output: Output) -> Iterator[str]:
        summary = read_summary(output.files, output.unit.output)
        # Its notes land even so, for the next session to go on from.
        if not summary or summary.status != "investigating":
            yield from super().problems(output)


QUICK = Job(
    "quick",
    "{quick}/{focus}/SUMMARY.md",
    ("{project}", "{codebase}/*.md"),
    (SHELL,),
    writes=("*",),
    tiers=BUILDER,
    scope=Scope.JOB,
    summarizes=True,
)
DEBUGGER = Debugger(
    "debugger",
    "{debug}/{focus}.md",
    ("{project}", "{codebase}/*.md", "{debug}/{focus}.md"),
    (WEB, SHELL),
    writes=("*",),
    tiers=BUILDER,
    scope=Scope.JOB,
    summarizes=True,
)
# The hook that starts it gives it an output and inputs.
REWORKER = Job("reworker", tools=(SHELL,), writes=("*",), tiers=BUILDER, scope=Scope.REWORK)
