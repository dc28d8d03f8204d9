"""The default place for worktrees has no space and no hidden folder in its path."""

import os
from pathlib import Path

import platformdirs
import pytest
from platformdirs.macos import MacOS

from gsd_git.storage import data_folder
from gsd_git.worktrees import location


def test_on_macos_only_the_worktrees_leave_application_support(monkeypatch):
    monkeypatch.setattr(platformdirs, "PlatformDirs", MacOS)
    assert data_folder() == Path.home() / "Library/Application Support/gsd-git"
    assert location.default_parent() == Path.home() / "gsd-worktrees"


def test_a_data_folder_with_a_plain_path_is_used(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert location.default_parent() == tmp_path / "data/gsd-git/worktrees"
    assert not (Path.home() / "gsd-worktrees").exists()


def test_tests_that_fail_below_a_hidden_folder_pass_for_the_agent_and_the_check(project):
    visible = 'case "$(pwd -P)" in */.*) exit 1;; esac'
    project.plans("01-01")
    project.check(visible)
    assert project.wave(f"{visible}; work; finish").outcomes == {"01-01": "landed"}
    assert (Path.home() / "gsd-worktrees").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("is_taken", [False, True])
def test_a_home_with_a_space_is_left_for_a_private_folder(tmp_path, monkeypatch, is_taken):
    monkeypatch.setenv("HOME", str(tmp_path / "Ann Lee"))
    monkeypatch.setattr(location, "_SHARED", (tmp_path / "missing", tmp_path))
    own = tmp_path / f"gsd-git-{os.getuid()}"
    if is_taken:
        own.symlink_to(tmp_path / "home")
    assert location.default_parent() == (data_folder() if is_taken else own) / "worktrees"


def test_work_that_is_held_in_another_place_still_lands_and_is_removed(project):
    old = project.scratch / "Application Support"
    project.plans("01-01")
    project.wave(
        "work; finish; exit 1", code=1, env={"XDG_DATA_HOME": str(project.scratch / "old")}
    )
    [worktree] = project.worktrees
    assert project.land(env={"XDG_DATA_HOME": str(old)}).outcomes == {"01-01": "landed"}
    assert not project.worktrees and not Path(worktree).exists()
