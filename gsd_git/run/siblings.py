"""What a unit's agent sees of the other members: their tips, and the held work that it needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from gsd_git.git.repo import BRANCHES
from gsd_git.landing.dependencies.merging import merge_commits
from gsd_git.landing.dropped import start_of
from gsd_git.landing.submission import Submission
from gsd_git.model import Plan, Unit
from gsd_git.project.context import Context
from gsd_git.project.loading import load_alone
from gsd_git.project.repositories import open_members, other_members
from gsd_git.project.workspace_plans import WorkspacePlans
from gsd_git.run.run import Run
from gsd_git.store.holds import HoldKind
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing
from gsd_git.worktrees import links
from gsd_git.worktrees.child_pool import commits_to_show
from gsd_git.worktrees.siblings import link_worktree


class HeldWork(NamedTuple):
    place: str
    plan: Plan
    record: WorkRecord


@contextmanager
def with_siblings(run: Run, unit: Unit, worktree: Path) -> Iterator[None]:
    """Around setup, so that what it builds in them is not taken for the agent's."""
    context = run.context
    if not (context.workspace and links.has_own_folder(worktree)):
        yield
        return
    members = open_members(context.workspace)
    if missing := [each.name for each in context.workspace.members if each.name not in members]:
        run.events.warn(
            f"agents go without {listing(missing)}. `git gsd workspace status` says what is wrong."
        )
    # Before the tips are read, so that work which lands just now is in one or the other.
    needed = held_work(context, unit)
    versions = {
        name: _Version(run, member, member.tip(), [each for each in needed if each.place == name])
        for name, member in members.items()
    }
    copies, notes = link_worktree(context, worktree, versions)
    for note in notes:
        run.events.warn(note)
    try:
        yield
    finally:
        copies.note_start()


def held_work(context: Context, unit: Unit) -> list[HeldWork]:
    """In other members: what waits for its group or a review, and this plan needs."""
    others = other_members(context) if unit.plan else {}
    held = {
        (name, path): record
        for name, member in others.items()
        for path, record in member.store.unlanded().items()
        if record.held_for in (HoldKind.GROUP, HoldKind.REVIEW)
    }
    if not (held and context.workspace):
        return []
    members = open_members(context.workspace)
    if context.place not in members or members[context.place].planning != context.planning:
        members[context.place] = context  # A workstream was named.
    plans = _plans(tuple(members.values()), tuple(each.tip() for each in members.values()))
    found: dict[tuple[str, str], Plan] = {}
    pending = [(context.place, unit.key)]
    while pending:
        for place, plan in plans.needs(*pending.pop()):
            if (place, plan.path) not in found:
                found[place, plan.path] = plan
                pending.append((place, plan.path))
    return [HeldWork(key[0], found[key], held[key]) for key in sorted(found.keys() & held.keys())]


@lru_cache(maxsize=1)
def _plans(members: tuple[Context, ...], tips: tuple[str, ...]) -> WorkspacePlans:
    """Read once for all the agents of a wave."""
    return WorkspacePlans.of(members)


@dataclass
class _Version:
    run: Run
    member: Context
    tip: str
    work: Sequence[HeldWork]

    @property
    def held(self) -> Sequence[WorkRecord]:
        return [each.record for each in self.work]

    @property
    def _heads(self) -> list[tuple[HeldWork, str]]:
        resolve = self.member.repo.resolve
        return [(w, head) for w in self.work if (head := resolve(BRANCHES + w.record.branch))]

    @property
    def key(self) -> str:
        inner = chain(*commits_to_show(self.member, self.held).values())
        return " ".join((self.tip, *(head for _, head in self._heads), *inner))

    def commit(self) -> str:
        commit = self.tip
        for work, head in self._heads:
            commit = self._with(commit, work, head)
        return commit

    def _with(self, commit: str, work: HeldWork, head: str) -> str:
        """Only the work's own changes count, even if its target has been rewritten."""
        member, run, objects = self.member, self.run, self.member.repo.objects
        start = start_of(member, work.record, self.tip, head)
        unit, project = Unit.of(work.plan), load_alone(member)
        submission = Submission(
            member, run.host, run.secrets, self.tip, project, unit, work.record, start, head
        )
        base = objects.draft_commit(start, [])
        ours, theirs = (objects.draft_commit(c, [base]) for c in (commit, submission.permitted))
        merge = merge_commits(member.repo, ours, theirs)
        settled = {path: objects.entry(theirs, path) for path in merge.conflicts or ()}
        name = member.full_name(unit.id)
        if settled:
            run.events.warn(
                f"{name} conflicts with other work in {listing(settled)}; agents see its version"
            )
        message = f"The work of {name}, which has not landed\n"
        return objects.draft_commit(objects.edit(merge.tree, settled), [commit], message)
