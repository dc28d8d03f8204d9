"""WORKSPACE.md follows its members."""

import re

from members import three_members

LONG_AGO = "(updated 2001-01-01 00:00)"


def test_each_command_leaves_the_lines_true_and_the_others_alone(tmp_path):
    members = three_members(tmp_path)
    api, web, lib = members["api"], members["web"], members["lib"]
    web.plan("01-01", depends_on=["API:01-01"])
    web.gsd("phase", "add", "More")
    lib.gsd("phase", "add", "More")
    assert (
        "; builds on api; blocked by 01-01 waiting: it depends on api:01" in members.lines()["web"]
    )
    text = re.sub(r"\(updated .*\)", f"{LONG_AGO} mine", members.read("WORKSPACE.md"))
    members.write("WORKSPACE.md", text)

    api.wave(f"cp {members.path}/WORKSPACE.md $SCRATCH/seen; exit 1", code=1)

    assert "0 of 1 plan done; at work on 01-01 (" in (tmp_path / "seen").read_text()
    assert "blocked by 01-01 held" in members.lines()["api"] and LONG_AGO in members.lines()["web"]
    api.gsd("cleanup", "--abandon", "01-01", "--yes")
    assert "no blockers" in members.lines()["api"]
    api.gsd("skip", "01-01")
    assert re.search(
        r"builds on api; no blockers \(updated (?!2001).*\) mine$", members.lines()["web"]
    )
    lib.gsd("phase", "add", "Still more")
    assert LONG_AGO in members.lines()["lib"]
