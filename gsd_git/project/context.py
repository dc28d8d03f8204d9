"""What a command acts on: a checkout, its target branch, and one planning tree."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_git.agents.mcp import server_file
from gsd_git.config import Config, load_config
from gsd_git.errors import InputError
from gsd_git.git.repo import BRANCHES, NoRepository, Repo
from gsd_git.guards.ownership import Ownership
from gsd_git.model import Plan, Progress, Project
from gsd_git.planning.discovery import find_planning_root, layout_at, project_folder, root_layout
from gsd_git.planning.files import DiskFiles, Files, TreeFiles
from gsd_git.planning.layout import Layout
from gsd_git.planning.owned import owned_patterns
from gsd_git.project.planning_files import PlanningFiles
from gsd_git.redaction import add_secrets
from gsd_git.storage import digest, locked
from gsd_git.store.records import State, Store, WorkRecord

if TYPE_CHECKING:
    from gsd_git.checks.detect import Commands
    from gsd_git.host import Host
    from gsd_git.project.mcp_servers import ServerFile
    from gsd_git.project.ticket_resolver import TicketResolver

# Stands for the target where a command only reads. No branch can have this name.
DETACHED = "HEAD"


@dataclass(eq=False, repr=False)
class Discovery:
    """As much as can be found. Reading commands make do with this."""

    top: Path
    repo: Repo | None
    target: str | None
    layout: Layout
    notes: list[str] = field(default_factory=list)
    # It was found through a plan's record, so the checkout may not be on the target.
    is_elsewhere: bool = False
    # A branch that is known to have commits.
    born: str | None = None

    @classmethod
    def of(cls, context: "Context") -> "Discovery":
        """Pinned to the context's target, wherever the checkout goes."""
        return cls(
            context.repo.path, context.repo, context.target, context.layout, is_elsewhere=True
        )

    def personal_settings(self) -> dict[str, str]:
        settings = self.repo.settings(r"^gsd\.") if self.repo else []
        return {key.removeprefix("gsd."): value for key, value in settings}

    def config(self) -> Config:
        layers = self.layout.config_layers(DiskFiles(self.top))
        return load_config(layers, self.personal_settings())


def discover(start: Path, workstream: str | None, *, need_repo: bool = True) -> Discovery:
    try:
        repo, born = Repo.open_with_branch(start)
    except NoRepository as error:
        # Git names that setting when there is a repository, and it does not trust it.
        if need_repo or "safe.directory" in error.message:
            raise
        top = project_folder(start, None)
        planning, notes = find_planning_root(top, top, workstream)
        return Discovery(top, None, None, layout_at(planning), notes)

    target = born or repo.branch()
    record = record_at(repo, target)
    if record:
        with suppress(NoRepository):
            repo = Repo.open(Path(record.checkout))
        if workstream in (None, record.planning.workstream):
            return Discovery(repo.path, repo, record.target, layout_at(record.planning), [], True)
        start, target = repo.path / record.planning.project_dir, record.target
    planning, notes = find_planning_root(repo.path, project_folder(start, repo.path), workstream)
    return Discovery(repo.path, repo, target, layout_at(planning), notes, bool(record), born)


def discover_root(start: Path) -> Discovery:
    """The project's own planning root, whichever workstream is picked."""
    repo = checkout_of(start)
    folder = project_folder(start if start.is_relative_to(repo.path) else repo.path, repo.path)
    layout = root_layout(repo.path, folder)
    return Discovery(repo.path, repo, repo.branch(), layout)


def checkout_of(start: Path) -> Repo:
    repo = Repo.open(start)
    record = record_at(repo, repo.branch())
    return Repo.open(Path(record.checkout)) if record else repo


def record_at(repo: Repo, branch: str | None) -> WorkRecord | None:
    """The plan that this working tree was made for, or is on the branch of."""
    records = Store(repo.common_dir).all()
    return next((r for r in records if r.worktree == str(repo.path) or r.branch == branch), None)


@dataclass(eq=False, repr=False)
class Context:
    repo: Repo
    target: str
    layout: Layout
    config: Config
    _commands: dict[str, "Commands"] = field(default_factory=dict)

    @classmethod
    def at(cls, discovery: Discovery, config: Config) -> "Context":
        repo, target = discovery.repo, discovery.target
        if repo is None:
            raise InputError(f"{discovery.top} is not in a git repository")
        repo.require_sha1()
        if target is None:
            raise InputError(
                "HEAD is detached, so there is no branch to land on",
                "Finish any rebase, or run `git switch BRANCH`.",
            )
        if target not in (DETACHED, discovery.born) and not repo.resolve(BRANCHES + target):
            raise InputError(f"branch {target} has no commits yet", "Commit the project first.")
        context = cls(repo, target, discovery.layout, config)
        if context._mcp_file.exists():
            add_secrets(context.mcp.secrets)
        return context

    @cached_property
    def mcp(self) -> "ServerFile":
        from gsd_git.project.mcp_servers import ServerFile

        return ServerFile(self._mcp_file)

    @property
    def _mcp_file(self) -> Path:
        return server_file(self.repo.path, self.layout.planning.project_dir)

    @cached_property
    def store(self) -> Store:
        return Store(self.repo.common_dir)

    @property
    def scope(self) -> str:
        """Names one copy of one planning root: each branch has its own."""
        return digest(self.target, self.layout.planning.root)

    def all_records(self) -> list[WorkRecord]:
        here = (self.target, self.layout.planning.root)
        return [r for r in self.store.all() if (r.target, r.planning.root) == here]

    def records(self) -> dict[str, WorkRecord]:
        """Unlanded work, by the path of its plan."""
        return {r.plan_path: r for r in self.all_records() if r.state is not State.LANDED}

    @contextmanager
    def state_locked(self) -> Iterator[None]:
        """Keep every other writer of the state files out, upstream too."""
        with locked(self.store.lock_path("state")), self.layout.state_lock(self.repo.path):
            yield

    def workplace(self, record: WorkRecord) -> str | None:
        """The folder in which a plan is being worked on."""
        in_checkout = record.in_checkout and self.repo.branch() == record.branch
        return record.checkout if in_checkout else record.worktree

    def tip(self) -> str:
        tip = self.repo.resolve(DETACHED if self.target == DETACHED else BRANCHES + self.target)
        if tip is None:
            raise InputError(f"branch {self.target} no longer exists")
        return tip

    def ticket_resolver(self, host: "Host") -> "TicketResolver":
        from gsd_git.project.ticket_resolver import TicketResolver

        return TicketResolver(host, self.config, self.layout.planning.workstream, self.target)

    def ownership(self, plan: Plan | None = None) -> Ownership:
        owned, role_work = (
            owned_patterns(self.layout.planning.project_dir),
            plan.role_work if plan else None,
        )
        if role_work:
            # Only a role's own documents are its to write among the planning files.
            owned.append(f"{self.layout.planning.home}/*".replace("[", "[[]"))
            return Ownership(owned, role_work.writes, role_work.documents, role_work.protected)
        return Ownership(owned, own=[plan.summary_path] if plan else [])

    def unlanded(self, project: Project) -> list[tuple[Plan, WorkRecord]]:
        """Plans in their order, then other roles' work."""
        records = self.records()
        wanted = (plan for plan in project.plans if plan.progress is not Progress.SKIPPED)
        plans = [(plan, records[plan.path]) for plan in wanted if plan.path in records]
        return plans + [(unit, record) for record in records.values() if (unit := record.unit)]

    def find_unit(self, name: str) -> Plan:
        """A plan, or another role's unlanded work."""
        units = (record.unit for record in self.records().values() if record.plan_id == name)
        return next(filter(None, units), None) or self.layout.find_plan(self.project(), name)

    def commands_at(self, commit: str) -> "Commands":
        from gsd_git.checks.detect import commands_for

        tree = self.repo.objects.tree_id(commit)
        if tree not in self._commands:
            files = TreeFiles(self.repo.objects, tree)
            self._commands[tree] = commands_for(
                files, self.layout.planning.project_dir, self.config
            )
        return self._commands[tree]

    @cached_property
    def files(self) -> PlanningFiles:
        commit_docs = self.config.commit_docs
        return PlanningFiles(self.repo, self.layout, self.target, self.tip, commit_docs=commit_docs)

    def project(self, files: Files | None = None) -> Project:
        """A summary that is not on the target does not finish a plan whose work is unlanded."""
        files = files or self.files.current()
        project = self.layout.load(files, self.config)
        if self.config.pre_dispatch_hooks:
            project = self._with_skips(files, project)
        unlanded = {path for path, record in self.records().items() if not self.has_landed(record)}
        doubtful = [p for p in project.plans if p.path in unlanded and p.progress is Progress.DONE]
        return project.reopened(
            p.path for p in doubtful if not self.files.is_on_target(p.summary_path)
        )

    def _with_skips(self, files: Files, project: Project) -> Project:
        from gsd_git.project.unit_hooks import beside, skipped_by

        def vetted(plan: Plan) -> Plan:
            why = skipped_by("executor", self.config, lambda name: files.read(beside(plan, name)))
            return replace(plan, waits_because=why) if why else plan

        return project.with_plans(vetted)

    def has_landed(self, record: WorkRecord) -> bool:
        commit = record.landing and self.repo.resolve(record.landing)
        return bool(commit and self.repo.is_ancestor(commit, self.tip()))

    def plan_folder(self, plan: Plan) -> Path:
        return self.store.plan_folder(self.target, plan.id, plan.path)

    @property
    def check_log(self) -> Path:
        return self.store.folder / "checks" / f"{self.scope}.log"
