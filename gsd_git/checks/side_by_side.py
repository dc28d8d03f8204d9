"""Which gates may run at the same time, and in which order."""

import re
from collections.abc import Sequence
from contextlib import suppress

from gsd_git.checks.definitions import Definition
from gsd_git.checks.gate import Gate
from gsd_git.errors import GsdError
from gsd_git.patterns import regex
from gsd_git.planning.files import TreeFiles
from gsd_git.project.context import Context
from gsd_git.storage import digest, read_json, write_json

# Gates that run one after another.
Queue = list[Gate]

_TESTS = "tests"
_LAUNCHERS = regex(
    r"(?>(?:\w+=\S*|(?:uv|poetry|pdm|pixi) run(?: --(?:locked|frozen|no-sync))*|npx|bunx"
    r"|(?:npm|pnpm|yarn) exec|(?:\S*/)?python[\d.]* -m) )*+(?:\S*/)?"
)
_READER = regex(
    r"(eslint|oxlint|stylelint|biome (?:check|lint|ci)|ruff check|flake8|pylint|mypy|pyright"
    r"|go vet|shellcheck|markdownlint(?:-cli2)?|node --check|(?:vue-)?tsc(?=.* --noEmit)"
    r"|(?:prettier|black|isort|ruff format)(?=.* --check))(?: |$)"
)
_TEST_RUNNER = regex(r"(pytest|unittest|jest|vitest|mocha|node --test|go test)(?: |$)")
# Options with which a reader writes after all, and shell that may do anything.
_MAY_WRITE = regex(
    r"[|&<>`]|\$\(|--noEmit false"
    r"| (?:-[bow]\b|--(?:fix|write|apply|build|output-file|add-noqa|install-types|junit|suppress))"
)


def tool_of(steps: Sequence[str]) -> str | None:
    """What a gate takes turns for. None unless it is known to leave the others' files alone.

    Runs of one tool share its cache, and any tests may share a port or a database.
    """
    tools = []
    for step in steps:
        words = _LAUNCHERS.sub("", " ".join(step.split()), count=1)
        if (reader := _READER.match(words)) and not _MAY_WRITE.search(step):
            tools.append(reader[1])
        elif _TEST_RUNNER.match(words) and not re.search(r"[|&`]|\$\(", step):
            tools.append(_TESTS)
        else:
            return None
    return _TESTS if _TESTS in tools else next(iter(tools), None)


def in_stages(context: Context, commit: str, gates: Sequence[Gate]) -> list[list[Queue]]:
    """A stage's queues do not need one another, and the quickest comes first.

    A gate whose effects are unknown is a stage of its own, and keeps its place in the order.
    """
    if len(gates) < 2:
        return [[[gate]] for gate in gates]
    files, project_dir = TreeFiles(context.repo.objects, commit), context.planning.project_dir
    stages: list[dict[str | None, Queue]] = []
    for gate in gates:
        tool = tool_of(Definition(files, project_dir, gate).steps)
        if not (tool and stages) or None in stages[-1]:
            stages.append({})
        stages[-1].setdefault(tool, []).append(gate)
    seen = _durations(context)

    def seconds(queue: Queue) -> float:
        return sum(seen.get(digest(gate.command), 0) for gate in queue)

    return [sorted(stage.values(), key=seconds) for stage in stages]


def remember_durations(context: Context, seconds: dict[Gate, float]) -> None:
    new = {digest(gate.command): each for gate, each in seconds.items()}
    write_json(context.store.gate_durations, _durations(context) | new)


def _durations(context: Context) -> dict[str, float]:
    with suppress(GsdError):
        stored = read_json(context.store.gate_durations) or {}
        return {key: each for key, each in stored.items() if isinstance(each, float)}
    return {}
