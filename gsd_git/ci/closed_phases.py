"""Phases that the range marks complete without their work. `doctor` takes a tick on trust."""

from collections.abc import Iterator
from contextlib import suppress

from gsd_git.ci.commit_range import CommitRange
from gsd_git.ci.findings import Finding
from gsd_git.ci.messages import Messages
from gsd_git.ci.trees import Side, Tree
from gsd_git.errors import InputError
from gsd_git.git.scanning import ignored_at
from gsd_git.model import Phase
from gsd_git.planning.dotgsd import paths
from gsd_git.planning.dotgsd.roadmap import Roadmap as Slices
from gsd_git.planning.dotplanning.milestone_queue import stated_version
from gsd_git.planning.dotplanning.roadmap import shared_roadmap
from gsd_git.planning.files import Files, find, path_of
from gsd_git.planning.layout import PlanningRoot
from gsd_git.wording import listing


def closed_without_work(span: CommitRange, messages: Messages, tree: Tree) -> dict[str, Finding]:
    """By the phase's id."""
    planning, before, after = tree.context.planning, tree.before, tree.after
    if adoption := messages.saying("adopt gsd.db"):
        before = Side(tree.context, adoption)
    had_roadmap = before.project.milestones or find(before.files, planning.root, "ROADMAP.md")
    # A tree that is brought into git comes with its past.
    if not had_roadmap or planning.archived or not tree.context.config.commit_docs:
        return {}
    earlier = {name: phase for phase, names in _named(tree, before) for name in names}
    found = {}
    for phase, names in _named(tree, after):
        olds = [earlier[name] for name in names if name in earlier]
        if any(old.closed_in_roadmap for old in olds) or not _lacks_work(phase):
            continue
        if not (place := _mark(planning, after.files, phase)):
            continue
        # A row may have said so all along, beside a box that is still empty.
        if not phase.closed_in_roadmap and any(_mark(planning, before.files, old) for old in olds):
            continue
        # With no plans to mark as skipped, the commit is the only record.
        if not phase.plans and messages.saying(f"skip phase {phase.id}"):
            continue
        if not ignored_at(span.repo, span.base, _summaries(planning, phase)):
            left = listing([plan.id for plan in phase.unfinished])
            why = f"has unfinished plans: {left}" if left else "has no work"
            how = f"take the mark off and run `git gsd skip --phase {phase.id}`"
            text = f"phase {phase.id} is marked complete, but {why}. To close it as it is, {how}"
            found[phase.id] = Finding("closed_phase", text, *place)
    return found


def _lacks_work(phase: Phase) -> bool:
    is_archived = phase.shipped and not phase.folder
    has_work = phase.plans or phase.has_summaries or phase.verification == "passed" or is_archived
    return bool(phase.unfinished) or not has_work


def _named(tree: Tree, side: Side) -> Iterator[tuple[Phase, list[str]]]:
    """A phase may be given another number, or another title."""
    phases = side.project.phases
    titles = [phase.name for phase in phases]
    with suppress(InputError):
        titles = tree.context.layout.phase_titles(side.files, phases)
    for phase, title in zip(phases, titles, strict=True):
        yield phase, [phase.id, f"{phase.milestone}: {title or phase.id}"]


def _mark(planning: PlanningRoot, files: Files, phase: Phase) -> tuple[str, int] | None:
    """The roadmap and the line that say that it is complete."""
    if not phase.milestone:
        path = path_of(files, planning.root, "ROADMAP.md")
        phases = shared_roadmap(_text(files, path), stated_version(files, planning.root))
        lines = [each.line for each in phases.all_of(phase) if each.complete]
        return (path, min(lines) + 1) if lines else None
    if not phase.closed_in_roadmap:
        return None
    for path in paths.roadmaps(paths.milestone_folder(files, planning.root, phase.milestone))[:1]:
        roadmap = Slices(_text(files, path))
        entry = roadmap.slices.get(paths.key(phase.id.partition("/")[2]))
        if entry and roadmap.is_done(entry):
            return path, roadmap.lines_of(entry)[0] + 1
    return None


def _text(files: Files, path: str) -> str:
    return (files.read(path) or b"").decode(errors="replace")


def _summaries(planning: PlanningRoot, phase: Phase) -> list[str]:
    """Where its evidence would be, since that may be kept out of git."""
    folder = phase.folder or f"{planning.root}/phases/{phase.id}"
    first = "tasks/T01" if phase.milestone else f"{phase.id}-01"
    return [plan.summary_path for plan in phase.unfinished] or [f"{folder}/{first}-SUMMARY.md"]
