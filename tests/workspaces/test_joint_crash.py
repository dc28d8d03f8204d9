"""A change to three repositories that is killed, or meets the person's work, as it lands.

The suite takes the worst case alone; `make test-crash` takes every point within the transaction.
"""

import os
import random
import shutil
from functools import partial

import pytest
from crashing import kill_in_transaction
from gsd2 import Gsd2Project
from harness import Project, Running
from services import RENAME, Services

EXHAUSTIVE = bool(os.environ.get("CRASH_EVERYWHERE"))
SHARDS = 4 if EXHAUSTIVE else 1
only_in_full = pytest.mark.skipif(not EXHAUSTIVE, reason="`make test-crash` runs it")
NAMES = ("api", "cli", "web")
MINE = "echo mine >mine.txt; git add mine.txt; git commit -qm mine mine.txt"
# What the person does once api has moved, which is the first of them.
MEDDLING = {
    "nothing": "",
    "a commit": f"cd ../web; {MINE}",
    "two commits": f"{MINE}; cd ../web; {MINE}",
}


def make(scratch, mode="in git"):
    """Its members are clones, so that a copy of the folder is a workspace of its own."""
    kind = Gsd2Project if mode == "gsd" else Project
    three = Services.make(scratch, *NAMES[1:], options=("--strategy", "clone"), kind=kind)
    three.add_rename(*NAMES)
    for member in three.members.values() if mode != "in git" else ():
        home = ".gsd" if mode == "gsd" else ".planning"
        member.sh(f"git rm -rq --cached {home}; echo {home}/ >>.gitignore")
        member.commit()
    return three


def copy_of(three, name):
    copy = Services(three.scratch / name, three.scratch)
    shutil.copytree(three.path, copy.path, symlinks=True)
    copy.members = {n: type(m)(copy.path / n, three.scratch) for n, m in three.members.items()}
    (three.scratch / "ran").unlink(missing_ok=True)
    return copy


def meddle(three, script):
    if script:
        three.members["api"].hook("post-merge", f'rm "$0"; unset GIT_DIR GIT_WORK_TREE; {script}')


def end_state(three):
    """The person's file is asked about apart, since a kill may come before they write it."""
    return {
        name: (
            [line for line in each.git("ls-files").split() if line != "mine.txt"],
            each.read("field.txt"),
            each.dirt,
            each.worktrees,
            each.git("branch", "--list", "gsd-plan/*"),
            [plan["status"] for plan in status["phases"][0]["plans"]],
            status["run"],
            [line for line in roadmap.read_text().splitlines() if "- [" in line],
        )
        for name, each in three.members.items()
        for status in [each.gsd("status", "--json").json]
        for roadmap in each.path.glob(".[pg][ls]*/**/*ROADMAP.md")
    }


def killed_copies(three, command, meddling, shard):
    """Each after a kill and `workspace resume`, with the state that an undisturbed run leaves."""

    def run_until(point, code):
        copy = copy_of(three, f"copy-{point}")
        meddle(copy, MEDDLING[meddling])
        return copy, copy.gsd(*command, before=partial(kill_in_transaction, point), code=code)

    undisturbed, result = run_until(0, None)
    expected, points = end_state(undisturbed), range(1, result.err.count("<point>") + 1)
    own = result.err.partition("<end>")[0].count("<point>")
    # What comes after the transaction is as in one repository, so it takes every twentieth point.
    for point in [*points[:own], *points[own::20]][shard::SHARDS]:
        copy, _ = run_until(point, None)
        where = f"killed at point {point} of {len(points)}"
        if len(set(copy.fields.values())) > 1:
            for each in copy.members.values():
                assert each.gsd("status", "--json").json["next"] == "git gsd workspace resume", (
                    where
                )
        if point % 3 == 0:
            # Recovery is killed too.
            again = partial(kill_in_transaction, random.Random(point).randrange(1, 120))
            copy.gsd("workspace", "resume", before=again, code=None)

        resumed = copy.gsd("workspace", "resume", code=None)

        assert resumed.code == 0, f"{where}\n{resumed.out}{resumed.err}"
        assert len(set(copy.fields.values())) == 1, where
        for each in copy.members.values():
            assert each.has("mine.txt") == (": mine" in each.git("reflog")), where
        yield copy, expected, where
        shutil.rmtree(copy.path)


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize(
    "mode, meddling",
    [
        ("in git", "nothing"),
        ("gsd", "nothing"),
        ("outside git", "a commit"),
        ("in git", "two commits"),
    ],
)
@only_in_full
def test_a_landing_that_is_killed_at_any_point_lands_everywhere(tmp_path, mode, meddling, shard):
    three = make(tmp_path, mode)
    command = ("workspace", "wave", *three.agent(RENAME))

    for copy, expected, where in killed_copies(three, command, meddling, shard):
        assert end_state(copy) == expected, where
        assert set(copy.fields.values()) == {"full_name"} and len(copy.ran) == 3, where


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("mode", ["in git", "outside git"])
@only_in_full
def test_an_undo_that_is_killed_at_any_point_is_everywhere_or_nowhere(tmp_path, mode, shard):
    three = make(tmp_path, mode)
    three.wave(RENAME)
    landed, command = end_state(three), ("workspace", "undo", "--yes")

    for copy, undone, where in killed_copies(three, command, "nothing", shard):
        assert end_state(copy) in (landed, undone) and landed != undone, where


@only_in_full
def test_an_undo_that_was_reverted_can_be_made_again(tmp_path):
    three = make(tmp_path)
    three.wave(RENAME)
    meddle(three, MEDDLING["two commits"])

    assert "has moved" in three.gsd("workspace", "undo", "--yes", code=1).err
    assert set(three.fields.values()) == {"full_name"}
    assert three.members["api"].statuses() == {"01-01": "done"}

    three.gsd("workspace", "undo", "--yes")
    assert set(three.fields.values()) == {"name"} and three.members["api"].has("mine.txt")


@only_in_full
def test_commits_at_the_last_moment_are_kept_and_the_change_lands_on_top_of_them(tmp_path):
    three = make(tmp_path)
    api, web = three.members["api"], three.members["web"]
    meddle(three, MEDDLING["two commits"])

    assert set(three.wave(RENAME).outcomes.values()) == {"landed"}

    assert set(three.fields.values()) == {"full_name"} and len(three.ran) == 3
    assert api.has("mine.txt") and web.has("mine.txt")
    assert "revert(project): take back land 01-01" in api.subjects()
    three.gsd("workspace", "undo", "--yes")
    assert set(three.fields.values()) == {"name"} and api.has("mine.txt")


@only_in_full
def test_an_edit_at_the_last_moment_holds_every_member_and_is_named(tmp_path):
    three = make(tmp_path, "outside git")
    before = three.tips
    meddle(three, "echo mine >../web/field.txt")

    held = three.wave(RENAME, code=1).plans

    assert three.tips == before and three.fields == {"api": "name", "web": "mine", "cli": "name"}
    assert all(plan["reason"].startswith("in web, it would overwrite") for plan in held.values())
    assert not list(three.path.glob("*/.planning/phases/*/*SUMMARY.md"))


@pytest.mark.slow
def test_resume_lands_it_all_after_a_kill_and_commits_on_both_sides_of_it(tmp_path):
    three = make(tmp_path)
    meddle(three, MEDDLING["two commits"] + '; kill -9 "$(cat "$SCRATCH/pid")"')
    start = ["sh", "-c", 'echo $$ >"$SCRATCH/pid"; exec git-gsd "$@"', "sh", "workspace", "wave"]
    Running([*start, *three.agent(RENAME)], three.path, {}).result(-9)
    assert three.fields == {"api": "full_name", "cli": "name", "web": "name"}

    assert "took back" in three.gsd("workspace", "resume").err

    assert set(three.fields.values()) == {"full_name"} and len(three.ran) == 3
    assert three.members["api"].has("mine.txt") and three.members["web"].has("mine.txt")
