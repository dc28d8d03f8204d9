"""A stand-in for four model APIs, on loopback, that plays back tool calls.

A step is a shell command, `{"tool": arguments}` for a tool of an MCP server, or a Refusal.
"""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

DONE = "All done."
# Of the 100 tokens that each request is said to have.
CACHED = 60


class Refusal(NamedTuple):
    status: int
    error: dict
    headers: dict | None = None


BAD_KEY = Refusal(401, {"type": "authentication_error", "code": 401, "message": "invalid api key"})


def _values(value):
    """Every object and every string within a request."""
    yield value
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    for each in inner:
        yield from _values(each)


def _is_tool_result(value):
    kinds = ("tool_result", "function_call_output")
    return isinstance(value, dict) and (
        "functionResponse" in value or value.get("type") in kinds or value.get("role") == "tool"
    )


def _call(request, step, shell, arguments):
    """The tool's name as this program offers it, any namespace that it is in, and its arguments."""
    if isinstance(step, str):
        return shell, None, arguments
    [(wanted, arguments)] = step.items()
    for group in (value for value in _values(request["tools"]) if isinstance(value, dict)):
        for tool in group.get("tools", [group]):
            if re.search(rf"(?<![a-z]){wanted}$", str(tool.get("name"))):
                return tool["name"], None if tool is group else group["name"], arguments
    # Some programs only list these by name, until one is called.
    listed = re.search(rf"mcp__\w+__{wanted}\b", json.dumps(request))
    return listed[0] if listed else wanted, None, arguments


def _anthropic(request, command, step):
    if command:
        name, _, arguments = _call(request, command, "Bash", {"command": command})
        block = {"type": "tool_use", "id": f"toolu_{step}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
    usage = {"input_tokens": 100 - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": 10}
    message = {"id": f"msg_{step}", "type": "message", "role": "assistant", "content": []}
    yield {
        "type": "message_start",
        "message": {**message, "model": request["model"], "usage": usage},
    }
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    ending = {"stop_reason": "tool_use" if command else "end_turn"}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def _responses(request, command, step):
    item = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": DONE}],
    }
    if command:
        name, namespace, arguments = _call(request, command, "exec_command", {"cmd": command})
        item = {"type": "function_call", "name": name, "call_id": f"call_{step}"}
        item |= {
            "arguments": json.dumps(arguments),
            **({"namespace": namespace} if namespace else {}),
        }
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    usage["input_tokens_details"] = {"cached_tokens": CACHED}
    yield {"type": "response.created", "response": {"id": f"r{step}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"r{step}", "usage": usage}}


def _gemini(request, command, step):
    name, _, arguments = _call(request, command or "", "run_shell_command", {"command": command})
    call = {"functionCall": {"name": name, "args": arguments}}
    content = {"role": "model", "parts": [call if command else {"text": DONE}]}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    usage["cachedContentTokenCount"] = CACHED
    yield {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}


def _chat(request, command, step):
    delta = {"role": "assistant", "content": DONE}
    if command:
        offered = {tool["function"]["name"] for tool in request["tools"]}
        shell = "bash" if "bash" in offered else "run_shell_command"
        name, _, arguments = _call(
            request, command, shell, {"command": command, "description": "step"}
        )
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": f"call_{step}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    chunk = {"id": f"c{step}", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if command else "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    usage["prompt_tokens_details"] = {"cached_tokens": CACHED}
    yield {**chunk, "choices": [ending], "usage": usage}


APIS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "Content": _gemini,
    "/completions": _chat,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.script is None:
            return self._refuse(BAD_KEY)
        conversation = [request.get(key) for key in ("messages", "input", "contents")]
        results = list(filter(_is_tool_result, _values(conversation)))
        prompt = "\n".join(value for value in _values(conversation) if isinstance(value, str))
        commands = self.server.script(prompt) if request.get("tools") else []
        if commands:
            self.server.requests.append(request)
        command = commands[len(results)] if len(results) < len(commands) else None
        if isinstance(command, Refusal):
            return self._refuse(command)
        api = next(api for ending, api in APIS.items() if ending in self.path)
        text = ""
        for event in api(request, command, len(results)):
            text += f"event: {event['type']}\n" if "type" in event else ""
            text += f"data: {json.dumps(event)}\n\n"
        return self._send(200, "text/event-stream", text + "data: [DONE]\n\n" * (api is _chat))

    def _refuse(self, refusal):
        body = json.dumps({"type": "error", "error": refusal.error})
        self._send(refusal.status, "application/json", body, refusal.headers)

    def _send(self, status, kind, text, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted_model(script):
    """`script(prompt)` lists the commands to run. None refuses the key."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.requests = script, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
