"""A pull request's text, from what a phase's files already say."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from gsd_git.landing.check_trailers import recorded
from gsd_git.model import OpenItem, Phase, Plan, Progress
from gsd_git.planning.accepted import accepted_in
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.memory.registers import in_summary
from gsd_git.planning.requirement_ids import cited_by, requirement_key
from gsd_git.planning.summaries import gist, goal_in
from gsd_git.project.claims import tickets_of
from gsd_git.project.context import Context
from gsd_git.project.periods import Period
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.evidence import Evidence
from gsd_git.wording import one_line, with_code_spans
from gsd_git.workflow.team_sections import team_sections

_MOST_OPEN = 20
_VERDICTS = {
    "passed": "Passed",
    "gaps_found": "Gaps were found",
    "human_needed": "A person has still to check it",
}


def describe(
    context: Context,
    resolver: TicketResolver,
    period: Period,
    phase: Phase,
    items: Sequence[OpenItem],
    title_of: Callable[[str], str | None] | None,
    base: str,
) -> tuple[str, str]:
    """The title and the body. `title_of` looks a ticket up."""
    layout = context.layout
    files = context.files.at(context.tip())
    milestone = period.archive.version if period.archive else phase.milestone
    accepted = accepted_in(files, layout.planning, milestone) if milestone else []
    if period.archive:
        files = period.archive._replace(files=files)
    done = [plan for plan in phase.plans if plan.progress is Progress.DONE]
    summaries = {plan.id: read_text(files, plan.summary_path) or "" for plan in done}
    tickets = list(dict.fromkeys(tickets_of(period, resolver, done).values()))
    sections = {
        "Changes": [_plan_line(plan, gist(summaries[plan.id]) or plan.title) for plan in done],
        "Not done": [
            f"{_plan_line(plan, plan.title)} ({plan.progress})"
            for plan in phase.plans
            if plan not in done
        ],
        "Requirements": list(_requirement_lines(context, files, phase, done)),
        "Verification": [with_code_spans(f"{_verdict(context, files, phase)}.")],
        "Open": _open_lines(items, period.full_id(phase.id)),
        "Accepted as open": _at_most([f"- {with_code_spans(line)}" for line in accepted]),
        "Checks": list(_check_lines(done, recorded(context, done, period.closed_by))),
        "Decisions": _decision_lines(summaries.values()),
        "Tickets": [_ticket_line(each, title_of(each) if title_of else None) for each in tickets],
    }
    goal = with_code_spans(goal_in(layout.phase_brief(files, phase)), 1000)
    parts = [goal] if goal else []
    parts += [f"## {name}\n\n" + "\n".join(lines) for name, lines in sections.items() if lines]
    parts += team_sections(context, files, phase, base)
    lead = tickets[0] if len(tickets) == 1 else f"Phase {phase.id}"
    title = one_line(f"{lead}: {layout.phase_titles(files, [phase])[0]}", 120)
    return title, "\n\n".join(parts) + "\n"


def _plan_line(plan: Plan, text: str) -> str:
    return f"- **{with_code_spans(plan.id)}** {with_code_spans(text)}"


def _open_lines(items: Sequence[OpenItem], phase: str) -> list[str]:
    """The phase's own come first. The branch carries the rest of the milestone too."""
    own = [item for item in items if item.phase == phase]
    shown = own + [item for item in items if item.phase != phase and not item.is_shipped]
    lines = _at_most(
        [f"- {'**Blocking:** ' * item.is_blocking}{with_code_spans(item.line)}" for item in shown]
    )
    if shipped := len(items) - len(shown):
        lines.append(f"- {shipped} in shipped milestones")
    return lines


def _at_most(lines: list[str]) -> list[str]:
    rest = lines[_MOST_OPEN:]
    return [*lines[:_MOST_OPEN], f"- And {len(rest)} more"] if rest else lines


def _check_lines(done: list[Plan], evidence: Mapping[str, Evidence]) -> Iterator[str]:
    for plan in done:
        if plan.path in evidence:
            yield f"- **{with_code_spans(plan.id)}**"
            yield from (f"  - {with_code_spans(line, 700)}" for line in evidence[plan.path].lines)
        elif evidence:
            yield _plan_line(plan, "No check is on record.")


def _requirement_lines(
    context: Context, files: Files, phase: Phase, done: list[Plan]
) -> Iterator[str]:
    cited = {id for plan in done for id in cited_by(plan)}
    for requirement in context.layout.requirements(files):
        if cited & set(map(requirement_key, requirement.names)) or requirement.phase == phase.id:
            box = "[x]" if requirement.is_met else "[ ]"
            yield f"- {box} {with_code_spans(f'{requirement.id}: {requirement.text}')}"


def _verdict(context: Context, files: Files, phase: Phase) -> str:
    path = context.layout.documents(files, context.config, phase)["verification"]
    front = Frontmatter(Document(read_text(files, path) or ""), path)
    facts = [
        *front.sentences("score"),
        *(f"approved by a person on {day}" for day in front.sentences("approved_by_person")),
    ]
    verdict = _VERDICTS.get(phase.verification or "", "Not verified")
    return f"{verdict} ({', '.join(facts)})" if facts and phase.verification else verdict


def _decision_lines(summaries: Iterable[str]) -> list[str]:
    entries = (entry for summary in summaries for entry in in_summary(summary, ""))
    lines = (f"- {with_code_spans(entry.text)}" for entry in entries if entry.kind == "decision")
    return list(dict.fromkeys(lines))


def _ticket_line(ticket: str, title: str | None) -> str:
    return "- " + with_code_spans(f"{ticket} {title}" if title else ticket)
