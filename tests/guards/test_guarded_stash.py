"""With `guard on`, `git stash -u` is refused before it has done anything."""

import pytest
from harness import write_script

WATCH = 'cat >>"$SCRATCH/seen"'


def assert_is_refused(project, command="git stash -u"):
    project.sh("echo edit >shared.txt; echo new >new.txt")
    assert "Nothing was stashed" in project.sh(command, code=128).err
    assert project.dirt == " M shared.txt\n?? new.txt" and not project.git("stash", "list")


def test_other_uses_of_the_stash_and_an_earlier_hook_go_on_working(project):
    project.hook("reference-transaction", WATCH)
    hooks = sorted((project.path / ".git").glob("hooks*/*"))
    project.sh("touch old.txt; git stash -qu; git tag old stash; git stash drop -q")
    project.gsd("guard", "on")
    project.gsd("hooks", "install")
    project.gsd("hooks", "uninstall")

    assert_is_refused(project)
    assert_is_refused(project, "mkdir -p sub; cd sub; git stash -a")
    project.sh("git stash -q; git stash pop -q; git rebase -q --autostash --force-rebase --root")
    project.sh("git stash store $(git rev-parse old); git stash drop -q; git branch watched")
    assert project.read("shared.txt") == "edit\n" and "heads/watched" in project.noted("seen")

    other = project.scratch / "other"
    project.git("worktree", "add", "-q", other)
    project.sh("touch x; git stash -qu; git stash drop -q", cwd=other)
    project.gsd("guard", "off", cwd=other)
    assert_is_refused(project)
    project.gsd("guard", "off")
    project.sh("git stash -qu; test ! -e new.txt")
    assert sorted((project.path / ".git").glob("hooks*/*")) == hooks


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_tracked_or_shared_hooks_folder_is_respected(project, is_shared):
    folder = (project.scratch if is_shared else project.path) / "tools"
    write_script(folder / "pre-commit", "true")
    project.commit()
    project.git("config", "core.hooksPath", folder)
    if is_shared:
        project.gsd("guard", "on", code=None)
        assert not (folder / "reference-transaction").exists()
    project.gsd("guard", "on", *["--shared"] * is_shared)
    assert_is_refused(project)
    project.gsd("guard", "off")
    project.sh("git stash -qu")
    assert is_shared or [file.name for file in folder.iterdir()] == ["pre-commit"]
