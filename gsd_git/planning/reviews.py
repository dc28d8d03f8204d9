"""Plan reviews and verifications, which are the same in both layouts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime

from gsd_git.config import Config
from gsd_git.model import Phase, Plan, Progress, Project
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.markdown.stamps import stamped
from gsd_git.planning.verdicts import words
from gsd_git.planning.verdicts.kinds import AUDITS, PLANS_AUDITED
from gsd_git.planning.verdicts.report import Report
from gsd_git.wording import listing

VERDICT_FILES = (
    "PLAN-REVIEW", "VERIFICATION", "UAT", "UAT-RETEST", "HUMAN-UAT", "ASSESSMENT",
    "REVIEW", "REVIEW-FIX", "SECURITY", "VALIDATION",
)  # fmt: skip


def with_reviews(
    phase: Phase, files: Files, find: Callable[[str], str | None], config: Config
) -> Phase:
    """`find` gives the path of the phase's own file of a kind, such as "REVIEW", if it has one."""
    reports = {kind: Report.at(files, path) for kind in VERDICT_FILES if (path := find(kind))}
    if review := reports.pop("PLAN-REVIEW", None):
        stated = review.value("status").lower()
        status = words.one_of(stated, words.PLAN_REVIEW) or stated or None
        phase = replace(phase, plan_review=status, review_round=review.count("round") or 1)
    if phase.counts[0]:
        switched_on = tuple(name for name, audit in AUDITS.items() if audit.is_on(config))
        phase = replace(phase, audits_due=switched_on) if switched_on else phase
    if reports:
        from gsd_git.planning.verdicts.phase import with_verdicts

        phase = with_verdicts(phase, reports.get, config)
    items = [item for plan in phase.plans for item in plan.open]
    if phase.verification == "passed":  # It has looked at the work itself.
        items = [item._replace(is_blocking=False) for item in items]
    return replace(phase, open=(*phase.open, *items)) if items else phase


def is_in_doubt(files: Files, paths: Mapping[str, str], phase: Phase) -> bool:
    """Whether a closed phase has since failed our verification or audit, or outgrown them."""
    if not phase.closed_in_roadmap:
        return False
    audits = {item.path for item in phase.to_fix} if phase.in_scope else ()
    if any(PLANS_AUDITED in Report.at(files, path).front for path in audits):
        return True
    is_unproven = phase.verification != "passed"
    return is_unproven and "plans_verified" in Report.at(files, paths["verification"]).front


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
    from gsd_git.planning.requirement_ids import cited_by, requirement_key

    yield from project.faults(phase.plans)
    live = (plan for plan in phase.plans if plan.progress is not Progress.SKIPPED)
    cited = {id for plan in live for id in cited_by(plan)}
    if missing := [id for id in wanted if requirement_key(id) not in cited]:
        yield f"No plan's `requirements` has {listing(missing, 30)}."
    for plan in phase.unfinished:
        if tasks := unverified(plan):
            yield f"{plan.id} has no verify command for {listing(tasks)}."


def approval(files: Files, path: str, phase: Phase, now: datetime) -> dict[str, str]:
    """A person's word settles the verification at `path`, and what is open in the UAT."""
    from gsd_git.planning.verdicts.verification import to_approve

    day = {"approved_by_person": str(now.date())}
    values = {"status": "passed", **day, "plans_verified": str(phase.counts[0])}
    text = stamped(read_text(files, path) or f"# Phase {phase.id} verification\n", values)
    texts = {path: stamped(text, {"approved": to_approve(Report(text, path))})}
    for uat in {item.path for item in phase.open if item.kind == "uat"}:
        text = read_text(files, uat) or ""
        report = Report(text, uat)
        lines = report.front.sentences("approved")
        lines += [item.text for item in phase.open if item.path == uat]
        run = {"approved_run": report.last_run.replace("T", " ")} if report.last_run else {}
        texts[uat] = stamped(text, {**day, **run, "approved": list(dict.fromkeys(lines))})
    return texts


def staled(files: Files, paths: Iterable[str]) -> dict[str, str]:
    """For verdicts on work that has been undone. What one found wanting stays so."""
    texts = {}
    for path in paths:
        if (text := read_text(files, path)) is not None:
            had_gaps = Report(text, path).value("status") == "gaps_found"
            before = {"status_before_undo": "gaps_found"} if had_gaps else {}
            texts[path] = stamped(text, {"status": "stale", **before})
    return texts


def outdated_audits(files: Files, paths: Mapping[str, str]) -> dict[str, str]:
    """After an undo. Once the plan is done again, a count alone would pass for new."""
    reports = (
        Report.at(files, paths[name]) for name in (*AUDITS, "milestone_audit") if name in paths
    )
    return {
        report.path: stamped(report.document.text(), {PLANS_AUDITED: "undone"})
        for report in reports
        if PLANS_AUDITED in report.front
    }
