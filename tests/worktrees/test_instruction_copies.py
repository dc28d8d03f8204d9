"""Copies of the person's instructions: edits to them, links among them, and keeping them fresh."""

import os

import pytest

from gsd_git.git.repo import Repo
from gsd_git.worktrees.instructions import untracked_instructions


def rescued(project, name):
    return [file.read_text() for file in (project.path / ".git/gsd").rglob(name)]


@pytest.mark.parametrize("ignored", ["", "AGENTS.md"])
def test_a_plan_that_lists_one_is_refused_before_its_agent_starts(project, ignored):
    project.write(".gitignore", ignored)
    project.plan("01-01", files=["AGENTS.md"])
    project.commit()
    project.write("AGENTS.md", "mine")

    result = project.gsd("wave", *project.agent(), code=2)

    assert "AGENTS.md (01-01)" in result.err and "git add -f" in result.err
    assert not (project.scratch / "ran").exists()


def test_work_on_one_in_a_listed_folder_is_held_until_it_is_committed_and_redone(project):
    project.plan("01-01", files=["web/"])
    project.plan("01-02", files=["api/", "CLAUDE.local.md"])
    project.commit()
    for path in ("web/AGENTS.md", "api/AGENTS.md", "CLAUDE.local.md"):
        project.write(path, "mine\n")
    scripts = {
        "01-01": "echo more >>web/AGENTS.md; put web/a a; finish",
        "01-02": "echo more >>CLAUDE.local.md; put api/a a; finish",
    }

    result = project.wave(scripts, code=1)

    assert result.outcomes == {"01-01": "held", "01-02": "landed"}
    assert "git does not have: web/AGENTS.md" in result.plans["01-01"]["reason"]
    project.sh("git add web/AGENTS.md; git commit -qm mine")
    project.retry("01-01", "echo more >>web/AGENTS.md; commit web/AGENTS.md")
    assert project.read("web/AGENTS.md") == "mine\nmore\n"


def test_an_edit_through_a_link_reaches_the_tracked_file(project):
    project.write("AGENTS.md", "old\n")
    project.write(".agents/skills/a/SKILL.md", "old\n")
    project.plan("01-01", files=["CLAUDE.md", ".agents/skills/a/SKILL.md"])
    project.commit()
    project.sh(
        'mkdir .claude; ln -s "$PWD/.agents/skills" .claude/skills; ln -s AGENTS.md CLAUDE.md'
    )

    project.wave("echo new >>CLAUDE.md; echo new >>.claude/skills/a/SKILL.md; finish")

    assert project.show("HEAD", "AGENTS.md").split() == ["old", "new"]
    assert project.show("HEAD", ".agents/skills/a/SKILL.md").split() == ["old", "new"]


def test_a_retry_gets_them_as_the_person_has_them_and_no_edit_is_lost(project):
    project.plans("01-01")
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md"):
        project.write(name, "first")
    project.wave("echo agent | tee CLAUDE.md QWEN.md; exit 1", code=1)
    project.write("GEMINI.md", "second")
    project.retry("01-01", "exit 1", code=1)
    project.sh("rm AGENTS.md; echo third | tee CLAUDE.md GEMINI.md")

    result = project.retry("01-01", 'cat [ACGQ]*.md >"$SCRATCH/seen"; work; finish')

    assert project.noted("seen").split() == ["third", "third", "agent"]
    assert "moved its edits of CLAUDE.md" in result.notes("01-01")
    assert rescued(project, "CLAUDE.md") == rescued(project, "QWEN.md") == ["agent\n"]


def test_a_worktree_that_is_used_again_has_none_that_the_person_has_deleted(project):
    project.write(".gitignore", "CLAUDE.md\n")
    project.plan("01-02", wave=2, depends_on=["01-01"])
    project.plans("01-01")
    project.write("CLAUDE.md", "mine")
    scripts = {
        "01-01": 'rm "$CHECKOUT/CLAUDE.md"; work; finish',
        "01-02": "test ! -e CLAUDE.md; work; finish",
    }

    assert project.wave(scripts, "--all").outcomes == {"01-01": "landed", "01-02": "landed"}


def test_links_within_a_skill_are_followed_unless_they_loop_or_hold_too_much(project):
    project.write(".gitignore", ".claude/\nlocal/\n")
    project.commit()
    project.write("local/AGENTS.md", "in an ignored folder")
    project.write("local/notes.md", "linked")
    project.sh(
        f"""cd {project.scratch}; mkdir -p small big; touch small/a.md big/b
        ln -s . small/again; ln -s self small/self; ln -s nowhere small/gone
        cd {project.path}; mkdir -p .claude/skills/s; ln -s local/notes.md CLAUDE.md
        ln -s {project.scratch}/small {project.scratch}/big .claude/skills/s
        ln -s ../../.. .claude/skills/s/top; mkdir .qwen; ln -s ../.claude/skills .qwen/skills"""
    )
    os.truncate(project.scratch / "big/b", 60_000_000)

    assert untracked_instructions(Repo.open(project.path)) == {
        ".claude/skills/s/small/a.md": None,
        ".qwen/skills": ".claude/skills",
        "CLAUDE.md": None,
    }


def test_a_job_that_is_asked_to_change_one_is_held(project):
    project.commit()
    project.write("AGENTS.md", "mine\n")
    agent = project.agent("echo more >>AGENTS.md; finish")

    result = project.gsd("quick", *agent, "Add a line to AGENTS.md", code=1)

    assert "git does not have: AGENTS.md" in result.out
