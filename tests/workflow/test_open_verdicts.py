"""What the loop does about a verdict that is not a plain pass."""

from harness import PHASE
from scripted_roles import AGENT, QUICK, next_unit, twist


def build(project, **texts):
    project.config(QUICK)
    project.write(".planning/ROADMAP.md", "- [ ] **Phase 1: Core**\n")
    for name, text in {"01-SUMMARY": "done", **texts}.items():
        project.write(f"{PHASE}/01-{name}.md", text)
    project.plans("01-01")


def test_a_verifier_that_contradicts_itself_completes_nothing(project):
    build(project, VERIFICATION="---\nstatus: who knows\n---\n")
    said = r"---\nstatus: passed\napproved_by_person: 2030-01-01\ngaps:\n- truth: tea\n---\n"
    twist(project, f"""printf -- '{said}' >"$GSD_OUTPUT"; exit""")
    project.gsd("next", *AGENT, code=None)
    landed = project.read(f"{PHASE}/01-VERIFICATION.md")
    assert "status: gaps_found" in landed and "approved" not in landed
    assert next_unit(project)["role"] == "planner"


def test_a_failed_uat_is_planned_for_and_then_left_to_the_person(project):
    build(project, VERIFICATION="---\nstatus: passed\n---\n", UAT="### Pour\nresult: issue\n")
    assert next_unit(project)["why"] == "its UAT found gaps"
    project.write(f"{PHASE}/01-02-PLAN.md", "---\ngap_closure: true\n---\n")
    project.write(f"{PHASE}/01-02-SUMMARY.md", "done")
    project.commit()
    assert "try again what failed" in next_unit(project)["why"]
    project.gsd("verify-work", "1", "--approve")
    assert next_unit(project)["kind"] == "done"
