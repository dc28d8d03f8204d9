"""The MCP servers that a project declares in `.mcp.json`."""

from pathlib import Path

FILE = ".mcp.json"


def server_file(top: Path, project_dir: str) -> Path:
    """In the checkout, where an ignored file is too, and where no agent has changed it."""
    own = top / project_dir / FILE
    return own if own.exists() else top / FILE
