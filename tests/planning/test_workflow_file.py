"""Reading a workflow's file."""

import codecs
import re
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.errors import InputError
from gsd_git.globs import Globs, as_typed
from gsd_git.planning.workflow_file import MAX_BYTES, MAX_STEPS, WorkflowStep, read_workflow

CLEAN = """\
description: Reproduce a bug, then fix it
steps:
  - name: reproduce
    prompt: "Write a failing test for: {{request}}"
    output: REPRODUCTION.md
    writes: ["tests/**"]
    check: make lint
    approve: true
  - name: réparer
    prompt: |
      Fix it.
      Café.
"""


def read(text):
    content = text if isinstance(text, bytes) else text.encode()
    return read_workflow("own", content, "own.yaml", {"planner"})


def step(*lines):
    return "steps:\n  - name: one\n    prompt: Go.\n" + "".join(f"    {line}\n" for line in lines)


def test_every_key_is_read_and_the_rest_have_defaults():
    prompt = "Write a failing test for: {{request}}"
    assert read(CLEAN).steps == (
        WorkflowStep("reproduce", prompt, "REPRODUCTION.md", ("tests/**",), "make lint", True),
        WorkflowStep("réparer", "Fix it.\nCafé.", "RÉPARER.md"),
    )


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        codecs.BOM_UTF8 + CLEAN.encode(),
        f"---\n# A comment\n{CLEAN}",
        CLEAN.replace("steps:", "Steps:").replace("approve: true", "Approve: Yes"),
        CLEAN.replace('["tests/**"]', "./tests/**").replace("{{request}}", "{{ request }}"),
        CLEAN.replace('["tests/**"]', "tests\\**"),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        ("- one\n", 1, "`key: value` lines"),
        ("description: x\n", 1, "needs `steps`"),
        ("description: x\nsteps: []\n", 2, "needs `steps`"),
        ("steps:\n  - name: one\n", 2, "needs a `prompt`"),
        ("steps:\n  - name: one\n    prompt: Fix: it\n", 3, "not valid YAML"),
        ('steps:\n  - name: one\n    prompt: "Go\n    output: A.md\n', 3, "not valid YAML"),
        ("steps:\n  - name: one\n    prompt: {{request}}\n", 3, "must be text"),
        ("steps:\n\t- name: one\n", 2, "not valid YAML"),
        ("steps:\n  - name: Planner\n    prompt: Go.\n", 2, "already a role"),
        ("steps:\n  - name: ../x\n    prompt: Go.\n", 2, "cannot be a step's name"),
        (step() + "  - name: ONE\n    prompt: Go.\n", 4, "also named"),
        (step("aprove: true"), 4, "`aprove` is not a key"),
        (step("approve: maybe"), 4, "true or false"),
        (step("prompt: Stop."), 4, "given twice"),
        (step("output: ../STATE.md"), 4, "plain file name"),
        (step("output: job.md"), 4, "is taken"),
        (step("writes:", "  - src", "  - ../x"), 6, "outside the project"),
        (step("writes: .planning/STATE.md"), 4, "only its `output`"),
        (step("writes: src, tests"), 4, "not one path"),
        (step("check: grep {{request}} x"), 4, "never put into a command"),
        (step("tests: unchanged"), 4, "has `writes`"),
        (step("writes: src", "tests: red"), 5, "fail-first or unchanged"),
        (step("writes: " + "[" * 40 + "]" * 40), 4, "nested deeper"),
        ("steps:\n" + "  - name: x\n" * (MAX_STEPS + 1), 2, "more steps than the limit"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(text, line, cause):
    with pytest.raises(InputError, match=rf"^own\.yaml:{line}: .*{re.escape(cause)}"):
        read(text)


def test_only_a_glob_for_everything_allows_everything():
    every, some = [".", "./", "**", "./*", "**/*", "**/"], [".*", "**/.*", "*.*", "*/*"]
    [found] = read(step(f"writes: {every + some}")).steps
    assert list(found.writes) == ["*"] * len(every) + some


def test_a_file_past_the_limit_is_refused_and_one_at_it_is_read():
    full = step().ljust(MAX_BYTES, "#")
    assert len(read(full).steps) == 1
    with pytest.raises(InputError, match="larger than the limit"):
        read(full + "#")


@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=1), st.sampled_from("\"'|"))
def test_any_prompt_that_yaml_writes_is_read_back(prompt, style):
    prompt = f"<{prompt}>"
    text = yaml.dump({"steps": [{"name": "one", "prompt": prompt}]}, default_style=style)
    assert read(text).steps[0].prompt == prompt


@given(
    st.integers(0, len(CLEAN)), st.integers(0, 9), st.text("-:[]{}&*!|>'\"#\n\t a\0", max_size=6)
)
def test_a_damaged_file_is_read_or_refused_with_a_line(at, length, typed):
    text = CLEAN[:at] + typed + CLEAN[at + length :]
    with suppress(InputError):
        assert read(text).steps
        return
    with pytest.raises(InputError, match=r"^own\.yaml(:\d+:| is)"):
        read(text)


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("tests/**", "tests/a/b.py", "src/tests/b.py"),
        ("tests", "tests/a.py", "tests2/a.py"),
        ("**/*.md", "README.md", "README.txt"),
        ("src/**/*.py", "src/a.py", "a.py"),
        ("app/[id]/*", "app/[id]/page.tsx", "app/x/page.tsx"),
    ],
)
def test_writes_match_as_people_mean_them(glob, inside, outside):
    globs = Globs(as_typed(glob))
    assert inside in globs and outside not in globs
