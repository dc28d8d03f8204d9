"""Running setup in a worktree that has just been filled, with nothing installed twice."""

import hashlib
import os
import subprocess
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Lock

from gsd_git.checks.detect.installs import Install, install_of
from gsd_git.checks.stored_installs import LOCK, Shell, StoredInstall
from gsd_git.git import ignored
from gsd_git.git.repo import GitStatus, Repo
from gsd_git.git.run import clean_environment, current_run, git
from gsd_git.paths import PathSet, lineage, overlap
from gsd_git.planning.files import DiskFiles, join
from gsd_git.process import Ended, is_at_work
from gsd_git.project.context import Context
from gsd_git.storage import digest
from gsd_git.worktrees import installed

_VARIABLES = ("NODE_", "NPM_CONFIG_", "PNPM_", "YARN_", "BUN_", "COREPACK_", "UV_", "PIP_")
_PERSONAL_SETTINGS = (
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/pnpm/rc"),
    *(".config/pnpm/config.yaml", "Library/Preferences/pnpm/rc", ".config/uv/uv.toml"),
)
_DEPENDENCIES = ("node_modules", ".venv", "venv", ".pixi", "vendor", ".bundle", "deps")
_asking = Lock()
_known_versions: dict[tuple[object, ...], str | None] = {}


@dataclass(frozen=True)
class Setup:
    context: Context
    tree: Repo
    # The files that were copied in from the checkout.
    included: Collection[str]
    shell: Shell
    # That of the processes which `shell` starts.
    mark: str
    stop: Event

    def run(self, command: str | None, steps: Sequence[str]) -> Ended:
        """`steps` are the detected ones. Of earlier installs, only what it would make is left."""
        config = self.context.config
        if command and command == config.setup_command:
            # What teardown takes down has to be set up again.
            if config.setup_inputs and not config.teardown_command:
                return self._run_declared(command, config.setup_inputs)
        elif command and command == " && ".join(steps):
            return self._run_detected(command, steps)
        self._keep_only(())
        return self.shell(command, self._folder) if command else Ended()

    @property
    def _folder(self) -> Path:
        return self.tree.path / self.context.planning.project_dir

    def _keep_only(self, keys: Collection[str]) -> None:
        if overlap(installed.discard(self.tree, but=keys), self.included):
            ignored.copy_in(self.context.repo, self.tree, ignored.included(self.context.repo))

    def _run_detected(self, command: str, steps: Sequence[str]) -> Ended:
        files, taken = DiskFiles(self.tree.path), list(self.included)
        installs: dict[str, tuple[Install, str]] = {}
        for step in steps:
            install = install_of(files, self.context.planning.project_dir, step)
            if install and self._are_free(install.outputs, taken):
                taken += install.outputs
                can_read = all((self.tree.path / path).is_file() for path in install.inputs)
                if can_read and (key := self._key(install)):
                    installs[step] = install, key
        self._keep_only([key for _, key in installs.values()])
        for step in steps if installs else [command]:
            if step in installs:
                ended = self._install(step, *installs[step])
            else:
                ended = self.shell(step, self._folder)
            if ended.failure:
                return ended
        return Ended()

    def _are_free(self, folders: Collection[str], taken: Collection[str]) -> bool:
        return not overlap(folders, taken) and all(installed.is_free(self.tree, f) for f in folders)

    def _install(self, step: str, install: Install, key: str) -> Ended:
        tree, folder = self.tree, self.tree.path / install.folder
        has = installed.recall(tree, key)
        if not (has and installed.remove_changes(tree.path, has)):
            installed.forget(tree, [key])
            if not has or not install.can_move:
                installed.remove(tree.path, install.outputs)
            if not install.can_move:
                if (ended := self.shell(install.command, folder)).failure:
                    return ended
            elif not self._copy_stored(install, key):
                installed.remove(tree.path, install.outputs)
                return self.shell(step, self._folder)
            installed.remember(tree, key, install.outputs)
        return self.shell(install.then, folder) if install.then else Ended()

    def _copy_stored(self, install: Install, key: str) -> bool:
        stored = StoredInstall(self.context, install, key)
        with self.context.store.locked(LOCK, self.stop):
            if is_usable := stored.open(self.tree.path, self.shell):
                stored.copy(self.tree.path)
        return is_usable

    def _run_declared(self, command: str, patterns: Sequence[str]) -> Ended:
        """There is no telling whether what it makes can move, so each worktree runs it once."""
        tree, project_dir = self.tree, self.context.planning.project_dir
        listed = git(self._folder, "ls-files", "-z", "--cached", "--others", "--", *patterns)
        kept = PathSet(f for each in installed.folders_of(tree).values() for f in each)
        inputs = [p for name in listed.fields if (p := join(project_dir, name)) not in kept]
        versions = "node --version; python3 --version; true"
        key = self._key(Install(project_dir, command, versions, tuple(inputs), (), False)) or ""
        self._keep_only([key] if inputs else ())
        has = installed.recall(tree, key)
        if (
            has
            and self._are_free(has.folders, self.included)
            and installed.remove_changes(tree.path, has)
        ):
            return Ended()
        self._keep_only(())
        before, began = tree.status(ignored=True), ignored.file_time_after_now(tree)
        ended = self.shell(command, self._folder)
        if key and inputs and not ended.failure and not is_at_work(self.mark):
            folders = self._dependencies_made(before, began)
            if folders and self._are_free(folders, self.included):
                installed.remember(tree, key, folders)
        return ended

    def _dependencies_made(self, before: GitStatus, began: int) -> list[str]:
        """Empty if setup has made anything else, or may have built on what was left there."""
        after = self.tree.status(ignored=True)
        left = [path for path in before.ignored if not overlap([path.rstrip("/")], self.included)]
        written = ignored.written_since(self.tree, self.included, began)
        made = {*after.ignored, *written} - {*before.ignored}.difference(written)
        folders = {_dependencies_at(path) for path in made if not _is_bytecode(path)}
        if left or None in folders or after.uncommitted != before.uncommitted:
            return []
        return sorted(filter(None, folders))

    def _key(self, install: Install) -> str | None:
        """None if the package manager does not work."""
        tree = self.tree.path
        contents = digest(*(f"{path}\0{_hash_of(tree / path)}" for path in install.inputs))
        with _asking:
            versions = _versions(install.versions, tree / install.folder, contents)
        if versions is None:
            return None
        personal = (_hash_of(Path.home() / name) for name in _PERSONAL_SETTINGS)
        variables = (f"{k}={v}" for k, v in os.environ.items() if k.upper().startswith(_VARIABLES))
        own = (install.folder, install.command, install.layout, contents)
        return digest(*own, versions, *personal, *sorted(variables))


def _versions(command: str, folder: Path, contents: str) -> str | None:
    """Asked once in a run, and in the folder, since a version manager goes by the files there."""
    question = (current_run.get(), command, contents)
    if question not in _known_versions:
        _known_versions[question] = None
        with suppress(OSError, subprocess.SubprocessError):
            _known_versions[question] = subprocess.check_output(
                ["sh", "-c", command],
                cwd=folder,
                env=clean_environment(),
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=60,
            ).decode(errors="replace")
    return _known_versions[question]


def _hash_of(file: Path) -> str:
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _is_bytecode(path: str) -> bool:
    return path.endswith(("__pycache__/", ".pyc"))


def _dependencies_at(path: str) -> str | None:
    """The folder of dependencies that it is, or is in."""
    steps = reversed(list(lineage(path.rstrip("/"))))
    return next(
        (s for s in steps if s.rpartition("/")[2] in _DEPENDENCIES or s.endswith(".egg-info")), None
    )
