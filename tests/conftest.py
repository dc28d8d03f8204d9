import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import preloaded
import pytest
from gsd2 import Gsd2Project
from harness import Project, write_script
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("quick")

# Looking for garbage among all the collected tests would be a fifth of a worker's own time.
gc.set_threshold(100_000)

# A shell starts background jobs with SIGINT ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Only these are on a test's PATH, so no agent that the machine has can be picked up.
TOOLS = """awk basename bash cat chmod cmp cp cut date dirname env expr find git grep head kill ln
ls make mkdir mktemp mv readlink rm rmdir sed sh sleep sort ssh-keygen tail tee touch tr true uname
wc xargs"""
MEMORY = "/dev/shm"


def pytest_addoption(parser):
    parser.addoption(
        "--in-memory",
        action="store_true",
        help=f"keep the tests' files in {MEMORY} if it can hold them, unless TMPDIR is set",
    )


def pytest_configure(config):
    if config.getoption("--in-memory") and "TMPDIR" not in os.environ and is_usable(MEMORY):
        folder = tempfile.TemporaryDirectory(dir=MEMORY, ignore_cleanup_errors=True)
        os.environ["TMPDIR"] = tempfile.tempdir = folder.name
        config.add_cleanup(folder.cleanup)


def is_usable(folder):
    """macOS has none, and a container's is often small, or runs no programs."""
    return (
        os.access(folder, os.W_OK)
        and shutil.disk_usage(folder).free > 3 << 30
        and not os.statvfs(folder).f_flag & os.ST_NOEXEC
    )


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    for name in TOOLS.split():
        if found := shutil.which(name):
            (folder / name).symlink_to(found)
    write_script(folder / "python3", f'exec "{sys.executable}" "$@"')
    (folder / "git-gsd").symlink_to(Path(sys.executable).with_name("git-gsd"))
    return folder


@pytest.fixture(scope="session")
def git_template(tmp_path_factory):
    """With one sample hook, where git's own would give every repository more than a dozen."""
    folder = tmp_path_factory.mktemp("git-template")
    write_script(folder / "hooks/pre-commit.sample", "exit 1")
    (folder / "info").mkdir()
    (folder / "info/exclude").write_text("# Lines that start with '#' are comments.\n")
    return folder


@pytest.fixture(scope="session")
def outside_environment():
    """For the few tests that install packages."""
    return dict(os.environ)


@pytest.fixture(autouse=True)
def sealed(outside_environment, tools, git_template, tmp_path, monkeypatch):
    """A home of its own, no system config, and nothing inherited."""
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        f"templateDir = {git_template}\n"
        # Or each commit would start another git, and wait for the disk.
        "[maintenance]\nauto = false\n[core]\nfsync = none\n"
    )
    for name in os.environ.keys() - {"TMPDIR", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in {
        "HOME": home,
        "PATH": tools,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_EDITOR": "false",
        "LC_ALL": "C.UTF-8",
        # For checks that run the real pytest, which would load all of ours.
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "SCRATCH": tmp_path,
    }.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def quick_start(sealed, tmp_path, monkeypatch):
    """For scripts and installed hooks that run `git gsd` often, with no terminal and no signals."""
    write_script(tmp_path / "quick/git-gsd", preloaded.stand_in())
    other_uses = f'[ "$1 $2 $3" = "-P -m gsd_git" ] || exec "{sys.executable}" "$@"'
    write_script(tmp_path / "quick-python", f"{other_uses}\nshift 3; {preloaded.stand_in()}")
    monkeypatch.setenv("STAND_IN_PYTHON", str(tmp_path / "quick-python"))
    monkeypatch.setenv("PATH", str(tmp_path / "quick"), prepend=os.pathsep)


@pytest.fixture
def layout():
    """Tests that are marked `both_layouts` run a second time, with "gsd"."""
    return "planning"


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_layouts"):
        metafunc.parametrize("layout", ["planning", "gsd"])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = set()
    for item in items:
        if item.get_closest_marker("slow_after_first"):
            if item.function in seen:
                item.add_marker("slow")
            seen.add(item.function)


@pytest.fixture
def project(sealed, git_repo, tmp_path, monkeypatch, layout):
    """A repository with one commit, and a roadmap whose phase 1 has no plans yet."""
    kind = Gsd2Project if layout == "gsd" else Project
    made = kind(Path(git_repo.workspace).resolve(), tmp_path)
    monkeypatch.setenv("CHECKOUT", str(made.path))
    made.start()
    return made


@pytest.fixture(scope="session")
def this_project(tmp_path_factory):
    """A repository with this project's files as they are now, committed or not."""
    root, copy = Path(__file__).parents[1], tmp_path_factory.mktemp("gsd-git")
    left_out = shutil.ignore_patterns(
        ".git", *(root / ".gitignore").read_text().replace("/", "").split()
    )
    shutil.copytree(root, copy, ignore=left_out, dirs_exist_ok=True)
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    commit = "git -c user.name=Test -c user.email=test@example.invalid commit -qm copy"
    subprocess.run(
        f"git init -q && git add . && {commit}", shell=True, cwd=copy, env=env, check=True
    )
    return copy


@pytest.fixture
def prepare(project):
    """Prepares two plans by hand, and gives the worktree of the first."""

    def prepare():
        project.plans("01-01", "01-02")
        worktree = project.gsd("wave", "--manual", "--json").plans["01-01"]["worktree"]
        return Project(Path(worktree), project.scratch)

    return prepare


@pytest.fixture
def plan_tree(prepare):
    return prepare()
