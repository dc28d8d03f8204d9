from hypothesis import given
from hypothesis import strategies as st

from gsd_git.globs import Globs, literal, stars_only

NAMES = st.text("ab/*?[]!-.", max_size=8)


@given(NAMES, NAMES)
def test_a_literal_matches_itself_and_nothing_else(one, other):
    assert (other in Globs([literal(one)])) == (one == other)
    assert one in Globs([literal(one)])


def test_a_star_crosses_folders_and_brackets_are_a_name():
    globs = Globs([stars_only("app/[id]/*.ts")])
    assert "app/[id]/deep/page.ts" in globs
    assert "app/i/page.ts" not in globs


def test_letter_case_counts_unless_it_is_ignored():
    assert "docs/state.md" not in Globs(["docs/STATE.md"])
    assert "Docs/state.md" in Globs(["docs/STATE.md"], ignore_case=True)
    assert "" not in Globs([])
