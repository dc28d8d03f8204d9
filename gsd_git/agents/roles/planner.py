"""The planner writes a phase's plans, and the replanner changes those that are still to run."""

from collections.abc import Iterator
from datetime import datetime

from gsd_git.agents.role import ABOUT_PHASE, THINKER, Output, Role
from gsd_git.config import Config
from gsd_git.model import Phase
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.markdown.stamps import stamped
from gsd_git.planning.memory import learning
from gsd_git.wording import listing

_IMPROVE = "Improve the plans that are not finished, or add what the goal still needs."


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
    return {path: stamped(f"# Plan review\n\n{body}\n", {"status": status, "round": round})}


PLANNER = Planner(
    "planner",
    "{folder}",
    (
        *ABOUT_PHASE,
        "{research}",
        "{ui_spec}",
        "{plan_review}",
        "{verification}",
        "{diagnosis}",
        "{codebase}/*.md",
    ),
    documents=("{plans}",),
    tiers=THINKER,
)
REPLANNER = Replanner(
    "replanner", "{replan}", (*ABOUT_PHASE, "{replan}"), documents=("{plans}",), tiers=THINKER
)
