"""`forensics` with the five real agent CLIs. `make test-agents` runs these."""

import json
import re

import pytest
from loopback import only_loopback  # noqa: F401
from scripted_model import scripted_model
from test_agent_clis import AGENTS, project, run  # noqa: F401

pytestmark = pytest.mark.agents
ANSWER = "## Cause\n\nIt gave up.\n\n## Next command\n\n`git gsd retry 01-01`\n"


def writing(agent, path):
    """With the program's own tool, since the role has no shell."""
    return {
        "claude": {"Write": {"file_path": path, "content": ANSWER}},
        "codex": f"printf %s '{ANSWER}' >{path}",
        "opencode": {"write": {"filePath": path, "content": ANSWER}},
    }.get(agent, {"write_file": {"file_path": path, "content": ANSWER}})


@pytest.mark.parametrize("agent", AGENTS)
def test_it_reads_the_held_work_and_answers(project, agent):  # noqa: F811
    project.plans("01-01")
    project.wave("work; exit 1", code=1)

    def script(prompt):
        path = re.search(r"Write `(\S+FORENSICS\.md)`", prompt)[1]
        return ["git diff main...HEAD", writing(agent, path)]

    with scripted_model(script) as server:
        result = run(project, server, agent, "forensics", code=None)

    log = project.gsd("logs", "forensics").out
    answer = {"cause": "It gave up.", "command": "git gsd retry 01-01", "warning": None}
    assert result.json["diagnosis"] == answer, log
    assert "+made by 01-01" in json.dumps(server.requests[-1]), log
