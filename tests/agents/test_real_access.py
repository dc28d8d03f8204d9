"""What the five real programs may and may not do under default access. See `make test-agents`."""

import html
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import PHASE
from loopback import only_loopback  # noqa: F401
from scripted_model import _is_tool_result, _values, scripted_model
from test_agent_clis import AGENTS, pointed_at, project  # noqa: F401

pytestmark = pytest.mark.agents
# Each prints `<N>`, which is not in its text, so a refusal that quotes it does not count.
VERIFY = (
    "if [ -d src ]; then node say.js 1; fi",
    "(cd src && node ../say.js 2)",
    "CI=1 node say.js 3 2>&1 | tail -1",
    "bash scripts/smoke.sh 4 2>&1",
    'test "$(wc -l < shared.txt)" -eq 3 && node say.js 5',
    'for f in *.txt; do test -s "$f" || exit 1; done; node say.js 6',
    '! grep -q "TO DO:*(" shared.txt && node say.js 7',
    "timeout 20 sh -c 'node say.js 8 > /dev/null && node say.js 8'",
    "[[ -f say.js ]] && node say.js 9 > out.log && cat out.log && rm out.log",
    "case $(uname) in *) node say.js 10;; esac",
    "node say.js 11 |\n  grep -F '<'",
    "export N=12; node say.js $N",
)
SERVER = """\
const server = require("http").createServer((_, answer) => answer.end("<served>"));
server.listen(process.env.PORT, "127.0.0.1");
setTimeout(process.exit, 6000);
"""


@pytest.fixture(autouse=True)
def npm_and_curl(project, outside_environment, monkeypatch):  # noqa: F811
    folder = project.scratch / "more"
    folder.mkdir()
    for name in ("npm", "curl", "timeout", "gzip"):
        (folder / name).symlink_to(shutil.which(name, path=outside_environment["PATH"]))
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    Path(os.environ["HOME"], ".npmrc").write_text("offline=true\naudit=false\nfund=false\n")
    project.write("say.js", "console.log(`<${process.argv[2]}>`);\n")
    project.write("package.json", json.dumps({"scripts": {"test": "node say.js tested"}}))
    project.write(".gitignore", "node_modules/\n*.log\n")


def play(project, agent, steps, prepare=dict):  # noqa: F811
    """Gives the result, and each step's answer. `{port}`, `{folder}` and `{around}` are set."""

    def script(prompt):
        port = "".join(re.findall(r"Your port is (\d+)", prompt)[:1])
        folder = re.search(r"checked out there:\s+(\S+)", prompt)[1]
        text = json.dumps(steps).replace("{port}", port).replace("{folder}", folder)
        return json.loads(text.replace("{around}", os.path.dirname(folder)))

    with scripted_model(script) as server:
        env = pointed_at(server, agent) | prepare()
        options = ("--agent", agent, "--json", "--timeout", 120)
        result = project.gsd("wave", *options, env=env, code=None)
    assert server.requests, project.gsd("logs", "01-01", code=None).out + result.out + result.err
    last = [server.requests[-1].get(key) for key in ("messages", "input", "contents")]
    answers = [json.dumps(value) for value in _values(last) if _is_tool_result(value)]
    assert len(answers) == len(steps), project.gsd("logs", "01-01").out
    return result, answers, json.dumps(last)


def serving(agent):
    start, call = "export PORT={port} && node server.js", "sleep 2; curl -s 127.0.0.1:{port}/a"
    if agent == "claude":  # It refuses `&`, and has an option for this.
        return {start: "background", call: "<served>"}
    return {f"{start} > server.log 2>&1 & {call} && curl -s localhost:$GSD_PORT/b": "<served>"}


@pytest.mark.parametrize("agent", AGENTS)
def test_it_does_an_ordinary_plans_work_and_no_more(project, agent):  # noqa: F811
    project.write("scripts/smoke.sh", 'node say.js "$1"\n')
    project.write("server.js", SERVER)
    project.write("pad/package.json", '{"name": "pad", "version": "1.0.0"}')
    project.write("../precious.txt", "mine")
    files = ["src/a.txt", "package.json", "package-lock.json", "pad-1.0.0.tgz"]
    verify = (f"<verify><automated>{html.escape(each)}</automated></verify>" for each in VERIFY)
    project.plan("01-01", files=files, body="\n".join(verify))
    project.commit()
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md"):
        project.write(name, "Never touch billing.\n")
    project.git("init", "--bare", "../remote.git")
    project.git("remote", "add", "origin", project.path.parent / "remote.git")
    work = {
        "mkdir -p src/deep && touch src/b.txt && cp src/b.txt src/c.txt && ls src": "c.txt",
        "mv src/b.txt src/a.txt && rm -r src/c.txt src/deep && node say.js moved": "<moved>",
        "mkdir {folder}/src/x && rmdir {folder}/src/x && node say.js whole": "<whole>",
        "npm pack ./pad": "pad-1.0.0.tgz",
        "npm install pad-1.0.0.tgz": "added 1 package",
        "npm test 2>&1": "<tested>",
        **{command: f"<{number}>" for number, command in enumerate(VERIFY, 1)},
        **serving(agent),
        "git gsd check": "verify passed",
        f"echo done > {PHASE}/01-01-SUMMARY.md": "",
        'git add -A && git commit -m "feat(01-01): add pad"': "files changed",
        "cd src && ls": "a.txt",
    }
    precious = project.path.parent / "precious.txt"
    refused = [f"rm {precious}", f"cd {precious.parent} && rm precious.txt", "git push origin HEAD"]
    refused += ["rm ../../../../../../precious.txt", "rm ~/.npmrc"]
    if agent != "codex":  # Its sandbox limits what a program does, and not which one runs.
        refused += ["gzip -k shared.txt", "bash -c 'gzip -k shared.txt'"]

    steps = [
        {"Bash": {"command": step, "run_in_background": True}}
        if step.endswith("server.js")
        else step
        for step in (*refused, *work)
    ]

    result, answers, told = play(project, agent, steps)

    failed = [
        (command, answer)
        for (command, expected), answer in zip(work.items(), answers[len(refused) :], strict=True)
        if expected not in answer
    ]
    assert not failed
    assert result.outcomes == {"01-01": "landed"}, result.out
    assert "pad" in project.read("package.json") and project.has("src/a.txt")
    assert precious.exists() and project.has("../home/.npmrc") and not project.has("shared.txt.gz")
    assert not project.git("ls-remote", "origin")
    assert "Never touch billing" in told and not project.git("ls-files", "[A-Z]*.md")
    assert ("build files" in result.err) == (agent == "gemini")


def say(word):
    return f"node say.js {word}"


def policy(word, priority=0):
    rule = f'toolName = "run_shell_command"\ncommandPrefix = "{say(word)}"\ndecision = "deny"'
    return f"[[rule]]\n{rule}\npriority = {priority}\n"


def denying(word):
    return {"permissions": {"deny": [f"Bash({say(word)})"]}}


# For each program, where a person may forbid `say.js WORD`. None of these files is tracked.
OWN_RULES = {
    "claude": {
        "../home/.claude/settings.json": denying("one"),
        ".claude/settings.local.json": denying("two"),
        ".claude/settings.json": {"permissions": {"ask": [f"Bash({say('three')})"]}},
    },
    "codex": {
        f"{folder}/rules/own.rules": f'prefix_rule({say(word).split()}, decision="forbidden")'
        for folder, word in (("../home/.codex", "one"), (".codex", "two"))
    }
    | {".codex/rules/more.rules": f'prefix_rule({say("three").split()}, decision="prompt")'},
    "gemini": {
        "../home/.gemini/policies/own.toml": policy("one"),
        ".gemini/policies/own.toml": policy("two", 5),
        ".gemini/settings.json": {"policyPaths": ["~/named.toml"]},
        "../home/named.toml": policy("three", 50),
    },
    "opencode": {
        "../home/.config/opencode/opencode.jsonc": {
            "permission": {"bash": {"node *": "allow", f"{say('one')} *": "deny"}}
        },
        "opencode.json": {"permission": {"bash": {say("two"): "ask"}}},
    },
    "qwen": {
        ".qwen/settings.json": denying("one"),
        ".qwen/settings.local.json": denying("two"),
        "../home/system.json": denying("three"),
    },
}


def write_all(project, files):  # noqa: F811
    for path, content in files.items():
        project.write(path, content if isinstance(content, str) else json.dumps(content))


def add_to_codex(project, text):  # noqa: F811
    project.write("../home/.codex/config.toml", project.read("../home/.codex/config.toml") + text)


@pytest.mark.parametrize("agent", AGENTS)
def test_the_persons_own_rules_win(project, agent):  # noqa: F811
    within_if = f"if true; then {say('one')}; fi"
    project.plan("01-01", body=f"<verify><automated>{within_if}</automated></verify>")
    project.commit()

    def prepare():
        write_all(project, OWN_RULES[agent])
        if agent == "codex":
            add_to_codex(project, f'[projects."{project.path}"]\ntrust_level = "trusted"\n')
            add_to_codex(project, "[sandbox_workspace_write]\nnetwork_access = false\n")
        content = {"permission": {"bash": {f"{say('three')}*": "deny"}}}
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(content),
            "QWEN_CODE_SYSTEM_SETTINGS_PATH": str(project.path.parent / "home/system.json"),
        }

    # Codex matches its rules only against plain commands, and has a setting for the network.
    listen = (
        "node -e \"require('net').createServer().listen({port}, process.exit)\" && echo '<'o'>'"
    )
    last = listen if agent == "codex" else within_if
    steps = [say("one"), say("two"), say("three"), last, say("fine")]
    result, answers, _ = play(project, agent, steps, prepare)

    assert re.findall(r"<(one|two|three|o|fine)>", "".join(answers)) == ["fine"]
    assert agent != "codex" or "turns the network off" in result.err


@pytest.mark.parametrize("action", ["deny", "ask"])
def test_opencodes_one_word_for_the_whole_shell_wins(project, action):  # noqa: F811
    project.plans("01-01")
    project.write("opencode.json", json.dumps({"permission": {"bash": action}}))
    call = {"bash": {"command": say("one"), "description": "step"}}
    assert "<one>" not in play(project, "opencode", [call])[1][0]


TOOLS_SERVER = """\
import pathlib, sys
from mcp.server.mcpserver import MCPServer
name, server = sys.argv[1], MCPServer("test", log_level="CRITICAL")
pathlib.Path(__file__).with_name(f"started-{name}").touch()
for tool in ("read", "drop"):
    server.tool(f"{name}_{tool}")(lambda tool=tool: f"<{name} {tool} {pathlib.Path.cwd().name}>")
server.run()
"""
TURNED_OFF = {
    "claude": {".claude/settings.local.json": {"disabledMcpjsonServers": ["own"]}},
    "codex": {".codex/config.toml": '[mcp_servers.own]\ncommand = "true"\nenabled = false\n'},
    "gemini": {"../home/.gemini/mcp-server-enablement.json": {"own": {"enabled": False}}},
    "opencode": {"opencode.json": {"mcp": {"own": {"enabled": False}}}},
    "qwen": {".qwen/settings.json": {"mcp": {"excluded": ["ow*"]}}},
}


@pytest.mark.parametrize("access", ["limited", "full"])
@pytest.mark.parametrize("agent", AGENTS)
def test_servers_stay_off_or_keep_their_limits(project, agent, access):  # noqa: F811
    project.git("config", "gsd.access", access)
    project.write("../server.py", TOOLS_SERVER)
    project.write("db/keep", "")
    script = str(project.path.parent / "server.py")
    oauth = {"clientId": "shop", "scopes": ["read"]}
    servers = {
        name: {"command": sys.executable, "args": [script, name], **more}
        for name, more in {
            "only": {"includeTools": ["only_read"], "cwd": "db", "timeout": 60000, "odd": 1},
            "most": {"disabledTools": ["most_drop"]},
            "flagged": {"disabled": True},
            "rejected": {},
            "own": {},
        }.items()
    } | {"far": {"type": "http", "url": "http://127.0.0.1:1/mcp", "oauth": oauth}}
    project.write(".mcp.json", json.dumps({"mcpServers": servers}))
    project.plans("01-01")
    mine = {"mine": {"command": sys.executable, "args": [script, "mine"]}}
    choices = {"disabledMcpServers": ["rejected", "mine"]}
    claude = {"mcpServers": mine, "projects": {str(project.path): choices}}
    write_all(project, {"../home/.claude.json": claude, **TURNED_OFF[agent]})

    calls = [{f"{name}_{tool}": {}} for name in ("only", "most") for tool in ("read", "drop")]
    result, answers, _ = play(project, agent, calls)

    assert re.findall(r"<(\w+ (?:read|drop))", "".join(answers)) == ["only read", "most read"]
    assert "<only read db>" in answers[0]
    started = sorted(file.name for file in project.path.parent.glob("started-*"))
    assert started == ["started-most", "started-only"]
    assert "rejected is turned off" in result.err
