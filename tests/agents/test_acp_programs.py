"""The person's own rules for a program that is run through `--acp`."""

import json
import os
import tomllib
from pathlib import Path

import pytest
from test_acp import agent  # noqa: F401

from gsd_git.agents.acp.programs import named_in
from gsd_git.agents.acp.runtime import AcpAgent
from gsd_git.agents.mcp.handover import Handover
from gsd_git.agents.runtime import Launch
from gsd_git.errors import InputError
from gsd_git.project.mcp.servers import Server

SERVERS = Handover.of([Server("db", "stdio", ["serve"]), Server("mail", "stdio", ["serve"])])


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)

    def write(name, values):
        file = Path(os.environ["HOME"], name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(values if isinstance(values, str) else json.dumps(values))

    return write


@pytest.fixture
def launch(tmp_path):
    return Launch("executor", tmp_path / "tree", tmp_path, mcp=SERVERS)


@pytest.mark.parametrize(
    ("text", "program"),
    [
        ("npx -y @google/gemini-cli@latest --acp", "gemini"),
        ("/opt/bin/opencode acp --model qwen", "opencode"),
        ("@agentclientprotocol/claude-agent-acp", "claude"),
        ("codex-acp", "codex"),
        ("/home/claude/agent -m gemini-2.5-pro --provider qwen", ""),
    ],
)
def test_a_program_is_told_by_its_name(text, program):
    assert named_in(text) == program


def test_broken_settings_stop_only_their_own_program(own, launch):
    own(".config/opencode/opencode.json", '{"theme"')
    assert AcpAgent("other --model opencode/big").environment(launch) == {}
    with pytest.raises(InputError, match=r"opencode\.json"):
        AcpAgent("opencode acp").environment(launch)


def test_opencode_denies_what_the_person_is_asked_about(own, launch):
    rules = {"bash": {"make *": "ask"}, "db_*": "ask"}
    agents = {"build": {"permission": {"read": "ask"}}}
    own(".config/opencode/opencode.json", {"permission": rules, "agent": agents})
    config = json.loads(AcpAgent("opencode acp").environment(launch)["OPENCODE_CONFIG_CONTENT"])
    bash = config["permission"]["bash"]
    assert bash.pop("*") == "ask" and set(bash.values()) == {"deny"} and "make" in bash
    assert config["permission"]["db_*"] == config["agent"]["build"]["permission"]["read"] == "deny"


def test_gemini_denies_it_above_the_rule_that_asks(own, launch):
    assert AcpAgent("gemini --acp").files(launch) == {}
    own(".gemini/policies/a.toml", '[[rule]]\ntoolName="a"\ndecision="ask_user"\npriority=5')
    own(".gemini/settings.json", {"mcpServers": {"db": {"excludeTools": ["drop"]}}})
    settings = json.loads(AcpAgent("gemini --acp").files(launch)[".gemini/settings.json"])
    theirs, ours = settings["policyPaths"]
    [rule] = tomllib.loads(Path(ours).read_text())["rule"]
    assert theirs.endswith(".gemini/policies")
    assert rule == {"toolName": "a", "decision": "deny", "priority": 6}
    assert [each["excludeTools"] for each in settings["mcpServers"].values()] == [["drop"]]


def test_qwen_and_claude_deny_it(own, launch):
    for folder in (".qwen", ".claude"):
        own(f"{folder}/settings.json", {"permissions": {"ask": ["Bash(make)"]}})
    qwen = Path(AcpAgent("qwen --acp").environment(launch)["QWEN_CODE_SYSTEM_SETTINGS_PATH"])
    [claude] = AcpAgent("claude-agent-acp").files(launch).values()
    for text in (qwen.read_text(), claude):
        assert json.loads(text)["permissions"] == {"deny": ["Bash(make)"]}


def test_codex_keeps_the_persons_sandbox_and_list_of_tools(own, agent):  # noqa: F811
    agent.will([["run", "true"], ["say", "Done."]])
    command = f"{agent.command} codex-acp"
    assert not agent.run(command).refused
    own(".codex/config.toml", 'sandbox_mode="read-only"\n[mcp_servers.db]\ndisabled_tools=["a"]')
    report = agent.run(command, mcp=SERVERS)
    assert report.refused == ["true (your Codex config limits its sandbox)"]
    assert [each["name"] for each in agent.heard("session/new")[-1]["mcpServers"]] == ["mail"]
    assert report.tool_errors[0].startswith("db: ")


def test_a_program_behind_a_script_is_started_again_with_its_settings(project, agent):  # noqa: F811
    project.plans("01-01")
    said = {"protocolVersion": 1, "agentInfo": {"name": "qwen-code", "version": "1"}}
    work = 'test -f "$QWEN_CODE_SYSTEM_SETTINGS_PATH" && echo done | tee 01-01.txt >"$GSD_OUTPUT"'
    steps = [["do", work], ["run", 'cat "$GSD_PLAN"']]
    agent.will(steps, answers={"initialize": {"result": said}})

    result = project.gsd("wave", "--acp", agent.command, "--json")

    assert result.outcomes == {"01-01": "landed"} and "refused" not in result.notes("01-01")
    assert [len(agent.heard(each)) for each in ("initialize", "session/new")] == [2, 1]
