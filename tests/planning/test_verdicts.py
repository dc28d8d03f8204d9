"""Only a plain, current verdict of success counts as one, and the rest is shown as open."""

from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_git.config import Config
from gsd_git.planning import reviews
from gsd_git.planning.discovery import layout_for
from gsd_git.planning.dotgsd.dependencies import dependencies_in
from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.planning.verdicts.words import says_complete

NOW = datetime(2030, 1, 5, tzinfo=UTC)
LAYOUT, GSD = layout_for("planning", ""), layout_for("gsd", "")
FOLDER, MILESTONE = ".planning/phases/01-tea", ".gsd/milestones/M001"


def front(*lines, body=""):
    return "\n".join(["---", *lines, "---", body])


PASSED, GAPS = front("status: passed"), front("status: gaps_found")
GAP = "gaps:\n  - truth: it pours (TEA-02)\n    status: "
CHECK = "human_verification:\n\n  - test: taste it"
TABLE = "| Truth | Status |\n|---|---|\n| it pours | {} |"
FAILED_UAT = front(
    "status: diagnosed",
    "updated: 2030-01-03",
    body="### 1. Pour\nresult: issue\n## Gaps\n- truth: it pours\n  status: failed\n",
)
GOOD_UAT = front("status: complete", "updated: 2030-01-04", body="### 1. Pour\nresult: pass")
FIX = {"02-PLAN": front("gap_closure: true"), "02-SUMMARY": "# Done"}


def files_of(texts):
    encoded = {path: text.encode() for path, text in texts.items()}
    return EditedFiles(DiskFiles(Path("/nonexistent")), encoded)


def built(tick=" ", **texts):
    plan = front("requirements: [TEA-01, TEA-02]")
    texts = {"01-PLAN": plan, "01-SUMMARY": front("completed: 2030-01-02", body="# Done"), **texts}
    named = {f"{FOLDER}/01-{name}.md": text for name, text in texts.items()}
    return files_of({".planning/ROADMAP.md": f"- [{tick}] **Phase 1: Tea**\n", **named})


def phase_in(files, **config):
    return LAYOUT.load(files, Config(**config)).phases[0]


def kinds(holder):
    """With `!` for one that blocks."""
    return " ".join(item.kind + "!" * item.is_blocking for item in holder.open)


@pytest.mark.parametrize(
    ("text", "status", "left"),
    [
        (PASSED, "complete", ""),
        ("# Tea\n\n**Status:** PASSED", "complete", ""),
        (front("status: passed # at last", GAP + "resolved", "score: 3/3"), "complete", ""),
        (front("status: passed", "gaps: []", "human_verification: none"), "complete", ""),
        (front("status: passed", "re_verification:\n  gaps_closed:\n    - x"), "complete", ""),
        (front("status: passed", CHECK + "\n    result: approved"), "complete", ""),
        (front("status: passed", CHECK + " (optional)"), "complete", ""),
        (PASSED + "## Gaps\n- None that I saw", "complete", ""),
        (PASSED + "## Human Verification Required\nOptional:\n- taste it", "complete", ""),
        (PASSED + TABLE.format("failed before, and passes now"), "complete", ""),
        (PASSED + TABLE.format("blocked"), "complete", ""),
        (front("status: passed", GAP + "failed", CHECK), "gaps_found", "gap! human-check"),
        (front("status: passed", "gaps: [{truth: x, status: failed}]"), "gaps_found", "gap!"),
        (front("status: passed", "score: 2/3"), "gaps_found", "gap!"),
        (PASSED + TABLE.format("✗ FAILED"), "gaps_found", "gap!"),
        (PASSED + "## Gaps\n- It does not pour", "gaps_found", "gap!"),
        (front("status: failed"), "gaps_found", "gap!"),
        (front("status: passed", CHECK), "human_needed", "human-check"),
        (PASSED + "## Human Verification Required\n### Taste it", "human_needed", "human-check"),
        ("", "executed", "verdict!"),
        (front("status: mostly fine"), "executed", "verdict!"),
        (front("status: passed | gaps_found"), "executed", "verdict!"),
        (front("status: passed", "status: gaps_found"), "executed", "verdict!"),
        (PASSED + "# Phase {X}: {Name}", "executed", "verdict!"),
        (PASSED + "# BLOCKER: gave up", "executed", "verdict!"),
        (front("status: passed", "plans_verified: 2"), "executed", "verdict!"),
        (front("status: passed", "verified: 2030-01-01"), "executed", "verdict!"),
        (front("status: passed", "verified: 2030-01-02T00:00:00Z"), "complete", ""),
    ],
)
def test_what_a_verification_comes_to(text, status, left):
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        phase = phase_in(built(VERIFICATION=saved))
        assert (phase.status, kinds(phase)) == (status, left)
    ticked = phase_in(built("x", VERIFICATION=text))
    assert (ticked.status, kinds(ticked)) == ("complete", left)
    files = built(VERIFICATION=text)
    files.update(LAYOUT.approve(files, Config(), phase, NOW).files)
    assert (phase_in(files).status, phase_in(files).open) == ("complete", ())


@pytest.mark.parametrize("stray", ["01", "LAYOUT"])
def test_only_the_phases_own_file_is_read_or_written(stray):
    files = built(**{f"{stray}-VERIFICATION": PASSED, "PLAN-REVIEW": front("status: odd")})
    phase = phase_in(files)
    assert (phase.status, phase.open) == ("executed", ())
    assert LAYOUT.documents(files, Config(), phase)["verification"].endswith(
        "tea/01-VERIFICATION.md"
    )


def test_a_requirement_is_wanting_until_a_later_verdict_passes():
    def wanting(text, **more):
        return phase_in(built(VERIFICATION=text, **more)).wanting

    assert wanting(GAPS + "| TEA-01 | BLOCKED |\n| TEA-02 | ✓ |\n| D-01 | ✗ |") == {"TEA-01"}
    assert wanting(front("status: gaps_found", GAP + "failed")) == {"TEA-02"}
    assert wanting(GAPS) == wanting(GAPS, **FIX) == {"*"}
    (undone,) = reviews.staled(built(VERIFICATION=GAPS), [f"{FOLDER}/01-VERIFICATION.md"]).values()
    assert wanting(undone) == {"*"}
    assert not wanting(PASSED, **FIX)


@pytest.mark.parametrize(
    ("texts", "status", "left"),
    [
        ({"UAT": FAILED_UAT}, "gaps_found", "uat!"),
        ({"HUMAN-UAT": GOOD_UAT.replace("pass", "issue")}, "gaps_found", "uat!"),
        ({"UAT": FAILED_UAT, **FIX}, "human_needed", "uat!"),
        ({"UAT": FAILED_UAT.replace("failed", "resolved")}, "complete", ""),
        ({"UAT": FAILED_UAT, "UAT-retest": GOOD_UAT}, "complete", ""),
        ({"UAT": GOOD_UAT.replace("pass", "[pending]")}, "complete", "uat"),
        ({"UAT": GOOD_UAT, "VERIFICATION": front("status: passed", CHECK)}, "complete", ""),
        ({"REVIEW": front("status: clean", body="## Critical\n- None")}, "complete", ""),
        ({"REVIEW": front("status: clean", "findings:\n  critical: 1")}, "gaps_found", "finding!"),
        ({"REVIEW": "## Critical\n- a\n## Warning\n- b\n- c"}, "gaps_found", "finding! finding"),
        (
            {"REVIEW": "### CR-01: a\n### CR-02: b", "REVIEW-FIX": "## Fixed\n### CR-01: a"},
            "gaps_found",
            "finding!",
        ),
        ({"SECURITY": front("status: secured", "threats_open: 0")}, "complete", ""),
        ({"SECURITY": front("status: verified", "threats_open: 2")}, "gaps_found", "threat!"),
        ({"VALIDATION": front("nyquist_compliant: false")}, "complete", "validation"),
        ({"01-SUMMARY": front("waived:\n- command: make\n  reason: gone")}, "complete", "waiver"),
    ],
)
def test_what_other_files_leave_open_in_a_phase_that_passed(texts, status, left):
    phase = phase_in(built(**{"VERIFICATION": PASSED, **texts}))
    assert (phase.status, kinds(phase)) == (status, left)


@pytest.mark.parametrize(
    ("level", "left"),
    [(None, "threat! threat!"), ("high", "threat! threat"), ("none", "threat threat")],
)
def test_threats_block_from_the_level_that_is_set(level, left):
    rows = "|Id|Severity|Status|\n|-|-|-|\n|A|high|Open|\n|B|low|open|\n|C|high|closed|"
    assert kinds(phase_in(built(SECURITY=rows), security_block_on=level)) == left


@pytest.mark.parametrize(
    ("status", "left"),
    [("complete-with-notes", ""), ("Completed with minor deviations", ""), ("parked", "verdict!")],
)
def test_a_summary_with_an_unknown_status_is_shown_and_not_run_again(status, left):
    phase = phase_in(built(**{"01-SUMMARY": front(f"status: {status}")}))
    assert (phase.status, kinds(phase)) == ("executed", left)


def test_an_approval_settles_a_uat_but_not_a_later_failure():
    files, path = built(UAT=FAILED_UAT), f"{FOLDER}/01-UAT.md"
    files.update(LAYOUT.approve(files, Config(), phase_in(files), NOW).files)
    assert (phase_in(files).status, phase_in(files).open) == ("complete", ())
    approved = files.read(path).decode()
    for later in (approved + "- truth: it is hot\n", approved.replace("01-03", "01-09")):
        files.write(path, later)
        assert kinds(phase_in(files)) == "uat!"


PIECES = ["---\n", "status: passed\n", "gaps:", "\n", "  - ", "|", "-", "## Gaps", "result: ", "{"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "[", "'", "failed", "open", TABLE]), max_size=25))
def test_any_text_gives_open_items_of_one_line(pieces):
    phase = phase_in(built(**dict.fromkeys(reviews.VERDICT_FILES, "".join(pieces))))
    assert all(item.text and "\n" not in item.text for item in phase.open)


def milestone(roadmap="- [x] **S01: A**\n- [x] **S02: B**\n", **texts):
    named = {f"{MILESTONE}/{name}.md": text for name, text in texts.items()}
    return files_of({f"{MILESTONE}/M001-ROADMAP.md": roadmap, **named})


@pytest.mark.parametrize(
    "text", ["# BLOCKER: gave up", "", front("status: failed"), "# Verification FAILED"]
)
def test_a_summary_of_failure_closes_nothing_but_a_person_can(text):
    files = milestone("- [ ] **S01: A**", SUMMARY=text, **{"slices/S01/S01-SUMMARY": text})
    project = GSD.load(files, Config())
    assert project.active and not project.phases[0].closed_in_roadmap
    assert kinds(project) == kinds(project.phases[0]) == "verdict!"
    files.update(GSD.archive_milestone(files, project.phases, "M001", "", NOW.date()).files)
    assert GSD.load(files, Config()).active is None


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (front("verdict: needs-remediation"), None),
        (front("verdict: needs-remediation", body="S01\n## Remediation Plan\nAdd S02"), None),
        (front("verdict: needs-remediation", body="S01 and S02 fail"), "needs-remediation"),
        (front("verdict: needs-remediation", "slices_validated: 2"), "needs-remediation"),
        (front("verdict: pass"), "pass"),
        (front("verdict: pass", body="| S01 | ✅ |"), None),
        (front("verdict: pass", body="S01, S02\n" + TABLE.format("FAIL")), "needs-remediation"),
        (front("verdict: fine"), None),
    ],
)
def test_a_milestones_validation_holds_only_for_the_slices_that_it_saw(text, verdict):
    project = GSD.load(milestone(VALIDATION=text), Config())
    assert (project.active.validation, bool(project.open)) == (verdict, verdict != "pass")


@pytest.mark.parametrize(
    ("verdict", "status"),
    [("FAIL", "gaps_found"), ("PASS", "complete"), ("roadmap-confirmed", "complete")],
)
def test_a_slice_is_judged_by_its_assessment_and_not_by_its_uat_script(verdict, status):
    texts = {"SUMMARY": "# Done", "UAT": FAILED_UAT, "ASSESSMENT": front(f"verdict: {verdict}")}
    files = milestone("- [ ] **S01: A**", **{f"slices/S01/S01-{k}": v for k, v in texts.items()})
    assert GSD.load(files, Config()).phases[0].status == status


@pytest.mark.parametrize(
    ("wordings", "names"),
    [
        (["S01 through S03", "S01-03", "S1..S3", "S01 – S03", "all", "slices 1-3"], "S01 S02 S03"),
        (["`S01` and S03 (not S02)", "1, 03", "S01 S03 — for the schema"], "S01 S03"),
        (["M002/S01-S02"], "M002/S01 M002/S02"),
        (["", "—", "None (the first)", "n/a"], ""),
    ],
)
def test_dependencies_are_read_as_they_are_worded(wordings, names):
    for text in wordings:
        found = dependencies_in(text, ["S01", "S02", "S03"])
        assert [name.replace("S0", "S") for name in found] == names.replace("S0", "S").split()


@pytest.mark.parametrize("text", ["the ledger", "S01, TBD", "S03-S01", "all but S01", "M009", "?"])
def test_a_dependency_that_is_not_understood_stops_the_slice(text):
    roadmap = f"- [x] **S01: A**\n- [ ] **S02: B** `depends:[{text}]`"
    files = milestone(roadmap, **{"slices/S02-plan": "- [ ] **T01: Pour**"})
    project = GSD.load(files, Config())
    assert [plan.id for plan in project.plans] == ["M001/S02/T01"]
    assert project.problems and project.faults(project.plans)


def test_a_cell_is_complete_if_it_is_ticked_or_says_so():
    assert all(map(says_complete, ["[x] Done", "[X]", "**Complete**", "✔️", "🎉 Shipped v1"]))
    assert not any(map(says_complete, ["[ ] Done", "⬜ Complete", "Completeness", "Not done"]))
