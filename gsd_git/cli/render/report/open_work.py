"""What is still to be settled: held work, the list of open items, and faults in the files."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from gsd_git.cli.render.outcomes import end_of
from gsd_git.cli.render.report.markup import Child, chip, fold, prose, tag
from gsd_git.model import OpenItem
from gsd_git.reports.project_status import ProjectStatus
from gsd_git.run.outcome import Outcome, of_plan_status, of_record
from gsd_git.wording import counted

_KINDS = {"uat": "Acceptance test", "debug": "Debugging", "human-check": "Manual check"}
# Their files' names only repeat their text, so they are grouped by folder.
_ONE_TO_A_FILE = ("todo", "debug")


def open_work(status: ProjectStatus) -> list[Child]:
    """Empty if nothing is open."""
    held = [_held_card(*each) for each in held_work(status)]
    problems = [*filter(None, [status.cut_off]), *status.problems]
    present = [item for item in status.open if not item.is_shipped]
    shipped = [item for item in status.open if item.is_shipped]
    parts: list[Child] = []
    if held:
        parts += [tag("h3", "Held or waiting"), *held]
    if problems:
        items = (tag("li", prose(sentence(each))) for each in problems)
        parts += [tag("h3", "Problems"), tag("ul", *items)]
    if status.open:
        parts += [tag("h3", "Open items"), *_by_file(present)]
    if shipped:
        summary = tag("span.name", f"{counted(len(shipped), 'item')} left open in shipped work")
        parts.append(fold([summary], *_by_file(shipped), is_open=not present and len(shipped) < 4))
    return parts


def sentence(text: str) -> str:
    """Only a plain word is capitalised, and no path, id or command."""
    if text.partition(" ")[0].isalpha() and not text.startswith("git "):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."


def held_work(status: ProjectStatus) -> list[tuple[Outcome, str]]:
    """Plans and other roles' work that are held or wait for a person, each with its title."""
    if not (context := status.context):
        return []
    plans = [(of_plan_status(context, each), each.plan.title) for each in status.blocked]
    return plans + [(of_record(context, each), "") for each in status.other_units if each.held_for]


def _held_card(outcome: Outcome, title: str) -> Element:
    end = "\n".join(end_of(outcome.evidence))
    output = outcome.question or end
    ways = (tag("li", "Run ", tag("code", command), f" {when}.") for command, when in outcome.next)
    return tag(
        f"article.stuck.{outcome.outcome}",
        tag(
            "header", tag("b.id", outcome.id), tag("span.name", prose(title)), chip(outcome.outcome)
        ),
        tag("p", prose(sentence(outcome.reason))) if outcome.reason else None,
        tag("pre.question" if outcome.question else "pre", output) if output else None,
        tag("ul.quiet", *ways) if outcome.next else None,
    )


def _by_file(items: Sequence[OpenItem]) -> Iterator[Element]:
    groups: dict[tuple[str | None, str], list[OpenItem]] = {}
    for item in items:
        path = item.path.rpartition("/")[0] + "/" if item.kind in _ONE_TO_A_FILE else item.path
        groups.setdefault((item.phase, path), []).append(item)
    for (phase, path), own in groups.items():
        file = tag("span", path.rpartition("/")[2] or path, title=path)
        where = tag("p.source", f"Phase {phase} · " if phase else None, file)
        yield tag("div.items", where, *map(_item, own))


def _item(item: OpenItem) -> Element:
    kind = _KINDS.get(item.kind) or item.kind.replace("_", " ").capitalize()
    blocking = chip("blocking") if item.is_blocking and not item.is_shipped else None
    return tag("div.item", tag("span.id", kind), tag("span.name", prose(item.text)), blocking)
