"""The links between commits, plans and tickets."""

from collections.abc import Iterable

from gsd_git.cli import output
from gsd_git.cli.render.gates import evidence_json
from gsd_git.git.log import Commit
from gsd_git.model import Reference
from gsd_git.reports.trace import Trace
from gsd_git.reports.trace_across import Followed, Traces


def say_traces(traces: Traces) -> None:
    shown = set()
    for number, trace in enumerate(traces.found):
        if number:
            output.say()
        _say_trace(trace)
        shown |= {
            each.id for commits in (trace.commits, *trace.children.values()) for each in commits
        }
    for followed in traces.changes:
        _say_change(followed, shown)


def _say_trace(trace: Trace) -> None:
    if trace.place:
        output.say(f"Member   {trace.place}")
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
    if not trace.origins and trace.kind in ("commit", "path"):
        output.say("Plan     none")
    if trace.evidence:
        for line in trace.evidence.lines:
            output.say(f"Check    {line}")
    _say_all_commits(trace)


def _say_all_commits(trace: Trace) -> None:
    if trace.commits or not trace.children:
        output.say()
        _say_commits(trace.commits, "")
    if not trace.commits and not trace.children:
        output.say("No commits yet.")
    for place, commits in trace.children.items():
        output.say(f"\nIn {place}:")
        _say_commits(commits, "")


def _say_change(followed: Followed, shown: set[str]) -> None:
    change = followed.change
    verb = "undid" if change.is_undo else "landed"
    output.say(f"\nChange {change.id} {verb}:")
    for context, landings, _ in change.shares:
        for landing in landings:
            since = f", undone since by {landing.undone_by[:9]}" if landing.undone_by else ""
            output.say(f"  {Reference(context.place, landing.id)}{since}")
        _say_commits((c for c in followed.commits[context.place] if c.id not in shown), "    ")
    if len(change.shares) == 1:
        output.say("  and work in other repositories, which was not found from here")


def _say_commits(commits: Iterable[Commit], indent: str) -> None:
    for commit in commits:
        output.say(f"{indent}{commit.id[:9]} {commit.subject}")


def traces_json(traces: Traces) -> dict[str, object]:
    found = traces.found
    return {
        "kind": found[0].kind,
        "project": found[0].project if len(found) == 1 else None,
        "tickets": list(dict.fromkeys(ticket for trace in found for ticket in trace.tickets)),
        "plans": [
            {
                "id": origin.plan.id,
                "title": origin.plan.title,
                "path": origin.plan.path,
                "phase": origin.phase.id,
                "ticket": origin.ticket,
                "summary": origin.summary,
                "repository": trace.place,
                **evidence_json(origin.evidence),
            }
            for trace in found
            for origin in trace.origins
        ],
        **evidence_json(found[0].evidence),
        "commits": [each for trace in found for each in _commits_json(trace.place, trace.commits)],
        "children": [
            {"repository": place, "commits": _commits_json(place, commits)}
            for trace in found
            for place, commits in trace.children.items()
        ],
        "changes": list(map(_change_json, traces.changes)),
    }


def _change_json(followed: Followed) -> dict[str, object]:
    return {
        "id": followed.change.id,
        "kind": "undo" if followed.change.is_undo else "landing",
        "repositories": [
            {
                "repository": context.place,
                "plans": [{"id": each.id, "undone_by": each.undone_by} for each in landings],
                "commits": _commits_json(context.place, followed.commits[context.place]),
            }
            for context, landings, _ in followed.change.shares
        ],
    }


def _commits_json(place: str, commits: list[Commit]) -> list[dict[str, str]]:
    return [{"id": each.id, "subject": each.subject, "repository": place} for each in commits]
