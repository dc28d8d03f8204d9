"""What a landing adds to the project's memory, in either layout. Doing it twice changes nothing."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from gsd_git.model import Plan, Project
from gsd_git.planning.files import Files, find, path_of, read_text
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.memory import inbox, registers
from gsd_git.planning.memory.inbox import CAPTURES, OVERRIDES
from gsd_git.planning.memory.registers import DECISIONS, KNOWLEDGE, Entry

_SUMMARISING = ("quick", "debugger", "slice-summarizer", "milestone-summarizer")


def memory_paths(files: Files, planning: PlanningRoot) -> list[str]:
    found = [find(files, planning.home, name) for name in (DECISIONS, KNOWLEDGE)]
    return list(
        filter(None, found + [find(files, planning.root, n) for n in (OVERRIDES, CAPTURES)])
    )


def learn(
    files: Files,
    planning: PlanningRoot,
    landed: Sequence[Plan],
    now: datetime,
    load: Callable[[], Project],
) -> dict[str, str]:
    texts: dict[str, str] = {}
    entries: list[Entry] = []
    for plan in landed:
        role_work = plan.role_work
        if not role_work or role_work.role in _SUMMARISING:
            entries += registers.in_summary(read_text(files, plan.summary_path) or "", plan.id)
        if role_work and role_work.role in ("planner", "replanner"):
            path = path_of(files, planning.root, OVERRIDES)
            for item in inbox.active_overrides(files, planning.root):
                heeded = dict.fromkeys([*item.heeded_by, plan.phase])
                planned = (
                    p
                    for p in load().phases
                    if p.in_milestone and p.unfinished and not p.closed_in_roadmap
                )
                fields = {"Planned-for": " ".join(heeded)}
                if all(phase.id in heeded for phase in planned):
                    # As a decision, it still reaches later phases.
                    fields["Scope"] = "resolved"
                    entries.append(Entry("decision", item.text, scope=plan.phase, by="human"))
                texts[path] = inbox.with_fields(
                    texts.get(path) or read_text(files, path) or "", item.id, fields
                )
        elif role_work and role_work.role == "triager":
            verdicts = inbox.verdicts_in(read_text(files, role_work.output) or "")
            asked = {id: said for id, said in verdicts.items() if id in role_work.values["request"]}
            texts |= triaged(files, planning, asked, now)
        elif role_work and (id := role_work.values.get("capture")):
            path = path_of(files, planning.root, CAPTURES)
            if any(
                item.id == id and item.is_job for item in inbox.read(files, planning.root, CAPTURES)
            ):
                done = {"Status": "resolved", "Executed": now.isoformat(timespec="seconds")}
                texts[path] = inbox.with_fields(read_text(files, path) or "", id, done)
    return texts | registers.add(files, planning.home, entries)[0]


def triaged(
    files: Files, planning: PlanningRoot, verdicts: Mapping[str, tuple[str, str]], now: datetime
) -> dict[str, str]:
    """A capture that changes the plans becomes an override."""
    captures, overrides = (path_of(files, planning.root, name) for name in (CAPTURES, OVERRIDES))
    texts: dict[str, str] = {}
    for item in inbox.read(files, planning.root, CAPTURES):
        if item.status != "pending" or item.id not in verdicts:
            continue
        (kind, why), stamp = verdicts[item.id], now.isoformat(timespec="seconds")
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
