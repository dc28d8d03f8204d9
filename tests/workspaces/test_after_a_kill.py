"""What a person may do while a change to several repositories is landing, or after a kill."""

from pathlib import Path

import pytest
from harness import Project, Running
from services import RENAME, Services

pytestmark = pytest.mark.repositories
KILL = 'kill -9 "$(cat "$SCRATCH/pid")"'
KILL_IF_ASKED = f'if rm "$SCRATCH/kill" 2>/dev/null; then {KILL}; fi'


def make(scratch, *options):
    two = Services.make(scratch, "web", options=options)
    two.add_rename("api", "web")
    return two


def run_until_killed(two, *words):
    start = ["sh", "-c", 'echo $$ >"$SCRATCH/pid"; exec git-gsd "$@"', "sh"]
    Running([*start, *words], two.path, {}).result(-9)


def once_api_has_moved(two, script):
    hooks = Project(two.scratch / "sources/api", two.scratch)
    hooks.hook("post-merge", f'rm "$0"; unset GIT_DIR GIT_WORK_TREE; {script}')


@pytest.mark.parametrize("strategy", ["worktree", "clone"])
def test_removing_leaves_nothing_of_an_undo_that_was_killed_in_its_check(tmp_path, strategy):
    two = make(tmp_path, "--strategy", strategy, "--check", KILL_IF_ASKED)
    two.wave(RENAME, "--no-check")
    for member in two.members.values() if strategy == "clone" else ():
        member.git("push", "-q", "origin", "HEAD:refs/heads/kept")
    (tmp_path / "kill").touch()
    run_until_killed(two, "workspace", "undo", "--yes")

    two.gsd("remove-workspace", "launch", "--yes")

    for name in two.members:
        source = Project(tmp_path / "sources" / name, tmp_path)
        assert len(source.git("worktree", "list").splitlines()) == 1
        assert not list(source.path.glob(".git/gsd/runs/*"))


def test_nothing_ships_between_two_moves(tmp_path):
    two = make(tmp_path)
    once_api_has_moved(two, 'cd ..; git-gsd ship --dry-run >"$SCRATCH/said" 2>&1')

    two.wave(RENAME)

    assert "several repositories is landing" in (tmp_path / "said").read_text()
    assert "web: branch" in two.gsd("ship", "--dry-run").out


def test_status_has_halves_that_could_not_move_land_together(tmp_path):
    two = make(tmp_path)
    once_api_has_moved(two, "echo mine >../web/field.txt")
    two.wave(RENAME, code=1)
    two.members["web"].git("restore", "field.txt")

    assert two.gsd("status", "--json").json["next"] == "git gsd workspace land"


def test_a_half_that_was_reverted_by_hand_is_not_completed(tmp_path):
    two = make(tmp_path)
    once_api_has_moved(two, KILL)
    run_until_killed(two, "workspace", "wave", *two.agent(RENAME))
    two.members["api"].git("revert", "--no-edit", "-m1", "HEAD^")
    assert "only part of it" in two.gsd("trace", "api:01-01").err

    assert "took back" in two.gsd("workspace", "resume").err

    assert set(two.fields.values()) == {"full_name"} and len(two.ran) == 2


def test_a_hook_that_refuses_is_named_with_its_member(tmp_path):
    two = make(tmp_path)
    Project(tmp_path / "sources/web", tmp_path).hook("commit-msg", '! grep -q GSD-Change "$1"')

    held = two.wave(RENAME, code=1).plans

    assert held["api:01-01"]["reason"].startswith("web's commit-msg hook")


def test_removing_frees_kept_worktrees_and_names_those_that_were_worked_in(tmp_path):
    two = make(tmp_path)
    for member in two.members.values():
        member.gsd("config", "set", "workflow.cleanup_worktrees", "false")
        member.commit()
    mine = Path(two.wave(RENAME).plans["web:01-01"]["worktree"], "mine.txt")
    mine.write_text("mine\n")

    said = two.gsd("remove-workspace", "launch", "--yes").err

    assert mine.exists() and str(mine.parent) in said
    api = Project(tmp_path / "sources/api", tmp_path)
    assert len(api.git("worktree", "list").splitlines()) == 1
