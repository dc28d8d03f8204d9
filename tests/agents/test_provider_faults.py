"""The five real agent CLIs, when their provider fails. `make test-agents` runs these."""

import json
import os
import re
import threading
import time
from datetime import datetime
from pathlib import Path

import pytest
from loopback import only_loopback  # noqa: F401
from scripted_model import Refusal, scripted_model
from scripted_roles import QUICK
from test_agent_clis import AGENTS, executor, plans, pointed_at, project  # noqa: F401

pytestmark = pytest.mark.agents
# Long enough for a program to start on a busy machine.
IDLE = 40


def refusal(status, kind, message, headers=None, **more):
    return Refusal(status, {"type": kind, "message": message, **more}, headers)


def with_few_retries(server, agent):
    """OpenCode has no such setting, and Qwen Code's leaves most of them."""
    env = pointed_at(server, agent)
    settings = {
        "gemini": {"general": {"maxAttempts": 1}},
        "qwen": {"model": {"generationConfig": {"maxRetries": 0}}},
    }
    if agent in settings:
        file = Path(os.environ["HOME"], f".{agent}/settings.json")
        file.write_text(json.dumps(json.loads(file.read_text()) | settings[agent]))
    return env


def start(project, **workflow):  # noqa: F811
    project.config({**QUICK, "verifier": False, "max_attempts": 1, **workflow})
    project.write(".planning/ROADMAP.md", "- [ ] **Phase 1: Core**\n")
    plans(project, "01-01")


@pytest.mark.parametrize("agent", AGENTS)
def test_auto_waits_out_a_429_and_a_529_and_lands_the_plan(project, agent):  # noqa: F811
    """Each lasts until the program has been started again. Only the first run builds."""
    start(project, idle_timeout=IDLE)
    # OpenCode then gives up at once. Qwen Code never does, and has to be ended.
    soon = {"retry-after": {"opencode": "0", "qwen": "7"}.get(agent, "1")}

    def script(prompt):
        build, *rest = executor()(prompt)
        if "met an outage" in prompt:
            return rest
        if "met a rate limit" in prompt:
            return [refusal(529, "overloaded_error", "Overloaded", soon)]
        return [build, refusal(429, "rate_limit_error", "Slow down", soon)]

    with scripted_model(script) as server:
        env = with_few_retries(server, agent)
        said = project.gsd("auto", "--agent", agent, env=env, code=None).err

    assert project.statuses() == {"01-01": "done"}, said + project.gsd("logs", "01-01").out
    assert "Waiting out a rate limit" in said and "Waiting out an outage" in said
    # Each answer counts 110 tokens, of which some are cached.
    units = project.gsd("history", "--json").json["runs"][0]["units"]
    assert units[-1]["tokens"] % 110 == 0


def long_limit(agent, until):
    if agent == "claude":
        limit = {"status": "rejected", "reset": str(until), "representative-claim": "five_hour"}
        headers = {f"anthropic-ratelimit-unified-{name}": each for name, each in limit.items()}
        return refusal(429, "rate_limit_error", "Slow down", headers)
    if agent == "codex":
        return refusal(429, "usage_limit_reached", "Slow down", plan_type="plus", resets_at=until)
    seconds = until - int(time.time())
    delay = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}
    headers = {"retry-after": str(seconds)}
    return refusal(429, "rate_limit_error", "Slow down", headers, code=429, details=[delay])


@pytest.mark.parametrize("agent", AGENTS)
def test_a_limit_of_hours_is_noticed_with_its_reset(project, agent):  # noqa: F811
    start(project, max_wait=0, idle_timeout=IDLE)
    until = int(time.time()) + 7200
    with scripted_model(lambda _: [long_limit(agent, until)]) as server:
        env = pointed_at(server, agent)
        if agent == "claude":  # As with a subscription.
            env["CLAUDE_CODE_OAUTH_TOKEN"] = env.pop("ANTHROPIC_API_KEY")
        result = project.gsd("auto", "--agent", agent, env=env, code=1)

    assert "the agent met a rate limit" in result.out, project.gsd("logs", "01-01").out
    if agent == "opencode":  # It tells nobody for how long it sleeps.
        assert "Slow down" in result.out
    else:
        stated = re.search(r"the limit ends at (\S+),", result.err)[1]
        assert abs(datetime.fromisoformat(stated).timestamp() - until) < 65


@pytest.mark.parametrize("agent", AGENTS)
def test_a_lack_of_credit_is_not_waited_for(project, agent):  # noqa: F811
    start(project, idle_timeout=IDLE)
    exceeded = "You exceeded your current quota, please check your plan and billing details."
    empty = {
        "claude": refusal(400, "invalid_request_error", "Your credit balance is too low"),
        "gemini": refusal(429, "", "Your prepayment credits are depleted."),
    }.get(agent, refusal(429, "insufficient_quota", exceeded, {"retry-after": "7"}))
    with scripted_model(lambda _: [empty]) as server:
        result = project.gsd("auto", "--agent", agent, env=with_few_retries(server, agent), code=1)
    assert "the agent met a lack of credit" in result.out and "Waiting" not in result.err


def test_codex_is_not_left_to_wait_for_the_network(project):  # noqa: F811
    start(project, idle_timeout=10)
    with scripted_model(None) as server:
        env = pointed_at(server, "codex")
    assert "the agent met an outage" in project.gsd("wave", "--agent", "codex", env=env, code=1).out


@pytest.mark.parametrize("agent", AGENTS)
def test_a_hung_request_is_idle_and_a_silent_computation_is_not(project, agent):  # noqa: F811
    project.write("slow.py", "import time\nend = time.time() + 25\nwhile time.time() < end: pass\n")
    project.config({"idle_timeout": 15, "test_command": "python3 slow.py"})
    plans(project, "01-01")
    over = threading.Event()

    def script(prompt):
        if server.requests:
            server.requests.append(prompt)
            over.wait()
        return ["python3 slow.py"]

    with scripted_model(script) as server:
        env = pointed_at(server, agent)
        result = project.gsd("wave", "--agent", agent, "--no-check", env=env, code=1)
        over.set()
    assert "computed nothing for 15 s" in result.out and len(server.requests) > 1
    [unit] = project.gsd("history", "--json").json["runs"][0]["units"]
    assert unit["seconds"] > 25 and (agent != "claude" or unit["cost_usd"])
