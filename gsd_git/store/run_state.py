"""What a run leaves on disk while it works, so that others can pause, stop or resume it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gsd_git.config import Config
from gsd_git.project.site import Site
from gsd_git.storage import read_json, write_json


class Intent(NamedTuple):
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

    @classmethod
    def of(cls, config: Config, *, check: bool, goal: Mapping[str, Any] | None) -> "Intent":
        agent = (config.agent, config.agent_command)
        return cls(check, *agent, config.jobs, config.plan_timeout, config.role_agents, goal=goal)

    def covers(self, folder: str | None, wave: int | None) -> bool:
        last = self.phases.get(folder or "", -1)
        return last is None or (wave or 0) <= last

    def applied_to(self, config: Config) -> Config:
        config = replace(
            config, agent=self.agent, agent_command=self.agent_command, role_agents=self.role_agents
        )
        return replace(config, parallel=True, max_agents=self.jobs, plan_timeout=self.timeout)


class RunState:
    def __init__(self, site: Site) -> None:
        self._stem = site.store.folder / "runs" / site.scope

    def _path(self, kind: str) -> Path:
        return self._stem.with_suffix(f".{kind}")

    @property
    def intent(self) -> Intent | None:
        values = read_json(self._path("intent"))
        return _decode(values) if values else None

    def intend(self, intent: Intent | None) -> None:
        if intent:
            write_json(self._path("intent"), _encode(intent))
        else:
            self._path("intent").unlink(missing_ok=True)

    @property
    def open_run(self) -> str | None:
        """The id of a run that began and has not ended. Without the lock, it was killed."""
        return (read_json(self._path("open")) or {}).get("run")

    def open(self, run: str) -> None:
        write_json(self._path("open"), {"run": run})

    def close(self) -> None:
        for kind in ("open", "pause"):
            self._path(kind).unlink(missing_ok=True)

    def ask_to_pause(self, run: str) -> None:
        write_json(self._path("pause"), {"run": run})

    def is_asked_to_pause(self, run: str) -> bool:
        return read_json(self._path("pause")) == {"run": run}


def _encode(intent: Intent) -> dict[str, Any]:
    return {
        "check": intent.check,
        "agent": intent.agent,
        "agent_command": intent.agent_command,
        "jobs": intent.jobs,
        "timeout": intent.timeout,
        "role_agents": intent.role_agents,
        "phases": intent.phases,
        "goal": intent.goal,
    }


def _decode(values: dict[str, Any]) -> Intent:
    return Intent(
        check=values["check"],
        agent=values["agent"],
        agent_command=values["agent_command"],
        jobs=values["jobs"],
        timeout=values["timeout"],
        role_agents=values["role_agents"],
        phases=values["phases"],
        goal=values["goal"],
    )
