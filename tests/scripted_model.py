"""A stand-in for Anthropic's Messages API, on loopback, that plays back tool calls."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _blocks(request):
    for message in request["messages"]:
        content = message["content"]
        yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


def _events(call, number, model):
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "All done."}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    yield "message_start", {"message": {**message, "model": model, "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    ending = {"stop_reason": "tool_use" if call else "end_turn"}
    yield "message_delta", {"delta": ending, "usage": usage}
    yield "message_stop", {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.script is None:
            error = {"type": "authentication_error", "message": "invalid x-api-key"}
            return self._send(
                401, "application/json", json.dumps({"type": "error", "error": error})
            )
        blocks = list(_blocks(request))
        step = sum(block["type"] == "tool_result" for block in blocks)
        prompt = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        calls = self.server.script(prompt) if request.get("tools") else []
        if calls:
            self.server.models.add(request["model"])
        events = _events(calls[step] if step < len(calls) else None, step, request["model"])
        lines = (f"event: {k}\ndata: {json.dumps({'type': k, **v})}\n\n" for k, v in events)
        return self._send(200, "text/event-stream", "".join(lines))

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
    """`script(prompt)` lists the (tool, input) calls to make. None refuses the key."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.models = script, set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
