"""Work that might slip past the check: removed tests, documents, and jobs outside a phase."""

import pytest
from harness import PHASE

NEW_PLAN = f"{PHASE}/01-02-PLAN.md"


def test_a_plan_may_remove_some_tests_but_not_the_last(project):
    # Like the real one, it exits with 5 when it finds no tests.
    project.write("pytest", "ls test_*.py || exit 5")
    project.check("sh pytest")
    project.write("test_a.py", "a")
    project.write("test_b.py", "b")
    project.plan("01-01", files=["test_a.py"])
    project.plan("01-02", files=["test_b.py"], wave=2)
    project.commit()
    scripts = {"01-01": "rm test_a.py; finish", "01-02": "rm test_b.py; finish"}

    result = project.wave(scripts, "--all", code=1)

    assert result.outcomes == {"01-01": "landed", "01-02": "held"}
    assert project.has("test_b.py")


@pytest.mark.parametrize(
    "check, lands",
    [("false", True), (f"test ! -e {NEW_PLAN}", False)],
    ids=["target fails already", "documents break it"],
)
def test_documents_are_held_only_by_a_failure_that_they_cause(project, check, lands):
    project.check(check)
    project.plans("01-01")
    planner = project.agent(f"sed s/01-01/01-02/ {PHASE}/01-01-PLAN.md >{NEW_PLAN}")
    project.gsd("dispatch", "planner", *planner, code=0 if lands else 1)
    assert project.has(NEW_PLAN) == lands


@pytest.mark.parametrize("file, lands", [("fix.txt", True), ("other.txt", False)])
def test_a_quick_job_lands_on_a_failing_target_only_if_it_fixes_it(project, file, lands):
    project.check("test -e fix.txt")
    project.commit()
    project.gsd("quick", "Do it", *project.agent(f"put {file} x; finish"), code=0 if lands else 1)
    assert project.has(file) == lands
