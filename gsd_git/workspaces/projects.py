"""A workspace's members as GSD projects: their planning, their progress and their live work."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.host import Host
from gsd_git.planning.discovery import layout_in, root_layout, timelines
from gsd_git.planning.files import DiskFiles
from gsd_git.project.discovery import Discovery
from gsd_git.project.edits import apply_patch
from gsd_git.project.loading import about_unsettled
from gsd_git.project.manifest import Member, Workspace
from gsd_git.reports.project_status import ProjectStatus, read_status
from gsd_git.store.records import State
from gsd_git.store.store import Store
from gsd_git.workspaces.members import Broken, open_member, short, source_ref, upstream_of


def populate(repo: Repo, source: Path | None) -> None:
    """Give a new member the files that it needs to run, and planning of its own."""
    if source:
        with suppress(InputError):  # A bare source has no files to copy.
            _copy_untracked(Repo.open(source), repo)
    if not (repo.path / ".gsd").exists() and not layout_in(repo.path):
        patch = root_layout(repo.path, repo.path).skeleton(DiskFiles(repo.path), date.today())
        message = commit_messages.message(
            Config(), "docs", "planning", "start planning", [Trailers()]
        )
        # Hooks would need the project's dependencies, which are not installed here yet.
        apply_patch(repo, patch, message, repo.is_ignored, hooks=False)


def _copy_untracked(origin: Repo, repo: Repo) -> None:
    head, layout = repo.head(), root_layout(origin.path, origin.path)
    wanted = ignored.included(origin)
    if not repo.tracked([layout.planning.home]):
        wanted += ignored.documents(origin, [layout.planning.home], layout.is_scratch)
    ignored.copy_in(origin, repo, [path for path in wanted if not repo.objects.entry(head, path)])


def project_statuses(repo: Repo, host: Host | None = None) -> list[ProjectStatus]:
    layouts = []
    with suppress(InputError):  # `status` in the member says what its layout is.
        layouts = timelines(repo.path, repo.path) if layout_in(repo.path) else []
    found = (Discovery(repo.path, repo, repo.branch(), layout) for layout in layouts)
    return [read_status(discovery, host) for discovery in found]


def live_work(repo: Repo) -> list[str]:
    store, branch = Store(repo.common_dir), repo.branch()
    mine = [record for record in store.all_records() if record.checkout == str(repo.path)]
    targets = {branch, *(record.target for record in mine)}
    cut_off = about_unsettled(repo, branch)
    return [
        *([f"{cut_off}; run `git gsd workspace resume`"] if cut_off else []),
        *(f"{holder} is running" for holder in store.holders() if holder.target in targets),
        *(f"{r.unit_id} is being worked on by hand" for r in mine if r.state is State.PREPARED),
    ]


def unfinished_work(repo: Repo) -> list[str]:
    """What is live, and what is held for a branch of this checkout."""
    mine = (r for r in Store(repo.common_dir).all_records() if r.checkout == str(repo.path))
    held = (record for record in mine if record.state is State.HELD or record.is_abandoned)
    return live_work(repo) + [
        f"{r.unit_id} is held; land it, or run `git gsd cleanup --abandon {r.unit_id}`"
        for r in held
    ]


def merge_message(repo: Repo, subject: str) -> str:
    with suppress(InputError):
        root = Discovery(repo.path, repo, None, root_layout(repo.path, repo.path))
        code = root.config().project_code
        return "\n\n".join([subject, *Trailers(code).lines]) + "\n"
    return subject + "\n"


@dataclass
class MemberView:
    name: str
    branch: str | None = None
    source_branch: str | None = None
    ahead: int | None = None
    behind: int | None = None
    dirty: int | None = None
    phase: str | None = None
    done: int = 0
    total: int = 0
    held: list[str] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)
    running: list[str] = field(default_factory=list)
    # The members that its unfinished plans depend on.
    builds_on: list[str] = field(default_factory=list)
    problem: str | None = None
    repair: str | None = None


def view(workspace: Workspace, member: Member, *, planning_only: bool = False) -> MemberView:
    try:
        repo = open_member(workspace, member)
    except Broken as error:
        return MemberView(member.name, problem=error.message, repair=error.hint)
    found = MemberView(member.name, repo.branch())
    if not planning_only:
        found.dirty = len(repo.status().uncommitted)
        if (source := source_ref(repo, member)) and repo.resolve(source):
            found.source_branch = short(source)
            upstream = upstream_of(repo, member, source)
            # `sync` follows the upstream too, so its commits are not the member's own.
            if upstream and (commit := upstream.commit) and repo.count_commits(source, commit):
                source = source if repo.count_commits(commit, source) else commit
            found.ahead = repo.count_commits(source, "HEAD")
            found.behind = repo.count_commits("HEAD", source)
    phases = []
    for status in project_statuses(repo):
        label = f"{status.workstream}: " if status.workstream else ""
        if phase := status.position:
            phases.append(f"{label}{phase.id} {phase.name}, {phase.status.replace('_', ' ')}")
        done, total = status.counts
        found.done += done
        found.total += total
        found.held += [label + id for id in status.held]
        found.blockers += [label + blocker for blocker in status.blockers]
        found.running += [label + work for work in _running(status)]
        named = (each.member for plan in status.unfinished for each in plan.member_dependencies)
        found.builds_on = sorted({*found.builds_on, *map(workspace.spelled, named)})
    found.phase = "; ".join(phases) or None
    return found


def _running(status: ProjectStatus) -> list[str]:
    if not status.context or status.run != "live":
        return []
    store = status.context.store
    holder = store.run_lock.holder()
    if holder and holder.command.endswith("undo"):
        return ["an undo"]
    return [record.unit_id for record in store.unlanded().values() if record.state is State.RUNNING]
