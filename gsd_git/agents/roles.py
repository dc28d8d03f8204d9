"""Roles are data: a prompt, the paths that it may write, and a model for each profile."""

from collections.abc import Mapping
from dataclasses import dataclass

from gsd_git.config import Config


@dataclass(frozen=True)
class Role:
    # Also names the prompt, `prompts/<name>.md`.
    name: str
    # Globs. A role may always write its own output, and never any other owned path.
    writes: tuple[str, ...]
    models: Mapping[str, str]

    def model(self, config: Config) -> str | None:
        """None leaves the choice to the agent program."""
        overrides = config.model_overrides
        chosen = overrides.get(self.name) or overrides.get(f"gsd-{self.name}")
        chosen = chosen or self.models.get(config.model_profile.lower())
        return None if chosen == "inherit" else chosen


EXECUTOR = Role(
    "executor",
    writes=("*",),
    models={"quality": "opus", "balanced": "sonnet", "adaptive": "sonnet", "budget": "sonnet"},
)
ROLES = {role.name: role for role in (EXECUTOR,)}
