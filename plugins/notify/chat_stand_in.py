"""Slack's and Discord's web APIs on loopback, as their references describe them."""

import html
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "the-bots-own-token"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.serve(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        assert self.headers["Content-Type"].startswith("application/json")
        self.serve(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def serve(self, values):
        chat, path = self.server, urlsplit(self.path).path
        chat.calls.append((self.command, path))
        if path == "/webhook":
            chat.webhook_posts.append(values["text"])
            answer = 200, {}, "ok"
        elif chat.faults:
            answer = chat.faults.pop(0)
        else:
            status, body = chat.answer(self.command, path, self.headers, values)
            answer = status, chat.headers, body
        if answer is None:  # The connection drops.
            return
        status, headers, body = answer
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


class Chat(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.messages = []
        # The bot's own: the message's id, its text, and the id of the one that it replies to.
        self.posts = []
        self.webhook_posts = []
        self.calls = []
        # What the next calls get in place of their answers: status, headers and body.
        self.faults = []
        self.headers = {}
        self.on_post = lambda id, text: None

    @property
    def settings(self):
        return {
            "GSD_NOTIFY_API": f"{self.address}/api",
            "GSD_NOTIFY_TOKEN": TOKEN,
            "GSD_NOTIFY_CHANNEL": self.channel,
            "GSD_NOTIFY_USERS": f"{self.ann}, {self.bob}",
        }

    def posted(self, id, text, reply_to):
        self.posts.append((id, text, reply_to))
        self.on_post(id, text)


class Slack(Chat):
    channel, bot = "C0123ABCDE", "U0BOT00000"
    ann, bob, stranger = "U0ANN00000", "W0BOB00000", "U0EVE00000"
    # It may give fewer messages than were asked for.
    page = 15

    def say(self, user, text, to=None, **more):
        """`text` is as Slack stores it."""
        ts = f"1700000000.{len(self.messages) + 1:06}"
        thread = {"thread_ts": to, "parent_user_id": self.bot} if to else {}
        self.messages.append({"ts": ts, "user": user, "text": text, **thread, **more})
        return ts

    def say_by_program(self, user, text, to):
        self.say(user, text, to, bot_id="B01", app_id="A01")
        self.say(user, text, to, bot_id="B02", subtype="bot_message")

    def limit(self, seconds):
        return 429, {"Retry-After": str(seconds)}, {"ok": False, "error": "ratelimited"}

    def answer(self, method, path, headers, values):
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 200, {"ok": False, "error": "invalid_auth"}
        if values["channel"] != self.channel:
            return 200, {"ok": False, "error": "channel_not_found"}
        methods = {"/api/chat.postMessage": self.post, "/api/conversations.replies": self.replies}
        return 200, methods[path](values)

    def post(self, values):
        text, to = values["text"], values.get("thread_ts")
        # Only what stands between angle brackets pings, unless Slack is asked to look for names.
        assert "<" not in text and values["parse"] == "none" and not values.get("link_names")
        assert len(text) <= 4000 and not values["unfurl_links"] and not values["unfurl_media"]
        ts = self.say(self.bot, text, to, bot_id="B00")
        self.posted(ts, html.unescape(text), to)
        return {"ok": True, "channel": self.channel, "ts": ts}

    def replies(self, values):
        parent = [each for each in self.messages if each["ts"] == values["ts"]]
        if not parent:
            return {"ok": False, "error": "thread_not_found"}
        thread = [each for each in self.messages if each.get("thread_ts") == values["ts"]]
        thread = [each for each in thread if each["ts"] > values.get("oldest", "0")]
        start = int(values.get("cursor", 0))
        end = start + min(self.page, int(values["limit"]))
        answer = {"ok": True, "messages": parent + thread[start:end], "has_more": end < len(thread)}
        if answer["has_more"]:
            answer["response_metadata"] = {"next_cursor": str(end)}
        return answer


class Discord(Chat):
    channel, bot = "900000000000000001", "800000000000000000"
    ann, bob, stranger = "800000000000000001", "800000000000000002", "800000000000000003"
    has_content_intent = True

    def say(self, user, text, to=None, **more):
        id = str(10**18 + len(self.messages))
        message = {"id": id, "type": 0, "author": {"id": user}, "content": text, "mentions": []}
        if to:
            parent = next((each for each in self.messages if each["id"] == to), None)
            reference = {"type": 0, "message_id": to, "channel_id": self.channel}
            message |= {"type": 19, "message_reference": reference, "referenced_message": parent}
        self.messages.append(message | more)
        return id

    def say_by_program(self, user, text, to):
        self.say(user, text, to, author={"id": user, "bot": True})
        self.say(user, text, to, webhook_id=user)

    def limit(self, seconds):
        body = {"message": "You are being rate limited.", "retry_after": seconds, "global": False}
        return 429, {"Retry-After": str(seconds)}, body

    def answer(self, method, path, headers, values):
        assert headers["User-Agent"].startswith("DiscordBot (")
        if headers["Authorization"] != f"Bot {TOKEN}":
            return 401, {"message": "401: Unauthorized", "code": 0}
        if path != f"/api/channels/{self.channel}/messages":
            return 404, {"message": "Unknown Channel", "code": 10003}
        return self.create(values) if method == "POST" else self.history(values)

    def create(self, values):
        text, to = values["content"], values.get("message_reference", {}).get("message_id")
        if len(text) > 2000:
            return 400, {"message": "Invalid Form Body", "code": 50035}
        assert values["allowed_mentions"] == {"parse": []} and text.count("```") == 2
        id = self.say(self.bot, text, to, author={"id": self.bot, "bot": True})
        self.posted(id, text.strip("`\n"), to)
        return 200, {"id": id}

    def history(self, values):
        """The messages that come next after the one named, newest first."""
        assert 1 <= int(values["limit"]) <= 100
        later = [each for each in self.messages if int(each["id"]) > int(values["after"])]
        return 200, [self.as_shown(each) for each in reversed(later[: int(values["limit"])])]

    def as_shown(self, message):
        people = [each["id"] for each in (message["author"], *message["mentions"])]
        can_read = self.has_content_intent or self.bot in people
        return message if can_read else message | {"content": ""}
