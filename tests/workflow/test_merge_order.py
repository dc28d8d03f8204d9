"""The order in which several repositories' pull requests are merged."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.workflow.merge_order import Ties, needs_of, steps, with_children


def order(**members):
    return ["+".join(step.places) for step in steps(needs_of(members))]


@pytest.mark.parametrize(
    "members, expected",
    [
        ({"web": Ties({"api"}), "api": Ties(), "docs": Ties()}, ["api", "docs", "web"]),
        # Its dependency has been merged already.
        ({"web": Ties({"api"})}, ["web"]),
        ({"cli": Ties({"web"}), "web": Ties({"api"}), "api": Ties({"web"})}, ["web+api", "cli"]),
        ({"web": Ties(set(), {"c": set()}), "api": Ties(set(), {"c": set()})}, ["web+api"]),
        ({"web": Ties({"api"}, {"c": {"api"}}), "api": Ties(set(), {"c": set()})}, ["api", "web"]),
        # An earlier plan's dependency says nothing of the order within a later change.
        ({"web": Ties({"api"}, {"c": set()}), "api": Ties(set(), {"c": set()})}, ["web+api"]),
    ],
)
def test_dependencies_order_members_and_a_change_without_any_ties_them(members, expected):
    assert order(**members) == expected


@given(st.fixed_dictionaries({name: st.sets(st.sampled_from("abcde")) for name in "abcde"}))
def test_each_place_comes_once_and_never_before_what_it_needs(needs):
    found = steps(needs)
    at = {place: number for number, step in enumerate(found) for place in step.places}
    assert sorted(place for step in found for place in step.places) == list("abcde")
    assert all(at[other] <= at[place] for place in needs for other in needs[place])


def test_children_come_before_their_parent_and_after_what_it_needs():
    children = {"web": ["web/ui"], "web/ui": ["web/ui/icons"]}
    assert with_children(steps({"web": {"api"}, "api": set()}), children) == [
        (["api"], []),
        (["web/ui/icons"], ["api"]),
        (["web/ui"], ["web/ui/icons"]),
        (["web"], ["web/ui"]),
    ]
