"""Plan reviews and verifications, which are the same in both layouts."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime

from gsd_git.model import Phase, Plan, Progress, Project
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.markdown.stamps import stamped, stated
from gsd_git.planning.requirement_ids import cited_by, requirement_key
from gsd_git.wording import listing


def with_reviews(phase: Phase, value: Callable[[str, str], str | None]) -> Phase:
    """`value` takes a kind of file and a key. A verification says nothing of later plans."""
    status = (value("VERIFICATION", "status") or "").lower()
    done = [plan for plan in phase.plans if plan.progress is Progress.DONE]
    if status and (seen := _number(value("VERIFICATION", "plans_verified"))):
        is_stale = seen != len(done)
    else:
        # Upstream's has no count, but plans that close gaps can only have come after it.
        is_stale = status == "gaps_found" and any(plan.closes_gaps for plan in done)
    day = value("VERIFICATION", "approved_by_person") or value("VERIFICATION", "verified") or ""
    return replace(
        phase,
        verified_on=day[:10] if re.match(r"\d{4}-\d\d-\d\d", day) else None,
        wanting=frozenset("*" if status == "gaps_found" else ""),
        verification=None if is_stale else status or None,
        plan_review=(value("PLAN-REVIEW", "status") or "").lower() or None,
        review_round=_number(value("PLAN-REVIEW", "round")) or 1,
    )


def _number(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch("[0-9]{1,6}", text) else None


def is_in_doubt(files: Files, paths: Mapping[str, str], phase: Phase) -> bool:
    """Whether a closed phase has since failed our verification, or outgrown it."""
    is_unproven = phase.closed_in_roadmap and phase.verification != "passed"
    return is_unproven and bool(stated(files, paths["verification"], "plans_verified"))


def slice_flaws(project: Project, before: Project, *, needs_work: bool) -> Iterator[str]:
    """What is wrong with a change to a roadmap of slices."""
    yield from (problem for problem in project.problems if problem not in before.problems)
    closed = {phase.id for phase in project.phases if phase.closed_in_roadmap}
    was_closed = {phase.id for phase in before.phases if phase.closed_in_roadmap}
    if changed := sorted(closed ^ was_closed):
        yield f"Only a slice's own summary closes it, and it stays closed: {listing(changed)}."
    has_work = any(phase.in_milestone and phase.status != "complete" for phase in project.phases)
    if needs_work and not has_work:
        yield "The roadmap has no open slice, such as `- [ ] **S01: Name**`."


def plan_flaws(
    project: Project, phase: Phase, wanted: Iterable[str], unverified: Callable[[Plan], list[str]]
) -> Iterator[str]:
    """What code can tell is wrong with a phase's plans, before a model is paid to look."""
    yield from project.faults(phase.plans)
    live = (plan for plan in phase.plans if plan.progress is not Progress.SKIPPED)
    cited = {id for plan in live for id in cited_by(plan)}
    if missing := [id for id in wanted if requirement_key(id) not in cited]:
        yield f"No plan's `requirements` has {listing(missing, 30)}."
    for plan in phase.unfinished:
        if tasks := unverified(plan):
            yield f"{plan.id} has no verify command for {listing(tasks)}."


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
