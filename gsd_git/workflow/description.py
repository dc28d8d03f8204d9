"""A pull request's text, from what a phase's files already say."""

from collections.abc import Callable

from gsd_git.model import Phase, Progress, Project
from gsd_git.planning.files import read_text
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.memory.registers import in_summary
from gsd_git.planning.summaries import gist, goal_in
from gsd_git.project.context import Context
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.wording import one_line, with_code_spans

_VERDICTS = {
    "passed": "Passed",
    "gaps_found": "Gaps were found",
    "human_needed": "A person has still to check it",
}


def describe(
    context: Context,
    resolver: TicketResolver,
    project: Project,
    phase: Phase,
    title_of: Callable[[str], str | None],
) -> tuple[str, str]:
    """The title and the body. `title_of` looks a ticket up."""
    files, layout = context.files.at(context.tip()), context.layout
    done = [plan for plan in phase.plans if plan.progress is Progress.DONE]
    summaries = {plan.id: read_text(files, plan.summary_path) or "" for plan in done}
    brief = layout.phase_brief(files, phase)
    cited = {id.lower() for plan in done for id in plan.requirements}
    required = [r for r in layout.requirements(files) if cited & r.names or phase.id == r.phase]
    tickets = list(
        dict.fromkeys(filter(None, (resolver.of_plan(project, plan).ticket for plan in done)))
    )

    path = layout.documents(files, context.config, phase)["verification"]
    front = Frontmatter(Document(read_text(files, path) or ""), path)
    facts = [
        *front.sentences("score"),
        *(f"approved by a person on {day}" for day in front.sentences("approved_by_person")),
    ]
    verdict = _VERDICTS.get(phase.verification or "", "Not verified")
    verdict += f" ({', '.join(facts)})" if facts and phase.verification else ""

    sections = {
        "Changes": [
            f"- **{with_code_spans(p.id)}** {with_code_spans(gist(summaries[p.id]) or p.title)}"
            for p in done
        ],
        "Not done": [
            f"- **{with_code_spans(p.id)}** {with_code_spans(p.title)} ({p.progress})"
            for p in phase.plans
            if p not in done
        ],
        "Requirements": [
            f"- [{' x'[r.is_met]}] {with_code_spans(f'{r.id}: {r.text}')}" for r in required
        ],
        "Verification": [with_code_spans(f"{verdict}.")],
        "Decisions": list(
            dict.fromkeys(
                f"- {with_code_spans(e.text)}"
                for text in summaries.values()
                for e in in_summary(text, "")
                if e.kind == "decision"
            )
        ),
        "Tickets": [
            f"- {with_code_spans(' '.join(filter(None, (ticket, title_of(ticket)))))}"
            for ticket in tickets
        ],
    }
    parts = [with_code_spans(goal_in(brief), 1000)]
    parts += [f"## {title}\n\n" + "\n".join(lines) for title, lines in sections.items() if lines]
    lead = f"{tickets[0]}: " if len(tickets) == 1 else f"Phase {phase.id}: "
    return one_line(lead + layout.phase_titles(files, [phase])[0], 120), "\n\n".join(
        filter(None, parts)
    ) + "\n"
