"""The links between commits, plans and tickets."""

from gsd_git.cli import output
from gsd_git.cli.render.gates import evidence_json
from gsd_git.reports.trace import Trace


def say_trace(trace: Trace) -> None:
    if trace.project:
        output.say(f"Project  {trace.project}")
    output.say(f"Ticket   {', '.join(trace.tickets) or 'none'}")
    for origin in trace.origins:
        output.say(f"Plan     {origin.plan.id} {origin.plan.title}".rstrip())
        output.say(f"  phase    {origin.phase.id} {origin.phase.name}")
        output.say(f"  file     {origin.plan.path}")
        output.say(f"  summary  {origin.summary or 'none yet'}")
        if origin.evidence:
            for line in origin.evidence.lines:
                output.say(f"  check    {line}")
    if not trace.origins and trace.kind == "commit":
        output.say("Plan     none")
    if trace.evidence:
        for line in trace.evidence.lines:
            output.say(f"Check    {line}")
    output.say()
    for commit in trace.commits:
        output.say(f"{commit.id[:9]} {commit.subject}")
    if not trace.commits:
        output.say("No commits yet.")


def trace_json(trace: Trace) -> dict[str, object]:
    return {
        "kind": trace.kind,
        "project": trace.project,
        "tickets": trace.tickets,
        "plans": [
            {
                "id": origin.plan.id,
                "title": origin.plan.title,
                "path": origin.plan.path,
                "phase": origin.phase.id,
                "ticket": origin.ticket,
                "summary": origin.summary,
                **evidence_json(origin.evidence),
            }
            for origin in trace.origins
        ],
        **evidence_json(trace.evidence),
        "commits": [{"id": commit.id, "subject": commit.subject} for commit in trace.commits],
    }
