"""The five real agent CLIs, against a scripted model. `make test-agents` runs these."""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from harness import PHASE, Project
from loopback import only_loopback  # noqa: F401
from mcp_servers import SECRET, http_server, stdio_entry
from scripted_model import scripted_model

pytestmark = pytest.mark.agents
TOOLS = Path(__file__).parents[2] / ".tools/agents"
AGENTS = ("claude", "codex", "gemini", "opencode", "qwen")
# The plan's verify command, which does an agent's work too: each program has its own editing tools.
BUILD = """import glob, os
if "GSD_OUTPUT" in os.environ:
    open(os.environ["GSD_PLAN_ID"] + ".txt", "w").write("built")
    open(os.environ["GSD_OUTPUT"], "w").write("done")
assert glob.glob("01-*.txt")
"""


@pytest.fixture
def project(project, monkeypatch):
    """Not in the temporary folder, which Codex's sandbox leaves writable anyway."""
    folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
    shutil.copytree(project.path, folder / "repo")
    shutil.copytree(project.scratch / "home", folder / "home")
    monkeypatch.setenv("HOME", str(folder / "home"))
    moved = Project(folder / "repo", project.scratch)
    moved.write("build.py", BUILD)
    yield moved
    shutil.rmtree(folder)


def pointed_at(server, agent):
    """The environment, and settings in the scratch home, that send this agent to the server."""
    url, home = f"http://127.0.0.1:{server.server_port}", Path(os.environ["HOME"])
    provider = {"npm": "@ai-sdk/openai-compatible", "models": {"mock": {}}}
    provider["options"] = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
    codex = 'model = "mock"\nmodel_provider = "mock"\n[model_providers.mock]\nname = "mock"\n'
    codex += f'base_url = "{url}/v1"\n'
    codex += 'env_key = "OPENAI_API_KEY"\nwire_api = "responses"\nstream_max_retries = 0\n'
    quiet = {"privacy": {"usageStatisticsEnabled": False}}
    path, settings, env = {
        "claude": (
            None,
            None,
            {
                "ANTHROPIC_BASE_URL": url,
                "ANTHROPIC_API_KEY": "dummy",
                "CLAUDE_CODE_MAX_RETRIES": "0",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            },
        ),
        "codex": (".codex/config.toml", codex, {"OPENAI_API_KEY": "dummy"}),
        "gemini": (
            ".gemini/settings.json",
            {"security": {"auth": {"selectedType": "gemini-api-key"}}, **quiet},
            {
                "GOOGLE_GEMINI_BASE_URL": url,
                "GEMINI_API_KEY": "dummy",
                "GEMINI_MODEL": "gemini-2.5-flash",
            },
        ),
        "opencode": (
            ".config/opencode/opencode.json",
            {"provider": {"mock": provider}, "model": "mock/mock", "autoupdate": False},
            {
                "OPENCODE_DISABLE_MODELS_FETCH": "1",
                "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
                "npm_config_offline": "true",
            },
        ),
        "qwen": (
            ".qwen/settings.json",
            {"security": {"auth": {"selectedType": "openai"}}, **quiet},
            {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "mock"},
        ),
    }[agent]
    if path:
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(settings if isinstance(settings, str) else json.dumps(settings))
    return {**env, "PATH": f"{TOOLS}/node_modules/.bin:{os.environ['PATH']}"}


def run(project, server, agent, *args, code=0):
    env = pointed_at(server, agent)
    return project.gsd(*args, "--agent", agent, "--json", "--timeout", 60, env=env, code=code)


def executor(*extra):
    """It learns its plan from our prompt."""

    def script(prompt):
        id = re.search(r"carrying out plan (\S+)", prompt)[1]
        commit = f'git commit -m "feat({id}): build it"'
        work = ["python3 build.py", "git gsd check", "git clean -fdx"]
        return [*work, *extra, f"git add {id}.txt {PHASE}", commit]

    return script


def plans(project, *ids):
    for id in ids:
        project.plan(id, body="<verify><automated>python3 build.py</automated></verify>")
    project.commit()


@pytest.mark.parametrize("agent", AGENTS)
def test_it_lands_a_wave_and_is_refused_git_clean(project, agent):
    ids = ("01-01", "01-02")[: 2 if agent == "claude" else 1]
    plans(project, *ids)
    unneeded = ["make -f /dev/null"] * (agent != "codex")

    project.hook("pre-commit", 'touch "$(git rev-parse --git-dir)/linted"')
    project.hook(
        "commit-msg", 'cd "$(git rev-parse --git-dir)"; [ ! -e linted ] || echo Linted: 1 >>"$1"'
    )

    with scripted_model(executor(*unneeded, "git branch stray")) as server:
        result = run(project, server, agent, "wave", code=None)

    log = project.gsd("logs", "01-01").out
    assert result.outcomes == dict.fromkeys(ids, "landed"), log
    assert project.read("01-01.txt") == "built" and "feat(01-01): build it" in project.subjects()
    assert "git gsd refuses git clean" in json.dumps(server.requests[-1])
    assert "may not move refs/heads/stray" in json.dumps(server.requests[-1]), log
    assert "Linted: 1" in project.git("log", "-1", "--grep=build it")
    assert "verify passed" in json.dumps(server.requests[-1]), log
    assert "python3 build.py" in log and '{"type"' not in log
    assert agent == "codex" or "make -f /dev/null" in result.notes("01-01"), log
    unit = project.gsd("history", "--json").json["runs"][0]["units"][0]
    assert unit["tokens"] and (agent != "claude" or unit["cost_usd"])
    assert agent != "claude" or "sonnet" in server.requests[-1]["model"]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_bad_key_is_named_and_pauses_the_run(project, agent):
    plans(project, "01-01", "01-02")
    with scripted_model(None) as server:
        result = run(project, server, agent, "wave", "--jobs", 1, code=1)
    assert "a bad or missing key" in result.plans["01-01"]["reason"], project.gsd("logs").out
    assert result.outcomes == {"01-01": "held", "01-02": "waiting"}


@pytest.mark.parametrize("agent", AGENTS)
def test_it_finds_an_installed_skill_and_calls_the_projects_servers_and_ours(project, agent):
    project.gsd(
        "skills", "install", "--runtime", agent, *["--local"] * (agent in ("claude", "gemini"))
    )
    calls = [{"status": {}}, {"token_is_right": {}}, {"ping": {}}, {"decide": {"text": "No"}}]
    with http_server() as url, scripted_model(executor(*calls)) as server:
        servers = {
            "gsd": {"command": sys.executable, "args": ["-m", "gsd_git", "mcp", "serve"]},
            "local": stdio_entry(),
            "far": {
                "type": "http",
                "url": url,
                "headers": {"Authorization": "Bearer ${API_TOKEN}"},
            },
        }
        project.write(".mcp.json", json.dumps({"mcpServers": servers}))
        project.write(".gitignore", ".mcp.json\n")
        plans(project, "01-01")
        env = {**pointed_at(server, agent), "API_TOKEN": SECRET}
        result = project.gsd(
            "wave", "--agent", agent, "--json", "--timeout", 120, env=env, code=None
        )

    log, told = project.gsd("logs", "01-01").out, json.dumps(server.requests[-1])
    assert result.outcomes == {"01-01": "landed"}, log
    for said in ("git-gsd-wave", "current_phase", "the token is right", "pong", "may only read"):
        assert said in told, log
    assert "a tool failed" in result.notes("01-01") and "decide" in result.notes("01-01")
    assert SECRET not in told and not project.has(".gemini/settings.json")
