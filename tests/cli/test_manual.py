"""The manual's examples run as they stand."""

import re
import shlex
from pathlib import Path

import click
import pytest
from harness import Project
from scripted_roles import SHORT_WAY, twist

from gsd_git.cli import builtin, catalogue
from gsd_git.cli.main import gsd

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.usefixtures("quick_start")


def examples(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


@pytest.mark.parametrize(
    "page, shown",
    [
        ("workstreams.md", "(archived, read-only)"),
        ("config.md", "agent = claude"),
        ("gsd2.md", "S01 was phase 01"),
    ],
)
def test_a_pages_examples_run_in_a_project(project, page, shown):
    project.plans("01-01", "01-02")
    env = {"GSD_SESSION_KEY": "reader", "TMPDIR": str(project.scratch)}
    assert shown in project.sh("".join(examples(page)), env=env).out


def test_the_examples_of_changing_course_run(project):
    project.plans("01-01", "01-02")
    proposal = """'{"summary": "All is well.", "changes": []}'"""
    agent = project.agent(f'mkdir -p "${{GSD_OUTPUT%/*}}"; echo {proposal} >"$GSD_OUTPUT"')[1]
    project.git("config", "gsd.agentCommand", agent)
    said = project.sh("".join(examples("guides/changing-course.md"))).out
    assert "Done: discard" in said and "All is well." in said


@pytest.mark.parametrize(
    "page, shown",
    [
        ("../README.md", "03-03 landed"),
        ("guides/coming-from-gsd.md", "03-03"),
        ("guards.md", "prepare-commit-msg"),
        ("guides/recovery.md", "Undo"),
        ("skills-and-mcp.md", "git-gsd-wave"),
        ("tickets.md", "feat(03-02)"),
        ("watching.md", "flowchart LR"),
        ("your-work.md", "+draft"),
    ],
)
def test_a_pages_examples_run_midway_through_a_phase(project, page, shown):
    project.write(".planning/ROADMAP.md", "### Phase 3: Export\n")
    for id, wave in (("03-01", 1), ("03-02", 1), ("03-03", 2)):
        project.plan(id, wave=wave, folder=".planning/phases/03-export")
    project.commit()
    agent = project.agent("work; finish; echo draft >notes.txt")[1]
    project.git("config", "gsd.agentCommand", agent)
    project.gsd("wave")
    ref = project.git("for-each-ref", "--count=1", "--format=%(refname)", "refs/gsd/")
    script = "".join(examples(page)).replace("gsd undo", "gsd undo --yes")
    assert shown in project.sh(script, env={"REF": ref}).out


def test_the_loops_example_runs_from_an_empty_folder(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/idea.md").write_text("Sell tea.\n")
    shop = Project(tmp_path / "shop", tmp_path)
    agent = f"sh {ROOT}/tests/roles_agent.sh"
    shop.git("config", "--global", "gsd.agentCommand", agent)
    twist(shop, SHORT_WAY)
    shop.sh(examples("loop.md")[0])
    assert shop.git("tag") == "v1.0"


def test_the_first_plan_lands(project):
    plan = re.search(r"```markdown\n(.*?)```", (ROOT / "docs/setup.md").read_text(), re.S)[1]
    project.write(".planning/phases/01-core/01-01-PLAN.md", plan)
    project.commit()
    assert project.wave("put src/login.py pass; finish").outcomes == {"01-01": "landed"}


def test_every_command_that_a_page_a_skill_or_the_help_names_exists_with_its_options():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *ROOT.glob("gsd_git/**/*.md")]
    pages.remove(ROOT / "docs/guides/write-a-plugin.md")
    lines = re.findall(r"`git gsd ([a-z][^`]*)`", "".join(page.read_text() for page in pages))
    for entry in catalogue.ENTRIES.values():
        lines += [example.removeprefix("git gsd ") for example in entry.examples]
    root = click.Context(gsd, obj=builtin.new_host(print))
    for name, *words in map(shlex.split, lines):
        command = gsd.get_command(root, name)
        assert command, f"there is no `git gsd {name}`"
        command = getattr(command, "commands", {}).get("".join(words[:1]), command)
        known = {"--", "-h", *(o for p in command.params for o in p.opts + p.secondary_opts)}
        assert {word for word in words if word.startswith("-")} <= known, (name, words)


def test_the_setup_example_runs_in_an_empty_folder(tmp_path):
    (tmp_path / "new").mkdir()
    assert (
        "Removed phase 01.1" in Project(tmp_path / "new", tmp_path).sh(examples("setup.md")[0]).out
    )


def test_the_workspace_walkthrough_runs(project):
    for name in ("api", "web-frontend", "admin-dashboard"):
        project.git("clone", "-q", ".", project.scratch / name)
    said = project.sh("".join(examples("guides/several-repositories.md")), cwd=project.scratch).out
    assert said.count("| Added phase 03") == 3 and "Removed workspace v2-launch" in said


def test_every_link_leads_to_a_page_and_a_heading():
    for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md")):
        for name, anchor in re.findall(r"\]\(([\w/.-]*\.md)?(?:#([\w-]+))?\)", page.read_text()):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / (name or page.name)).read_text())
            anchors = {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
            assert not anchor or anchor in anchors, (page.name, name, anchor)


def test_the_index_lists_every_page():
    docs = ROOT / "docs"
    listed = set(re.findall(r"\]\(([\w/-]+\.md)\)", (docs / "README.md").read_text()))
    assert listed == {str(page.relative_to(docs)) for page in docs.rglob("*.md")} - {"README.md"}


def test_the_teams_page_runs_beside_a_teammate(project):
    project.plan("02-01", folder=".planning/phases/02-extras")
    project.plans("01-01")
    remote, other = project.scratch / "remote.git", project.scratch / "other"
    project.git("config", "--global", "gsd.agentCommand", f"sh {ROOT}/tests/roles_agent.sh")
    twist(project, SHORT_WAY)
    project.sh(f"git init -q --bare {remote}; git remote add origin {remote}")
    project.sh(f"git push -qu origin main; git clone -q {remote} {other}")
    install, build, bring_in, afterwards = examples("guides/teams.md")

    project.sh(install + build)
    project.sh("git gsd wave 1; git gsd decide 'Prices are cents'; git push -q", cwd=other)
    project.sh(bring_in)
    # The forge knows nothing of git gsd.
    button = "git fetch -q; git merge --squash origin/PAY-202-export; git commit -qm 'Export (#2)'"
    project.sh(f"{button}; git push -q", cwd=other)

    assert "Export (#2)" in project.sh(afterwards).out
    assert re.search("D002 .*Exports are CSV", project.read(".planning/DECISIONS.md"))
    assert project.statuses() == {"01-01": "done", "02-01": "done"}
