"""Gemini CLI's settings file, which holds the project's servers while it runs."""

import os

import pytest
from harness import write_script

SETTINGS = ".gemini/settings.json"
EDIT = f"sed -i s/dark/light/ {SETTINGS}"


def with_gemini(project, scripts, *args, **options):
    project.write(".mcp.json", '{"mcpServers": {"shop": {"command": "true"}}}')
    seen = f'cat {SETTINGS} >"$SCRATCH/seen-$GSD_PLAN_ID"'
    write_script(project.scratch / "bin/gemini", f"{seen}; {project.agent(scripts)[1]}")
    env = {"PATH": f"{project.scratch}/bin:{os.environ['PATH']}"}
    return project.gsd(*(args or ["wave"]), "--json", "--agent", "gemini", env=env, **options)


def rescued(project):
    return [file.read_text() for file in (project.path / ".git/gsd").rglob("settings.json")]


@pytest.mark.parametrize("commit", ["true", f"commit {SETTINGS}"])
def test_a_listed_edit_lands_and_another_is_kept_and_our_text_never_lands(project, commit):
    project.write(SETTINGS, '{"theme": "dark"} // Mine\r\n')
    project.plan("01-01", files=[SETTINGS])
    project.plans("01-02")

    result = with_gemini(project, f"{EDIT}; {commit}; work; finish")

    assert project.read(SETTINGS) == '{"theme": "light"} // Mine\r\n'
    assert "shop" not in project.git("log", "-p", "--", SETTINGS)
    assert "goes without the project's MCP servers: 01-01" in result.out + result.err
    assert "undid a change" in result.notes("01-02") and "light" in rescued(project)[0]


def test_a_plan_that_comes_to_list_it_does_not_land_without_it(project):
    project.write(SETTINGS, '{"theme": "dark"}')
    project.plans("01-01")
    with_gemini(project, f"{EDIT}; commit {SETTINGS}; exit 1", code=1)
    project.plan("01-01", files=[SETTINGS])
    project.commit()

    result = with_gemini(project, f"{EDIT}; work; finish", "retry", "01-01", code=1)

    assert "cannot be told from the settings" in result.plans["01-01"]["reason"]


def test_what_the_person_saves_there_in_serial_mode_is_kept(project):
    project.config({"use_worktrees": False})
    project.plans("01-01")
    project.write(SETTINGS, "{}")

    result = with_gemini(project, f"echo saved >{SETTINGS}; work; finish")

    assert rescued(project) == ["saved\n"] and SETTINGS in result.notes("01-01")


@pytest.mark.parametrize(
    "link", [f"mkdir .gemini; ln -s ../shared/settings.json {SETTINGS}", "ln -s shared .gemini"]
)
def test_the_servers_are_given_where_it_is_a_link(project, link):
    project.write("shared/settings.json", '{"theme": "dark"}')
    project.sh(link)
    project.config({"use_worktrees": False})
    project.plans("01-01")

    with_gemini(project, "git add -A; work; finish")

    assert "shop" in project.noted("seen-01-01") and "dark" in project.noted("seen-01-01")
    assert project.read(SETTINGS) == '{"theme": "dark"}' and project.dirt == "?? .mcp.json"
    assert "shop" not in project.git("log", "-p") and not rescued(project)
