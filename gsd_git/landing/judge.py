"""Deciding from git whether a plan's work is fit to merge. The agent's word is not evidence."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gsd_git.agents.registry import known_roles
from gsd_git.agents.role import Output, Role
from gsd_git.errors import InputError
from gsd_git.git.ignored import is_cache
from gsd_git.git.objects import Change, Entry, Objects
from gsd_git.git.repo import BRANCHES
from gsd_git.guards.commit_messages import Trailers
from gsd_git.guards.ownership import Ownership
from gsd_git.model import Candidate, PathSet, Progress, Project, Summary, Unit
from gsd_git.planning.files import EditedFiles, Files, TreeFiles, read_text
from gsd_git.planning.markdown.plan_text import mentioned
from gsd_git.planning.summaries import read_summary
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.redaction import MARK, has_secrets, redacted
from gsd_git.run.run import Run
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing, one_line
from gsd_git.worktrees import outputs as outputs_outside_git

_MOST_LINKS = 40


@dataclass(frozen=True, eq=False)
class VettedWork:
    """A plan's work, judged fit."""

    record: WorkRecord
    unit: Unit
    trailers: Trailers
    head: str
    # `head`, with the paths that it may not write put back as they were.
    permitted: str
    ownership: Ownership
    summary: Entry | None
    # Its planning files that stay out of git.
    outputs: Mapping[str, bytes | None]


def require_same_history(context: Context, record: WorkRecord, head: str, tip: str) -> None:
    if not context.repo.is_ancestor(record.base, tip) and context.repo.is_ancestor(
        record.base, head
    ):
        raise Hold.because(
            f"{context.target} was rewritten since it started, and merging would undo that",
            HoldKind.FRESH,
            f"To keep the work, run `git rebase --onto {tip[:12]} {record.base[:12]}` on "
            f"{record.branch}, then `git gsd land`.",
        )


def judge(run: Run, project: Project, record: WorkRecord, tip: str, *, accept: bool) -> VettedWork:
    """`project` is the target's. Raises Hold."""
    context, objects = run.context, run.context.repo.objects
    unit = record.unit_in(project)
    if unit is None:
        raise Hold.because(f"{record.unit_key} is no longer on {context.target}", HoldKind.LAND)
    head = context.repo.resolve(BRANCHES + record.branch)
    if head is None:
        raise Hold.because(f"its branch {record.branch} is gone", HoldKind.FRESH)
    require_same_history(context, record, head, tip)
    base = context.repo.merge_base(tip, head)
    if base is None:
        raise Hold.because(f"its branch shares no history with {context.target}", HoldKind.FRESH)

    is_outside_git = context.files.is_outside_git(unit.output)
    outputs = outputs_outside_git.changes(context, record)
    found_blocker = False
    if unit.plan:
        written: Files = TreeFiles(objects, head)
        if is_outside_git:
            written = EditedFiles(written, {unit.output: outputs.get(unit.output)})
        found_blocker = _judge_summary(written, unit, record, context).found_blocker

    ownership = ownership_in(context.planning, unit)
    outside_git = PathSet(
        [*context.files.paths_outside_git(), *([unit.output] if is_outside_git else [])]
    )
    changes = objects.changes(base, head)
    dropped = {
        c.path: c.old
        for c in changes
        if ownership.forbids(c.path)
        or c.path in outside_git
        or c.path in record.worktree.replaced_settings
    }
    if named := [path for path in dropped if path != unit.output]:
        record.note(f"dropped its changes to files that it may not write: {listing(named)}")
    permitted = objects.draft_commit(objects.edit(head, dropped), [head])
    if not unit.plan:
        made = [c.path for c in changes if c.new and c.path not in dropped]
        _judge_role_work(
            context,
            known_roles(run.host)[unit.role],
            context.files.at(permitted, outputs),
            project,
            unit,
            [*made, *(outputs.keys() - record.uncommitted.removed)],
        )
    changes = [c for c in changes if c.path not in dropped and c.path != unit.output]

    never_commit = PathSet(record.worktree.never_commit)
    added = context.repo.paths_added(tip, head) if record.worktree.never_commit else ()
    leaked = sorted(path for path in added if path in never_commit and path not in outside_git)
    if leaked:
        reason = f"it committed files that must stay out of git: {listing(leaked)}"
        raise Hold.because(
            reason, HoldKind.FRESH, "They are in its history, even if it removed them later."
        )
    _judge_links(objects, head, changes, record)
    if not accept:
        _judge_secrets(context, tip, head)
        if taken := sorted({c.path for c in changes}.intersection(record.stashed_paths)):
            reason = f"it may have taken a stash of yours, since both change {listing(taken)}"
            raise Hold.because(reason, HoldKind.ACCEPT)
        if record.uncommitted.ignored:
            names = listing(record.uncommitted.ignored)
            reason = f"git ignores files that it wrote for the plan: {names}"
            raise Hold.because(
                reason, HoldKind.ACCEPT, "If they belong in git, fix the ignore rule."
            )
        left = [
            p
            for p in record.uncommitted.in_snapshot
            if not is_cache(p)
            and not ownership.forbids(p)
            and p not in record.worktree.replaced_settings
        ]
        if not unit.plan and left:
            raise Hold.because(f"it left changes uncommitted: {listing(left)}", HoldKind.ACCEPT)
        if not found_blocker:
            _judge_effort(context, unit, changes, ownership)
        _judge_deletions(context, context.files.at(tip), unit, changes)
    paths = [change.path for change in changes]
    if unit.files and unit.plan and (extra := sorted(set(paths) - set(unit.declared(paths)))):
        record.note(f"also changed files that the plan does not list: {listing(extra)}")
    candidate = Candidate(
        unit.for_plugins, context.repo.path, context.target, base, head, tuple(paths)
    )
    if objections := run.host.objections(candidate):
        raise Hold.because("; ".join(objections))

    summary = None if is_outside_git or not unit.plan else objects.entry(head, unit.output)
    trailers = replace(run.trailers(project, unit), plan_file=None if not unit.plan else unit.key)
    return VettedWork(record, unit, trailers, head, permitted, ownership, summary, outputs)


def _judge_role_work(
    context: Context, role: Role, files: Files, before: Project, unit: Unit, written: Sequence[str]
) -> None:
    # An earlier version of the file does not count: the agent has to have written it.
    if not any(path in PathSet([unit.output]) for path in written):
        raise Hold.because(f"it did not write {unit.output}")
    try:
        flaws = list(role.problems(Output(unit, files, context.layout, context.config, before)))
    except InputError as error:
        flaws = [error.message]
    if flaws:
        raise Hold.because(f"its output cannot be used: {flaws[0]}", evidence="\n".join(flaws[1:]))


def _judge_summary(files: Files, unit: Unit, record: WorkRecord, context: Context) -> Summary:
    try:
        summary = read_summary(files, unit.output, with_commits=True)
    except InputError as error:
        raise Hold.because(f"its summary cannot be read: {error.message}") from error
    if summary is None:
        raise Hold.because(f"it has no summary at {unit.output}")
    # An agent cannot pass a checkpoint by itself, whatever its summary says.
    is_unanswered = not record.answers and not record.by_hand
    if unit.plan and unit.plan.needs_person and (is_unanswered or summary.status == "paused"):
        said = read_text(files, unit.output) or ""
        raise Hold.because(
            "it has reached a checkpoint that needs a person", HoldKind.ANSWER, said[-4000:].strip()
        )
    if summary.progress is not Progress.DONE:
        raise Hold.because(
            ": ".join(
                filter(None, (f"its summary says that it is {summary.status}", summary.reason))
            )
        )
    if missing := context.repo.missing_commits(summary.cited_commits):
        raise Hold.because(f"its summary cites commits that do not exist: {listing(missing)}")
    return summary


def _judge_secrets(context: Context, tip: str, head: str) -> None:
    for commit, text in context.repo.added_text(tip, head) if has_secrets() else ():
        if (shown := redacted(text)) != text:
            line = next(line for line in shown.split("\n") if MARK in line)
            near = line[max(0, line.index(MARK) - 60) :]
            raise Hold.because(
                f"its commit {commit[:12]} holds a secret from .mcp.json",
                HoldKind.FRESH,
                f"{one_line(near, 160)}\nIf that is no secret, `git gsd land --accept` lands it.",
            )


def _judge_effort(
    context: Context, unit: Unit, changes: Sequence[Change], ownership: Ownership
) -> None:
    home = PathSet([context.planning.home])
    sources = [f for f in unit.files if f not in home and not ownership.forbids(f)]
    if sources and unit.plan and all(change.path in home for change in changes):
        reason = f"it brings only a summary, though the plan lists {listing(sources, 4)}"
        raise Hold.because(reason, HoldKind.ACCEPT)


def _judge_deletions(context: Context, files: Files, unit: Unit, changes: Sequence[Change]) -> None:
    def unmentioned(paths: list[str]) -> set[str]:
        rest = set(paths) - set(unit.declared(paths))
        if not rest:
            return rest
        text = (
            context.layout.brief(files, unit.plan).text
            if unit.plan
            else unit.values.get("request", "")
        )
        prefix = context.planning.project_dir + "/"
        named = mentioned(text, [path.removeprefix(prefix) for path in rest])
        return {path for path in rest if path.removeprefix(prefix) not in named}

    deleted = {change.path: change.old for change in changes if change.new is None}
    if stray := unmentioned(list(deleted)):
        # A file that moved whole to a path that the plan names is not lost.
        added = {c.path: c.new.id for c in changes if c.new and c.old is None}
        moved = {added[path] for path in added.keys() - unmentioned(list(added))}
        if lost := sorted(p for p in stray if (old := deleted[p]) and old.id not in moved):
            reason = f"it deletes files that the plan does not mention: {listing(lost)}"
            raise Hold.because(reason, HoldKind.ACCEPT)


def _judge_links(
    objects: Objects, head: str, changes: Sequence[Change], record: WorkRecord
) -> None:
    for change in changes:
        if change.new and change.new.is_symlink and _leaves_repository(objects, head, change.path):
            raise Hold.because(f"{change.path} is a symlink that leaves the repository")
        if change.new and change.new.is_submodule:
            declared = TreeFiles(objects, head).read(".gitmodules") or b""
            if (
                change.path in record.uncommitted.unsaved
                or os.fsencode(change.path) not in declared
            ):
                raise Hold.because(
                    f"{change.path} is a repository whose commits exist only in its worktree"
                )


def _leaves_repository(objects: Objects, tree: str, link: str) -> bool:
    """Walk the link as the kernel would, since it may pass through other links."""
    reached: list[str] = []
    ahead = link.split("/")[::-1]
    followed = 0
    while ahead and followed < _MOST_LINKS:
        name = ahead.pop()
        if name == ".." and reached:
            reached.pop()
        elif name == ".." or name.lower() == ".git":
            return True
        elif name not in ("", "."):
            entry = objects.entry(tree, "/".join([*reached, name]))
            if not entry or not entry.is_symlink:
                reached.append(name)
                continue
            destination = os.fsdecode(objects.blob(entry.id))
            if destination.startswith("/"):
                return True
            ahead += destination.split("/")[::-1]
            followed += 1
    return False
