"""The end of a retry's prompt: what the person was shown, and what they said."""

from textwrap import indent

from gsd_git.store.holds import HoldKind
from gsd_git.store.records import WorkRecord


def keep_reason(record: WorkRecord) -> None:
    """For a retry that is cut short, as by a usage limit. The next still has that fault to mend."""
    reasons = record.hold.reasons if record.hold else ()
    kept = [
        f"{each.text}\n{indent(each.evidence, '      ')}".rstrip()
        for each in reasons
        if each.kind is HoldKind.RETRY
    ]
    record.update(record.shown._replace(notes=[*record.shown.notes, *kept]))


def feedback(record: WorkRecord) -> str:
    text = ""
    if notes := record.earlier_notes:
        text += "\n## What the person was shown of the earlier attempt\n\n"
        text += "".join(f"- {note}\n" for note in notes)
    if messages := record.review.messages:
        text += (
            "\n## What the person wants changed\n\n"
            "They sent this work back with these words, of which the latest come last. All still "
            "apply, and where they differ from the instructions above about what to make, the "
            "person's words win. Note in the files that you write what you did about them.\n"
        )
        text += "".join(f"\n{indent(message, '> ')}\n" for message in messages)
    return text
