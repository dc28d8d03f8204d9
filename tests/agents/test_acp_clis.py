"""Real programs through `--acp`, against a scripted model. `make test-agents` runs these."""

import json
import os
from pathlib import Path

import pytest
from harness import PHASE, Preloaded, wait_until
from loopback import only_loopback  # noqa: F401
from mcp_servers import SECRET, stdio_entry
from scripted_model import scripted_model
from test_agent_clis import pointed_at

COMMANDS = {"gemini": "gemini --acp", "opencode": "opencode acp", "qwen": "qwen --acp"}
pytestmark = [pytest.mark.agents, pytest.mark.parametrize("agent", COMMANDS)]
BUILD = """import os, sys, time
if "GSD_OUTPUT" in os.environ:
    open(os.environ["GSD_OUTPUT"], "w").write("done")
    open(os.environ["SCRATCH"] + "/started", "w").close()
    time.sleep(100 * len(sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def plan(project):
    project.write("build.py", BUILD)
    verify = "<verify><automated>python3 build.py && test -f out/a</automated></verify>"
    project.plan("01-01", files=["out/a"], body=verify)
    project.commit()


def start(project, server, agent):
    args = ["wave", "--acp", COMMANDS[agent], "--json", "--timeout", 180]
    return Preloaded(project, args, env={**pointed_at(server, agent), "API_TOKEN": SECRET})


def test_it_lands_a_plan_and_goes_on_after_a_refusal(project, agent):
    model = {"gemini": "gemini-2.5-pro", "opencode": "mock/mock", "qwen": "mock"}[agent]
    project.config(model_overrides={"executor": model})
    project.write(".mcp.json", json.dumps({"mcpServers": {"local": stdio_entry()}}))
    project.commit()
    forbidden = f"touch {project.scratch}/forbidden"

    def script(prompt):
        worktree = next(each for each in project.worktrees if each in prompt)
        edit = {"write_file": {"file_path": f"{worktree}/package.json", "content": "{}"}}
        if agent == "opencode":
            new = {"oldString": "", "newString": "{}"}
            edit = {"edit": {"filePath": f"{worktree}/package.json", **new}}
        work = ["mkdir out && touch out/a", "python3 build.py 2>&1 | tail -1"]
        commit = f'git add package.json out {PHASE} && git commit -m "feat(01-01): build it"'
        return [forbidden, "make -f /dev/null", {"token_is_right": {}}, edit, *work, commit]

    with scripted_model(script) as server:
        result = start(project, server, agent).result()

    log, notes = project.gsd("logs", "01-01").out, result.notes("01-01")
    assert result.outcomes == {"01-01": "landed"}, log
    assert "feat(01-01): build it" in project.subjects()
    assert project.read("package.json") == "{}"
    assert "make -f /dev/null" in notes and not (project.scratch / "forbidden").exists()
    assert "the token is right" in json.dumps(server.requests), log
    assert "python3 build.py 2>&1 | tail -1\n" in log and "All done." in log
    assert project.gsd("history", "--json").json["runs"][0]["units"][0]["tokens"]


def test_it_is_cancelled(project, agent):
    with scripted_model(lambda prompt: ["python3 build.py slowly"]) as server:
        running = start(project, server, agent)
        wait_until((project.scratch / "started").exists)
        project.gsd("stop")
        result = running.result(130)
    assert "interrupted" in result.plans["01-01"]["reason"]
    assert "Its turn ended: cancelled" in project.gsd("logs", "01-01").out


def test_a_bad_key_is_named(project, agent):
    with scripted_model(None) as server:
        result = start(project, server, agent).result(1)
    assert "a bad or missing key" in result.plans["01-01"]["reason"], project.gsd("logs").out


def forbid(project, agent):
    """Rules that ask about `mkdir asked*` and forbid the MCP tool, each in its program's terms."""
    home = Path(os.environ["HOME"])
    if agent == "opencode":
        bash = {"mkdir asked*": "ask", "mkdir asked-not": "allow"}
        rules = {"bash": bash, "edit": {"*asked*": "ask"}, "local_*": "ask"}
        project.write("opencode.json", json.dumps({"permission": rules}))
        return
    own = {"mcpServers": {"local": stdio_entry() | {"excludeTools": ["token_is_right"]}}}
    if agent == "qwen":
        own["permissions"] = {"ask": [f"Bash(mkdir asked{number})" for number in "123"]}
    else:
        rule = '[[rule]]\ntoolName="run_shell_command"\ncommandPrefix="mkdir asked{}"\n'
        rule += 'decision="{}"\npriority={}\n'
        (home / ".gemini/policies").mkdir()
        asking = rule.format(1, "ask_user", 500) + rule.format(2, "ask_user", 999)
        (home / ".gemini/policies/own.toml").write_text(asking)
        project.write(".gemini/policies/own.toml", rule.format(3, "deny", 500))
    file = home / f".{agent}/settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | own))


def test_the_persons_rules_hold_even_behind_a_wrapper(project, agent):
    project.write(".mcp.json", json.dumps({"mcpServers": {"local": stdio_entry()}}))
    (project.scratch / "wrapper").write_text(f"exec {COMMANDS[agent]}")
    steps = [*(f"mkdir asked{number}" for number in "123"), {"token_is_right": {}}]
    if agent == "opencode":
        steps.append({"edit": {"filePath": "asked4", "oldString": "", "newString": "4"}})
    steps += ["mkdir asked-not", "mkdir out && ls >out/a", "python3 build.py"]

    with scripted_model(lambda prompt: steps) as server:
        env = {**pointed_at(server, agent), "API_TOKEN": SECRET}
        forbid(project, agent)
        project.commit()
        args = ["wave", "--acp", f"sh {project.scratch}/wrapper", "--json", "--timeout", 180]
        result = Preloaded(project, args, env=env).result(None)

    log = project.gsd("logs", "01-01").out
    assert result.outcomes == {"01-01": "landed"}, log
    assert [name for name in project.read("out/a").split() if "asked" in name] == ["asked-not"], log
    assert "the token is" not in json.dumps(server.requests), log


def test_a_server_with_a_list_of_tools_is_held_to_it_or_left_out(project, agent):
    entry = stdio_entry() | {"excludeTools": ["another"]}
    project.write(".mcp.json", json.dumps({"mcpServers": {"local": entry}}))
    project.commit()
    steps = [{"token_is_right": {}}, "mkdir out && touch out/a", "python3 build.py"]
    with scripted_model(lambda prompt: steps) as server:
        start(project, server, agent).result()
    was_called = "the token is right" in json.dumps(server.requests)
    assert was_called == (agent != "opencode"), project.gsd("logs").out
