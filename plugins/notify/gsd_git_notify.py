"""Posts what needs a person's eye to a Slack or Discord webhook."""

import html
import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from gsd_git import Event, GsdError, hookimpl

_LONGEST = 1800


def _setting(name: str) -> str:
    """Never from a tracked file: the address is a secret, and says where the news goes."""
    if value := os.environ.get(f"GSD_NOTIFY_{name.upper()}"):
        return value
    found = subprocess.run(["git", "config", f"gsd-notify.{name}"], capture_output=True, text=True)
    return found.stdout.strip()


@dataclass
class _Run:
    url: str = ""
    label: str = ""
    landed: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)


_run = _Run()


@hookimpl
def gsd_event(event: Event) -> None:
    global _run
    if event.kind == "run_started":
        project = Path(str(event.data["checkout"])).name
        _run = _Run(_setting("url"), f"{project} ({event.data['target']})")
    elif event.kind == "plan_landed":
        _run.landed.append(event.plan or "")
    elif event.kind == "plan_held":
        _run.held.append(event.plan or "")
        _post(f"{event.plan} is held: {event.message}")
    elif event.kind == "waiting":
        _post(f"{event.plan or 'The run'} is waiting for you: {event.message}")
    elif event.kind == "run_ended" and (_run.landed or _run.held):
        held = set(_run.held) - set(_run.landed)
        how = "stopped" if event.data["interrupted"] or event.data["paused"] else "finished"
        _post(f"{event.message} has {how}: {len(_run.landed)} landed, {len(held)} held")


def _payload(url: str, text: str) -> dict[str, object]:
    """As plain text, so that a plan's words can neither ping anyone nor become a link."""
    usual_style = "discord" if "/api/webhooks/" in url else "slack"
    style = _setting("style") or usual_style
    if style == "discord":
        fenced = "```\n" + text.replace("```", "'''") + "\n```"
        return {"content": fenced, "allowed_mentions": {"parse": []}}
    return {"text": html.escape(text, quote=False), "mrkdwn": False}


def _post(text: str) -> None:
    # One failure ends it for this run, so that a dead host cannot slow every step.
    url = _run.url
    _run.url = ""
    if not url:
        return
    if not url.startswith(("https://", "http://")):
        raise GsdError("the webhook's address must start with https://")
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    body = json.dumps(_payload(url, f"{_run.label}: {text}"[:_LONGEST])).encode()
    headers = {"Content-Type": "application/json", "User-Agent": "gsd-git-notify"}
    try:
        urlopen(Request(url, body, headers), timeout=float(_setting("timeout") or 5)).close()
    except HTTPError as error:
        raise GsdError(f"the webhook answered HTTP {error.code}") from None
    except OSError as error:
        reason = getattr(error, "reason", error)
        raise GsdError(f"the webhook could not be reached: {reason}") from None
    except (HTTPException, ValueError):  # Their words may quote the address.
        raise GsdError("the webhook's address or its answer is not valid") from None
    _run.url = url
