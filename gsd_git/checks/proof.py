"""A unit's proof, as gates: a plan's verify commands, or the `check` of a workflow's step."""

from collections.abc import Mapping

from gsd_git.checks.gate import Gate
from gsd_git.checks.verify_script import is_same_command
from gsd_git.model import Unit
from gsd_git.patterns import regex
from gsd_git.project.context import Context
from gsd_git.store.evidence import VERIFY

# The commits of a trial merge are drafts, so its history is not the one that lands.
_READS_HISTORY = regex(r"\bgit (?:-\S+ )*(?:log|rev-list|describe)\b|\bHEAD[~^]")


def proof_of(
    context: Context, target: str, unit: Unit, waived: Mapping[str, str] | None = None
) -> list[Gate]:
    """From the plan as the commit `target` has it. `waived` is from the summary."""
    if unit.step and unit.step.check:
        return [Gate(VERIFY, unit.step.check, place=context.place)]
    if not unit.plan or not context.config.plan_verify:
        return []
    planned = context.layout.brief(context.files.at(target), unit.plan).verify_commands
    commands = tuple(command for command in planned if not _READS_HISTORY.search(command))
    gates = []
    for number, command in enumerate(commands):
        reasons = (why for given, why in (waived or {}).items() if is_same_command(command, given))
        waiver = next(reasons, None)
        gates.append(
            Gate(VERIFY, command, place=context.place, after=commands[:number], waiver=waiver)
        )
    return gates


def text_asked(context: Context, target: str, unit: Unit) -> str:
    """The plan as the commit `target` has it, or the request for a job."""
    if unit.plan:
        return context.layout.brief(context.files.at(target), unit.plan).text
    request = unit.values.get("request", "")
    return f"{unit.prompt}\n\n{request}" if unit.step else request
