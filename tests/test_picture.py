"""The README's picture, drawn from the wave that the demo runs."""

import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gsd_git.cli.commands.start import demo

ROOT = Path(__file__).parents[1]
PICTURE = runpy.run_path(str(ROOT / "docs/picture.py"))


def text_in(svg):
    parts = (each.text for each in ElementTree.fromstring(svg).findall(".//{*}g/{*}text"))
    return "".join(parts).replace("\xa0", " ")


@pytest.mark.slow
def test_it_shows_plans_landing_with_proof_and_being_held(tmp_path, tools, monkeypatch):
    scripts = Path(demo.__file__).with_name("demo_scripts")
    (tmp_path / "till").mkdir()
    (tmp_path / "home/python").symlink_to(tools / "python3")
    monkeypatch.chdir(tmp_path / "till")
    monkeypatch.setenv("PATH", f"{tools}:{tmp_path / 'home'}")
    monkeypatch.setenv("DEMO_PAUSE", "0")
    wave = f'git gsd wave --exec "sh {scripts}/agent.sh"'
    script = f"sh {scripts}/project.sh; echo '$ git gsd wave 1'; {wave}; echo"

    svg = PICTURE["drawn"](PICTURE["record"](["sh", "-c", script]))

    text = text_in(svg)
    assert "01-03 landed" in text and "passed, failed before: python -m unittest" in text
    assert "01-02 held: it passes alone" in text and "AssertionError" in text
    assert 15 < text.count("\n") < 30 and "/" not in text
    assert re.findall(r'\w+://[^"]*', svg) == ["http://www.w3.org/2000/svg"]
    assert "#3fb950" in svg and "#ff7b72" in svg  # The terminal's green and red.


def test_a_run_that_fails_draws_nothing():
    with pytest.raises(SystemExit, match="went wrong"):
        PICTURE["record"](["sh", "-c", "echo it went wrong; exit 1"])


def test_a_line_with_a_path_of_the_machine_draws_nothing():
    wave = "$ git gsd wave 1\n  work:   /home/me/work\n  log:    {}\n\n"
    assert "logs/01-01" in text_in(PICTURE["drawn"](wave.format("logs/01-01")))
    with pytest.raises(SystemExit, match="This has a path"):
        PICTURE["drawn"](wave.format("/home/me/logs/01-01"))


def test_the_picture_that_the_readme_shows_is_there_and_has_no_path():
    assert "](docs/demo.svg)" in (ROOT / "README.md").read_text(encoding="utf-8")
    text = text_in((ROOT / "docs/demo.svg").read_text(encoding="utf-8"))
    assert "01-01 landed" in text and "01-02 held" in text and "/" not in text
