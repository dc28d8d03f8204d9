"""Trying a proposal out in memory, with the code of the commands that make each change.

A proposal names things by the ids that they had before its first change, or by the names that it
gave them. Moving a phase and parking a milestone can change an id, so this keeps track of both.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gsd_git.errors import GsdError, InputError
from gsd_git.model import Milestone, Phase, Project
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch, PhaseChange
from gsd_git.planning.overview import open_milestones, overview, phases_in
from gsd_git.planning.proposal import MOST_CHANGES, Change, Proposal, Unusable
from gsd_git.planning.queue_order import title_of
from gsd_git.planning.unmet_needs import unmet_needs
from gsd_git.project import phases
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project
from gsd_git.project.requested_changes import RequestedChange
from gsd_git.store.requests import Request
from gsd_git.wording import as_markdown, counted, listing, one_line


class Effect(NamedTuple):
    change: Change
    # What it does, in a sentence.
    text: str
    notes: Sequence[str]


class Effects(NamedTuple):
    """What a proposal would do."""

    summary: str
    each: Sequence[Effect]
    # The milestones and phases as it leaves them.
    afterwards: Sequence[str]
    patches: Sequence[Patch]
    # Those that it names, as they were before.
    phases: Sequence[Phase]

    @property
    def lines(self) -> list[tuple[str, str]]:
        """The numbered list, with what leads each line apart from its text."""
        lines = []
        for number, (change, text, notes) in enumerate(self.each, 1):
            lead = f"{number}. "
            facts = [("Goal", change.texts.get("goal")), ("Why", change.why)]
            facts += [("Note", note) for note in notes]
            lines.append((lead, text))
            lines += [(f"{' ' * len(lead)}{label}: ", fact) for label, fact in facts if fact]
        return lines


def effects_of(context: Context, files: Files, proposal: Proposal) -> Effects:
    """Nothing is written. Raises Unusable."""
    trial = _Trial(context, files, load_project(context, files))
    effects, problems = [], []
    for number, change in enumerate(proposal.changes, 1):
        try:
            effects.append(trial.make(change))
        except GsdError as error:
            # The agent cannot run the commands that a hint may name.
            hint = error.hint if error.hint and "git gsd" not in error.hint else ""
            problems.append(f"change {number}, {change.action}: {error.message}. {hint}".strip())
    if problems := problems or (list(trial.problems()) if effects else []):
        raise Unusable(problems)
    if effects:
        trial.add(phases.with_state(context, trial.files, Patch()))
    return Effects(proposal.summary, effects, trial.overview(), trial.patches, trial.named)


@dataclass
class _Trial:
    context: Context
    # As the changes so far leave them.
    files: Files
    project: Project
    patches: list[Patch] = field(default_factory=list)
    named: list[Phase] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._layout = self.context.layout
        self._project_before, self._milestones_before = self.project, self._milestones()
        self._overview_before = self.overview()
        # The present id of each phase, by its first id or by the name that it was added under.
        self._ids: dict[str, str | None] = {phase.id: phase.id for phase in self.project.phases}
        self._new_milestones: list[str] = []
        self._skipped_plans: set[str] = set()

    def make(self, change: Change) -> Effect:
        actions: dict[str, Callable[[Change], tuple[Patch, str]]] = {
            "add-milestone": self._add_milestone,
            "reorder-milestones": self._reorder,
            "park-milestone": self._park,
            "unpark-milestone": self._unpark,
            "discard-milestone": self._discard,
            "add-phase": self._add_phase,
            "move-phase": self._move,
            "set-dependencies": self._set_dependencies,
            "remove-phase": self._remove,
            "skip-phase": self._skip,
        }
        patch, text = actions[change.action](change)
        self.add(patch)
        return Effect(change, text, [one_line(note, 1000) for note in patch.notes])

    def add(self, patch: Patch) -> None:
        self.patches.append(patch)
        self.files = patch.applied_to(self.files)
        self.project = load_project(self.context, self.files)

    def overview(self) -> list[str]:
        return overview(self._layout, self.files, self.project)

    def _requested(self, kind: str, **values: object) -> Patch:
        return RequestedChange(self.context, self.files, Request(kind, values)).change()[0]

    # Milestones.

    def _milestones(self) -> list[Milestone]:
        return open_milestones(self._layout, self.files, self.project)

    def _milestone(self, name: str) -> Milestone:
        """In `.planning/` its id changes as it leaves or joins the queue, but its name stays."""
        before = self._milestones_before
        meant = [each for each in before if each.id.casefold() == name.casefold()]
        meant = meant or [each for each in before if each.name.casefold() == name.casefold()]
        title = _title(meant[0].name or meant[0].id if meant else name)
        if not meant and title not in self._new_milestones:
            known = listing((each.id for each in before), 30) or "none"
            raise InputError(f"no open milestone is named {name}", f"Milestones: {known}.")
        found = [each for each in self._milestones() if _title(each.name or each.id) == title]
        if meant and sum(_title(each.name or each.id) == title for each in before) > 1:
            found = [each for each in found if each.id == meant[0].id]
        if not found:
            raise InputError(f"milestone {name} is gone after the changes before this one")
        return found[0]

    def _add_milestone(self, change: Change) -> tuple[Patch, str]:
        name, goal = change.texts["name"], change.texts["goal"]
        taken = (text for each in self._milestones_before for text in (each.id, each.name))
        if _title(name) in map(_title, taken):
            raise InputError(f"there is a milestone {name} already")
        patch = self._requested("queue", brief=f"# {as_markdown(name)}\n\n{as_markdown(goal)}\n")
        self._new_milestones.append(_title(name))
        return patch, f'Add the milestone "{name}" at the end of the queue'

    def _reorder(self, change: Change) -> tuple[Patch, str]:
        first = list(dict.fromkeys(map(self._milestone, change.lists["first"])))
        patch = self._requested("reorder", names=[each.id for each in first])
        return patch, f"Put {', then '.join(map(_milestone_label, first))} first in the queue"

    def _park(self, change: Change) -> tuple[Patch, str]:
        milestone = self._milestone(change.texts["milestone"])
        patch = self._requested("park", name=milestone.id, reason=change.why)
        return patch, f"Park {_milestone_label(milestone)}"

    def _unpark(self, change: Change) -> tuple[Patch, str]:
        milestone = self._milestone(change.texts["milestone"])
        return self._requested("unpark", name=milestone.id), f"Unpark {_milestone_label(milestone)}"

    def _discard(self, change: Change) -> tuple[Patch, str]:
        milestone = self._milestone(change.texts["milestone"])
        own = phases_in(self.project, milestone)
        patch = self._requested("discard", name=milestone.id)
        # A new phase may be given the id that one of these had.
        for phase in own:
            self._set_id(phase, None)
        rest = f", with its {counted(len(own), 'phase')}" if own else ""
        return patch, f"Discard {_milestone_label(milestone)}{rest}"

    # Phases.

    def _phase(self, name: str) -> Phase:
        key = _added_as(name)
        if key not in self._ids:
            before = self._layout.find_phase(self._project_before, name)
            key = before.id
            self.named.append(before)
        id = self._ids[key]
        if not (id and self.project.phase_with_id(id)):
            raise InputError(f"phase {name} is gone after the changes before this one")
        return self._layout.find_phase(self.project, id)

    def _other_phase(self, change: Change) -> Phase | None:
        return self._phase(change.texts["after"]) if "after" in change.texts else None

    def _set_id(self, phase: Phase, id: str | None) -> None:
        self._ids |= {key: id for key, present in self._ids.items() if present == phase.id}

    def _label(self, phase: Phase) -> str:
        [title] = self._layout.phase_titles(self.files, [phase])
        return f'phase {phase.id} "{one_line(title)}"' if title else f"phase {phase.id}"

    def _add_phase(self, change: Change) -> tuple[Patch, str]:
        name, after = change.texts["name"], self._other_phase(change)
        if _added_as(name) in self._ids or self._is_a_phase(name):
            raise InputError(f"{name} names another phase already")
        goal = change.texts["goal"]
        id, patch = phases.patch_to_add(
            self.context, self.files, name, goal, after.id if after else None
        )
        self._ids[_added_as(name)] = id
        where = f"after {self._label(after)}" if after else "at the end of the active milestone"
        if wanted := change.lists.get("requirements"):
            self.add(patch)
            notes, patch = patch.notes, self._with_requirements(id, wanted)
            patch.notes[:0] = notes
            where += f", to meet {listing(wanted, MOST_CHANGES)}"
        return patch, f'Add phase {id} "{name}" {where}'

    def _with_requirements(self, id: str, wanted: Sequence[str]) -> Patch:
        change = PhaseChange(requirements=wanted)
        _, patch = phases.patch_to_edit(self.context, self.files, id, change, None)
        known = {each.id for each in self._layout.requirements(self.files)}
        if unknown := [each for each in wanted if each not in known]:
            raise InputError(f"there is no requirement {listing(unknown)}")
        return patch

    def _is_a_phase(self, name: str) -> bool:
        """Such a name could mean either phase in a later change."""
        try:
            return bool(self._layout.find_phase(self._project_before, name))
        except InputError:
            return False

    def _move(self, change: Change) -> tuple[Patch, str]:
        phase, after = self._phase(change.texts["phase"]), self._other_phase(change)
        to = change.texts.get("to", "")
        _, moved, patch = phases.patch_to_move(
            self.context, self.files, phase.id, to or None, after.id if after else None
        )
        self._set_id(phase, moved.id)
        places = {"backlog": "the backlog", "active": "the active milestone"}
        where = f"follow {self._label(after)}" if after else places.get(to.lower(), to)
        new_id = f", as phase {moved.id}" if moved.id != phase.id else ""
        return patch, f"Move {self._label(phase)} to {where}{new_id}"

    def _set_dependencies(self, change: Change) -> tuple[Patch, str]:
        phase = self._open_phase(change)
        needed = {each.id: each for each in map(self._phase, change.lists["depends_on"])}
        _, patch = phases.patch_to_edit(
            self.context, self.files, phase.id, PhaseChange(), list(needed)
        )
        others = " and ".join(map(self._label, needed.values())) or "no other phase"
        return patch, f"Make {self._label(phase)} depend on {others}"

    def _remove(self, change: Change) -> tuple[Patch, str]:
        phase = self._phase(change.texts["phase"])
        _, patch = phases.patch_to_remove(self.context, self.files, phase.id)
        self._set_id(phase, None)
        plans = f", with its {counted(len(phase.plans), 'plan')}" if phase.plans else ""
        return patch, f"Remove {self._label(phase)}{plans}"

    def _skip(self, change: Change) -> tuple[Patch, str]:
        phase = self._open_phase(change)
        patch = self._requested("skip", name=phase.id, is_phase=True)
        left = [plan.id for plan in phase.unfinished]
        self._skipped_plans.update(left)
        how = f"without running {listing(left, 30)}" if left else "as it is, without verifying it"
        return patch, f"Close {self._label(phase)} {how}"

    def _open_phase(self, change: Change) -> Phase:
        phase = self._phase(change.texts["phase"])
        if phase.status == "complete":
            raise InputError(f"phase {phase.id} is complete")
        if ids := [
            r.unit_id for r in self.context.store.unlanded().values() if r.phase == phase.id
        ]:
            raise GsdError(f"phase {phase.id} has work that has not landed: {listing(ids)}")
        return phase

    # The changes together. One may break a dependency, so long as a later one mends it.

    def problems(self) -> Iterator[str]:
        if self.overview() == self._overview_before:
            yield "together, these changes leave the milestones and phases as they are"
        yield from (f"afterwards, {each}" for each in self._broken_dependencies())

    def _broken_dependencies(self) -> Iterator[str]:
        """Those that were broken already are not the proposal's fault."""
        known = {
            (self._ids.get(each.id, each.id), self._ids.get(each.needed, each.needed))
            for each in unmet_needs(self._project_before, self._milestones_before)
        }
        # The agent knows a phase that has moved by its first id.
        first = {id: key.removeprefix(_ADDED) for key, id in self._ids.items()}
        for each in unmet_needs(self.project, self._milestones()):
            if (each.id, each.needed) not in known:
                ids = (first.get(id, id) for id in (each.id, each.needed))
                yield str(each._replace(id=next(ids), needed=next(ids)))
        for plan in self.project.plans:
            skipped = sorted(self._skipped_plans.intersection(plan.depends_on))
            if skipped and plan.states_dependencies and not plan.finished:
                yield f"plan {plan.id} depends on {listing(skipped)}, which would never run"
        counts = Counter(map(_without_ids, _dependency_faults(self._project_before)))
        for fault in _dependency_faults(self.project):
            counts[_without_ids(fault)] -= 1
            if counts[_without_ids(fault)] < 0:
                yield fault


# No id begins with this.
_ADDED = "\0"


def _added_as(name: str) -> str:
    return _ADDED + name.casefold()


def _title(name: str) -> str:
    """As a milestone's name reads back once it has been written as a heading."""
    return (title_of(f"# {as_markdown(name)}") or name).casefold()


def _milestone_label(milestone: Milestone) -> str:
    name = f' "{milestone.name}"' if milestone.name else ""
    return f"milestone {milestone.id}{name}"


def _dependency_faults(project: Project) -> list[str]:
    """Cycles, and dependencies on what is not there."""
    found = dict.fromkeys((*project.problems, *project.faults(project.plans)))
    held = (p for p in project.phases if p.in_scope and p.on_hold and p.status != "complete")
    return [
        *(each for each in found if "depend" in each.lower()),
        *(f"phase {phase.id} could not run, since {phase.on_hold}" for phase in held),
    ]


def _without_ids(text: str) -> str:
    return re.sub(r"[\d.]+", "", text)
