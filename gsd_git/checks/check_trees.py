"""Where checks run: a worktree of each repository, laid out as the checkouts are."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from threading import Event
from typing import NamedTuple

from gsd_git.checks.check import Check, check_at
from gsd_git.checks.check_worktree import CheckWorktree, Ran
from gsd_git.checks.gate import ROOT, Gate, GateRun
from gsd_git.checks.included import Included
from gsd_git.errors import GsdError
from gsd_git.git import ignored, linked_worktrees
from gsd_git.guards import agent_config
from gsd_git.project.children import Child, sub_repos
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.project.repositories import in_lock_order, other_members
from gsd_git.project.secrets import load_secrets
from gsd_git.storage import digest, replace_file
from gsd_git.wording import listing
from gsd_git.worktrees.location import worktree_folder
from gsd_git.worktrees.pool import Pool
from gsd_git.worktrees.root_files import copy_root_files


class Tree(NamedTuple):
    commit: str
    check: Check


# By place. ROOT has a check, and no commit.
Trees = Mapping[str, Tree]


class CheckTrees:
    """Used only during a run's turn to land. `pools` has those of the run's own repositories."""

    def __init__(self, pools: Mapping[Context, Pool], events: Events, stop: Event) -> None:
        self._lead = lead = next(iter(pools))
        self._stop = stop
        self._is_filled = False
        self.included = cache(Included)
        own = {context.place for context in pools}
        others = [c for c in other_members(lead, events.warn).values() if c.place not in own]
        every = {**pools, **{context: Pool(context) for context in others}}
        if lead.workspace:
            # Setups and gates run in this order, whichever member the run began in.
            rows = [member.name for member in lead.workspace.members]
            every = dict(sorted(every.items(), key=lambda pair: rows.index(pair[0].place)))
            self.root = _folder(lead)
            if problems := remove_check_trees(lead):  # A killed run has left them.
                raise GsdError(problems[0])
            replace_file(self.root.parent / ".gitignore", b"*\n")
            repos = [pool.add(self.root / c.place, _reason(lead)) for c, pool in every.items()]
        else:
            repos = [pools[lead].take_for_checks()]
            self.root = repos[0].path
        for context in pools:
            context.store.check_log.unlink(missing_ok=True)
        for context in others:
            load_secrets(context)
        inner = [child.repo for context in every for child in sub_repos(context)]
        guards = agent_config.for_check(*repos, children=inner)
        self.of: dict[str, CheckWorktree] = {}
        for (context, pool), repo in zip(every.items(), repos, strict=True):
            log = (context if context in pools else lead).store.check_log
            self.of[context.place] = CheckWorktree(context, repo, pool, events, stop, log, guards)
        self.members = list(every)
        self.contexts: dict[str, Context] = {}
        self.include(())

    def include(self, changed: Iterable[Child]) -> None:
        """Every sub_repo is a place, and so are these children. Parents come first."""
        wanted = {child.place: child for child in changed}
        wanted |= {child.place: child for member in self.members for child in sub_repos(member)}
        earlier, self.of = self.of, {member.place: self.of[member.place] for member in self.members}
        for place, child in sorted(wanted.items()):
            known = earlier.get(place)
            if known and not child.is_submodule and known.context.target == child.target:
                self.of[place] = known
            elif child.parent.place in self.of:
                self.of[place] = self.of[child.parent.place].for_child(child)
                self._is_filled = False
        self.contexts.clear()
        self.contexts |= {place: worktree.context for place, worktree in self.of.items()}

    def require_every_member(self) -> None:
        """One that could not be opened may be the very one that a change breaks."""
        members = self._lead.workspace.members if self._lead.workspace else ()
        if missing := [member.name for member in members if member.name not in self.of]:
            raise GsdError(
                f"the check cannot run without {listing(missing)}; "
                "`git gsd workspace status` says what is wrong"
            )

    def tips(self) -> dict[str, str]:
        return {place: context.tip() for place, context in self.contexts.items()}

    def at(self, commits: Mapping[str, str]) -> dict[str, Tree]:
        """Each with its own check."""
        return {
            place: Tree(commit, check_at(self.contexts[place], commit))
            for place, commit in commits.items()
        }

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Runs that share a repository take turns to check and land, so they share one slot."""
        stores = {
            each.repo.common_dir: each.store for each in in_lock_order(self.contexts.values())
        }
        with ExitStack() as stack:
            for store in stores.values():
                stack.enter_context(store.locked("landing", self._stop))
            self.included.cache_clear()  # They may have been edited since the last turn.
            yield

    @contextmanager
    def holding(self, trees: Trees) -> Iterator[dict[str, Ran]]:
        """Gives each setup that failed. All have their files first, as one may install another."""
        self._reset({place: trees[place].commit for place in self.of})
        with ExitStack() as stack:
            ran = {
                place: stack.enter_context(worktree.set_up(trees[place].check.setup))
                # A parent's setup may need its children's.
                for place, worktree in sorted(self.of.items(), key=lambda pair: -_depth(pair[1]))
            }
            yield {place: failure for place, failure in ran.items() if failure}

    def for_tools(self, context: Context) -> CheckWorktree:
        """For a package manager or a hook, which may need the others to be there."""
        if len(self.of) > 1 and not self._is_filled:
            self._reset(self.tips())
        return self.of[context.place]

    def _reset(self, commits: Mapping[str, str]) -> None:
        if workspace := self._lead.workspace:
            names = [path.name for path in self.root.iterdir() if path.name not in self.of]
            ignored.delete(self.root, names)
            copy_root_files(workspace, self.root)
        for place, commit in commits.items():
            self.of[place].reset(commit)
        self._is_filled = True

    @contextmanager
    def stopping_on(self, stop: Event) -> Iterator[None]:
        """Instead of the run's own event, for a check that may be ended while the run goes on."""

        def use(event: Event) -> None:
            self._stop = event
            for worktree in self.of.values():
                worktree.stop_on(event)

        own = self._stop
        use(stop)
        try:
            yield
        finally:
            use(own)

    def run_gate(self, place: str, gate: Gate, what: str) -> GateRun:
        if place == ROOT:
            return self.of[self._lead.place].run_gate(gate, what, self.root)
        return self.of[place].run_gate(gate, f"in {place}, {what}" if place else what)


def remove_check_trees(context: Context) -> list[str]:
    """Those of a workspace, also after a kill. Returns what went wrong."""
    if not (context.workspace and (folder := _folder(context)).exists()):
        return []
    try:
        for each in (context, *other_members(context).values()):
            for path in linked_worktrees.locked_for(each.repo, _reason(context)):
                Pool(each).remove(path)
        shutil.rmtree(folder)
    except (GsdError, OSError) as error:
        return [f"could not remove {folder}: {error}"]
    return []


def _depth(worktree: CheckWorktree) -> int:
    return len(worktree.repo.path.parts)


def _folder(lead: Context) -> Path:
    return worktree_folder(lead) / f"check-{_key(lead)}"


def _reason(lead: Context) -> str:
    return f"git gsd: check ({_key(lead)})"


def _key(lead: Context) -> str:
    """Only the holder of one run lock uses it."""
    return digest(str(lead.repo.path), lead.store.scope)
