"""Posts what needs a person's eye to Slack or Discord, and takes their replies."""

from functools import cache
from typing import TYPE_CHECKING

from gsd_git import Event, hookimpl

if TYPE_CHECKING:
    from gsd_git import Notification
    from gsd_git_notify.notifier import Notifier


@cache
def _notifier() -> "Notifier":
    """Imported when needed, since every command loads this module."""
    from gsd_git_notify.notifier import Notifier

    return Notifier()


@hookimpl
def gsd_event(event: Event) -> None:
    _notifier().hear(event)


@hookimpl
def gsd_answer(notification: "Notification") -> str | None:
    return _notifier().answer(notification)
