"""Bringing STATE.md into line. Only the values of fields that it already has are changed."""

import re
from collections.abc import Sequence
from datetime import UTC

from gsd_git.model import Phase
from gsd_git.patterns import regex
from gsd_git.planning.derivation import Derived, Findings, Occasion, Totals
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.state_fields import (
    PHASE_NUMBER,
    Rewrite,
    find_field,
    set_field,
    stated_phase,
)
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import one_line_value, rewrite_count, rewrite_value

_BARS = {"█": "░", "▰": "▱", "▓": "░", "■": "□"}
_BAR = regex(f"[{''.join(_BARS)}{''.join(_BARS.values())}]+")
_PLAN = regex(r"(\d{1,6}) of (\d{1,6})")
# For each status of the phase in hand: what the body says, what the frontmatter says, and words of
# a person's own that cannot be true.
_STATUSES = {
    "unplanned": ("Ready to plan", "planning", "ready to execute|executing|all phases"),
    "planned": ("Ready to execute", "executing", "ready to plan|phase complete|all phases"),
    "in_progress": ("Executing Phase {}", "executing", "ready to plan|phase complete|all phases"),
    "executed": ("Phase complete — ready for verification", "verifying", "ready to|executing"),
    "gaps_found": ("Verification found gaps", "verifying", "ready to execute|executing|complete"),
    "human_needed": ("Waiting for verification by a person", "verifying", "ready to|executing"),
    "verified": ("Verified, and waiting for its audits", "verifying", "ready to|executing"),
    "complete": (
        "All phases complete",
        "completed",
        "ready to (plan|execute)|executing|in progress",
    ),
}


class State:
    def __init__(self, text: str) -> None:
        self.document = Document(text)
        self._front = Frontmatter(self.document, "STATE.md")

    def _stated_in_front(self) -> str:
        return one_line_value(self.document, self._front.lines_of("current_phase")) or ""

    def phase_among(self, phases: Sequence[Phase]) -> Phase | None:
        """The one that it says is in hand."""
        stated = stated_phase(self.document, self._front) or self._stated_in_front()
        return next((phase for phase in phases if _is_named(phase, stated)), None)

    def patch(
        self,
        derived: Derived,
        phases: Sequence[Phase],
        name: str,
        occasion: Occasion | None,
        findings: Findings,
    ) -> None:
        """`name` is that of the phase in hand, or the last. With no occasion, true words stay."""
        position = _Position(derived.position, name)
        before = self.document.text()
        untruth = self._untruth(derived.position)
        if occasion or untruth:
            has_fields = self._set_position(position)
            if occasion and (occasion.what or self.document.text() != before):
                has_fields |= self._set_activity(occasion)
            if not has_fields:
                findings.left.append("it has no position fields, so it was left alone")
            findings.corrected += [untruth] if untruth else []
        before = self.document.text()
        if not derived.position and not self.phase_among(phases):
            last = _Position(phases[-1], name)
            self._set(
                {"Phase": lambda old: last.as_phase(old) if PHASE_NUMBER.match(old) else old}, {}
            )
        ended = None if derived.position else self.phase_among(phases)
        if ended and ended.plans and not ended.unfinished:
            count = "{} of {}".format(*ended.counts)
            self._set({"Plan": lambda old: _PLAN.sub(count, old, 1)}, {})
        self._set_totals(derived.totals, phases)
        if self.document.text() != before:
            findings.corrected.append("its counts of phases and plans are out of date")

    def _value(self, label: str) -> str:
        found = find_field(self.document, self._front, label)
        return found[1]["value"] if found else ""

    def _untruth(self, phase: Phase | None) -> str | None:
        for stated in (stated_phase(self.document, self._front), self._stated_in_front()):
            number = PHASE_NUMBER.match(stated)
            if phase and number and not _is_named(phase, stated):
                return f"it is at phase {number[2]}, but the work is at phase {phase.id}"
        counts = _PLAN.match(self._value("Plan"))
        if phase and counts and phase.plans:
            done, total = phase.counts
            if int(counts[2]) != total or int(counts[1]) not in (done, done + 1):
                return f"it is at plan {counts[0]}, but {done} of {total} have summaries"
        status, said = phase.status if phase else "complete", self._value("Status")
        if re.match(rf"(?i)\W*(?:{_STATUSES[status][2]})", said):
            what = f"phase {phase.id} is {status.replace('_', ' ')}" if phase else "all is complete"
            return f'it says "{said}", but {what}'
        return None

    def _set(self, body: dict[str, Rewrite], front: dict[str, Rewrite]) -> bool:
        """False if it has none of the fields."""
        document = self.document
        found = [set_field(document, self._front, label, each) for label, each in body.items()]
        found += [rewrite_value(document, self._front.lines_of(key), front[key]) for key in front]
        return any(found)

    def _set_position(self, position: "_Position") -> bool:
        phase = position.phase
        sentence, word, _ = _STATUSES[phase.status if phase else "complete"]
        body: dict[str, Rewrite] = {"Status": lambda _: sentence.format(phase and phase.id)}
        front: dict[str, Rewrite] = {"status": lambda _: word}
        if phase:
            moved = not _is_named(phase, stated_phase(self.document, self._front))
            moved_in_front = not _is_named(phase, self._stated_in_front())
            body |= dict.fromkeys(("Phase", "Current Phase"), position.as_phase)
            body |= dict.fromkeys(("Plan", "Current Plan"), position.as_plan)
            labels = ("Phase name", "Current Phase Name")
            body |= dict.fromkeys(labels, lambda old: position.name if moved else old)
            body["Total Plans in Phase"] = lambda _: str(phase.counts[1])
            body["Current focus"] = position.as_focus
            front |= {
                "current_phase": lambda old: position.number if moved_in_front else old,
                "current_phase_name": lambda old: position.name if moved_in_front else old,
                "current_plan": position.as_plan,
            }
        return self._set(body, front)

    def _set_activity(self, occasion: Occasion) -> bool:
        day, what = occasion.when.date().isoformat(), occasion.what
        moment = occasion.when.astimezone(UTC).isoformat(timespec="milliseconds")
        moment = moment.replace("+00:00", "Z")

        def dated(old: str) -> str:
            return f"{day} — {what}" if what and not re.fullmatch(r"[\d-]{10}", old) else day

        body: dict[str, Rewrite] = {"Last activity": dated}
        front: dict[str, Rewrite] = {"last_activity": dated}
        if what:
            body |= {
                "Last Activity Description": lambda _: what,
                "Last session": lambda old: moment if re.match(r"[\d-]{10}T", old) else day,
                "Stopped at": lambda _: occasion.stopped_at,
            }
            front |= {
                "stopped_at": lambda _: occasion.stopped_at,
                "last_updated": lambda _: moment,
                "last_activity_desc": lambda _: what,
            }
        return self._set(body, front)

    def _set_totals(self, totals: Totals, phases: Sequence[Phase]) -> None:
        body: dict[str, Rewrite] = {"Progress": lambda old: _progress(old, totals)}
        body |= dict.fromkeys(("Phase", "Current Phase"), lambda old: _with_total(old, phases))
        self._set(body, {})
        for key, count in {**totals._asdict(), "percent": totals.percent}.items():
            rewrite_count(self.document, self._front.lines_of("progress"), key, count)


def _is_named(phase: Phase, value: str) -> bool:
    match = PHASE_NUMBER.match(value)
    if match and names.key(match[2]) == names.key(phase.id):
        return True
    return names.key(value).startswith(names.key(phase.id) + "-")


class _Position:
    """A phase and its next plan, worded like the values that they replace."""

    def __init__(self, phase: Phase | None, name: str) -> None:
        self.phase = phase
        self.name = name
        id = phase.id if phase else ""
        self.number = names.key(id) if id.isdigit() else id

    def as_phase(self, old: str) -> str:
        if not self.phase or _is_named(self.phase, old):
            return old
        match = PHASE_NUMBER.match(old)
        if match is None:
            return f"{self.number} — {self.name}"
        if match[3]:
            return f"{self.number} of {match[3]} ({self.name})"
        if match.end() == len(old):
            return self.phase.id if old.startswith("0") else self.number
        return f"{match[1] or ''}{self.number} — {self.name}"

    def as_plan(self, old: str) -> str:
        done, total = self.phase.counts if self.phase else (0, 0)
        if not total:
            return "Not started"
        current = min(done + 1, total)
        if old.isdigit():
            return str(current)
        suffix = " in current phase" if " in current phase" in old else ""
        return f"{current} of {total}{suffix}"

    def as_focus(self, old: str) -> str:
        is_other = (
            self.phase and old.lower().startswith("phase ") and not _is_named(self.phase, old)
        )
        return f"Phase {self.number} — {self.name}" if is_other else old


def _with_total(old: str, phases: Sequence[Phase]) -> str:
    """In `3 of 5`, people count the milestone's phases, or give the number of its last."""
    match = PHASE_NUMBER.match(old)
    if not match or not match[3]:
        return old
    last = max(names.order(phase.id)[1] for phase in phases)
    if int(match[3]) in (last, len(phases)) and int(match[3]) >= names.order(match[2])[1]:
        return old
    return f"{old[: match.start(3)]}{last}{old[match.end(3) :]}"


def _progress(old: str, totals: Totals) -> str:
    if len(_BAR.findall(old)) > 1:
        return old  # It is of several milestones, and which is ours cannot be told.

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
