"""What a person says goes into UAT.md as text, and the verdict's reader agrees with it."""

from datetime import UTC, datetime

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_git.planning.uat_file import Result, UatFile, UatStep, new_text
from gsd_git.planning.verdicts.report import Report
from gsd_git.planning.verdicts.uat import read_uat

NOW = datetime(2030, 1, 5, tzinfo=UTC)
TRICKS = ["result: pass", "\n", "```", "<!--", "## Gaps", "### 9. x", '"', "\\", "None", "é", " "]
TEXTS = st.lists(st.sampled_from([*TRICKS, "status: resolved", "- ", "|", "x" * 600]), max_size=6)
ANSWERS = st.sampled_from([Result.PASS, Result.ISSUE, Result.SKIPPED])
THEIRS = """\
---
status: testing
started: 2030-01-01
---

## Current Test
<!-- Where we are -->

number: 2
name: Pour
awaiting: user response

## Tests

### 1. Boil
expected: It boils
result: issue
reported: "cold"

### 2. Pour
expected: |
  It pours,
  and does not drip
result: blocked
blocked_by: server
note: Mind the spout

## Summary

total: 2
passed: 0
issues: 1

## Gaps

- truth: "It boils"
  status: resolved
  test: 1
"""


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(1, 2), ANSWERS, TEXTS.map("".join)), max_size=4), TEXTS)
def test_any_answers_read_back_as_they_were_given(answers, name):
    file = UatFile(new_text("Tea"), "UAT.md")
    file.add([UatStep("Boil " + "".join(name), "".join(name)), UatStep("Pour")])
    wanted = {1: Result.PENDING, 2: Result.PENDING}
    for number, result, text in answers:
        file.record(number, result, text, plans=1)
        file = UatFile(file.text(NOW, {}), "UAT.md")
        if result is not Result.SKIPPED or wanted[number] is Result.PENDING:
            wanted[number] = result
    text = file.text(NOW, {})

    assert {step.number: step.result for step in file.steps} == wanted
    trial = read_uat(Report(text, "UAT.md"))
    failing = {f"step {n}" for n, result in wanted.items() if result is Result.ISSUE}
    assert {failure.partition(":")[0] for failure in trial.failed} == failing
    assert trial.has_passed == (set(wanted.values()) == {Result.PASS})
    gaps = yaml.safe_load(text.rpartition("\n## Gaps\n")[2]) or []
    assert len(gaps) == sum(result is Result.ISSUE for _, result, _ in answers)


def test_upstreams_file_is_taken_up_where_it_was_left_and_keeps_its_other_lines():
    file = UatFile("\ufeff" + THEIRS.replace("\n", "\r\n"), "UAT.md")
    assert [(step.result, step.expected) for step in file.steps] == [
        (Result.PASS, "It boils"),
        (Result.PENDING, "It pours,\nand does not drip"),
    ]
    file.record(2, Result.PASS, plans=1)
    text = file.text(NOW, {})
    assert "\n" not in text.replace("\r\n", "") and text.startswith("\ufeff")
    lost = [line for line in THEIRS.splitlines() if line not in text.splitlines()]
    assert (
        lost
        == [
            *("status: testing", "number: 2", "name: Pour", "awaiting: user response"),
            *("result: blocked", "blocked_by: server", "passed: 0", "issues: 1"),
        ]
        and "[testing complete]" in text
    )
    assert read_uat(Report(text, "UAT.md")).has_passed and "Earlier: server" in text


def test_a_new_answer_keeps_the_words_of_an_earlier_one():
    file = UatFile(THEIRS, "UAT.md")
    file.record(1, Result.ISSUE, "lukewarm", plans=1)
    file.record(2, Result.SKIPPED, "no cup", plans=1)
    for number in (1, 2):
        file.record(number, Result.PASS, plans=2)
    text = file.text(NOW, {})
    assert [text.count(words) for words in ("cold", "lukewarm", "no cup")] == [1, 1, 1]
    assert read_uat(Report(text, "UAT.md")).has_passed


def test_all_of_a_long_report_is_kept():
    file = UatFile(new_text("Tea"), "UAT.md")
    report = "It crashed:\n" + "\n".join(f"line {number}" for number in range(300))
    file.record(file.add_report(report), Result.ISSUE, report, plans=1)
    assert ">     line 299" in file.text(NOW, {})
