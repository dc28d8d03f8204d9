"""An ACP agent that plays back steps. Its argument is a file of JSON: the steps of each turn.

It writes every message that it gets to a file beside that one.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind}
    for kind in ("allow_always", "allow_once", "reject_always", "reject_once")
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    if not (line := sys.stdin.readline()):
        sys.exit()
    with open(f"{sys.argv[1]}.heard", "a") as heard:
        heard.write(line)
    return json.loads(line)


def update(kind, /, **values):
    send(
        method="session/update",
        params={"sessionId": "s", "update": {"sessionUpdate": kind, **values}},
    )


def run(command, options=OPTIONS):
    call = {"toolCallId": command}
    update("tool_call", **call, title="Shell", kind="execute", rawInput={"command": command})
    send(
        id="ask",
        method="session/request_permission",
        params={"sessionId": "s", "toolCall": call, "options": options},
    )
    is_allowed = receive()["result"]["outcome"].get("optionId") == "allow_once"
    if is_allowed:
        subprocess.run(command, shell=True, check=True, stdout=sys.stderr)
    update("tool_call_update", **call, status="completed" if is_allowed else "failed")


def turn(steps):
    for kind, value in steps:
        if kind.startswith("run"):
            run(value, OPTIONS[::2] if kind == "run always" else OPTIONS)
        elif kind.startswith("fs/"):
            send(id="file", method=kind, params={"sessionId": "s", **value})
            receive()
        elif kind == "say":
            update("agent_message_chunk", content={"type": "text", "text": value})
        elif kind == "update":
            update(value.pop("kind"), **value)
        elif kind == "do":  # Without asking, and with our stdout.
            subprocess.run(value, shell=True, check=True)
        elif kind == "exit":
            os._exit(value)
        elif kind == "sleep":
            time.sleep(value)
        elif kind == "await":
            assert receive()["method"] == value
        else:
            return {kind: value}
    return {"result": {"stopReason": "end_turn"}}


def main():
    script = json.loads(Path(sys.argv[1]).read_text())
    usual = {"initialize": {"protocolVersion": 1}, "session/new": {"sessionId": "s"}}
    while message := receive():
        method = message.get("method")
        if method == "session/prompt":
            send(id=message["id"], **turn(script["turns"].pop(0)))
        elif "id" in message:
            send(id=message["id"], **script.get(method, {"result": usual.get(method, {})}))


main()
