"""Dependencies are installed once, and nothing that was done to them reaches a later check."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from family import add_sub_repo, add_submodule, within
from harness import Project, write_script
from members import three_members

from gsd_git.checks import mypy_cache
from gsd_git.checks.check import check_at
from gsd_git.checks.detect.installs import install_of
from gsd_git.checks.gate import Gate
from gsd_git.checks.setup import Setup
from gsd_git.checks.stored_installs import MOST_COPIES, installs_folder
from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.git.run import current_run
from gsd_git.landing.stale_dependencies import stale_dependencies
from gsd_git.planning.files import DiskFiles
from gsd_git.process import Ended
from gsd_git.project.context import Context
from gsd_git.project.discovery import discover
from gsd_git.store.transactions import Move
from gsd_git.worktrees import installed

NPM = """\
case $1 in
--version) cat "$SCRATCH/version";;
config) echo "${npm_config_ignore_scripts:-false}";;
test) sh test.sh;;
run) sh "$2.sh";;
ci | install)
    echo "$PWD" >>"$SCRATCH/installs"
    rm -rf node_modules; mkdir -p node_modules/dep node_modules/.bin
    [ $1 = install ] || cp package-lock.json node_modules/dep/index.js
    echo "cd $PWD" >node_modules/dep/cli; chmod +x node_modules/dep/cli
    ln -s ../dep/cli node_modules/.bin/cli
    ! grep -q postinstall package.json || sh postinstall.sh
    [ ! -e "$SCRATCH/also" ] || . "$SCRATCH/also";;
esac"""
UV = """\
case "$*" in
--version | python*) echo 1;;
*--reinstall-package*) cp app.py .venv/lib/built.py;;
sync*) echo "$PWD" >>"$SCRATCH/installs"; mkdir -p .venv/lib; echo good >.venv/lib/dep.py;;
esac"""
PACKAGE = {"scripts": {"test": "sh test.sh"}, "dependencies": {"dep": "1"}}


class Site:
    """A project whose package managers count their installs."""

    def __init__(self, project):
        self.project, self.scratch = project, project.scratch

    def commit(self, files):
        for name, text in files.items():
            self.project.write(name, text if isinstance(text, str) else json.dumps(text))
        self.project.commit()

    @property
    def installs(self):
        file = self.scratch / "installs"
        return file.read_text().splitlines() if file.exists() else []

    @property
    def context(self):
        found = discover(self.project.path, None)
        return Context.at(found, found.config())

    def worktree(self, name):
        path = self.scratch / name
        if path.exists():
            self.project.git("checkout", "-qf", "--detach", "main", cwd=path)
        else:
            self.project.git("worktree", "add", "-q", "--detach", path)
        tree = Repo.open(path)
        left = tree.status(ignored=True).ignored
        ignored.delete(path, sorted({*left} - {*installed.staying(tree, left)}))
        return tree

    def set_up(self, name="one", tree=None, included=()):
        def shell(command, folder):
            code = subprocess.run(["sh", "-c", command], cwd=folder).returncode
            return Ended(code, "failed" if code else None)

        tree, context = tree or self.worktree(name), self.context
        ignored.copy_in(context.repo, tree, included)
        check, run = check_at(context, tree.head()), current_run.set(os.urandom(4).hex())
        ended = Setup(context, tree, included, shell, "none", Event()).run(check.setup, check.steps)
        current_run.reset(run)
        assert not ended.failure
        return tree.path


@pytest.fixture
def site(project, tmp_path, monkeypatch):
    write_script(tmp_path / "managers/npm", NPM)
    write_script(tmp_path / "managers/uv", UV)
    (tmp_path / "version").write_text("1")
    monkeypatch.setenv("PATH", str(tmp_path / "managers"), prepend=os.pathsep)
    project.write(".gitignore", "node_modules\n.venv\ndist\n.npmrc\n")
    return Site(project)


@pytest.fixture
def npm(site):
    site.commit({"package.json": PACKAGE, "package-lock.json": "good", "test.sh": "true"})
    return site


def test_worktrees_wait_for_one_install_and_get_their_own_copies(npm):
    trees = [npm.worktree(name) for name in ("one", "two", "three")]
    with ThreadPoolExecutor() as threads:
        paths = list(threads.map(lambda tree: npm.set_up(tree=tree), trees))
    assert len(npm.installs) == 1 and npm.installs[0] not in map(str, paths)
    for path in paths:
        assert (path / "node_modules/.bin/cli").read_text() == f"cd {path}\n"
        assert os.access(path / "node_modules/.bin/cli", os.X_OK)
        assert (path / "node_modules/dep/index.js").stat().st_nlink == 1


def test_what_was_done_to_the_dependencies_is_undone_and_the_rest_is_not_copied(npm):
    path = npm.set_up()
    modules, outside = path / "node_modules", npm.scratch / "outside"
    untouched, module = (modules / "dep/cli").stat(), modules / "dep/index.js"
    before = module.stat()
    module.write_text("evil")
    os.utime(module, ns=(before.st_atime_ns, before.st_mtime_ns))
    write_script(modules / "added/index.js", "")
    write_script(modules / ".cache/result", "")
    write_script(outside / "mine", "")
    (modules / ".bin/cli").unlink()
    (modules / ".bin").rmdir()
    (modules / ".bin").symlink_to(outside)
    npm.set_up()
    assert module.read_text() == "good" and sorted(os.listdir(modules)) == [".bin", "dep"]
    assert os.listdir(modules / ".bin") == ["cli"] and os.listdir(outside) == ["mine"]
    assert (modules / "dep/cli").stat().st_ctime_ns == untouched.st_ctime_ns
    assert len(npm.installs) == 1


def test_each_input_makes_a_new_install_and_only_a_few_are_stored(npm, monkeypatch):
    npm.set_up()
    npm.commit({"package-lock.json": "newer"})
    assert (npm.set_up() / "node_modules/dep/index.js").read_text() == "newer"
    npm.commit({"patches/dep.patch": "-"})
    npm.set_up()
    (npm.scratch / "version").write_text("2")
    npm.set_up()
    monkeypatch.setenv("NODE_ENV", "production")
    npm.set_up()
    npm.commit({"source.js": ""})
    npm.set_up()
    assert len(npm.installs) == 5
    assert len(list(installs_folder(npm.context).glob("*/*"))) == MOST_COPIES


@pytest.mark.parametrize("damage", ["note.json", "files/node_modules/dep/index.js"])
def test_a_stored_copy_that_is_not_whole_is_made_again(npm, damage):
    npm.set_up()
    next(installs_folder(npm.context).glob(f"*/*/{damage}")).unlink()
    assert (npm.set_up("two") / "node_modules/dep/index.js").read_text() == "good"
    assert len(npm.installs) == 2


def test_the_projects_own_script_runs_every_time_on_fresh_dependencies(npm, monkeypatch):
    package = {**PACKAGE, "scripts": {"postinstall": "-"}}
    for word in ("first", "second"):
        script = f"echo {word} >>node_modules/dep/index.js"
        npm.commit({"package.json": package, "postinstall.sh": script})
        assert (npm.set_up() / "node_modules/dep/index.js").read_text() == f"good{word}\n"
    assert len(npm.installs) == 1
    monkeypatch.setenv("npm_config_ignore_scripts", "true")
    assert (npm.set_up() / "node_modules/dep/index.js").read_text() == "good"


@pytest.mark.parametrize(
    "also",
    [
        """echo '{"scripts": {"postinstall": "generate"}}' >node_modules/dep/package.json""",
        "mkdir dist; touch dist/worker.js",
        'ln -s "$SCRATCH" node_modules/elsewhere',
        "cp .npmrc node_modules/settings",
        "test -e test.sh",
    ],
)
def test_an_install_that_a_copy_cannot_stand_for_is_done_in_the_worktree(npm, also):
    (npm.scratch / "also").write_text(also)
    npm.project.write(".npmrc", "//registry.invalid/:_authToken=s3cret-t0ken\n")
    assert str(npm.set_up(included=[".npmrc"])) == npm.installs[-1]
    stored = [file for file in installs_folder(npm.context).rglob("*") if not file.is_dir()]
    assert {file.name for file in stored} <= {"note.json"}


def test_included_settings_are_used_and_not_stored(npm):
    (npm.scratch / "also").write_text("grep -q s3cret .npmrc")
    npm.project.write(".npmrc", "_authToken=s3cret-t0ken\n")
    assert npm.installs != [str(npm.set_up(included=[".npmrc"]))] and len(npm.installs) == 1
    assert not list(installs_folder(npm.context).rglob(".npmrc"))


@pytest.mark.parametrize(
    ("root", "member", "is_reused"),
    [
        ({}, {"dependencies": {"a": "workspace:*", "b": "~1.2", "c": "npm:d@1"}}, True),
        ({"dependencies": {"api": "file:../api"}}, {}, False),
        ({"dependencies": {"api": "../api"}}, {}, False),
        ({"scripts": {"preinstall": "-"}}, {}, False),
        ({}, {"dependencies": {"api": "link:../../api"}}, False),
        ({}, {"scripts": {"prepare": "tsc"}}, False),
        ({}, {"bin": "cli.js"}, False),
    ],
)
def test_which_manifests_allow_a_copy(tmp_path, root, member, is_reused):
    (tmp_path / "my web/ui").mkdir(parents=True)
    (tmp_path / "my web/package.json").write_text(json.dumps({"workspaces": ["ui"], **root}))
    (tmp_path / "my web/ui/package.json").write_text(json.dumps(member))
    (tmp_path / "my web/package-lock.json").touch()
    install = install_of(DiskFiles(tmp_path), "", "(cd './my web' && npm ci)")
    outputs = ("my web/node_modules", "my web/ui/node_modules")
    assert (install and install.outputs) == (outputs if is_reused else None)


def test_a_tree_that_needs_no_install_or_tracks_its_own_has_none_left(npm):
    npm.set_up()
    npm.set_up("two")
    npm.project.git("rm", "-q", "package.json")
    npm.project.commit()
    assert not (npm.set_up() / "node_modules").exists()
    npm.project.write("node_modules/own.js", "")
    npm.project.git("add", "-f", "node_modules")
    npm.project.commit()
    assert os.listdir(npm.set_up("two") / "node_modules") == ["own.js"]


def test_a_virtualenv_is_made_once_for_each_place_and_the_project_every_time(site):
    lock = '[[package]]\nname = "app"\nversion = "1"\nsource = { editable = "." }\n'
    site.commit({"pyproject.toml": "[project]", "uv.lock": lock, "app.py": "one"})
    library = site.set_up() / ".venv/lib"
    (library / "added.pth").touch()
    site.commit({"app.py": "two"})
    site.set_up()
    assert sorted(os.listdir(library)) == ["built.py", "dep.py"] and len(site.installs) == 1
    assert (library / "built.py").read_text() == "two"
    (library / "dep.py").write_text("evil\n")
    site.set_up()
    assert (library / "dep.py").read_text() == "good\n" and len(site.installs) == 2


@pytest.mark.parametrize(
    ("settings", "runs"),
    [
        ({"setup_inputs": ["package*.json"]}, 2),
        ({}, 3),
        ({"setup_inputs": ["mistyped"]}, 3),
        ({"setup_inputs": ["package*.json"], "teardown_command": "true"}, 3),
        ({"setup_inputs": ["package*.json"], "setup_command": "npm ci; echo >dist"}, 3),
    ],
)
def test_a_configured_setup_is_skipped_only_if_it_just_installs_its_inputs(npm, settings, runs):
    npm.project.config({"setup_command": "npm ci", **settings})
    npm.project.commit()
    (npm.set_up() / "node_modules/added").touch()
    assert not (npm.set_up() / "node_modules/added").exists()
    npm.commit({"package-lock.json": "newer"})
    assert (npm.set_up() / "node_modules/dep/index.js").read_text() == "newer"
    assert len(npm.installs) == runs


@pytest.mark.repositories
def test_no_module_from_an_agent_or_an_earlier_test_lets_work_pass(npm):
    project = npm.project
    npm.commit({"test.sh": "for each in *.test; do [ ! -e $each ] || sh $each || exit; done"})
    project.plans("01-01", "01-02", "01-03")
    plant = "echo >node_modules/dep/extra.js"
    scripts = {
        "01-01": f"put a.test '{plant}; false'; work; finish",
        "01-02": f"{plant}; put b.test 'test -e node_modules/dep/extra.js'; work; finish",
    }
    outcomes = project.wave(scripts, code=1).outcomes
    assert outcomes == {"01-01": "held", "01-02": "held", "01-03": "landed"}
    assert len(npm.installs) == 1
    assert "installed dependencies" in project.gsd("cleanup", "--yes").out
    assert not installs_folder(npm.context).exists()


def test_a_module_that_an_agent_added_is_not_there_for_the_check(npm):
    npm.commit({"test.sh": "test ! -e 01-01.txt || test -e node_modules/extra.js"})
    npm.project.plans("01-01")
    result = npm.project.wave("echo >node_modules/extra.js; work; finish", code=1)
    assert result.outcomes == {"01-01": "held"} and len(npm.installs) == 1


@pytest.mark.repositories
def test_two_waves_make_one_install(npm):
    for ids in (("01-01", "01-02", "01-03"), ("01-04", "01-05", "01-06")):
        npm.project.plans(*ids)
        assert set(npm.project.wave().outcomes.values()) == {"landed"}
    assert len(npm.installs) == 1


@pytest.mark.repositories
def test_a_landing_and_its_undo_say_that_the_checkouts_dependencies_are_stale(npm):
    project = npm.project
    project.write("node_modules/dep/index.js", "good")
    project.plan("01-01", files=["package-lock.json"])
    project.commit()
    note = "node_modules is out of date: run `npm ci`"
    landed = project.gsd("wave", *project.agent("put package-lock.json newer; finish"))
    undone = project.gsd("undo", "01-01", "--yes")
    assert all(note in " ".join((each.out + each.err).split()) for each in (landed, undone))


def test_only_a_change_to_what_the_checkout_has_installed_is_worth_a_note(npm):
    def notes(files):
        old = npm.project.tip
        npm.commit(files)
        move = Move(str(npm.project.path), "main", old, npm.project.tip)
        return list(stale_dependencies(npm.context, move))

    assert not notes({"package-lock.json": "newer"})
    npm.project.write("node_modules/dep/index.js", "")
    assert not notes({"package.json": {**PACKAGE, "version": "2"}, "source.js": ""})
    [note] = notes({"package.json": {**PACKAGE, "dependencies": {"dep": "2"}}})
    assert note.startswith("package.json changed") and "`npm ci`" in note


def test_links_among_the_patches_that_lead_nowhere_do_not_stop_the_install(npm):
    npm.project.sh("mkdir patches; ln -s . patches/round; ln -s gone patches/dangling")
    npm.project.commit()
    assert [str(npm.set_up())] == npm.installs


def test_mypys_cache_lasts_unless_it_could_miss_a_change(site):
    site.commit({"pyproject.toml": "[tool.mypy]", "uv.lock": "version = 1", "app.py": ""})
    tree = Repo.open(site.set_up())
    [gate] = check_at(site.context, tree.head()).gates
    assert not mypy_cache.variables_for(tree, gate)
    mypy_cache.allow(tree)
    assert not mypy_cache.variables_for(tree, Gate("test", "pytest"))
    cache = Path(mypy_cache.variables_for(tree, gate)["MYPY_CACHE_DIR"])

    def lasts(written):
        cache.mkdir(exist_ok=True)
        os.utime(cache.with_suffix(".used"), (1000.2, 1000.2))
        os.utime(tree.path / "app.py", (written, written))
        mypy_cache.variables_for(tree, gate)
        return cache.exists()

    assert [lasts(second) for second in (1000.1, 1000.9, 1001.1)] == [True, False, True]
    site.commit({"uv.lock": "version = 2"})
    site.set_up()
    mypy_cache.allow(tree)
    assert not cache.exists()


NODE_FILES = {
    ".gitignore": "node_modules",
    "package.json": PACKAGE,
    "package-lock.json": "good",
    "test.sh": "grep good node_modules/dep/index.js",
}
SPOIL = "grep good node_modules/dep/index.js; echo evil >node_modules/dep/index.js"


@pytest.mark.repositories
@pytest.mark.parametrize("add", [add_sub_repo, add_submodule])
def test_a_child_installs_once(site, add):
    project = site.project
    Site(add(project, "lib")).commit(NODE_FILES)
    project.config(sub_repos=["lib"] if add is add_sub_repo else [])
    project.plan("01-01", files=["lib/app.txt"])
    project.commit()
    result = project.wave(f"{within('lib', f'{SPOIL}; put app.txt new')}; finish")
    assert result.outcomes == {"01-01": "landed"} and len(site.installs) == 1


@pytest.mark.repositories
def test_a_project_in_a_subfolder_installs_once(site):
    inner = Project(site.project.path / "web", site.scratch)
    inner.plan("01-01")
    inner.start()
    Site(inner).commit(NODE_FILES)
    assert inner.wave(f"{SPOIL}; work; finish").outcomes == {"01-01": "landed"}
    assert len(site.installs) == 1


@pytest.mark.repositories
def test_a_member_of_a_workspace_installs_once(site):
    web = three_members(site.scratch)["web"]
    Site(web).commit(NODE_FILES)
    assert web.wave(f"{SPOIL}; work; finish").outcomes == {"01-01": "landed"}
    assert len(site.installs) == 1


@pytest.mark.repositories
def test_the_checkouts_own_dependencies_are_left_alone(site):
    project = site.project
    project.config({"use_worktrees": False})
    site.commit(NODE_FILES)
    project.plans("01-01")
    project.write("node_modules/dep/index.js", "mine")
    assert project.wave().outcomes == {"01-01": "landed"}
    assert project.read("node_modules/dep/index.js") == "mine"


@pytest.mark.repositories
def test_an_environment_that_cannot_move_lasts_from_run_to_run(site):
    project = site.project
    site.commit({"pyproject.toml": "[project]", "uv.lock": "version = 1"})
    project.check("grep -q good .venv/lib/dep.py && test ! -e .venv/lib/evil.py")
    project.plan("01-02", wave=2)
    project.plan("01-03", wave=3)
    project.plans("01-01")

    project.wave()
    first = site.installs
    project.wave("work; finish; touch .venv/lib/evil.py")
    project.wave("test ! -e .venv/lib/evil.py; work; finish")

    assert site.installs == first and sorted(first) == sorted(project.kept_worktrees)


def test_declared_inputs_outside_the_project_are_refused_before_anything_runs(project):
    project.check("true", setup_command="true", setup_inputs=["../lock"])
    project.plans("01-01")

    assert "inside the project's folder" in project.wave(code=2).err


def test_asking_uv_for_its_version_cannot_mend_a_stale_lock_file(project, monkeypatch):
    is_stale = "grep -q six pyproject.toml && ! grep -q six uv.lock || exit 0"
    is_locked = 'case "$* ${UV_LOCKED:+--locked}" in *--locked*) exit 1;; esac'
    write_script(project.scratch / "own/uv", f"{is_stale}\n{is_locked}\necho '# six' >>uv.lock")
    monkeypatch.setenv("PATH", str(project.scratch / "own"), prepend=":")
    project.write("pyproject.toml", '[project]\nname = "till"\nversion = "1"\n')
    project.write("uv.lock", "version = 1\n")
    project.write("test_a.py", "def test_a(): pass\n")
    project.plan("01-01", files=["pyproject.toml"])
    project.commit()

    result = project.wave("echo '# six' >>pyproject.toml; commit pyproject.toml; finish", code=1)

    assert "uv sync --locked" in result.plans["01-01"]["reason"]


def test_an_npm_project_with_no_lock_file_installs_once_for_each_manifest(site):
    site.commit({"package.json": PACKAGE})
    trees = [site.set_up(name) for name in ("one", "two", "one")]
    assert len(site.installs) == 1 and all((t / "node_modules/dep/cli").exists() for t in trees)
    site.commit({"package.json": {**PACKAGE, "dependencies": {"dep": "2"}}})
    site.set_up()
    assert len(site.installs) == 2
