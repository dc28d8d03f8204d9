"""What `ci` found: as lines, as JSON, and as GitHub's annotations and job summary."""

from collections.abc import Iterator, Sequence

from gsd_git.ci.findings import Finding, Report
from gsd_git.cli import output
from gsd_git.cli.render.gates import gate_json
from gsd_git.wording import as_markdown, counted, one_line, printable

_REMEDIES = {
    "secret": "Revoke the secret, and rewrite the commits. A later commit that removes it does "
    "not help.",
    "conflict_markers": "Keep the right lines of each side.",
    "trailers": "Add each with `git commit --amend --trailer`, in a rebase. "
    "`git gsd hooks install` adds them from now on.",
    "finished_plan": "Put the record back and add a new plan, or take the work back with "
    "`git gsd undo`.",
    "state": "`git gsd doctor --fix` puts the state files right.",
    "duplicate_id": "Give the newer one another id. For a phase, `git gsd phase renumber` does it.",
}
_LONGEST = 1000
# GitHub refuses a summary that is larger than 1 MiB.
_MOST_ROWS = 100


def _place(finding: Finding) -> str:
    line = f":{finding.line}" if finding.line else ""
    return one_line(finding.path or "", _LONGEST) + line


def _verdict(report: Report) -> str:
    since = f"since {report.base[:12]}" if report.base else "in the whole history"
    found = counted(len(report.failures), "problem") if report.failures else "no problems"
    return f"{counted(report.commits, 'commit')} {since}: {found}."


def _remedies(report: Report) -> list[str]:
    kinds = {finding.kind for finding in report.failures}
    return [text for kind, text in _REMEDIES.items() if kind in kinds]


def say_report(report: Report) -> None:
    for plan, gate in report.verified:
        output.say(f"{gate.name} {gate.result}: {plan}: {one_line(gate.command)}", gate.result)
    for word, findings in (("note", report.notes), ("failed", report.failures)):
        for finding in findings:
            parts = (word, _place(finding), one_line(finding.text, _LONGEST))
            output.say(": ".join(filter(None, parts)), word)
            for line in finding.output.splitlines():
                output.say(f"  | {line}".rstrip())
    for text in (_verdict(report), *_remedies(report)):
        output.say(output.wrapped(text))


def report_json(report: Report) -> dict[str, object]:
    return {
        "ok": not report.failures,
        "base": report.base,
        "head": report.head,
        "commits": report.commits,
        "failures": [finding._asdict() for finding in report.failures],
        "notes": [finding._asdict() for finding in report.notes],
        "gates": [{"plan": plan, **gate_json(gate)} for plan, gate in report.verified],
    }


def annotations(report: Report) -> Iterator[str]:
    for level, findings in (("error", report.failures), ("warning", report.notes)):
        for finding in findings:
            values = {"file": finding.path, "line": finding.line, "title": f"gsd {finding.kind}"}
            properties = (
                f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
                for name, value in values.items()
                if value
            )
            yield f"::{level} {','.join(properties)}::{_escaped(finding.text)}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A").replace("##[", "## [")


def job_summary(report: Report) -> str:
    lines = ["## git gsd ci", "", _verdict(report), ""]
    lines += _table("Problems", report.failures)
    lines += [f"{text}\n" for text in _remedies(report)]
    lines += _table("Worth a look", report.notes)
    if report.verified:
        lines += [f"{counted(len(report.verified), 'command')} ran again on the head.", ""]
    return "\n".join(["", *lines, ""])


def _table(title: str, findings: Sequence[Finding]) -> list[str]:
    rows = [
        f"| {each.kind.replace('_', ' ')} | {_cell(_place(each))} | {_cell(each.text)} |"
        for each in findings[:_MOST_ROWS]
    ]
    if rest := len(findings) - len(rows):
        rows.append(f"| | | The log has {rest} more. |")
    head = [f"### {title}", "", "| Kind | Where | What |", "|---|---|---|"]
    return [*head, *rows, ""] if rows else []


def _cell(text: str) -> str:
    """GitHub's Markdown also strikes text out, and sets formulas."""
    return as_markdown(text).replace("~", r"\~").replace("$", r"\$")
