"""The project's MCP servers: reading them, checking them, and handing them to agents."""
