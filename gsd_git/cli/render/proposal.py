"""What the rethinker's proposal would do."""

from gsd_git.cli import output
from gsd_git.project.proposed_changes import Effects


def say_proposal(effects: Effects) -> None:
    output.say(output.wrapped(effects.summary))
    output.say()
    if not effects.each:
        return
    for lead, text in effects.lines:
        output.say(output.wrapped(text, lead))
    output.say("\nAfterwards:")
    for line in effects.afterwards or ["No milestone is open."]:
        text = line.lstrip()
        output.say(output.wrapped(text, "  " + line.removesuffix(text)))


def proposal_json(effects: Effects | None) -> dict[str, object]:
    changes = [
        {
            "action": change.action,
            **change.texts,
            **change.lists,
            "why": change.why,
            "text": text,
            "notes": notes,
        }
        for change, text, notes in (effects.each if effects else ())
    ]
    return {
        "summary": effects.summary if effects else None,
        "changes": changes,
        "afterwards": effects.afterwards if effects else [],
    }
