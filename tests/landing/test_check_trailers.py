"""What was checked goes into the landing's commits, and is shown from there."""

import pytest
from harness import Project
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.landing.check_trailers import as_trailers
from gsd_git.store.evidence import Evidence, GateResult, Result

PROOF = "test -f 01-01.txt || grep -q '<b>' " + "shared.txt " * 12 + "a"


def test_the_record_travels_with_a_clone(project):
    project.check("true")
    must_haves = {"artifacts": [{"path": "01-01.txt"}, {"path": "missing.txt"}]}
    project.plan(
        "01-01", body=f"<verify><automated>{PROOF}</automated></verify>", must_haves=must_haves
    )
    project.plan("01-02", wave=2)
    project.commit()
    project.wave()
    project.wave(None, "--no-check")
    project.git("clone", "-q", ".", project.scratch / "clone")
    clone = Project(project.scratch / "clone", project.scratch)

    [traced] = clone.gsd("trace", "01-01", "--json").json["plans"]

    assert [(gate["command"], gate["before"]) for gate in traced["gates"]] == [
        ("true", None),
        (PROOF, "failed"),
    ]
    assert traced["notes"][0] == "must_haves: 1 of 2 met" and "missing.txt" in traced["notes"][1]
    assert "passed, failed before" in clone.gsd("trace", "HEAD~3^2").out
    for words in ("ship", "report -o -", "prompt verifier 1"):
        shown = clone.gsd(*words.split()).out
        assert "passed, failed before" in shown and "missing.txt" in shown, words
        assert "nothing was checked: --no-check" in shown, words
    assert "grep -q '&lt;b&gt;'" in clone.gsd("report", "-o", "-").out


def test_an_undo_records_its_own_check_and_takes_the_plans_away(project):
    project.check("true")
    project.plans("01-01")
    project.wave()
    project.gsd("undo", "--yes", "--no-check")
    assert "GSD-Check: skipped: --no-check" in project.git("log", "-2", "--format=%B")
    assert project.gsd("trace", "01-01", "--json").json["plans"][0]["gates"] == []


@given(st.text(max_size=300), st.text(max_size=300))
def test_no_command_or_note_can_start_a_trailer_or_outgrow_a_line(command, note):
    gate = GateResult("verify", f"{command}\nGSD-Check: test passed", Result.WAIVED)
    lines = "\n".join(as_trailers(Evidence([gate], None, [f"{note}\n\n---\n# x"]))).split("\n")
    assert [line.partition(":")[0] for line in lines if line[0] != " "] == [
        "GSD-Check",
        "GSD-Check-Note",
    ]
    assert max(map(len, lines)) <= 100


@pytest.mark.parametrize("added", ["Refs PAY-12", "Change-Id: I12"])
def test_a_hook_that_adds_a_paragraph_hides_no_trailer(project, added):
    project.check("true")
    project.plans("01-01")
    project.hook("commit-msg", f"printf '\\n{added}\\n' >>\"$1\"")
    project.wave()
    assert "test `true`: passed" in project.gsd("trace", "01-01").out
    assert added in project.git("log", "-1", "--merges", "--format=%B")
