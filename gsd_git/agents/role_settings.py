"""Settings that are given role by role."""

from collections.abc import Mapping

from gsd_git.agents.role import Role
from gsd_git.config import Config

# Each profile's place in a role's `tiers`.
_PROFILES = {"quality": 0, "balanced": 1, "adaptive": 1, "budget": 2}


def spellings(role: str) -> list[str]:
    """The keys under which a setting for this role may stand, the most particular first."""
    names = [role]
    if role.endswith("-researcher"):
        names.append("researcher")
    if role == "quick":
        names.append("executor")
    return [spelling for name in names for spelling in (name, f"gsd-{name}")]


def setting_for(role: str, settings: Mapping[str, str]) -> str | None:
    return next((settings[key] for key in spellings(role) if settings.get(key)), None)


def model_for(role: Role, config: Config) -> str | None:
    """A tier, a model's own name, or None to leave the choice to the agent program."""
    profile = _PROFILES.get(config.model_profile)
    tier = None if profile is None else role.tiers[profile]
    chosen = setting_for(role.name, config.model_overrides) or tier
    return None if chosen == "inherit" else chosen
