"""Planning files that stay out of git have no history, so none may be overwritten unsaved."""

import pytest
from harness import PHASE

MAP, NOTES = ".planning/codebase/MAP.md", ".planning/codebase/NOTES.md"
OWNED = [".planning/STATE.md", ".planning/ROADMAP.md"]
SUMMARY = f"{PHASE}/01-01-SUMMARY.md"


@pytest.fixture
def project(project):
    project.sh("git rm -rq --cached .planning; echo .planning/ >.gitignore")
    project.commit()
    project.write(MAP, "old\n")
    project.write(NOTES, "old\n")
    project.plan("01-01", files=["01-01.txt", MAP])
    return project


def rescued(project):
    files = (project.path / ".git/gsd/rescued").rglob("*")
    return sorted(file.read_text() for file in files if file.is_file())


def test_delivery_keeps_a_copy_of_what_the_user_wrote_meanwhile(project):
    project.wave(f'echo theirs >{MAP}; echo mine >"$CHECKOUT/{MAP}"; work; summary')
    assert (project.read(MAP), rescued(project)) == ("theirs\n", ["mine\n"])


def test_only_files_that_the_plan_lists_are_delivered(project):
    project.wave(f"echo listed >{MAP}; echo unlisted >{NOTES}; work; summary")
    assert (project.read(MAP), project.read(NOTES)) == ("listed\n", "old\n")
    assert rescued(project) == ["unlisted\n"]


def test_listing_an_owned_file_does_not_let_a_plan_replace_or_remove_it(project):
    project.plan("01-01", files=["01-01.txt", *OWNED])
    project.wave("echo x >.planning/STATE.md; rm .planning/ROADMAP.md; work; summary")
    assert "Written by a person." in project.read(".planning/STATE.md")
    assert "- [x] 01-01" in project.read(".planning/ROADMAP.md")


def test_a_planning_file_that_the_agent_forces_into_git_stays_out(project):
    script = f"echo new >{MAP}; git add -f {MAP}; unhooked commit -qm map; work; summary"
    assert "kept out of git" in project.wave(script, code=1).plans["01-01"]["reason"]
    project.land("--accept")
    assert (project.read(MAP), project.git("ls-files", ".planning")) == ("new\n", "")


def test_a_retry_keeps_edits_made_by_hand_in_the_worktree(project):
    held = project.wave(f"echo draft >{MAP}; work; summary; exit 1", code=1).plans["01-01"]
    project.sh(f"echo better >{MAP}", cwd=held["worktree"])
    project.retry("01-01", "summary")
    assert project.read(MAP) == "better\n"


def test_a_retry_copies_nothing_through_a_link_that_the_agent_made(project):
    link = 'mv .planning/codebase "$SCRATCH/other"; ln -s "$SCRATCH/other" .planning/codebase'
    project.wave(f"{link}; exit 1", code=1)
    project.write(".planning/codebase/NEW.md", "new\n")
    project.retry("01-01", "test -f .planning/codebase/NEW.md; work; summary")
    assert not (project.scratch / "other/NEW.md").exists()


def test_a_summary_in_the_checkout_does_not_replace_the_one_in_the_worktree(project):
    project.wave("work; summary theirs; exit 1", code=1)
    project.write(SUMMARY, "mine\n")
    project.land()
    assert (project.read(SUMMARY), rescued(project)) == ("theirs\n", ["mine\n"])
