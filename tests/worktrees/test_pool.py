"""Worktrees that are kept between runs: used again, clean, and at no cost to anyone's work."""

import os
import shutil
from pathlib import Path

import pytest
from harness import Project

from gsd_git.cli.options import open_context
from gsd_git.git.repo import Repo
from gsd_git.worktrees.filling import fill
from gsd_git.worktrees.pool import Pool

slow = pytest.mark.slow


@pytest.fixture
def run(project, monkeypatch):
    """Does what a run does with one worktree, and gives that and the warnings."""
    project.write("src/code.txt", "good\n")
    project.commit()

    def run(script="", *, checkout=project.path, during=lambda tree: None):
        monkeypatch.chdir(checkout)
        context = open_context(None)
        pool = Pool(context)
        pool.reserve(1)
        tree = pool.take()
        pool.fill(tree, context.tip(), "work")
        project.sh(script, cwd=tree.path)
        during(tree)
        pool.give_back(tree)
        pool.reuse(tree)
        pool.keep_some()
        return Project(tree.path, project.scratch), "\n".join(pool.remove_spares())

    return run


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path != Path(folder, ".git"))
    return {
        str(path.relative_to(folder)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in paths
    }


def fresh(project):
    folder = project.scratch / f"fresh-{os.urandom(3).hex()}"
    project.git("worktree", "add", "-q", "--detach", folder, "main")
    found = contents(folder)
    project.git("worktree", "remove", folder)
    return found


def test_the_next_run_gets_the_same_worktrees_and_cleanup_frees_them(project):
    project.write(".worktreeinclude", "key.secret\n")
    project.write("key.secret", "the person's own\n")
    project.check('pwd >>"$SCRATCH/checks"; ! test -e left.secret')
    project.plan("01-02", wave=2)
    project.plans("01-01")
    agent = 'pwd >>"$SCRATCH/plans"; ls -i shared.txt >>"$SCRATCH/files"; work; finish'

    for _ in range(2):
        project.wave(f"test ! -e left.secret; echo $GSD_PLAN_ID >left.secret; {agent}")

    [plans], [checks], [_] = (
        {*project.noted(n).splitlines()} for n in ("plans", "checks", "files")
    )
    assert sorted(project.kept_worktrees) == sorted([plans, checks])
    assert contents(plans) == contents(checks) == fresh(project)
    assert project.git("rev-parse", "HEAD", cwd=plans) == project.tip
    assert project.git("branch") == "* main"
    assert not list(project.path.glob(".git/worktrees/*/gsd-worktree"))
    assert "leftovers" not in project.gsd("doctor", code=None).out
    freed = project.gsd("cleanup", "--yes", "--json").json["free"]
    assert [each["bytes"] > 0 for each in freed if "pooled" in each["what"]] == [True, True]
    assert not project.kept_worktrees and not os.path.exists(plans)


FORGE = "cp -p src/code.txt time; echo evil >src/code.txt; touch -r time src/code.txt"
MESS = {
    "files": f"{FORGE}; mkdir -p empty/too lab; touch a.secret lab/b.secret; git init -q src",
    "flags": "git update-index --assume-unchanged shared.txt; echo evil >shared.txt; "
    "git update-index --skip-worktree src/code.txt; rm src/code.txt",
    "sparse": "git sparse-checkout set --no-cone /src; git config --worktree core.autocrlf true",
    "a link for a folder": "mv src moved.secret; ln -s moved.secret src",
    "attributes": "echo '* text eol=crlf' >src/.gitattributes; echo more >>src/code.txt",
    "line endings": "printf 'good\\r\\n' >src/code.txt; git -c core.autocrlf=input add src",
}


@pytest.mark.parametrize("mess", MESS)
def test_nothing_that_an_agent_did_stays(project, run, mess):
    first, _ = run(MESS[mess])

    assert project.kept_worktrees == [str(first.path)]
    assert contents(first.path) == fresh(project)
    assert {line[0] for line in first.git("ls-files", "-v").splitlines()} == {"H"}
    assert not list(project.path.glob(".git/worktrees/*/config.worktree"))


def test_a_kept_worktree_keeps_no_discarded_commit_alive(project, run):
    run("echo key >key; git add key; git commit -qm key; git rev-parse HEAD:key >$SCRATCH/blob")
    project.sh("git branch -D work; git gc -q --prune=now")

    assert project.kept_worktrees
    assert project.run("git", "cat-file", "-e", project.noted("blob").strip(), code=None).code


@pytest.mark.parametrize(
    "change",
    [
        "git config core.autocrlf true",
        pytest.param("echo '* text eol=crlf' >.git/info/attributes", marks=slow),
        "echo '* text eol=crlf' >src/.gitattributes; git add src/.gita*; git commit -qm crlf",
    ],
)
def test_an_unchanged_blob_is_written_again_if_it_needs_another_file(project, run, change):
    run("touch -d yesterday src/code.txt")
    project.sh(change)

    second, _ = run("cp src/code.txt $SCRATCH/seen")

    assert (project.scratch / "seen").read_bytes() == b"good\r\n"
    assert project.kept_worktrees == [str(second.path)]


def test_files_that_a_filter_may_have_decrypted_are_not_kept(project, run):
    project.git("config", "filter.crypt.smudge", "cat")
    assert run()[0].path.exists()
    project.write(".gitattributes", "code.txt filter=crypt\n")
    project.commit()

    assert not run()[0].path.exists()
    assert not project.kept_worktrees


def test_files_that_a_person_wrote_in_one_are_rescued(project, run):
    first, _ = run()
    first.sh("echo mine | tee src/code.txt new.txt new.secret")

    second, warning = run("grep good src/code.txt")

    rescued = project.path / ".git/gsd/rescued" / first.path.name
    assert str(rescued) in warning
    for name in ("src/code.txt", "new.txt", "new.secret"):
        assert (rescued / name).read_text() == "mine\n"
    assert project.kept_worktrees == [str(second.path)]


@pytest.mark.parametrize(
    "work",
    [
        pytest.param("git switch -qc mine", marks=slow),
        "git commit -q --allow-empty -m mine; git checkout -q HEAD~",
        "echo mine >shared.txt; git add shared.txt; git show HEAD:shared.txt >shared.txt",
    ],
)
def test_one_in_which_a_person_has_used_git_is_left_to_them(project, run, work):
    first, _ = run()
    first.sh(work)

    second, warning = run()

    assert "is left to you" in warning
    assert (project.worktrees, project.kept_worktrees) == ([str(first.path)], [str(second.path)])


@slow
def test_looking_into_one_costs_nothing(run):
    first, _ = run()
    first.sh("touch shared.txt; git status; git log")
    second, warning = run()
    assert (second.path, warning) == (first.path, "")


@pytest.mark.parametrize(
    "damage",
    [
        'rm -rf "$PWD"',
        "rm .git",
        pytest.param("rm -r src", marks=slow),
        pytest.param('mv "$PWD" "$SCRATCH/moved"', marks=slow),
        pytest.param('git worktree move -ff "$PWD" "$SCRATCH/moved"', marks=slow),
        *(
            pytest.param(f'{how} "$(git rev-parse --git-dir)/{file}"', marks=slow)
            for how in ("rm", "echo junk >")
            for file in ("index", "gsd-kept.json", "gsd-filled/index", "gsd-filled/commit")
        ),
    ],
)
def test_a_damaged_one_costs_a_fresh_checkout(project, run, damage):
    run()[0].sh(damage)

    second, warning = run("grep good src/code.txt")

    assert (warning, project.worktrees, project.kept_worktrees) == ("", [], [str(second.path)])


@slow
def test_a_copied_repository_leaves_the_originals_alone(project, run):
    first, _ = run()
    copy = Project(shutil.copytree(project.path, project.scratch / "copy"), project.scratch)

    second, _ = run(checkout=copy.path)

    assert copy.kept_worktrees == [str(second.path)] != [str(first.path)]
    assert run()[0].path == first.path


def test_two_runs_never_share_one_and_the_bound_holds(project, run):
    project.config({"kept_worktrees": 1})
    first, _ = run()
    pool = Pool(open_context(None))

    def another_run(tree):
        pool.reserve(1)
        other = pool.take()
        assert other.path != tree.path == first.path
        fill(other, project.tip)
        pool.reuse(other)
        pool.keep_some()

    run(during=another_run)
    assert (len(project.kept_worktrees), project.worktrees) == (1, [])
    project.config({"kept_worktrees": 0})
    run()
    assert project.kept_worktrees == project.worktrees == []


def test_the_check_never_gets_one_that_an_agent_has_had(run):
    first, _ = run()
    assert Pool(open_context(None)).take_for_checks().path != first.path


def test_the_quick_list_of_untracked_and_ignored_files_is_that_of_git_status(project):
    project.sh("rm shared.txt; mkdir -p shared.txt new/empty; git init -q lab")
    for path in ("shared.txt/a.secret", "shared.txt/b", "new/c.secret", "new/d", "e.secret/f"):
        project.write(path, "")
    repo = Repo.open(project.path)
    assert repo.others()[1:] == repo.status(ignored=True)[1:]
