"""How far the project is: the totals, and each milestone's phases."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from gsd_git.cli.render.report import figures
from gsd_git.cli.render.report.markup import Child, chip, fold, meter, prose, quiet, tag
from gsd_git.cli.render.report.open_work import held_work
from gsd_git.cli.render.status import phase_state
from gsd_git.model import Milestone
from gsd_git.reports.graph import nodes_of
from gsd_git.reports.overview import MilestoneView, Overview, PhaseView, counts_of, phases_in
from gsd_git.reports.project_status import ProjectStatus
from gsd_git.wording import counted

_STATES = {
    "unplanned": "not planned yet",
    "executed": "built, not verified",
    "human_needed": "needs a person",
}
_MEANINGS = {
    "closed": "Closed means that the roadmap has the phase as finished, but not all of its plans "
    "have a summary.",
    "closed_with_gaps": "Closed with gaps means that the roadmap has the phase as finished, but a "
    "review or a verification found problems that are still open.",
}


def totals(
    counts: tuple[int, int], overviews: Sequence[Overview], statuses: Sequence[ProjectStatus]
) -> list[Child]:
    done, total = counts
    shipped = [milestone for each in overviews for milestone in each.shipped]
    phases = [view.phase for each in overviews for view in each.phases]
    finished = [each for each in phases if each.closed_in_roadmap or each.status == "complete"]
    notes = []
    if earlier := counts_of(phases_in(shipped))[1]:
        notes.append(f"The total includes {counted(earlier, 'plan')} in shipped milestones.")
    if bare := sum(len(phase.unfinished) for phase in finished):
        notes.append(f"Finished phases have {counted(bare, 'plan')} without a summary.")
    unplanned = sum(each.status == "unplanned" and each.in_scope for each in phases)
    if total and unplanned:
        notes.append(f"The plans for {counted(unplanned, 'more phase')} are not written yet.")
    lead = f"{done} of {counted(total, 'plan')} done" if total else "No plans yet"
    named = sum(bool(each.milestone.id) for each in shipped)
    cards = (
        _card(f"{len(finished)} of {len(phases)}", "phases finished") if phases else None,
        _card(str(named), _noun(named, "milestone") + " shipped") if named else None,
        *_open_cards(statuses),
    )
    return [
        tag("p.lead", tag("b", lead), " ", tag("span.quiet", " ".join(notes))),
        tag("progress.whole", value=done, max=total) if total else None,
        tag("div.cards", *cards),
    ]


def _open_cards(statuses: Sequence[ProjectStatus]) -> Iterator[Element]:
    held = sum(len(held_work(each)) for each in statuses)
    yield _card(str(held), "held or waiting", is_alarm=bool(held))
    items = [item for each in statuses for item in each.open]
    blocking = sum(item.is_blocking and not item.is_shipped for item in items)
    label = _noun(len(items), "open item") + (f", {blocking} blocking" if blocking else "")
    yield _card(str(len(items)), label, is_alarm=bool(blocking))


def _noun(number: int, noun: str) -> str:
    return counted(number, noun).partition(" ")[2]


def _card(figure: str, label: str, *, is_alarm: bool = False) -> Element:
    return tag("div.card.alarm" if is_alarm else "div.card", tag("b", figure), label)


def ahead(overview: Overview) -> Iterator[Child]:
    """The phases that have not shipped, by milestone."""
    for view in overview.ahead:
        milestone = view.milestone
        # A project that has only ever had one milestone may not think of it as one.
        if len(overview.ahead) > 1 or overview.shipped or milestone.name:
            state = None if milestone.status == "backlog" else chip(milestone.status)
            yield tag("h3", title_of(milestone), " ", state)
        if milestone.reason:
            yield quiet("This milestone is ", prose(milestone.reason), ".")
        yield from phase_rows(view, overview.status)
        if not view.phases:
            yield quiet("This milestone has no phases yet.")
    if not overview.ahead:
        shipped = "Every milestone has shipped, and the next one has not begun."
        yield quiet(shipped if overview.shipped else "There are no phases yet.")


def title_of(milestone: Milestone) -> Element:
    if not milestone.id:
        return prose("Earlier work" if milestone.status == "complete" else "Backlog")
    # Upstream calls a milestone "milestone" until it is given a name.
    name = "" if milestone.name == "milestone" else milestone.name
    return prose(f"Milestone {milestone.id}: {name}" if name else f"Milestone {milestone.id}")


def phase_rows(milestone: MilestoneView, status: ProjectStatus) -> list[Child]:
    blocked = {item.phase for item in status.open if item.is_blocking}
    states = [phase_state(v.phase, is_blocked=v.full_id in blocked) for v in milestone.phases]
    in_hand = {phase.folder for phase in status.in_hand}
    rows = (
        _phase_row(
            view, state, is_open=view.full_id == view.phase.id and view.phase.folder in in_hand
        )
        for view, state in zip(milestone.phases, states, strict=True)
    )
    meanings = " ".join(text for state, text in _MEANINGS.items() if state in states)
    return [*rows, tag("p.legend", meanings) if meanings else None]


def _phase_row(view: PhaseView, state: str, *, is_open: bool) -> Element:
    phase = view.phase
    done, total = phase.counts
    number = phase.id.rpartition("/")[2] if phase.milestone else f"Phase {phase.id}"
    summary = (
        tag("span.id", number),
        tag("span.name", prose(phase.name)),
        phase_chip(state),
        meter(done, total) if total else tag("span.meter"),
    )
    graph = figures.graph(nodes_of(view.statuses)) if view.statuses else None
    return fold(summary, graph, is_open=is_open)


def phase_chip(state: str) -> Element:
    return chip(state, _STATES.get(state, ""))
