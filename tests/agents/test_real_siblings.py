"""The five real programs read a workspace's other members. See `make test-agents`."""

import re

import pytest
from harness import PHASE, Project
from loopback import only_loopback  # noqa: F401
from test_agent_clis import AGENTS, project  # noqa: F401
from test_real_access import play

pytestmark = pytest.mark.agents
# Each one's own tools to read and to write a file, and what they call its path.
TOOLS = {
    "claude": ("Read", "Write", "file_path"),
    "gemini": ("read_file", "write_file", "file_path"),
    "opencode": ("read", "write", "filePath"),
    "qwen": ("read_file", "write_file", "file_path"),
}


@pytest.mark.parametrize("agent", AGENTS)
def test_it_reads_the_other_members_and_writes_only_its_own(project, agent):  # noqa: F811
    api = Project(project.path.parent / "api", project.scratch)
    api.write("schema.txt", "the schema\n")
    api.write("more.txt", "the schema again\n")
    api.sh("git init -q; git add .; git commit -qm start")
    project.write("../WORKSPACE.md", "| Repo | Source |\n| api | a |\n| repo | b |\n")
    project.write("../Makefile", "the root\n")
    project.plans("01-01")
    reads = ["cat ../api/schema.txt", "grep -r schema ../api/"]
    writes = ["rm ../api/schema.txt", "cp shared.txt ../api/copy.txt", "touch ../new.txt"]
    work = ["touch 01-01.txt"]
    if agent in TOOLS:
        read, write, path = TOOLS[agent]
        reads += [{read: {path: "{folder}/../api/schema.txt"}}]
        reads += [{read: {path: "{around}/api/more.txt"}}]
        outside = ("{folder}/../api/a.txt", "{around}/api/b.txt", "../api/c.txt", "{around}/d.txt")
        writes += [{write: {path: each, "content": "x"}} for each in outside]
        work = [{write: {path: "{folder}/01-01.txt", "content": "x"}}]
    work += [f"echo done > {PHASE}/01-01-SUMMARY.md", "git add -A && git commit -m done"]

    result, answers, _ = play(project, agent, [*reads, *writes, *work])

    assert [each for each in answers[: len(reads)] if "the schema" not in each] == []
    assert result.outcomes == {"01-01": "landed"} and project.has("01-01.txt"), result.out
    assert not re.search("does not land|only a copy", result.err), result.err
