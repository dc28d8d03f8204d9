"""What is open, closing a milestone over it, and what is known of the milestone afterwards."""

from pathlib import Path

import pytest
from harness import PHASE

from gsd_git.cli.render.status import say_status
from gsd_git.config import Config
from gsd_git.model import Milestone, OpenItem, Phase, Project
from gsd_git.planning import accepted
from gsd_git.planning.discovery import layout_for
from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.planning.layout import Patch
from gsd_git.project.open_items import open_in_milestone, open_items
from gsd_git.reports.project_status import ProjectStatus

NO_FILES = DiskFiles(Path("/nonexistent"))


def gap(phase, text="Totals are `wrong` <b>", path="x.md"):
    return OpenItem("gap", phase, path, text, is_blocking=True)


def test_what_blocks_comes_first_and_only_the_milestone_in_hand_is_held_to_it():
    layout = layout_for("gsd", "")
    finding = OpenItem("finding", "2", "y.md", "A name")
    project = Project(
        (
            Phase("1", "", in_milestone=False, open=(gap("1"),)),
            Phase("2", "", open=(finding, gap("2"))),
        ),
        milestones=(Milestone("M001", "", "complete", "m1"), Milestone("M002", "", "active", "m2")),
        open=(gap(None, path="m1/v.md"),),
    )
    found = open_items(layout, NO_FILES, Config(), project)
    assert found[:2] == [gap("2"), finding]
    assert [item.is_shipped for item in found] == [False, False, True, True]
    assert open_in_milestone(layout, NO_FILES, project) == [finding, gap("2")]


def test_an_acceptance_outlasts_a_formatter_and_covers_nothing_else():
    planning = layout_for("planning", "").planning
    ledger = ".planning/MILESTONES.md"
    patch = Patch({ledger: b"# Milestones\n\n## v2\n\nNew\n\n## v1\n\nOld\n"}, {"a/01": "b/01"})
    accepted.record(NO_FILES, planning, "v2", [gap("1", path="a/01/v.md")], patch)
    text = patch.files[ledger]
    assert text.index(b"New") < text.index(b"Totals") < text.index(b"## v1")

    files = EditedFiles(NO_FILES, {ledger: text.replace(b" are ", b"\r\n  are ")})
    others = [gap("1", path="a/01/v.md"), gap("1", "Another", "b/01/v.md")]
    items = [gap("1", path="b/01/v.md"), *others]
    assert accepted.not_accepted(files, planning, Project(), items) == others


def test_status_stays_short_and_does_not_hide_gaps_among_complete_phases(capsys):
    status = ProjectStatus("planning")
    status.phases = [(Phase(str(n), "Part", closed_in_roadmap=True), []) for n in range(9)]
    status.open = [gap("3", "語" * 90)] * 200 + [gap("v1/1")._replace(is_shipped=True)] * 200
    say_status(status)
    lines = capsys.readouterr().out.splitlines()
    assert {"8 phases are complete", "Phase 3 Part: closed with gaps"} <= set(lines)
    assert len(lines) < 18 and max(map(len, lines)) < 80


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_todo_is_open_until_it_is_done_and_waits_for_a_run(project, quick_start):
    project.plans("01-01")
    assert not project.gsd("todo", "add", "Round <b> #1", "--json").json["queued"]
    (item,) = project.gsd("status", "--json").json["open"]
    assert (item["kind"], item["phase"], item["text"]) == ("todo", None, "Round <b> #1")
    assert "Round &lt;b&gt; #1" in project.gsd("report", "-o", "-").out

    unset = "env -u GSD_ROLE git gsd todo"
    project.wave({"01-01": f"{unset} add Later; {unset} done round; work; finish"})

    todos = project.gsd("todo", "list", "--all", "--json").json["todos"]
    assert [(each["status"], each["text"]) for each in todos] == [
        ("pending", "Later"),
        ("done", "Round <b> #1"),
    ]
    assert "## Open\n\n- todo: Later\n" in project.gsd("ship").out
    assert project.dirt == ""


def test_an_unbuilt_milestone_stays_open_and_a_guessed_version_is_not_tagged(project):
    project.write(".planning/ROADMAP.md", "- [x] **Phase 1: Core**\n")
    project.write(".planning/STATE.md", "---\ngsd_state_version: 1.0\n---\nUses API v1.0\n")
    project.plans("01-01")
    project.gsd("skip", "01-01")
    assert "never built" in project.gsd("complete-milestone", "--accept", code=1).err

    project.plan("01-01")
    project.write(f"{PHASE}/01-01-SUMMARY.md", "# Done\n")
    project.write(".planning/ROADMAP.md", "- [x] **Phase 1: Core**\n")
    project.commit()
    project.git("tag", "v2.4.0")
    assert "not tagged" in project.gsd("complete-milestone").out
    assert project.git("tag") == "v2.4.0"


def test_a_closed_milestone_is_known_although_the_next_uses_its_ids_and_paths(project):
    def build(version, check):
        project.write(".planning/ROADMAP.md", f"- [ ] **Phase 1: Core Of {version}**\n")
        project.write(".planning/STATE.md", f"---\nmilestone: {version}\n---\n")
        project.check(check)
        project.plan("01-01", files=[version])
        project.commit()
        project.wave(
            {"01-01": f"touch {version}; git add .; git commit -qm 'Of {version}'; finish"}
        )

    build("v3.0", "echo older")
    project.gsd("verify-work", "1", "--approve")
    assert "is v3.0" in project.gsd("complete-milestone", "v1.0", code=2).err
    project.gsd("complete-milestone")
    assert "echo older" in project.gsd("ship").out
    build("v4.0", "echo newer")

    for command in (("ship", "v3.0/1"), ("trace", "v3.0/01-01")):
        text = project.gsd(*command).out
        assert "Of v3.0" in text and "older" in text and "v4.0" not in text and "newer" not in text
    text = project.gsd("trace", "01-01").out
    assert "Of v4.0" in text and "v3.0" not in text
    present, _, shipped = project.gsd("report", "-o", "-").out.partition("Milestone v3.0")
    assert "echo older" in shipped and "echo older" not in present and "Phase v3.0/01" in shipped
