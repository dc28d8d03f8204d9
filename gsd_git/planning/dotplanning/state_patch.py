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
        done = sum(phase.counts[0] for phase in phases)
        total = sum(phase.counts[1] for phase in phases)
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

    @property
    def day(self) -> str:
        return self.when.date().isoformat()

    @property
    def stamp(self) -> str:
        return self.when.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def dated(self, old: str) -> str:
        """Only the day, if that is all that `old` has."""
        return self.day if re.fullmatch(r"[\d-]{10}", old) else f"{self.day} — {self.what}"


def is_behind(text: str, project: Project, phase: Phase) -> str | None:
    """How the position that it states differs from `phase`, which has unfinished plans."""
    document = Document(text)
    front = Frontmatter(document, "STATE.md")
    stated = _PHASE_NUMBER.match(_stated_phase(document, front))
    if stated is None:
        return None
    if names.key(stated[2]) != names.key(phase.id):
        named = [other for other in project.phases if names.key(other.id) == names.key(stated[2])]
        earlier = [other for other in named if names.order(other.id) < names.order(phase.id)]
        # An earlier phase may still be waiting for its verification.
        if all(other.status == "complete" for other in earlier):
            return f"it is at phase {stated[2]}, but the next plans to run are in phase {phase.id}"
    elif plan := _find_field(document, front, "Plan"):
        counts = re.match(r"(\d{1,6}) of (\d{1,6})", plan[1]["value"])
        done, total = phase.counts
        if counts and (int(counts[2]) != total or int(counts[1]) not in (done, done + 1)):
            return f"it is at plan {counts[0]}, but {done} of {total} have summaries"
    return None


class _Position:
    """A phase and its next plan, worded like the values that they replace."""

    def __init__(self, phase: Phase, name: str) -> None:
        self.id = phase.id
        self.number = names.key(phase.id) if phase.id.isdigit() else phase.id
        self.name = name
        self.done, self.total = phase.counts

    @property
    def status(self) -> str:
        if self.done == self.total:
            return "Phase complete — ready for verification"
        return f"Executing Phase {self.id}" if self.done else "Ready to execute"

    def is_named_by(self, value: str) -> bool:
        match = _PHASE_NUMBER.match(value)
        if match and names.key(match[2]) == names.key(self.id):
            return True
        return names.key(value).startswith(names.key(self.id) + "-")

    def phase(self, old: str) -> str:
        if self.is_named_by(old):
            return old
        match = _PHASE_NUMBER.match(old)
        if match is None:
            return f"{self.number} — {self.name}"
        if match[3]:
            return f"{self.number} of {match[3]} ({self.name})"
        if match.end() == len(old):
            return self.id
        return f"{match[1] or ''}{self.number} — {self.name}"

    def plan(self, old: str) -> str:
        current = min(self.done + 1, self.total)
        if old.isdigit():
            return str(current)
        suffix = " in current phase" if " in current phase" in old else ""
        return f"{current} of {self.total}{suffix}"

    def focus(self, old: str) -> str:
        names_other_phase = old.lower().startswith("phase ") and not self.is_named_by(old)
        return f"Phase {self.number} — {self.name}" if names_other_phase else old


def patch_state(
    text: str, project: Project, phase: Phase, name: str, last: Activity | None
) -> tuple[str, list[str]]:
    """`name` is the phase's name for people. With no activity, only the position changes."""
    document = Document(text)
    front = Frontmatter(document, "STATE.md")
    totals = Totals.of(project, phase)
    position = _Position(phase, name)
    in_body = _patch_body(document, front, position, totals, last)
    in_frontmatter = _patch_frontmatter(document, front, position, last)
    for key, count in {**vars(totals), "percent": totals.percent}.items():
        rewrite_count(document, front.lines_of("progress"), key, count)
    if in_body or in_frontmatter:
        return document.text(), []
    return document.text(), ["it has no position fields, so it was left alone"]


def _patch_body(
    document: Document,
    front: Frontmatter,
    position: _Position,
    totals: Totals,
    last: Activity | None,
) -> bool:
    """False if it has none of the fields."""
    moved = not position.is_named_by(_stated_phase(document, front))
    rewrites: dict[str, Rewrite] = {
        "Phase": position.phase,
        "Current Phase": position.phase,
        "Current Phase Name": lambda old: position.name if moved else old,
        "Plan": position.plan,
        "Current Plan": position.plan,
        "Total Plans in Phase": lambda _: str(position.total),
        "Status": lambda _: position.status,
        "Progress": lambda old: _progress(old, totals),
        "Current focus": position.focus,
    }
    if last:
        rewrites |= {
            "Last activity": last.dated,
            "Last Activity Description": lambda _: last.what,
            "Last session": lambda old: last.stamp if re.match(r"[\d-]{10}T", old) else last.day,
            "Stopped at": lambda _: last.stopped_at,
        }
    found = [_set_field(document, front, label, rewrite) for label, rewrite in rewrites.items()]
    return any(found)


def _patch_frontmatter(
    document: Document, front: Frontmatter, position: _Position, last: Activity | None
) -> bool:
    """False if it has none of the keys."""
    stated = one_line_value(document, front.lines_of("current_phase"))
    moved = not position.is_named_by(stated or "")
    rewrites: dict[str, Rewrite] = {
        "current_phase": lambda old: position.number if moved else old,
        "current_phase_name": lambda old: position.name if moved else old,
        "current_plan": position.plan,
        "status": lambda _: "verifying" if position.done == position.total else "executing",
    }
    if last:
        rewrites |= {
            "stopped_at": lambda _: last.stopped_at,
            "last_updated": lambda _: last.stamp,
            "last_activity": last.dated,
            "last_activity_desc": lambda _: last.what,
        }
    found = [rewrite_value(document, front.lines_of(key), rewrites[key]) for key in rewrites]
    return any(found)


def position_in(text: str) -> dict[str, str]:
    """In the form that `set_fields` takes."""
    document = Document(text)
    front = Frontmatter(document, "STATE.md")
    values = {}
    for label in BETWEEN_MILESTONES:
        for name in (label, f"Current {label}"):
            found = _find_field(document, front, name)
            if found and found[1]["value"]:
                values[label] = found[1]["value"]
    return values


def set_fields(text: str, values: Mapping[str, str]) -> str:
    """Phase, Plan, Status and the like, under whichever names this file has for them."""
    document = Document(text)
    front = Frontmatter(document, "STATE.md")
    for label, value in values.items():
        rewrite = partial(_phase_like, value) if label == "Phase" else _always(value)
        for name in (label, f"Current {label}"):
            _set_field(document, front, name, rewrite)
        key, short = _as_key(label, value)
        rewrite_value(document, front.lines_of(key), _always(short))
    return document.text()


def _always(value: str) -> Rewrite:
    return lambda _: value


def _as_key(label: str, value: str) -> tuple[str, str]:
    """The frontmatter's key for a field, and its value there, which is only a number or a word."""
    key = label.lower().replace(" ", "_")
    if label.startswith(("Phase", "Plan")):
        is_numbered = " " not in label and value[:1].isdigit()
        return f"current_{key}", value.split()[0] if is_numbered else value
    return key, next((word for sign, word in _STATUS_WORDS.items() if sign in value), value)


def _phase_like(value: str, old: str) -> str:
    """Keeps the form `2 of 5 (Export)` where a file has it."""
    before = _PHASE_NUMBER.match(old)
    after = re.match(r"(\S+) — (.*)", value)
    if before and before[3] and after:
        return f"{after[1]} of {before[3]} ({after[2]})"
    return value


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
    # The phase or plan may also be the only line under a heading of its own.
    for heading in headings:
        if label.startswith("Current P") and heading.text.lower() == label.lower():
            filled = list(document.matches(re.compile(r"(?P<value>\S.*\S|\S)"), heading.body))
            if len(filled) == 1:
                return filled[0]
    return None


def _stated_phase(document: Document, front: Frontmatter) -> str:
    found = _find_field(document, front, "Current Phase") or _find_field(document, front, "Phase")
    return found[1]["value"] if found else ""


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
