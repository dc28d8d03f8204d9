"""State files that the range has left at odds with the plans, summaries and verdicts."""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import NamedTuple

from gsd_git.ci.commit_range import CommitRange
from gsd_git.ci.findings import Finding
from gsd_git.ci.trees import Tree
from gsd_git.errors import InputError
from gsd_git.git.run import git
from gsd_git.git.scanning import ignored_at
from gsd_git.model import Project
from gsd_git.patterns import regex
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch

_LIST_OF_IDS = regex(r"(.*): ([\w.-]+(?:, [\w.-]+)*)(?: and \d+ more)?")


class _WrongLine(NamedTuple):
    number: int
    text: str
    corrected: str


def stale_state(
    span: CommitRange, tree: Tree, not_closed: Container[str]
) -> tuple[list[Finding], list[Finding]]:
    """Failures, and notes on counts that only lag behind plans that were added since."""
    before, after = tree.before, tree.after
    # The other files are not to follow a tick that is itself wrong.
    phases = (
        replace(phase, closed_in_roadmap=False) if phase.id in not_closed else phase
        for phase in after.project.phases
    )
    project = replace(after.project, phases=tuple(phases))
    patch = _corrections(tree, after.files, project)
    if not patch.corrected or tree.context.planning.archived or _lacks_evidence(span, tree):
        return [], []
    old = _corrections(tree, before.files, before.project)
    failures, notes = list[Finding](), list[Finding]()
    for path in patch.files:
        if faults := list(_new_faults(tree, path, old, patch)):
            then = _corrections(tree, after.files, _without_later_plans(span, project, path))
            is_wrong = any(_new_faults(tree, path, old, then))
            (failures if is_wrong else notes).extend(faults)
    return failures, notes


def _new_faults(tree: Tree, path: str, old: Patch, new: Patch) -> Iterator[Finding]:
    """A line that was stale on the base is not new, though other words may now describe it."""
    known = {line.text for line in _wrong_lines(tree.before.files, old, path)}
    lines = [line for line in _wrong_lines(tree.after.files, new, path) if line.text not in known]
    said_before = set(_said_of(path, old))
    said = [text for text in _said_of(path, new) if text not in said_before]
    said = [text for text in said if lines or _LIST_OF_IDS.fullmatch(text)]
    for text in said:
        yield Finding("state", text, path, _line_about(text, tree.after.files, path, lines))
    # One wrong value may have been put in the place of another.
    right = set(_lines(old.files.get(path))) - set(_lines(tree.after.files.read(path)))
    for line in () if said else lines:
        if line.corrected in right:
            yield Finding("state", f"it should read: {line.corrected}", path, line.number)


def _corrections(tree: Tree, files: Files, project: Project) -> Patch:
    try:
        return tree.context.layout.update_state(files, project)
    except InputError:
        return Patch()  # A file that cannot be read says nothing, true or false.


def _lacks_evidence(span: CommitRange, tree: Tree) -> bool:
    """Summaries may be kept out of git while the state files are in it."""
    files, judge = tree.after.files, span.base if tree.before.project.phases else span.head
    absent = [plan.summary_path for plan in tree.after.project.plans if not plan.finished]
    ignored = ignored_at(span.repo, judge, [path for path in absent if files.read(path) is None])
    return bool(ignored) or not tree.context.config.commit_docs


def _said_of(path: str, patch: Patch) -> Iterator[str]:
    """One sentence for each requirement, since only some of a list may be new."""
    for note in patch.corrected:
        if note.startswith(f"{path}: "):
            text = note.removeprefix(f"{path}: ")
            listed = _LIST_OF_IDS.fullmatch(text)
            yield from (f"{listed[1]}: {id}" for id in listed[2].split(", ")) if listed else [text]


def _lines(content: bytes | None) -> list[str]:
    return [line.strip() for line in (content or b"").decode(errors="replace").split("\n")]


def _wrong_lines(files: Files, patch: Patch, path: str) -> list[_WrongLine]:
    if path not in patch.files:
        return []
    pairs = zip(_lines(files.read(path)), _lines(patch.files[path]), strict=False)
    return [
        _WrongLine(number, old, new) for number, (old, new) in enumerate(pairs, 1) if old != new
    ]


def _line_about(text: str, files: Files, path: str, wrong: list[_WrongLine]) -> int | None:
    """One that has the id which the text names, and is wrong too if any is."""
    ids = re.findall(r"[\w.-]*\d", text.rpartition("/")[2])[:1]
    numbers = [line.number for line in wrong if ids and ids[0] in line.text]
    if not numbers and _LIST_OF_IDS.fullmatch(text):
        numbers = [
            n for n, line in enumerate(_lines(files.read(path)), 1) if ids and ids[0] in line
        ]
    return next(iter(numbers or [line.number for line in wrong]), None)


def _without_later_plans(span: CommitRange, project: Project, path: str) -> Project:
    """Without the unfinished ones that were added after the range last wrote this file."""
    commits = f"{span.base}..{span.head}"
    last = git(span.repo.path, "rev-list", "-1", commits, "--", f":(literal){path}").line
    entry, then = span.repo.objects.entry, last or span.start
    phases = (
        replace(phase, plans=tuple(p for p in phase.plans if p.finished or entry(then, p.source)))
        for phase in project.phases
    )
    return replace(project, phases=tuple(phases))
