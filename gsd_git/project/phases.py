"""A person's own changes to a phase: adding, changing, removing and approving it."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from gsd_git.errors import GsdError, InputError
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.model import Phase, Project
from gsd_git.patterns import regex
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch, PhaseChange
from gsd_git.planning.namesakes import Clash, Namesake
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_planning
from gsd_git.project.elsewhere import Elsewhere, with_free_id
from gsd_git.project.fetched import Fetched
from gsd_git.project.loading import load_project
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.wording import listing, one_line

if TYPE_CHECKING:
    from gsd_git.host import Host

# It has to stay plain text in Markdown, in YAML and in a trailer.
_TICKET = regex(r"[\w#][\w#./:?=&%+@~-]{0,199}")
_LAND_IT = "Land it, or give it up with `git gsd cleanup --abandon`."


def add_phase(
    context: Context, host: "Host", name: str, goal: str | None, after: str | None
) -> tuple[Phase, list[str]]:
    """The new phase, and notes."""
    new_id = ""

    def change(files: Files) -> tuple[Patch, str]:
        nonlocal new_id
        new_id, patch = patch_to_add(context, files, name, goal, after)
        resolver = TicketResolver.of(context, host)
        return patch, resolver.message(f"phase-{new_id}", "add the phase", one_line(name, 100))

    notes = edit_planning(context, "phase", change).notes
    return context.layout.find_phase(load_project(context), new_id), notes


def patch_to_add(
    context: Context, files: Files, name: str, goal: str | None, after: str | None
) -> tuple[str, Patch]:
    """Also gives the new phase's id."""
    _require_words(name, goal)
    previous = None if after is None else _phase_in(context, files, after)
    add = partial(context.layout.add_phase, files, context.config, name, goal, previous)
    id, patch = with_free_id(context, files, add)
    return id, with_state(context, files, patch)


def _require_words(name: str | None, goal: str | None) -> None:
    if (name is not None and not 0 < len(name.strip()) <= 200) or len(goal or "") > 400:
        raise InputError("a phase needs a name of up to 200 characters, and a goal may have 400")


def with_state(context: Context, files: Files, patch: Patch) -> Patch:
    """The state files follow. The rest of the roadmap is left as it is."""
    if busy := [
        path for path in context.store.unlanded() if path in patch.files or path in patch.moves
    ]:
        raise GsdError(f"this would change {busy[0]}, which has work that has not landed", _LAND_IT)
    layout, after = context.layout, patch.applied_to(files)
    project = layout.load(after, context.config)
    known = layout.load(files, context.config).problems
    if cycles := [each for each in project.problems if "cycle" in each and each not in known]:
        raise InputError(cycles[0], "Nothing was changed.")
    derived = layout.update_state(after, project).files
    patch.files |= {
        path: content
        for path, content in derived.items()
        if "ROADMAP" not in path.upper().rpartition("/")[2]
    }
    return patch


def _begun(context: Context, project: Project) -> set[str]:
    """The phases whose ids are in commits, or in work that has not landed."""
    unlanded = {record.phase for record in context.store.unlanded().values()}
    return {
        phase.id
        for phase in project.phases
        if phase.has_summaries or phase.closed_in_roadmap or phase.shipped or phase.id in unlanded
    }


def _require_unneeded(phase: Phase, others: Iterable[Phase]) -> None:
    ids = {plan.id for plan in phase.plans}
    dependents = [
        plan.id
        for other in others
        for plan in other.plans
        if other.id != phase.id
        and (ids.intersection(plan.depends_on) or phase.id in plan.unplanned_phases)
    ]
    if dependents:
        raise GsdError(
            f"plans depend on phase {phase.id}: {listing(dependents)}", "Change them first."
        )


def _not_begun(context: Context, files: Files, name: str, why: str) -> tuple[Project, Phase]:
    project = load_project(context, files)
    phase = context.layout.find_phase(project, name)
    if phase.id in _begun(context, project):
        raise GsdError(f"phase {phase.id} has been worked on, so {why}")
    return project, phase


def removable_phase(context: Context, files: Files, name: str) -> Phase:
    project, phase = _not_begun(context, files, name, "it stays as a record")
    _require_unneeded(phase, project.phases)
    return phase


def remove_phase(context: Context, host: "Host", name: str) -> list[str]:
    """Gives notes."""

    def change(files: Files) -> tuple[Patch, str]:
        phase, patch = patch_to_remove(context, files, name)
        return patch, TicketResolver.of(context, host).message(phase, "remove the phase")

    return edit_planning(context, "phase", change).notes


def patch_to_remove(context: Context, files: Files, name: str) -> tuple[Phase, Patch]:
    phase = removable_phase(context, files, name)
    patch = context.layout.remove_phase(files, context.config, phase)
    return phase, with_state(context, files, patch)


def edit_phase(
    context: Context, host: "Host", name: str, wanted: PhaseChange, depends_on: Sequence[str] | None
) -> list[str]:
    """Gives notes."""

    def change(files: Files) -> tuple[Patch, str]:
        phase, patch = patch_to_edit(context, files, name, wanted, depends_on)
        return patch, TicketResolver.of(context, host).message(phase, "edit the phase")

    return edit_planning(context, "phase", change).notes


def patch_to_edit(
    context: Context, files: Files, name: str, wanted: PhaseChange, depends_on: Sequence[str] | None
) -> tuple[Phase, Patch]:
    _require_words(wanted.name, wanted.goal)
    if odd := [
        id for id in wanted.requirements or () if not re.fullmatch(r"[A-Za-z][\w.-]*\d\w?", id)
    ]:
        raise InputError(
            f"{one_line(odd[0], 40)} is not a requirement's id", "Give one such as PAY-01."
        )
    layout, project = context.layout, load_project(context, files)
    phase = layout.find_phase(project, name)
    needed = None if depends_on is None else [layout.find_phase(project, n) for n in depends_on]
    if phase in (needed or ()):
        raise InputError(f"phase {phase.id} cannot depend on itself")
    given = wanted._replace(depends_on=needed, keeps_folder=phase.id in _begun(context, project))
    patch = layout.edit_phase(files, context.config, phase, given)
    after = layout.load(patch.applied_to(files), context.config)
    if given.keeps_folder and phase.folder not in (None, *(each.folder for each in after.phases)):
        raise InputError(
            f"under that name, {phase.folder} would be taken for an earlier phase {phase.id}",
            "Keep some of the words in the folder's name.",
        )
    return phase, with_state(context, files, patch)


def move_phase(
    context: Context, host: "Host", name: str, to: str | None, after: str | None
) -> tuple[str, list[str]]:
    """Its id in its new place, and notes."""
    new_id = ""

    def change(files: Files) -> tuple[Patch, str]:
        nonlocal new_id
        phase, moved, patch = patch_to_move(context, files, name, to, after)
        new_id = moved.id
        if moved.waits_because:
            patch.notes.append(f"Phase {new_id} waits: {moved.waits_because}")
        what = f"move the phase to {new_id if new_id != phase.id else to or f'follow {after}'}"
        return patch, TicketResolver.of(context, host).message(phase, one_line(what, 60))

    notes = edit_planning(context, "phase", change).notes
    return new_id, notes


def patch_to_move(
    context: Context, files: Files, name: str, to: str | None, after: str | None
) -> tuple[Phase, Phase, Patch]:
    """Also gives the phase as it is, and as it will be."""
    layout, config = context.layout, context.config
    project, phase = _not_begun(context, files, name, "it stays where it is")
    previous = None if after is None else layout.find_phase(project, after)
    if previous is phase:
        raise InputError(f"phase {phase.id} cannot come after itself")
    new_id, patch = layout.move_phase(files, config, phase, to, previous)
    moved = layout.find_phase(layout.load(patch.applied_to(files), config), new_id)
    # A task takes its dependencies from its slice, and those have been passed on.
    if not moved.in_scope and not phase.milestone:
        _require_unneeded(phase, (each for each in project.phases if each.in_scope))
    return phase, moved, with_state(context, files, patch)


def renumber_phases(
    context: Context, host: "Host", name: str | None, number: str
) -> tuple[dict[str, str], list[str]]:
    """One, or else all that come after the last that has begun. Gives the new ids, and notes."""
    numbers: dict[str, str] = {}

    def change(files: Files) -> tuple[Patch, str]:
        layout, config = context.layout, context.config
        if name is None:
            found, patch = layout.close_gaps(files, config, _begun(context, load_project(context)))
        elif parted := _parted(context, files, name, number) or _made_way(
            context, files, name, number
        ):
            found, patch = parted
        else:
            why = "its number is in commits and has to stay"
            _, phase = _not_begun(context, files, name, why)
            found, patch = {phase.id: number}, layout.renumber_phase(files, config, phase, number)
        numbers.update(found)
        body = listing((f"{old} is now {new}" for old, new in found.items()), 50)
        message = TicketResolver.of(context, host).message("phases", "renumber", body)
        return with_state(context, files, patch) if found else Patch(), message

    notes = edit_planning(context, "phase", change).notes
    return numbers, notes


def _parted(
    context: Context, files: Files, name: str, number: str
) -> tuple[dict[str, str], Patch] | None:
    """Of two phases with one number, one has to move even if both have been worked on."""
    for clash in context.layout.clashes(files, context.config):
        if phase := clash.named(name):
            patch = context.layout.part_phase(files, context.config, clash, phase, number)
            return {phase.name: number}, patch
        if clash.has_number(name):
            choices = " or ".join(f'"{each.name}"' for each in clash.phases)
            raise InputError(f"two phases have the number {name}", f"Name one of them: {choices}.")
    return None


def _made_way(
    context: Context, files: Files, name: str, number: str
) -> tuple[dict[str, str], Patch] | None:
    """The same before the merge, where the other phase is still on a fetched branch."""
    layout, config = context.layout, context.config
    project = layout.load(files, config)
    titles = [title.casefold() for title in layout.phase_titles(files, project.phases)]
    if name.casefold() in titles:
        phase = project.phases[titles.index(name.casefold())]
    else:
        phase = layout.find_phase(project, name)
    [title] = layout.phase_titles(files, [phase])
    if not Elsewhere(context, Fetched(context)).has_another(phase.id, title):
        return None
    if not phase.milestone:
        return {phase.id: number}, layout.renumber_phase(files, config, phase, number)
    own = Namesake(phase.id, title)
    return {phase.id: number}, layout.part_phase(files, config, Clash([own], 1), own, number)


def approve_phase(context: Context, host: "Host", phase: Phase) -> list[str]:
    """Gives notes."""
    message = TicketResolver.of(context, host).message(phase, "approve the phase")
    now = datetime.now().astimezone()

    def change(files: Files) -> tuple[Patch, str]:
        return context.layout.approve(files, context.config, phase, now), message

    return edit_planning(context, "verify-work", change).notes


def require_ticket(ticket: str) -> None:
    if not _TICKET.fullmatch(ticket):
        hint = "Give one id or URL, such as PAY-1734 or '#12'."
        raise InputError(f"{one_line(ticket, 40)!r} is not a ticket", hint)


def set_ticket(context: Context, name: str, ticket: str) -> list[str]:
    """Gives notes."""
    require_ticket(ticket)
    config = context.config
    scope = f"phase-{context.layout.find_phase(load_project(context), name).id}"
    trailers = Trailers(config.project_code, None, ticket)
    message = commit_messages.message(config, "docs", scope, "set the ticket", [trailers])

    def change(files: Files) -> tuple[Patch, str]:
        phase = _phase_in(context, files, name)
        return context.layout.set_ticket(files, config, phase, ticket), message

    return edit_planning(context, "ticket", change).notes


def _phase_in(context: Context, files: Files, name: str) -> Phase:
    return context.layout.find_phase(context.layout.load(files, context.config), name)
