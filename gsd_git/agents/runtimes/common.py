"""Options that several agent programs take."""

from gsd_git.agents.role import TIERS
from gsd_git.agents.runtime import Launch


def own_model(launch: Launch) -> list[str]:
    """The profiles' tiers are Claude's, so others get only a model that was named outright."""
    return [f"--model={launch.model}"] if launch.model and launch.model not in TIERS else []


def mcp_option(launch: Launch) -> list[str]:
    return [f"--mcp-config={launch.mcp_file()}"] if launch.mcp.servers else []


def opening_words(launch: Launch) -> str:
    """An interactive agent keeps its stdin for the person, so its prompt is a file."""
    return f"Read {launch.prompt} and do what it says."
