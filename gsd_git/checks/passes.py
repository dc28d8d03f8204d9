"""The results of checks that passed, kept by tree and commands."""

from contextlib import suppress
from pathlib import Path

from gsd_git.checks.check import Check
from gsd_git.checks.gate import CheckResult, GateResult, Result
from gsd_git.errors import GsdError
from gsd_git.project.context import Context
from gsd_git.storage import digest, read_json, write_json


def _file(context: Context, tree: str, check: Check) -> Path:
    key = digest(tree, context.planning.project_dir, check.setup or "", *check.commands)
    return context.store.passed_check(key)


def remember(context: Context, tree: str, check: Check, result: CheckResult) -> None:
    gates = [
        {
            "name": each.gate.name,
            "command": each.gate.command,
            "result": each.result,
            "seconds": each.seconds,
        }
        for each in result.gates
    ]
    write_json(_file(context, tree, check), {"gates": gates})


def recall(context: Context, tree: str, check: Check) -> CheckResult | None:
    file = _file(context, tree, check)
    if not file.exists():
        return None
    seconds = {}
    # The file's name says what passed. Release 0.1.0 left it empty.
    with suppress(GsdError, KeyError, TypeError):
        stored = read_json(file) or {}
        seconds = {each["command"]: each["seconds"] for each in stored["gates"]}
    results = (GateResult(gate, Result.PASSED, seconds.get(gate.command)) for gate in check.gates)
    return CheckResult(tuple(results))
