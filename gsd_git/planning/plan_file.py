"""Reading one plan and its summary, which is done alike in both layouts."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, dropwhile
from operator import not_

from gsd_git.errors import InputError
from gsd_git.model import OpenItem, Plan, Progress, Reference, Summary
from gsd_git.patterns import regex
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.summaries import SKIPPED, read_summary
from gsd_git.planning.tickets import ticket_in
from gsd_git.planning.verdicts.words import status_word
from gsd_git.wording import one_line

_NO_DEPENDENCY = ("none", "n/a", "-")
# What stands before a colon is a member, unless it begins as an id does: `03-01 (for: x)`.
_MEMBER = regex(r"(?i)(?!(?:plan|phase|[\d.-]+)[\s:]|[^\s:]{0,200}\d\s)([^:/]+):(?!//)")
# Not a list item, a tag, or a label such as "Purpose:".
_GOES_ON = regex(r"(?!\d+[.)] |[A-Z]\w+:)[\w`(]")
_CHECKPOINT = regex(r"""\s*<task\s[^>]{0,200}type=["']checkpoint:""")


def load_plan(
    files: Files, plan: Plan, project_dir: str, ticket_field: str, *, has_summary: bool
) -> Plan:
    try:
        plan = _read_plan(files, plan, project_dir, ticket_field)
    except InputError as error:
        plan = replace(plan, errors=(error.message,))
    try:
        summary = read_summary(files, plan.summary_path) if has_summary else None
    except InputError as error:
        return replace(plan, errors=(*plan.errors, error.message))
    if not summary or plan.progress is not Progress.PENDING:
        return plan
    items = tuple(_left_open(plan, summary)) if summary.progress is Progress.DONE else ()
    return replace(plan, progress=summary.progress, completed_on=summary.completed_on, open=items)


def _left_open(plan: Plan, summary: Summary) -> Iterator[OpenItem]:
    path = plan.summary_path
    # A blocker is answered by a replan.
    if summary.flaw and not summary.found_blocker:
        yield OpenItem("verdict", plan.phase, path, f"{plan.id}'s summary {summary.flaw}", True)
    for command, reason in summary.waived.items():
        text = f"{plan.id} waived `{one_line(command, 80)}`: {reason}"
        yield OpenItem("waiver", plan.phase, path, one_line(text))


def _read_plan(files: Files, plan: Plan, project_dir: str, ticket_field: str) -> Plan:
    document = Document(read_text(files, plan.path) or "")
    front = Frontmatter(document, plan.path)
    front.require_closed()
    if status_word(front.text("status")) in SKIPPED:
        plan = replace(plan, progress=Progress.SKIPPED, title=_title(document, front))
        # They are what nothing has built. Whatever else is wrong with it no longer matters.
        with suppress(InputError):
            cited = tuple(_items(front, "requirements"))
            plan = replace(plan, requirements=cited, closes_gaps=_closes_gaps(front))
        return plan

    wave = front.text("wave")
    if wave is not None and not re.fullmatch(r"[0-9]{1,6}", wave):
        raise front.error("wave", f"must be a whole number, not {one_line(wave, 40)}")
    autonomous = (front.text("autonomous") or "true").lower()
    if autonomous not in ("true", "yes", "on", "false", "no", "off"):
        raise front.error("autonomous", f"must be true or false, not {one_line(autonomous, 40)}")
    declared = _items(front, "files_modified") + _items(front, "files_deleted")
    paths = [declared_path(entry, project_dir) for entry in declared]
    ticket = front.text(ticket_field)
    needed = [reference(entry) for entry in plan_names(front, "depends_on")]
    return replace(
        plan,
        title=_title(document, front),
        declared_wave=None if wave is None else int(wave),
        depends_on=tuple(each.id for each in needed if not each.member),
        member_dependencies=tuple(each for each in needed if each.member),
        lands_with=tuple(map(reference, plan_names(front, "lands_with"))),
        states_dependencies="depends_on" in front,
        files=tuple(dict.fromkeys(path for path in paths if path)),
        requirements=tuple(_items(front, "requirements")),
        needs_person=autonomous in ("false", "no", "off") or _has_checkpoint(document),
        closes_gaps=_closes_gaps(front),
        ticket=ticket_in(ticket),
    )


def _closes_gaps(front: Frontmatter) -> bool:
    return (front.text("gap_closure") or "").lower() == "true"


def _items(front: Frontmatter, key: str) -> list[str]:
    return _split(front.texts(key))


def plan_names(front: Frontmatter, key: str) -> list[str]:
    return [name for name in _split(front.names_in(key)) if name.lower() not in _NO_DEPENDENCY]


def reference(entry: str) -> Reference:
    found = _MEMBER.match(entry)
    if not found:
        return Reference("", entry)
    return Reference(one_line(found[1]), one_line(entry[found.end() :]))


def _split(values: list[str]) -> list[str]:
    """A list, which people also write as `a, b` without the brackets."""
    return re.split(r",\s+", values[0]) if len(values) == 1 and "(" not in values[0] else values


def declared_path(entry: str, project_dir: str) -> str:
    """`./src/a.go (deleted)` as `src/a.go`. A folder loses its `/`; an absolute path stays."""
    path = entry.strip("`")
    if path.endswith(")") and " (" in path:
        path = path.partition(" (")[0]
    path = posixpath.normpath(posixpath.join(project_dir, path.strip("` ").replace("\\", "/")))
    return "" if path == "." else path


def _has_checkpoint(document: Document) -> bool:
    return any(map(_CHECKPOINT.match, document.lines))


def _unwrapped(lines: Iterator[str]) -> str:
    """The first line, with those that go on with its sentence."""
    text = next(lines, "")
    for line in lines:
        if len(text) > 100 or text.endswith((".", ":", ">")) or not _GOES_ON.match(line):
            break
        text += f" {line}"
    return text


def _title(document: Document, front: Frontmatter) -> str:
    body = (line.strip() for line in document.lines[front.span.stop :])
    heading = ""
    for line in body:
        if line.startswith("<objective>"):
            lines = dropwhile(not_, chain([line.removeprefix("<objective>").strip()], body))
            return one_line(_unwrapped(lines).partition("</objective>")[0], 100)
        if line.startswith("# ") and not heading:
            heading = line[2:]
    return one_line(heading, 100)
