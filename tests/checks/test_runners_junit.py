"""Finding and reading JUnit XML."""

import os
import time
from pathlib import Path

import pytest

from gsd_git.checks.runners import junit, new_failures, read_report
from gsd_git.checks.runners.junit import junit_files

SAMPLES = Path(__file__).parent / "runner_output"
GOOD = '<testcase classname="Cart" name="adds"/>'
BAD = '<testcase classname="Cart" name="adds"><failure/></testcase>'


def suite(*cases):
    return f'<testsuite name="Cart">{"".join(cases)}</testsuite>'


def printed(sample):
    return (SAMPLES / f"{sample}.txt").read_text().splitlines()


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding=encoding)
    return path


def test_maven_is_read_from_its_xml():
    assert read_report(printed("maven"), [SAMPLES / "maven.xml"]) == ({"CartTest > bad"}, 1)


def test_xml_names_the_failures_that_the_output_only_counts():
    report = read_report(printed("pytest-nameless"), [SAMPLES / "pytest.xml"])
    assert "pytest > tests.test_a > test_ids[a - b]" in report.failed
    assert (len(report.failed), report.passed) == (6, 2)


@pytest.mark.parametrize("sample", ["pytest-x", "pytest-cov", "pytest-nameless"])
def test_xml_does_not_make_up_for_a_failure_that_it_lacks(sample):
    assert read_report(printed(sample), [SAMPLES / "maven.xml"]) is None


def test_xml_is_added_to_the_output_of_another_runner():
    report = read_report(printed("django"), [SAMPLES / "maven.xml"])
    assert report == ({"CartTest > bad", "test_bad (shop.tests.A.test_bad)"}, 2)


@pytest.mark.parametrize(
    ("line", "command", "is_whole"),
    [
        ("[INFO] shop-web ........................ SKIPPED", "mvn test", False),
        ("[ERROR] COMPILATION ERROR :", "mvn -fae test", False),
        ("Execution failed for task ':test'.", "gradle test", True),
        ("Execution failed for task ':api:test'.", "gradle test", False),
        ("Execution failed for task ':api:test'.", "gradle test --continue", True),
        ("Execution failed for task ':web:compileJava'.", "gradle test --continue", False),
    ],
)
def test_a_build_that_left_modules_out_gives_no_report(line, command, is_whole):
    assert bool(read_report([line], [SAMPLES / "maven.xml"], command)) is is_whole


def test_the_other_test_of_the_same_name_is_a_new_failure(tmp_path):
    before = read_report([], [write(tmp_path / "a.xml", suite(BAD, GOOD))])
    after = read_report([], [write(tmp_path / "a.xml", suite(GOOD, BAD))])
    assert new_failures(after, before) == ["Cart > adds (2)"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_and_absolute_paths_change_nothing(tmp_path, encoding):
    case = f'<testcase file="{tmp_path}/a.js" name="café"><error/></testcase>'
    write(tmp_path / "A.XML", f"<!-- results -->\r\n{suite(case)}", encoding)
    assert read_report([], junit_files(tmp_path, ["A.XML"], 0)) == ({"a.js > Cart > café"}, 0)


@pytest.mark.parametrize(
    "xml",
    [
        '<!DOCTYPE testsuite [<!ENTITY a "b">]>' + suite(BAD, "&a;"),
        '<?xml version="1.0" encoding="nonsense"?>' + suite(BAD),
        suite(BAD)[:-5],
        suite(BAD, "<error/>"),
        suite(BAD, "<a>" * 200, "</a>" * 200),
        f'<testsuite failures="2">{BAD}</testsuite>',
        f'<testsuite failures="many">{BAD}</testsuite>',
    ],
    ids=["entity", "encoding", "cut off", "error of no test", "deep", "count", "not a number"],
)
def test_one_bad_report_spoils_the_rest(tmp_path, xml):
    write(tmp_path / "out/a.xml", suite(BAD))
    write(tmp_path / "out/b.xml", xml)
    assert read_report([], junit_files(tmp_path, ["out/"], 0)) is None


def test_oversized_or_missing_xml_is_refused(tmp_path):
    path = write(tmp_path / "a.xml", suite(BAD))
    os.truncate(path, junit.MOST_BYTES + 1)
    assert read_report([], [path]) is None
    assert read_report([], [tmp_path / "gone.xml"]) is None


def test_only_reports_that_the_gate_wrote_are_found(tmp_path):
    since = time.time_ns()
    wanted = ["api/build/test-results/test/TEST-A.xml", "junit.xml", "target/surefire/TEST-A.xml"]
    others = ["node_modules/a/b.xml", "api/node_modules/b.xml", "env/lib/a.xml", "tracked.xml"]
    for name in wanted + others:
        write(tmp_path / name, suite(BAD))
    write(tmp_path / "env/pyvenv.cfg", "")
    write(tmp_path / "target/coverage.xml", "<coverage><testsuite/></coverage>")
    os.utime(write(tmp_path / "target/old.xml", suite(BAD)), (1, 1))
    os.mkfifo(tmp_path / "target/pipe.xml")
    (tmp_path / "link").symlink_to("target")
    candidates = ["api/", "junit.xml", "target/", "node_modules/", "env/", "link", "gone.xml"]
    assert junit_files(tmp_path, candidates, since) == [tmp_path / name for name in wanted]
