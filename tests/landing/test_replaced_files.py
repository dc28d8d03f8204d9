"""The earlier text of planning files outside git is kept, and `undo` brings it back."""

import pytest
from harness import ROADMAP, STATE

from gsd_git.store.replaced import Replaced
from gsd_git.store.store import Store

MAP, NEW, OLD, NOTES = (f".planning/codebase/{name}.md" for name in ("MAP", "NEW", "OLD", "NOTES"))


@pytest.fixture
def project(project):
    project.sh("git rm -rq --cached .planning; echo .planning/ >.gitignore")
    project.commit()
    for path in (MAP, OLD, NOTES):
        project.write(path, f"first {path}\r\n")
    return project


def kept(project, folder="replaced"):
    return {
        file.read_bytes().decode() for file in project.path.glob(f".git/gsd/{folder}/*/**/*.md")
    }


@pytest.mark.parametrize("use_worktrees", [True, False])
def test_undo_restores_what_a_plan_replaced_removed_and_made(project, use_worktrees):
    project.config({"use_worktrees": use_worktrees})
    project.plan("01-01", files=[".planning/codebase/"])
    script = f"echo short | tee {MAP} {NEW} {NOTES}; rm {OLD}; summary"

    said = project.wave(script).notes("01-01")

    assert f"replaced {MAP}; the text that it had is in" in said and "meanwhile" not in said
    assert (project.read(MAP), project.has(OLD)) == ("short\n", False)
    assert {f"first {MAP}\r\n", f"first {OLD}\r\n", STATE, ROADMAP} <= kept(project)
    project.write(NOTES, "mine\n")

    said = project.gsd("undo", "--yes").out

    assert all(project.read(path) == f"first {path}\r\n" for path in (MAP, OLD, NOTES))
    assert not project.has(NEW) and project.statuses() == {"01-01": "pending"}
    assert said.count("changed meanwhile") == 1 and f"{NOTES}, which had changed" in said
    assert {"mine\n", "short\n"} <= kept(project, "rescued")


def test_undo_leaves_a_file_as_later_work_has_it(project):
    project.plan("01-01", files=[MAP, NOTES])
    project.plan("01-02", files=[MAP], wave=2)
    scripts = {"01-01": f"echo 1 | tee {MAP} {NOTES}; summary", "01-02": f"echo 2 >{MAP}; summary"}
    project.wave(scripts, "--all")
    assert f"left {MAP} as later work has it" in project.gsd("undo", "01-01", "--yes").out
    assert (project.read(MAP), project.read(NOTES)) == ("2\n", f"first {NOTES}\r\n")


def test_in_serial_mode_held_work_replaces_nothing_and_a_kill_loses_nothing(project):
    project.config({"use_worktrees": False})
    project.plan("01-01", files=[MAP])
    wave = project.start_wave(f"echo short | tee {MAP} {NOTES}; signal started; await never")
    wave.process.kill()
    wave.result()

    project.retry("01-01", f"grep short {MAP}; exit 1", code=1)
    assert project.read(MAP) == f"first {MAP}\r\n" and f"first {NOTES}\r\n" in kept(project)

    project.retry("01-01", "summary")
    assert project.read(MAP) == "short\n"
    project.gsd("undo", "--yes")
    assert all(project.read(path) == f"first {path}\r\n" for path in (MAP, NOTES))


def test_keeping_twice_changes_nothing_and_an_edit_in_between_loses_nothing(tmp_path):
    def keep(path, before):
        replaced = Replaced(Store(tmp_path), "work")
        replaced.keep(path, before, b"new")
        return replaced.earlier(path)

    assert [keep("made", before) for before in (None, b"new")] == [None, None]
    assert keep("same", b"new") == b"new"
    assert [keep("a", before) for before in (b"old", b"old", b"new")] == [b"old"] * 3
    assert keep("a", b"edited") == b"edited"
    assert (tmp_path / "gsd/replaced/work/a~").read_bytes() == b"old"
