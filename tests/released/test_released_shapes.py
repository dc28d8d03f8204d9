"""Today's code stores and prints every key that 0.1.0 did, with its type. It may add more."""

import json
import re
import shutil
from pathlib import Path

import pytest
from archives import data_folder, unpack
from scenarios import SCENARIOS, project_in, start
from shapes import lost, stored_shape
from tours import answers_on

RELEASE = Path(__file__).parent / "0.1.0"
ANSWERS = {file.stem: json.loads(file.read_text()) for file in RELEASE.glob("answers/*.json")}
# Commands with `--json` whose answer 0.1.0 has not recorded, such as newer ones, each with why.
NOT_PINNED = dict.fromkeys(
    [
        "audit-milestone",
        "validate-phase",
        "check",
        "ci",
        "config set",
        "diff",
        "forensics",
        "restore",
        "rethink",
        "run-hook",
        "set-profile",
        "answer",
        "notifications",
        "start",
        "sync",
        "templates",
        "todo add",
        "todo done",
        "todo list",
        "uat",
        "workspace land",
        "workspace resume",
        "workspace undo",
        "workspace wave",
    ],
    "It is newer.",
)
# A landing is now written down as a transaction. test_released_work.py resumes the older kind.
ONLY_READ = re.compile(r"\.git/gsd/records/\S+ landing: string")


@pytest.mark.parametrize("name", sorted(file.stem for file in RELEASE.glob("*.txt")))
def test_what_is_stored_has_lost_nothing(name, tmp_path):
    project = project_in(tmp_path)
    unpack(RELEASE / f"{name}.txt", project)
    released = stored_shape(project)
    for folder in (project.path, project.scratch / "elsewhere", data_folder()):
        shutil.rmtree(folder, ignore_errors=True)

    SCENARIOS[name](start(tmp_path))

    losses = lost(released, stored_shape(project))
    assert [line for line in losses if not ONLY_READ.fullmatch(line)] == []


@pytest.mark.parametrize("name", sorted(ANSWERS))
def test_what_is_printed_has_lost_nothing(name, tmp_path):
    today = answers_on(name, start(tmp_path))

    losses = {words: lost(lines, today[words]) for words, lines in ANSWERS[name].items()}

    assert {words: lines for words, lines in losses.items() if lines} == {}


def test_every_command_with_json_is_pinned_or_listed():
    # Another test keeps this page the same as the help.
    reference = (Path(__file__).parents[2] / "docs/commands.md").read_text()
    with_json = set()
    for section in reference.split("### `git gsd ")[1:]:
        if "- `--json`" in section:
            with_json.add(re.match(r"[a-z-]+( [a-z]+)?", section)[0])

    pinned = {words.partition(" --")[0] for answers in ANSWERS.values() for words in answers}

    assert with_json - pinned == NOT_PINNED.keys()
    assert pinned <= with_json
