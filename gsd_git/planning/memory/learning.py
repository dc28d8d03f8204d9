"""What a landing adds to the project's memory, in either layout. Doing it twice changes nothing."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from gsd_git.model import Plan, Progress, Project, Unit
from gsd_git.planning.files import Files, find, path_of, read_text
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.memory import inbox, registers
from gsd_git.planning.memory.paths import CAPTURES, DECISIONS, OVERRIDES
from gsd_git.planning.memory.registers import Entry


def from_summaries(files: Files, planning: PlanningRoot, units: Iterable[Unit]) -> dict[str, str]:
    entries: list[Entry] = []
    for unit in units:
        entries += registers.in_summary(read_text(files, unit.output) or "", unit.id)
    return registers.add(files, planning.home, entries)[0]


def withdrawn(
    files: Files, planning: PlanningRoot, project: Project, undone: Sequence[Plan]
) -> dict[str, str]:
    """`files` still has the summaries. A decision stands if another plan has made it too."""

    def decisions(plans: Iterable[Plan]) -> list[Entry]:
        texts = (read_text(files, plan.summary_path) or "" for plan in plans)
        return [each for text in texts for each in registers.in_summary(text, "")]

    path, gone = find(files, planning.home, DECISIONS), decisions(undone)
    if not path or not gone:
        return {}
    others = (p for p in project.plans if p.progress is Progress.DONE and p not in undone)
    return {path: registers.with_undone(read_text(files, path) or "", gone, decisions(others))}


def heeded(files: Files, planning: PlanningRoot, project: Project, phase_id: str) -> dict[str, str]:
    """Once this phase's plans have been written with the overrides in mind."""
    overrides = inbox.active_overrides(files, planning.root)
    if not overrides:
        return {}
    planned = {
        phase.id
        for phase in project.phases
        if phase.in_milestone and phase.unfinished and not phase.closed_in_roadmap
    }
    path = path_of(files, planning.root, OVERRIDES)
    text = read_text(files, path) or ""
    decisions = []
    for item in overrides:
        heeded_by = dict.fromkeys([*item.heeded_by, phase_id])
        fields = {"Planned-for": " ".join(heeded_by)}
        if planned <= heeded_by.keys():
            # As a decision, it still reaches later phases.
            fields["Scope"] = "resolved"
            decisions.append(Entry("decision", item.text, scope=phase_id, by="human"))
        text = inbox.with_fields(text, item.id, fields)
    return {path: text} | registers.add(files, planning.home, decisions)[0]


def job_done(files: Files, planning: PlanningRoot, capture: str, now: datetime) -> dict[str, str]:
    items = inbox.read(files, planning.root, CAPTURES)
    if not any(item.id == capture and item.is_job for item in items):
        return {}
    path = path_of(files, planning.root, CAPTURES)
    fields = {"Status": "resolved", "Executed": now.isoformat(timespec="seconds")}
    return {path: inbox.with_fields(read_text(files, path) or "", capture, fields)}


def triaged(
    files: Files, planning: PlanningRoot, verdicts: Mapping[str, tuple[str, str]], now: datetime
) -> dict[str, str]:
    """A capture that changes the plans becomes an override."""
    captures, overrides = (path_of(files, planning.root, name) for name in (CAPTURES, OVERRIDES))
    texts: dict[str, str] = {}
    for item in inbox.read(files, planning.root, CAPTURES):
        if item.status != "pending" or item.id not in verdicts:
            continue
        kind, why = verdicts[item.id]
        stamp = now.isoformat(timespec="seconds")
        status = "triaged" if kind == "quick-task" else "resolved"
        fields = {
            "Status": status,
            "Classification": kind,
            "Rationale": why or "-",
            "Resolved": stamp,
        }
        before = texts.get(captures) or read_text(files, captures) or ""
        texts[captures] = inbox.with_fields(before, item.id, fields)
        if kind in ("inject", "replan"):
            text = texts.get(overrides) or read_text(files, overrides)
            texts[overrides] = inbox.with_override(text, f"{stamp} {item.id}", item.text, "none")
    return texts
