"""A slice's tasks, from its plan's list and the files in `tasks/`, and the order that they need."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Plan, Progress
from gsd_git.paths import overlap
from gsd_git.patterns import regex
from gsd_git.planning.dotgsd.paths import TASK, Folder, key, number
from gsd_git.planning.files import Files, join, read_text
from gsd_git.planning.markdown import plan_text
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.plan_file import declared_path, load_plan
from gsd_git.wording import from_markdown, one_line

_TITLE = r"\b[\s:.：—–*-]*(?P<title>.*)"
BOX = regex(rf"(?i)[-*+] \[(?P<tick>[ x])\] +[*`]{{0,3}}(?P<id>{TASK}){_TITLE}")
_HEADING = regex(rf"(?i)#{{2,4}} +(?P<id>{TASK}){_TITLE}")
_FILE = regex(rf"(?i)(?P<id>{TASK})(?P<slug>-.+)?-(?P<kind>PLAN|SUMMARY)\.md")
_FIELD = r"(?i)\s*(?:[-*] )?\**{}\**:\** *(.*)"
_BULLET = regex(r"\s*[-*+] +(.*)")
_NO_INPUT = regex(r"(?i)\W*(none|nothing)\W*$")


@dataclass(frozen=True)
class Entry:
    """A task as its slice's plan lists it."""

    id: str
    title: str
    is_ticked: bool
    lines: range


@dataclass(frozen=True)
class _Loaded:
    plan: Plan
    # What it reads, or None if that or what it writes is not declared plainly enough to rely on.
    inputs: list[str] | None
    # It states its own wave or dependencies, as a plan from `.planning/` does.
    is_placed: bool


def entries(document: Document) -> dict[str, Entry]:
    # A task's whole description may be on its line, which is then too long to count as prose.
    found = []
    for line, text in enumerate(document.lines):
        if line in document.prose or len(text) > 4000:
            match = BOX.match(text[:400]) or _HEADING.match(text[:400])
            if match:
                found.append((line, match))
    stops = [line for line, _ in found[1:]] + [len(document.lines)]
    closing = document.section("files likely touched")
    listed: dict[str, Entry] = {}
    for (line, match), stop in zip(found, stops, strict=False):
        if closing and line < closing.line < stop:
            stop = closing.line
        title = from_markdown(re.split(r"(?<!\\)\*\*|`est:", match["title"])[0])
        is_ticked = match.groupdict().get("tick", " ") != " "
        entry = Entry(match["id"].capitalize(), one_line(title, 100), is_ticked, range(line, stop))
        listed.setdefault(key(entry.id), entry)
    return listed


def task_files(folder: Folder, kind: str) -> dict[str, tuple[str, str]]:
    """Each task's id and path. A name with no slug in it is preferred."""
    found: dict[str, tuple[str, str]] = {}
    matches = [_FILE.fullmatch(name) for name in sorted(folder.files.names(folder.tasks))]
    wanted = [match for match in matches if match and match["kind"].upper() == kind]
    for match in sorted(wanted, key=lambda match: not match["slug"]):
        found[key(match["id"])] = match["id"].capitalize(), join(folder.tasks, match[0])
    return found


class SliceFiles(NamedTuple):
    """Where a slice's plan and summary are, and those of its tasks."""

    plan: str | None
    summary: str | None
    tasks: str
    plans: dict[str, tuple[str, str]]
    summaries: dict[str, tuple[str, str]]

    @classmethod
    def of(cls, folder: Folder) -> "SliceFiles":
        plans, summaries = task_files(folder, "PLAN"), task_files(folder, "SUMMARY")
        return cls(folder.find("PLAN"), folder.find("SUMMARY"), folder.tasks, plans, summaries)


def load_tasks(
    files: Files, where: SliceFiles, phase: str, project_dir: str, ticket_field: str
) -> list[_Loaded]:
    """Not yet put `in_sequence`. An unreadable slice plan is an InputError."""
    listing, plans, summaries = where.plan, where.plans, where.summaries
    document = Document(read_text(files, listing) or "")
    listed = entries(document)
    if listing and not listed and not plans and _is_gsd1_plan(document):
        return [
            _Loaded(
                _whole_slice(files, phase, listing, where.summary, project_dir, ticket_field),
                None,
                False,
            )
        ]

    loaded = []
    unlisted = sorted(plans.keys() - listed.keys(), key=lambda name: (number(name), name))
    for name in [*listed, *unlisted]:
        entry = listed.get(name)
        if name in plans:
            id, path = plans[name]
        else:
            id = listed[name].id
            path = join(where.tasks, f"{id}-PLAN.md")
        summary = join(where.tasks, f"{id}-SUMMARY.md")
        if name in summaries:
            _, summary = summaries[name]
        listed_in = None if name in plans else listing
        plan = Plan(f"{phase}/{id}", phase, path, summary, listed_in=listed_in)
        plan = load_plan(files, plan, project_dir, ticket_field, has_summary=name in summaries)
        # As upstream has it, a tick stands in for a summary until the slice has task files.
        if entry and entry.is_ticked and not plans and not summaries:
            plan = replace(plan, progress=Progress.DONE)
        title = re.sub(rf"(?i)^{TASK}\b[\s:.—–-]*", "", plan.title)
        if entry and not title:
            title = entry.title
        in_list = _field(document, entry.lines, "Files") if entry else []
        loaded.append(_with_sections(files, replace(plan, title=title), in_list, project_dir))
    return loaded


def _is_gsd1_plan(document: Document) -> bool:
    return any("<objective>" in line or "<task" in line for line in document.lines)


def _whole_slice(
    files: Files, phase: str, path: str, summary: str | None, project_dir: str, ticket_field: str
) -> Plan:
    """A slice planned in GSD 1's way is one plan, which the slice's summary finishes."""
    summary_path = summary or re.sub(r"(?i)PLAN\.md$", "SUMMARY.md", path)
    plan = Plan(f"{phase}/T01", phase, path, summary_path)
    plan = load_plan(files, plan, project_dir, ticket_field, has_summary=bool(summary))
    return replace(plan, depends_on=(), declared_wave=None, states_dependencies=True)


def _field(document: Document, lines: range, name: str) -> list[str]:
    return [match[1] for _, match in document.matches(re.compile(_FIELD.format(name)), lines)]


def _bullets(document: Document, title: str) -> list[str] | None:
    section = document.section(title)
    return [match[1] for _, match in document.matches(_BULLET, section.body)] if section else None


def _path_in(bullet: str) -> str | None:
    match = re.match(r"`+([^`\s]+)`+|([\w./-]*[./][\w./-]*\w/?)(?:\s+[—–(-].*)?$", bullet.strip())
    return (match[1] or match[2]) if match else None


def _with_sections(files: Files, plan: Plan, in_list: list[str], project_dir: str) -> _Loaded:
    document = Document("")
    with suppress(InputError):  # The plan has that error already.
        document = Document(read_text(files, plan.path) or "")

    def paths(bullets: Sequence[str] | None) -> list[str]:
        return [declared_path(path, project_dir) for path in map(_path_in, bullets or ()) if path]

    inputs = _bullets(document, "inputs?")
    outputs = _bullets(document, "expected outputs?") or []
    others = _bullets(document, "files") or []
    others += [item for line in in_list for item in line.split(",")]
    named = [*plan.files, *paths(outputs), *paths(others)]
    declared = tuple(dict.fromkeys(path for path in named if path))
    is_plain = (
        inputs is not None
        and bool(outputs)
        and all(_path_in(bullet) for bullet in outputs)
        and all(_path_in(bullet) or _NO_INPUT.match(bullet) for bullet in inputs)
        and not any("*" in path for path in (*paths(inputs), *declared))
    )
    front = Frontmatter(document, plan.path)
    # Naming only other members' plans says nothing of its place among its own slice's.
    is_ordered = "depends_on" in front and bool(plan.depends_on or not plan.member_dependencies)
    is_placed = is_ordered or "wave" in front or "legacy_id" in front
    return _Loaded(replace(plan, files=declared), paths(inputs) if is_plain else None, is_placed)


def in_sequence(loaded: list[_Loaded], config: Config) -> Iterator[tuple[Plan, bool]]:
    """A task follows those before it, unless both declare what shows that it need not.

    Each comes with whether it states its own order.
    """
    # The last task that had to follow all before it, and the tasks since.
    barrier: list[str] = []
    since: list[_Loaded] = []
    for task in loaded:
        is_free = task.inputs is not None and config.parallel_tasks
        needed = [other.plan.id for other in since if not is_free or _are_linked(other, task)]
        plan = task.plan
        if not task.is_placed:
            plan = replace(plan, depends_on=tuple(needed or barrier), states_dependencies=True)
        yield plan, task.is_placed
        if plan.progress is Progress.SKIPPED:
            continue
        if is_free or task.is_placed:
            since.append(task)
        else:
            barrier = [plan.id]
            since = []


def _are_linked(earlier: _Loaded, later: _Loaded) -> bool:
    if earlier.inputs is None or later.inputs is None:
        return True
    made = (*earlier.plan.files, earlier.plan.summary_path)
    used = (*later.inputs, *later.plan.files)
    return overlap(made, used) or overlap(earlier.inputs, later.plan.files)


def task_text(files: Files, plan: Plan, listing: str | None) -> tuple[str, list[str]]:
    """The text for its agent, and the verify commands that are to be run."""
    from gsd_git.planning.markdown import verify

    text, fields = _text_and_verification(files, plan, listing)
    commands = [command for field in fields for command in verify.commands_in_field(field)]
    return text, list(dict.fromkeys(commands + verify.verify_commands(text)))


def says_how_to_verify(files: Files, plan: Plan, listing: str | None) -> bool:
    """With a command or in prose."""
    from gsd_git.planning.markdown import verify

    text, fields = _text_and_verification(files, plan, listing)
    return any(field.strip(" -\n") for field in fields) or verify.has_verify(text)


def _text_and_verification(files: Files, plan: Plan, listing: str | None) -> tuple[str, list[str]]:
    slice_plan = Document(read_text(files, listing) or "")
    entry = entries(slice_plan).get(key(plan.id.rpartition("/")[2]))
    lines = entry.lines if entry else range(0)
    own = Document(read_text(files, plan.path) or "")
    text = "\n".join((slice_plan.lines[n] for n in lines) if plan.listed_in else own.lines)
    fields = _field(slice_plan, lines, "Verify")
    if section := own.section("verif(y|ication)"):
        fields.append("\n".join(own.lines[n] for n in section.body))
    return plan_text.without(text, "execution_context"), fields
