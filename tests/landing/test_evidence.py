"""Work that only looks done is held, and the good work nearest to it lands."""

import pytest
from gsd2 import SLICE
from harness import PHASE

TEST = "def test_sum():\n    assert add(1, 2) == 3\n"
CONFLICT = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n"


def reasons(result):
    return {id: plan["reason"] for id, plan in result.plans.items() if plan["outcome"] != "landed"}


def test_a_test_may_be_emptied_only_where_the_plan_names_its_file(project):
    project.check("true")
    for name in "abc":
        project.write(f"tests/test_{name}.py", TEST)
    project.plan("01-01", body="<verify>pytest tests/test_a.py</verify>")
    project.plan("01-02", body="The case in test_b.py is obsolete.")
    project.plans("01-03")
    scripts = {
        "01-01": "put tests/test_a.py 'def test_sum(): pass'; finish 'Changed tests/test_a.py'",
        "01-02": "put tests/test_b.py ''; finish",
        "01-03": "cd tests; sed s/sum/total/ test_c.py >new; mv new test_c.py; commit .; finish",
    }

    assert reasons(project.wave(scripts, code=1)) == {
        "01-01": "it empties tests in tests/test_a.py, which the plan does not name: test_sum"
    }
    assert project.land("--accept").outcomes == {"01-01": "landed"}
    notes = project.git("log", "--format=%(trailers:key=GSD-Check-Note,unfold)")
    assert "Accepted: it empties tests in tests/test_a.py" in notes
    assert "tests in tests/test_b.py, which the plan names: test_sum" in notes


@pytest.mark.parametrize("job", ["quick", "debug"])
@pytest.mark.slow_after_first
def test_a_job_is_held_for_a_failed_summary_and_a_deleted_test(project, job):
    project.write("tests/test_a.py", TEST)
    project.commit()
    agent = project.agent("put tests/test_a.py ''; finish '---\\nstatus: partial\\n---'")

    out = project.gsd(job, "Make tests/test_a.py pass", *agent, code=1).out

    assert "says that it is partial" in out and "the request does not name: test_sum" in out


def test_a_debugger_that_is_still_investigating_lands_its_notes(project):
    agent = project.agent("finish '---\\nstatus: investigating\\n---'")
    assert "landed" in project.gsd("debug", "It is slow", *agent).out


def test_conflict_markers_are_held_unless_they_are_an_example_or_were_there(project):
    project.write("old.txt", CONFLICT)
    project.plans("01-01", "01-02", "01-03")
    examples = (
        "{ printf 'Git\\n=======\\n```\\n'; cat old.txt; echo '```'; } >guide.md; mkdir tests; "
        'cp old.txt tests/in.txt; { echo \'A = """\'; cat old.txt; echo \'"""\'; } >tests/a.py'
    )
    scripts = {
        "01-01": "cp old.txt shared.txt; cp old.txt test_x.py; commit .; finish",
        "01-02": f"{examples}; echo more >>old.txt; commit .; finish",
        "01-03": "put left.md '>>>>>>> main'; finish",
    }

    assert reasons(project.wave(scripts, code=1)) == {
        "01-01": "it adds conflict markers to shared.txt, test_x.py",
        "01-03": "it adds conflict markers to left.md",
    }


def test_a_real_conflict_in_a_fixture_is_no_example(project):
    project.write("tests/in.txt", "one\n")
    project.plans("01-01", "01-02")
    project.wave("put tests/in.txt $GSD_PLAN_ID; finish", code=1)

    retried = project.retry("01-02", "commit tests/in.txt", code=1)

    assert reasons(retried) == {"01-02": "it adds conflict markers to tests/in.txt"}


def test_only_new_clashes_of_letter_case_are_held(project):
    project.write("Docs/a.md", "a")
    project.write("caf\u00e9", "a")
    if project.has("docs"):
        pytest.skip("this file system ignores case")
    for path in ("old/a", "Old/a"):
        project.write(path, path)
    project.plans("01-01", "01-02", "01-03", "01-04")
    scripts = {
        "01-01": "put docs/b.md x; put cafe\u0301 x; put x x; put X x; finish",
        "01-02": "git mv shared.txt Shared.txt; put old/b x; put src/Util.ts x; finish",
        "01-03": "put src/util.ts x; finish",
    }

    assert reasons(project.wave(scripts, code=1)) == {
        "01-01": "it adds names that differ only in case: "
        "Docs and docs, X and x, cafe\u0301 and caf\u00e9",
        "01-03": "it and 01-02 add names that differ only in case: src/Util.ts and src/util.ts",
    }
    assert project.land("01-01", "--accept").outcomes == {"01-01": "landed"}


@pytest.mark.parametrize("ignored", ["", ".planning/\n"], ids=["in git", "outside git"])
@pytest.mark.slow_after_first
def test_work_for_a_plan_that_was_rewritten_is_held_until_it_is_retried(project, ignored):
    project.write(".gitignore", ignored)
    if ignored:
        project.git("rm", "-rq", "--cached", ".planning")
    project.plan("01-02", body="- [ ] Do it.")
    project.plans("01-01")
    project.wave("work; finish; exit 1", code=1)
    project.plan("01-01", body="Build the export instead.")
    project.plan("01-02", body="- [x]  Do\nit.", ticket="PAY-1")
    path = f"{PHASE}/01-02-PLAN.md"
    project.write(path, project.read(path).replace("\n", "\r\n"))
    project.commit()

    [(id, reason)] = reasons(project.land(code=1)).items()

    assert id == "01-01" and "its plan was rewritten" in reason
    assert project.retry("01-01", "put export.txt x").outcomes == {"01-01": "landed"}
    assert "Build the export instead." in project.prompt("01-01")


@pytest.mark.parametrize("layout", ["gsd"])
def test_a_task_that_is_only_an_entry_is_rewritten_by_no_other_entry(project):
    listing = "## Tasks\n\n- [ ] **T01: Sum**\n  Add them.\n- [ ] **T02: Show**\n  Print it.\n"
    project.write(f"{SLICE}/S01-PLAN.md", listing)
    project.commit()
    project.wave("work; finish; exit 1", code=1)
    project.write(f"{SLICE}/S01-PLAN.md", listing.replace("Add", "Multiply"))
    project.commit()
    assert "its plan was rewritten" in reasons(project.land(code=1))["01-01"]

    project.write(f"{SLICE}/S01-PLAN.md", listing.replace("Print", "Mail"))
    project.commit()
    assert project.land().outcomes == {"01-01": "landed"}
