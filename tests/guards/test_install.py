"""`hooks install`, and the plan lint."""

import shutil
import sys

import pytest
from harness import PHASE, write_script


@pytest.fixture
def project(project):
    project.config(project_code="PAY")
    project.plans("01-01")
    return project


def everything_in(folder):
    def content(path):
        return path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()

    paths = (path for path in folder.parent.glob(f"{folder.name}*/**/*"))
    return {path: (content(path), path.lstat().st_mode) for path in paths}


def is_threaded(project, **options):
    project.git("commit", "--allow-empty", "-m", "mine", **options)
    return "GSD-Project: PAY" in project.git("log", "-1", **options)


def health(project, code):
    return set(project.gsd("hooks", "status", "--json", code=code).json["hooks"].values())


def test_an_earlier_hook_runs_once_and_is_restored_exactly(project):
    folder = project.path / ".git/hooks"
    # It goes by its own name and reaches for a neighbour, as hook managers' hooks do.
    write_script(project.path / "tools/hook", '. "$(dirname "$0")/library"')
    veto = 'test ! -e "$SCRATCH/veto"'
    (folder / "library").write_text(f'echo "$(basename "$0") $*" >>"$SCRATCH/calls"; {veto}')
    (folder / "commit-msg").symlink_to("../../tools/hook")
    shutil.copy(project.path / "tools/hook", folder / "prepare-commit-msg")
    before = everything_in(folder)
    assert health(project, 0) == {"not installed"}

    project.gsd("hooks", "install")
    installed = everything_in(folder)
    assert "Already installed" in project.gsd("hooks", "install").out
    assert (everything_in(folder), health(project, 0)) == (installed, {"installed"})

    assert is_threaded(project)
    assert project.noted("calls").splitlines() == [
        "prepare-commit-msg .git/COMMIT_EDITMSG message",
        "commit-msg .git/COMMIT_EDITMSG",
    ]
    project.signal("veto")
    project.git("commit", "--allow-empty", "-m", "vetoed", code=1)
    project.gsd("hooks", "uninstall")
    assert everything_in(folder) == before


def test_a_hooks_path_inside_the_repository_is_used_and_not_altered(project):
    write_script(project.path / ".tools/_/commit-msg", 'touch "$SCRATCH/theirs"')
    project.write(".tools/_/.gitignore", "*")
    project.git("config", "core.hooksPath", ".tools/_")
    project.gsd("hooks", "install")
    assert is_threaded(project) and (project.scratch / "theirs").exists()
    assert (project.git("config", "core.hooksPath"), project.dirt) == (".tools/_", "")


@pytest.mark.parametrize("scope", ["--global", "--local"])
def test_a_shared_or_tracked_hooks_path_is_left_alone_with_advice_that_works(project, scope):
    folder = project.scratch / "hooks" if scope == "--global" else project.path / "hooks"
    write_script(folder / "prepare-commit-msg", "true")
    project.commit()
    project.git("config", scope, "core.hooksPath", folder)
    before = everything_in(folder)

    advice = project.gsd("hooks", "install", code=1).err

    assert everything_in(folder) == before
    write_script(
        folder / "prepare-commit-msg", advice.split("in prepare-commit-msg:")[1].split("\n")[0]
    )
    assert is_threaded(project)


def test_shared_hooks_do_nothing_in_a_repository_without_gsd(project):
    project.git("config", "--global", "core.hooksPath", project.scratch / "hooks")
    project.gsd("hooks", "install", "--shared")
    assert is_threaded(project)
    other = project.scratch / "other"
    project.git("init", "-q", other)
    assert project.run("git", "commit", "--allow-empty", "-m", "plain", cwd=other).err == ""
    assert project.git("log", "--format=%B", cwd=other) == "plain"


@pytest.mark.parametrize("damage", ["deleted", "emptied"])
def test_a_lost_virtualenv_never_stops_a_commit_and_is_reported(project, tools, damage):
    venv = project.scratch / "venv"
    project.run("python3", "-m", "venv", "--without-pip", venv)
    env = {"PYTHONPATH": ":".join(sys.path)}
    project.run(venv / "bin/python", "-m", "gsd_git", "hooks", "install", env=env)
    if damage == "deleted":
        shutil.rmtree(venv)
    bare = project.scratch / "bare"
    shutil.copytree(tools, bare, symlinks=True, ignore=shutil.ignore_patterns("git-gsd"))

    result = project.run("git", "commit", "--allow-empty", "-m", "mine", env={"PATH": str(bare)})

    assert "this commit is unguarded" in result.err
    assert health(project, 1) == {"cannot run"}
    project.gsd("hooks", "install")
    assert is_threaded(project)


def test_hooks_installed_from_a_worktree_outlive_it(project):
    project.git("worktree", "add", "-q", project.scratch / "side")
    project.gsd("hooks", "install", cwd=project.scratch / "side")
    project.git("worktree", "remove", project.scratch / "side")
    assert is_threaded(project)


def test_status_notices_when_another_manager_takes_over_and_landing_still_holds(project):
    folder = project.path / ".git/hooks"
    project.hook("commit-msg", 'echo first >>"$SCRATCH/calls"')
    project.gsd("hooks", "install")
    # As pre-commit does: ours is renamed, and called from its own.
    (folder / "commit-msg").rename(folder / "commit-msg.legacy")
    project.hook("commit-msg", 'echo second >>"$SCRATCH/calls"; "$0.legacy" "$@"')
    assert "replaced by another program" in health(project, 1)

    project.gsd("hooks", "install")
    assert is_threaded(project) and project.noted("calls") == "second\nfirst\n"

    project.git("config", "core.hooksPath", "/dev/null")
    assert "bypassed" in health(project, 1).pop()
    result = project.wave("work; echo x >.planning/STATE.md; unhooked commit -qam x; finish")
    assert "dropped its changes" in result.notes("01-01")


def test_broken_planning_files_never_stop_a_persons_commit(project):
    project.gsd("hooks", "install")
    project.write(".planning/config.json", "{broken")
    assert "not valid JSON" in project.run("git", "commit", "-am", "mine").err


def lint(project, code, *files):
    project.git("add", "-A")
    return project.gsd("hook", "lint", *files, code=code).err


def test_the_lint_refuses_new_faults_but_not_old_ones_elsewhere(project):
    project.plan("01-02", depends_on=["01-01"])
    project.plan("01-01", depends_on=["01-02"])
    assert "makes a cycle" in lint(project, 3)
    project.plan("01-01", depends_on=["09-09"])
    assert "names 09-09" in lint(project, 3)
    project.plan("01-01", wave="soon")
    assert "01-01-PLAN.md:2: wave: must be a whole number" in lint(project, 3)
    project.commit()
    project.plan("01-03")
    assert lint(project, 0) == ""
    assert "wave" in lint(project, 3, f"{PHASE}/01-01-PLAN.md")


def test_the_lint_keeps_a_finished_plans_record_but_lets_it_be_archived_or_reopened(project):
    project.wave()
    for name in ("PLAN", "SUMMARY"):
        project.sh(f"echo later >>{PHASE}/01-01-{name}.md")
        assert f"01-01-{name}.md: 01-01 is finished" in lint(project, 3)
        project.git("reset", "-q", "--hard")
    project.sh(f"rm {PHASE}/01-01-SUMMARY.md; echo again >>{PHASE}/01-01-PLAN.md")
    lint(project, 0)
    project.sh(
        "git reset -q --hard; cd .planning; mkdir milestones; mv phases milestones/v1-phases"
    )
    lint(project, 0)


def test_an_earlier_hook_keeps_its_veto_when_the_hooks_folder_is_a_link(project):
    write_script(project.scratch / "mine/commit-msg", "echo vetoed; exit 1")
    project.sh('rm -r .git/hooks; ln -s "$SCRATCH/mine" .git/hooks')
    project.gsd("hooks", "install", "--shared")
    assert "vetoed" in project.sh("git commit --allow-empty -m x", code=1).err
