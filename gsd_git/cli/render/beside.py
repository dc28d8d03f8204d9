"""The phases that `auto` would take ahead of their turn."""

from collections.abc import Sequence

from gsd_git.cli import output
from gsd_git.workflow.independence import Beside


def say_beside(others: Sequence[Beside]) -> None:
    for phase, obstacle in others:
        what = f"but it waits because {obstacle}" if obstacle else "so it can start early"
        output.say(f"Phase {phase.id} is independent, {what}")


def beside_json(each: Beside) -> dict[str, object]:
    return {"phase": each.phase.id, "waits_because": each.obstacle}
