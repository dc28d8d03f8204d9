"""Closing a milestone over a verdict that failed."""

import pytest


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_gaps_keep_a_milestone_open_until_they_are_accepted(project):
    project.plans("01-01")
    project.gsd("phase", "remove", "2")
    project.wave()
    project.gsd("verify-work", "1", "--approve")
    (path,) = project.git("ls-files", "*VERIFICATION.md").splitlines()
    project.write(path, "---\nstatus: gaps_found\ngaps:\n  - truth: Totals add up\n---\n")
    project.commit()
    assert "Totals add up" in project.gsd("complete-milestone", code=1).err

    project.gsd("complete-milestone", "--accept")

    assert "Totals add up" in project.git("log", "-1", "--format=%b")
    assert project.gsd("status", "--json").json["open"] == []
    shipped = project.gsd("ship")
    assert shipped.err == "" and "## Accepted as open\n\n- gap: Totals add up" in shipped.out

    (record,) = project.git("grep", "-l", "Accepted as open").splitlines()
    project.write(record, project.read(record).replace("Totals", "Others"))
    (item,) = project.gsd("status", "--json").json["open"]
    assert item["shipped"] and project.has(item["path"])
