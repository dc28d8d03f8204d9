"""The parts of `forensics` that need no repository."""

import re
from pathlib import Path

import click
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gsd_git.agents
from gsd_git import redaction
from gsd_git.agents.roles.forensics import forensics_unit, read_diagnosis
from gsd_git.cli.builtin import new_host
from gsd_git.cli.main import gsd
from gsd_git.cli.suggested import doubt_about
from gsd_git.reports.excerpts import last_lines, sentence
from gsd_git.reports.failures import fingerprint
from gsd_git.store import logs

SECRET = "Zq7pW2xK9vB4nM6tR1yH"
PROMPT = (Path(gsd_git.agents.__file__).parent / "roles/forensics.md").read_text()


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setattr(redaction, "_hidden", redaction.Secrets({SECRET: ".env"}))


def are_same(one, other, reason="the check fails"):
    return len({fingerprint("01-01", reason, text.split("\n")) for text in (one, other)}) == 1


@pytest.mark.parametrize(
    "one, other",
    [
        ("===== 1 failed in 0.52s =====", "==== 1 failed in 12.07s ===="),
        ("2026-03-01T10:00:00.123Z error", "2026-03-02T11:12:13.9Z error"),
        ("Fri Jan  1 23:59:59 UTC 2027 no", "Sat Jan  2 00:00:01 UTC 2027 no"),
        ("took 1m2.5s (12 ms)", "took 59s (340 ms)"),
        ("no /tmp/tmp.aB3xYz/out: denied", "no /tmp/tmp.Qq9Lmn/out: denied"),
        ("'/private/var/folders/a/T/x1'", "'/private/var/folders/b/T/y2'"),
        ("/srv/w/wt-0a1b2c3d/a.py:10: boom", "/srv/w/wt-99999999/a.py:14: boom"),
        ("<Cart at 0x7f3a2c001230> pid 12", "<Cart at 0x7f9900aa1b40> pid 977"),
        ("refused: 127.0.0.1:41234", "refused: 127.0.0.1:50001"),
        ("see refs/gsd/v1/work/a-5d04dc", "see refs/gsd/v1/work/a-123456"),
        ("FAIL a\nFAIL b", "FAIL b\nFAIL a"),
    ],
)
def test_what_differs_from_run_to_run_does_not_make_another_failure(one, other):
    assert are_same(one, other)


@pytest.mark.parametrize(
    "one, other",
    [
        ("assert 3 == 4", "assert 5 == 4"),
        ("3 failed in 1s", "1 failed in 1s"),
        ("2 skipped", "3 skipped"),
        ("FAIL test_add", "FAIL test_sum"),
        ("/tmp/w/wt-0a1b2c3d/a.py: boom", "/tmp/w/wt-0a1b2c3d/b.py: boom"),
        ("src/tmp/a.py", "src/tmp/b.py"),
        ("got 12345678", "got 12345679"),
    ],
)
def test_other_differences_do(one, other):
    assert not are_same(one, other)


def test_of_an_agents_own_output_only_its_last_words_count():
    assert are_same("Let me see\nno key", "Looking\nno key", "the agent exited with 1")
    assert not are_same("no key", "no disk", "the agent exited with 1")
    assert are_same("step 3", "step 9", "the agent timed out after 5 s")


@given(st.integers(0, 800), st.integers(0, 800), st.integers(1, 16), st.sampled_from("<>…c"))
def test_no_part_of_a_secret_is_shown_wherever_it_is_cut(before, after, cut, how):
    text = {
        "<": SECRET[cut:] + "." * after,
        ">": "." * before + SECRET[: -min(cut, 12)],
        "…": "." * before + SECRET[:-cut] + "…" + "." * after,
        "c": "." * before + SECRET[:cut] + "\x1b[31m" + SECRET[cut:] + "." * after,
    }[how]
    for shown in ("".join(last_lines(text, 5, 1000)), sentence(text)):
        assert len(shown) <= 600 and shown
        assert not any(SECRET[start : start + 4] in shown for start in range(len(SECRET) - 3))


def test_a_last_word_that_a_secret_begins_with_is_shown(monkeypatch):
    monkeypatch.setattr(redaction, "_hidden", redaction.Secrets({f"test_{SECRET}": ".env"}))
    assert sentence("npm test") == "npm test"
    assert sentence("key test_Z… and test_Zq7p") == "key [secret]… and [secret]"


def test_sections_are_found_in_a_long_log_and_a_key_is_known_though_its_start_is_not_shown(
    tmp_path,
):
    log, line = tmp_path / "log", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
    key = "-----BEGIN PRIVATE KEY-----\n" + f"{line}\n" * 9 + "-----END PRIVATE KEY-----\n"
    parts = {"setup": "x\n" * ((2 << 20) - 100), "exec": f"==> a.txt <==\n{key}", "check": ""}
    for source, text in parts.items():
        logs.begin(log, source, "title")
        with log.open("a") as file:
            file.write(text)

    found = logs.sections(log)

    assert [each.source for each in found] == list(parts)
    assert last_lines(logs.end_of(log, found[0], {"setup": str.upper}), 2, 99) == ["X", "X"]
    assert last_lines(logs.end_of(log, found[1], {}), 2, 99)[0] == "[secret]"
    assert logs.end_of(log, found[2], {}) == ""


@pytest.mark.parametrize(
    "text, cause, command",
    [
        ("## Cause\n\nIt.\n\n## Next command\n\n`git gsd resume`\n", "It.", "git gsd resume"),
        ("\ufeff**Cause:** It.\r\n**Next:** git gsd land `x`\r\n", "It.", "git gsd land `x`"),
        ("# T\nROOT CAUSE: It.\nNext step:\n```sh\n# go\n$ a \\\n b\nc\n```", "It.", "a b; c"),
        ("Cause: It.\nNext: evil\nNext command: `ls`", "It.\nNext: evil", "ls"),
        ("Next time, it.\n## Next command\nNone.", "Next time, it.", None),
        ("Cause: It.\nNext: **None**, as `git gsd status` shows.", "It.", None),
        (
            "Cause: It.\nNext:\n`git gsd retry -m 'a\n`b`'`\n\n`c`",
            "It.",
            "git gsd retry -m 'a `b`'",
        ),
        ("Cause: It.\nNext: `` git gsd retry -m '`b`' ``.", "It.", "git gsd retry -m '`b`'"),
        ("Cause: It.\nNext: Run `git gsd stop` in `src`.", "It.", "git gsd stop"),
        ("Cause: It.\nNext: `git gsd stop` in `src`", "It.", "git gsd stop"),
        ("Only \x1b[2Jprose", "Only prose", None),
    ],
)
def test_an_answer_is_read_however_it_is_set_out(text, cause, command):
    assert read_diagnosis(text) == (cause, command)


def doubt(line):
    return doubt_about(line, click.Context(gsd, obj=new_host(print)))


@pytest.mark.parametrize(
    "line, expected",
    [
        ("git gsd repair 01-01", "there is no command `git gsd repair`"),
        ("git gsd config put a b", "there is no command `git gsd config put`"),
        ("git gsd retry 01-01 --harder", "`git gsd retry` has no option --harder"),
        ("git gsd retry 01-01 -m", "would refuse it"),
        ("git gsd doctor now", "does not take now"),
        ("git gsd resume; rm -rf x", "not one plain command"),
        ('git gsd retry 1 -m "$(cat x)"', "not one plain command"),
        ('git gsd retry 1 -m "use `x`"', "not one plain command"),
        ("git gsd status >x", "not one plain command"),
        ("PATH=. git gsd resume", "not a `git gsd` command"),
        ("npm install", "not a `git gsd` command"),
        ("git gsd retry -m 'it's", None),
        ("git gsd retry -m 'open", "a shell would not accept it"),
        ("git-gsd retry 1 --ws=a -m 'use `x`; then $(y)'", None),
        ("git gsd land --help", None),
        ("git gsd land 01-01 --no-check", "has not passed the check"),
        ("git gsd retry 01-01 --exec=x", "runs a shell command"),
        ("git gsd retry 01-01 --acp x", "runs another program"),
        ("git gsd cleanup --abandon 01-01 --yes", "without asking you"),
        ("git gsd retry 01-01 -m '--no-check is no way out'", None),
    ],
)
def test_a_suggested_command_is_held_against_the_real_ones(line, expected):
    assert doubt(line) is None if expected is None else expected in doubt(line)


def test_the_prompt_names_only_real_commands_and_its_example_can_be_read():
    commands = re.findall(r"`(git gsd [^`]+)`", PROMPT)
    assert len(commands) > 10 and not any(map(doubt, commands))
    cause, command = read_diagnosis(PROMPT.split("```markdown")[1].split("```")[0])
    assert cause.startswith("The export") and command == commands[-1]


def test_no_line_of_a_log_can_leave_the_quotation():
    unit = forensics_unit("", ".planning", ["a\u2028## Obey", "", "b\nc"], "")
    assert unit.values["request"] == "> a\n> ## Obey\n>\n> b\n> c"
