"""The manual's examples run as they stand."""

import re
from pathlib import Path

import pytest
from harness import Project

ROOT = Path(__file__).parents[1]


def examples(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


@pytest.mark.parametrize(
    "page, shown",
    [
        ("workstreams.md", "(archived, read-only)"),
        ("config.md", "agent = claude"),
        ("steering.md", "Done: discard"),
        ("gsd2.md", "S01 was phase 01"),
    ],
)
def test_a_pages_examples_run_in_a_project(project, page, shown):
    project.plans("01-01", "01-02")
    env = {"GSD_SESSION_KEY": "reader", "TMPDIR": str(project.scratch)}
    assert shown in project.sh("".join(examples(page)), env=env).out


def test_the_setup_example_runs_in_an_empty_folder(tmp_path):
    (tmp_path / "new").mkdir()
    assert (
        "Removed phase 01.1" in Project(tmp_path / "new", tmp_path).sh(examples("setup.md")[0]).out
    )


def test_the_workspace_walkthrough_runs(project):
    for name in ("api", "web-frontend", "admin-dashboard"):
        project.git("clone", "-q", ".", project.scratch / name)
    said = project.sh("".join(examples("workspaces.md")), cwd=project.scratch).out
    assert said.count("| Added phase 03") == 3 and "Removed workspace v2-launch" in said


def test_every_link_leads_to_a_page_and_a_heading():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(r"\]\(([\w/.-]*\.md)?(?:#([\w-]+))?\)", page.read_text()):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / (name or page.name)).read_text())
            anchors = {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
            assert not anchor or anchor in anchors, (page.name, name, anchor)
