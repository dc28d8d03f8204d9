"""`remove-workspace` deletes nothing that exists only there."""

from pathlib import Path

import pytest
from harness import Project

DETACHED_COMMIT = "git switch -qd; git commit -q --allow-empty -m mine"


def new_member(project, strategy):
    args = ("--name", "w", "--repos", ".", "--strategy", strategy, "--json")
    made = project.gsd("new-workspace", *args).json
    return Project(Path(made["path"], made["members"][0]["name"]), project.scratch)


def remove(project, code=0):
    project.gsd("remove-workspace", "w", "--yes", code=code)


@pytest.mark.parametrize(
    "strategy, make, clear",
    [
        ("worktree", "git init -q lab", "rm -rf lab"),
        ("worktree", "echo x >new; git add new; rm new", "git reset -q"),
        ("worktree", "git merge -q --no-ff --no-commit side", "git merge --abort"),
        ("clone", 'git worktree add -qd "$SCRATCH/other"', "git worktree remove other"),
        ("clone", DETACHED_COMMIT, "git switch -q -"),
        ("clone", f"{DETACHED_COMMIT}; git tag v1; git switch -q -", "git push -q origin v1"),
    ],
    ids=["nested repository", "staged", "merge", "worktree", "detached", "tag"],
)
def test_removal_waits_until_nothing_would_be_lost(project, strategy, make, clear):
    project.sh("git switch -qc side; git commit -q --allow-empty -m side; git switch -q main")
    member = new_member(project, strategy)
    member.sh(make)

    remove(project, code=1)

    member.sh(clear)
    remove(project)
    assert not member.path.exists()


def test_notes_edited_copies_and_earlier_rescues_outlive_a_clone(project):
    project.write("key.secret", "the source's key")
    member = new_member(project, "clone")
    member.write("key.secret", "an edited key")
    member.write(".git/gsd/rescued/earlier/db", "rescued rows")
    member.sh("echo 'Launch is on Friday.' >>../WORKSPACE.md")

    remove(project)

    kept = {file.name: file.read_text() for file in Path.home().rglob("*") if file.is_file()}
    assert (kept["key.secret"], kept["db"]) == ("an edited key", "rescued rows")
    assert "Launch is on Friday." in kept["WORKSPACE.md"]


def test_a_link_in_a_members_place_is_not_followed(project):
    member = new_member(project, "clone")
    member.write("key.secret", "mine")
    member.path.rename(project.scratch / "moved")
    member.path.symlink_to(project.scratch / "moved")

    remove(project)

    assert project.noted("moved/key.secret") == "mine" and not member.path.parent.exists()
