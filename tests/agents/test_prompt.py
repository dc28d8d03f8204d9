"""What an agent is told, and what it is allowed to run."""

import json
from pathlib import Path

import pytest
from harness import PHASE

from gsd_git import Launch
from gsd_git.agents.runtimes.claude import Claude
from gsd_git.planning.relocation import relocate


def test_the_prompt_has_the_plan_and_its_context_but_not_upstreams_workflow(project):
    project.write(".planning/PROJECT.md", "# Project")
    project.write(f"{PHASE}/01-CONTEXT.md", "# Decisions")
    upstream = "<execution_context>\n@~/.claude/workflows/execute-plan.md\n</execution_context>"
    project.plan(
        "01-01", body=f"{upstream}\ncd {project.path}/src && echo $(touch ran) {{{{plan}}}}"
    )
    project.commit()

    worktree = project.wave("exit 1", code=1).plans["01-01"]["worktree"]

    prompt = project.prompt("01-01")
    assert f"cd {worktree}/src && echo $(touch ran) {{{{plan}}}}" in prompt
    assert f"{worktree}/.planning/PROJECT.md" in prompt and f"{PHASE}/01-CONTEXT.md" in prompt
    assert f"Write `{worktree}/{PHASE}/01-01-SUMMARY.md`" in prompt
    assert "execute-plan.md" not in prompt and not Path(worktree, "ran").exists()


@pytest.mark.parametrize(
    "text, expected",
    [
        ("cd /srv/shop && make", "cd WT && make"),
        ("@/srv/shop/a.md /srv/shop-admin /x/srv/shop", "@WT/a.md /srv/shop-admin /x/srv/shop"),
        ("cd /Users/ann/code/shop/web; cat /Users/ann/code/shop/a", "cd WT/web; cat WT/a"),
        ('cd "/Users/ann/My Code/renamed/web"', 'cd "WT/web"'),
        ("cd /Users/ann/renamed", "cd WT"),
        ("cd /tmp/build && cd web", "cd /tmp/build && cd web"),
    ],
)
def test_absolute_paths_to_the_project_lead_to_the_worktree(tmp_path, text, expected):
    (tmp_path / "web").mkdir()
    assert relocate(text, Path("/srv/shop"), tmp_path) == expected.replace("WT", str(tmp_path))


def test_claude_may_run_git_and_the_plans_programs_and_no_plan_text_is_an_argument(tmp_path):
    commands = ["CI=1 npm test | tail -3", "rm -rf dist && ./build.sh", "It's prose"]
    argv = Claude().command(Launch("executor", tmp_path, tmp_path, "opus", commands))
    settings = json.loads(Path(argv[argv.index("--settings") + 1]).read_text())
    rules = ("git *", "CI=1 npm *", "tail *", "rm -rf dist", "./build.sh *")
    assert {f"Bash({rule})" for rule in rules} <= set(settings["permissions"]["allow"])
    assert "--model=opus" in argv and "npm" not in " ".join(argv)


def test_claudes_error_is_believed_over_its_subtype():
    result = {"type": "result", "subtype": "success", "is_error": True, "result": "Bad key"}
    assert Claude().report(["noise", "[]", json.dumps(result)]).error == "Bad key"
