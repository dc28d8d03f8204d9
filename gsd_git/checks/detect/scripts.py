"""Which of a project's named scripts are gates: those of package.json, make, just and pixi."""

import re
from collections.abc import Iterator, Mapping

from gsd_git.patterns import regex

# For each gate, the first of these that is fit to run. One made for CI does not fix what it finds.
_NAMES = {
    "build": ("build",),
    "lint": ("lint:ci", "lint:check", "lint-check", "lint", "check:lint", "test:lint"),
    "typecheck": (
        *("typecheck", "type-check", "type:check", "check-types", "check:types", "types:check"),
        *("test:types", "lint:types", "tsc", "mypy", "pyright"),
    ),
    "test": ("test", "test:ci", "test:run", "test:unit"),
}
_UNFIT = regex(
    r"(deploy|publish)(\.\w+|:.*)?|--watch(all)?(=true)?|watch|[\w-]+[:-]watch|nodemon|watchexec"
    r"|ptw|--looponfail|--pdb|--ui|--interactive|sudo|ssh|scp|gh-pages|semantic-release|twine"
    r"|needs_a_person"
)
_UNFIT_TOGETHER = ({"tsc", "-w"}, {"rollup", "-w"}, {"cypress", "open"})
# Tests may well start their database in a container. A build that does these makes a release.
_UNFIT_BUILD = regex(
    r"(docker|podman|compose).*|buildah|buildx|ko|skaffold|packer|goreleaser|eas|electron-builder"
    r"|tauri|push|upload|migrate|rsync|kubectl|helm|terraform|aws|gcloud|serve"
)
_RUNNERS = frozenset(
    ("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "make", "just", "pixi")
)
# What a reader gives as the text of a script that asks a question or lacks an argument.
NEEDS_A_PERSON = "needs_a_person"


def name_of_gate(script: str) -> str | None:
    return next((gate for gate, names in _NAMES.items() if script in names), None)


def gate_scripts(scripts: Mapping[str, str]) -> dict[str, str]:
    """Each gate's script. `scripts` has their text by name, and a variable's as `$NAME`."""
    found = {}
    for gate, names in _NAMES.items():
        fit = (name for name in names if name in scripts and _is_fit(gate, name, scripts))
        if name := next(fit, None):
            found[gate] = name
    return found


def _is_fit(gate: str, name: str, scripts: Mapping[str, str]) -> bool:
    commands = _commands_reached(name, scripts)
    return not any(_is_unfit(gate, [word.lower() for word in words]) for words in commands)


def _is_unfit(gate: str, words: list[str]) -> bool:
    if words[0] == "read" or any(pair.issubset(words) for pair in _UNFIT_TOGETHER):
        return True
    for word, following in zip(words, [*words[1:], ""], strict=True):
        program = word.rpartition("/")[2] if word.endswith(".sh") else word
        if _UNFIT.fullmatch(program) and following != "false":
            return True
        if gate == "build" and _UNFIT_BUILD.fullmatch(program):
            return True
    return False


def _commands_reached(name: str, scripts: Mapping[str, str]) -> Iterator[list[str]]:
    """The words of each command in this script, and in those that it calls."""
    pending, seen = [name], {name}
    while pending:
        script = pending.pop()
        called = [f"pre{script}", f"post{script}"]
        for command in re.split(r"[\n;|&]", scripts[script]):
            words = re.findall(r"[\w./:=-]+", command)
            if not words or words[0] in ("echo", "printf") or command.lstrip("@ \t")[0] == "#":
                continue
            yield words
            called += [f"${word}" for word in words]
            if not _RUNNERS.isdisjoint(map(str.lower, words)):
                called += words
        new = {each for each in called if each in scripts} - seen
        seen |= new
        pending += new
