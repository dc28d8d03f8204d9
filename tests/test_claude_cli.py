"""The real Claude Code CLI as the executor. `make test-agents` runs these."""

import fcntl
import os
import re
import socket
import sqlite3
import struct
from pathlib import Path

import psutil
import pytest
from scripted_model import scripted_model

pytestmark = pytest.mark.agents
CLAUDE = Path(__file__).parents[1] / ".tools/claude/node_modules/.bin"
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


@pytest.fixture(autouse=True)
def only_loopback():
    up = {name for name, interface in psutil.net_if_stats().items() if interface.isup}
    assert up <= {"lo"}, "an agent CLI runs only in a network namespace; use `make test-agents`"
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def wave(project, server, code=0):
    env = {
        "PATH": f"{CLAUDE}:{os.environ['PATH']}",
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }
    return project.gsd("wave", "--agent", "claude", "--json", "--timeout", 120, env=env, code=code)


def bash(command):
    return "Bash", {"command": command}


def executor(*extra):
    """All that it knows, it reads from our prompt."""

    def script(prompt):
        id = re.search(r"carrying out plan (\S+)", prompt)[1]
        summary = re.search(r"Write `(.*)`", prompt)[1]
        folder = summary.partition("/.planning/")[0]
        return [
            ("Write", {"file_path": f"{folder}/{id}.txt", "content": "by Claude\n"}),
            *map(bash, extra),
            bash(f'git add {id}.txt && git commit -m "feat({id}): write the file"'),
            ("Write", {"file_path": summary, "content": "---\nstatus: complete\n---\n"}),
            bash(f'git add {summary} && git commit -m "docs({id}): complete plan"'),
        ]

    return script


def test_claude_completes_a_two_plan_wave_that_lands(project):
    project.write("Makefile", "test:\n\tcat 01-*.txt >>$(SCRATCH)/tested || true\n")
    project.write("verify.py", "import os\nopen(os.environ['SCRATCH'] + '/verified', 'w')\n")
    for id in ("01-01", "01-02"):
        project.plan(id, body="<verify><automated>python3 verify.py</automated></verify>")
    project.commit()

    with scripted_model(executor("make test", "python3 verify.py")) as server:
        result = wave(project, server)

    assert result.outcomes == {"01-01": "landed", "01-02": "landed"}
    assert (result.notes("01-01"), result.notes("01-02")) == ("", "")
    assert project.read("01-02.txt") == "by Claude\n"
    assert "feat(01-01): write the file" in project.subjects()
    assert project.noted("tested").count("by Claude") == 4
    assert (project.scratch / "verified").exists()
    assert all("sonnet" in model for model in server.models)
    assert "\nBash make test\n" in project.gsd("logs", "01-01").out
    journal = sqlite3.connect(project.path / ".git/gsd/journal.db")
    query = "SELECT json_extract(data, '$.cost_usd') > 0 FROM events WHERE kind = 'agent_ended'"
    assert journal.execute(query).fetchall() == [(1,), (1,)]


def test_a_command_that_the_plan_does_not_need_is_refused_and_named(project):
    project.plans("01-01")
    unneeded = f"python3 -c \"open('{project.scratch}/escaped', 'w')\""
    with scripted_model(executor(unneeded, "git push")) as server:
        notes = wave(project, server).notes("01-01")
    assert "the agent was refused: Bash python3 -c" in notes and "Bash git push" in notes
    assert not (project.scratch / "escaped").exists()


def test_a_bad_key_is_given_as_the_reason(project):
    project.plans("01-01")
    with scripted_model(None) as server:
        reason = wave(project, server, code=1).plans["01-01"]["reason"]
    assert re.search("(?i)api.key|401", reason)
