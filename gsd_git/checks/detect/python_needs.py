"""What a Python project says that it needs, and which of its lists the gates want."""

import re
from collections.abc import Iterable, Mapping

from gsd_git.checks.detect.folder import Folder, table, texts
from gsd_git.patterns import regex

_FOR_GATES = regex(
    r"tests?|testing|dev|develop|development|lint|linting|linters?|types?|typing|type-?check|mypy",
    re.IGNORECASE,
)
_REQUIREMENTS = regex(r"requirements[-_.](\w+)\.txt|(\w+)[-_]requirements\.txt")
_PRE_COMMIT_REPOS = {"ruff": "ruff-pre-commit", "mypy": "mirrors-mypy", "pyright": "pyright-python"}


def packages(requirements: Iterable[str]) -> set[str]:
    names = (re.match(r"[\w.-]+", requirement.strip()) for requirement in requirements)
    return {name[0].lower().replace("_", "-") for name in names if name}


def choose(lists: Mapping[str, Iterable[str]], missing: set[str]) -> list[str]:
    """Those named for tests and the like, then any with a tool that is still missing.

    What they provide is taken out of `missing`.
    """
    chosen = []
    for name in sorted(lists, key=lambda name: not _FOR_GATES.fullmatch(name)):
        provided = packages(lists[name])
        if _FOR_GATES.fullmatch(name) or provided & missing:
            chosen.append(name)
            missing -= provided
    return chosen


def extras(project: object) -> dict[str, list[str]]:
    offered = table(project, "project", "optional-dependencies")
    return {name: texts(offered, name) for name in offered}


def groups(project: object) -> dict[str, list[str]]:
    """Each one's own requirements, without those of the groups that it includes."""
    offered = table(project, "dependency-groups")
    return {name: texts(offered, name) for name in offered}


def in_groups(project: object, names: Iterable[str]) -> list[str]:
    """The requirements of these groups, and of those that they include."""
    offered = table(project, "dependency-groups")
    pending = list(names)
    seen = set(pending)
    found = []
    while pending:
        name = pending.pop()
        found += texts(offered, name)
        for item in offered[name] if isinstance(offered.get(name), list) else ():
            if (included := str(table(item).get("include-group"))) not in seen:
                seen.add(included)
                pending.append(included)
    return list(dict.fromkeys(found))


def requirement_files(folder: Folder) -> dict[str, list[str]]:
    """The lines of the project's own file, and of those for its tests, by their paths from here."""
    found = {}
    for name in sorted(folder.names):
        match = _REQUIREMENTS.fullmatch(name)
        if name == "requirements.txt" or (match and _FOR_GATES.fullmatch(match[1] or match[2])):
            found[name] = folder.text(name)
    inner = folder.child("requirements")
    stems = sorted(name.removesuffix(".txt") for name in inner.names if name.endswith(".txt"))
    # Files that were compiled apart may pin different versions, so the widest one is taken alone.
    widest = [stem for stem in ("dev", "development", "local") if stem in stems][:1]
    for stem in stems:
        is_for_tests = stem in ("test", "tests", "testing") and not (
            widest and "pytest" in inner.text(f"{widest[0]}.txt")
        )
        if stem in ("base", "common", "main", "requirements", *widest) or is_for_tests:
            found[f"requirements/{stem}.txt"] = inner.text(f"{stem}.txt")
    for tests in map(folder.child, ("test", "tests")):
        if "requirements.txt" in tests.names:
            found[f"{tests.name}/requirements.txt"] = tests.text("requirements.txt")
    return {path: text.split("\n") for path, text in found.items()}


def pinned(folder: Folder, tool: str) -> str:
    """A requirement for a tool that is in no list, at the version that is set elsewhere."""
    if tool == "ruff":
        settings = table(folder.parsed("pyproject.toml"), "tool", "ruff")
        for each in (folder.parsed(".ruff.toml"), folder.parsed("ruff.toml"), settings):
            if version := str(table(each).get("required-version", "")):
                return f"ruff=={version}" if version[0].isdigit() else f"ruff{version}"
    if repo := _PRE_COMMIT_REPOS.get(tool):
        # The version may be in a comment after a commit's id.
        rev = re.compile(
            rf"/{repo}\S{{0,6}}\s++rev:.{{0,80}}?\bv?(\d{{1,4}}(?:\.\d{{1,4}}){{1,2}})"
        )
        for place in (folder, *folder.above()):
            if found := rev.search(place.text(".pre-commit-config.yaml")):
                return f"{tool}=={found[1]}"
    return tool
