"""Nothing untested lands."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.landing.blame import find_faults

COUNTED = 'echo run >>"$SCRATCH/checks"; '


def test_two_plans_that_fail_only_together_do_not_both_land(project):
    project.check("! ls 01-01.txt 01-03.txt || { echo both are here; exit 1; }")
    project.plans("01-01", "01-02", "01-03")

    result = project.wave(code=1)

    assert result.outcomes == {"01-01": "landed", "01-02": "landed", "01-03": "held"}
    assert "passes alone, but not together with 01-01" in result.plans["01-03"]["reason"]
    assert "\nboth are here" in project.gsd("logs", "01-03").out
    project.retry("01-03", "test -f 01-01.txt; git mv 01-03.txt c.txt; git commit -qm fix")
    assert "\n    both are here" in project.prompt("01-03")


def test_the_tree_that_is_checked_is_the_tree_that_lands(project):
    project.check('git status --porcelain >>"$SCRATCH/dirt"; git write-tree >"$SCRATCH/tree"')
    project.plans("01-01", "01-02")
    project.wave()
    assert project.noted("tree").strip() == project.git("rev-parse", "main^{tree}")
    assert project.noted("dirt") == ""


def test_files_that_an_agent_did_not_commit_cannot_make_the_check_pass(project):
    project.check("test ! -f 01-01.txt || test -f helper.txt || test -f helper.secret")
    project.plans("01-01")
    result = project.wave("touch helper.txt helper.secret; work; finish", code=1)
    assert "the check fails with it" in result.plans["01-01"]["reason"]


def test_what_one_check_wrote_cannot_make_the_next_pass(project):
    project.check("if [ -f 01-01.txt ]; then test -f made.secret; else touch made.secret; fi")
    project.plans("01-01")
    assert "the check fails with it" in project.wave(code=1).plans["01-01"]["reason"]


def test_one_bad_plan_among_sixteen_is_found_in_at_most_ten_checks(project):
    project.check(COUNTED + "test ! -f 01-11.txt")
    project.plans(*(f"01-{n:02}" for n in range(1, 17)))
    outcomes = project.wave(code=1).outcomes
    assert [id for id, outcome in outcomes.items() if outcome != "landed"] == ["01-11"]
    assert len(project.noted("checks").split()) <= 10


def test_a_plan_that_conflicts_only_with_a_faulty_one_lands(project):
    project.check("test ! -f 01-01.txt")
    project.plans("01-01", "01-02")
    result = project.wave('work; put shared.txt "$GSD_PLAN_ID"; finish', code=1)
    assert result.outcomes == {"01-01": "held", "01-02": "landed"}


def test_a_red_target_holds_work_without_blame(project):
    project.check("test -f fixed.txt")
    project.plans("01-01")

    result = project.wave(code=1)

    assert "main fails the check before any plan has run" in result.err
    assert "main already fails the check" in result.plans["01-01"]["reason"]
    assert "git gsd land 01-01 --no-check" in project.gsd("status").out
    project.land("--accept", code=1)
    assert project.land("--no-check").notes("01-01") == "nothing was checked: --no-check"


def test_work_that_fixes_a_red_target_lands(project):
    project.check("test -f 01-01.txt")
    project.plans("01-01")
    assert project.wave().outcomes == {"01-01": "landed"}


def test_work_that_fixes_a_red_target_is_not_held_for_work_that_breaks_it(project):
    project.check("test -f 01-02.txt && test ! -f 01-03.txt")
    project.plans("01-01", "01-02", "01-03")
    assert project.wave(code=1).outcomes == {"01-01": "landed", "01-02": "landed", "01-03": "held"}


def test_a_tree_that_passed_is_not_checked_again(project):
    project.check(COUNTED + "true")
    project.plan("01-02", wave=2)
    project.plans("01-01")
    project.wave()
    project.wave()
    assert len(project.noted("checks").split()) == 3


def test_with_no_tests_the_result_says_that_nothing_was_checked(project):
    project.plans("01-01")
    assert project.wave().notes("01-01") == "nothing was checked: no tests were found"


def test_a_check_that_the_wave_itself_brings_judges_every_plan(project):
    project.plans("01-01", "01-02")
    bring = r"printf 'test:\n\ttest ! -f 01-01.txt\n' >Makefile; commit Makefile; work; finish"
    result = project.wave({"01-02": bring}, code=1)
    assert result.outcomes == {"01-01": "held", "01-02": "landed"}


def test_a_plan_cannot_escape_the_check_by_removing_it(project):
    project.write("Makefile", "test:\n\ttrue\n")
    project.plan("01-01", files=["Makefile"])
    project.commit()
    held = project.wave("put Makefile 'all:'; finish", code=1).plans["01-01"]
    assert "`make test` exited" in held["reason"]


@pytest.mark.parametrize(
    "workflow, cause",
    [
        ({"test_command": "no-such-program"}, "exited with 127"),
        ({"test_command": "test ! -f 01-01.txt || sleep 600", "test_gate_timeout": 1}, "timed out"),
        ({"test_command": "true", "setup_command": "test ! -f 01-01.txt"}, "setup `test"),
        ({"test_command": "true", "build_command": "test ! -f 01-01.txt"}, "exited with 1"),
    ],
)
@pytest.mark.slow_after_first
def test_a_check_that_could_not_run_has_not_passed(project, workflow, cause):
    project.config(workflow)
    project.plans("01-01")
    assert cause in project.wave(code=1).plans["01-01"]["reason"]


GROUPS = st.lists(st.frozensets(st.integers(0, 19), min_size=1, max_size=3), max_size=4)


@given(st.integers(1, 20), GROUPS)
def test_blame_leaves_a_passing_set_to_which_nothing_blamed_could_be_added(count, bad_together):
    def passes(items):
        return not any(group <= set(items) for group in bad_together)

    faults = find_faults(range(count), passes)

    kept = [item for item in range(count) if item not in faults]
    assert passes(kept)
    assert not any(passes([*kept, item]) for item in faults)


def test_a_plan_that_needs_a_later_one_is_not_blamed_for_a_third():
    assert list(find_faults("abc", lambda s: "c" not in s and ("a" not in s or "b" in s))) == ["c"]


@pytest.mark.parametrize("maker", ["setup_command", "build_command"])
def test_output_built_from_an_earlier_tree_cannot_make_the_check_pass(project, maker):
    project.write(".gitignore", "dist/\n")
    project.check("test -f dist/shared.txt", **{maker: "mkdir -p dist; cp *.txt dist/"})
    project.plan("01-01", files=["shared.txt", "renamed.txt"])
    project.commit()
    result = project.wave("git mv shared.txt renamed.txt; git commit -qm rename; finish", code=1)
    assert "the check fails with it" in result.plans["01-01"]["reason"]


def test_what_setup_made_is_there_for_every_check(project):
    project.check("cat db.secret && echo row >>db.secret", setup_command="touch db.secret")
    project.plans("01-01")
    assert project.wave().outcomes == {"01-01": "landed"}


def test_a_sparse_checkout_hides_no_test(project):
    project.write("tests/api.sh", "test ! -f 01-01.txt")
    project.check("for t in tests/*.sh; do [ ! -f $t ] || sh $t || exit 1; done")
    project.plans("01-01", "01-02")
    project.git("sparse-checkout", "set", "--cone", "--sparse-index", ".planning")
    assert project.wave(code=1).outcomes == {"01-01": "held", "01-02": "landed"}
    assert not project.has("tests")
