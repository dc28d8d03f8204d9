"""`mcp serve`, `mcp check`, and the project's servers on their way to an agent."""

import json
import os
import socket
from pathlib import Path

import anyio
import pytest
from harness import PHASE, write_script
from mcp_servers import SECRET, http_server, stdio_entry
from scripted_roles import fake_claude

from gsd_git.project.mcp.servers import ServerFile

TOKEN = {"API_TOKEN": SECRET}


def declare(project, **servers):
    project.write(".mcp.json", "\ufeff" + json.dumps({"mcpServers": servers}))


@pytest.mark.slow
def test_the_sdks_client_drives_a_manual_wave(project):
    from mcp import Client, StdioServerParameters

    project.check("test ! -e bad")
    project.plans("01-01", "01-02")

    def work(plan, *files):
        for name in (*files, f"{PHASE}/{plan['id']}-SUMMARY.md"):
            Path(plan["worktree"], name).write_text("done")
        project.sh("git add .; git commit -qm work", cwd=plan["worktree"])

    async def drive():
        server = StdioServerParameters(
            command="git", args=["gsd", "mcp", "serve"], env=dict(os.environ), cwd=project.path
        )
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools["add_knowledge"].input_schema["properties"]["kind"]["enum"][0] == "rule"
            assert (await call("next_unit"))["units"] == ["01-01", "01-02"]
            await call("decide", text="--json is only text")
            assert "--json is only text" in (await call("read_plan", plan="01-01"))["result"]
            one, two = (await call("prepare_wave"))["plans"]
            work(one, "01-01.txt")
            work(two, "01-02.txt", "bad")
            assert [p["outcome"] for p in (await call("land"))["plans"]] == ["landed", "held"]
            [two] = (await call("prepare_retry", plan="01-02"))["plans"]
            project.sh("git rm -q bad; git commit -qm fix", cwd=two["worktree"])
            await call("land", plans=["01-02"])
            assert "there is no plan 09-09" in await call("land", plans=["09-09"])

    anyio.run(drive)
    assert project.statuses() == {"01-01": "done", "01-02": "done"}


@pytest.mark.parametrize(
    "word, is_secret",
    [
        ("postgres://me:hunter2@db/shop", True),
        ("--api-key=abc123def", True),
        ("Authorization: Bearer abc123def", True),
        ("https://example.invalid/mcp?token=abc123def", True),
        ("ghp_" + "a1" * 18, True),
        ("--token=${TOKEN:-abc123def}", True),
        ("Authorization:Bearer abc123def", True),
        ('{"Authorization": "Bearer abc123def"}', True),
        ('--config={"apiKey":"abc123def"}', True),
        ("API_TOKEN_PROD=abc123def", True),
        ("DB_PWD=hunter2", True),
        ("AWS_SECRET_ACCESS_KEY=/" + "aB3" * 13, True),
        ("STRIPE_KEY=abc123def456ghi", True),
        ("--token=${TOKEN}", False),
        ("postgres://me:${PASSWORD}@db/shop", False),
        ("Authorization: Bearer ${TOKEN}", False),
        ("--credentials=/etc/key.json", False),
        ("GOOGLE_APPLICATION_CREDENTIALS=credentials-2024.json", False),
        ("SONAR_PROJECT_KEY=acme-shop", False),
        ("TOKEN_URL=https://example.invalid/oauth2", False),
        ("--auth=oauth", False),
        ("--max-tokens=4096", False),
        ("API_KEY=${input:key}", False),
        ("API_KEY=op://vault/item/key", False),
        ('API_TOKEN="$TOK" exec srv', False),
        ("API_TOKEN=$(cat ~/.tok)", False),
        ("@scope/task-runner-with-a-long-name", False),
    ],
)
def test_what_counts_as_a_literal_secret(word, is_secret, tmp_path):
    name, is_pair, value = word.partition("=")
    is_pair = is_pair and name.replace("_", "").replace("-", "").isalpha() and " " not in value
    entries = [{"args": [word]}]
    if is_pair:
        entries.append({"args": [name, value]} if name[0] == "-" else {"env": {name: value}})
    for entry in entries:
        (file := tmp_path / "x.json").write_text(json.dumps({"mcpServers": {"x": entry}}))
        assert bool(ServerFile(file).literal_secrets) == is_secret


def test_check_names_problems_and_prints_no_secret_and_starts_nothing(project):
    leaky = {
        "command": "touch",
        "args": ["started", "--token", SECRET],
        "env": {"DB_PASSWORD": SECRET},
    }
    declare(project, leaky=leaky, unset=stdio_entry(), empty={}, odd={"url": f"ftp://{SECRET}"})

    said = project.gsd("mcp", "check", code=1).out
    refused = project.gsd("hook", "mcp-secrets", ".mcp.json", code=3).err

    for problem in ("args[2] is a literal", "env.DB_PASSWORD is"):
        assert problem in said and problem in refused
    assert "empty: it needs a command" in said and "odd: it" in said
    assert "${API_TOKEN} is not set" in said and SECRET not in said + refused
    assert not project.has("started")
    declare(project, **{"labs.core server": stdio_entry()})
    assert "labs_core_server" in project.gsd("mcp", "check", env=TOKEN).out
    project.gsd("hook", "mcp-secrets", ".mcp.json")


def test_connect_lists_real_servers_tools_and_finds_those_that_skills_lack(project):
    headers = {"Authorization": "Bearer ${API_TOKEN}"}
    project.write(
        "skills/a.md",
        "Call the tools far.ping, far.query and `mcp__gone__x`. See far.com, far.md.\n"
        "Open far.sqlite, call `far.commit()` and mcp__ide__getDiagnostics.",
    )
    project.config(agent_skills={"planner": ["skills"]})
    with http_server() as url, http_server(sse=True) as old:
        declare(
            project,
            local=stdio_entry(),
            far={"url": url, "headers": headers},
            old={"type": "sse", "url": old, "headers": headers},
            locked={"url": f"{url}?id=${{API_TOKEN}}"},
            missing={"command": "no-such-program"},
            dying={"command": "sh", "args": ["-c", 'echo "$API_TOKEN" >&2']},
        )
        result = project.gsd("mcp", "check", "--connect", "--json", env=TOKEN, code=1)

    tools = {
        server["name"]: server["tools"] for server in result.json["servers"] if server["tools"]
    }
    assert tools == {"local": ["token_is_right"], "far": ["ping"], "old": ["ping"]}
    locked, missing, dying, *skills = result.json["problems"]
    assert (
        "HTTP 401" in locked
        and "no-such-program" in missing
        and dying.startswith("dying could not")
    )
    assert [problem.split()[2] for problem in skills] == ["gone.x,", "far.query,"]
    assert SECRET not in result.out + result.err


def test_connect_gives_up_on_servers_that_never_answer(project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        declare(
            project, far={"url": url}, local={"command": "sh", "args": ["-c", "cat >/dev/null"]}
        )
        said = project.gsd("mcp", "check", "--connect", "--timeout", "0.3", code=1).out
    assert said.count("no answer within 0.3 s") == 2


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode", "qwen"])
def test_an_ignored_files_servers_reach_an_agent_with_their_secrets_only_in_its_environment(
    project, agent
):
    project.write(".gitignore", ".mcp.json\n")
    project.write(".gemini/settings.json", '{"theme": "a//b"} // Ours\n')
    declare(
        project,
        shop={"command": "x", "args": [f"--key={SECRET}"]},
        far={"url": f"http://127.0.0.1/?key={SECRET}"},
    )
    project.plans("01-01")
    settings = '.gemini/settings.json "$CHECKOUT"/.git/gsd/plans/*/*.json'
    record = f'(echo "$@"; cat {settings}) >"$SCRATCH/given"'
    write_script(
        project.scratch / "bin" / agent,
        f'{record}; env >"$SCRATCH/env"; git add -A; {project.agent()[1]}',
    )

    project.gsd(
        "wave", "--agent", agent, env={"PATH": f"{project.scratch}/bin:{os.environ['PATH']}"}
    )

    assert SECRET in project.noted("env") and SECRET not in project.noted("given")
    assert "shop" in project.noted("env" if agent == "opencode" else "given")
    assert project.read(".gemini/settings.json") == '{"theme": "a//b"} // Ours\n'


def test_a_secret_that_an_agent_prints_or_commits_goes_no_further(project):
    declare(project, invalid={"env": {"API_TOKEN": "${API_TOKEN}"}})
    project.plans("01-01", "01-02", "01-03", "01-04")
    scripts = {
        "01-01": 'echo "$API_TOKEN"; exit 1',
        "01-02": 'put 01-02.txt "$API_TOKEN"; work; finish',
        "01-03": 'work; git commit -q --amend -m x -m "- $API_TOKEN"; finish',
        "01-04": r'printf "\0%s" "$API_TOKEN" >01-04.txt; commit 01-04.txt; finish',
    }
    result = project.wave(scripts, env=TOKEN, code=1)
    project.retry("01-01", env=TOKEN)

    for id in ("01-02", "01-03", "01-04"):
        assert "holds a secret from .mcp.json" in result.plans[id]["reason"]
    assert project.gsd("status").out.endswith("git gsd retry 01-02 --fresh\n")
    log, prompt = project.gsd("logs", "01-01", env=TOKEN).out, project.prompt("01-01")
    quick = project.gsd("quick", "--exec", "false", f"use {SECRET}", env=TOKEN, code=1)
    assert SECRET not in result.out + log + prompt and "-use-secret held" in quick.out
    assert "[secret]" in log and "[secret]" in prompt


def test_a_plan_blocked_on_a_tool_is_held_with_that_reason_and_its_phase_stays_open(project):
    project.plans("01-01")
    call = {"type": "tool_use", "id": "1", "name": "mcp__db__query"}
    answer = {"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": "HTTP 503"}
    events = json.dumps({"type": "user", "message": {"content": [call, answer]}})
    summary = r"""printf -- '---\nstatus: blocked\nreason: No schema\n---\n' >"$GSD_OUTPUT" """
    env = fake_claude(project, f"echo '{events}'; {summary}")
    reason = project.gsd("wave", "--agent", "claude", "--json", env=env, code=1).plans["01-01"][
        "reason"
    ]
    assert reason.endswith("blocked: No schema, after a tool failed: mcp__db__query: HTTP 503")
    assert "not built yet" in project.gsd("verify-work", "1", "--approve", code=2).err


def test_a_secret_that_json_escapes_is_hidden_too(project):
    secret = 'Zx9"k\\\\é-71qPw'
    server = {"command": "x", "env": {"API_TOKEN": "${TOKEN}"}}
    project.write(".mcp.json", json.dumps({"mcpServers": {"a": server}}))
    project.plans("01-01")
    agent = 'printf "%s\\n" "$TOKEN"; exit 1'
    project.wave(agent, env={"TOKEN": secret}, code=1)
    said = project.gsd("logs", "--json", env={"TOKEN": secret}).out
    assert "[secret]" in said and "71qPw" not in said
