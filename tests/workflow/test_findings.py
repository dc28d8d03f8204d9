"""What an audit finds stops the phase, is planned for, and is judged again."""

import pytest
from harness import PHASE
from scripted_roles import AGENT, QUICK, next_unit, twist

CRITICAL = r"'## Critical\n\n### CR-01: It drips (pot.py:3)'"
WARNING = r"'## Warnings\n\n### WR-01: It may drip'"
THREAT = r"'| Threat | Severity | Status |\n|---|---|---|\n| Scalding | {} | Open |'"
SWITCHES = {"code_review": True, "security_enforcement": True, "nyquist_validation": True}


def auditors(project, **first_says):
    """Each role finds this the first time, and nothing afterwards."""
    good = {"code_reviewer": "clean", "security_auditor": "secured", "milestone_auditor": "passed"}
    cases = ""
    for name, status in good.items():
        role = name.replace("_", "-")
        if name in first_says:
            word, body = first_says[name]
            found = f'if once {role}; then verdict {word} "$(printf {body})"; exit; fi;'
        else:
            found = ""
        cases += f"{role}) {found} verdict {status}; exit;;\n"
    twist(project, f"case $GSD_ROLE in {cases} esac")


def complete(project, **workflow):
    project.config({**QUICK, **workflow})
    project.write(".planning/ROADMAP.md", "- [x] **Phase 1: Core**\n")
    project.write(f"{PHASE}/01-01-SUMMARY.md", "done")
    project.write(f"{PHASE}/01-VERIFICATION.md", "---\nstatus: passed\nplans_verified: 1\n---\n")
    project.plans("01-01")


def roles_run(project):
    return [id.removeprefix("M001/S").removeprefix("01-") for id in project.ran]


@pytest.mark.both_layouts
@pytest.mark.slow
def test_the_loop_runs_the_audits_that_are_on_and_fixes_what_blocks(project):
    project.config({**QUICK, "code_review": True})
    project.plans("01-01")
    auditors(project, code_reviewer=("issues_found", CRITICAL))

    said = project.gsd("execute-phase", "1", *AGENT, code=1).out
    assert "blocking finding: CR-01: It drips" in said and "01-REVIEW.md" in said
    project.gsd("plan-phase", "1", *AGENT)
    project.gsd("execute-phase", "1", *AGENT)

    ran = roles_run(project)[:6]
    assert ran == ["01", "code-reviewer", "planner", "02", "code-reviewer", "verifier"]
    assert project.gsd("status", "--json").json["open"] == []


def test_an_approval_does_not_get_past_audits_and_a_low_threat_stops_nothing(project):
    project.config({**QUICK, **SWITCHES})
    project.write(f"{PHASE}/01-01-SUMMARY.md", "done")
    project.plans("01-01")
    auditors(project, security_auditor=("open_threats", THREAT.format("low")))
    assert "Next: git gsd code-review 01" in project.gsd("verify-work", "1", "--approve").out
    assert "not complete" in project.gsd("ship", "1", "--open", code=1).err

    project.gsd("execute-phase", "1", *AGENT)

    assert roles_run(project) == ["code-reviewer", "security-auditor", "nyquist-auditor"]
    assert project.gsd("status", "--json").json["phases"][0]["status"] == "complete"


def test_a_closed_phase_is_not_audited_unasked_but_reopens_for_an_open_threat(project):
    complete(project, security_enforcement=True)
    assert next_unit(project)["kind"] == "done"
    auditors(project, security_auditor=("open_threats", THREAT.format("high")))
    found = project.gsd("secure-phase", "1", "--json", *AGENT, code=1).json
    assert found["plans"][0]["found"] == ["open threats", "blocking threat: Scalding, high"]
    assert found["next"]["role"] == "planner"
    assert "Scalding" in project.gsd("complete-milestone", code=1).err
    project.write(".planning/ROADMAP.md", "- [ ] **Phase 1: Core**\n- [x] **Phase 2: More**\n")
    project.write(".planning/phases/02-more/02-01-SUMMARY.md", "done")
    project.plan("02-01", folder=".planning/phases/02-more")
    project.commit()
    assert "Scalding" in project.gsd("ship", "2", "--open", code=1).err
    project.gsd("complete-milestone", "--accept")


def test_a_review_that_is_on_has_to_give_a_verdict(project):
    complete(project, code_review=True)
    assert "gives no verdict" in project.gsd("code-review", "1", *AGENT, code=1).out


def test_fix_takes_warnings_too_and_does_not_pay_for_the_same_review_twice(project):
    complete(project)
    auditors(project, code_reviewer=("issues_found", WARNING))
    assert "WR-01: It may drip" in project.gsd("code-review", "1", *AGENT).out
    fixed = project.gsd("code-review", "1", "--fix", "--json", *AGENT)
    assert roles_run(project) == ["code-reviewer", "planner", "02", "code-reviewer"]
    assert fixed.plans["01-code-reviewer"]["found"] == ["clean"]
    assert fixed.outcomes["01-02"] == "landed" and fixed.json["next"]["role"] == "verifier"

    project.gsd("undo", "01-02", "--yes")
    assert "plans_audited: undone" in project.read(f"{PHASE}/01-REVIEW.md")


def test_the_gaps_in_a_milestones_audit_are_planned_and_audited_again(project):
    complete(project)
    auditors(project, milestone_auditor=("passed", r"'## Gaps\n\n### Nothing calls pour'"))
    assert "Nothing calls pour" in project.gsd("audit-milestone", *AGENT, code=1).out
    assert "status: gaps_found" in project.read(".planning/v1.0-MILESTONE-AUDIT.md")
    assert "Nothing calls pour" in project.gsd("complete-milestone", code=1).err

    project.gsd("auto", *AGENT)

    assert roles_run(project)[1:] == ["planner", "02", "verifier", "milestone-auditor"]
    project.gsd("complete-milestone")
    assert project.has(".planning/milestones/v1.0-MILESTONE-AUDIT.md")


def test_a_job_that_changes_no_code_and_a_mapper_that_leaves_a_file_out_say_so(project):
    assert "it changed no code" in project.gsd("quick", "Look", *AGENT).out
    said = project.gsd("map-codebase", *AGENT).out
    assert "did not write .planning/codebase/TESTING.md" in said
