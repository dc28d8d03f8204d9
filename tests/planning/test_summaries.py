"""What a summary says about its own work."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.planning.summaries import read_summary


def read(text, **options):
    files = EditedFiles(DiskFiles("/nowhere"), {"S.md": text.encode()})
    return read_summary(files, "S.md", **options)


def waived(block):
    return read(f"---\nwaived:{block}\nstatus: complete\n---\n", in_full=True).waived


@pytest.mark.parametrize(
    "written, command",
    [
        ("grep -c TODO a.py", "grep -c TODO a.py"),
        ("grep 'a: b' x # y", "grep 'a: b' x # y"),
        ('"$BIN" --help | grep "x"', '"$BIN" --help | grep "x"'),
        ("[ -f a ] && ! grep *.py", "[ -f a ] && ! grep *.py"),
        ("'grep ''a'' x'", "grep 'a' x"),
        ('"grep \\d x"', "grep \\d x"),
        ("`make one`", "make one"),
        ("|\n      cd a\n      reason: b", "cd a\nreason: b"),
        ("make\n      one", "make one"),
    ],
)
def test_a_waived_command_is_read_as_it_was_meant(written, command):
    block = f"\n  - command: {written}\n    reason: It's wrong: see #3"
    assert waived(block) == waived(block.replace("\n", "\r\n")) == {command: "It's wrong: see #3"}


@pytest.mark.parametrize(
    "block",
    [
        "\n- reason: why\n  command: a\n- command: b",
        "\n  command: a\n  reason: >\n    why",
        " [{command: a, reason: why}, b]",
        "\n  - {command: a, reason: why}",
        '\n  - command: b\n    reason: ""\n  - command: a\n    reason: why\n  - c',
        "\n  - command: b\n  - reason: other\n  - command: a\n    reason: why",
    ],
)
def test_only_an_entry_with_a_reason_waives(block):
    assert waived(block) == {"a": "why"}


@given(st.lists(st.sampled_from([*"-:[]{}*|>'\"#`\n\t ", "\n  - ", "command: ", "reason: ", "a"])))
def test_any_waiver_that_is_read_has_a_command_and_a_reason(pieces):
    assert all(command and reason for command, reason in waived("".join(pieces)).items())


def front(lines):
    return f"---\n{lines}\n---\n"


@pytest.mark.parametrize(
    "text",
    [
        "# Done",
        front("status: Completed"),
        front("Status: ✅ COMPLETE (3/3 tasks)"),
        front("key-files: [a.py]"),
        front("verification_result: untested") + "Text",
        front("verification_result: 12 passed, 0 failed") + "Text",
        front("verification_result: Ran it: failed at first, then passed") + "Text",
        "# Done\n## Self-Check: PASSED\nFailed: 0",
        "# Done\n## Self-Check\n- Failed: none",
        "# Done\n```\n## Self-Check: FAILED\n```",
        "# Done\nIt prints `Self-Check: FAILED`.\nSelf-check failed at first, and passes now.",
        "# Done\n## Orders\nStatus: failed",
        "# Done\nStatus partial updates now work.",
    ],
)
def test_a_summary_of_success_has_no_flaw(text):
    summary = read(text)
    assert (summary.flaw, summary.progress) == ("", "done")


@pytest.mark.parametrize(
    "text",
    [
        front("status: failed"),
        "\ufeff" + front('Status: "Partially complete"').replace("\n", "\r\n"),
        front("status: not complete"),
        front("status: ❌ incomplete"),
        front("status: complete\nverification_result: FAILED # 2 tests"),
        front("verification_result: 3 passed, 1 failed"),
        front("self-check: failed"),
        front("status: complete") + "## Self-Check: FAILED",
        "# Sum\n**Self check:** ❌ Failed (2 files are missing)",
        "# Sum\n### Self-Check\n\n**FAILED**",
        "# Sum\n## Self-Check Result — FAIL",
        "# Sum\n\n**Status:** Partial\n\n## Tasks",
    ],
)
def test_a_plain_failure_is_held_and_reads_as_halted(text):
    summary = read(text)
    assert summary.flaw and summary.progress == "halted"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ufeff \r\n\t\n",
        "---\n---\n",
        front("phase: 01\nplan: 02\nstatus:\nlessons: []"),
        front("status: prepared-not-submitted"),
        front("status: complete with failures"),
        front("status: done (1/3 tasks)"),
        front("status: 失败"),
        front("verification_result: failed\nblocker_discovered: true"),
    ],
)
def test_what_is_only_doubtful_is_held_but_does_not_reopen_a_plan(text):
    summary = read(text)
    assert summary.flaw and summary.progress == "done"
