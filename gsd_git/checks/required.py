"""The check that work is held to. It may add to the target's gates, but not drop one unasked."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gsd_git.checks.check import Check
from gsd_git.checks.definitions import is_lock_file
from gsd_git.checks.gate import Gate
from gsd_git.planning.markdown.plan_text import without

_REMOVAL = r"(?i)(?<!not )(?<!n't )(?<!never )\b(?:remove|delete|drop|retire|replace|rename)\b"


class Permission(NamedTuple):
    """What one unit's work does to the files that gates come from, and what it was asked to do."""

    deleted: set[str]
    # Changed, and named by the plan or the request.
    named: set[str]
    text: str

    def lets_go(self, gate: Gate, own: Check) -> bool:
        """`own` is the check of the tree with this work."""
        # A deletion that was not asked for is held before it comes to this.
        if any(path in self.deleted and not is_lock_file(path) for path in gate.declared_in):
            return True
        if not self.named.intersection(gate.declared_in):
            return False
        is_replaced = any((new.name, new.folder) == (gate.name, gate.folder) for new in own.gates)
        return is_replaced or _asks_to_remove(self.text, gate)


def required_check(own: Check, target: Check, permissions: Sequence[Permission]) -> Check:
    still_declared = {gate.command for gate in own.covered}
    kept = [
        gate
        for gate in target.gates
        if gate.command not in own.commands
        and (gate.command in still_declared or not any(p.lets_go(gate, own) for p in permissions))
    ]
    if not kept:
        return own
    steps = [own.setup] if own.setup else []
    for gate in kept:
        is_set_up = any(other.folder == gate.folder and other.setup for other in own.gates)
        if gate.command in still_declared and not is_set_up:
            steps += [step for step in gate.setup if not any(step in known for known in steps)]
    gates = sorted([*own.gates, *kept], key=lambda gate: gate.name != "build")
    setup = " && ".join(f"({step})" for step in steps) if len(steps) > 1 else "".join(steps)
    return replace(own, setup=setup or None, gates=tuple(gates))


def _asks_to_remove(text: str, gate: Gate) -> bool:
    """As in "Remove the `lint` script" or "Drop mypy"."""
    words = "|".join(map(re.escape, {gate.name, gate.command.rstrip(")").split()[-1]} - {"."}))
    tools = [tool for tool in ("ruff", "mypy", "pyright") if tool in gate.command]
    names = [
        rf"[`'\"](?:{words})[`'\"]",
        rf"\b(?:{words}) (?:script|target|recipe|step|gate|command)",
        re.escape(gate.command),
        *tools,
    ]
    sentence = rf"{_REMOVAL}(?: \w+){{0,3}} `?(?:{'|'.join(names)})"
    return bool(re.search(sentence, without(text, "verify")))
