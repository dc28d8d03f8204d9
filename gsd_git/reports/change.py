"""The change that a unit would land, or has landed, as two trees. Nothing is left behind."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gsd_git.errors import GsdError, InputError
from gsd_git.git.caches import Caches
from gsd_git.git.objects import Entry, folder_of, link_to
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.snapshot import snapshot_tree
from gsd_git.host import Host
from gsd_git.landing.check_trailers import evidence_among
from gsd_git.landing.dropped import start_of
from gsd_git.landing.submission import Submission
from gsd_git.model import Unit
from gsd_git.paths import PathSet
from gsd_git.planning.files import DiskFiles, Files, read_text
from gsd_git.planning.summaries import gist, read_summary
from gsd_git.project.child_history import merges_in_children
from gsd_git.project.children import Child, descendants, recorded_descendants
from gsd_git.project.context import Context
from gsd_git.project.history import Shape, history_of
from gsd_git.project.loading import load_project
from gsd_git.project.secrets import load_secrets
from gsd_git.run.outcome import Outcome, of_record
from gsd_git.store.evidence import Evidence
from gsd_git.store.records import ChildRecord, State, WorkRecord
from gsd_git.wording import listing
from gsd_git.worktrees.outputs import changed_documents


class UnitChange(NamedTuple):
    unit: Unit
    outcome: Outcome
    # The one in which the two trees can be read. They include planning files outside git.
    repo: Repo
    old: str
    new: str
    # The planning files as it leaves them.
    files: Files

    @property
    def gist(self) -> str:
        with suppress(InputError):
            if self.unit.plan:
                return gist(read_text(self.files, self.unit.output) or "")
        return ""

    @property
    def waived(self) -> Mapping[str, str]:
        with suppress(InputError):
            if self.unit.plan and (summary := read_summary(self.files, self.unit.output)):
                return summary.waived
        return {}


@contextmanager
def change_of(context: Context, host: Host, unit: Unit) -> Iterator[UnitChange]:
    record = context.store.unlanded().get(unit.key)
    shares = recorded_descendants(context, record) if record else []
    others = [_repo_of(*share) for share in shares] or [each.repo for each in descendants(context)]
    with context.repo.on_trial(others) as repo:
        context = replace(context, repo=repo)
        yield _unlanded(context, host, unit, record) if record else _landed(context, unit)


def _unlanded(context: Context, host: Host, unit: Unit, record: WorkRecord) -> UnitChange:
    repo, objects, tip = context.repo, context.repo.objects, context.tip()
    head = repo.resolve(BRANCHES + record.branch) or repo.resolve(record.ref) or record.base
    base = start_of(context, record, tip, head)
    outputs = {each.path: each.content for each in context.store.file_changes(record)}
    notes = list(record.notes)
    if (folder := record.folder(repo)) and Path(folder, ".git").exists():
        head, left = _with_uncommitted(repo, Path(folder), unit, record, head)
        if left and not any(note.startswith("left uncommitted") for note in notes):
            notes.append(f"uncommitted, and would not land: {listing(left)}")
        if unit.plan and context.files.is_outside_git(unit.output):
            summary = DiskFiles(Path(folder)).read(unit.output)
            outputs |= {unit.output: summary} if summary else {}
        if context.files.paths_outside_git() and not record.worktree.in_place:
            written, removed = changed_documents(context, Repo.open(Path(folder)), record, unit)
            outputs |= {path: DiskFiles(Path(folder)).read(path) for path in written + removed}
    before = {path: context.files.disk.read(path) for path in outputs}
    secrets, project = load_secrets(context), load_project(context)
    work = Submission(context, host, secrets, tip, project, unit, record, base, head)
    permitted = work.permitted
    old, new = base, permitted
    for child, own in recorded_descendants(context, record):
        sides, left = _in_child(work, child, own)
        old, new = _with_child(context, child, (old, new), sides)
        if left and not any(note.startswith(f"in {child.path}: left") for note in notes):
            notes.append(
                f"uncommitted in {child.path_from_top}, and would not land: {listing(left)}"
            )

    def tree_with(tree: str, files: Mapping[str, bytes | None]) -> str:
        entries = {
            p: None if text is None else objects.write_file(text) for p, text in files.items()
        }
        return objects.edit(tree, entries)

    outcome = of_record(context, record)._replace(notes=notes)
    if record.state is State.RUNNING and not record.is_abandoned:
        outcome = outcome._replace(outcome="running", reason=None, evidence="", next=())
    old, new = tree_with(old, before), tree_with(new, outputs)
    return UnitChange(unit, outcome, repo, old, new, context.files.at(permitted, outputs))


def _repo_of(child: Child, record: ChildRecord) -> Repo:
    """A clone may have commits that were made since its last snapshot."""
    folder = record.worktree.path
    return Repo.open(Path(folder)) if folder and Path(folder, ".git").exists() else child.repo


def _in_child(
    whole: Submission, child: Child, record: ChildRecord
) -> tuple[tuple[Entry, Entry], list[str]]:
    """The child's folder before and after, and the uncommitted paths that would not land."""
    unit, tip, left = child.share_of(whole.unit), child.tip(), list[str]()
    repo = replace(_repo_of(child, record), scratch=whole.context.repo.scratch)
    head = repo.resolve(BRANCHES + record.branch) or repo.resolve(record.ref) or record.base
    if head == record.moved_to:
        return (link_to(record.base), link_to(head)), left
    context = replace(child, repo=repo)
    base = record.moved_to or start_of(context, record, tip, head)
    if repo.path != child.repo.path:
        head, left = _with_uncommitted(repo, repo.path, unit, record, head)
    work = replace(whole, context=context, tip=tip, unit=unit, record=record, base=base, head=head)
    tree_id = repo.objects.tree_id
    return (folder_of(tree_id(base)), folder_of(tree_id(work.permitted))), left


def _with_uncommitted(
    repo: Repo, folder: Path, unit: Unit, record: WorkRecord, head: str
) -> tuple[str, list[str]]:
    """A commit with the files that `land` would commit for it, and the paths of the others."""
    tree, never_commit = Repo.open(folder), PathSet(record.worktree.never_commit)
    snapshot = snapshot_tree(replace(tree, scratch=repo.scratch), never_commit).tree
    changes = repo.objects.changes(tree.head(), snapshot)
    edits = {change.path: change.new for change in changes if change.path not in never_commit}
    edits = {path: entry for path, entry in edits.items() if path not in record.children}
    caches = Caches(folder, unit)
    paths = [path for path in edits if path not in caches]
    own = {*unit.declared(paths), unit.output}
    if reviewed := record.top.reviewed_snapshot(repo):
        since = (change.path for change in repo.objects.changes(reviewed, snapshot))
        own.update(path for path in since if repo.objects.entry(head, path))
    edited = repo.objects.edit(head, {path: edits[path] for path in paths if path in own})
    return repo.objects.draft_commit(edited, [head]), [path for path in paths if path not in own]


def _landed(context: Context, unit: Unit) -> UnitChange:
    hint = "`git gsd status` says what to run."
    if not (unit.plan and unit.plan.finished):
        raise GsdError(f"{unit.id} has no work to show", hint)
    landed = history_of(context).of_plan(unit.plan)
    if not landed or landed.shape is Shape.UNKNOWN:
        hint = f"`git gsd trace {unit.id}` looks for its commits."
        raise GsdError(f"{unit.id} is finished, but {context.target} has no landing of it", hint)
    evidence, last = evidence_among(landed.blocks) or Evidence(), landed.commits[0]
    notes = [*evidence.remarks, f"it landed as {last.id[:12]}"]
    if landed.shape is Shape.SQUASH:
        notes.append("that is a squash, which may hold other work too")
    outcome = Outcome(unit.id, "landed", notes=notes, gates=evidence.gates)
    # Other work may lie between its commits, so only the files that they changed are compared.
    objects, first = context.repo.objects, landed.commits[-1].parent or last.id
    paths = {path for entry in landed.commits for path in history_of(context).paths(entry)}
    new = objects.edit(first, {path: objects.entry(last.id, path) for path in paths})
    for child, merge in merges_in_children(context, unit.plan, last.id).items():
        sides = (folder_of(objects.tree_id(each)) for each in (merge.parents[0], merge.id))
        first, new = _with_child(context, child, (first, new), sides)
    return UnitChange(unit, outcome, context.repo, first, new, context.files.at(last.id))


def _with_child(
    context: Context, child: Child, trees: Iterable[str], sides: Iterable[Entry]
) -> list[str]:
    edit, path = context.repo.objects.edit, child.path_from_top
    return [edit(tree, {path: side}) for tree, side in zip(trees, sides, strict=True)]
