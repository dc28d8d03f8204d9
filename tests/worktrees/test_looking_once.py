"""What is not looked at twice is still seen when it changes."""

import os

import pytest
from test_pool import MESS, contents, fresh
from test_pool import run as run

from gsd_git.checks.detect.folder import Tree
from gsd_git.cli.options import open_context
from gsd_git.git.repo import Repo
from gsd_git.git.snapshot import looking_at
from gsd_git.paths import PathSet
from gsd_git.planning.files import TreeFiles
from gsd_git.project.secrets import load_secrets
from gsd_git.worktrees import filling, folders

slow = pytest.mark.slow
DEEP = "src/deep"
MESS_BELOW = {
    "deep files": f"touch -r {DEEP} time; touch {DEEP}/a.secret {DEEP}/'[b]'; mkdir {DEEP}/empty; "
    f"git init -q {DEEP}; touch -r time {DEEP}; chmod 500 {DEEP}",
    "many files": f"for n in $(seq 120); do touch {DEEP}/$n; done",
    "a folder for a file": f"rm {DEEP}/more.txt; mkdir {DEEP}/more.txt; touch {DEEP}/more.txt/a",
}


@pytest.fixture
def trusting(project, monkeypatch):
    """As if every folder had been left alone for a while."""
    monkeypatch.setattr(folders, "_RECENT_NS", 0)
    project.write(f"{DEEP}/more.txt", "more\n")
    project.commit()


@pytest.mark.parametrize(
    "mess", [m if m == "deep files" else pytest.param(m, marks=slow) for m in MESS | MESS_BELOW]
)
def test_nothing_stays_in_a_folder_that_was_known_to_be_clean(project, trusting, run, mess):
    first, _ = run()
    assert len(folders.clean_stamps(Repo.open(first.path))) >= 3

    second, warnings = run((MESS | MESS_BELOW)[mess])

    assert (second.path, warnings) == (first.path, "")
    assert contents(second.path) == fresh(project)


def test_no_pipe_stays_in_a_folder_that_was_known_to_be_clean(project, trusting, run):
    run()
    kept, _ = run(during=lambda tree: os.mkfifo(tree.path / DEEP / "pipe"))

    assert contents(kept.path) == fresh(project)


def test_a_persons_file_in_a_folder_that_was_known_to_be_clean_is_rescued(project, trusting, run):
    first, _ = run()
    first.write(f"{DEEP}/mine.secret", "mine\n")

    assert f"{DEEP}/mine.secret" in run()[1]


def test_a_folder_is_read_again_if_it_is_recent_or_its_tree_differs(project, trusting, monkeypatch):
    tree, before = Repo.open(project.path), project.tip
    assert folders.strays(tree, before) == []
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", None)
        assert folders.strays(tree, before) == []

    project.sh(f"git rm -q --cached {DEEP}/more.txt; git commit -qm untrack")
    assert filling.unknown_paths(tree, project.tip) == ["src/"]

    monkeypatch.setattr(folders, "_RECENT_NS", 3600 * 10**9)
    folders.strays(tree, before)
    assert not folders.clean_stamps(tree)


def test_one_look_has_the_work_the_ignored_files_and_the_secrets(project, monkeypatch):
    monkeypatch.chdir(project.path)
    context = open_context(None)
    values = {"lab/.env": "k9Xq3Zt7Lm2Vb8Rw4", "lab/.env.local": "p3Hd6Ny1Qs5Gf0Jc"}
    for name, value in values.items():
        project.write(name, f"API_KEY={value}\n")
    project.write("lab/.gitignore", "!.env\n.env.local\n")
    project.sh("git update-index --assume-unchanged shared.txt; echo hidden >shared.txt")
    tree = context.repo

    with looking_at(tree, PathSet(["lab/.env"])) as look:
        saved = look.snapshot().tree

    changed = [change.path for change in tree.objects.changes(project.tip, saved)]
    assert changed == ["lab/.gitignore", "shared.txt"]
    assert look.status.ignored == ["lab/.env.local"]
    assert {*values.values()} <= load_secrets(context, tree, look.status).sources.keys()


def test_what_is_only_staged_is_in_the_snapshot(project):
    project.sh("echo staged >shared.txt; git add shared.txt")
    tree = Repo.open(project.path)

    with looking_at(tree, PathSet(())) as look:
        assert project.show(look.snapshot().tree, "shared.txt") == "staged"


def test_a_test_is_found_in_a_later_commit_after_a_search_in_vain(project):
    objects, is_test = Repo.open(project.path).objects, "test_it.py".__eq__
    file = objects.write_file(b"")
    without = objects.edit(None, {"a/b/code.py": file, "a/b/c/d/e/test_it.py": file})
    moved_up = objects.edit(None, {"b": objects.entry(without, "a/b")})
    added = objects.edit(without, {"a/b/test_it.py": file})

    trees = (Tree(TreeFiles(objects, id), "", False) for id in (without, moved_up, added))

    assert [tree.folder("").holds(is_test) for tree in trees] == [False, True, True]
