"""What a lock file says: each package's versions, and the registries that they come from."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote

from gsd_git.patterns import regex

Versions = dict[str, set[str]]

# The project's own packages are left out.
_IN_TOML = r'^name = "(.*)"\nversion = "(.*)"'
_PACKAGE = {
    "pnpm-lock.yaml": r"^  '?/?(@?[^@\s']++)@(\d[^(:'\s]*)",
    "yarn.lock": r'^"?(@?[^@\s"]++)@.*+\n  version:? "?(?!0\.0\.0-use)([^"\s]+)',
    "uv.lock": _IN_TOML + r"\nsource = \{ (?!editable|virtual|directory)",
    "poetry.lock": _IN_TOML,
    "Cargo.lock": _IN_TOML + r"\nsource = ",
    "go.sum": r"^(\S+) (v[^\s/]+) ",
}
_URL = regex(r"(?i)https?(?:://|%3A%2F%2F)[^\s\"'#,}]++")
# Comments, what packages say of themselves, and the files that a Python registry has listed.
_NAMES_NO_REGISTRY = regex(
    r'\s*+(#|"(url|funding|deprecated|license)":|deprecated:|description ='
    r'|(sdist = )?\{ url =|"http)'
)
# What follows the registry in the address of one package.
_OF_PACKAGE = regex(
    r"(/@[^/]++)?/[^/]++/-/(@[^/]++/)?[^/?]++(?![^?])|/download/@[^?]*+|\?(rev|branch|tag)=.*"
    r"|(/(?P<name>[^/]++)(?=/(?P=name)-))?/[^/?]*\.tgz$"
)
_PUBLIC = regex(
    r"https://(registry\.npmjs\.org|registry\.yarnpkg\.com|pypi\.org/simple|index\.crates\.io"
    r"|(codeload\.)?github\.com/[^?]*)"
)


def text_of(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def versions(name: str, text: str) -> Versions:
    is_npm = name.endswith(".json")
    pairs = _of_npm(text) if is_npm else re.findall(_PACKAGE.get(name, "(?!)"), text, re.M)
    found: Versions = {}
    for package, version in pairs:
        found.setdefault(package, set()).add(version)
    return found


def _of_npm(text: str) -> list[tuple[str, str]]:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return [
            (path.rpartition("node_modules/")[2], str(entry["version"]))
            for path, entry in json.loads(text)["packages"].items()
            if "node_modules/" in path and "version" in entry
        ]
    return []


def unwanted_versions(made: Versions, base: Versions, *sides: Versions) -> dict[str, str]:
    """The packages in which the tool has overruled a side, each with how."""
    found = {}
    for name, now in sorted(made.items()):
        old, each_side = base.get(name, set()), [side.get(name, set()) for side in sides]
        locked = set[str]().union(*each_side)
        swaps = [(now - locked, locked - now)]
        swaps += [(now & (old - side), side - old - now) for side in each_side]
        for taken, lost in swaps:
            if taken and lost:
                found[name] = f"{name} {min(taken)} in place of {min(lost)}"
    return found


def has_new_registry(lock: str, known: Iterable[str]) -> bool:
    """Any part of its address may be a token. `known` are texts that are in git already."""
    lines = (line for line in lock.split("\n") if not _NAMES_NO_REGISTRY.match(line))
    return not all(map(_PUBLIC.fullmatch, _registries(lines) - _registries(known)))


def _registries(texts: Iterable[str]) -> set[str]:
    urls = (unquote(url) for text in texts for url in _URL.findall(text))
    return {_OF_PACKAGE.sub("", url).rstrip("/").removesuffix(".git") for url in urls}


def without_addresses(text: str) -> str:
    return _URL.sub("[address]", text)
