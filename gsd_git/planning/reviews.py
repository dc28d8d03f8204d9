"""Plan reviews and verifications, which are the same in both layouts."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime

from gsd_git.model import Phase, Plan, Progress, Project, RoleWork
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.markdown.stamps import stamped, stated
from gsd_git.planning.memory import inbox
from gsd_git.planning.summaries import HALTED, status_word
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


def has_passed(files: Files, role_work: RoleWork) -> bool:
    return (
        role_work.role == "verifier"
        and stated(files, role_work.output, "status").lower() == "passed"
    )


def is_in_doubt(files: Files, paths: Mapping[str, str], phase: Phase) -> bool:
    """Whether a closed phase has since failed our verification, or outgrown it."""
    is_unproven = phase.closed_in_roadmap and phase.verification != "passed"
    return is_unproven and bool(stated(files, paths["verification"], "plans_verified"))


def output_flaws(
    files: Files, project: Project, phase: Phase | None, role_work: RoleWork
) -> Iterator[str]:
    """Why this output cannot land."""
    key, verdicts = _VERDICTS.get(role_work.role, ("status", ()))
    if verdicts and stated(files, role_work.output, key).lower() not in verdicts:
        wanted = " or ".join(verdicts)
        yield f"{role_work.output} must begin with frontmatter whose {key} is {wanted}."
    is_job = role_work.role in ("quick", "reworker")
    if is_job and status_word(stated(files, role_work.output, key)) in HALTED:
        yield f"{role_work.output} says that the job is not done."
    if role_work.role == "triager":
        verdicts_given = inbox.verdicts_in(read_text(files, role_work.output) or "")
        asked = re.findall(r"(?m)^- (CAP-\w+):", role_work.values["request"])
        if unsorted := [id for id in asked if id not in verdicts_given]:
            yield f"There is no line such as `{unsorted[0]}: defer - why` for {listing(unsorted)}."
    if role_work.role == "planner" and not (phase and phase.unfinished):
        yield f"There is no unfinished plan in {role_work.output}."
    if role_work.role == "replanner" and phase:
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
    role_work: RoleWork,
    found: list[str],
    now: datetime,
) -> dict[str, str]:
    """New texts, once a role's work lands. `found` is what code found wrong with the plans."""
    review = paths["plan_review"]
    if role_work.role == "planner" and (found or role_work.values.get("reviewed")):
        status = "issues_found" if found else "pending"
        body = "\n".join(f"- {flaw}" for flaw in found) or "The plans have not been reviewed yet."
        front = f"---\nstatus: {status}\nround: {role_work.values['round']}\n---\n"
        return {review: f"{front}\n# Plan review\n\n{body}\n"}
    if role_work.role == "plan-checker" or (role_work.role == "planner" and phase.plan_review):
        values = {"round": role_work.values["round"]}
        values |= {"status": "unchecked"} if role_work.role == "planner" else {}
        return {review: stamped(read_text(files, review) or "", values)}
    if role_work.role == "verifier":
        values = {
            "verified": now.isoformat(timespec="seconds"),
            "plans_verified": str(phase.counts[0]),
        }
        return {role_work.output: stamped(read_text(files, role_work.output) or "", values)}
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
