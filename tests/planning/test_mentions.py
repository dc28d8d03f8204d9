"""Which paths a text names as part of the work."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.planning.markdown.mentions import mentioned

TEST = "tests/unit/test_a.py"
OLD = "src/legacy/pay.py"
FILES = [TEST, OLD, "src/legacy/keep.py", "src/util.py", "lib/util.py", "bin/build"]


def named(text, paths=FILES, **options):
    return mentioned(text, paths, lambda: FILES, **options)


@pytest.mark.parametrize(
    "text",
    [
        "Delete tests/unit/test_a.py.",
        "Rework `./tests/unit/test_a.py`, which is slow",
        "- **test_a.py**: drop the old case",
        "unit/test_a.py is obsolete",
        "Remove tests/unit/test_a.py::test_old (tests\\unit\\test_a.py:12)",
        "Edit [it](/home/me/shop/tests/unit/test_a.py)",
        "Delete Test_A.py and keep src/util.py",
        "Do not touch src/util.py, but delete test_a.py",
        "Don't forget to update test_a.py",
        "Read src/util.py, then fix test_a.py",
        "test_a.py is not imported anywhere, so delete it",
        "Remove the read-only case from test_a.py",
        "test_a.py must not exist afterwards",
        "Delete the following:\r\n\r\n- test_a.py\r\n",
        "<files>tests/unit/test_a.py</files>",
        "```sh\ngit rm tests/unit/test_a.py\n```",
        "Run `git rm tests/unit/test_a.py`",
        "\ufeff---\nkey-files:\n  modified: [tests/unit/test_a.py]\n---\n",
        "| `tests/unit/test_a.py` | new totals |",
    ],
)
def test_a_path_is_named_whole_or_by_its_ending(text):
    assert named(text) == {TEST}


@pytest.mark.parametrize(
    "text",
    [
        "Delete util.py and build it",
        "Delete other/test_a.py and my_test_a.py",
        "<read_first>test_a.py</read_first> @tests/unit/test_a.py",
        "Read test_a.py first. See src/util.py for how",
        "Add a test like the one in test_a.py",
        "## Inputs\n\n- `tests/unit/test_a.py`",
        "- [ ] **T01: Sum**\n  - Verify: make one T=x tests/unit/test_a.py",
        "<verify><automated>make one tests/unit/test_a.py</automated></verify>",
        "Check with `pytest tests/unit/test_a.py`",
        "Fix it, then pytest -q tests/unit/test_a.py",
        "Fix the sum so that test_a.py passes",
        "tests/unit/test_a.py is failing",
        "```\ntests/unit/test_a.py ..F [100%]\n$ cat test_a.py\n```",
        "tests/unit/test_a.py ...   [100%]\nFAILED tests/unit/test_a.py::test_x - no",
        "Do NOT edit, skip or delete\ntests/unit/test_a.py.",
        "Don’t touch `test_a.py`",
        "Fix the sum without changing test_a.py",
        "Leave test_a.py alone",
        "Run the tests in `test_a.py`",
        "test_a.py must not be changed",
        "`test_a.py` (do not edit)",
        "**Never change these:**\n- test_a.py\n- src/util.py",
        "---\nwaived:\n  - command: make tests/unit/test_a.py\n---\n",
    ],
)
def test_a_path_to_read_run_or_leave_alone_is_not_named(text):
    assert named(text) == set()


@pytest.mark.parametrize(
    "text",
    [
        "Delete src/legacy/.",
        "Remove the whole `src/legacy` folder, since nothing uses it",
        "Delete the legacy directory",
        "Delete docs/ and src/legacy/",
        "Move src/legacy/ to attic/",
        "Run `rm -rf src/legacy`",
        "Delete src/legacy/*.py",
        "Remove src/legacy/ from the repository",
        "`src/legacy/` can be deleted",
        "Delete these folders:\n- src/legacy/ (unused)",
        "Delete everything in src/legacy/",
    ],
)
def test_a_folder_that_is_to_go_names_its_files(text):
    assert named(text) == {OLD, "src/legacy/keep.py"}


@pytest.mark.parametrize(
    "text",
    [
        "Replace the print calls in src/ with logging.",
        "Remove unused imports from src/legacy/.",
        "Remove dead code in src/",
        "Remove unused files in src/",
        "Remove unused src/ files",
        "Run `git mv notes.txt src/`",
        "Remove the src/ prefix",
        "Remove `src/legacy/` from the coverage settings",
        "Move the helpers into src/",
        "Rename the variables under src/legacy/",
        "Do not delete src/legacy/",
        "Delete the banner. src/ has it",
    ],
)
def test_a_folder_near_a_word_of_removal_names_nothing(text):
    assert named(text) == set()


def test_an_exception_is_not_named_with_its_folder():
    assert named("Delete src/legacy/ except keep.py") == {OLD}


def test_paths_may_be_relative_to_the_project_and_have_spaces_or_accents():
    paths = ["app/old notes.md", "app/cafe\u0301.txt", "app/[id]/page.tsx", "app/Makefile"]
    text = "Delete `old notes.md`, caf\u00e9.txt, [id]/page.tsx and Makefile."
    assert named(text, paths, project_dir="app") == set(paths)


@given(st.lists(st.sampled_from([*"`\"'*[]()<>/\\.:;,|#-\n ", "rm", "not", "delete", "```", "a"])))
def test_no_text_names_a_path_that_it_does_not_spell(pieces):
    assert named("".join(pieces), [TEST]) == set() or "*" in pieces


@pytest.mark.parametrize("piece", ["a/b ", "`", '"', " ", "/", "delete a/ ", "- x\n", "(", "."])
def test_a_large_text_is_read_quickly(piece):
    start = time.process_time()
    assert named("x" + piece * 15_000 + "x") == set()
    assert time.process_time() - start < 3
