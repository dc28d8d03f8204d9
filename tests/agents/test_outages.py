"""Telling a provider's failure from a plan's, in the words that the real programs use."""

import json
import time
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.agents.outages import BAD_KEY, LIMIT, NO_CREDIT, PROVIDER_DOWN
from gsd_git.agents.resets import stated_reset
from gsd_git.agents.runtimes.claude import Claude
from gsd_git.agents.runtimes.codex import Codex
from gsd_git.agents.runtimes.gemini import Gemini
from gsd_git.agents.runtimes.opencode import OpenCode
from gsd_git.agents.runtimes.qwen import Qwen

EXCEEDED = "You exceeded your current quota, please check your plan and billing details."
ALARMING = "429 Too Many Requests: rate limit, quota, 401 Unauthorized"


def report(runtime, *events):
    return runtime.report(each if isinstance(each, str) else json.dumps(each) for each in events)


def claude(said, status=None, *before, **more):
    result = {"type": "result", "subtype": "success", "is_error": True, "result": said}
    return report(Claude(), *before, {**result, "api_error_status": status, **more})


def codex(message):
    return report(Codex(), {"type": "turn.failed", "error": {"message": message}})


def gemini(message, status=None):
    advice = (
        "\nPlease wait and try again later. To increase your limits, request a quota increase "
        "through AI Studio, or switch to another /auth method"
    )
    error = {"message": f"[API Error: {message}]" + advice * (status == 429)}
    retried = ("Attempt 1 failed with status 503. Retrying with backoff...", "  status: 503", "}")
    printed = ("Error when talking to Gemini API Full report available at:", f"  status: {status}")
    result = {"type": "result", "status": "error", "error": error}
    return report(Gemini(), *retried, *printed, result)


def opencode(message, status=None, **data):
    data |= {"message": message, **({"statusCode": status} if status else {})}
    return report(OpenCode(), {"type": "error", "error": {"name": "APIError", "data": data}})


def qwen(message):
    result = {"type": "result", "subtype": "error_during_execution", "is_error": True}
    return report(Qwen(), {**result, "error": {"message": message}})


def limit_event(**info):
    return {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", **info}}


REPORTS = {
    LIMIT: [
        claude("API Error: Request rejected (429) · Slow down", 429),
        claude("You've hit your 5-hour limit · resets 7:24am (UTC)"),
        claude("You're out of usage credits · resets 3am", 429),
        claude("API Error: 400 You have reached your specified API usage limits.", 400),
        claude("No " * 400, 429),
        report(Claude(), limit_event()),
        codex("exceeded retry limit, last status: 429 Too Many Requests"),
        codex("You’ve hit your usage limit. Purchase more credits or try again at 7:24 AM."),
        gemini("Slow down", 429),
        gemini(EXCEEDED, 429),
        opencode("Slow down", 429),
        qwen("Quota exhausted: It will reset at 07-27 09:25:00 UTC. (cause: insufficient_quota)"),
        report(Qwen(), {"type": "result", "is_error": False, "result": "[API Error: 429 Slow]"}),
    ],
    PROVIDER_DOWN: [
        claude("API Error: 529 Overloaded. This is a server-side issue", 529),
        claude("API Error: 503 The authentication service is down", 503),
        codex("unexpected status 529 <unknown status code>: Busy, url: http://127.0.0.1:41115/v1"),
        codex("We’re currently experiencing high demand, which may cause temporary errors."),
        gemini("Busy", 529),
        gemini("exception TypeError: fetch failed sending request"),
        opencode("Busy", 529),
        opencode("Cannot connect to API: ECONNREFUSED: Unable to connect."),
        qwen("[API Error: 529 Busy]"),
        qwen("[API Error: Connection error. (cause: connect ECONNREFUSED 127.0.0.1:52337)]"),
    ],
    NO_CREDIT: [
        claude("Credit balance is too low", 400),
        claude("API Error: 402 Nope", 402),
        claude("You've hit your monthly spend limit", 429),
        codex("Quota exceeded. Check your plan and billing details."),
        codex("unexpected status 402 Payment Required: Nope"),
        codex("You hit your spend cap set in your workspace."),
        gemini("Your prepayment credits are depleted.", 429),
        gemini("Nope", 402),
        opencode(EXCEEDED, 429),
        opencode("Nope", 402),
        qwen(f"[API Error: 429 {EXCEEDED}]"),
        qwen("[API Error: 402 Nope]"),
    ],
    BAD_KEY: [
        claude("Failed to authenticate. API Error: 401 Nope", 401),
        claude("Not logged in · Please run /login"),
        codex("unexpected status 401 Unauthorized: Nope"),
        gemini("API key not valid. Please pass a valid API key.", 400),
        gemini("This API requires a quota project", 403),
        opencode("Nope", 401),
        qwen("[API Error: 401 Nope]"),
    ],
    None: [
        claude("Prompt is too long", 400),
        claude("There's an issue with the selected model (rate-limit).", 404),
        claude("API Error: 400 tools.3.name: check_quota is not unique", 400),
        claude(ALARMING, subtype="error_max_turns"),
        claude(None, subtype="error_max_turns", errors=["Reached maximum number of turns (429)"]),
        claude(None, errors=["TypeError: x is undefined at run (cli.js:429:401)"]),
        claude(None, errors=["MCP server tickets: 401 Unauthorized"]),
        claude(ALARMING, is_error=False),
        claude("API Error: 429 is handled now.", is_error=False),
        claude("Done", None, limit_event(isUsingOverage=True), is_error=False),
        codex("Codex ran out of room in the model's context window."),
        codex("unexpected status 404 Not Found: The model `quota` does not exist"),
        codex("stream disconnected before completion: Incomplete response returned"),
        report(Codex(), {"type": "error", "message": f"Reconnecting... 1/5 ({ALARMING})"}),
        report(Codex(), {"type": "item.completed", "item": {"text": ALARMING, "exit_code": 1}}),
        gemini("The model `mock` does not exist or you do not have access to it."),
        gemini("The input token count (429) exceeds the maximum allowed (401).", 400),
        report(Gemini(), {"type": "tool_result", "error": {"message": ALARMING}}),
        opencode("Request too large for gpt on tokens per min: Limit 30000, Requested 40000", 429),
        report(OpenCode(), {"type": "text", "part": {"text": ALARMING}}),
        qwen("[API Error: 400 This model's maximum context length is 401 tokens.]"),
        qwen("Reached max session turns for this session."),
    ],
}


@pytest.mark.parametrize("outage", REPORTS, ids=lambda outage: outage and outage.name)
def test_each_programs_error_is_of_its_kind(outage):
    name = outage.name if outage else None
    assert [(each.error, each.outage) for each in REPORTS[outage] if each.outage != name] == []


@pytest.fixture
def in_tokyo(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


def at(moment):
    return datetime.fromisoformat(moment).timestamp()


@pytest.mark.parametrize(
    ("error", "reset"),
    [
        ("You've hit your 5-hour limit · resets 7:24am (UTC)", "2030-12-31T07:24:59Z"),
        ("You've hit your limit · resets 3am (America/New_York)", "2030-12-31T08:00:59Z"),
        ("5-hour limit reached ∙ resets 12am", "2031-01-01T00:00:59+09"),
        ("resets 9:50pm (UTC)", "2030-12-30T21:50:59Z"),
        ("You've hit your weekly limit · resets Jan 2, 12pm (UTC)", "2031-01-02T12:00:59Z"),
        ("resets Jan 2 at 3:30pm (Europe/Paris)", "2031-01-02T14:30:59Z"),
        ("Claude AI usage limit reached|1924992000", "2031-01-01T00:00:00Z"),
        ("You will regain access on 2031-01-01 at 00:00 UTC.", "2031-01-01T00:00:59Z"),
        ("or try again at 7:24 PM.", "2030-12-31T19:24:59+09"),
        ("or try again at Jan 2nd, 2031 7:24 AM.", "2031-01-02T07:24:59+09"),
        ("Try again in 1 day, 2 hours and 3 minutes.", "2031-01-01T00:03:00Z"),
        ("Please try again in 500ms.", "2030-12-30T22:00:00.5Z"),
        ("Your quota will reset after 2h3m4s.", "2030-12-31T00:03:04Z"),
        ("Slow down Suggested retry after 7200s.]", "2030-12-31T00:00:00Z"),
        ("Please retry in 34.5s.", "2030-12-30T22:00:34.5Z"),
        ("The quota will reset at 01-03 09:25:00 UTC.", "2031-01-03T09:25:00Z"),
        ("It will reset at 2031-01-03T09:25:00+08:00", "2031-01-03T01:25:00Z"),
        ("Try again later, or try again in a moment.", None),
        ("connection reset 3 times", None),
        ("resets Feb 31, 3am", None),
        ("resets 3am (No/Where)", None),
    ],
)
def test_a_stated_reset_is_read(in_tokyo, error, reset):
    assert stated_reset(error, at("2030-12-30T22:00:00Z")) == (reset and at(reset))


@given(st.lists(st.sampled_from([" in", " at", "99", "pm", "Jan", "a/b", *" 07:-h,Z+"])))
def test_no_words_break_the_reading_of_a_reset(words):
    reset = stated_reset("resets " + "".join(words), 1e9)
    assert reset is None or isinstance(reset, float)


def test_a_reset_outside_the_message_is_read_too():
    assert claude("Limit · resets 3am", 429, limit_event(resetsAt=9)).back_at == 9
    assert claude("Busy", 529, limit_event(resetsAt=9, isUsingOverage=True)).back_at is None
    limited = opencode("Slow " * 200, 429, responseHeaders={"retry-after": "60"})
    assert limited.back_at == limited.made_at + 60
