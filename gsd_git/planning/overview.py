"""The open milestones and their phases in order, as a few lines of text."""

from collections.abc import Iterator, Sequence

from gsd_git.model import Milestone, Phase, Project
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Layout
from gsd_git.wording import counted, one_line


def open_milestones(layout: Layout, files: Files, project: Project) -> list[Milestone]:
    return [each for each in layout.milestones(files, project) if each.status != "complete"]


def phases_in(project: Project, milestone: Milestone) -> list[Phase]:
    """A milestone that waits in `.planning/queue/` has none, since they are not loaded."""
    is_active = milestone.status == "active"
    return [p for p in project.phases if p.milestone == milestone.id or (is_active and p.in_scope)]


def overview(layout: Layout, files: Files, project: Project) -> list[str]:
    return list(_lines(layout, files, project))


def _lines(layout: Layout, files: Files, project: Project) -> Iterator[str]:
    def listed(phases: Sequence[Phase]) -> Iterator[str]:
        return map(_line, phases, layout.phase_titles(files, phases))

    for milestone in open_milestones(layout, files, project):
        state = milestone.reason if milestone.status == "queued" else None
        name = one_line(f"Milestone {milestone.id} {milestone.name}")
        yield f"{name}: {state or milestone.status}"
        phases = phases_in(project, milestone)
        for phase, line in zip(phases, listed(phases), strict=True):
            is_deferred = milestone.status == "active" and phase.backlog
            yield f"{line}, in the backlog" if is_deferred else line
    later = [phase for phase in project.phases if phase.backlog and not phase.milestone]
    for version in dict.fromkeys(phase.planned_for for phase in later):
        yield f"Later in the roadmap, {one_line(version)}:" if version else "Backlog:"
        yield from listed([phase for phase in later if phase.planned_for == version])


def _line(phase: Phase, title: str) -> str:
    done, total = phase.counts
    facts = [phase.status.replace("_", " ")]
    if phase.status != "complete":
        needs = phase.depends_on or phase.waits_for
        facts += [f"{done} of {counted(total, 'plan')} done"] if total else []
        if needs:
            facts.append(f"depends on {' and '.join(needs)}")
        elif phase.waits_because:
            facts.append(phase.waits_because)
    return f"  {one_line(f'Phase {phase.id} {title}')}: {', '.join(facts)}"
