"""The MCP servers that a project declares in `.mcp.json`."""

from pathlib import Path

FILE = ".mcp.json"


def server_file(top: Path, project_dir: str) -> Path:
    """The checkout's file: it is there even if git ignores it, and no agent has changed it."""
    own = top / project_dir / FILE
    return own if own.exists() else top / FILE
