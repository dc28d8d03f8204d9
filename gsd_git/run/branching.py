"""Upstream's `git.branching_strategy`: a branch for each phase, or for each milestone."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from gsd_git.errors import GsdError, InputError
from gsd_git.git import linked_worktrees
from gsd_git.git.merged import changed_apart, is_merged
from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.model import Phase, Project, Unit
from gsd_git.paths import PathSet
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project, require_finished
from gsd_git.project.locks import holding_run_lock, owning_checkout, owning_root
from gsd_git.run.branch_names import BranchNames
from gsd_git.storage import REFS
from gsd_git.wording import counted, listing

# For the last commit of a branch that was squashed or rebased, and then began again.
_KEPT = f"{REFS}merged/"


class Switch(NamedTuple):
    """A move of the checkout to the branch that a phase's work belongs on."""

    branch: str
    # What the person is told of that branch, or with `way_on`, why the move is refused.
    about: str
    # The commit at which the branch is put. None if it has work of its own, and stays as it is.
    start: str | None = None
    way_on: str | None = None

    @property
    def why(self) -> str:
        return f"this work belongs on {self.branch}, which {self.about}"


def switch_for(context: Context, phase: Phase | None) -> Switch | None:
    """None if the checkout stays. A phase's work that is under way is finished where it began."""
    if phase is None or context.config.branching_strategy == "none":
        return None
    if any(record.phase for record in context.store.unlanded().values()):
        return None
    project, names = load_project(context), BranchNames(context)
    name = _name(context, project, names, phase)
    if name == context.target:
        return None
    source = _source(context, names)
    repo, start = context.repo, source.tip()
    old = repo.resolve(BRANCHES + name)
    if old and not is_merged(repo, old, start):
        return _to_own_work(source, project, phase, name, old)
    later = [each for each in project.phases[_place(project, phase) + 1 :] if each.has_summaries]
    if context.target in {names.of(each) for each in later} - {names.of(phase)}:
        return None  # Its branch would take in a later phase's work.
    if names.is_another_workstreams(source.target):
        why = f"would take in another workstream's work from {context.target}"
        return Switch(name, why, way_on=shlex.join(["git", "switch", "-C", name]))
    if old and not repo.is_ancestor(old, start):
        if replace(context, target=name).store.unlanded():
            return _refusal(context, name, "was merged, but has work that has not landed")
        about = f"was merged, and starts again from {source.target} (it was {_KEPT}{old[:12]})"
        return Switch(name, about, start)
    return Switch(name, f"{'is brought up to' if old else 'starts from'} {source.target}", start)


def branch_for(context: Context, phase: Phase | None) -> str:
    """Where this phase's work belongs."""
    switch = switch_for(context, phase)
    return switch.branch if switch else context.target


def work_elsewhere(context: Context, phases: Iterable[Phase]) -> Switch | None:
    """The last of these phases' branches that has commits which the target lacks."""
    if context.config.branching_strategy == "none":
        return None
    repo, names, tip = context.repo, BranchNames(context), context.tip()
    for name in reversed(dict.fromkeys(map(names.of, phases))):
        head = repo.resolve(BRANCHES + name)
        if head and not is_merged(repo, head, tip):
            verb = "switch" if repo.is_ancestor(tip, head) else "merge"
            about = f"has commits that {context.target} lacks"
            return Switch(name, about, way_on=shlex.join(["git", verb, name]))
    return None


def require_work_here(context: Context, phases: Iterable[Phase]) -> None:
    if other := work_elsewhere(context, phases):
        hint = f"Run `{other.way_on}`, or delete that branch if they are not wanted."
        raise GsdError(f"{other.branch} {other.about}", hint)


def on_branch(
    context: Context, phase: Phase | None, tell: Callable[[str], None], *, to_read: bool = False
) -> Context:
    """Moves the checkout to the phase's branch, and says so.

    With `to_read`, only if that has work of its own. Commands ask this first, so that they decide
    on the branch's files, and make no branch when they have nothing to do.
    """
    switch = switch_for(context, phase)
    if switch is None or (to_read and switch.start):
        return context
    if switch.way_on:
        raise GsdError(switch.why, f"To go on, run `{switch.way_on}`.")
    there = replace(context, target=switch.branch)
    with (
        owning_root(context, "branch"),
        holding_run_lock(there, "branch"),
        owning_checkout(context, "branch"),
    ):
        _move(context, switch)
    tell(f"Switched from {context.target} to {switch.branch}, which {switch.about}")
    return there


def _move(context: Context, switch: Switch) -> None:
    repo, name, start = context.repo, switch.branch, switch.start
    if repo.branch() != context.target:
        raise InputError(f"the checkout has left {context.target}, so it is not moved to {name}")
    require_finished(context)
    # Older releases of git let `switch -C` take a branch from under another worktree.
    if linked_worktrees.checked_out_at(repo, name) or linked_worktrees.being_rebased(repo, name):
        raise GsdError(f"{name} is in use in another worktree", "Run the command there.")
    old = repo.resolve(BRANCHES + name)
    if start and old and not repo.is_ancestor(old, start):
        git(repo.path, "update-ref", _KEPT + old[:12], old)
    how = ("--no-track", "-C", name, start) if start else ("--no-guess", name)
    git(repo.path, "switch", "-q", "--no-overwrite-ignore", *how, hooks=True)


def _name(context: Context, project: Project, names: BranchNames, phase: Phase) -> str:
    """A branch without the workstream's name serves for as long as it has work in progress."""
    name, shared = names.of(phase), names.shared(phase)
    repo, store = context.repo, replace(context, target=shared).store
    old = repo.resolve(BRANCHES + shared)
    if not old or repo.resolve(BRANCHES + name):
        return name
    if shared != context.target and is_merged(repo, old, context.tip()):
        return name
    has_run_there = any(store.unit_folder(Unit.of(plan)).exists() for plan in project.plans)
    has_work = has_run_there or store.unlanded() or _own_changes(context, old, context.tip())
    return shared if has_work else name


def _to_own_work(context: Context, project: Project, phase: Phase, name: str, old: str) -> Switch:
    repo, tip = context.repo, context.tip()
    if repo.is_ancestor(tip, old):
        return Switch(name, f"is ahead of {context.target}")
    commits = f"{counted(repo.count_commits(old, tip), 'commit')} of {context.target}"
    # Where the planning files are outside git, they cannot show whose work those commits are.
    if context.files.is_outside_git(phase.folder or context.planning.root):
        return _refusal(context, name, f"lacks {commits}")
    needed = project.phases
    if context.config.branching_strategy == "phase":
        needed = needed[: _place(project, phase) + 1]
    folders = PathSet(each.folder for each in needed if each.folder)
    known = {each.id for each in context.layout.load(context.files.at(old), context.config).phases}
    lacking = [f"phase {each.id}" for each in needed if each.in_scope and each.id not in known]
    lacking += sorted(path for path in changed_apart(repo, tip, old) if path in folders)
    if lacking:
        return _refusal(context, name, f"lacks what {context.target} has: {listing(lacking, 3)}")
    return Switch(name, f"has work of its own, and lacks {commits}")


def _refusal(context: Context, name: str, why: str) -> Switch:
    way_on = f"git switch {shlex.quote(name)} && git merge {shlex.quote(context.target)}"
    return Switch(name, why, way_on=way_on)


def _own_changes(context: Context, one: str, other: str) -> bool:
    """Whether `one` has changes to this workstream's planning files that `other` lacks."""
    root = context.planning.root
    own, others = PathSet([root]), PathSet([f"{root}/workstreams"])
    paths = changed_apart(context.repo, one, other)
    return any(path in own and path not in others for path in paths)


def _place(project: Project, phase: Phase) -> int:
    ids = [(each.id, each.folder) for each in project.phases]
    return next((n for n, each in enumerate(ids) if each == (phase.id, phase.folder)), len(ids))


def _source(context: Context, names: BranchNames) -> Context:
    """On the branch that new work builds on: the present one, unless it is another workstream's."""
    if names.is_another_workstreams(context.target):
        for base in filter(None, (context.config.base_branch, "main", "master")):
            if tip := context.repo.resolve(BRANCHES + base):
                is_lacking = _own_changes(context, context.tip(), tip)
                return context if is_lacking else replace(context, target=base)
    return context
