"""Which tests failed. `runner_output/` has what the real tools printed, less stack traces."""

import re
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.checks import runners
from gsd_git.checks.runners import new_failures, read_report

SAMPLES = {
    file.stem: file.read_text() for file in (Path(__file__).parent / "runner_output").glob("*.txt")
}
LONG = "test_with_a_name_so_long_that_it_cannot_fit_in_the_eighty_columns_of_a_terminal"
FUNCTIONS = ["test_bad", "test_ids[a - b]", "test_ids[[1] - [2]]"]
PYTEST = {
    f"tests/test_a.py::{name}"
    for name in (*FUNCTIONS, "test_strict", f"TestGroup::{LONG}", "TestGroup::test_setup")
}
HEADINGS = [*FUNCTIONS, f"TestGroup.{LONG}", "ERROR at setup of TestGroup.test_setup"]
SUBTESTS = ["test_sub", "test_sub [a b] (i=0)", "T::test_u (i=0)"]
JEST = {"a.test.js > adds", "hook.test.js", "load.test.js"}
VITEST = {"a.test.js > adds", "hook.test.js > db", "load.test.js"}
WORKS, SECOND_WORKS = "a.test.js > cart > works", "a.test.js > cart > works (2)"
NODE = {"a.test.js > adds # up > inner", SECOND_WORKS, "load.test.js"}
NODE_PARENTS = {"adds # up", "cart", "db"}
GO = {f"shop/a > Test{name}" for name in ("Bad", "Bad/works#01", "Glued")}
CARGO = {"-p a --lib > panics", "-p a --lib > works", "-p a --test api > works"}
UNITTEST = {
    "setUpClass (test_a.B)",
    "test_bad (test_a.A.test_bad)",
    "test_load (unittest.loader._FailedTest.test_load)",
    "test_sub (test_a.A.test_sub) (i=0)",
    "test_sub (test_a.A.test_sub) (i=1)",
}
REPORTS = {
    "pytest": (PYTEST, 2),
    "pytest-v": (PYTEST, 2),
    "pytest-xdist": (PYTEST, 2),
    "pytest-80-columns": (PYTEST, 2),
    "pytest-q": ({*PYTEST, "more/test_load.py", *(f"more/test_sub.py::{s}" for s in SUBTESTS)}, 3),
    "pytest-rN": ({"test_strict", *(f"tests/test_a.py::{name}" for name in HEADINGS)}, 2),
    "unittest": (UNITTEST, 1),
    "django": ({"test_bad (shop.tests.A.test_bad)"}, 1),
    "jest": ({*JEST, WORKS}, 3),
    "jest29": ({*JEST, WORKS}, 3),
    "jest-many": ({*JEST, WORKS}, 23),
    "jest-v": ({*JEST, SECOND_WORKS}, 3),
    "vitest": ({*VITEST, SECOND_WORKS}, 3),
    "vitest-v": ({*VITEST, SECOND_WORKS}, 3),
    "vitest2": ({*VITEST, WORKS}, 3),
    "vitest-soft": ({"s.test.js > soft"}, 0),
    "node20-tap": (NODE | {f"a.test.js > {name}" for name in NODE_PARENTS}, 3),
    "node20-spec": (NODE | NODE_PARENTS, 3),
    "node24-spec": (NODE | NODE_PARENTS, 3),
    "go": ({*GO, "shop/c [build failed]"}, None),
    "go-v": ({*GO, "shop/c [build failed]"}, 3),
    "cargo": ({*CARGO, "-p a --doc > a/src/lib.rs - f (2)"}, 4),
    "cargo-q": ({*CARGO, "-p a --doc > a/src/lib.rs - f"}, 4),
    "npm": ({f"{part}: a.test.js > works" for part in "ac"}, 1),
    "pnpm": ({f"packages/{part} test: a.test.js > works" for part in "ac"}, 1),
    "pnpm-serial": ({f"{part}: a.test.js > works" for part in "ac"}, 1),
    "turbo": ({f"{part}:test: a.test.js > works" for part in "ac"}, 1),
}
PASSING_PYTEST = "..   [100%]\n2 passed in 0.01s\n"


def read(text, **options):
    return read_report(iter(text.splitlines(keepends=True)), [], **options)


def edited(sample, *pairs):
    text = SAMPLES[sample]
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new, 1)
    return text


@pytest.mark.parametrize("sample", REPORTS)
def test_failures_are_named(sample):
    assert read(SAMPLES[sample]) == REPORTS[sample]


@pytest.mark.parametrize("sample", sorted(SAMPLES.keys() - REPORTS.keys()))
def test_a_run_that_tells_only_part_of_its_failure_gives_no_report(sample):
    assert read(SAMPLES[sample]) is None


@pytest.mark.parametrize("sample", REPORTS)
def test_colours_line_ends_paths_timings_and_line_numbers_change_nothing(sample):
    text = SAMPLES[sample].replace("/home/ann/shop", "/srv/other tree")
    text = re.sub(r"(\d)(ms|s)\b|(?<=line )(\d)", r"\g<1>\g<3>7\2", text)
    text = re.sub(r"(?<=\.js:)\d+|(?<=\.py:)\d+", "99", text)
    text = "\ufeff" + "".join(f"\x1b[31m{line}\x1b[0m\r\n\r\n" for line in text.splitlines())
    assert read(text) == REPORTS[sample]


@pytest.mark.parametrize("sample", ["pytest", "unittest", "jest", "vitest", "node20-tap", "cargo"])
def test_a_run_that_is_cut_off_is_not_hidden_by_a_whole_one(sample):
    half = SAMPLES[sample][: len(SAMPLES[sample]) // 2] + "\n"
    assert read(SAMPLES["go"] + half) is None
    assert read(half + SAMPLES["go"]) is None
    assert read(half + SAMPLES[sample]) is None


@pytest.mark.parametrize(
    ("sample", "old", "new"),
    [
        ("pytest", "5 failed", "6 failed"),
        ("unittest", "errors=4", "errors=5"),
        ("jest", "2 failed, 1 skipped", "3 failed, 1 skipped"),
        ("jest", "● Test suite failed to run", ""),
        ("vitest", "Failed Suites 2", "Failed Suites 3"),
        ("vitest", " FAIL  a.test.js > adds", ""),
        ("node20-tap", "# fail 4", "# fail 7"),
        ("node24-spec", "✔ reads", ""),
        ("cargo", "    panics\n", ""),
        ("cargo", "3 targets", "4 targets"),
        ("go", "FAIL\nFAIL\tshop/a", "FAIL\tshop/a"),
        ("pnpm", "2 fails", "3 fails"),
        ("npm", "> c@1.0.0 test", "npm error workspace b@1.0.0\n> c@1.0.0 test"),
    ],
)
def test_names_must_add_up_to_the_count(sample, old, new):
    assert read(edited(sample, (old, new))) is None


@pytest.mark.parametrize(
    "line",
    [
        'Jest: "global" coverage threshold for lines (90%) not met: 0%',
        "ERROR: Coverage for lines (50%) does not meet global threshold (90%)",
        "ℹ Error: 50.00% line coverage does not meet threshold of 100%.",
        "src/a.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.",
        "Found 2 errors in 1 file (checked 3 source files)",
        "error: could not compile `shop` (lib test) due to 1 previous error",
    ],
)
def test_a_failure_that_belongs_to_no_test_gives_no_report(line):
    assert read(SAMPLES["pytest"] + line) is None


@pytest.mark.parametrize("text", ["", "boom\n", PASSING_PYTEST + "lint failed\n"])
def test_a_failed_gate_with_no_failed_test_gives_no_report(text):
    assert read(text) is None


@pytest.mark.parametrize(
    ("sample", "command", "is_whole"),
    [
        ("go", "go test -failfast ./...", False),
        ("go", "go vet ./... && go test -race ./...", True),
        ("go", "go test ./... && go vet ./...", False),
        ("unittest", "python -m unittest -vf", False),
        ("django", "python manage.py test --failfast", False),
        ("cargo", "cargo test --no-fail-fast", True),
        ("pnpm", "pnpm -r --no-bail test", True),
        ("jest", "jest && eslint .", False),
        ("jest", "cd tests && tsc && jest --bail=0", True),
    ],
)
def test_a_command_may_show_that_a_failure_hid_the_rest(sample, command, is_whole):
    assert bool(read(SAMPLES[sample], command=command)) is is_whole
    assert bool(read(f"> {command}\n{SAMPLES[sample]}")) is is_whole


def test_a_chain_is_whole_when_its_last_step_failed():
    report = read(PASSING_PYTEST + SAMPLES["jest"], command="pytest && cd web && npm test")
    assert report == ({*JEST, WORKS}, 5)


def test_runs_are_added_together():
    samples = ["go-v", "pytest", "cargo", "node24-spec", "unittest", "vitest"]
    report = read("".join(SAMPLES[sample] for sample in samples))
    assert len(report.failed) == sum(len(REPORTS[sample][0]) for sample in samples)
    assert report.passed == 16


def test_a_workspace_with_no_tests_changes_nothing():
    empty = " RUN  v4.1.12 /home/ann/shop\nNo test files found, exiting with code 0\n"
    assert read(empty + SAMPLES["go-v"]) == REPORTS["go-v"]


def test_the_same_names_in_another_run_are_new_failures():
    before = read(SAMPLES["pytest"] + PASSING_PYTEST)
    assert len(new_failures(read(PASSING_PYTEST + SAMPLES["pytest"]), before)) == len(PYTEST)


@pytest.mark.parametrize(
    ("sample", "tick", "cross"),
    [
        ("jest-v", "✓ works", "✕ works"),
        ("vitest", "✓ works", "× works"),
        ("vitest-v", f"✓ {WORKS}", f"× {WORKS}"),
        ("node24-spec", "✔ works", "✖ works"),
        ("node20-tap", " ok 1 - works", " not ok 2 - works"),
    ],
)
def test_the_other_test_of_the_same_name_is_a_new_failure(sample, tick, cross):
    swapped = edited(sample, (cross, "CROSS"), (tick, cross), ("CROSS", tick))
    (name,) = new_failures(read(swapped), read(SAMPLES[sample]))
    assert name.endswith("cart > works")


def test_both_tests_of_one_name_are_two_failures():
    both = edited(
        "jest",
        ("  ● adds", "  ● cart › works\n  ● adds"),
        ("2 failed, 1 skipped, 3 passed", "3 failed, 1 skipped, 2 passed"),
    )
    assert new_failures(read(both), read(SAMPLES["jest"])) == [SECOND_WORKS]


@pytest.mark.parametrize(
    ("sample", "place"),
    [
        ("pytest", "FAILED tests/test_a.py::test_good - printed"),
        ("jest", "  ● adds"),
        ("vitest", "FAIL b.test.js"),
        ("node24-spec", "✖ cart"),
        ("cargo", "test good ... FAILED"),
    ],
)
def test_what_a_test_prints_never_adds_passes_or_hides_failures(sample, place):
    failed, passed = REPORTS[sample]
    for printed in [PASSING_PYTEST, "99 passed in 0.1s\n", *SAMPLES.values()]:
        report = read(edited(sample, (place, printed + place)))
        assert report is None or (report.failed >= failed and report.passed <= passed), printed


def test_a_printed_summary_does_not_stand_in_for_a_missing_one():
    printed = "= short test summary info =\n" + "FAILED tests/test_a.py::test_old\n" * 6
    *lines, totals = SAMPLES["pytest-rN"].splitlines(keepends=True)
    assert read("".join([*lines, printed, totals])) == REPORTS["pytest-rN"]


def test_ordinary_logs_cost_no_report():
    logs = "ERROR app.db:db.py:3 down\n!!! retrying !!!\nPASS\nOK\n✔ done\nok 1 - x\n"
    place = "FAILED tests/test_a.py::test_good - printed"
    assert read(logs + edited("pytest", (place, logs + place))) == REPORTS["pytest"]
    assert read(logs + SAMPLES["go"]) == REPORTS["go"]


def test_the_worktree_is_taken_out_of_names():
    text = SAMPLES["pytest-v"].replace("[a - b]", "[/home/ann/shop/a.csv]")
    report = read(text, worktree=Path("/home/ann/shop"))
    assert "tests/test_a.py::test_ids[./a.csv]" in report.failed


@pytest.mark.parametrize(
    ("failed", "passed", "expected"),
    [
        ("ab", 5, []),
        ("a", 9, []),
        ("adc", 2, ["c", "d"]),
        ("ab", 3, ["2 tests that passed before did not run or pass"]),
        ("ab", None, ["5 tests that passed before did not run or pass"]),
    ],
)
def test_only_new_failures_and_lost_passes_count(failed, passed, expected):
    before = runners.TestReport(frozenset("ab"), 5)
    assert new_failures(runners.TestReport(frozenset(failed), passed), before) == expected


LINES = sorted({line for text in SAMPLES.values() for line in text.splitlines()})


@given(st.sampled_from(sorted(REPORTS)), st.integers(0, 99), st.sampled_from(LINES) | st.text())
def test_a_stray_line_never_loses_a_failure(sample, place, line):
    lines = SAMPLES[sample].splitlines()
    lines.insert(place, line)
    report = read_report(lines, [])
    assert report is None or len(report.failed) >= len(REPORTS[sample][0])


def test_long_lines_are_read_quickly():
    pieces = [" ", "=", "_ ", "1 a, ", "a.", " - [", "--- FAIL: ", "(1", "&&", "9"]
    starts = ["", "FAIL ", "FAILED ", "✖ ", "  ● ", "Tests: ", "SUBFAILED"]
    lines = [f"{start}{piece * 50_000}x" for start in starts for piece in pieces]
    started = time.process_time()
    assert read_report(lines, []) is None
    assert time.process_time() - started < 1


def test_endless_failures_are_refused():
    assert read_report(iter(lambda: "--- FAIL: TestA (0.00s)", None), []) is None
