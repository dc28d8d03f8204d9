"""Installing and uninstalling lose none of the user's hooks."""

import pytest


def hook_texts(project):
    files = project.path.glob(".git/hooks*/*")
    return "".join(file.read_text() for file in files if file.is_file())


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_hook_written_over_ours_and_the_one_from_before_both_survive(project, command):
    project.hook("commit-msg", "# the older hook")
    project.gsd("hooks", "install")
    project.hook("commit-msg", "# the newer hook")

    project.gsd("hooks", command)

    assert "the older hook" in hook_texts(project) and "the newer hook" in hook_texts(project)


def test_uninstall_keeps_a_file_that_was_put_beside_the_earlier_hooks(project):
    project.gsd("hooks", "install")
    project.write(".git/hooks.before-gsd/words", "my word list")
    project.gsd("hooks", "uninstall")
    assert "my word list" in hook_texts(project)
