"""Bringing STATE.md up to date. Only the values of fields that it already has are changed."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from gsd_git.model import Phase, Project
from gsd_git.planning.dotplanning import names
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import one_line_value, rewrite_count, rewrite_value

_BARS = {"█": "░", "▰": "▱", "▓": "░", "■": "□"}
_BAR = re.compile(f"[{''.join(_BARS)}{''.join(_BARS.values())}]+")
_PHASE_NUMBER = re.compile(rf"(?i)(Phase\s+)?({names.PHASE_ID})(?: of (\d+))?")

_STATUS_WORDS = {"to plan": "planning", "to execute": "executing", "phases complete": "completed"}

BETWEEN_MILESTONES = {
    "Phase": "None",
    "Phase name": "None",
    "Plan": "Not started",
    "Status": "Awaiting next milestone",
}
Rewrite = Callable[[str], str]


@dataclass(frozen=True)
class Totals:
    """Counts over the current milestone."""

    total_phases: int
    completed_phases: int
    total_plans: int
    completed_plans: int

    @classmethod
    def of(cls, project: Project, current: Phase) -> "Totals":
        phases = [
            phase
            for phase in project.phases
            if (phase.in_milestone or not current.in_milestone)
            and not phase.backlog
            and names.order(phase.id)[:2] != ("", 0)
        ]
        done, total = (sum(phase.counts[side] for phase in phases) for side in (0, 1))
        complete = [
            phase
            for phase in phases
            if (phase.status not in ("unplanned", "planned", "in_progress"))
            or (phase.closed_in_roadmap and phase is not current)
        ]
        return cls(len(phases), len(complete), total, done)

    @property
    def percent(self) -> int:
        """The lower ratio, since phases that are not planned yet have no plans to count."""
        if not self.total_plans:
            return 0
        plans = self.completed_plans / self.total_plans
        return int(100 * min(plans, self.completed_phases / self.total_phases) + 0.5)


@dataclass(frozen=True)
class Activity:
    what: str
    stopped_at: str
    when: datetime


_ABOUT_ACTIVITY = re.compile(r"(?i)last[ _]|stopped[ _]at")


def is_behind(text: str, project: Project, phase: Phase) -> str | None:
    """How the position that it states differs from `phase`, which has unfinished plans."""
    document = Document(text)
    front = Frontmatter(document, "STATE.md")
    stated = _PHASE_NUMBER.match("".join(_values(document, front, "Current Phase")))
    if stated and names.key(stated[2]) != names.key(phase.id):
        # An earlier phase may still be waiting for its verification.
        named = (p for p in project.phases if names.key(p.id) == names.key(stated[2]))
        if not any(
            p.status != "complete" and names.order(p.id) < names.order(phase.id) for p in named
        ):
            return f"it is at phase {stated[2]}, but the next plans to run are in phase {phase.id}"
    elif stated and (plan := _find_field(document, front, "Plan")):
        counts, (done, total) = re.match(r"(\d{1,6}) of (\d{1,6})", plan[1]["value"]), phase.counts
        if counts and (int(counts[2]) != total or int(counts[1]) not in (done, done + 1)):
            return f"it is at plan {counts[0]}, but {done} of {total} have summaries"
    return None


def patch_state(
    text: str, project: Project, phase: Phase, name: str, last: Activity | None
) -> tuple[str, list[str]]:
    """`name` is the phase's name for people. With no activity, only the position changes."""
    document = Document(text)
    front = Frontmatter(document, "STATE.md")
    totals = Totals.of(project, phase)
    done, total = phase.counts
    current_plan = min(done + 1, total)
    now = last.when if last else datetime.now(UTC)
    today = now.date().isoformat()
    stamp = now.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    activity, stopped_at = (last.what, last.stopped_at) if last else ("", "")
    status = f"Executing Phase {phase.id}" if done else "Ready to execute"
    if done == total:
        status = "Phase complete — ready for verification"
    number = names.key(phase.id) if phase.id.isdigit() else phase.id

    def is_this_phase(value: str) -> bool:
        match = _PHASE_NUMBER.match(value)
        return bool(match and names.key(match[2]) == names.key(phase.id)) or (
            names.key(value).startswith(names.key(phase.id) + "-")
        )

    def position(old: str) -> str:
        match = _PHASE_NUMBER.match(old)
        if is_this_phase(old):
            return old
        if match and match[3]:
            return f"{number} of {match[3]} ({name})"
        if match and match.end() == len(old):
            return phase.id
        return f"{match[1] or '' if match else ''}{number} — {name}"

    def plan_position(old: str) -> str:
        if old.isdigit():
            return str(current_plan)
        suffix = " in current phase" if " in current phase" in old else ""
        return f"{current_plan} of {total}{suffix}"

    def focus(old: str) -> str:
        names_other_phase = old.lower().startswith("phase ") and not is_this_phase(old)
        return f"Phase {number} — {name}" if names_other_phase else old

    def dated(old: str) -> str:
        return today if re.fullmatch(r"[\d-]{10}", old) else f"{today} — {activity}"

    moved = not any(is_this_phase(value) for value in _values(document, front, "Current Phase"))
    body: dict[str, Rewrite] = {
        "Phase": position,
        "Current Phase": position,
        "Current Phase Name": lambda old: name if moved else old,
        "Plan": plan_position,
        "Current Plan": plan_position,
        "Total Plans in Phase": lambda _: str(total),
        "Status": lambda _: status,
        "Last activity": dated,
        "Last Activity Description": lambda _: activity,
        "Progress": lambda old: _progress(old, totals),
        "Current focus": focus,
        "Last session": lambda old: stamp if re.match(r"[\d-]{10}T", old) else today,
        "Stopped at": lambda _: stopped_at,
    }
    found = [
        _set_field(document, front, label, rewrite)
        for label, rewrite in body.items()
        if last or not _ABOUT_ACTIVITY.match(label)
    ]

    moved = not is_this_phase(one_line_value(document, front.lines_of("current_phase")) or "")
    head: dict[str, Rewrite] = {
        "current_phase": lambda old: number if moved else old,
        "current_phase_name": lambda old: name if moved else old,
        "current_plan": plan_position,
        "status": lambda _: "verifying" if done == total else "executing",
        "stopped_at": lambda _: stopped_at,
        "last_updated": lambda _: stamp,
        "last_activity": dated,
        "last_activity_desc": lambda _: activity,
    }
    for key, rewrite in head.items():
        if last or not _ABOUT_ACTIVITY.match(key):
            found.append(rewrite_value(document, front.lines_of(key), rewrite))
    for key, count in {**vars(totals), "percent": totals.percent}.items():
        rewrite_count(document, front.lines_of("progress"), key, count)
    return document.text(), [] if any(found) else [
        "it has no position fields, so it was left alone"
    ]


def position_in(text: str) -> dict[str, str]:
    """In the form that `set_fields` takes."""
    document = Document(text)
    front = Frontmatter(document, "STATE.md")
    names_for = (
        (label, name) for label in BETWEEN_MILESTONES for name in (label, f"Current {label}")
    )
    found = ((label, _find_field(document, front, name)) for label, name in names_for)
    return {label: field[1]["value"] for label, field in found if field and field[1]["value"]}


def set_fields(text: str, values: Mapping[str, str]) -> str:
    """Phase, Plan, Status and the like, under whichever names this file has for them."""
    document = Document(text)
    front = Frontmatter(document, "STATE.md")
    for label, value in values.items():
        rewrite: Rewrite = partial(_fitting, label, value)
        for name in (label, f"Current {label}"):
            _set_field(document, front, name, rewrite)
        key = label.lower().replace(" ", "_")
        if label.startswith(("Phase", "Plan")):
            short = value.split()[0] if " " not in label and value[:1].isdigit() else value
            rewrite_value(document, front.lines_of(f"current_{key}"), partial(_fitting, "", short))
        else:
            word = next((word for sign, word in _STATUS_WORDS.items() if sign in value), value)
            rewrite_value(document, front.lines_of(key), partial(_fitting, "", word))
    return document.text()


def _fitting(label: str, value: str, old: str) -> str:
    """Keeps the form `2 of 5 (Export)` where a file has it."""
    before, after = _PHASE_NUMBER.match(old), re.match(r"(\S+) — (.*)", value)
    return (
        f"{after[1]} of {before[3]} ({after[2]})"
        if label == "Phase" and before and before[3] and after
        else value
    )


def _progress(old: str, totals: Totals) -> str:
    def bar(match: re.Match[str]) -> str:
        full, empty = next(pair for pair in _BARS.items() if match[0][0] in pair)
        filled = int(len(match[0]) * totals.percent / 100 + 0.5)
        return full * filled + empty * (len(match[0]) - filled)

    def ratio(match: re.Match[str]) -> str:
        if match[3].lower() == "plans":
            return f"{totals.completed_plans}{match[1]}{totals.total_plans}{match[2]}"
        return f"{totals.completed_phases}{match[1]}{totals.total_phases}{match[2]}"

    new = re.sub(r"\b\d{1,3}%", f"{totals.percent}%", _BAR.sub(bar, old, count=1), count=1)
    return re.sub(r"(?i)\b\d{1,9}(/| of )\d{1,9}( (plans|phases))", ratio, new)


def _find_field(
    document: Document, front: Frontmatter, label: str
) -> tuple[int, re.Match[str]] | None:
    """The field's line. Other sections may have a `Status:` of their own, which is not ours."""
    value = r"(?P<value>\S(?:.*\S)?|)\s*$"
    forms = (
        re.compile(rf"(?i)(?:[-*] )?\*\*{label}(?::\*\*|\*\*:) *{value}"),
        re.compile(rf"(?i)(?:[-*] )?{label}: *{value}"),
        re.compile(rf"(?i)\| *\**{label}\** *\| *(?P<value>[^|]*[^|\s]|) *\|\s*$"),
    )
    start = front.span.stop
    headings = [heading for heading in document.headings if heading.line >= start]
    wanted = r"(?i)\W*(current (position|status|state)|session|project reference)"
    sections = [heading.body for heading in headings if re.match(wanted, heading.text)]
    first_section = next((h.line for h in headings if h.level > 1), len(document.lines))
    sections.sort(key=lambda body: "position" not in document.lines[body.start - 1].lower())
    sections.append(range(start, first_section if sections else len(document.lines)))
    for section in sections:
        for form in forms:
            if found := next(document.matches(form, section), None):
                return found
    for heading in (heading for heading in headings if heading.text.lower() == label.lower()):
        filled = list(document.matches(re.compile(r"(?P<value>\S.*\S|\S)"), heading.body))
        if len(filled) == 1 and label.startswith("Current P"):
            return filled[0]
    return None


def _values(document: Document, front: Frontmatter, label: str) -> list[str]:
    found = _find_field(document, front, label) or _find_field(document, front, "Phase")
    return [found[1]["value"]] if found else []


def _set_field(document: Document, front: Frontmatter, label: str, rewrite: Rewrite) -> bool:
    found = _find_field(document, front, label)
    if found is None:
        return False
    number, match = found
    value = rewrite(match["value"])
    if match.string.startswith("|") and value != match["value"]:
        value = value.replace("|", "/")
    gap = " " if value and match.string[match.start("value") - 1 :] in (":", "*") else ""
    document.replace(number, match, "value", gap + value)
    return True
