"""Only what a tool is known to have made is thrown away."""

import pytest

from gsd_git.git.caches import Caches
from gsd_git.model import Plan, Unit

MADE = [
    "web/node_modules/left-pad/package.json",
    "web/node_modules/left-pad/index.js",
    "anything/CACHEDIR.TAG",
    "anything/debug/app",
    "tools/pyvenv.cfg",
    "tools/lib/site.py",
    "src/__pycache__/a.pyc",
    "app/build/classes/A.class",
    "shop.egg-info/PKG-INFO",
    ".mypy_cache/CACHEDIR.TAG",
    ".mypy_cache/3.12/a.json",
    "coverage/lcov.info",
    "coverage/src/a.ts.html",
    "api/target/maven-status/a.lst",
    "api/target/api.jar",
    "vendor/modules.txt",
    "vendor/example.org/a/a.go",
]
WRITTEN = [
    "app/build.gradle",
    "app/build/release.keystore",
    "build/classes/notes.md",
    "dist/index.html",
    "data/venv/results.csv",
    ".cache/notes",
    "docs/node_modules/about.md",
    "target/list.txt",
    "tools/deploy.sh",
    "anything/bench.csv",
    "anything/results/first.csv",
    "coverage/gaps-analysis.md",
    "api/target/notes.md",
    "vendor/fix.patch",
]


def outside_caches(root, *listed):
    for path in (*MADE, *WRITTEN):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()
    plan = Plan("01-01", "01", "PLAN.md", "SUMMARY.md", files=listed)
    caches = Caches(root, Unit.of(plan))
    found = set(caches.files_outside({path.split("/")[0] for path in (*MADE, *WRITTEN)}))
    assert found == {path for path in (*MADE, *WRITTEN) if path not in caches}
    return found


@pytest.mark.parametrize("listed", [(), ("web/", "src/**", "**/*.js")])
def test_a_cache_is_known_by_what_is_in_it(tmp_path, listed):
    assert outside_caches(tmp_path / "root", *listed) == set(WRITTEN)


@pytest.mark.parametrize("listed", [MADE[1], "**/node_modules/*.js", "web/node_modules/"])
def test_what_a_plan_lists_is_never_a_cache(tmp_path, listed):
    assert MADE[1] in outside_caches(tmp_path / "root", listed)


def test_a_wave_keeps_what_was_written_and_is_quiet_about_what_tools_made(project):
    build = "mkdir -p dist; echo built >dist/app.js"
    project.write(".gitignore", "build/\ndist/\nnode_modules/\n*.log\n")
    project.check(build)
    project.plan("01-01", files=["01-01.txt", "build/*.sh"])
    project.plan("01-02", files=["web/", "data/venv/"])
    project.plans("01-03")
    scripts = {
        "01-01": "mkdir build; echo mine >build/deploy.sh; work; finish",
        "01-02": """mkdir -p web/__pycache__ data/venv dist; echo notes >dist/notes.md
            touch web/a.py web/__pycache__/a.pyc web/a.log data/venv/rows.csv; finish""",
        "01-03": f"{build}; mkdir -p node_modules/.bin; touch node_modules/x; work; finish",
    }

    result = project.wave(scripts, code=1)

    assert result.plans["01-01"]["reason"].endswith("for the plan: build/deploy.sh")
    assert project.git("ls-files", "web", "data").split() == ["data/venv/rows.csv", "web/a.py"]
    rescued = {file.name for file in project.path.glob(".git/gsd/rescued/*/*/*")}
    assert rescued == {"notes.md", "a.log"} and "moved" not in result.notes("01-03")


def test_removing_a_workspace_names_its_caches_first_and_keeps_the_rest(project):
    project.write(".gitignore", "build/\ntarget/\n")
    project.commit()
    project.gsd("new-workspace", "--name", "w", "--repos", ".", "--path", project.scratch / "w")
    member = project.scratch / "w" / project.path.name
    project.sh("mkdir build target; touch build/key target/CACHEDIR.TAG", cwd=member)

    assert "will be deleted: target\n" in project.gsd("remove-workspace", "w", code=2).err
    project.gsd("remove-workspace", "w", "--yes")

    rescued = (project.path / ".git/gsd/rescued").rglob("*")
    assert [file.name for file in rescued if file.is_file()] == ["key"]
