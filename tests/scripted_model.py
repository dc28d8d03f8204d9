"""A stand-in for four model APIs, on loopback, that plays back shell commands as tool calls."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DONE = "All done."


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


def _anthropic(request, command, step):
    if command:
        block = {"type": "tool_use", "id": f"toolu_{step}", "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
    usage = {"input_tokens": 100, "output_tokens": 10}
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
        item = {"type": "function_call", "name": "exec_command", "call_id": f"call_{step}"}
        item["arguments"] = json.dumps({"cmd": command})
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.created", "response": {"id": f"r{step}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"r{step}", "usage": usage}}


def _gemini(request, command, step):
    call = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    content = {"role": "model", "parts": [call if command else {"text": DONE}]}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}


def _chat(request, command, step):
    delta = {"role": "assistant", "content": DONE}
    if command:
        offered = {tool["function"]["name"] for tool in request["tools"]}
        name = "bash" if "bash" in offered else "run_shell_command"
        function = {
            "name": name,
            "arguments": json.dumps({"command": command, "description": "step"}),
        }
        call = {"index": 0, "id": f"call_{step}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    chunk = {"id": f"c{step}", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if command else "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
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
            error = {"type": "authentication_error", "code": 401, "message": "invalid api key"}
            return self._send(
                401, "application/json", json.dumps({"type": "error", "error": error})
            )
        conversation = [request.get(key) for key in ("messages", "input", "contents")]
        results = list(filter(_is_tool_result, _values(conversation)))
        prompt = "\n".join(value for value in _values(conversation) if isinstance(value, str))
        commands = self.server.script(prompt) if request.get("tools") else []
        if commands:
            self.server.requests.append(request)
        command = commands[len(results)] if len(results) < len(commands) else None
        api = next(api for ending, api in APIS.items() if ending in self.path)
        text = ""
        for event in api(request, command, len(results)):
            text += f"event: {event['type']}\n" if "type" in event else ""
            text += f"data: {json.dumps(event)}\n\n"
        return self._send(200, "text/event-stream", text + "data: [DONE]\n\n" * (api is _chat))

    def _send(self, status, kind, text):
        self.send_response(status)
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
