"""Messages over an agent's stdin and stdout.

The SDK's own transport takes lines of any length, and drops what is no message. That is often
the only sign of what went wrong.
"""

import asyncio
import json
import subprocess
from collections.abc import Callable
from contextlib import suppress

from gsd_git.agents.streams.events import Json

LONGEST_LINE = 50 << 20


class Pipes:
    def __init__(self, on_other_text: Callable[[str], None]) -> None:
        self._on_other_text = on_other_text
        self._reader = asyncio.StreamReader(LONGEST_LINE)
        self.has_overflowed = False

    async def connect(self, process: "subprocess.Popen[bytes]") -> asyncio.ReadTransport:
        """Gives its stdout, to be closed last: an agent may go on writing until it ends."""
        loop = asyncio.get_running_loop()
        protocol = asyncio.StreamReaderProtocol(self._reader)
        stdout, _ = await loop.connect_read_pipe(lambda: protocol, process.stdout)
        self._stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, process.stdin)
        return stdout

    async def send(self, message: Json) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(f"{json.dumps(message)}\n".encode())

    async def receive(self) -> Json | None:
        """None at the end."""
        try:
            while line := (await self._reader.readline()).decode(errors="replace"):
                # Text that lacks its newline must not take a message with it.
                before, brace, rest = line.partition('{"')
                message = _message_in(brace + rest)
                self._on_other_text(before if message else line)
                if message:
                    return message
        except ValueError:
            self.has_overflowed = True
        return None

    async def close(self) -> None:
        if not self._stdin.is_closing():
            self._stdin.abort()


def _message_in(text: str) -> Json | None:
    with suppress(ValueError, RecursionError):
        message: Json = json.loads(text)
        return message if "jsonrpc" in message else None
    return None
