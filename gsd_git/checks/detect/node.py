"""package.json, with npm, pnpm, yarn or bun."""

import re
from typing import NamedTuple

from gsd_git.checks.detect import node_workspaces
from gsd_git.checks.detect.folder import Folder, Found, table
from gsd_git.checks.detect.scripts import gate_scripts
from gsd_git.patterns import regex


class _Manager(NamedTuple):
    locks: tuple[str, ...]
    install: str
    # It leaves no lock file behind, for an agent to commit.
    install_without_lock: str
    # It brings the lock file up to date, and runs no package's scripts.
    lock: str | None = None


_MANAGERS = {
    "pnpm": _Manager(
        ("pnpm-lock.yaml",),
        "pnpm install --frozen-lockfile",
        "pnpm install --no-lockfile",
        "pnpm install --lockfile-only --ignore-scripts"
        " --no-frozen-lockfile --no-prefer-frozen-lockfile",
    ),
    "yarn": _Manager(
        ("yarn.lock",),
        "yarn install --frozen-lockfile",
        "yarn install --no-lockfile",
        # Without `--force`, it would not tidy a lock file that has all that it needs.
        "yarn install --ignore-scripts --non-interactive --force",
    ),
    "bun": _Manager(
        ("bun.lock", "bun.lockb"), "bun install --frozen-lockfile", "bun install --no-save"
    ),
    "npm": _Manager(
        ("npm-shrinkwrap.json", "package-lock.json"),
        "npm ci",
        "npm install --no-package-lock",
        "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
    ),
}
_YARN_BERRY = _Manager(
    ("yarn.lock",),
    "yarn install --immutable",
    "yarn install --no-immutable",
    "yarn install --mode=update-lockfile --no-immutable",
)
_HIDE_MODULES = (
    "find . -name node_modules -type d -prune -exec sh -c 'echo \\* > \"$0/.gitignore\"' {} \\;"
)
_BUN_TEST = regex(r"[._](test|spec)\.[cm]?[jt]sx?$")
_TYPE_CHECKER = regex(r"\b(tsc|svelte-check|astro check)\b")


def find(folder: Folder) -> list[Found]:
    if "package.json" not in folder.names:
        return []
    root = node_workspaces.root_of(folder)
    manager, setup = root.once(_manager), root.once(_setup)
    files = (
        *folder.paths("package.json"),
        *root.paths(*node_workspaces.FILES, *_MANAGERS[manager].locks),
    )
    commands = {
        name: f"{manager} test"
        # `bun test` is bun's own runner, and not the script.
        if script == "test" and manager != "bun"
        else f"{manager} run {script}"
        for name, script in _gate_scripts(folder).items()
    }
    if manager == "bun" and "test" not in commands and folder.holds(_BUN_TEST.search):
        commands["test"] = "bun test"
    gates = [folder.gate(name, command, files, setup) for name, command in commands.items()]
    return [Found("node", setup, gates)]


def _gate_scripts(folder: Folder) -> dict[str, str]:
    package = folder.parsed("package.json")
    if package is None:
        return {"test": "test"}
    scripts = {
        name: text
        for name, text in table(package, "scripts").items()
        if isinstance(text, str) and text.strip() and not _is_placeholder(text)
    }
    found = gate_scripts(scripts)
    # Svelte's and Astro's name for it.
    is_type_check = _TYPE_CHECKER.search(scripts.get("check", ""))
    if is_type_check and gate_scripts({**scripts, "typecheck": "npm run check"}).get("typecheck"):
        found.setdefault("typecheck", "check")
    return found


def _is_placeholder(script: str) -> bool:
    commands = (command.split() for command in re.split("[&;|]", script))
    only_talks = all(words[0] in ("echo", "exit") for words in commands if words)
    return only_talks and "no test" in script.lower()


def _declared_manager(root: Folder) -> tuple[str, str]:
    declared = table(root.parsed("package.json")).get("packageManager")
    name, _, version = str(declared).partition("@")
    return name, version


def _manager(root: Folder) -> str:
    declared, _ = _declared_manager(root)
    if declared in _MANAGERS:
        return declared
    locked = (name for name, manager in _MANAGERS.items() if root.paths(*manager.locks))
    return next(locked, "pnpm" if "pnpm-workspace.yaml" in root.names else "npm")


def _is_berry(root: Folder) -> bool:
    name, version = _declared_manager(root)
    if name == "yarn":
        return not version.startswith("1.")
    return ".yarnrc.yml" in root.names or "\n__metadata:" in root.text("yarn.lock")


def _commands(root: Folder) -> _Manager:
    name = root.once(_manager)
    return _YARN_BERRY if name == "yarn" and _is_berry(root) else _MANAGERS[name]


def lock_commands(folder: Folder) -> dict[str, str]:
    manager = _commands(node_workspaces.root_of(folder))
    in_use = [name for name in manager.locks if name in folder.names][:1]
    return (
        dict.fromkeys(in_use, manager.lock) if manager.lock and folder.paths("package.json") else {}
    )


def locks(root: Folder) -> tuple[str, ...]:
    return _commands(root).locks


def repeatable_install(root: Folder) -> str | None:
    """The command that installs what its lock file says, or with npm and none, its manifests."""
    manager = _commands(root)
    if root.paths(*manager.locks):
        return manager.install
    return manager.install_without_lock if manager is _MANAGERS["npm"] else None


def _setup(root: Folder) -> tuple[str, ...]:
    manager = _commands(root)
    package = table(root.parsed("package.json"))
    has_needs = root.once(node_workspaces.members) or any(map(package.get, node_workspaces.NEEDS))
    if root.paths(*manager.locks):
        steps = [manager.install]
        if manager is _MANAGERS["yarn"] and root.once(node_workspaces.members):
            # Yarn 1 overlooks what a member needs and the lock file lacks.
            steps.append("yarn check --integrity")
    elif has_needs:
        steps = [manager.install_without_lock]
    else:
        return ()
    is_ignored = any("node_modules" in each.text(".gitignore") for each in (root, *root.above()))
    if has_needs and not is_ignored:
        steps.append(_HIDE_MODULES)
    return tuple(map(root.step, steps))
