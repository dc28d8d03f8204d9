"""The part of the project's memory that goes into a prompt."""

import math
from collections import Counter

from gsd_git.patterns import regex
from gsd_git.planning.files import Files, path_of
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.memory import inbox, registers
from gsd_git.planning.memory.paths import DECISIONS, KNOWLEDGE
from gsd_git.planning.memory.registers import Entry
from gsd_git.wording import counted, printable

# Chinese and Japanese have no spaces, so there each character counts.
_WORD = regex(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]{3,}")


def recall(files: Files, planning: PlanningRoot, about: str, budget: int) -> str:
    """Overrides are always there. Of the rest, a person's word goes first, then what fits best."""
    everything = registers.read_both(files, planning.home)
    entries = [entry for entry in everything if not entry.superseded_by and not entry.is_undone]
    lines = [_line(entry) for entry in entries]
    words = [set(_WORD.findall(line.lower())) for line in lines]
    wanted = set(_WORD.findall(about.lower()))
    uses = Counter(word for each in words for word in each)

    def rank(number: int) -> tuple[bool, float, int]:
        shared = sum(math.log(1 + len(lines) / uses[word]) for word in words[number] & wanted)
        is_binding = entries[number].kind == "rule" or entries[number].by == "human"
        return is_binding, shared / math.sqrt(len(words[number]) or 1), number

    chosen = set()
    for number in sorted(range(len(lines)), key=rank, reverse=True):
        if len(lines[number]) < budget:
            chosen.add(number)
            budget -= len(lines[number]) + 1

    parts = []
    if overrides := inbox.active_overrides(files, planning.root):
        parts.append("The person has changed course. This outranks any plan:")
        parts.append("\n".join(f"- {item.text}" for item in overrides))
    if chosen:
        parts.append("Decided or learnt earlier. Keep to it, or say why you did not:")
        parts.append("\n".join(lines[number] for number in sorted(chosen)))
    left_out = [entry for number, entry in enumerate(entries) if number not in chosen]
    for is_decision, count in Counter(entry.kind == "decision" for entry in left_out).items():
        path = path_of(files, planning.home, DECISIONS if is_decision else KNOWLEDGE)
        what = counted(count, "decision" if is_decision else "note")
        parts.append(f"Left out for size: {what}, in `{path}`.")
    return printable("\n## Project memory\n\n" + "\n\n".join(parts) + "\n") if parts else ""


def _line(entry: Entry) -> str:
    why = f" (why: {entry.why})" if entry.why else ""
    return f"- {entry.id} {entry.text}{why}".replace("-  ", "- ", 1).replace("\n", "\n  ")
