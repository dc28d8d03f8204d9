"""The planner writes a phase's plans, and the replanner changes those that are still to run."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import FOR_PLANNING, THINKER, Output, Role
from gsd_git.config import Config
from gsd_git.model import Phase
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.markdown.stamps import stamped
from gsd_git.planning.verdicts.report import Report
from gsd_git.wording import listing

_IMPROVE = "Improve the plans that are not finished, or add what the goal still needs."
_LAST_ROUND = "\n## The last round's issues\n\n"


def planner_values(config: Config, request: str = "", round: int = 1) -> dict[str, str]:
    return {"request": request, "round": str(round), "reviewed": "yes" if config.plan_check else ""}


class Planner(Role):
    def problems(self, output: Output) -> Iterator[str]:
        if not (output.phase and output.phase.unfinished):
            yield f"There is no unfinished plan in {output.unit.output}."

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        texts = _overrides_heeded(output)
        if phase := output.phase:
            texts |= _review_due(output, phase)
        return texts

    def found(self, output: Output) -> list[str]:
        return _plans_to_run(output)

    def values_when_asked(
        self, files: Files, layout: Layout, config: Config, phase: Phase | None
    ) -> dict[str, str]:
        if not (phase and phase.plans):
            return planner_values(config)
        paths = dict.fromkeys(item.path for item in phase.open if item.is_blocking)
        left = f" Read what is still open in {listing(paths)}." if paths else ""
        return planner_values(config, _IMPROVE + left)


class Replanner(Role):
    def problems(self, output: Output) -> list[str]:
        return output.project.faults(output.phase.plans) if output.phase else []

    def found(self, output: Output) -> list[str]:
        return _plans_to_run(output) or ["no plan is left to run"]

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        texts = _overrides_heeded(output)
        # A blocker that one of these plans found has now been answered.
        if output.phase and output.phase.milestone:
            finished = " ".join(plan.id for plan in output.phase.plans if plan.finished)
            texts |= output.with_values({"replanned_after": finished or "nothing"})
        return texts


def _plans_to_run(output: Output) -> list[str]:
    plans = output.phase.unfinished if output.phase else []
    return [f"plan {plan.id}: {plan.title}" for plan in plans]


def _overrides_heeded(output: Output) -> dict[str, str]:
    from gsd_git.planning.memory import learning

    planning = output.layout.planning
    return learning.heeded(output.files, planning, output.project, output.unit.phase)


def _review_due(output: Output, phase: Phase) -> dict[str, str]:
    """Code reviews the plans first, so that no model is paid to find what it can."""
    path, round = output.path_of("plan_review"), output.unit.values["round"]
    flaws = output.layout.plan_flaws(output.files, output.project, phase)
    if flaws:
        body, status = "\n".join(f"- {flaw}" for flaw in flaws), "issues_found"
    elif output.unit.values.get("reviewed"):
        body, status = "The plans have not been reviewed yet.", "pending"
    elif phase.plan_review:
        earlier = read_text(output.files, path) or ""
        return {path: stamped(earlier, {"round": round, "status": "unchecked"})}
    else:
        return {}
    text = f"# Plan review\n\n{body}\n"
    text += _last_issues(Report.at(output.files, path), text)
    return {path: stamped(text, {"status": status, "round": round})}


def _last_issues(review: Report, new: str) -> str:
    """They stay in the file, so that the checker can see whether each has been met."""
    lines = review.document.lines[review.front.span.stop :]
    earlier = "\n".join(lines).strip()
    own, heading, kept = earlier.partition(_LAST_ROUND)
    if own.strip() == new.strip():  # This landing has been here already.
        return heading and f"{heading}{kept}\n"
    if review.value("status").lower() != "issues_found":
        return ""
    return _LAST_ROUND + "".join(f"> {line}".rstrip() + "\n" for line in earlier.split("\n"))


PLANNER = Planner(
    "planner",
    "{folder}",
    (*FOR_PLANNING, "{plan_review}", "{verification}", "{diagnosis}"),
    documents=("{plans}", "{rationale}"),
    tiers=THINKER,
)
REPLANNER = Replanner(
    "replanner", "{replan}", (*FOR_PLANNING, "{replan}"), documents=("{plans}",), tiers=THINKER
)
