"""Testing the artifacts and links that a plan declares."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.checks import must_haves
from gsd_git.checks.must_haves import check_must_haves
from gsd_git.planning.files import DiskFiles

DECLARED = r"""
  artifacts:
    - path: ./src/a.py
      contains: "def pa.\\("
      min_lines: 2
      exports: [pay]
    - path: src/a.py
      contains: "refund("
      min_lines: 9
      exports:
        - pa
    - path: src/
    - src/gone.py -- the refunds
    - path: ../outside
    - path: "The login page"
  key_links:
    - from: src/b.py::main
      to: src/a.py
      pattern: "def pay"
    - from: src/a.py
      to: the bank
      pattern: send|post
    - from: Some.name
      pattern: a
"""


@pytest.fixture
def files(tmp_path):
    (tmp_path / "app/src").mkdir(parents=True)
    (tmp_path / "app/src/a.py").write_text("def pay():\r\n    pass\r\n")
    (tmp_path / "app/src/b.py").write_text("a" * 60 + "!")
    return DiskFiles(tmp_path)


def check(declared, files):
    plan = f"\ufeff---\nphase: 1\nmust_haves:{declared}\n---\n".replace("\n", "\r\n")
    return check_must_haves(plan, "PLAN.md", files, "app")


@pytest.mark.parametrize("truths", ["", '\n  truths:\n    - "Paid" shows: at once'])
def test_each_that_code_can_test_has_a_result_even_in_invalid_yaml(files, truths):
    assert check(truths + DECLARED, files) == [
        (r"src/a.py contains `def pa.\(` and has at least 2 lines and has `pay`", True),
        (
            "src/a.py does not contain `refund(` and has fewer than 9 lines "
            "and does not export `pa`",
            False,
        ),
        ("src exists", True),
        ("src/gone.py does not exist", False),
        ("src/b.py links to src/a.py by `def pay`", True),
        ("src/a.py does not link to the bank by `send|post`", False),
    ]


def test_a_pattern_that_runs_away_is_left_untested(files, monkeypatch):
    monkeypatch.setattr(must_haves, "_SECONDS_FOR_A_PATTERN", 0.2)
    assert check("\n  key_links:" + "\n    - {from: src/b.py, pattern: (a+)+$}" * 50, files) == []


LINES = [*DECLARED.replace("|", "").split("\n"), " - ", "  artifacts: 1", "\t- path: [", "  - *a"]


@given(st.lists(st.sampled_from(LINES)))
def test_no_arrangement_of_lines_raises(lines):
    found = check("\n" + "\n".join(lines), DiskFiles("/nowhere"))
    assert not any(each.is_met for each in found)
