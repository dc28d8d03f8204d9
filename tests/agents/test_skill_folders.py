"""Which files of `agent_skills` reach a prompt, and in what order."""

import os

import pytest

from gsd_git.agents import skills
from gsd_git.config import Config


@pytest.fixture
def top(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def put(top, *names):
    """Each file holds its own name."""
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(name)


def read(top, *folders):
    block, problems = skills.skills_block(top, Config(agent_skills={"planner": folders}), "planner")
    return block.split()[1:-1], "\n".join(problems)


def test_subfolders_are_read_in_name_order_with_the_main_file_ahead_of_its_references(top):
    names = "01-a.md 02-b/x.md 03-c.MD skill.md api/Deep/z.md Notes.md references/SKILL.md"
    wanted = [f"s/{name}" for name in f"{names} references/a.md".split()]
    put(top, *reversed(wanted))
    put(top, "s/run.py", "s/.git/a.md", "s/scripts/node_modules/x/README.md", "s/._Notes.md")

    assert read(top, "s") == (wanted, "")


def test_a_file_is_given_once_however_many_ways_lead_to_it(top):
    put(top, "s/a/one.md", "s/b/two.md", "shared/three.md", "docs/unrelated.md")
    (top / "s/b/again").symlink_to("../a")
    (top / "s/b/same.md").symlink_to("two.md")
    (top / "s/b/up").symlink_to("../..")
    (top / "s/c").symlink_to("../shared")
    (top / "shared/back").symlink_to("../s")

    assert read(top, "s/b/again", "s", "s/a") == (
        ["s/a/one.md", "s/b/two.md", "shared/three.md"],
        "",
    )


def test_what_cannot_be_read_is_named_and_the_rest_is_given(top, tmp_path):
    put(top, "s/z.md")
    put(tmp_path, "outside/private.md")
    (top / "s/out").symlink_to(tmp_path / "outside")
    (top / "s/self.md").symlink_to("self.md")
    (top / "loop").symlink_to("loop")
    (top / "s/wide.md").write_text("x", "utf-16")
    os.mkfifo(top / "s/pipe.md")

    given, problems = read(top, "loop", "s")

    assert given == ["s/z.md"]
    assert problems.replace("agent_skills for planner: ", "").splitlines() == [
        "loop is no folder",
        "s/out links outside the project",
        "s/pipe.md is no file",
        "s/self.md is no file",
        "s/wide.md is saved as UTF-16; save it as UTF-8",
    ]


def test_what_is_past_a_limit_is_left_out_with_a_warning(top, monkeypatch):
    deepest = "s/" + "d/" * skills.MOST_DEPTH
    put(top, "s/c.md", f"{deepest}in.md", f"{deepest}d/out.md")
    (top / "s/a.md").write_text("a" * (skills.MOST_BYTES - 100))
    (top / "s/b.md").write_text("b" * 101)

    given, problems = read(top, "s")

    assert [text[:30] for text in given] == ["a" * 30, "s/c.md", f"{deepest}in.md"]
    assert "256 KiB for a role: s/b.md" in problems and "more than 10 folders deep" in problems
    monkeypatch.setattr(skills, "MOST_FOLDERS", 3)
    assert "only the first 3 folders are read" in read(top, "s")[1]
