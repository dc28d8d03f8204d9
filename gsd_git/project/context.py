"""What a command acts on: a checkout, its target branch, and one planning tree."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.planning.layout import Layout, PlanningRoot
from gsd_git.project.discovery import Discovery
from gsd_git.project.mcp import server_file
from gsd_git.project.planning_files import PlanningFiles
from gsd_git.redaction import add_secrets
from gsd_git.store.store import RootStore

if TYPE_CHECKING:
    from gsd_git.project.manifest import Workspace

# Stands for the target where a command only reads. No branch can have this name.
DETACHED = "HEAD"


@dataclass(frozen=True, eq=False, repr=False)
class Context:
    """It is frozen, so another target or config takes another one."""

    repo: Repo
    target: str
    layout: Layout
    config: Config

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
        if context.mcp_file.exists():
            from gsd_git.project.mcp.servers import ServerFile

            add_secrets(ServerFile(context.mcp_file).secrets)
        return context

    def with_config(self, config: Config) -> "Context":
        return replace(self, config=config)

    def as_discovery(self) -> Discovery:
        """Pinned to the target, wherever the checkout goes."""
        return Discovery(self.repo.path, self.repo, self.target, self.layout, is_elsewhere=True)

    @property
    def planning(self) -> PlanningRoot:
        return self.layout.planning

    @cached_property
    def workspace(self) -> "Workspace | None":
        """The one that the checkout is a member of. A broken manifest is an InputError."""
        folder = self.repo.path
        if (folder.parent / "WORKSPACE.md").is_file():
            from gsd_git.project import manifest

            return manifest.workspace_of(folder)
        return None

    @property
    def place(self) -> str:
        """Its folder among the repositories that land together. Empty if it is their top."""
        return self.repo.path.name if self.workspace else ""

    def full_name(self, id: str) -> str:
        """As other members name one of its plans, such as `api:03-01`."""
        return f"{self.place}:{id}" if self.place else id

    @property
    def mcp_file(self) -> Path:
        return server_file(self.repo.path, self.planning.project_dir)

    @cached_property
    def store(self) -> RootStore:
        return RootStore(self.repo.common_dir, self.repo.path, self.target, self.planning.root)

    @property
    def former_stores(self) -> list[RootStore]:
        """Under names that the target has had, until a command that writes moves what they hold."""
        from gsd_git.git.renames import renames

        repo = self.repo
        names = {record.former_target for record in self.store.records()}
        earlier = (each.old for each in renames(repo.common_dir) if each.branch == self.target)
        return [
            RootStore(repo.common_dir, repo.path, name, self.planning.root)
            for name in earlier
            if name in names or not repo.resolve(BRANCHES + name)
        ]

    @property
    def store_of_run(self) -> RootStore:
        """The one in which an unfinished run keeps its lock and its state."""
        if not self.store.run_state.is_any_unfinished:
            return self.store
        found = (s for s in self.former_stores if s.run_state.open_run or s.run_state.run_request)
        return next(found, self.store)

    @cached_property
    def files(self) -> PlanningFiles:
        commit_docs = self.config.commit_docs
        return PlanningFiles(self.repo, self.layout, self.target, self.tip, commit_docs=commit_docs)

    def tip(self) -> str:
        tip = self.repo.resolve(DETACHED if self.target == DETACHED else BRANCHES + self.target)
        if tip is None:
            raise InputError(f"branch {self.target} no longer exists")
        return tip
