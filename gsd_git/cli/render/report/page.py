"""What the page says, section by section."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from gsd_git.cli.render.report import figures
from gsd_git.cli.render.report.markup import Child, chip, table, tag
from gsd_git.model import Phase, Requirement
from gsd_git.reports.graph import nodes_of
from gsd_git.reports.history import RunHistory
from gsd_git.reports.project_status import ProjectStatus
from gsd_git.run.plan_status import PlanStatus
from gsd_git.wording import clock, counted, dollars

# How a page of ours begins. Only such a file is ever written over.
OPENING = '<!doctype html>\n<html lang="en"><head><meta name="generator" content="git gsd">'
_MOST_RUNS = 30


@dataclass
class Page:
    name: str
    project_status: ProjectStatus
    # One for each of its phases.
    titles: Sequence[str]
    requirements: Sequence[Requirement]
    # By the path of the plan.
    tickets: Mapping[str, str]
    runs: Sequence[RunHistory]

    def html(self) -> str:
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
            tag("title", self.name),
            tag("style", Path(__file__).with_name("page.css").read_text()),
        )
        sections: dict[str, list[Child]] = {
            "Progress": self._progress(),
            "Plans": self._graphs(),
            "Runs": self._timelines(),
            "Cost": [self._costs()],
            "Requirements": [self._requirements()],
            "Tickets": [self._tickets()],
        }
        links = tag("nav", *(tag("a", name, href=f"#{name.lower()}") for name in sections))
        where = f"On {self.project_status.context.target}, " if self.project_status.context else ""
        body = tag(
            "body",
            tag("h1", self.name),
            tag("p.quiet", where, f"as of {datetime.now():%F %H:%M}"),
            links,
            *(tag("section", tag("h2", n), *parts, id=n.lower()) for n, parts in sections.items()),
        )
        page = tag("html", head, body, lang="en")
        return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"

    @property
    def _standings(self) -> list[PlanStatus]:
        return [plan_status for _, found in self.project_status.phases for plan_status in found]

    @property
    def _phases(self) -> list[tuple[Phase, list[PlanStatus]]]:
        pairs = zip(self.project_status.phases, self.titles, strict=True)
        return [(replace(phase, name=title), found) for (phase, found), title in pairs]

    def _progress(self) -> list[Child]:
        project_status, (done, total) = self.project_status, self.project_status.counts
        rows = (
            (p.id, p.name, chip(p.status), _meter(*p.counts) if p.plans else None)
            for p, _ in self._phases
        )
        blocked = (
            tag("li", f"{s.plan.id} ", chip(s.status), f" {s.reason}")
            for s in project_status.blocked
        )
        problems = (
            tag("li", chip("problem"), f" {problem}") for problem in project_status.problems
        )
        return [
            tag("p.lead", f"{done} of {counted(total, 'plan')} done"),
            table(("Phase", "Name", "Status", "Plans"), rows, empty="There are no phases yet."),
            tag("ul", *blocked, *problems),
            tag("p", "Next: ", tag("code", project_status.next)) if project_status.next else None,
        ]

    def _graphs(self) -> list[Child]:
        last = next(
            (phase.id for phase, found in reversed(self.project_status.phases) if found), None
        )
        graphs: list[Child] = [
            tag(
                "details",
                tag("summary", phase.heading),
                figures.graph(nodes_of(found)),
                open="open" * (bool(phase.unfinished) or phase.id == last),
            )
            for phase, found in self._phases
            if found
        ]
        return graphs or [tag("p.quiet", "There are no plans yet.")]

    def _timelines(self) -> list[Child]:
        runs = [run for run in reversed(self.runs) if run.units]
        note = f"And {counted(len(runs) - _MOST_RUNS, 'earlier run')}." * (len(runs) > _MOST_RUNS)
        note = note if runs else "No run is on record in this clone."
        return [*map(figures.timeline, runs[:_MOST_RUNS]), tag("p.quiet", note) if note else None]

    def _costs(self) -> Element:
        phases = {
            p.id: f"Phase {phase.id}"
            for phase, _ in self.project_status.phases
            for p in phase.plans
        }
        sums: dict[str, Counter[str]] = {}
        units = [unit for run in self.runs for unit in run.units if unit.seconds is not None]
        for unit in units:
            facts = {"seconds": unit.seconds, "tokens": unit.tokens, "cost": unit.cost_usd}
            for name in (phases.get(unit.id, "Other work"), "Total"):
                known = {key: value for key, value in facts.items() if value is not None}
                sums.setdefault(name, Counter()).update({"runs": 1, **known})
        rows = (
            (
                name,
                str(of["runs"]),
                clock(of["seconds"]),
                f"{of['tokens']:,}" if "tokens" in of else "not reported",
                dollars(of.get("cost")) or "not reported",
            )
            for name, of in sorted(sums.items(), key=lambda pair: pair[0] == "Total")
        )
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
        for plan_status in self._standings:
            for id in plan_status.plan.requirements:
                citing.setdefault(id.lower(), []).append(plan_status.plan.id)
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
        plans: dict[str, list[PlanStatus]] = {
            p.ticket: [] for p, _ in self.project_status.phases if p.ticket
        }
        for plan_status in (s for s in self._standings if s.plan.path in self.tickets):
            plans.setdefault(self.tickets[plan_status.plan.path], []).append(plan_status)
        rows = (
            (
                ticket,
                _ids(plan_status.plan.id for plan_status in found),
                _meter(sum(s.plan.finished for s in found), len(found)) if found else None,
            )
            for ticket, found in plans.items()
        )
        return table(("Ticket", "Plans", "Done"), rows, empty="No phase or plan has a ticket.")


def _ids(ids: Iterable[str]) -> Element:
    return tag("span", *(part for id in ids for part in (tag("span.id", id), " ")))


def _meter(done: int, total: int) -> Element:
    return tag("span.meter", tag("progress", value=done, max=total or 1), f" {done}/{total}")
