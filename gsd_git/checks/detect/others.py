"""Ecosystems in which one file says how the tests are run."""

import shlex
from collections.abc import Iterator

from gsd_git.checks.detect.folder import GRADLE_FILES, SOLUTIONS, Folder, Found

_BY_FILE = {
    "pom.xml": (None, "mvn --batch-mode --fail-at-end test"),
    "Package.swift": (None, "swift test"),
    "mix.exs": ("mix deps.get", "mix test"),
    ".rspec": ("bundle install", "bundle exec rspec"),
}


def find(folder: Folder) -> Iterator[Found]:
    for file, (install, test) in _BY_FILE.items():
        if file in folder.names:
            setup = (folder.step(install),) if install else ()
            yield Found(file, setup, [folder.gate("test", test, folder.paths(file), setup)])
    if files := folder.paths("gradlew", *GRADLE_FILES):
        yield Found(
            "gradle", (), [folder.gate("test", f"{_gradle(folder)} test --continue", files)]
        )
    if solutions := sorted(name for name in folder.names if name.endswith(SOLUTIONS)):
        # Among several solutions or projects, dotnet has to be told which.
        is_alone = sum(name.endswith((*SOLUTIONS, "proj")) for name in folder.names) == 1
        test = "dotnet test" if is_alone else f"dotnet test {shlex.quote('./' + solutions[0])}"
        yield Found("dotnet", (), [folder.gate("test", test, folder.paths(solutions[0]))])


def _gradle(folder: Folder) -> str:
    for root in (folder, *folder.above()):
        if "gradlew" in root.names:
            return f"{folder.way_to(root)}/gradlew"
    return "gradle"
