"""What an undo of some work would take back, and what depends on that."""

import shlex
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from gsd_git.errors import InputError
from gsd_git.guards.commit_messages import LANDING, PLAN, WORK
from gsd_git.landing.shares import Share, shares_of
from gsd_git.landing.work import Span, Work, spans_of
from gsd_git.model import Plan, Progress, Project, Unit
from gsd_git.patterns import regex
from gsd_git.project.children import Child, descendants
from gsd_git.project.context import Context
from gsd_git.project.history import MERGE_OF_ROLE, Entry, Landed, Shape, history_of
from gsd_git.project.ownership import ownership_in
from gsd_git.store.replaced import (
    Replaced,
    content_of,
    fingerprint,
    place_of,
    replaced_by_landings,
)
from gsd_git.wording import listing

# What comes before the role's name in the id of its work.
_PHASE = regex(r"(?i)^(?:[ms]?\d[\w.]*-)+")


@dataclass(frozen=True)
class Reversal:
    work: Work
    # The commit that holds it, or the last of several. Work that is all outside git may have none.
    landing: str | None
    # Newest first.
    spans: list[Span]
    # With those in children.
    paths: list[str]
    # The planning files outside git that it changed, other than a plan's summary and owned files.
    outside_git: list[str]
    # In the project's children, each after its parent's.
    shares: list[Share]

    @property
    def unit(self) -> Unit:
        return self.work.unit

    @property
    def replaced(self) -> Replaced | None:
        return self.work.replaced


class Reversals:
    def __init__(self, context: Context, project: Project) -> None:
        self.context = context
        self.project = project
        self.history = history_of(context)
        # Newest first.
        self.notes = replaced_by_landings(context.store)[::-1]

    @cached_property
    def plans(self) -> dict[str, Work]:
        """By path, since other milestones and workstreams use the same ids."""
        notes: dict[str | None, list[Replaced]] = {}
        for each in self.notes:
            notes.setdefault(each.plan_path, []).append(each)
        found = {}
        for plan in (each for each in self.project.plans if each.progress is Progress.DONE):
            landed = self.history.of_plan(plan)
            # The trailer still says what it first landed on when the commit has been rewritten.
            onto = (landed.value(LANDING) if landed else None) or ""
            own = notes.get(plan.path, [])
            note = next((each for each in own if each.onto.startswith(onto)), None)
            if own and note is not own[0] and self.context.files.is_outside_git(plan.summary_path):
                # The merge is of an earlier plan at this path, and no summary in git shows that.
                landed, note = None, own[0]
            found[plan.path] = Work(Unit.of(plan), plan.path, landed, note)
        return found

    @cached_property
    def roles(self) -> dict[str, Work]:
        """Newest first, and this checkout's before any other's."""
        context, history = self.context, self.history
        place, found = place_of(context.repo.git_dir, context.planning.root), {}
        for note in self.notes:
            key, unit = note.folder.name, note.role_unit(place)
            if unit and not history.is_undone(key):
                landed = history.of_work(key)
                is_lost = note.made_commits and context.files.current().read(unit.output)
                if landed or is_lost or (note.written and not note.made_commits):
                    found[key] = Work(unit, key, landed, note)
        noted = {note.folder.name for note in self.notes}
        for key in history.work_keys:
            landed = None if key in found else history.of_work(key)
            if landed and self._is_ours(landed, is_noted_elsewhere=key in noted):
                id, named = key.rpartition("-")[0], MERGE_OF_ROLE.search(landed.commits[0].subject)
                unit = Unit(id, "", key, named[1] if named else _PHASE.sub("", id), "")
                found[key] = Work(unit, key, landed, None)
        return found

    @cached_property
    def children(self) -> list[Child]:
        return descendants(self.context)

    @property
    def works(self) -> list[Work]:
        return [*self.plans.values(), *self.roles.values()]

    def _is_ours(self, landed: Landed, *, is_noted_elsewhere: bool) -> bool:
        """Not another workstream's or project's."""
        paths = [path for entry in landed.commits for path in self.history.paths(entry)]
        documents = [path for path in paths if {".planning", ".gsd"} & {*path.split("/")}]
        return any(map(self.is_in_root, documents)) or not (documents or is_noted_elsewhere)

    def is_in_root(self, path: str) -> bool:
        root = self.context.planning.root
        return path.startswith(f"{root}/") and not path.startswith(f"{root}/workstreams/")

    def of_plans(self, plans: Sequence[Plan]) -> list[Work]:
        known = {path for path, work in self.plans.items() if work.can_be_undone}
        if unknown := [plan.id for plan in plans if plan.path not in known]:
            raise InputError(
                f"git gsd has no landing of {listing(unknown)} to undo",
                "Use `git revert` on the skip, or on the commits that `git gsd trace PLAN` lists.",
            )
        return [self.plans[plan.path] for plan in plans]

    def named(self, names: Sequence[str], roles: Container[str]) -> list[Work]:
        """Each name is a plan, or the id or the role of other work."""
        by_name = {name: self.of_role(name) for name in names}
        if missing := [name for name in names if name in roles and not by_name[name]]:
            raise InputError(
                f"git gsd has no landing of {listing(missing)} to undo",
                "If it was squashed under a bare title, take the work back by hand.",
            )
        layout = self.context.layout
        plans = [layout.find_plan(self.project, name) for name in names if not by_name[name]]
        return [*(work for found in by_name.values() for work in found), *self.of_plans(plans)]

    def of_role(self, name: str) -> list[Work]:
        """The last landing of the work with this id, or of this role."""
        named = [
            each
            for each in self.roles.values()
            if name in (each.unit.id, each.unit.role)
            # Another clone's job is known only by its id, which begins with its role.
            or (not each.replaced and each.unit.role.startswith(f"{name}-"))
        ]
        found = [each for each in named if landed_together(named[0], each)]
        return found if all(each.can_be_undone for each in found) else []

    def reversing(self, works: Sequence[Work]) -> list[Reversal]:
        """Newest first, once each."""

        def place(work: Work) -> int:
            return work.landed.commits[0].place if work.landed else -1

        return [self._reversal(work, works) for work in sorted(_once(works), key=place)]

    def _reversal(self, work: Work, wanted: Sequence[Work]) -> Reversal:
        context, unit, landed = self.context, work.unit, work.landed
        objects = context.repo.objects
        spans = spans_of(landed.commits) if landed else []
        if work.squash or self._has_state_folded_in(work):
            spans = [self._without_documents(*span, sharing(work, wanted)) for span in spans]
        paths = [change.path for span in spans for change in objects.changes(*span)]
        shares = shares_of(context, self.children, work, spans)
        paths += (path for share in shares for path in share.paths)
        written = work.replaced.written if work.replaced else {}
        if unit.plan:
            forbids = ownership_in(context.planning).forbids
            outside_git = [path for path in written if not forbids(path)]
            if landed and objects.entry(landed.commits[0].id, unit.output):
                paths.append(unit.output)
        else:
            # State files that have moved on since belong to later work.
            forbids = ownership_in(context.planning, unit).forbids
            outside_git = [
                path
                for path, content in written.items()
                if not forbids(path) or content == fingerprint(content_of(context.repo.path / path))
            ]
            if state := own_state(work):
                paths += self.history.paths(state)
        landing = landed.commits[0].id if landed else None
        return Reversal(
            work, landing, spans, [*dict.fromkeys(paths), *outside_git], outside_git, shares
        )

    def _has_state_folded_in(self, work: Work) -> bool:
        """As `fixup` does in a rebase, which leaves no sign in the message."""
        forbids = ownership_in(self.context.planning, work.unit).forbids
        paths = (path for entry in work.commits for path in self.history.paths(entry))
        is_rebased = work.landed and work.landed.shape is Shape.COMMITS
        return bool(work.unit.plan and is_rebased and any(map(forbids, paths)))

    def _without_documents(self, old: str, new: str, works: Sequence[Work]) -> tuple[str, str]:
        """A squash also holds the plans themselves and the state files, which have to stay."""
        objects, planning = self.context.repo.objects, self.context.planning
        changes = [c for c in objects.changes(old, new) if c.path.startswith(f"{planning.home}/")]
        paths, own = [change.path for change in changes], set[str]()
        for unit in (each.unit for each in works):
            forbids = ownership_in(planning, unit).forbids
            own.update(p for p in unit.declared(paths) if not forbids(p))
            if unit.plan:
                own.discard(unit.output)
            else:
                own.update(path for path in paths if not forbids(path))
        return objects.edit(old, {c.path: c.new for c in changes if c.path not in own}), new


def undo_command(context: Context, full_names: Iterable[str]) -> str:
    words = ["workspace", "undo"] if context.workspace else ["undo"]
    return shlex.join(["git", "gsd", *words, *full_names])


def sharing(work: Work, works: Iterable[Work]) -> list[Work]:
    """Those that have a commit in common with it."""
    return [each for each in works if not set(work.commits).isdisjoint(each.commits)]


def _once(works: Sequence[Work]) -> list[Work]:
    return list({work.key: work for work in works}.values())


def own_state(work: Work) -> Entry | None:
    """A state commit that follows from one role's work alone is undone with it."""
    state = work.landed.state if work.landed and not work.unit.plan else None
    return state if state and state.values(WORK) == [work.key] and not state.values(PLAN) else None


def landed_together(one: Work, other: Work) -> bool:
    if one.replaced and other.replaced:
        return one.replaced.landed_with(other.replaced)
    if not (one.landed and other.landed):
        return one is other
    if one.landed.state or other.landed.state or one.squash or other.squash:
        return one.landed.newest is other.landed.newest
    # Two clones may land on one commit, so that alone does not make one landing.
    newest, onto = (one.landed.newest, other.landed.newest), one.landed.value(LANDING)
    is_same_base = onto is not None and onto == other.landed.value(LANDING)
    return one is other or (is_same_base and newest[0].commit.author == newest[1].commit.author)


def dependents(project: Project, plans: Sequence[Plan]) -> list[Plan]:
    """Every other plan that needs one of these, however indirectly."""
    needed_by: dict[str, list[Plan]] = {}
    for plan in project.plans:
        for id in plan.depends_on:
            needed_by.setdefault(id, []).append(plan)
    reached, pending = {plan.path for plan in plans}, list(plans)
    while pending:
        more = [plan for plan in needed_by.get(pending.pop().id, ()) if plan.path not in reached]
        reached.update(plan.path for plan in more)
        pending += more
    return [plan for plan in project.plans if plan.path in reached and plan not in plans]
