"""Real MCP servers to test against: on stdio when run as a script, or on loopback HTTP."""

import os
import socket
import sys
import threading
from contextlib import contextmanager

from harness import wait_until

SECRET = "s3cr3t-0f-th3-t3st"


def stdio_entry():
    return {"command": sys.executable, "args": [__file__], "env": {"TOKEN": "${API_TOKEN}"}}


def _server(tool):
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("test", log_level="CRITICAL")
    server.tool()(tool)
    return server


def token_is_right() -> str:
    """Says whether the token arrived."""
    return "the token is right" if os.environ["TOKEN"] == SECRET else "it is wrong"


def ping() -> str:
    """Answers."""
    return "pong"


@contextmanager
def http_server(sse=False):
    import uvicorn
    from starlette.responses import Response

    inner = _server(ping).sse_app() if sse else _server(ping).streamable_http_app()

    async def app(scope, receive, send):
        is_allowed = (b"authorization", f"Bearer {SECRET}".encode()) in scope.get("headers", ())
        handler = inner if is_allowed or scope["type"] != "http" else Response(status_code=401)
        await handler(scope, receive, send)

    config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1, ws="none")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/{'sse' if sse else 'mcp'}"
        finally:
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    _server(token_is_right).run()
