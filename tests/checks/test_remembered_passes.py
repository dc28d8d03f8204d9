"""A pass is remembered only for the same tree under the same commands."""

import pytest

COUNTED = 'echo run >>"$SCRATCH/checks"'


@pytest.fixture
def project(project):
    """01-01 has passed the check, and was held only because a file was in its way."""
    # With planning files out of git, changing a command leaves the tree as it is.
    project.config({"test_command": COUNTED}, commit_docs=False)
    project.plans("01-01")
    project.write("01-01.txt", "in the way")
    project.wave(code=1)
    project.sh("rm 01-01.txt")
    return project


def test_a_pass_counts_again_under_the_same_commands(project):
    checks = project.noted("checks")
    assert project.land().outcomes == {"01-01": "landed"}
    assert project.noted("checks") == checks


@pytest.mark.parametrize("command", ["test_command", "setup_command"])
def test_a_pass_does_not_count_under_a_stricter_command(project, command):
    project.config({"test_command": COUNTED, command: "test ! -e 01-01.txt"}, commit_docs=False)
    assert project.land(code=1).outcomes == {"01-01": "held"}
    assert not project.has("01-01.txt")
