"""Stopping before any agent is paid, on what is known to fail later or to be done already."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gsd_git.errors import InputError
from gsd_git.git.repo import GitStatus
from gsd_git.model import Phase, Plan, Project, Unit
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.memory.paths import memory_paths
from gsd_git.project.context import Context
from gsd_git.project.fetched import Fetched
from gsd_git.run.outcome import command
from gsd_git.wording import counted, listing


def with_other_branches(context: Context, project: Project, fetched: Fetched) -> Project:
    """Its plans say where else they are finished, and so wait."""
    if all(plan.finished for plan in project.plans) or not fetched.unmerged:
        return project
    from gsd_git.project.elsewhere import Elsewhere

    found = Elsewhere(context, fetched).finished(project)
    for phase in project.phases:
        if any(plan.path in found for plan in phase.plans) and has_own_branch(context, phase):
            for plan in phase.plans:
                found.pop(plan.path, None)
    return project.with_plans(lambda plan: replace(plan, finished_on=found.get(plan.path)))


def has_own_branch(context: Context, phase: Phase) -> bool:
    """Then the checkout goes there first, and what is left to do is decided there."""
    if context.config.branching_strategy == "none":
        return False
    from gsd_git.run.branching import switch_for

    switch = switch_for(context, phase)
    return bool(switch and not switch.start)


def by_other_branch(plans: Iterable[Plan]) -> dict[str, list[Plan]]:
    """Those that are finished on one."""
    found: dict[str, list[Plan]] = {}
    for plan in plans:
        if plan.finished_on:
            found.setdefault(plan.finished_on, []).append(plan)
    return found


def notes_on_being_behind(context: Context, fetched: Fetched) -> list[str]:
    notes: list[str] = []
    for branch, count in fetched.behind.items():
        # By itself, `sync` takes the first of them.
        sync = command(context.planning.workstream, "sync", *([branch.name] if notes else []))
        notes.append(
            f"{context.target} is {counted(count, 'commit')} behind {branch.name}: `{sync}`"
        )
    return notes


def faults(layout: Layout, files: Files, project: Project, plans: Sequence[Plan]) -> list[str]:
    """In these plans, or in the state files that landing them would patch."""
    found = project.faults(plans)
    for path in (*layout.state_paths(files, plans), *memory_paths(files, layout.planning)):
        try:
            read_text(files, path)
        except InputError as error:
            found.append(error.message)
    return found


def faults_across_members(context: Context, project: Project, plans: Sequence[Plan]) -> list[str]:
    """This may open every member, so what runs in all of them asks `WorkspacePlans` once."""
    if not any(plan.references and not plan.finished for plan in project.plans):
        return []
    from gsd_git.project.workspace_plans import WorkspacePlans

    return WorkspacePlans([(context, project)]).faults_of(context.place, plans)


def require_sound(context: Context, project: Project, phases: Sequence[Phase]) -> None:
    plans = [plan for phase in phases for plan in phase.plans]
    if found := faults(context.layout, context.files.current(), project, plans):
        raise InputError("\n".join(found), "Nothing was started.")


def require_sound_across_members(
    context: Context, project: Project, phases: Sequence[Phase]
) -> None:
    plans = [plan for phase in phases for plan in phase.plans]
    if found := faults_across_members(context, project, plans):
        raise InputError("\n".join(found), "Nothing was started.")


def require_committed(context: Context, project: Project, units: Sequence[Unit]) -> None:
    """Worktrees start from the last commit, and a landing patches the committed state files."""
    repo, files = context.repo, context.files
    if units:
        from gsd_git.run.child_preflight import require_children

        require_children(context, units)
    if not units or repo.branch() != context.target:
        return
    is_only_planning = context.config.use_worktrees and all(unit.plan for unit in units)
    status = repo.status(within=context.planning.home if is_only_planning else ".")
    if not context.config.use_worktrees:
        _require_clean_checkout(context, status)
    else:
        _require_instructions_in_git(context, units)
    needed = _needed(context, project, units, status.uncommitted)
    paths = [
        path for path in status.uncommitted if path in needed and not files.is_outside_git(path)
    ]
    if paths:
        raise InputError(
            f"these planning files have uncommitted changes: {listing(paths)}",
            "Commit them first, or set commit_docs to false to keep planning files out of git.",
        )
    tip = context.tip()
    for source in [unit.plan.source for unit in units if unit.plan]:
        entry = repo.objects.entry(tip, source)
        if not (entry and entry.is_file) and not files.is_outside_git(source):
            raise InputError(
                f"{source} is not a file on {context.target}; is it in a link or a submodule?",
                "Set commit_docs to false to have plans copied to the agents.",
            )


def _require_instructions_in_git(context: Context, units: Sequence[Unit]) -> None:
    """An agent gets only a copy of any other, and no change to that can land."""
    from gsd_git.git.ignored import real_path
    from gsd_git.worktrees import instructions

    listed = {path: unit.id for unit in units for path in unit.files}
    if not any(map(instructions.is_instruction, listed)):
        return
    root, found = context.repo.path, instructions.untracked_instructions(context.repo)
    is_local = instructions.LOCAL_SETTINGS.search
    copied = {path for path, link in found.items() if not link and not is_local(path)}
    faulty = [
        f"{path} ({id})"
        for path, id in listed.items()
        if path in copied or real_path(root, path) in copied
    ]
    if faulty:
        raise InputError(
            f"plans are to change files of yours that git does not have: {listing(faulty)}",
            "Commit them first, with `git add -f` if they are ignored, or take them off the plans.",
        )


def _require_clean_checkout(context: Context, status: GitStatus) -> None:
    edits, operation = context.files.edits_to_commit(status), context.repo.operation()
    if edits or operation:
        raise InputError(
            "with use_worktrees off, agents work in the checkout, which has uncommitted changes: "
            + (listing(edits) or f"a {operation} is under way"),
            "Commit them first.",
        )


def _needed(
    context: Context, project: Project, units: Sequence[Unit], uncommitted: Sequence[str]
) -> set[str]:
    """The planning files that these units read, or that they or their landing may change."""
    disk = context.files.disk
    needed = {*memory_paths(disk, context.planning), *context.layout.state_paths(disk, units)}
    phase_ids = {unit.phase for unit in units}
    for phase in project.phases:
        if phase.id in phase_ids:
            needed.update(plan.summary_path for plan in phase.plans)
    for unit in units:
        if unit.plan:
            needed.add(unit.plan.source)
        else:
            needed.update(unit.reading, unit.declared(uncommitted))
    return needed
