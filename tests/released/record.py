"""Has a release write its fixtures: `RELEASE/bin/pytest tests/released/record.py`.

Pytest runs this only when it is named. It is run that way to get the tests' sealed environment.
"""

import json
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from archives import pack
from scenarios import SCENARIOS, start
from tours import TOURS, answers_on

RELEASE = Path(__file__).parent / version("gsd-git")


@pytest.fixture(autouse=True)
def away_from_the_source(tmp_path, monkeypatch):
    """Commands would import a `gsd_git` in the current folder in place of the installed one."""
    monkeypatch.chdir(tmp_path)


def new_file(name):
    file = RELEASE / name
    if file.exists():
        pytest.skip("what a release has recorded is never replaced")
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


@pytest.mark.parametrize("name", SCENARIOS)
def test_record_what_is_stored(name, tmp_path):
    archive = new_file(f"{name}.txt")
    project = start(tmp_path)
    SCENARIOS[name](project)

    text = pack(project, RELEASE)

    for folder in (tmp_path.parent, Path(__file__).parents[2], sys.prefix, sys.base_prefix):
        assert f"{folder}/" not in text, "a path of this machine has no placeholder"
    archive.write_text(text)


@pytest.mark.parametrize("name", TOURS)
def test_record_what_is_printed(name, tmp_path):
    file = new_file(f"answers/{name}.json")

    shapes = answers_on(name, start(tmp_path))

    assert all(shapes.values()), "an answer has no keys"
    lines = {words: sorted(shape) for words, shape in shapes.items()}
    file.write_text(json.dumps(lines, indent=1) + "\n")
