"""Which parts of a plan are run as its proof."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git import Launch
from gsd_git.agents.access import command_patterns
from gsd_git.model import Plan
from gsd_git.planning.dotgsd.tasks import says_how_to_verify, task_text
from gsd_git.planning.files import DiskFiles
from gsd_git.planning.markdown.verify import tasks_without_verify, verify_commands


def task(verify, kind="auto", name="Pay"):
    return f'<task type="{kind}"><name>{name}</name>\n<verify>{verify}</verify></task>\n'


def automated(text):
    return verify_commands(task(f"<automated>{text}</automated>"))


@pytest.mark.parametrize(
    "command",
    [
        "mytool check",
        "mytool db migrate up",
        "./x",
        "test -f a.txt",
        "grep -q the a.txt && echo all is well",
        "test `wc -l <a` -gt 3",
        "curl 'http://example.invalid/?a=1&copy=1'",
        "grep -q '<div>' a.html && go test ./... && test \"${A}\" = '{b}'",
        "pytest \\\n  -q",
        'python -c "\nimport a\n\nassert a.b\n"',
        "python - <<'END'\nIt's the text\nEND",
        "for f in a b; do\n  test -f $f\ndone",
        "[[ a < b ]] && case a in a|b) true ;; esac",
        "make &&\n  make check",
        "cd web\n# The suite\nnpm test",
        "./pay --bad\ntest $? -eq 2",
        "npm start &\nsleep 1\ncurl localhost:1",
        "pytest  # error cases too",
    ],
)
def test_an_automated_command_is_kept_as_written(command):
    assert automated(f"\n{command}\n") == [command]


@pytest.mark.parametrize(
    "text",
    [
        "MISSING - Wave 0 must create `tests/a.py`, then run `pytest tests/a.py`",
        "Manual only",
        "none",
        "n/a",
        "make sure the page loads",
        "user can log on",
        "go to settings",
        "12 tests pass",
        "It's covered",
        "npm test passes",
        "npm test (12 tests)",
        "运行测试",
        "pytest <test file>",
        "pytest &lt;file&gt; -q",
        "curl 'http://example.invalid/{id}'",
        "node path/to/a.js",
        "cd web && npm run dev",
        "grep -c TODO a.py  # should be 0",
        "pytest\nExpected: it fails",
        "",
    ],
)
def test_not_all_that_is_called_automated_can_be_run(text):
    assert automated(text) == []
    assert tasks_without_verify(task(f"<automated>{text}</automated>")) == ["task 1"] * (not text)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("a &amp;&amp; grep '&amp;lt;' b", ["a && grep '&lt;' b"]),
        ("<![CDATA[a && grep '&lt;' b]]>", ["a && grep '&lt;' b"]),
        ("`mytool check`", ["mytool check"]),
        ("```sh\nmytool check\n```", ["mytool check"]),
        ("  pytest\n  ruff check\n  pytest", ["pytest", "ruff check"]),
        ("cd a && make\ncd b && make", ["cd a && make", "cd b && make"]),
        ("pytest\nThen look at the page", ["pytest"]),
    ],
)
def test_markup_is_undone_once_and_lines_that_stand_alone_are_apart(text, expected):
    assert automated(text) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("`npm test` passes with no errors. Visually confirm the page.", ["npm test"]),
        (
            "Run `mytool check`, then `pytest` and `ruff check`",
            ["mytool check", "pytest", "ruff check"],
        ),
        (
            "1. `grep -c pay a.py` returns 3\n2. `grep old a.py` returns no matches",
            ["grep -c pay a.py"],
        ),
        ("- File exists: `ls a.py`", ["ls a.py"]),
        ("```bash\nmytool check\n```\nExpected output:\n```\nmake done\n```", ["mytool check"]),
        ("```console\n$ pytest\n3 passed\n```", ["pytest"]),
        ("<automated>pytest</automated><fails_when>it exits 1</fails_when>", ["pytest"]),
        ("<automated>pytest</automated>\nShould fail for now.", []),
        ("<human-check>Run `make check`</human-check>", []),
        ("pytest -q", []),
        ("`src/a.py` has `pay()`, `import os` and `x = 1`; use `curl`", []),
        ("The README contains `npm install shop`. It prints: `make all`", []),
        ("Run `npm run dev`, then drag three images", []),
        ("Run `./shop show` and look at the colours", []),
        ("`pytest tests/new.py`\nshould fail", []),
        ("`./pay --bad` exits with 2", []),
        ("`curl localhost:8000/health` returns 200", []),
        ("Start it: `./serve --quiet &`", []),
        ("Run `pytest` from the api directory", []),
        ("Run `cd web`, then `npm test`", []),
        ("```python\nassert pay(1)\n```", []),
        ("Manual steps:\n\n1. Build\n```sh\nmake\n```", []),
    ],
)
def test_code_in_prose_is_run_only_where_the_prose_says_that_it_passes(text, expected):
    assert verify_commands(task(text)) == expected
    assert tasks_without_verify(task(text)) == ["task 1"] * text.startswith("<human")


def test_examples_checkpoints_and_tests_that_are_meant_to_fail_are_left_out():
    wrong = "<verify><automated>./wrong</automated></verify>"
    plan = (
        f"Each <verify> counts.\n```xml\n{wrong}\n```\n`{wrong}` <!-- {wrong} -->"
        f"<task><action>Write {wrong}</action></task>"
        + task("<automated>./wrong</automated>", kind="checkpoint:human-verify")
        + task("<automated>./wrong</automated>", name="Write failing tests")
        + task("<automated>./right</automated>", name="Fix the failing tests")
        + "<verification><automated>./wrong</automated></verification>"
    )
    assert verify_commands(plan) == ["./right"]


@pytest.mark.parametrize(
    "field, section, expected",
    [
        ("pytest -q", "- `pytest -q`\n- `ruff check`", ["pytest -q", "ruff check"]),
        (
            "`make a` then `make b`",
            "```sh\ncd web\nnpm test\n```",
            ["make a", "make b", "cd web\nnpm test"],
        ),
        ("make sure that it opens", "The file `a.py` is there.", []),
        ("pytest shows 3 tests", "touch screen", []),
    ],
)
def test_a_gsd_2_task_has_a_field_and_a_section(tmp_path, field, section, expected):
    (tmp_path / "S.md").write_text(f"- [ ] **T01: Pay**\n  - Verify: {field}\n")
    (tmp_path / "T.md").write_text(f"\ufeff# T01\n\n## Verification\n\n{section}\n", newline="\r\n")
    arguments = DiskFiles(tmp_path), Plan("M1/S01/T01", "M1/S01", "T.md", "U.md"), "S.md"
    assert task_text(*arguments)[1] == expected
    assert says_how_to_verify(*arguments)


def test_an_agent_may_run_each_line_of_a_command(tmp_path):
    launch = Launch("executor", tmp_path, tmp_path, "opus", automated("cd web\nnpm test\nruff ."))
    assert {"git *", "cd *", "npm *", "ruff *"} <= set(command_patterns(launch))


PIECES = (
    "<verify>|</verify>|<automated>|</automated>|<task>|`|```|\n| |Run |make|'|\"|$(|)|<<E|E|&|#"
)


@given(st.lists(st.sampled_from(PIECES.split("|"))).map("".join))
def test_any_text_gives_commands_that_it_holds(text):
    for plan in (text, task(text), task(f"<automated>{text}</automated>")):
        assert all(c.split()[0] in text for c in verify_commands(plan))


@pytest.mark.parametrize(
    "piece", ["<verify>", "<!--", "`a ", " ", "$(", "a/", "\n", "# a\n", "```\n"]
)
def test_large_input_is_quick(piece):
    filler = piece * (45_000 // len(piece))
    started = time.process_time()
    for plan in (filler * 4, task(f"a{filler}b"), task(f"<automated>a{filler}b</automated>")):
        verify_commands(plan)
        tasks_without_verify(plan)
    assert time.process_time() - started < 3
