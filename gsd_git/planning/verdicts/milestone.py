"""The verdict on a milestone: GSD 2's VALIDATION, and GSD 1's MILESTONE-AUDIT."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gsd_git.model import OpenItem, Project
from gsd_git.planning.verdicts import words
from gsd_git.planning.verdicts.kinds import PLANS_AUDITED
from gsd_git.planning.verdicts.report import Report, is_open, unknown
from gsd_git.planning.verdicts.verification import failures


def verdict_of(report: Report) -> str | None:
    """One of `words.VALIDATION`. A pass with a failed criterion is none."""
    verdict = None if report.flaw else words.one_of(report.status("verdict"), words.VALIDATION)
    return "needs-remediation" if verdict == "pass" and _unmet(report) else verdict


def _unmet(report: Report, *, with_partial: bool = False) -> list[str]:
    criteria = report.points(".*success criteria.*")
    unticked = [text[3:].strip() for text in criteria if text.startswith("[ ]")]
    return failures(report, with_partial=with_partial) or unticked


def read_validation(report: Report, slices: Sequence[str]) -> tuple[str | None, list[OpenItem]]:
    """Its verdict, if that still holds for these slices, and what it leaves open."""

    def item(kind: str, text: str, *, is_blocking: bool = True) -> OpenItem:
        return OpenItem(kind, None, report.path, text, is_blocking)

    verdict = verdict_of(report)
    if verdict is None:
        if "nyquist_compliant" in report.front:  # An audit of tests, under the same name.
            return None, []
        flaw = report.flaw or unknown(report.status("verdict"))
        return None, [item("verdict", f"the validation {flaw}")]
    if report.value("status") == "stale" or _is_outdated(report, verdict, slices):
        return None, [item("verdict", "the validation is older than the milestone's latest work")]
    if verdict == "needs-remediation":
        texts = _unmet(report, with_partial=True) or ["the milestone needs remediation"]
        return verdict, [item("gap", text) for text in texts]
    attention = item("human-check", "the milestone needs attention", is_blocking=False)
    return verdict, [] if verdict == "pass" else [attention]


def read_audit(report: Report) -> list[OpenItem]:
    stated = report.status()
    verdict = None if report.flaw else words.one_of(stated, words.MILESTONE_AUDIT)
    if verdict is None:
        text = f"the milestone's audit {report.flaw or unknown(stated)}"
        return [OpenItem("verdict", None, report.path, text, is_blocking=True)]
    # Only in ours is it known where the gaps are listed.
    named = (report.points("gaps") or failures(report)) if PLANS_AUDITED in report.front else []
    has_gaps = named or verdict == "gaps_found" or any(map(is_open, report.listed("gaps")))
    if not has_gaps and verdict == "passed":
        return []
    if not has_gaps:
        return [OpenItem("gap", None, report.path, "the milestone's audit found debt")]
    texts = named or ["the milestone's audit found gaps"]
    return [OpenItem("gap", None, report.path, text, is_blocking=True) for text in texts]


def with_audit(project: Project, report: Report) -> Project:
    """The gaps that our own audit found go to the last phase, whose planner can see them all."""
    items = read_audit(report)
    built = [phase for phase in project.phases if phase.in_scope and phase.counts[0]]
    gaps = [item for item in items if item.is_blocking and item.kind == "gap"]
    if not (gaps and built and PLANS_AUDITED in report.front):
        return replace(project, open=(*project.open, *items))
    if report.value(PLANS_AUDITED) != str(project.plans_done):
        return replace(project, open=(*project.open, *gaps), is_audit_due=True)
    last = built[-1]
    own = [item._replace(phase=last.id) for item in gaps]
    fixing = replace(last, open=(*last.open, *own), to_fix=(*last.to_fix, *own))
    return replace(project, phases=tuple(fixing if p is last else p for p in project.phases))


def _is_outdated(report: Report, verdict: str, slices: Sequence[str]) -> bool:
    if (seen := report.count("slices_validated")) is not None:
        return seen != len(slices)
    # Upstream's has no count, but goes through the slices before it proposes more.
    text = re.split(r"(?im)^#+ remediation", report.document.text())[0]
    named = set(map(int, re.findall(r"\bS(\d{1,6})", text)))
    unnamed = {int(re.sub(r"\D", "", id)) for id in slices} - named
    if verdict == "needs-remediation":
        return bool(unnamed) and len(slices) > 1
    return bool(unnamed) and bool(re.search(r"(?m)^\|[ *]*S\d", text))
