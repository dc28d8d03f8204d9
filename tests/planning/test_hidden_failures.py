"""A failure is open wherever a file tells of it, and the good work nearest to it passes."""

from types import SimpleNamespace

import pytest
from test_verdicts import (
    FOLDER,
    GAP,
    GSD,
    LAYOUT,
    NOW,
    PASSED,
    TABLE,
    built,
    front,
    kinds,
    milestone,
    phase_in,
)

from gsd_git.agents.role import Output
from gsd_git.agents.roles import ROLES
from gsd_git.config import Config
from gsd_git.planning.accepted import accepted_in

RESOLVED = "## Gaps\n- truth: x\n  status: resolved\n  test: {}\n"
TWO_TESTS = "### 1. Add\nresult: pass\n### 2. Drop\nresult: {}\n"
RESULTS = "| # | Test | Result |\n|-|-|-|\n| 2 | Drop | issue |\n"
THREAT = "| Threat | Severity | Status |\n|-|-|-|\n| T-1 | critical | {} |"


@pytest.mark.parametrize(
    ("kind", "bad", "good"),
    [
        ("VERIFICATION", "**Status:** gaps_found", "**Status:** gaps_found → passed"),
        ("VERIFICATION", "**Score:** 1/3 truths", "**Score:** 3/3 truths"),
        ("VERIFICATION", "Score: 1/3 (2 failed)", "Score: 1/3 (2 deferred)"),
        ("VERIFICATION", "### Critical Gaps (Block Progress)\n1. x", "### Non-Critical Gaps\n1. x"),
        ("VERIFICATION", TABLE.format("MISSING"), TABLE.format("Missing keys give 404")),
        ("VERIFICATION", TABLE.format("NOT VERIFIED"), TABLE.format("NOT VERIFIED (manual)")),
        ("VERIFICATION", TABLE.format("NOT_WIRED"), TABLE.format("WIRED")),
        ("VERIFICATION", TABLE.format("VERIFIED → FAILED"), TABLE.format("FAILED → VERIFIED")),
        ("VERIFICATION", "## Gaps\n- x (closed period)", "## Gaps\n- x (closed in 01-02)"),
        ("VERIFICATION", "## Gaps\n- x (fixed)\n  status: failed", "## Gaps\n- x (fixed)"),
        ("UAT", *(TWO_TESTS.format("issue") + RESOLVED.format(test) for test in ("1", "1, 2"))),
        ("UAT", RESULTS + RESOLVED.format(1), RESULTS + RESOLVED.format(2)),
        ("UAT", TWO_TESTS.format("odd"), TWO_TESTS.format("skipped")),
        ("UAT", "issues: 1", "issues: 1\n" + RESOLVED.format(1)),
        ("UAT", "## Gaps\n[none yet]\n- It leaks", "## Gaps\nNo real gaps.\n- One was skipped"),
        ("UAT", "- [ ] Drop: FAIL, it leaks", "- [x] Bad input: fails with a message"),
        ("REVIEW", "### CR-01: Token - fixed seed", "### CR-01: Token - fixed"),
        ("REVIEW", "### CR-01: a (fixed)\nStatus: confirmed", "### CR-01: a\n**Status:** Fixed"),
        ("REVIEW", "## Critical\n### a", "## Critical\n### a\n**Status:** Fixed in 3f2a"),
        ("REVIEW", "## Critical\n- No lock", "## Critical\n- No critical or blocking issues."),
        ("REVIEW", "### 1. [CRITICAL] No lock", "### 1. [CRITICAL] No lock (fixed)"),
        ("REVIEW", "### No lock (blocker)", "### No lock (non-critical)"),
        ("REVIEW", "### 1. Critical: no-op lock", "### 1. Critical: none\n### 2. Critical path"),
        ("SECURITY", THREAT.format("OPEN (deferred)"), THREAT.format("OPEN → CLOSED")),
        ("SECURITY", THREAT.format("UNMITIGATED"), THREAT.format("Mitigated")),
        ("SECURITY", THREAT.format("✗ FAILED"), THREAT.format("✓")),
        ("SECURITY", THREAT.format("odd"), THREAT.format("accepted")),
    ],
)
def test_what_the_text_says_outweighs_a_status_of_success(kind, bad, good):
    def left(body):
        return kinds(phase_in(built(**{"VERIFICATION": PASSED, kind: PASSED + body})))

    assert left(bad).endswith("!")
    assert left(good) == ""


@pytest.mark.parametrize(
    ("id", "when", "left"),
    [
        ("CR-02", "2030-01-03T16:00", ""),
        ("CR-02", "2030-01-03T00:00", ""),
        ("CR-02", "2030-01-03T09:00", "finding!"),
        ("CR-02", "2030-01-02", "finding!"),
        ("CR-01", "2030-01-03T16:00", "finding!"),
        ("All of them", "2030-01-03", "finding!"),
    ],
)
def test_a_report_of_fixes_settles_only_what_it_names_and_has_seen(id, when, left):
    review = front("reviewed: 2030-01-03T15:00", body="### CR-02: a")
    fixes = front("status: all_fixed", f"fixed_at: {when}", body=f"## Fixed\n### {id}: b")
    assert kinds(phase_in(built(REVIEW=review, **{"REVIEW-FIX": fixes}))) == left


def test_our_own_review_is_newer_than_any_fixes():
    fixes = front("status: all_fixed", body="## Fixed\n### CR-01: b")
    files = built(REVIEW="### CR-01: a", **{"REVIEW-FIX": fixes})
    output = Output(
        SimpleNamespace(phase="01", output=f"{FOLDER}/01-REVIEW.md"), files, LAYOUT, Config()
    )
    for path, text in ROLES["code-reviewer"].on_landing(output, NOW).items():
        files.write(path, text)
    assert kinds(phase_in(files)) == "finding!"


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("UAT", "T09:00", "T23:00"),
        ("UAT", "reported: a typo", "reported: it leaks"),
        ("VERIFICATION", "gaps:", "gaps:\n  - truth: it is hot"),
        ("VERIFICATION", "✓", "FAILED"),
    ],
)
def test_an_approval_hides_nothing_that_comes_after_it(kind, old, new):
    uat = front("updated: 2030-01-05T09:00", body=TWO_TESTS.format("issue") + "reported: a typo")
    verification = front("status: gaps_found", GAP + "failed", "score: 1/2", body=TABLE.format("✓"))
    files, path = built(UAT=uat, VERIFICATION=verification), f"{FOLDER}/01-{kind}.md"
    files.update(LAYOUT.approve(files, Config(), phase_in(files), NOW).files)
    assert not phase_in(files).open
    files.write(path, files.read(path).decode().replace(old, new))
    assert phase_in(files).verification == "gaps_found"


@pytest.mark.parametrize(
    ("version", "status", "left"),
    [
        ("v1.0", "gaps_found", "gap!"),
        ("v1.0", "odd", "verdict!"),
        ("v1.0", "tech_debt", "gap"),
        ("v1.0", "passed\ngaps:\n  requirements:\n    - id: TEA-01", "gap!"),
        ("v1.0", "passed\ngaps:\n  requirements: []", ""),
        ("v1.0", "passed\ngaps: {}", ""),
        ("v0.9", "gaps_found", ""),
    ],
)
def test_upstreams_audit_counts_while_its_milestone_is_active(version, status, left):
    files = built()
    files.write(f".planning/{version}-MILESTONE-AUDIT.md", front(f"status: {status}"))
    assert kinds(LAYOUT.load(files, Config())) == left


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ("- [ ] Listed — gap: not implemented", "gap!"),
        ("## Success Criteria Checklist\n- [ ] Listed", "gap!"),
        ("## Success Criteria Checklist\n- [x] Stored\n- [ ] Listed (deferred)", ""),
    ],
)
def test_a_validation_does_not_pass_with_a_criterion_unmet(body, left):
    files = milestone(VALIDATION=front("verdict: pass", "slices_validated: 2", body=body))
    assert kinds(GSD.load(files, Config())) == left


def test_an_assessment_that_asks_for_remediation_blocks():
    files = milestone(**{"slices/S01/S01-ASSESSMENT": front("verdict: needs-remediation")})
    assert kinds(GSD.load(files, Config()).phases[0]) == "uat!"


def test_each_milestone_has_its_own_record_of_what_was_accepted():
    files, entry = built(), "## {} Tea\n\n### Accepted as open\n\n- gap: {}\n\n"
    files.write(".planning/MILESTONES.md", entry.format("v1.1", "b") + entry.format("v1", "a"))
    assert accepted_in(files, LAYOUT.planning, "v1") == ["gap: a"]


@pytest.mark.parametrize(
    ("prefix", "left"), [("v2.0-beta", "gap!"), ("v2.0-beta-v2.0-beta", "gap!"), ("v1.0-beta", "")]
)
def test_an_audit_is_found_under_a_version_with_a_hyphen(prefix, left):
    files = built()
    files.write(".planning/STATE.md", front("milestone: v2.0-beta"))
    files.write(f".planning/{prefix}-MILESTONE-AUDIT.md", front("status: gaps_found"))
    assert kinds(LAYOUT.load(files, Config())) == left


def audit(kind, status, body, *lines):
    """What one of our own audits leaves open."""
    text = front(f"status: {status}", "plans_audited: 1", *lines, body=body)
    return kinds(phase_in(built(**{kind: text}), security_block_on="high"))


@pytest.mark.parametrize(
    ("row", "left"),
    [
        ("Low-privilege users can delete it | critical | none | Open", "threat!"),
        ("High memory use | low | none | Open", "threat"),
        ("Scalding | high | `a || b` stops it | Closed", ""),
    ],
)
def test_a_threats_severity_and_status_are_those_in_their_columns(row, left):
    table = f"| Threat | Severity | Evidence | Status |\n|---|---|---|---|\n| {row} |"
    assert audit("SECURITY", "secured", table) == left


@pytest.mark.parametrize(
    ("body", "count", "left"),
    [
        ("### CR-01: Comments go when a ticket goes open -> closed", 1, "finding!"),
        ("### CR-01: It drips\n**Status:** Fixed for cups only; mugs drip", 1, "finding!"),
        ("### CR-01: It drips\n**Status:** accepted\n### It leaks", 2, "finding!"),
        ("### CR-01: It drips\n**Status:** accepted, since it is slow", 1, ""),
        ("- There are none.\n## Earlier findings\n### CR-01: It drips\nIt is gone.", 0, ""),
    ],
)
def test_a_finding_in_our_own_review_is_open_until_it_is_accepted_or_left_out(body, count, left):
    counts = f"findings:\n  critical: {count}"
    assert audit("REVIEW", "issues_found", f"## Critical Issues\n{body}", counts) == left


def test_only_a_bug_that_our_audit_of_the_tests_escalates_blocks():
    assert audit("VALIDATION", "complete", "## Escalations\n- No bugs were found.") == ""
    assert audit("VALIDATION", "complete", "## Escalations\n- It drips") == "validation!"
