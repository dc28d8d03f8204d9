"""Posts what needs a person's eye to a Slack or Discord webhook."""

from dataclasses import dataclass, field
from pathlib import Path

from gsd_git import Event, hookimpl
from gsd_git_notify.settings import setting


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
        _run = _Run(setting("url"), f"{project} ({event.data['target']})")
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


def _post(text: str) -> None:
    # One failure ends it for this run, so that a dead host cannot slow every step.
    url = _run.url
    _run.url = ""
    if url:
        from gsd_git_notify import webhook

        webhook.post(url, f"{_run.label}: {text}")
    _run.url = url
