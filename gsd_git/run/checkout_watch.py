"""Watching over what is the person's while agents and checks run.

Changes are named and never undone, since they may be the person's own. Stashes are the exception.
"""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from gsd_git.git import ignored, submodules
from gsd_git.git.linked_worktrees import being_rebased
from gsd_git.git.log import read_log
from gsd_git.git.reflog import steps_since
from gsd_git.git.repo import BRANCHES
from gsd_git.guards.commit_messages import CHANGE, PLAN_FILE
from gsd_git.guards.safety_copy import SafetyCopy, discard
from gsd_git.guards.safety_copy.listing import Listing, list_checkout
from gsd_git.guards.safety_copy.part import Difference
from gsd_git.guards.safety_copy.refs import Refs
from gsd_git.guards.stashes import Pins
from gsd_git.landing.pulled import is_pull
from gsd_git.paths import PathSet
from gsd_git.project.children import sub_repos
from gsd_git.project.context import Context
from gsd_git.project.repositories import other_members
from gsd_git.run.run import Run
from gsd_git.storage import digest
from gsd_git.wording import counted, listing
from gsd_git.worktrees.siblings import end_wave

_WHOSE = "If that was not you, an agent reached outside its worktree."
_STASH_IS_BACK = "a stash of yours vanished during the wave, and is back"
_MOST_NAMED = 8


class CheckoutWatch:
    """Over the run's own checkout, and those of the other members that no run is watching."""

    def __init__(self, run: Run) -> None:
        self._context = run.context
        self._warn = run.events.warn
        self._own = _Watch(run.context, run.context.store.scope, self._warn)
        self._siblings: list[_SiblingWatch] = []

    def _of_siblings(self) -> list["_SiblingWatch"]:
        members = [*other_members(self._context).values(), *sub_repos(self._context)]
        return [_SiblingWatch(member, self._context, self._warn) for member in members]

    def pick_up(self) -> None:
        """Where an earlier run left off."""
        self._own.pick_up()
        for watch in self._of_siblings():
            watch.compare_earlier_copy()
        self.finish()

    def start_for_person(self) -> None:
        """Work by hand may take days, in which the other members go their own ways."""
        self._own.start()

    def start(self) -> None:
        self._own.start()
        self._siblings = self._siblings or [w for w in self._of_siblings() if not w.has_own_run]
        for watch in self._siblings:
            watch.start()

    def look(self) -> None:
        for watch in (self._own, *self._siblings):
            watch.look()

    def before_landing(self) -> None:
        self._own.before_landing()

    def finish(self) -> None:
        siblings, self._siblings = self._siblings, []
        for watch in (self._own, *siblings):
            watch.finish()
        for note in end_wave(self._context):
            self._warn(note)


@contextmanager
def watching_without_lock(run: Run, role: str) -> Iterator[None]:
    """For an agent that starts outside any run, of a role that runs once at a time.

    A run that is under way keeps its own watch.
    """
    context = run.context
    scope, warn = digest(role, context.store.scope), run.events.warn
    _Watch(context, scope, warn, f"since an earlier {role} was killed").compare_earlier_copy()
    watch = _Watch(context, scope, warn, "while the agent ran")
    if not context.store.run_lock.holder():
        watch.start()
    try:
        yield
    finally:
        watch.before_landing()
        watch.finish()


class _Watch:
    """Its copy stays on disk until it has been compared, so the next run does that after a kill."""

    def __init__(
        self,
        context: Context,
        scope: str,
        warn: Callable[[str], None],
        when: str = "during the wave",
    ) -> None:
        self._context = context
        self._scope = scope
        self._warn = warn
        self._when = when
        self._git = "git"
        self._stored = context.store.copies.of_run(scope)
        self._copy: SafetyCopy | None = None
        self._listing: Listing | None = None
        self._stash: str | None = None

    def pick_up(self) -> None:
        """Copies that have expired go."""
        context = self._context
        repo = context.repo
        for store in (*context.former_stores, context.store):
            self._copy = SafetyCopy.open(repo, store.copies.of_run(store.scope))
            self.finish()
        for stored in context.store.copies.all():
            with suppress(FileNotFoundError):  # Another run has just removed its own.
                if stored.has_expired:
                    discard(repo, stored)

    def compare_earlier_copy(self) -> None:
        self._copy = SafetyCopy.open(self._context.repo, self._stored)
        self.finish()

    def start(self) -> None:
        if not self._copy:
            self._stash = self._context.repo.resolve("refs/stash")
            self._listing = _list(self._context)
            self._copy = SafetyCopy.take(self._context.repo, self._stored, self._listing)

    def look(self) -> None:
        """Often, while agents run: one of them may take a stash that the person makes meanwhile."""
        repo = self._context.repo
        stash, before = repo.resolve("refs/stash"), self._stash
        if stash and stash != before:
            Pins(repo, self._scope).pin_new()
        self._stash = stash

    def before_landing(self) -> None:
        """From here on, the target and the planning files outside git change through us."""
        context = self._context
        if not self._copy:
            return
        self._copy.forget_unchanged(context.files.documents_outside_git())
        ref = BRANCHES + context.target
        then = self._copy.contents.parts[Refs.kind].get(ref)
        if then and (count := self._commits_gained(ref, then, context.tip())):
            self._warn(f"{context.target} gained {counted(count, 'commit')} {self._when}. {_WHOSE}")

    def _commits_gained(self, ref: str, then: str, now: str) -> int:
        """Other than from a remote, or by a landing, which another workstream may have made."""
        repo = self._context.repo
        made = [
            commit
            for old, move in steps_since(repo, ref, then, now)
            if not is_pull(repo, old, move)
            for commit in read_log(repo, "--first-parent", move.new, "--not", old, "--remotes")
        ]
        return sum(not (commit.values(PLAN_FILE) or commit.values(CHANGE)) for commit in made)

    def _pulled_paths(self, copy: SafetyCopy) -> set[str]:
        """A pull with `--autostash` changes these even where the person has edited them."""
        repo, ref = self._context.repo, BRANCHES + self._context.target
        then, now = copy.contents.parts[Refs.kind].get(ref), repo.resolve(ref)
        steps = steps_since(repo, ref, then, now) if then and now else []
        pulls = [(old, move.new) for old, move in steps if is_pull(repo, old, move)]
        return {change.path for pull in pulls for change in repo.objects.changes(*pull)}

    def finish(self) -> None:
        copy, before = self._copy, self._listing
        self._copy = self._listing = None
        if not copy:
            return
        if being_rebased(copy.repo, self._context.target):
            self._copy = copy  # The checkout is halfway, and its edits may be stashed.
            return
        pulled = self._pulled_paths(copy)
        found = [
            each
            for each in copy.differences()
            if not self._is_progress(copy, each) and (each.has_vanished or each.name not in pulled)
        ]
        if found:
            self._report(copy.keep(found), found)
        else:
            discard(copy.repo, copy.stored)
        if before:
            self._report_uncopied(before, pulled | self._former_submodules(copy))

    def _former_submodules(self, copy: SafetyCopy) -> set[str]:
        """Git leaves the folder of one that a landing has removed or renamed."""
        repo, ref = self._context.repo, BRANCHES + self._context.target
        then, now = copy.contents.parts[Refs.kind].get(ref), repo.resolve(ref)
        if not (then and now):
            return set()
        return {*submodules.declared(repo, then)} - {*submodules.declared(repo, now)}

    def _is_progress(self, copy: SafetyCopy, difference: Difference) -> bool:
        """Whether it is what pulls and landings do, ours or another workstream's."""
        context, name = self._context, difference.name
        if difference.has_vanished:
            return False
        if difference.kind != Refs.kind:
            is_workstreams = name in PathSet([f"{context.planning.home}/workstreams"])
            is_own = context.planning.workstream and name in PathSet([context.planning.root])
            return is_workstreams and not is_own and context.files.is_outside_git(name)
        then, now = copy.contents.parts[Refs.kind][name], context.repo.resolve(name)
        if not now or not name.startswith(BRANCHES):
            return False
        if not context.repo.is_ancestor(then, now) and not all(
            is_pull(context.repo, old, move) or context.repo.is_ancestor(old, move.new)
            for old, move in steps_since(context.repo, name, then, now)
        ):
            return False
        return name == BRANCHES + context.target or not self._commits_gained(name, then, now)

    def _report(self, kept: SafetyCopy, found: Sequence[Difference]) -> None:
        command, warn = f"{self._git} gsd restore {kept.stored.name}", self._warn
        if lost := [each.label for each in found if not each.has_copy]:
            warn(f"written over {self._when}, with no room for a copy: {listing(lost)}")
        found = [each for each in found if each.has_copy]
        if any(each.name == "local:core.bare" for each in found):
            warn("core.bare was set, so git finds no checkout. Run `git config core.bare false`.")
        if vanished := [each.label for each in found if each.has_vanished]:
            warn(
                f"vanished {self._when}: {listing(vanished)}. "
                f"If that was not you, `{command}` brings it back."
            )
        if changed := [each for each in found if not each.has_vanished]:
            names = shlex.join(dict.fromkeys(each.short_name for each in changed))
            is_plain = len(changed) <= _MOST_NAMED and " -" not in f" {names}"
            command += f" {names if is_plain else '--all'}"
            warn(
                f"changed {self._when}: {listing(each.label for each in changed)}. "
                f"If that was not you, `{command}` changes it back."
            )

    def _report_uncopied(self, before: Listing, pulled: set[str]) -> None:
        context, warn = self._context, self._warn
        repo = context.repo
        tops = (f"{folder}/{name}" for folder, names in before.too_large.items() for name in names)
        if gone := [path for path in tops if not os.path.lexists(repo.path / path)]:
            warn(f"vanished {self._when}, from a folder too large to copy: {listing(gone)}")
        if context.config.use_worktrees:
            known = PathSet([*before.status.uncommitted, *before.status.ignored, *pulled])
            dirty = (path for path in repo.status().uncommitted if path not in known)
            if new := [path for path in dirty if not _is_ours(context, path)]:
                warn(f"files in your checkout changed {self._when}: {listing(new)}. {_WHOSE}")


class _SiblingWatch(_Watch):
    """For the run in `owner`. The member may get a run of its own at any time."""

    def __init__(self, member: Context, owner: Context, warn: Callable[[str], None]) -> None:
        scope = digest(str(owner.repo.path), owner.store.scope)
        super().__init__(member, scope, lambda text: warn(f"in {member.place}: {text}"))
        self._git = shlex.join(["git", "-C", str(member.repo.path)])

    @property
    def has_own_run(self) -> bool:
        return bool(self._context.store.run_lock.holder())

    def start(self) -> None:
        if not self._copy:
            super().start()
            Pins(self._context.repo, self._scope).pin()

    def finish(self) -> None:
        if not self._copy:
            return
        for subject in Pins(self._context.repo, self._scope).restore():
            self._warn(f"{_STASH_IS_BACK}: {subject}")
        self.before_landing()
        super().finish()

    def _is_progress(self, copy: SafetyCopy, difference: Difference) -> bool:
        """A run of its own changes its planning files outside git."""
        store = self._context.store
        journal = store.journal.parent.glob(f"{store.journal.name}*")
        has_run = any(file.stat().st_mtime > copy.contents.taken for file in journal)
        is_planning = difference.name in PathSet(self._context.files.paths_outside_git())
        return (has_run and is_planning) or super()._is_progress(copy, difference)


def _list(context: Context) -> Listing:
    repo, files = context.repo, context.files
    agents = [child.path for child in sub_repos(context)]  # Each is watched by itself.
    if not context.config.use_worktrees:
        # What an agent may write in place is saved with its work.
        records = context.store.unlanded().values()
        agents += [path for record in records for path in record.uncommitted.in_snapshot]
        agents += files.paths_outside_git()
    is_agents = PathSet(agents).__contains__

    def skip(path: str) -> bool:
        return is_agents(path) or _is_upstreams(context, path)

    return list_checkout(repo, skip, [*ignored.included(repo), *files.documents_outside_git()])


def _is_ours(context: Context, path: str) -> bool:
    return _is_upstreams(context, path) or path in PathSet(context.files.paths_outside_git())


def _is_upstreams(context: Context, path: str) -> bool:
    """Its locks and working data come and go by themselves."""
    is_planning = path.startswith(f"{context.planning.home}/")
    return is_planning and (path.endswith(".lock") or context.layout.is_scratch(path))


def guard_stashes(run: Run, *, go_on: bool) -> None:
    """Put back any that have vanished since they were pinned. With `go_on`, pin them again."""
    context = run.context
    pins = Pins(context.repo, context.store.scope)
    for subject, paths in pins.restore().items():
        run.events.warn(f"{_STASH_IS_BACK}: {subject}")
        run.stashed_paths.update(paths)
    if go_on:
        pins.pin()
