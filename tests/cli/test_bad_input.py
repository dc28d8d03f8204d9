"""Bad input exits 2, names its cause, and changes nothing."""

import os
import shutil

import pytest
from harness import PHASE, write_script

PLAN = f"{PHASE}/01-01-PLAN.md"


def refused(project, *args, **options):
    def look():
        return project.sh("git for-each-ref; git status -s --ignored; git config -l", code=None)

    before = look()
    result = project.wave(None, *args, code=2, **options)
    assert (look(), project.ran, result.out) == (before, [], "")
    assert not (project.scratch / "home/.local").exists()
    return result.err


@pytest.mark.parametrize(
    "path, content, cause",
    [
        (".planning/config.json", '{\n"a": 1,,}', ".planning/config.json:2: not valid JSON"),
        (".planning/config.json", '{"a":' * 999, "nested deeper than the limit of 16"),
        (".planning/config.json", '{"workflow": {"plan_timeout": "soon"}}', "plan_timeout must be"),
        (PLAN, "---\ndepends_on: [01-02]\n---\n", "PLAN.md: depends_on makes a cycle: 01-0"),
        (PLAN, "---\ndepends_on: [07-09]\n---\n", f"{PLAN}: depends_on names 07-09"),
        (PLAN, "---\nwave: 1\n\n<objective>x</objective>\n", f"{PLAN}:1: the frontmatter has no"),
        (PLAN, "---\nwave: 1\ndepends_on: [a, b\n---\n", f"{PLAN}:3: depends_on: not valid YAML"),
        (PLAN, f"---\ndepends_on: {'[' * 99}\n---\n", "nested deeper than the limit of 16"),
        (PLAN, "x" * (5 << 20), f"{PLAN} is larger than the limit of 4 MiB"),
        (PLAN, "---\nwave: 1\n---\n".encode("utf-16"), "UTF-16"),
        (f"{PHASE}/01-01-again-PLAN.md", "# Twin\n", "plan id 01-01 is also used by"),
        (".planning/STATE.md", "# State\n".encode("utf-16"), "STATE.md is saved as UTF-16"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_stops_the_wave_and_status_lists_it(project, path, content, cause):
    project.plan("01-01")
    project.plan("01-02", depends_on=["01-01"])
    project.write(path, content)
    project.commit()
    assert cause in refused(project)
    assert cause in "".join(project.gsd("status", "--json").json["problems"])


def test_a_bad_plan_in_another_phase_stops_nothing(project):
    project.write(".planning/phases/02-extras/02-01-PLAN.md", "---\nwave: x\n---\n")
    project.plans("01-01")
    assert project.wave().outcomes == {"01-01": "landed"}


def test_no_repository(project):
    project.plans("01-01")
    shutil.rmtree(project.path / ".git")
    assert "not in a git working tree" in refused(project)
    assert project.statuses() == {"01-01": "pending"}


def test_no_planning_folder(project):
    shutil.rmtree(project.path / ".planning")
    assert "no .planning/ or .gsd/ folder" in refused(project)


def test_no_commits(project):
    project.plan("01-01")
    project.sh("rm -rf .git; git init -q")
    assert "no commits yet" in refused(project)


def test_a_detached_head(project):
    project.plans("01-01")
    project.git("checkout", "-q", "--detach")
    assert "HEAD is detached" in refused(project)


def test_a_sha256_repository(project):
    project.sh("rm -rf .git; git init -q --object-format=sha256")
    project.plans("01-01")
    assert "SHA-256" in refused(project)


def test_an_old_git(project):
    """The real git does everything here but say how old it is."""
    project.plans("01-01")
    old = 'case "$*" in *" version") echo git version 2.37.7; exit;; esac'
    write_script(project.scratch / "old/git", f'{old}; exec {shutil.which("git")} "$@"')
    env = {"PATH": f"{project.scratch / 'old'}:{os.environ['PATH']}"}
    result = project.run("git-gsd", "wave", "--exec", "true", env=env, code=2)
    assert "2.37.7 is too old" in result.err and not project.has(".git/gsd")


def test_no_identity(project):
    project.plans("01-01")
    (project.scratch / "home/.gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert "no identity" in refused(project)


def test_no_agent(project):
    project.plans("01-01")
    assert "no agent is on PATH (looked for claude, codex" in project.gsd("wave", code=2).err
    assert "known: claude" in project.gsd("wave", "--agent", "nobody", code=2).err


@pytest.mark.parametrize("path", [PLAN, ".planning/STATE.md", f"{PHASE}/01-02-SUMMARY.md"])
def test_uncommitted_planning_files_that_the_wave_needs(project, path):
    project.plans("01-01", "01-02")
    project.write(path, "edited\n")
    assert f"uncommitted changes: {path}" in refused(project)


def test_an_uncommitted_plan_of_a_later_wave_stops_only_all(project):
    project.plans("01-01")
    project.plan("01-02", wave=2)
    assert "01-02-PLAN.md" in refused(project, "--all")
    assert project.wave().outcomes == {"01-01": "landed"}


def test_an_unknown_phase_or_plan(project):
    project.plans("01-01")
    assert "there is no phase 7" in refused(project, "7")
    assert "there is no plan 01-09" in project.gsd("path", "01-09", code=2).err
    assert "01-01 is not held" in project.retry("01-01", code=2).err
