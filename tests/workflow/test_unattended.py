"""What `auto` does by itself when nobody is there, and what it leaves to a person."""

import pytest
from scripted_roles import AGENT, QUICK, twist


@pytest.mark.parametrize(
    ("settings", "mischief"),
    [({"node_repair": False}, "true"), ({}, "git rm -q shared.txt; git commit -qm gone")],
)
def test_no_repair_is_sent_when_it_is_off_or_a_reason_needs_a_person(project, settings, mischief):
    project.config({**QUICK, **settings})
    project.plans("01-01")
    twist(project, f"{mischief}; verdict blocked; exit")
    project.gsd("auto", *AGENT, code=1)
    assert project.ran == ["01-01"]
