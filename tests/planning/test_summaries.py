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
