"""Messages as plain text, so that a plan's words can neither ping anyone nor disguise a link."""

import html

# Discord takes 2,000 characters.
_LONGEST = 1800
_CUT = "…\n(Cut short. `git gsd notifications` has it all.)\n"


def _fitted(text: str) -> str:
    """The last of several lines is kept, since it says how to answer, or how a run has ended."""
    if len(text) <= _LONGEST:
        return text
    last = text.rpartition("\n")[2][:400] if "\n" in text else ""
    return text[: _LONGEST - len(_CUT + last)] + _CUT + last


def for_slack(text: str) -> dict[str, object]:
    return {"text": html.escape(_fitted(text), quote=False), "mrkdwn": False}


def for_discord(text: str) -> dict[str, object]:
    fenced = "```\n" + _fitted(text).replace("```", "'''") + "\n```"
    return {"content": fenced, "allowed_mentions": {"parse": []}}
