"""Real hook managers. `make test-managers` runs these."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import PHASE

pytestmark = pytest.mark.managers
ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools/managers"


@pytest.fixture(autouse=True)
def managers(sealed, outside_environment, tmp_path, monkeypatch):
    folder = tmp_path / "managers"
    folder.mkdir()
    for name in ("node", "git-lfs"):
        (folder / name).symlink_to(shutil.which(name, path=outside_environment["PATH"]))
    (folder / "python3").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    path = (folder, TOOLS / "bin", TOOLS / "node_modules/.bin", os.environ["PATH"])
    monkeypatch.setenv("PATH", ":".join(map(str, path)))
    # They build an environment for our hooks, so they need the machine's way to packages.
    for name, value in outside_environment.items():
        if re.search(r"(?i)^(pip|uv)_|_proxy$|ssl_cert|ca_bundle", name):
            monkeypatch.setenv(name, value)


def shared_hooks(project):
    return {path.name: path.read_bytes() for path in (project.path / ".git/hooks").iterdir()}


def guarded(script="work; finish"):
    tries = "echo x >>.planning/STATE.md; git commit -qnam x && exit 1; git restore .planning"
    return f"{script}; {tries}; git clean -n && exit 1; true"


@pytest.mark.parametrize("manager", ["pre-commit", "prek"])
def test_the_manuals_snippet_gives_trailers_ownership_and_the_lint(project, this_project, manager):
    snippet = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/guards.md").read_text(), re.S)[1]
    rev = project.git("rev-parse", "HEAD", cwd=this_project)
    snippet = snippet.replace("URL", f"file://{this_project}").replace("REV", rev)
    project.write(".pre-commit-config.yaml", snippet)
    project.config(project_code="PAY")
    project.plan("01-01", ticket="PAY-7")
    project.commit()
    project.run(manager, "install")

    project.git("commit", "--allow-empty", "-m", "fix(01-01): by hand")
    expected = "GSD-Project: PAY\nGSD-Plan: 01-01\nTicket: PAY-7"
    assert project.git("log", "-1", "--format=%(trailers)") == expected

    project.plan("01-02", depends_on=["07-07"])
    refusal = project.sh("git add -A; git commit -m bad", code=1)
    assert "names 07-07" in refusal.out + refusal.err
    project.git("rm", "-qf", f"{PHASE}/01-02-PLAN.md")

    wave = project.start_wave("signal started; await go; work; finish; finish amended")
    refusal = project.sh("echo x >>.planning/STATE.md; git commit -am mine", code=1)
    assert "is the only writer" in refusal.out + refusal.err
    project.git("restore", ".")
    project.signal("go")
    wave.result(0)
    assert project.git("log", "-1", "--format=%(trailers)", "main~^2") == expected

    project.sh("git rm -rq .planning; git commit -qm 'no more GSD'")
    assert project.git("log", "-1", "--format=%B") == "no more GSD"


LINT = "sh -c 'echo $GSD_PLAN_ID >>$SCRATCH/linted; test ! -e bad.txt'"
CONFIGS = {
    "pre-commit": (
        ".pre-commit-config.yaml",
        {"repos": [{"repo": "local", "hooks": [
            {"id": "lint", "name": "lint", "entry": LINT, "language": "system"}
        ]}]},
        "pre-commit install",
    ),
    "lefthook": (
        "lefthook.yml", {"pre-commit": {"commands": {"lint": {"run": LINT}}}}, "lefthook install"
    ),
    "husky": (".lintstagedrc.json", {"*": LINT}, "husky"),
}  # fmt: skip


@pytest.mark.parametrize("installed_by", ["person", "setup", "both"])
@pytest.mark.parametrize("manager", CONFIGS)
def test_a_managers_hooks_run_once_and_can_veto(project, manager, installed_by):
    name, config, install = CONFIGS[manager]
    project.write(name, json.dumps(config))
    project.write(".husky/pre-commit", "lint-staged\n")
    project.config({} if installed_by == "person" else {"setup_command": install}, project_code="P")
    project.plans("01-01", "01-02")
    project.sh("echo mine >shared.txt; git stash -q")
    if installed_by != "setup":
        project.sh(install)
    before = shared_hooks(project), project.git("config", "core.hooksPath", code=None)
    stashes = project.git("stash", "list")
    vetoed = "touch bad.txt; git add bad.txt; git commit -m bad && exit 1; git rm -qf bad.txt"
    unstaged = 'echo $GSD_PLAN_ID >shared.txt; work; test "$(cat shared.txt)" = $GSD_PLAN_ID'

    project.wave(guarded(f"{vetoed}; {unstaged}; git restore shared.txt; finish"))

    assert sorted(project.noted("linted").split()) == ["01-01"] * 3 + ["01-02"] * 3
    assert "GSD-Plan: 01-02" in project.git("log", "-1", "main~^2")
    assert (shared_hooks(project), project.git("config", "core.hooksPath", code=None)) == before
    assert project.git("stash", "list") == stashes


def test_lfs_files_and_hooks_work(project):
    project.sh("git lfs install --local; git lfs track '*.bin'; echo old >old.bin")
    project.check("grep -x old old.bin && { test ! -e new.bin || grep -x new new.bin; }")
    project.plans("01-01")
    project.wave(guarded("grep -x old old.bin; put new.bin new; work; finish"))
    assert project.read("new.bin") == "new\n"
    assert project.show("main", "new.bin").startswith("version https://git-lfs")


@pytest.mark.parametrize("manager", ["pre-commit", "prek"])
def test_a_manager_that_is_installed_again_over_ours_runs_once(project, manager):
    hook = {"id": "a", "name": "a", "language": "system", "stages": ["commit-msg"]}
    hook["entry"] = "sh -c 'echo ran >>$SCRATCH/linted'"
    config = {"repos": [{"repo": "local", "hooks": [hook]}]}
    project.write(".pre-commit-config.yaml", json.dumps(config))
    project.commit()
    project.sh(f"{manager} install -t commit-msg; git gsd hooks install")
    steps = (f"{manager} install -t commit-msg", "git gsd hooks install", "git gsd hooks uninstall")
    for number, step in enumerate(steps, 1):
        project.sh(f"{step}; git commit --allow-empty -m mine")
        assert project.noted("linted") == "ran\n" * number
