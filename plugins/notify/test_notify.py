"""Against a webhook on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gsd_git_notify
import pytest

from gsd_git.testing import AGENT

BLOCKED = (
    r"""printf -- '---\nstatus: blocked\nreason: <!channel> @everyone\n---\n' >"$GSD_OUTPUT" """
)


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if "silent" in self.path:
            self.server.ended.wait()
            return
        self.send_response(500 if "broken" in self.path else 204)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def run(gsd_project):
    """Runs a wave with one plan that lands, one that is held and one that waits."""
    gsd_project.use_plugin("notify", gsd_git_notify)
    gsd_project.plan("01-01")
    gsd_project.plan("01-02")
    gsd_project.plan("01-03", autonomous=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Webhook) as server:
        server.posts, server.ended = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def run(path):
            gsd_project.run(
                "git", "config", "gsd-notify.url", f"http://127.0.0.1:{server.server_port}{path}"
            )
            gsd_project.env["GSD_NOTIFY_TIMEOUT"] = "0.2" if "silent" in path else "30"
            result = gsd_project.wave(
                f'if [ "$GSD_PLAN_ID" = 01-02 ]; then {BLOCKED}; else {AGENT}; fi', code=1
            )
            assert [plan["outcome"] for plan in result.json["plans"]] == [
                "landed",
                "held",
                "waiting",
            ]
            return server.posts, result.err

        yield run
        server.ended.set()
        server.shutdown()


def test_slack_hears_of_held_waiting_and_finished_work_as_plain_text(run):
    posts, _ = run("/services/token")
    assert [post["text"].removeprefix("project (main): ") for post in posts] == [
        "01-02 is held: its summary says that it is blocked: &lt;!channel&gt; @everyone",
        "01-03 is waiting for you: it has a checkpoint that needs a person",
        "wave has finished: 1 landed, 1 held",
    ]


def test_discord_is_told_to_ping_nobody(run):
    posts, _ = run("/api/webhooks/token")
    assert "01-02 is held" in posts[0]["content"] and posts[0]["allowed_mentions"] == {"parse": []}


@pytest.mark.parametrize(
    "path, cause", [("/broken/token", "HTTP 500"), ("/silent/token", "timed out")]
)
@pytest.mark.slow_after_first
def test_a_failure_is_named_once_without_the_address_and_the_run_goes_on(run, path, cause):
    posts, said = run(path)
    assert len(posts) == 1 and said.count(cause) == 1 and "token" not in said
