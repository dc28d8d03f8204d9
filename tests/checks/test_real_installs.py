"""Stored and kept installs, with the real package managers. `make test-detection` runs these."""

import os

import pytest
from real_tools import TOOLS, real_tools  # noqa: F401
from test_installs import Site

from gsd_git.checks.stored_installs import installs_folder

pytestmark = pytest.mark.detection


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn", "berry", "bun"])
def test_a_copy_of_a_workspace_runs_its_own_trees_code(project, manager, monkeypatch):
    site, tool = Site(project), manager.replace("berry", "yarn")
    needs = {"ui": "1.0.0" if manager in ("npm", "yarn") else "workspace:*", "semver": "7.6.0"}
    scripts = {"test": "semver 1.0.0 && node -p 'require(`ui`) + require(`semver`).major(`7.0.0`)'"}
    root = {"private": True, "workspaces": ["parts/*"], "dependencies": needs, "scripts": scripts}
    if has_script := manager in ("npm", "pnpm", "yarn"):
        scripts["prepare"] = "cp parts/ui/index.js generated"
    files = {
        ".gitignore": "node_modules\n.yarn\ngenerated\n",
        "package.json": root,
        "parts/ui/package.json": {"name": "ui", "version": "1.0.0"},
        "parts/ui/index.js": "module.exports = 'one'",
    }
    if manager == "pnpm":
        files["pnpm-workspace.yaml"] = "packages: [parts/*]"
    elif manager == "berry":
        monkeypatch.setenv("PATH", f"{TOOLS}/berry/node_modules/.bin:{os.environ['PATH']}")
        files[".yarnrc.yml"] = "nodeLinker: node-modules\nenableTelemetry: false"
    site.commit(files)
    project.sh(f"{tool} install" + " --no-immutable" * (manager == "berry"))
    project.commit()
    (site.set_up() / "node_modules/semver/index.js").write_text("throw 1")
    site.commit({"parts/ui/index.js": "module.exports = 'two'"})
    for name in ("one", "two"):
        path = site.set_up(name)
        assert "two7" in project.sh(f"{tool} run test", cwd=path).out
        assert (path / "generated").exists() == has_script
        project.sh(f"! grep -rl {installs_folder(site.context)} node_modules", cwd=path)
    [stored] = installs_folder(site.context).glob("*/*/files/node_modules/semver/index.js")
    assert stored.stat().st_nlink == 1


def test_uv_keeps_its_packages_and_installs_the_project_again(project):
    site = Site(project)
    manifest = (
        '[project]\nname = "app"\nversion = "1"\ndependencies = ["six"]\n'
        '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
    )
    site.commit({"pyproject.toml": manifest, "app/__init__.py": "", ".gitignore": "*.egg-info"})
    project.sh("uv lock")
    project.commit()
    path = site.set_up()
    [six] = path.glob(".venv/lib/*/site-packages/six.py")
    before = six.stat()
    six.with_name("planted.py").touch()
    project.git("mv", "app", "renamed")
    project.commit()
    site.set_up()
    assert (six.stat().st_ctime_ns, before.st_nlink) == (before.st_ctime_ns, 1)
    python = "uv run --locked python -I -c"
    project.sh(f"{python} 'import renamed, six'; ! {python} 'import planted' 2>/dev/null", cwd=path)
    six.write_text("raise SystemExit(1)")
    project.sh(f"{python} 'import six'", cwd=site.set_up())


@pytest.mark.parametrize("backend", ["hatchling.build", "uv_build"])
def test_uv_builds_a_plain_project_again_only_when_its_layout_changes(project, backend):
    site = Site(project)
    manifest = (
        '[project]\nname = "app"\nversion = "1"\nreadme = "README.md"\n[build-system]\n'
        f'requires = ["{backend.partition(".")[0]}"]\nbuild-backend = "{backend}"\n'
    )
    site.commit({"pyproject.toml": manifest, "src/app/__init__.py": "", "README.md": "App"})
    project.sh("uv lock")
    project.commit()
    path = site.set_up()
    [record] = path.glob(".venv/lib/*/site-packages/app-*/RECORD")
    before = record.stat().st_ctime_ns
    site.commit({"src/app/more.py": ""})
    project.sh("uv run --locked python -c 'import app.more'", cwd=site.set_up())
    assert record.stat().st_ctime_ns == before
    project.git("rm", "-q", "README.md")
    project.commit()
    with pytest.raises(AssertionError, match="failed"):
        site.set_up()
