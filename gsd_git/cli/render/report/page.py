"""What the page says, section by section."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from gsd_git.cli.render.report import figures
from gsd_git.cli.render.report.markup import Child, chip, table, tag
from gsd_git.cli.render.status import phase_states
from gsd_git.model import Phase, Plan, Requirement
from gsd_git.reports.graph import nodes_of
from gsd_git.reports.history import RunHistory, UnitHistory
from gsd_git.reports.project_status import ProjectStatus
from gsd_git.run.plan_status import PlanStatus
from gsd_git.store.evidence import Evidence
from gsd_git.wording import clock, counted, dollars

# How a page of ours begins. Only such a file is ever written over.
OPENING = '<!doctype html>\n<html lang="en"><head><meta name="generator" content="git gsd">'
_MOST_RUNS = 30


@dataclass
class Page:
    name: str
    status: ProjectStatus
    # One for each of its phases.
    titles: Sequence[str]
    requirements: Sequence[Requirement]
    # By the path of the plan.
    tickets: Mapping[str, str]
    evidence: Mapping[str, Evidence]
    closed_at: datetime | None = None
    runs: Sequence[RunHistory] = ()
    # One for each archived milestone, the newest first.
    archived: list["Page"] = field(default_factory=list)

    def html(self) -> str:
        where = f"On {self.status.context.target}, " if self.status.context else ""
        return document(self.name, where, self.sections())

    def sections(self) -> dict[str, list[Child]]:
        sections: dict[str, list[Child]] = {
            "Progress": self._progress(),
            "Open": [self._open()],
            "Plans": self._graphs(),
            "Checks": [self._checks()],
            "Runs": self._timelines(),
            "Cost": [self._costs()],
            "Requirements": [self._requirements()],
            "Tickets": [self._tickets()],
        }
        if self.archived:
            sections["Shipped"] = [
                page._as_shipped(is_unfolded=page is self.archived[0] and not self._plans)
                for page in self.archived
            ]
        return sections

    @property
    def _plans(self) -> list[PlanStatus]:
        return [each for _, plans in self.status.phases for each in plans]

    @property
    def _phases(self) -> list[tuple[Phase, list[PlanStatus]]]:
        pairs = zip(self.status.phases, self.titles, strict=True)
        return [(replace(phase, name=title), found) for (phase, found), title in pairs]

    def _progress(self) -> list[Child]:
        status = self.status
        done, total = status.counts
        rows = (
            (phase.id, phase.name, chip(state), meter(*phase.counts) if plans else None)
            for (phase, plans), state in zip(self._phases, phase_states(status), strict=True)
        )
        blocked = (
            tag("li", f"{each.plan.id} ", chip(each.status), f" {each.reason}")
            for each in status.blocked
        )
        problems = (tag("li", chip("problem"), f" {problem}") for problem in status.problems)
        return [
            tag("p.lead", f"{done} of {counted(total, 'plan')} done"),
            table(("Phase", "Name", "Status", "Plans"), rows, empty="There are no phases yet."),
            tag("ul", *blocked, *problems),
            tag("p", "Next: ", tag("code", status.next)) if status.next else None,
        ]

    def _open(self) -> Element:
        rows = (
            (
                item.kind,
                item.phase,
                item.text,
                chip("shipped")
                if item.is_shipped
                else chip("blocking")
                if item.is_blocking
                else None,
                item.path.rpartition("/")[2],
            )
            for item in self.status.open
        )
        return table(("Kind", "Phase", "What", "", "File"), rows, empty="Nothing is open.")

    def _as_shipped(self, *, is_unfolded: bool) -> Element:
        parts = (*self._progress(), *self._graphs(), self._checks(), self._requirements())
        heading = tag("summary", f"Milestone {self.name}")
        return tag("details", heading, *parts, self._tickets(), open="open" if is_unfolded else "")

    def _graphs(self) -> list[Child]:
        every = zip(self._phases, phase_states(self.status), strict=True)
        planned = [((phase, plans), state) for (phase, plans), state in every if plans]
        if not planned:
            return [tag("p.quiet", "There are no plans yet.")]
        (last, _), _ = planned[-1]
        return [
            tag(
                "details",
                tag("summary", phase.heading_as(state)),
                figures.graph(nodes_of(plans)),
                open="open" if phase.unfinished or phase.id == last.id else "",
            )
            for (phase, plans), state in planned
        ]

    def _checks(self) -> Element:
        rows: list[Sequence[Child]] = []
        for status in self._plans:
            evidence = self.evidence.get(status.plan.path, Evidence())
            id = status.plan.id
            for gate in evidence.gates:
                rows.append((id, gate.name, tag("code", gate.command), gate.verdict))
            rows += [(id, "note", remark, None) for remark in evidence.remarks]
        header = ("Plan", "Gate", "What", "Result")
        return table(header, rows, empty="No landing has a check on record.")

    def _timelines(self) -> list[Child]:
        runs = [run for run in reversed(self.runs) if run.units]
        if not runs:
            return [tag("p.quiet", "No run is on record in this clone.")]
        parts: list[Child] = [figures.timeline(run) for run in runs[:_MOST_RUNS]]
        if earlier := runs[_MOST_RUNS:]:
            parts.append(tag("p.quiet", f"And {counted(len(earlier), 'earlier run')}."))
        return parts

    def _labels(self, run: RunHistory) -> dict[str, str]:
        """By a plan's id. If milestones share it, the first to close after the run began has it."""
        began = datetime.fromisoformat(run.started).astimezone()
        later = [page for page in self.archived if page.closed_at and page.closed_at >= began]
        return {
            plan.id: f"Phase {'' if page is self else page.name + '/'}{phase.id}"
            for page in (*self.archived, self, *later)
            for phase, _ in page.status.phases
            for plan in phase.plans
        }

    def _costs(self) -> Element:
        groups: dict[str, list[UnitHistory]] = {}
        for run in self.runs:
            labels = self._labels(run)
            for unit in run.units:
                if unit.seconds is not None:
                    groups.setdefault(labels.get(unit.id, "Other work"), []).append(unit)
        units = [unit for members in groups.values() for unit in members]
        if units:
            groups["Total"] = units
        rows = (_cost_row(label, members) for label, members in groups.items())
        header = ("For", "Agent runs", "Time", "Tokens", "Cost")
        silent = sum(unit.cost_usd is None for unit in units)
        note = f"{silent} of {len(units)} reported no cost, so the real one is higher."
        return tag(
            "div",
            table(header, rows, empty="No agent has run in this clone."),
            tag("p.quiet", note) if 0 < silent < len(units) else None,
        )

    def _requirements(self) -> Element:
        citing: dict[str, list[str]] = {}
        for status in self._plans:
            for id in status.plan.requirements:
                citing.setdefault(id.lower(), []).append(status.plan.id)
        rows = (
            (
                each.id,
                each.text,
                chip("met" if each.is_met else "open"),
                each.phase,
                _ids(id for name in sorted(each.names) for id in citing.get(name, ())),
            )
            for each in self.requirements
        )
        header = ("Id", "Requirement", "Status", "Phase", "Plans")
        return table(header, rows, empty="REQUIREMENTS.md has none with an id and a status.")

    def _tickets(self) -> Element:
        by_ticket: dict[str, list[Plan]] = {
            phase.ticket: [] for phase, _ in self.status.phases if phase.ticket
        }
        for status in self._plans:
            if ticket := self.tickets.get(status.plan.path):
                by_ticket.setdefault(ticket, []).append(status.plan)
        rows = (
            (
                ticket,
                _ids(plan.id for plan in plans),
                meter(sum(plan.finished for plan in plans), len(plans)) if plans else None,
            )
            for ticket, plans in by_ticket.items()
        )
        return table(("Ticket", "Plans", "Done"), rows, empty="No phase or plan has a ticket.")


def document(title: str, where: str, sections: Mapping[str, Sequence[Child]]) -> str:
    policy = {
        "http-equiv": "Content-Security-Policy",
        "content": "default-src 'none'; style-src 'unsafe-inline'",
    }
    head = tag(
        "head",
        tag("meta", name="generator", content="git gsd"),
        tag("meta", charset="utf-8"),
        tag("meta", **policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Path(__file__).with_name("page.css").read_text()),
    )
    links = tag("nav", *(tag("a", name, href=f"#{name.lower()}") for name in sections))
    body = tag(
        "body",
        tag("h1", title),
        tag("p.quiet", where, f"as of {datetime.now():%F %H:%M}"),
        links,
    )
    for name, parts in sections.items():
        body.append(tag("section", tag("h2", name), *parts, id=name.lower()))
    page = tag("html", head, body, lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _cost_row(label: str, units: Sequence[UnitHistory]) -> tuple[str, ...]:
    tokens = [unit.tokens for unit in units if unit.tokens is not None]
    costs = [unit.cost_usd for unit in units if unit.cost_usd is not None]
    return (
        label,
        str(len(units)),
        clock(sum(unit.seconds or 0 for unit in units)),
        f"{sum(tokens):,}" if tokens else "not reported",
        dollars(sum(costs)) if costs else "not reported",
    )


def _ids(ids: Iterable[str]) -> Element:
    return tag("span", *(part for id in ids for part in (tag("span.id", id), " ")))


def meter(done: int, total: int) -> Element:
    return tag("span.meter", tag("progress", value=done, max=total or 1), f" {done}/{total}")
