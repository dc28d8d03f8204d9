"""Setting a phase's verdicts against each other, and against the work that has landed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gsd_git.config import Config
from gsd_git.model import OpenItem, Phase, Plan, Progress
from gsd_git.planning.requirement_ids import cited_by
from gsd_git.planning.verdicts import audits, uat
from gsd_git.planning.verdicts.kinds import AUDITS
from gsd_git.planning.verdicts.report import Report, is_before, unknown
from gsd_git.planning.verdicts.verification import (
    Verification,
    has_fixes_since,
    is_outdated,
    read_verification,
    wanting,
)

# Gives the unit's own file of a kind, such as "REVIEW", if it has one.
Reports = Callable[[str], Report | None]


def with_verdicts(phase: Phase, reports: Reports, config: Config) -> Phase:
    done = [plan for plan in phase.plans if plan.progress is Progress.DONE]
    trials = list(_trials(phase, reports))
    if report := reports("VERIFICATION"):
        phase = _with_verification(phase, report, done, [trial for _, trial in trials])
    for report, trial in trials:
        phase = _with_trial(phase, report, trial)
    for document in AUDITS:
        # An audit of the tests is drafted along with the plans.
        if document != "validation" or (done and not phase.unfinished):
            phase = _with_audit(phase, document, reports, done, config)
    return phase


def _trials(phase: Phase, reports: Reports) -> Iterator[tuple[Report, uat.Trial]]:
    if phase.milestone:  # A slice's UAT is only the script.
        if report := reports("ASSESSMENT"):
            yield report, uat.read_assessment(report)
        return
    for kind in ("UAT", "HUMAN-UAT"):
        rounds = filter(None, (reports(f"{kind}-RETEST"), reports(kind)))
        if read := [(report, uat.read_uat(report)) for report in rounds]:
            yield max(read, key=lambda pair: pair[1].when)


def _own_requirements(phase: Phase) -> set[str]:
    return {id for plan in phase.plans for id in cited_by(plan)}


def _with_verification(
    phase: Phase, report: Report, done: Sequence[Plan], trials: Sequence[uat.Trial]
) -> Phase:
    found = read_verification(report)
    if (found.status or report.value("status_before_undo")) == "gaps_found":
        lacking = wanting(report, found.gaps, _own_requirements(phase))
        phase = replace(phase, wanting=frozenset(lacking))
    if found.status and is_outdated(report, found.status, done):
        found = Verification(None, flaw="is older than the phase's latest work")
    elif found.status == "human_needed" and any(_answers(trial, report) for trial in trials):
        found = Verification("passed")
    lines = [("gap", text, True) for text in found.gaps]
    lines += [("human-check", text, False) for text in found.checks]
    lines += [("verdict", f"the verification {found.flaw}", True)] if found.flaw else []
    items = [OpenItem(kind, phase.id, report.path, text, blocks) for kind, text, blocks in lines]
    phase = replace(phase, open=tuple(items), to_fix=tuple(items[: len(found.gaps)]))
    day = report.time("approved_by_person", "verified")[:10] if found.status == "passed" else ""
    return replace(phase, verification=found.status, verified_on=day or None)


def _answers(trial: uat.Trial, verification: Report) -> bool:
    """Whether a person has since made the checks that the verification left to them."""
    when = verification.time("verified")
    if "human" in verification.status():
        return trial.has_passed and bool(when) and when < trial.when
    return trial.has_passed and not is_before(trial.when, when)


def _with_trial(phase: Phase, report: Report, trial: uat.Trial) -> Phase:
    lines = [(text, True) for text in (*trial.failed, trial.flaw) if text]
    lines += [(text, False) for text in trial.untried]
    items = (OpenItem("uat", phase.id, report.path, *line) for line in lines)
    phase = replace(phase, open=(*phase.open, *items))
    if not trial.failed:
        return phase
    status = phase.verification
    if unfixed := [text for text in trial.failed if not _has_a_fix(trial, text, phase)]:
        status = "gaps_found"
        items = (OpenItem("uat", phase.id, report.path, text, True) for text in unfixed)
        phase = replace(phase, to_fix=(*phase.to_fix, *items))
    elif status == "passed":  # Only a person can say that what they saw has gone.
        status = "human_needed"
    lacking = phase.wanting | wanting(report, trial.failed, _own_requirements(phase))
    return replace(phase, verification=status, verified_on=None, wanting=lacking)


def _has_a_fix(trial: uat.Trial, failure: str, phase: Phase) -> bool:
    later = phase.plans[trial.plans_before.get(failure, 0) :]
    done = [plan for plan in later if plan.progress is Progress.DONE]
    return bool(done) if failure in trial.plans_before else has_fixes_since(trial.failed_on, done)


def _with_audit(
    phase: Phase, document: str, reports: Reports, done: Sequence[Plan], config: Config
) -> Phase:
    """What an audit found stays open until the next audit, whoever says that it is fixed."""
    kind = AUDITS[document].kind
    report = reports(kind)
    if report is None:
        return phase
    items = list(audited(phase.id, reports, [kind], config))
    blocking = [item for item in items if item.is_blocking]
    due = [each for each in phase.audits_due if each != document]
    phase = replace(phase, open=(*phase.open, *items))
    is_unusable = report.flaw or any(item.kind == "verdict" for item in items)
    if not is_unusable and audits.is_current(report, done, has_findings=bool(blocking)):
        return replace(phase, audits_due=tuple(due), to_fix=(*phase.to_fix, *blocking))
    return replace(phase, audits_due=(*due, document)) if blocking else phase


def audited(
    phase: str | None, reports: Reports, kinds: Sequence[str], config: Config
) -> Iterator[OpenItem]:
    for kind in kinds:
        if (report := reports(kind)) is None:
            continue
        if report.flaw:
            text = f"the {kind.lower()} file {report.flaw}"
            name, lines = "verdict", iter([(text, kind != "VALIDATION")])
        elif kind == "REVIEW":
            name, lines = "finding", audits.findings(report, reports("REVIEW-FIX"))
        elif kind == "SECURITY":
            name, lines = "threat", audits.threats(report, config.security_block_on)
        else:
            name, lines = "validation", audits.untested(report)
        for text, is_blocking in lines:
            is_unknown = text == unknown(report.status())
            yield OpenItem("verdict" if is_unknown else name, phase, report.path, text, is_blocking)
