"""Undoing a plan when things have changed since it landed."""

import pytest
from harness import PHASE, in_terminal

SUMMARY = f"{PHASE}/01-01-SUMMARY.md"


@pytest.fixture
def landed(project):
    project.plans("01-01")
    project.wave()
    return project


def test_a_later_edit_to_the_summary_alone_does_not_stop_an_undo(landed):
    landed.write(SUMMARY, "Reworded\n")
    landed.commit()
    landed.gsd("undo", "--yes")
    assert not landed.has("01-01.txt") and not landed.has(SUMMARY)


def test_a_later_edit_to_the_summary_and_the_code_stops_an_undo(landed):
    landed.write(SUMMARY, "Reworded\n")
    landed.write("01-01.txt", "mine\n")
    landed.commit()
    before = landed.tip
    landed.gsd("undo", "--yes", code=1)
    assert landed.tip == before


def test_a_plan_that_was_undone_and_then_done_by_hand_is_not_undone_again(landed):
    landed.gsd("undo", "--yes")
    landed.write("01-01.txt", "made by 01-01\n")
    landed.write(SUMMARY, "By hand\n")
    landed.commit()
    before = landed.tip
    landed.gsd("undo", "01-01", "--yes", code=2)
    assert landed.tip == before


def test_a_plan_that_lands_again_after_the_preview_is_not_undone(landed):
    _, agent = landed.agent("put again.txt x; work; finish")
    again = f"git gsd undo --yes; git gsd wave --exec '{agent}'"
    script = f"git gsd undo | {{ read preview; {{ {again}; }} </dev/null; echo go on; cat; }}"

    in_terminal(landed, script, {"go on": "y"})

    assert landed.has("01-01.txt") and landed.statuses() == {"01-01": "done"}


def test_an_undo_changes_nothing_if_the_user_commits_during_its_check(project):
    project.config(commit_docs=False)
    project.plans("01-01")
    project.wave()
    commit = 'git -C "$CHECKOUT" commit -q --allow-empty -m mine'
    project.config({"test_command": commit}, commit_docs=False)

    project.gsd("undo", "--yes", code=1)

    assert project.subjects("-1") == ["mine"]
    assert project.has("01-01.txt") and project.has(SUMMARY)
