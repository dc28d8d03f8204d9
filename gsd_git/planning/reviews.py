"""Plan reviews and verifications, which are the same in both layouts."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime

from gsd_git.model import Phase, Plan, Progress, Project, Task
from gsd_git.planning import inbox
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.stamps import stamped, stated
from gsd_git.wording import listing

_VERDICTS = {
    "plan-checker": ("status", ("passed", "issues_found")),
    "verifier": ("status", ("passed", "gaps_found", "human_needed")),
    "milestone-validator": ("verdict", ("pass", "needs-attention", "needs-remediation")),
}


def with_reviews(phase: Phase, value: Callable[[str, str], str | None]) -> Phase:
    """`value` takes a kind of file and a key. A verification says nothing of later plans."""
    status = (value("VERIFICATION", "status") or "").lower()
    seen = status and _number(value("VERIFICATION", "plans_verified"))
    done = [plan for plan in phase.plans if plan.progress is Progress.DONE]
    # Upstream's has no count, but plans that close gaps can only have come after it.
    has_gap_plans = any(plan.closes_gaps for plan in done)
    is_stale = seen != len(done) if seen else status == "gaps_found" and has_gap_plans
    return replace(
        phase,
        verification=None if is_stale else status or None,
        plan_review=(value("PLAN-REVIEW", "status") or "").lower() or None,
        review_round=_number(value("PLAN-REVIEW", "round")) or 1,
    )


def _number(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch("[0-9]{1,6}", text) else None


def has_passed(files: Files, task: Task) -> bool:
    return task.role == "verifier" and stated(files, task.output, "status").lower() == "passed"


def is_in_doubt(files: Files, paths: Mapping[str, str], phase: Phase) -> bool:
    """Whether a closed phase has since failed our verification, or outgrown it."""
    is_unproven = phase.closed_in_roadmap and phase.verification != "passed"
    return is_unproven and bool(stated(files, paths["verification"], "plans_verified"))


def output_flaws(files: Files, project: Project, phase: Phase | None, task: Task) -> Iterator[str]:
    """Why this output cannot land."""
    key, verdicts = _VERDICTS.get(task.role, ("status", ()))
    if verdicts and stated(files, task.output, key).lower() not in verdicts:
        yield f"{task.output} must begin with frontmatter whose {key} is {' or '.join(verdicts)}."
    is_job = task.role in ("quick", "reworker")
    if is_job and stated(files, task.output, key).lower() in ("blocked", "halted", "paused"):
        yield f"{task.output} says that the job is not done."
    if task.role == "triager":
        verdicts_given = inbox.verdicts_in(read_text(files, task.output) or "")
        asked = re.findall(r"(?m)^- (CAP-\w+):", task.values["request"])
        if unsorted := [id for id in asked if id not in verdicts_given]:
            yield f"There is no line such as `{unsorted[0]}: defer - why` for {listing(unsorted)}."
    if task.role == "planner" and not (phase and phase.unfinished):
        yield f"There is no unfinished plan in {task.output}."
    if task.role == "replanner" and phase:
        yield from project.faults(phase.plans)


def plan_flaws(
    project: Project, phase: Phase, wanted: Iterable[str], unverified: Callable[[Plan], list[str]]
) -> Iterator[str]:
    """What code can tell is wrong with a phase's plans, before a model is paid to look."""
    yield from project.faults(phase.plans)
    live = (plan for plan in phase.plans if plan.progress is not Progress.SKIPPED)
    cited = {id.lower() for plan in live for id in plan.requirements}
    if missing := [id for id in wanted if id.lower() not in cited]:
        yield f"No plan's `requirements` has {listing(missing, 30)}."
    for plan in phase.unfinished:
        if tasks := unverified(plan):
            yield f"{plan.id} has no verify command for {listing(tasks)}."


def record(
    files: Files,
    paths: Mapping[str, str],
    phase: Phase,
    task: Task,
    found: list[str],
    now: datetime,
) -> dict[str, str]:
    """New texts, once a role's work lands. `found` is what code found wrong with the plans."""
    review = paths["plan_review"]
    if task.role == "planner" and (found or task.values.get("reviewed")):
        status = "issues_found" if found else "pending"
        body = "\n".join(f"- {flaw}" for flaw in found) or "The plans have not been reviewed yet."
        front = f"---\nstatus: {status}\nround: {task.values['round']}\n---\n"
        return {review: f"{front}\n# Plan review\n\n{body}\n"}
    if task.role == "plan-checker" or (task.role == "planner" and phase.plan_review):
        values = {"round": task.values["round"]}
        values |= {"status": "unchecked"} if task.role == "planner" else {}
        return {review: stamped(read_text(files, review) or "", values)}
    if task.role == "verifier":
        values = {
            "verified": now.isoformat(timespec="seconds"),
            "plans_verified": str(phase.counts[0]),
        }
        return {task.output: stamped(read_text(files, task.output) or "", values)}
    return {}


def approval(files: Files, path: str, phase: Phase, now: datetime) -> dict[str, str]:
    values = {
        "status": "passed",
        "approved_by_person": str(now.date()),
        "plans_verified": str(phase.counts[0]),
    }
    return {path: stamped(read_text(files, path) or f"# Phase {phase.id} verification\n", values)}


def staled(files: Files, paths: Iterable[str]) -> dict[str, str]:
    """For verdicts on work that has been undone."""
    texts = ((path, read_text(files, path)) for path in paths)
    return {path: stamped(text, {"status": "stale"}) for path, text in texts if text is not None}
