"""What is posted about a run, and where."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from gsd_git import Event, Notification
from gsd_git_notify import webhook
from gsd_git_notify.channels import Channel, open_channel
from gsd_git_notify.posted import Posted
from gsd_git_notify.questions import Questions
from gsd_git_notify.settings import setting


@dataclass
class _Run:
    command: str = ""
    label: str = ""
    send: Callable[[str], object] | None = None
    landed: list[str] = field(default_factory=list)
    held: set[str] = field(default_factory=set)
    # News of plans, kept back since it may yet be repaired, or be posted as a question.
    untold: dict[str, str] = field(default_factory=dict)
    has_account: bool = False


class Notifier:
    """It lasts for a command, which may start several runs."""

    def __init__(self) -> None:
        # Read before any agent starts, since an agent can write to git's config.
        self._url, self._token = setting("url"), setting("token")
        self._channel_id = setting("channel")
        self._users = setting("users").replace(",", " ").split()
        # Agents, gates and hooks inherit this environment.
        os.environ.pop("GSD_NOTIFY_TOKEN", None)
        self._channel: Channel | None = None
        self._questions: Questions | None = None
        self._run = _Run()

    def hear(self, event: Event) -> None:
        run, plan = self._run, event.plan or ""
        if event.kind == "run_started":
            self._start(event)
        elif event.kind == "plan_landed":
            run.untold.pop(plan, None)
            run.landed.append(plan)
        elif event.kind == "plan_held":
            run.held.add(plan)
            self._tell_unless_asking(plan, f"{plan} is held: {event.message}")
        elif event.kind == "waiting" and (plan or run.command != "auto"):  # Else the account says.
            text = f"{plan or 'The run'} is waiting for you: {event.message}"
            self._tell_unless_asking(plan, text)
        elif event.kind == "answer_wait":
            self._tell_the_untold()
        elif event.kind == "answered" and self._questions:
            self._questions.close(str(event.data["key"]), plan, self._masked(event.message))
        elif event.kind == "account":
            run.has_account = True
            self._tell(event.message)
        elif event.kind == "run_ended" and not run.has_account:
            self._end(event)

    def answer(self, notification: Notification) -> str | None:
        if not self._questions:
            return None
        masked = notification._replace(text=self._masked(notification.text))
        found = self._questions.answer(masked, self._run.label)
        if found is not None:
            self._run.untold.pop(notification.id, None)
        return found

    def _start(self, event: Event) -> None:
        """A mistake in the bot's settings is named now, while the person may still be there."""
        checkout = Path(str(event.data["checkout"]))
        run = self._run = _Run(event.message, f"{checkout.name} ({event.data['target']})")
        run.send = partial(webhook.post, self._url) if self._url else None
        if not (self._token or self._channel_id or self._users):
            return
        self._channel = self._channel or open_channel(self._channel_id, self._token)
        run.send = run.send or self._channel.post
        if (run.command == "auto" or self._users) and not self._questions:
            posted = Posted(checkout, self._channel.id)
            self._questions = Questions(self._channel, self._users, posted)

    def _end(self, event: Event) -> None:
        run = self._run
        self._tell_the_untold()
        how = "stopped" if event.data["interrupted"] or event.data["paused"] else "finished"
        if run.command == "auto":  # It goes on to another branch, or has met an error.
            how = "ended its work on this branch"
        if run.landed or run.held:
            held = run.held - set(run.landed)
            self._tell(f"{run.command} has {how}: {len(run.landed)} landed, {len(held)} held")

    def _tell_unless_asking(self, plan: str, text: str) -> None:
        if self._run.command == "auto" and self._questions and not self._questions.has_stopped:
            self._run.untold[plan] = text
        else:
            self._tell(text)

    def _tell_the_untold(self) -> None:
        untold, self._run.untold = self._run.untold, {}
        for text in untold.values():
            self._tell(text)

    def _tell(self, text: str) -> None:
        # One failure ends it for this run, so that a dead host cannot slow every step.
        send, self._run.send = self._run.send, None
        if send:
            send(self._masked(f"{self._run.label}: {text}"))
        self._run.send = send

    def _masked(self, text: str) -> str:
        return text.replace(self._token, "[secret]") if self._token else text
