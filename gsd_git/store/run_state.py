"""What a run leaves on disk while it works, so that others can pause, stop or resume it."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gsd_git.config import Config
from gsd_git.storage import digest, read_json, write_json
from gsd_git.wording import clock


class WorkspaceRequest(NamedTuple):
    """Every member that a workspace command works in has it."""

    # From `--check`.
    check: str | None = None


class RunRequest(NamedTuple):
    """What was asked for. It stays until that has been done."""

    check: bool
    agent: str | None
    agent_command: str | None
    jobs: int
    timeout: float
    role_agents: Mapping[str, str]
    # For `wave`: each phase's folder, with the last wave to run, or None for all of them.
    phases: Mapping[str, int | None] = {}
    # For a command of the loop that takes several steps: how far it goes.
    goal: Mapping[str, Any] | None = None
    review: bool = False
    review_roadmap: bool | None = None
    acp_command: str | None = None
    workspace: WorkspaceRequest | None = None

    @classmethod
    def of(cls, config: Config, *, check: bool, goal: Mapping[str, Any] | None) -> "RunRequest":
        agent = (config.agent, config.agent_command)
        request = cls(check, *agent, config.jobs, config.plan_timeout, config.role_agents)
        return request._replace(
            goal=goal,
            review=config.review,
            review_roadmap=config.review_roadmap,
            acp_command=config.acp_command,
        )

    def covers(self, folder: str | None, wave: int | None) -> bool:
        last = self.phases.get(folder or "", -1)
        return last is None or (wave or 0) <= last

    def applied_to(self, config: Config) -> Config:
        config = replace(
            config,
            agent=self.agent,
            agent_command=self.agent_command,
            acp_command=self.acp_command,
            role_agents=self.role_agents,
        )
        config = replace(
            config, review=self.review or config.review, review_roadmap=self.review_roadmap
        )
        return replace(config, parallel=True, max_agents=self.jobs, plan_timeout=self.timeout)


class ProviderWait(NamedTuple):
    # As in "a rate limit".
    outage: str
    error: str
    # In seconds since 1970.
    until: float

    def __str__(self) -> str:
        left = max(0, self.until - time.time())
        end = time.strftime("%H:%M" if left < 86_400 else "%F %H:%M", time.localtime(self.until))
        return f"Waiting out {self.outage}: {clock(left + 0.5)} to go, until {end}. {self.error}"


class RunState:
    def __init__(self, stem: Path) -> None:
        self._stem = stem

    def _path(self, kind: str) -> Path:
        return self._stem.with_suffix(f".{kind}")

    @property
    def run_request(self) -> RunRequest | None:
        values = read_json(self._path("intent"))
        return _decode(values) if values else None

    def set_run_request(self, run_request: RunRequest | None) -> None:
        if run_request:
            write_json(self._path("intent"), _encode(run_request))
        else:
            self._path("intent").unlink(missing_ok=True)

    @property
    def open_run(self) -> str | None:
        """The id of a run that began and has not ended. Without the lock, it was killed."""
        return (read_json(self._path("open")) or {}).get("run")

    def open(self, run: str) -> None:
        write_json(self._path("open"), {"run": run})

    @property
    def provider_wait(self) -> ProviderWait | None:
        wait = (read_json(self._path("open")) or {}).get("wait")
        return ProviderWait(*wait) if wait else None

    def set_provider_wait(self, wait: ProviderWait | None) -> None:
        write_json(self._path("open"), {"run": self.open_run, "wait": wait})

    def close(self) -> None:
        for kind in ("open", "pause"):
            self._path(kind).unlink(missing_ok=True)

    @property
    def is_any_unfinished(self) -> bool:
        """Whether any run is, whatever its planning root and target."""
        return any(self._stem.parent.glob("*"))

    def move_to(self, other: "RunState") -> None:
        for kind in ("intent", "open"):
            if self._path(kind).exists() and not other._path(kind).exists():
                self._path(kind).replace(other._path(kind))

    def ask_to_pause(self, run: str) -> None:
        write_json(self._path("pause"), {"run": run})

    def is_asked_to_pause(self, run: str) -> bool:
        return read_json(self._path("pause")) == {"run": run}


class JobRequests:
    """How each unfinished job was started here, so that `resume` can go on with it.

    These outlive a run, since a job may wait for approval while other runs come and go.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, job_folder: str) -> Path:
        return self._folder / f"{digest(job_folder)}.json"

    def all(self) -> list[RunRequest]:
        found = map(read_json, sorted(self._folder.glob("*.json")))
        return [_decode(values) for values in found if values]

    def keep(self, job_folder: str, request: RunRequest) -> None:
        write_json(self._path(job_folder), _encode(request))

    def forget(self, job_folder: str) -> None:
        self._path(job_folder).unlink(missing_ok=True)


def _encode(run_request: RunRequest) -> dict[str, Any]:
    return {
        "check": run_request.check,
        "agent": run_request.agent,
        "agent_command": run_request.agent_command,
        "acp_command": run_request.acp_command,
        "jobs": run_request.jobs,
        "timeout": run_request.timeout,
        "role_agents": run_request.role_agents,
        "phases": run_request.phases,
        "goal": run_request.goal,
        "review": run_request.review,
        "review_roadmap": run_request.review_roadmap,
        "workspace": run_request.workspace and {"check": run_request.workspace.check},
    }


def _decode(values: dict[str, Any]) -> RunRequest:
    return RunRequest(
        check=values["check"],
        agent=values["agent"],
        agent_command=values["agent_command"],
        acp_command=values.get("acp_command"),
        jobs=values["jobs"],
        timeout=values["timeout"],
        role_agents=values["role_agents"],
        phases=values["phases"],
        goal=values["goal"],
        review=values.get("review", False),
        review_roadmap=values.get("review_roadmap"),
        workspace=WorkspaceRequest(asked["check"]) if (asked := values.get("workspace")) else None,
    )
