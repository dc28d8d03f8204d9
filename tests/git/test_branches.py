"""Moving a branch, or a detached checkout, around the person's own work."""

import pytest

from gsd_git.git import branches
from gsd_git.git.branches import InTheWay
from gsd_git.git.repo import Repo


def commit_aside(project, script):
    """The present commit, and one on top of it that is not checked out."""
    made = project.sh(
        f"git rev-parse HEAD; {script}; git commit -qm next; git rev-parse HEAD;"
        "git reset -q --hard HEAD^"
    )
    return made.out.split()


def advance(folder, branch, old, new):
    repo = Repo.open(folder)
    return branches.advance(repo, branch, old, new, "test", repo.git_dir / "marker")


def test_a_detached_checkout_moves_unless_an_edit_or_a_commit_is_in_the_way(project):
    old, new = commit_aside(project, "git switch -qd; echo new >shared.txt; git add .")
    project.write("shared.txt", "mine\n")
    with pytest.raises(InTheWay, match=r"shared\.txt"):
        advance(project.path, "HEAD", old, new)
    project.commit("mine")
    assert not advance(project.path, "HEAD", old, new)
    project.sh(f"git switch -qd {old}; echo mine >other.txt")

    assert advance(project.path, "HEAD", old, new)

    assert (project.git("rev-parse", "HEAD"), project.tip) == (new, old)
    assert (project.read("shared.txt"), project.dirt) == ("new\n", "?? other.txt")


def test_a_submodule_that_is_at_its_new_commit_already_is_not_an_edit(project):
    project.sh(
        "git init -q lib; git -C lib commit -q --allow-empty -m one; git add lib; git commit -qm a"
    )
    old, new = commit_aside(project, "git -C lib commit -q --allow-empty -m two; git add lib")
    project.sh("git -C lib commit -q --allow-empty -m mine; git add lib")
    with pytest.raises(InTheWay, match="changes to lib"):
        advance(project.path, "main", old, new)
    project.sh("git reset -q; git -C lib reset -q HEAD^; echo mine >lib/notes")

    assert advance(project.path, "main", old, new)

    assert project.tip == new and project.has("lib/notes")


@pytest.mark.parametrize("setting", ["config core.autocrlf true", "sparse-checkout set .planning"])
def test_every_kind_of_change_is_taken_back(project, setting):
    project.sh("mkdir d o; echo 1 | tee d/x f o/a o/b e; ln -s f l; git add .; git commit -qm a")
    old, new = commit_aside(
        project,
        "rm -r d f l o/b; mkdir f; echo 2 | tee d f/y o/a o/c x.secret >/dev/null;"
        "chmod +x e; ln -s e l; git add -Af .",
    )
    project.git(*setting.split())
    repo, listing = Repo.open(project.path), "find . -path ./.git -prune -o -print | sort"
    before = project.sh(listing).out
    assert advance(project.path, "main", old, new)

    assert branches.retreat(repo, "main", old, new, "test", repo.git_dir / "marker") == []

    assert (project.tip, project.dirt, project.sh(listing).out) == (old, "", before)
