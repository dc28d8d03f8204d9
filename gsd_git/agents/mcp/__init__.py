"""Handing the project's MCP servers to agents, and trying them out."""
