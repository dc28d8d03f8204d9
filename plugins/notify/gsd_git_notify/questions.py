"""Asking each question once, and watching for replies from those who may answer."""

import sys
import time
from dataclasses import dataclass, field
from itertools import islice

from gsd_git import GsdError, Notification
from gsd_git_notify.api import RateLimited, Unavailable
from gsd_git_notify.channels import Channel, Deleted
from gsd_git_notify.posted import Posted

# Each question adds this many seconds between looks, which makes 30 reads a minute in all.
_PACE = 2
_LONGEST_PAUSE = 120
# In a busy channel, the next look goes on from there.
_MOST_MESSAGES = 2000


@dataclass
class _Question:
    message: str
    last_seen: str
    read_at: float = float("-inf")
    replies: list[str] = field(default_factory=list)
    is_read_to_end: bool = False
    given: str = ""
    is_deleted: bool = False


class Questions:
    def __init__(self, channel: Channel, users: list[str], posted: Posted) -> None:
        if not users:
            raise GsdError("no replies are taken, since gsd-notify.users names nobody")
        if not all(map(channel.user_id.fullmatch, users)):
            raise GsdError("no replies are taken, since gsd-notify.users must have ids, not names")
        self._channel = channel
        self._users = users
        self._posted = posted
        self._open: dict[str, _Question] = {}
        self._pause = 0
        self._not_before = 0.0
        self._reported: set[str] = set()
        self.has_stopped = False

    def answer(self, notification: Notification, label: str) -> str | None:
        """As `gsd_answer` gives it."""
        if self.has_stopped:
            return None
        if time.monotonic() >= self._not_before:
            try:
                self._ask(notification, label)
                self._read_those_due()
            except RateLimited:
                pass
            except Unavailable as error:
                self._back_off(error.message)
            except (LookupError, TypeError, AttributeError):
                self._back_off("the service's answer could not be read")
            except (GsdError, OSError) as error:
                self.has_stopped = True
                raise GsdError(f"no more replies are taken in this run: {error}") from None
        question = self._open.get(notification.key)
        if question and question.is_deleted:
            return None
        if not (question and question.replies and question.is_read_to_end):
            return ""
        # All so far, so that a "yes" which was taken back does not count as one.
        question.given = "\n".join(dict.fromkeys(question.replies))
        return question.given

    def close(self, key: str, id: str, answer: str) -> None:
        """The message is kept until now, so that a run which is killed loses no reply."""
        question = self._open.pop(key, None)
        message = self._posted.message(key)
        self._posted.remove(key)
        if message and not self.has_stopped:
            is_ours = question and question.given
            said = f"Taken for {id}: {answer}" if is_ours else f"{id} was answered elsewhere."
            self._channel.post(said, reply_to=message)

    def _ask(self, notification: Notification, label: str) -> None:
        key = notification.key
        if key in self._open:
            return
        if message := self._posted.message(key):
            self._open[key] = _Question(message, message)
            return
        message = self._channel.post(
            f"{label}: {notification.id} is waiting for you: {notification.text}\n\n"
            f"{notification.how} {self._channel.how_to_reply}"
        )
        self._posted.add(key, message)
        self._open[key] = _Question(message, message, read_at=time.monotonic())
        self._pause = 0

    def _read_those_due(self) -> None:
        """The longest unread first, so that each has its turn under any rate limit."""
        live = {key: each for key, each in self._open.items() if not each.is_deleted}
        due = time.monotonic() - _PACE * len(live)
        for key, question in sorted(live.items(), key=lambda item: item[1].read_at):
            if question.read_at <= due:
                try:
                    self._read(question)
                except Deleted:
                    question.is_deleted = True
                    self._posted.remove(key)
                self._pause = 0

    def _read(self, question: _Question) -> None:
        question.is_read_to_end = False
        messages = self._channel.messages(question.message, question.last_seen)
        count = 0
        for message in islice(messages, _MOST_MESSAGES):
            if message.user in self._users and message.text:
                question.replies.append(message.text)
            elif message.user in self._users:
                self._channel.post(self._channel.if_empty, reply_to=question.message)
            question.last_seen = message.id
            count += 1
        question.read_at = time.monotonic()
        question.is_read_to_end = count < _MOST_MESSAGES

    def _back_off(self, reason: str) -> None:
        # Raising would tell the run that no answer can come.
        if reason not in self._reported:
            self._reported.add(reason)
            print(f"warning: plugin notify: {reason}. It keeps trying.", file=sys.stderr)
        self._pause = min(2 * self._pause or 5, _LONGEST_PAUSE)
        self._not_before = time.monotonic() + self._pause
