"""Flaky gates, a target that is red already, and documents."""

import pytest

COUNTED = 'echo run >>"$SCRATCH/checks"; '
REAL_PYTEST = "python3 -m pytest"
# Prints what pytest would. A test fails if its file under state/ has the word in it.
PYTEST = """
failed=$(grep -l fail state/* | wc -l)
echo "=========== test session starts ==========="
echo "=========== short test summary info ==========="
grep -l fail state/* | sed 's|state/\\(.\\)|FAILED test_all.py::test_\\1 - assert 0|'
echo "====== $failed failed, $((3 - failed)) passed in 0.01s ======"
test $failed = 0
"""


def results(plan):
    return {gate["name"]: gate["result"] for gate in plan["gates"]}


@pytest.fixture
def red(project):
    """Of three tests, one fails."""
    project.write("run.sh", PYTEST)
    for name, text in {"a": "fail", "b": "ok", "c": "ok"}.items():
        project.write(f"state/{name}", text)
    return project


def test_a_failure_that_does_not_come_again_is_flaky(project):
    project.check('! ls 01-01.txt || ! mkdir "$SCRATCH/flaked"')
    project.plans("01-01")
    plan = project.wave().plans["01-01"]
    assert results(plan) == {"test": "flaky"}
    assert "GSD-Check: test flaky" in project.git("log", "--format=%B")


def test_a_flake_during_the_search_for_a_fault_blames_no_sound_plan(project):
    project.check('test ! -f 01-02.txt && { ! ls 01-01.txt || ! mkdir "$SCRATCH/flaked"; }')
    project.plans("01-01", "01-02")
    assert project.wave(code=1).outcomes == {"01-01": "landed", "01-02": "held"}


def test_the_second_try_cannot_pass_on_what_the_first_left(project):
    project.check("! ls 01-01.txt || ls made.secret || { touch made.secret; false; }")
    project.plans("01-01")
    assert results(project.wave(code=1).plans["01-01"]) == {"test": "failed"}


def test_a_setup_that_fails_once_holds_nothing(project):
    flaky = 'test "$GSD_SLOT" != 0 || ! ls 01-01.txt || ! mkdir "$SCRATCH/flaked"'
    project.check("true", setup_command=flaky)
    project.plans("01-01")
    assert results(project.wave().plans["01-01"]) == {"test": "passed"}


def test_on_a_red_target_only_new_failures_hold(red):
    red.check("sh run.sh")
    red.plans("01-01", "01-02", "01-03")
    swap = "put state/a ok; put state/c fail; finish"

    result = red.wave({"01-02": "put state/b fail; finish", "01-03": swap}, code=1)

    assert result.outcomes == {"01-01": "landed", "01-02": "held", "01-03": "held"}
    assert results(result.plans["01-01"]) == {"test": "known"}
    assert "test_all.py::test_a" in result.notes("01-01")
    reason = result.plans["01-02"]["reason"]
    assert reason.endswith("has new failures: test_all.py::test_b")


def test_a_test_that_failed_only_once_on_the_target_is_not_known(red):
    red.check('! mkdir "$SCRATCH/flaked" || echo fail >state/b; sh run.sh')
    red.plans("01-01")
    assert "test_b" in red.wave("put state/b fail; finish", code=1).plans["01-01"]["reason"]


@pytest.mark.parametrize(
    "command, lands",
    [
        (f"true && {REAL_PYTEST}", True),
        ("sh run.sh && test ! -f 01-01.txt", False),
        ("make all", False),
    ],
)
@pytest.mark.slow_after_first
def test_a_known_failure_cannot_hide_the_steps_after_it(red, command, lands):
    red.write("Makefile", f"all:\n\t{REAL_PYTEST}\n\ttest ! -f 01-01.txt\n")
    red.write("test_old.py", "def test_old():\n    assert False\n")
    red.check(command)
    red.plans("01-01")
    red.wave(code=0 if lands else 1)
    assert red.has("01-01.txt") == lands


def test_junit_xml_tells_known_failures_from_new_ones(project):
    case = '<testcase classname="all" name="%s"><failure/></testcase>'
    report = f"echo '<testsuite>'; printf '{case}' old $(ls 01-02.txt); echo '</testsuite>'"
    project.check(f"{{ {report}; }} >junit.xml; false")
    project.plans("01-01", "01-02")
    assert project.wave(code=1).outcomes == {"01-01": "landed", "01-02": "held"}


def test_lint_that_fails_on_the_target_stops_nothing_but_new_type_errors_do(project):
    project.check("true", lint_command="false", typecheck_command="test ! -f 01-02.txt")
    project.plans("01-01", "01-02")

    result = project.wave(code=1)

    assert results(result.plans["01-01"]) == {
        "lint": "known",
        "typecheck": "passed",
        "test": "passed",
    }
    assert results(result.plans["01-02"]) == {
        "lint": "known",
        "typecheck": "failed",
        "test": "passed",
    }
    assert result.outcomes == {"01-01": "landed", "01-02": "held"}


def test_a_linter_that_fixes_files_does_not_change_what_is_tested(project):
    project.check("! grep bad shared.txt", lint_command="echo good >shared.txt")
    project.plans("01-01")
    assert project.wave("put shared.txt bad; finish", code=1).outcomes == {"01-01": "held"}


@pytest.mark.parametrize(
    "document, other_file, runs",
    [
        ("README.md", "", False),
        ("README.md", "open('README.md')", True),
        ("docs/use.md", "glob('docs/*')", True),
        ("src/prompt.md", "", True),
    ],
)
def test_documents_run_no_gate_unless_code_may_read_them(project, document, other_file, runs):
    project.write("reader.py", other_file)
    project.check(COUNTED + "true", setup_command="true")
    project.plan("01-01", files=[document])
    project.commit()
    plan = project.wave(f"put {document} text; finish").plans["01-01"]
    assert (bool(plan["gates"]), (project.scratch / "checks").exists()) == (runs, runs)


def test_documents_meet_the_gates_that_read_prose(project):
    project.write("Makefile", "lint:\n\t! grep -r 'mis[s]pelt word' .\n")
    project.check(COUNTED + "true", lint_command="make lint")
    project.plan("01-01", files=["NEWS.md"])
    project.commit()
    plan = project.wave("put NEWS.md 'misspelt word'; finish", code=1).plans["01-01"]
    assert results(plan) == {"lint": "failed"}


def test_an_agent_gets_to_fix_a_setup_that_its_own_work_broke(project):
    project.check("true", setup_command="! grep stale shared.txt")
    project.plans("01-01")
    project.wave("work; put shared.txt stale; finish", code=1)
    assert project.retry("01-01", "put shared.txt fresh").outcomes == {"01-01": "landed"}
    assert "In your folder, setup (`! grep stale shared.txt`) exited with 1" in project.prompt(
        "01-01"
    )


@pytest.mark.slow
def test_on_a_red_target_a_test_may_be_removed_or_undone(project):
    project.check(REAL_PYTEST)
    project.write("test_old.py", "def test_old():\n    assert False\n")
    project.write("test_going.py", "def test_going():\n    assert True\n")
    project.plan("01-01", files=["test_going.py"])
    project.plan("01-02", wave=2)
    project.commit()
    adding = "put test_new.py 'def test_new(): assert 1'; finish"
    project.wave({"01-01": "rm test_going.py; finish", "01-02": adding}, "--all")
    project.gsd("undo", "--yes")
    assert not project.has("test_going.py") and not project.has("test_new.py")
