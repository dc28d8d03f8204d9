"""What a run leaves on disk while it works, so that others can pause, stop or resume it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from gsd_git.config import Config
from gsd_git.storage import read_json, write_json
from gsd_git.waves.site import Site


@dataclass(frozen=True)
class Intent:
    """What was asked for. It stays until that has been done."""

    check: bool
    agent: str | None
    agent_command: str | None
    jobs: int
    timeout: float
    # For `wave`: the phase's folder, and the last wave to run, or None for all of them.
    phase: str | None = None
    last_wave: int | None = None
    role_agents: Mapping[str, str] = field(default_factory=dict)
    is_auto: bool = False

    @classmethod
    def of(cls, config: Config, *, check: bool, is_auto: bool) -> "Intent":
        return cls(
            check,
            config.agent,
            config.agent_command,
            config.jobs,
            config.plan_timeout,
            None,
            None,
            config.role_agents,
            is_auto,
        )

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
        return Intent(**values) if values else None

    def intend(self, intent: Intent | None) -> None:
        if intent:
            write_json(self._path("intent"), asdict(intent))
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
