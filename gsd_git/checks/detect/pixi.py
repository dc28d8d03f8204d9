"""pixi's environments and tasks."""

import shlex
from collections.abc import Mapping
from typing import Any

from gsd_git.checks.detect import python_needs as needs
from gsd_git.checks.detect.folder import Folder, Found, table, texts, value
from gsd_git.checks.detect.scripts import gate_scripts
from gsd_git.checks.gate import Gate


def manifest(folder: Folder) -> dict[str, Any] | None:
    if "pixi.toml" in folder.names:
        return table(folder.parsed("pixi.toml"))
    return table(folder.parsed("pyproject.toml"), "tool", "pixi") or None


def find(folder: Folder, tools: Mapping[str, tuple[str, str, tuple[str, ...]]]) -> Found:
    """`tools` has, by package, a gate's name, its arguments for Python, and its files."""
    environments = _environments(folder)
    locked = " --locked" if "pixi.lock" in folder.names else ""
    files = folder.paths("pixi.toml", "pyproject.toml", "pixi.lock")

    def install(environment: str) -> str:
        command = f"pixi install{locked} -e {shlex.quote(environment)}"
        return folder.step(command if locked else f"{command} && rm pixi.lock")

    def gate(name: str, environment: str, command: str, more: tuple[str, ...] = ()) -> Gate:
        run = f"pixi run{locked} -e {shlex.quote(environment)} {command}"
        return folder.gate(name, run, (*files, *more), [install(environment)])

    tasks: dict[str, Gate] = {}
    for environment, features in environments.items():
        scripts = {n: _text(t) for each in features for n, t in table(each, "tasks").items()}
        for name, script in gate_scripts(scripts).items():
            tasks.setdefault(name, gate(name, environment, script))
    gates = list(tasks.values())
    for package, (name, arguments, declared_in) in tools.items():
        having = [each for each, features in environments.items() if package in _needs(features)]
        # A tool cannot be added without changing the lock file. Tests are never left out.
        if name not in tasks and (having or name == "test"):
            gates.append(gate(name, [*having, "default"][0], f"python {arguments}", declared_in))
    steps = [step for each in gates if each.name == "test" for step in each.setup]
    return Found("python", tuple(steps or [install("default")]), gates)


def _environments(folder: Folder) -> dict[str, list[dict[str, Any]]]:
    """The features of each, with the default environment first."""
    top, project = table(manifest(folder)), folder.parsed("pyproject.toml")
    # pyproject.toml's extras and groups are features too.
    lists = needs.extras(project) | needs.groups(project)
    base = {**top, "requirements": texts(project, "project", "dependencies")}
    found = {"default": [base]}
    for name, given in table(top, "environments").items():
        features = [
            {**table(top, "feature", feature), "requirements": lists.get(feature, [])}
            for feature in texts(given) or texts(given, "features")
        ]
        found[name] = features if value(given, "no-default-feature") else [base, *features]
    return found


def _needs(features: list[dict[str, Any]]) -> set[str]:
    return needs.packages(
        name
        for feature in features
        for names in (
            table(feature, "dependencies"),
            table(feature, "pypi-dependencies"),
            feature["requirements"],
        )
        for name in names
    )


def _text(task: object) -> str:
    if not isinstance(task, dict):
        return str(task)
    return f"{task.get('cmd', '')}\npixi {task.get('depends-on', '')}"
