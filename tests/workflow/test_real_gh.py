"""The GitHub plugin with the real `gh`, against a stand-in API. `make test-gh` runs this."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gsd_git_github
import pytest
from loopback import only_loopback  # noqa: F401

from gsd_git.testing import gsd_project  # noqa: F401

pytestmark = pytest.mark.gh
URL = "http://github.localhost/shop/till"
REPOSITORY = {
    "id": "R1",
    "name": "till",
    "owner": {"login": "shop"},
    "viewerPermission": "WRITE",
    "defaultBranchRef": {"name": "main"},
}


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"title": "Sell tea"})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "createPullRequest" in request["query"]:
            self.server.opened.append(request["variables"]["input"])
            data = {"createPullRequest": {"pullRequest": {"id": "P1", "url": f"{URL}/pull/3"}}}
        elif "updatePullRequest" in request["query"]:
            self.server.opened[0]["body"] = request["variables"]["input"]["body"]
            data = {"updatePullRequest": {}}
        elif "pullRequest(" in request["query"]:
            found = {"id": "P1", "number": 3, "body": self.server.opened[0]["body"]}
            is_whole = "body" in request["query"]
            data = {"repository": {"pullRequest": found if is_whole else {}}}
        elif "pullRequests" in request["query"]:
            found = {
                "url": f"{URL}/pull/3",
                "state": "OPEN",
                "baseRefName": "main",
                "headRefName": "gsd/ship-01",
            }
            data = {"repository": {"pullRequests": {"nodes": [found] * len(self.server.opened)}}}
        else:
            data = {"repository": REPOSITORY}
        self.answer({"data": data})

    def answer(self, body):
        if self.server.status is None:
            self.server.ended.wait()
            return
        self.send_response(self.server.status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def test_it_opens_one_pull_request_and_names_errors_and_time_outs(gsd_project):  # noqa: F811
    project, remote = gsd_project, str(gsd_project.path.parent / "remote.git")
    project.use_plugin("github", gsd_git_github)
    os.symlink(Path(__file__).parents[2] / ".tools/gh/bin/gh", project.bin / "gh")
    project.run("sh", "-c", f"git init -q --bare {remote}; git remote add origin {URL}")
    project.run("sh", "-c", f"git config url.{remote}.pushInsteadOf {URL}; git push -q origin main")
    project.plan("01-01", ticket="#12")
    project.wave()
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        server.opened, server.status, server.ended = [], 200, threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project.env |= {"GH_HOST": "github.localhost", "GH_TOKEN": "dummy"}
        project.env["HTTP_PROXY"] = f"http://127.0.0.1:{server.server_port}"

        for _ in range(2):
            assert project.gsd("ship", "--open", "--draft").out == f"{URL}/pull/3\n"

        [opened] = server.opened
        assert opened["draft"] and "- shop/till#12 Sell tea" in opened["body"]
        forge, address = "gsd_git_github.GitHub()", f"{URL!r}, '{URL}/pull/3'"
        edit = f"{forge}.write_body({address}, {forge}.read_body({address}) + ' More.')"
        before = opened["body"].strip()
        project.run(sys.executable, "-c", f"import gsd_git_github; {edit}")
        assert opened["body"] == f"{before} More."
        server.status = 502
        assert "502" in project.gsd("ship", "--open", "--draft", code=1).err
        server.status, project.env["GSD_GITHUB_TIMEOUT"] = None, "1"
        assert "did not answer" in project.gsd("ship", "--open", "--draft", code=1).err
        server.ended.set()
        server.shutdown()
