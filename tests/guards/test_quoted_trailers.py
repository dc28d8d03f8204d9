"""A squash's message quotes the trailers of all its commits."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_git.guards.quoted_trailers import blocks_in, listed_commits

OWN = "GSD-Project: PAY\nGSD-Plan: 1\nTicket: A-1"
MERGE = "GSD-Project: PAY\nGSD-Plan: 2\nGSD-Landing: abc\nGSD-Check: test passed: make\n test"
BY_GIT = "Squashed commit of the following:\n" + "".join(
    f"\ncommit {'a' * 40}\nAuthor: T\n\n" + textwrap.indent(f"work\n\n{each}\n", "    ")
    for each in (MERGE, OWN)
)
BY_FORGE = f"Title (#1)\n\n* work\n\n{OWN}\n\n* work\n\n{MERGE}\n"


@pytest.mark.parametrize(
    "message", [BY_GIT, BY_FORGE, BY_FORGE.replace("\n", "\r\n"), f"Title\n\n{OWN}\n{MERGE}\n"]
)
def test_each_commit_keeps_its_own_trailers_newest_first(message):
    merge, own = blocks_in(message)
    assert (merge["GSD-Plan"], merge["GSD-Check"]) == (["2"], ["test passed: make test"])
    assert own == {"GSD-Project": ["PAY"], "GSD-Plan": ["1"], "Ticket": ["A-1"]}


def test_the_listed_commits_leave_out_merges_of_other_branches():
    assert listed_commits("Title\n\n* one\n\n* Merge branch 'main'\n\n* two\n") == ["one", "two"]
    assert len(listed_commits(BY_GIT)) == 2


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.sampled_from(["", " x", "GSD-Plan: 1", "  GSD-Check: y", "GSD-Landed: ", "é"])))
def test_any_message_gives_blocks_with_values(lines):
    assert all(all(block.values()) and block for block in blocks_in("\n".join(lines)))
