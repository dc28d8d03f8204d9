"""The package as a whole: its demo, and installing it."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from harness import OFFLINE

ROOT = Path(__file__).parents[1]


def assert_is_the_demo(output):
    assert "The agent is scripted" in output
    assert "01-02 held: it passes alone, but not together with 01-01" in output
    assert output.index("01-03 landed") < output.index("01-02 landed")
    assert "proof:  passed, failed before: python -m unittest -q test_menu" in output
    assert re.search("01-04 held: .*test_closed_on_sunday", output) and "01-04 landed" in output
    assert "refuses git clean here" in output and "only git gsd writes" in output
    assert "feat(01-03): list the menu  [TILL-42]" in output
    assert "To start on your own project" in output


def installed_files(site):
    """Without pip's notes on where they came from."""
    files = (file for file in site.rglob("*") if file.is_file())
    wanted = (file for file in files if file.name not in ("RECORD", "direct_url.json"))
    return {file.relative_to(site): (file.stat().st_mode, file.read_bytes()) for file in wanted}


def test_installed_from_a_wheel_or_git_it_runs_the_demo(project, outside_environment, this_project):
    def pip(*args):
        command = [sys.executable, "-m", "pip", *args, "-q", *OFFLINE]
        subprocess.run(command, env=outside_environment, check=True)

    site, from_git = project.scratch / "site", project.scratch / "from-git"
    pip("wheel", this_project, "--wheel-dir", project.scratch)
    pip("install", *project.scratch.glob("*.whl"), "--no-compile", "--target", site)
    pip("install", f"git+file://{this_project}", "--no-compile", "--target", from_git)
    assert installed_files(from_git) == installed_files(site)
    env = {"PYTHONPATH": str(site), "TMPDIR": str(project.scratch / "temp")}
    (project.scratch / "temp").mkdir()

    found = project.run("python3", "-c", "import gsd_git; print(gsd_git.__file__)", env=env)
    assert found.out.startswith(str(site))
    assert_is_the_demo(project.run(site / "bin/git-gsd", "demo", env=env).out)
    assert list((project.scratch / "temp").iterdir()) == []


@pytest.mark.slow
def test_the_workspace_demo_refuses_half_of_a_rename_and_lands_the_whole(project):
    home = set((project.scratch / "home").rglob("*"))

    half, whole = project.gsd("demo", "--workspace").out.split("$ git gsd workspace wave")

    assert "01-01 held: it passes its own gates" in half and 'user["name"]' in half
    assert "api:01-01 landed" in whole and "web:01-01 landed" in whole
    assert 'user["full_name"]' in whole and '"full_name": "Guest"' in whole
    assert set((project.scratch / "home").rglob("*")) == home


def test_on_a_terminal_each_plan_has_a_live_row(project):
    project.plans("01-01")
    agent = project.agent(r"work; printf '[bold]thinking\033[2J\n'; await seen; finish")
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "1", "COLUMNS": "80"}
    streams = {"stdout": theirs, "stderr": theirs}
    process = subprocess.Popen(["git-gsd", "wave", *agent], cwd=project.path, env=env, **streams)
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            screen += chunk
            if re.search(
                rb"01-01 +running +0:\d\d +0:\d\d +1 +(\x1b\[2m)?\[bold\]thinking", screen
            ):
                project.signal("seen")
    assert process.wait() == 0 and b"01-01 landed" in screen
    assert b"\x1b[2J" not in screen and not re.search(rb"\x1b\[3\dm", screen)
