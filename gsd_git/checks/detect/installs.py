"""Which steps of setup install the same files every time, and what those files depend on."""

import fnmatch
import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from gsd_git.checks.detect import node, node_workspaces
from gsd_git.checks.detect.folder import Folder, Tree, table, texts, value
from gsd_git.checks.detect.python_environments import uv_members
from gsd_git.patterns import regex
from gsd_git.planning.files import MAX_FILE_BYTES, Files, join

# These may hold a registry's credentials.
SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "uv.toml")
_VERSIONS = (
    *(".nvmrc", ".node-version", ".python-version", ".python-versions", ".tool-versions"),
    *("mise.toml", ".mise.toml"),
)
_PATCHES = ("patches", ".yarn/patches", ".yarn/plugins", ".yarn/releases")
# The scripts that can be run afterwards instead, in their order, and those that cannot.
_LATER_SCRIPTS = ("postinstall", "prepare")
_OTHER_SCRIPTS = (
    *("preinstall", "install", "prepublish", "preprepare", "postprepare", "dependencies"),
    "pnpm:devPreinstall",
)
_ELSEWHERE = regex(r"""\b(file|portal|exec):[^\s"]|["' ]link:|git\+file|inject""")
_IN_OTHER_FOLDER = regex(r"\(cd (.+?) && (.+)\)")
_UV_LOCAL = regex(
    r'^name = "(.+)"\n(?:version = .*\n)?source = \{ (editable|directory|path|virtual) = "(.*)"',
    re.MULTILINE,
)


class Install(NamedTuple):
    """Paths are from the top of the repository, and commands are for `folder`."""

    folder: str
    command: str
    # Prints the versions of the package manager and the interpreter.
    versions: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # Whether what it makes works in another folder too.
    can_move: bool
    # The part of the step that reads the project's own source, and so runs every time.
    then: str | None = None
    # What else in the source it depends on.
    layout: str = ""


def split_step(project_dir: str, step: str) -> tuple[str, str]:
    """The folder and the command that `Folder.step` was given."""
    if not (moved := _IN_OTHER_FOLDER.fullmatch(step)):
        return project_dir, step
    way = moved[1].strip("'")
    return posixpath.normpath(f"/{project_dir}/{way}").lstrip("/"), moved[2]


def install_of(files: Files, project_dir: str, step: str) -> Install | None:
    """None if the step has to run as it is."""
    path, command = split_step(project_dir, step)
    folder = Tree(files, project_dir, has_own_setup=False).folder(path)
    if command.startswith("uv sync --locked"):
        return _uv(folder, command)
    return _node(folder) if command == node.repeatable_install(folder) else None


def without_scripts(manifest: bytes) -> bytes:
    """A package.json without those that `Install.then` runs."""
    try:
        package = json.loads(manifest)
    except (ValueError, RecursionError):
        return manifest
    removed = [table(package, "scripts").pop(name, None) for name in _LATER_SCRIPTS]
    return json.dumps(package, indent=2).encode() if any(removed) else manifest


def _node(root: Folder) -> Install | None:
    command, locks = node.repeatable_install(root) or "", node.locks(root)
    manager, is_berry = command.split()[0], "--immutable" in command
    members = [each for each in node_workspaces.members(root) if each is not root]
    around = (root, *root.above())
    settings = "\n".join(each.text(name) for each in around for name in SETTINGS)
    settings += root.text("pnpm-workspace.yaml")
    if (
        any(map(_reads_source, (root, *members)))
        or any(map(_needs_own_files, members))
        or _ELSEWHERE.search(settings)
        or any(re.search(r"\bfile:\S", root.text(name)) for name in locks)
        # Without this, Yarn makes no node_modules.
        or (is_berry and not re.search(r"nodeLinker: *[\"']?node-modules", settings))
    ):
        return None
    scripts = [name for name in _LATER_SCRIPTS if _scripts(root).get(name)]
    if scripts and (is_berry or manager == "bun" or re.search(r"(?i)ignore-?scripts", settings)):
        return None  # There is no telling whether the install would have run them.
    names = (*node_workspaces.FILES, *SETTINGS, *_VERSIONS)
    inputs = [path for each in (*around, *members) for path in each.paths(*names)]
    inputs += root.paths(*locks)
    inputs += (path for name in _PATCHES for path in _files_in(root.child(name)))
    then = " && ".join(f"{manager} run {name}" for name in scripts)
    if then:  # `run` would overlook that the person has turned scripts off.
        then = f'[ "$({manager} config get ignore-scripts)" = true ] || {{ {then}; }}'
    runtime = "bun --revision" if manager == "bun" else f"{manager} --version"
    versions = f"{runtime} && {{ node -p process.version+process.arch || true; }}"
    outputs = tuple(join(each.path, "node_modules") for each in (root, *members))
    return Install(
        root.path, command, versions, tuple(dict.fromkeys(inputs)), outputs, True, then or None
    )


def _scripts(folder: Folder) -> dict[str, object]:
    return table(folder.parsed("package.json"), "scripts")


def _reads_source(folder: Folder) -> bool:
    """Whether installing it takes more than manifests, in a way that cannot be put off."""
    package = folder.parsed("package.json")
    keys = (*node_workspaces.NEEDS, "overrides", "resolutions", "pnpm", "dependenciesMeta")
    needs = json.dumps([table(package, key) for key in keys])
    return bool(
        package is None
        or folder.paths("binding.gyp", ".pnpmfile.cjs", ".pnpmfile.mjs")
        or any(map(_scripts(folder).get, _OTHER_SCRIPTS))
        or re.search(
            r'"(file|link|portal|exec|git\+file):|: "(workspace:)?[.~]*/|"injected"', needs
        )
    )


def _needs_own_files(member: Folder) -> bool:
    package = table(member.parsed("package.json"))
    has_programs = package.get("bin") or table(package, "directories").get("bin")
    return bool(has_programs or any(map(_scripts(member).get, _LATER_SCRIPTS)))


def _files_in(folder: Folder, depth: int = 4) -> Iterator[str]:
    """Only so deep, since links may lead in a circle."""
    for name, is_folder in sorted(folder.names.items()):
        if is_folder and depth:
            yield from _files_in(folder.child(name), depth - 1)
        else:
            yield join(folder.path, name)


def _uv(folder: Folder, command: str) -> Install | None:
    root = next((each for each in folder.above() if folder in each.once(uv_members)), folder)
    lock = root.text("uv.lock")
    if not lock or len(lock) >= MAX_FILE_BYTES:  # A larger one has been cut short.
        return None
    members = {root.way_to(each): each for each in (root, *root.once(uv_members))}
    local = _UV_LOCAL.findall(lock)
    built = [shlex.quote(name) for name, kind, _ in local if kind != "virtual"]
    layouts = [_layout(members.get(path), kind) for _, kind, path in local]
    # uv would link files to its cache, and an edit to one would reach every environment.
    sync = f"UV_LINK_MODE=copy {command}"
    # Left to itself, it would use a build of other source that was once in this folder.
    command, then = sync + "".join(f" --reinstall-package {name}" for name in built), None
    if None in layouts:
        command, then = sync + "".join(f" --no-install-package {name}" for name in built), command
    names = ("pyproject.toml", "uv.lock", "uv.toml", *_VERSIONS)
    around = (folder, *folder.above(), *members.values())
    inputs = tuple(dict.fromkeys(path for each in around for path in each.paths(*names)))
    # No call of uv, a wrapper's included, may mend a stale lock file before it is checked.
    versions = "export UV_LOCKED=1; uv --version"
    versions += ' && { python=$(uv python find --system) && echo "$python"'
    versions += ' && "$python" -VV || true; }'
    outputs = (join(root.path, ".venv"),)
    return Install(folder.path, command, versions, inputs, outputs, False, then, repr(layouts))


def _layout(package: Folder | None, kind: str) -> list[str] | None:
    """What decides its install, if that only puts its folder on Python's path. Otherwise None."""
    if package is None or kind != "editable":
        return [] if package and kind == "virtual" else None
    manifest = package.parsed("pyproject.toml")
    project, system = table(manifest, "project"), table(manifest, "build-system")
    hatch = table(manifest, "tool", "hatch")
    wheel = table(hatch, "build", "targets", "wheel")
    if (
        system.get("build-backend") not in ("hatchling.build", "uv_build")
        or "backend-path" in system
        or "dynamic" in project
        or "hatch.toml" in package.names
        or table(manifest, "tool", "uv", "build-backend")
        or table(hatch, "metadata", "hooks")
        or table(hatch, "build").keys() - {"targets"}
        or wheel.keys() - {"packages"}
    ):
        return None
    module = re.sub(r"[-_.]+", "_", str(project.get("name")))
    modules = (f"{module}.py", f"{module}/__init__.py", f"{module.lower()}/__init__.py")
    files = [
        value(project, *keys) for keys in (["readme"], ["readme", "file"], ["license", "file"])
    ]
    needed = [
        *(f"{parent}{each}" for parent in ("", "src/", "*/") for each in modules),
        *(each for each in files if isinstance(each, str)),
        *texts(project, "license-files"),
        *texts(wheel, "packages"),
    ]
    if any(".." in each for each in needed):
        return None
    found = [
        join(folder.path, name)
        for parent, glob in map(posixpath.split, map(posixpath.normpath, needed))
        for folder in package.matching([parent])
        for name in sorted(fnmatch.filter(folder.names, glob))
    ]
    # Hatch leaves out what git ignores.
    return [*found, *(each.text(".gitignore") for each in (package, *package.above()))]
