"""Entries that took one id on two sides, and the references to them."""

import pytest

from gsd_git.config import Config
from gsd_git.planning.discovery import layout_for
from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.planning.merging.files import merge_file
from gsd_git.planning.merging.ids import renumbering
from gsd_git.planning.merging.references import followed
from gsd_git.planning.merging.settle import Sides, settle

NEW = {"D001": "D002", "D002": "D003"}


def rows(*texts):
    listed = "".join(f"| D00{n} | {text} |\n" for n, text in enumerate(texts, 1))
    return "# D\n\n| # | Decision |\n|---|---|\n" + listed


def sections(*texts):
    return "# D\n" + "".join(
        f"\n### D00{n}: Storage\n\n{text}\nRevisit D00{n} in May.\n"
        for n, text in enumerate(texts, 1)
    )


def merged(*texts):
    result = merge_file(".gsd/DECISIONS.md", *map(str.encode, texts), unpublished="theirs")
    assert not result.has_conflict
    return result.content.decode()


@pytest.mark.parametrize("form", [rows, sections])
def test_entries_differ_by_their_bodies_and_by_what_they_refer_to(form):
    assert merged(form(), form("SQLite"), form("Postgres")) == form("SQLite", "Postgres")
    base, ann, bob = form("a", "b"), form("a", "b", "No D001"), form("a", "b", "No D002")
    both = merged(base, ann, bob)
    assert both == form("a", "b", "No D001", "No D002")
    assert renumbering("DECISIONS", base, ann, bob, both) == {"D003": "D004"}
    # Bob's entry has been squashed in, and then his next commit is rebased.
    assert merged(base, both, bob) == both
    later = merged(bob, both, form("a", "b", "No D002", "As D003"))
    assert later == form("a", "b", "No D001", "No D002", "As D004")


def test_the_same_words_about_different_entries_are_two_entries():
    assert merged(rows(), rows("a", "No D001"), rows("b", "No D001")) == rows(
        "a", "No D001", "b", "No D003"
    )


@pytest.mark.parametrize("form", [rows, sections])
def test_an_entry_that_was_reworded_or_dropped_in_a_conflict(form):
    sides = form(), form("SQLite"), form("Rank")
    assert renumbering("DECISIONS", *sides, form("SQLite", "Sort")) == {"D001": "D002"}
    assert renumbering("DECISIONS", *sides, form("SQLite")) == {"D001": ""}


@pytest.mark.parametrize(
    ("published", "own", "result", "expected", "lines"),
    [
        ("# A\nPer D001\n", "# B\nPer D001\n", "{a}{b}", "{a}# B\nPer D002\n", []),
        ("# A\nPer D001\n", "# B\nPer D001\n", "{b}{a}", "# B\nPer D002\n{a}", []),
        ("Per D001\n", "Per D002\n", "{a}{b}", "{a}Per D003\n", []),
        ("Per D001\n", "Per D001\n", "{a}", "{a}", [1]),
        ("", "D001/D002 _D001_ post-D001\r\n", "{b}", "D002/D003 _D002_ post-D002\r\n", []),
        ("", "a/D001\nD001-x.md\nx.md#d001\nJIRA-D001\nXD001\n", "{b}", "{b}", [1, 2, 3, 4]),
        ("", "- [ ] Per D001\n", "- [x] Per D001, now\n", "- [x] Per D002, now\n", []),
        ("", "Per D001\n", "Nobody wrote D001\n", "Nobody wrote D001\n", [1]),
    ],
)
def test_a_reference_follows_its_side_or_is_named(published, own, result, expected, lines):
    result, expected = (each.format(a=published, b=own) for each in (result, expected))
    for text in (result, expected):
        found, doubts = followed(NEW, "", published, own, text)
        assert (found, [line for line, _ in doubts]) == (expected, lines)


def test_an_uncommitted_reference_is_named(tmp_path):
    def tree(*texts):
        return EditedFiles(DiskFiles(tmp_path), {".planning/DECISIONS.md": rows(*texts).encode()})

    edits = EditedFiles(tree("b"), {".planning/draft.md": b"Per D001\n"})
    sides = Sides(tree(), tree("a"), tree("b"), [edits])
    assert settle(layout_for("planning", ""), Config(), tree("a", "b"), sides).notes == [
        ".planning/DECISIONS.md: D001 is now D002",
        ".planning/draft.md: not renumbered, so check what is meant by the uncommitted D001",
    ]
