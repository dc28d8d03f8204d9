"""The tutorial and the guide to held plans run as they stand, and print what they show."""

import re
from pathlib import Path

import pytest
from harness import Project, write_script

DOCS = Path(__file__).parents[2] / "docs"
pytestmark = pytest.mark.usefixtures("quick_start")
# A block of commands, and the block of output directly below it, if there is one.
STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.S | re.M)
END = "--- end of step ---"


def shows(shown, printed):
    """`…` stands for any lines where it has a line to itself, and otherwise for part of a line."""
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == "…" else re.escape(line).replace("…", ".*") + "\n"
        for line in shown.splitlines()
    )
    return bool(re.fullmatch(pattern, printed))


def follow(text, project, **env):
    """In one shell, as a reader would. Every command has to succeed."""
    steps = STEP.findall(text)
    outputs = [shown for _, shown in steps if shown]
    assert 0 < len(outputs) == text.count("```text"), "an output has no commands above it"
    script = "".join(f"{commands}echo '{END}'\n" for commands, _ in steps)
    printed = project.sh(f"exec 2>&1\n{script}", env=env).out.split(f"{END}\n")[:-1]
    for (commands, shown), said in zip(steps, printed, strict=True):
        assert not shown or shows(shown, said), f"{commands}\nprints:\n{said}\nnot:\n{shown}"


def test_only_what_an_ellipsis_stands_for_may_differ():
    assert shows("a …\n…\nz\n", "a b\nc\nd\nz\n")
    assert not shows("a …\nz\n", "a b\nc\nz\n")
    assert not shows("…\nlanded\n", "a\nlanded\nheld\n")


def test_the_tutorial_goes_from_an_empty_folder_to_a_shipped_phase(tmp_path):
    follow((DOCS / "tutorial.md").read_text(), Project(tmp_path, tmp_path))

    tally = Project(tmp_path / "tally", tmp_path)
    assert tally.statuses() == {"01-01": "done", "01-02": "done"}
    assert tally.dirt == ""


@pytest.mark.parametrize(
    "headings, statuses",
    [
        (
            ["See why", "Look at the work", "Have the agent try again", "Accept it"],
            ["done", "done", "pending"],
        ),
        (["Fix it by hand", "Abandon the attempt"], ["pending", "done", "pending"]),
        (["Skip the plan"], ["held", "skipped", "pending"]),
    ],
)
def test_each_way_on_from_a_held_plan_works(tmp_path, headings, statuses):
    (tmp_path / "ledger").mkdir()
    ledger = Project(tmp_path / "ledger", tmp_path)
    ledger.run("sh", Path(__file__).with_name("held_ledger.sh"))
    ledger.gsd("wave", code=1)
    write_script(tmp_path / "editor", """text=$(sed 's/:,}/:,.2f}/' "$1"); echo "$text" >"$1\"""")
    page = (DOCS / "guides/held-plans.md").read_text()
    sections = dict(part.split("\n", 1) for part in page.split("\n## "))

    follow("".join(sections[each] for each in headings), ledger, EDITOR=str(tmp_path / "editor"))

    assert list(ledger.statuses().values()) == statuses
