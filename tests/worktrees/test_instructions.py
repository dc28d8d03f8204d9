"""The person's instructions for agents, where git does not have them."""

import re

from gsd_git.git.repo import Repo
from gsd_git.worktrees.instructions import untracked_instructions


def test_instructions_skills_and_settings_are_found_and_nothing_else(project):
    project.write(".gitignore", ".claude/\nCLAUDE.local.md\nnode_modules/\n")
    project.write("GEMINI.md", "tracked")
    project.write("kept/api/SKILL.md", "linked")
    project.commit()
    wanted = [".agents/skills/a/SKILL.md", ".claude/settings.local.json", ".claude/skills/b/b.py"]
    wanted += ["AGENTS.md", "web/.claude/CLAUDE.md", "web/CLAUDE.local.md"]
    others = [".claude/.credentials.json", ".claude/worktrees/x/CLAUDE.md", "notes.md"]
    others += ["node_modules/x/AGENTS.md", ".claude/skills/b/.git/HEAD"]
    for path in wanted + others:
        project.write(path, "text")
    (project.path / ".claude/skills/api").symlink_to("../../kept/api")

    found = untracked_instructions(Repo.open(project.path))

    assert found == {**dict.fromkeys(wanted), ".claude/skills/api": "kept/api"}


def test_they_reach_each_agent_and_neither_the_check_nor_a_commit(project):
    project.write(".gitignore", ".claude/\n")
    project.check("test ! -e CLAUDE.md && test ! -e .claude")
    project.plans("01-01", "01-02")
    project.write("CLAUDE.md", "Never touch billing.")
    project.write(".claude/skills/api/SKILL.md", "Use the client.")
    agent = (
        "grep -q billing CLAUDE.md; test -s .claude/skills/api/SKILL.md; git add -A; work; finish"
    )

    result = project.wave(agent, "--jobs", 1)

    assert result.outcomes == {"01-01": "landed", "01-02": "landed"}
    assert not re.search("CLAUDE|SKILL", result.notes("01-01") + result.notes("01-02"))
    assert project.dirt == "?? CLAUDE.md"
    prompt = project.prompt("01-02")
    assert "Read `CLAUDE.md`" in prompt and "`mkdir`" in prompt and "Your port is" in prompt


def test_a_retry_goes_on_after_the_person_has_committed_one(project):
    project.plans("01-01")
    project.write("AGENTS.md", "old")
    project.wave("work; exit 1", code=1)
    project.write("AGENTS.md", "new")
    project.commit()

    result = project.retry("01-01", "grep -q new AGENTS.md; finish")

    assert result.outcomes == {"01-01": "landed"} and "AGENTS" not in result.out
