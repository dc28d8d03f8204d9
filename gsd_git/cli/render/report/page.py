"""The page, section by section. A section that has nothing to say is left out."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from gsd_git.cli.render.report import coverage, progress, runs
from gsd_git.cli.render.report.evidence import evidence_of
from gsd_git.cli.render.report.markup import Child, fold, meter, prose, quiet, tag
from gsd_git.cli.render.report.open_work import open_work, sentence
from gsd_git.cli.render.steps import step_line
from gsd_git.reports.overview import (
    MilestoneView,
    Overview,
    PhaseView,
    counts_of,
    phases_in,
    plans_in,
)
from gsd_git.reports.project_status import ProjectStatus
from gsd_git.wording import counted
from gsd_git.workflow.steps import Kind

# How a page of ours begins. Only such a file is ever written over.
OPENING = '<!doctype html>\n<html lang="en"><head><meta name="generator" content="git gsd">'
NOTHING_OPEN = "Nothing is open, and no work is held."
Sections = Mapping[str, Sequence[Child]]


def project_html(overview: Overview) -> str:
    status = overview.status
    facts = [f"Workstream {status.workstream}"] if status.workstream else []
    if status.context:
        facts.append(f"Branch {status.context.target}")
    top = [*progress.totals(counts_of(overview.phases), [overview], [status]), _next(status)]
    return document(overview.name, facts, top, sections_of(overview))


def sections_of(overview: Overview) -> dict[str, list[Child]]:
    ahead = phases_in(overview.ahead)
    return {
        "Progress": list(progress.ahead(overview)),
        "Open": open_work(overview.status) or [quiet(NOTHING_OPEN)],
        "Evidence": _evidence(overview),
        "Shipped": [_shipped(overview, each) for each in overview.shipped],
        "Requirements": coverage.requirements(overview.requirements, _served_by(overview)),
        "Tickets": coverage.tickets(ahead),
        "Runs": runs.timelines(overview),
        "Cost": runs.costs(overview),
    }


def _served_by(overview: Overview) -> list[PhaseView]:
    """A milestone whose requirements were not archived still has them in the present file."""
    return phases_in([*overview.ahead, *(m for m in overview.shipped if not m.requirements)])


def _next(status: ProjectStatus) -> Element | None:
    if not (advice := status.advice):
        return None
    # Other steps' reasons are written to follow the step's name, which says little here.
    why = prose(sentence(step_line(advice.step))) if advice.step.kind is Kind.DONE else None
    return tag("p", why, " Next step: ", tag("code", advice.command))


def _has_shipped_evidence(overview: Overview) -> bool:
    return any(each.evidence for each in plans_in(phases_in(overview.shipped)))


def _evidence(overview: Overview) -> list[Child]:
    if _has_shipped_evidence(overview):
        below = quiet("The evidence for shipped plans is under their milestones, below.")
        return [*evidence_of(plans_in(phases_in(overview.ahead))), below]
    nothing = quiet("No plan has landed yet, so there is no evidence.")
    return evidence_of(plans_in(overview.phases)) or [nothing]


def _shipped(overview: Overview, view: MilestoneView) -> Element:
    done, total = counts_of(view.phases)
    phases = counted(len(view.phases), "phase") if view.phases else "no phases on file"
    summary = (
        tag("span.name", progress.title_of(view.milestone)),
        tag("span.quiet", phases),
        meter(done, total) if total else tag("span.meter"),
    )
    sections = {
        "Evidence": evidence_of(plans_in(view.phases)) if _has_shipped_evidence(overview) else [],
        "Requirements": coverage.requirements(view.requirements, view.phases),
        "Tickets": coverage.tickets(view.phases),
    }
    is_latest = view is overview.shipped[0] and not overview.ahead
    body = (*progress.phase_rows(view, overview.status), *subsections(sections))
    return fold(summary, *body, is_open=is_latest, kind="group")


def subsections(sections: Sections) -> Iterator[Child]:
    for name, parts in sections.items():
        if parts:
            yield from (tag("h3", name), *parts)


def document(title: str, facts: Sequence[str], top: Sequence[Child], sections: Sections) -> str:
    policy = {
        "http-equiv": "Content-Security-Policy",
        "content": "default-src 'none'; style-src 'unsafe-inline'",
    }
    heading = prose(title)
    head = tag(
        "head",
        tag("meta", name="generator", content="git gsd"),
        tag("meta", charset="utf-8"),
        tag("meta", **policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", *heading.itertext(), ": progress report"),
        tag("style", Path(__file__).with_name("page.css").read_text()),
    )
    shown = {name: parts for name, parts in sections.items() if parts}
    when = tag("span.id", f"{datetime.now().astimezone():%F %H:%M %Z}")
    body = tag(
        "body",
        tag("h1", heading),
        quiet(*(f"{fact} · " for fact in ("Progress report", *facts)), when),
        *top,
        tag("nav", *(tag("a", name, href=f"#{name.lower()}") for name in shown)),
        *(tag("section", tag("h2", name), *shown[name], id=name.lower()) for name in shown),
    )
    page = tag("html", head, body, lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"
