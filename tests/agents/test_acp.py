"""`--acp`, with a scripted agent."""

import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from threading import Event

import pytest
from harness import Preloaded, in_terminal, wait_until

from gsd_git.agents import choice
from gsd_git.agents.acp import client, pipes
from gsd_git.agents.acp.runtime import AcpAgent
from gsd_git.agents.mcp.handover import Handover
from gsd_git.agents.runtime import Launch, ShellCommand
from gsd_git.config.layers import Layer, load_config
from gsd_git.process import ProcessRunner, is_at_work
from gsd_git.project.mcp.servers import Server

AGENT = Path(__file__).parents[1] / "acp_agent.py"
CANCELLED = [["await", "session/cancel"], ["result", {"stopReason": "cancelled"}]]


def cost(amount, currency="USD"):
    values = {"used": 5, "size": 9, "cost": {"amount": amount, "currency": currency}}
    return ["update", {"kind": "usage_update", **values}]


def hide_sdk():
    sys.modules["acp"] = None


class Scripted:
    def __init__(self, folder):
        self.folder, self.file, self.log = folder, folder / "script.json", folder / "log"
        self.command = shlex.join([sys.executable, "-S", str(AGENT), str(self.file)])

    def will(self, *turns, answers=None):
        self.file.write_text(json.dumps({"turns": turns, **(answers or {})}))
        return self

    def run(self, command=None, timeout=30, idle_timeout=0, **settings):
        launch = replace(Launch("executor", self.folder / "tree", self.folder), **settings)
        launch.worktree.mkdir(exist_ok=True)
        launch.prompt.write_text("Build it.")
        self.log.touch()
        runner = ProcessRunner(launch.worktree, {}, self.log, timeout, Event(), str(self.folder))
        runner = replace(runner, idle_timeout=idle_timeout)
        report = AcpAgent(command or self.command).run(launch, runner)
        assert not is_at_work(runner.mark)
        return report

    def heard(self, method):
        messages = map(json.loads, Path(f"{self.file}.heard").read_text().splitlines())
        return [each["params"] for each in messages if each.get("method") == method]


@pytest.fixture
def agent(tmp_path):
    return Scripted(tmp_path)


def test_a_stopped_run_is_cancelled_and_resume_and_retry_keep_the_agent(project, agent):
    project.plans("01-01")
    agent.will([["do", 'touch early.txt "$SCRATCH/started"'], cost(0.25), *CANCELLED])
    running = Preloaded(project, ["wave", "--acp", agent.command])
    wait_until((project.scratch / "started").exists)
    project.gsd("stop")
    assert f"Agent: {agent.command} (ACP)" in running.result(130).err
    assert agent.heard("session/cancel") == [{"sessionId": "s"}]

    agent.will([["result", {"stopReason": "refusal"}]])
    assert "(refusal)" in project.gsd("resume", "--json", code=1).plans["01-01"]["reason"]

    work = ["do", 'mv early.txt 01-01.txt; echo Done >"$GSD_OUTPUT"']
    commit = ["run", "git add -A && git commit -qm 'feat: build it'"]
    agent.will([work, ["run", "git push"], commit, ["say", "All "], ["say", "done."], cost(0.5)])
    result = project.gsd("retry", "01-01", "--json")
    assert result.outcomes == {"01-01": "landed"} and project.has("01-01.txt")
    assert "the agent was refused: git push" in result.notes("01-01")
    assert (
        "git push\n  refused\n" in (log := project.gsd("logs", "01-01").out)
        and "All done.\n" in log
    )
    runs = project.gsd("history", "--json").json["runs"]
    assert sum(unit["cost_usd"] or 0 for run in runs for unit in run["units"]) == 0.75


def test_what_cannot_work_is_refused_before_anything_starts(project):
    project.config({"acp_command": "my-agent"})
    project.plans("01-01")
    assert "Agent: my-agent (ACP)" in project.gsd("wave", "--dry-run").out
    assert "only one of" in project.gsd("auto", "--acp", "a", "--exec", "b", code=2).err
    asked = "git config gsd.access limited; git gsd discuss-phase 2"
    assert "cannot hold an interview" in in_terminal(project, asked, code=2)
    without_sdk = Preloaded(project, ["auto"], before=hide_sdk).result(2)
    assert "gsd-git[acp]" in without_sdk.err
    assert project.gsd("history", "--json").json["runs"] == []


@pytest.mark.parametrize(
    ("project_has", "person_has", "chosen"),
    [
        ("acp_command", "agentcommand", ShellCommand),
        ("agent_command", "acpcommand", AcpAgent),
        ("agent", "acpcommand", AcpAgent),
        ("acp_command", "agent", str),
    ],
)
def test_the_later_layers_choice_wins(project_has, person_has, chosen):
    config = load_config([Layer("file", {"workflow": {project_has: "a"}})], {person_has: "b"})
    if chosen is str:
        assert (config.agent, config.acp_command) == ("b", None)
    else:
        assert type(choice.choose_runtime(config, {})) is chosen


def test_cost_is_the_last_total_in_dollars_and_tokens_are_counted_once(agent):
    by_request = {"kind": "agent_message_chunk", "_meta": {"usage": {"totalTokens": 40}}}
    end = ["result", {"stopReason": "end_turn", "usage": {"totalTokens": 80}}]
    steps = [cost(1), cost(3), cost(900, "JPY"), ["update", by_request], ["update", by_request]]
    report = agent.will([*steps, end]).run()
    assert (report.cost_usd, report.tokens, report.error) == (3, 80, None)
    assert "900 JPY, which the budget does not count" in agent.log.read_text()


def test_an_agent_that_stops_at_a_refusal_is_told_to_go_on(agent):
    report = agent.will([["run", "make"]], [["run", "mkdir made"]]).run()
    assert (report.refused, report.error, report.ended.failure) == (["make"], None, None)
    assert (agent.folder / "tree/made").is_dir()
    first, second = (each["prompt"][0]["text"] for each in agent.heard("session/prompt"))
    assert first == "Build it." and "Go on" in second


@pytest.mark.parametrize(
    ("step", "words", "outage"),
    [
        (["result", {"stopReason": "max_tokens"}], "ran out of tokens", None),
        (["result", {"stopReason": "max_turn_requests"}], "as many requests", None),
        (["result", {"stopReason": "cancelled"}], "cancelled", None),
        (["error", {"code": -32000, "message": "Log in"}], "Log in", "a bad or missing key"),
        (["error", {"code": 529, "message": "Busy"}], "Busy", "an outage"),
        (["error", {"code": -32603, "data": {"details": "HTTP 429"}}], "429", "a rate limit"),
        (["error", {"code": -32603, "message": "Internal error"}], "Internal error", None),
        (["error", "no object"], "never answered session/prompt", None),
        (["exit", 3], "never answered session/prompt", None),
        (["do", "head -c 70000 /dev/zero"], "a line of more than", None),
    ],
)
def test_a_turn_that_ends_badly_says_why(agent, monkeypatch, step, words, outage):
    monkeypatch.setattr(pipes, "LONGEST_LINE", 1 << 16)
    report = agent.will([cost(2), step]).run()
    assert words in report.error and (report.outage, report.cost_usd) == (outage, 2)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("echo Usage: agent; exit 2", "does this command speak ACP?"),
        ("echo 'Set your API key first' >&2; exit 1", "Set your API key first"),
        ("""echo '{"type": "result"}'; exec sleep 60""", "never answered initialize"),
    ],
)
def test_a_program_that_does_not_speak_it_is_named_as_such(agent, monkeypatch, command, words):
    monkeypatch.setattr(client, "TIME_TO_START", 0.3)
    monkeypatch.setattr(client, "_TIME_TO_EXIT", 0.1)
    assert words in agent.run(command).error and agent.log.read_text()


def test_other_text_among_its_messages_goes_to_the_log(agent):
    report = agent.will([["do", r"printf 'one\n[1]\n\377 two'"]]).run()
    assert report.error is None and agent.log.read_text() == "one\n[1]\n\ufffd two\n"


@pytest.mark.parametrize(
    ("steps", "limit", "words"),
    [
        (CANCELLED, "timeout", "timed out"),
        ([CANCELLED[0], ["sleep", 60]], "idle_timeout", "nothing for"),
    ],
)
@pytest.mark.slow_after_first
def test_a_limit_cancels_it_and_then_ends_it(agent, monkeypatch, steps, limit, words):
    monkeypatch.setattr(client, "_TIME_TO_CANCEL", 0.3)
    report = agent.will(steps).run(**{limit: 0.8})
    assert words in report.ended.failure and report.error is None
    assert agent.heard("session/cancel")


def test_it_gets_the_servers_that_it_can_take_the_model_and_the_mode_that_asks(agent):
    servers = [
        Server("near", "stdio", ["serve", "-q"], {"KEY": "k"}),
        Server("far", "http", url="http://localhost/mcp"),
        Server("old", "sse", url="http://localhost/sse"),
    ]
    able = {"protocolVersion": 1, "agentCapabilities": {"mcpCapabilities": {"http": True}}}
    modes = {"currentModeId": "auto", "availableModes": [{"id": "default", "name": "Ask"}]}
    models = {"id": "m", "name": "Model", "category": "model", "type": "select"}
    models |= {"currentValue": "a", "options": [{"value": "maker/big", "name": "big"}]}
    session = {"sessionId": "s", "modes": modes, "configOptions": [models]}
    agent.will([], answers={"initialize": {"result": able}, "session/new": {"result": session}})

    report = agent.run(mcp=Handover.of(servers), model="big")
    agent.run(model="sonnet")

    near, far = agent.heard("session/new")[0]["mcpServers"]
    assert (near["args"], near["env"]) == (["-q"], [{"name": "KEY", "value": "k"}])
    assert far["url"] == "http://localhost/mcp"
    assert report.tool_errors == ["old: this agent takes no sse server"]
    assert agent.heard("session/set_mode")[0]["modeId"] == "default"
    assert [each["value"] for each in agent.heard("session/set_config_option")] == ["maker/big"]


def test_always_is_never_chosen_and_the_refusal_says_why(agent):
    [refused] = agent.will([["run always", "git status"], ["say", "No?"]]).run().refused
    assert refused.startswith('git status (the agent offers no "allow once"')
    assert 'refused (the agent offers no "allow once"' in agent.log.read_text()


def test_files_are_read_and_written_for_it_within_the_worktree(agent):
    inside, outside = agent.folder / "tree/new/a", agent.folder / "outside"
    steps = [["fs/write_text_file", {"path": str(inside), "content": "1\r\né\r\n3"}]]
    steps += [["fs/read_text_file", {"path": str(inside), "line": 2, "limit": 1}]]
    steps += [["fs/read_text_file", {"path": path}] for path in ("missing", "new", "../log")]
    steps += [["fs/write_text_file", {"path": str(outside), "content": ""}]]

    report = agent.will(steps).run()

    heard = map(json.loads, Path(f"{agent.file}.heard").read_text().splitlines())
    answers = [each.get("result", "error") for each in heard if each.get("id") == "file"]
    assert answers == [{}, {"content": "é\r\n"}, *["error"] * 4]
    assert inside.read_bytes() == "1\r\né\r\n3".encode() and not outside.exists()
    assert len(report.refused) == 2 and report.error is None
