"""A Slack or Discord channel, as a bot sees it."""

import html
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gsd_git import GsdError
from gsd_git_notify.api import Api, Unavailable
from gsd_git_notify.settings import timeout
from gsd_git_notify.text import for_discord, for_slack


class Message(NamedTuple):
    id: str
    # None unless a person wrote it in reply to the question.
    user: str | None
    text: str


class Deleted(GsdError):
    """Someone has removed the question from the channel."""


class Slack:
    how_to_reply = "Reply in this message's thread."
    if_empty = "That reply has no text, so it was not taken."
    user_id = re.compile(r"[UW][A-Z0-9]{8,}")
    _PASSING = (
        "fatal_error",
        "internal_error",
        "org_login_required",
        "rate_limited",
        "ratelimited",
        "request_timeout",
        "service_unavailable",
        "team_added_to_org",
    )

    def __init__(self, id: str, token: str, address: str) -> None:
        self.id = id
        self._api = Api("Slack", address or "https://slack.com/api", f"Bearer {token}", timeout())

    def post(self, text: str, reply_to: str = "") -> str:
        body = {"channel": self.id, "parse": "none", "unfurl_links": False, "unfurl_media": False}
        thread = {"thread_ts": reply_to} if reply_to else {}
        answer = self._api.post("chat.postMessage", {**body, **thread, **for_slack(text)})
        return str(self._checked(answer)["ts"])

    def messages(self, question: str, after: str) -> Iterator[Message]:
        """Oldest first."""
        query = {"channel": self.id, "ts": question, "oldest": after, "limit": 200}
        while True:
            page = self._checked(self._api.get("conversations.replies", **query))
            for each in page["messages"]:
                if each["ts"] not in (question, after):  # The question comes whatever is asked for.
                    # What an app posts in a person's name has their id too.
                    user = None if each.get("bot_id") or each.get("app_id") else each.get("user")
                    text = _without_mention(each.get("text", ""), each.get("parent_user_id"))
                    yield Message(each["ts"], user, as_typed(text))
            query["cursor"] = page.get("response_metadata", {}).get("next_cursor")
            if not query["cursor"]:
                return

    def _checked(self, answer: Any) -> Any:
        if answer["ok"]:
            return answer
        error = answer["error"]
        needed = f" (it needs {answer['needed']})" if "needed" in answer else ""
        said = f"Slack answered {error}{needed}"
        if error == "thread_not_found":
            raise Deleted(said)
        raise Unavailable(said) if error in self._PASSING else GsdError(said)


class Discord:
    how_to_reply = "Use Reply on this message."
    if_empty = (
        "That reply has no text that the bot can read, so it was not taken. "
        "Reply with @ ON, or give the bot the Message Content intent."
    )
    user_id = re.compile(r"[0-9]{15,}")
    # Pins and forwards also refer to a message, and have other types.
    _REPLY = 19
    _PAGE = 100

    def __init__(self, id: str, token: str, address: str) -> None:
        self.id = id
        address = address or "https://discord.com/api/v10"
        self._api = Api("Discord", address, f"Bot {token}", timeout())
        self._path = f"channels/{id}/messages"

    def post(self, text: str, reply_to: str = "") -> str:
        body = for_discord(text)
        if reply_to:
            body["message_reference"] = {"message_id": reply_to, "fail_if_not_exists": False}
        return str(self._api.post(self._path, body)["id"])

    def messages(self, question: str, after: str) -> Iterator[Message]:
        """Oldest first, though each page comes newest first."""
        while True:
            page = self._api.get(self._path, after=after, limit=self._PAGE)
            for each in reversed(page):
                after, author = each["id"], each["author"]
                is_person = not (author.get("bot") or each.get("webhook_id"))
                to = each.get("message_reference", {}).get("message_id")
                counts = is_person and each["type"] == self._REPLY and to == question
                bot = (each.get("referenced_message") or {}).get("author", {}).get("id")
                text = _without_mention(each["content"], bot)
                yield Message(after, author["id"] if counts else None, text)
            if len(page) < self._PAGE:
                return


Channel = Slack | Discord


def open_channel(id: str, token: str) -> Channel:
    if not (id and token):
        raise GsdError(f"the bot has no {'token' if id else 'channel'}")
    if not re.fullmatch(r"[!-~]+", token):
        raise GsdError("the bot's token must be one word")
    # Not from git config, where an agent could have the next run send the token elsewhere.
    address = os.environ.get("GSD_NOTIFY_API", "")
    if address and not re.match(r"https://|http://127\.0\.0\.1:\d+(/|$)", address):
        raise GsdError("GSD_NOTIFY_API must start with https:// or http://127.0.0.1:PORT")
    if re.fullmatch(r"[0-9]+", id):
        return Discord(id, token, address)
    if re.fullmatch(r"[CDG][A-Z0-9]+", id):
        return Slack(id, token, address)
    raise GsdError("gsd-notify.channel must be the id of a Slack or Discord channel, not its name")


def _without_mention(text: str, bot: str | None) -> str:
    """So that "@bot yes" is a yes."""
    return text.strip().removeprefix(f"<@{bot}>").strip()


def as_typed(text: str) -> str:
    """Slack escapes three characters, and makes a link of what looks like one, such as `app.py`."""

    def unlinked(match: re.Match[str]) -> str:
        target, _, label = match[1].partition("|")
        if target.startswith(("@", "#", "!")):
            sign = "#" if target[0] == "#" else "@"
            return sign + (label or target[1:]).removeprefix(sign)
        if target in (label, f"http://{label}", f"mailto:{label}", f"tel:{label}"):
            return label
        return f"{label} ({target})" if label else target

    return html.unescape(re.sub(r"<([^<>]+)>", unlinked, text))
