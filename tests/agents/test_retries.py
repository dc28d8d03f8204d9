"""Noticing that a program only waits for its provider."""

import json
from types import SimpleNamespace

import pytest
from scripted_roles import fake_claude

from gsd_git.agents import retries
from gsd_git.agents.runtimes.claude import Claude
from gsd_git.agents.runtimes.codex import Codex
from gsd_git.agents.runtimes.gemini import Gemini
from gsd_git.agents.runtimes.opencode import OpenCode
from gsd_git.agents.runtimes.qwen import Qwen

REQUEST = "timestamp=2030 level=INFO run=1 message=stream providerID=p small=false agent=build"
WAITING = "[qwen-code] Waiting for API capacity... attempt 1, retry in {}s"
NO_NETWORK = '{"type": "error", "message": "Reconnecting... waiting for network"}'


def stream_error(error, small="false"):
    start = 'timestamp=2030 level=ERROR run=1 message="stream error" providerID=p'
    return f'{start} small={small} agent=build mode=primary error.error="AI_APICallError: {error}"'


def api_retry(seconds):
    event = {"type": "system", "subtype": "api_retry", "error_status": 429}
    return json.dumps({**event, "retry_delay_ms": seconds * 1000})


def echoed(text):
    return json.dumps({"type": "tool_use", "part": {"state": {"output": f"\n{text}\n"}}})


@pytest.mark.parametrize(
    ("runtime", "story", "is_ended"),
    [
        (OpenCode, [stream_error("Slow down"), 60], False),
        (OpenCode, [stream_error("Slow down"), 80], True),
        (OpenCode, [stream_error("Slow down"), 30, REQUEST, 900], False),
        (OpenCode, [stream_error("Slow down", small="true"), 900], False),
        (OpenCode, [stream_error("Please check your plan and billing details.")], True),
        (OpenCode, [echoed(stream_error("Slow down")), 900], False),
        (Qwen, [WAITING.format(30), 30], False),
        (Qwen, [WAITING.format(7170)], True),
        (Qwen, [WAITING.format(30), 200, '{"type": "system"}', WAITING.format(60)], True),
        (Qwen, [WAITING.format(30), 200, '{"type": "assistant"}', WAITING.format(60)], False),
        (Qwen, ["Retrying in 60s (attempt 1/10): [API Error: 429 insufficient_quota]"], True),
        (Claude, [api_retry(30), 30, api_retry(30), 30], False),
        (Claude, [api_retry(3600)], True),
        (Claude, [api_retry(1), "x" * 100_000, 900], False),
        (Codex, [NO_NETWORK, 200, NO_NETWORK, 60], True),
        (Codex, [NO_NETWORK, 200, '{"type": "item.started"}', 900], False),
        (Gemini, ["Attempt 1 failed with status 429. Check your plan and billing", 30], False),
        (Gemini, ["Attempt 1 failed with status 429. Retrying with backoff...", 300], True),
    ],
)
def test_only_a_long_wait_is_ended(tmp_path, monkeypatch, runtime, story, is_ended):
    """The story is the lines that it prints, and the seconds that pass between them."""
    log, now = tmp_path / "log", 1e9
    log.touch()
    monkeypatch.setattr(retries, "time", SimpleNamespace(time=lambda: now))
    watched = retries.Retries(log, runtime.patience, runtime().retrying_after)
    for each in story:
        now += each if isinstance(each, int) else 1
        with log.open("a") as file:
            file.write(f"{each}\n" * isinstance(each, str))
        watched.are_in_vain()
    assert watched.are_in_vain() == is_ended


def test_opencodes_log_is_not_shown():
    assert OpenCode().describe(REQUEST) is None


def test_an_agent_that_sleeps_through_a_limit_has_met_one(project):
    project.plans("01-01")
    env = fake_claude(project, f"echo '{api_retry(3600)}'; exec sleep 60")
    held = project.gsd("wave", "--agent", "claude", "--json", env=env, code=1).plans["01-01"]
    assert "a rate limit: the API answered with status 429; retrying in 3600 s" in held["reason"]
