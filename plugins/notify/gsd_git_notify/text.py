"""Messages as plain text, so that a plan's words can neither ping anyone nor disguise a link."""

import html

# Discord takes 2,000 characters.
LONGEST = 1800


def for_slack(text: str) -> dict[str, object]:
    return {"text": html.escape(text[:LONGEST], quote=False), "mrkdwn": False}


def for_discord(text: str) -> dict[str, object]:
    fenced = "```\n" + text[:LONGEST].replace("```", "'''") + "\n```"
    return {"content": fenced, "allowed_mentions": {"parse": []}}
