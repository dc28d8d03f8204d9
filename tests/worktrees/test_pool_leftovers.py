"""What stays in a kept worktree, what does not, and whose it is."""

import os
import shutil

import pytest
from test_pool import run as run

from gsd_git.worktrees import installed

pytestmark = pytest.mark.repositories


def installing(project, script="true"):
    """For `during`: notes what is in `deps` as installed, and then runs the script."""
    project.write(".git/info/exclude", "deps\n")

    def during(tree):
        project.sh("mkdir -p deps; echo good >deps/dep", cwd=tree.path)
        installed.remember(tree, "key", ["deps"])
        project.sh(script, cwd=tree.path)

    return during


@pytest.mark.parametrize("damage", ["true", "rm .git"])
def test_a_folder_that_a_person_moved_into_one_is_rescued(project, run, damage):
    project.sh("mkdir $SCRATCH/notes; echo mine >$SCRATCH/notes/old.txt")
    first, _ = run()
    first.sh(f"mv $SCRATCH/notes .; {damage}")

    run()

    rescued = project.path / ".git/gsd/rescued" / first.path.name
    assert [path.name for path in rescued.rglob("*")] == ["notes", "old.txt"]


def test_a_persons_file_among_the_dependencies_is_rescued(project, run):
    first, _ = run(during=installing(project))
    second, warning = run()
    assert (second.path, warning) == (first.path, "")
    first.sh("echo mine >deps/notes.txt")

    run()

    rescued = project.path / ".git/gsd/rescued" / first.path.name
    assert [path.name for path in rescued.rglob("*")] == ["deps", "notes.txt"]


def test_one_is_not_kept_if_the_first_filtered_file_lands_during_its_run(project, run):
    project.git("config", "filter.crypt.smudge", "cat")

    def land(tree):
        project.write(".gitattributes", "code.txt filter=crypt\n")
        project.commit()

    assert not run(during=land)[0].path.exists()


def test_what_was_written_among_the_dependencies_does_not_outlast_the_run(project, run):
    first, _ = run(during=installing(project, "mkdir deps/.cache; echo key >deps/.cache/bundle"))

    assert [path.name for path in (first.path / "deps").iterdir()] == ["dep"]


def test_only_cargos_cache_stays_in_its_folder(project, run):
    project.write(".git/info/exclude", "target\n")
    project.sh("mkdir $SCRATCH/outside; touch $SCRATCH/outside/mine")
    cache = [".rustc_info.json", "debug/.cargo-lock", "debug/deps/app-1"]

    first, _ = run(
        "mkdir -p target/debug/deps target/tmp; cd target; ln -s $SCRATCH/outside link; "
        f"touch {' '.join(cache)} debug/app tmp/result key.pem"
    )

    target = first.path / "target"
    left = {str(path.relative_to(target)) for path in target.rglob("*")}
    assert left == {*cache, "debug", "debug/deps"}
    assert (project.scratch / "outside/mine").exists()


def test_a_folder_gets_its_permissions_back(project, run):
    first, _ = run("chmod 555 src")

    assert (first.path / "src").stat().st_mode == (project.path / "src").stat().st_mode


def test_no_pipe_stays_and_none_is_removed_through_a_link(project, run):
    project.write("linked/file.txt", "")
    project.commit()

    def make_pipes(tree):
        for folder in (".", "src", "linked"):
            os.mkfifo(tree.path / folder / "pipe")

    first, _ = run("mv linked $SCRATCH/outside; ln -s $SCRATCH/outside linked", during=make_pipes)

    assert project.kept_worktrees and not list(first.path.rglob("pipe"))
    assert (project.scratch / "outside/pipe").exists()


@pytest.mark.parametrize("how, stays", [(shutil.move, False), (shutil.copytree, True)])
def test_stored_installs_go_when_the_repository_has_moved(project, run, how, stays):
    first, _ = run()
    stored = first.path.parent / "installs/key"
    stored.mkdir(parents=True)
    elsewhere = how(project.path, project.scratch / "elsewhere")

    run(checkout=elsewhere)

    assert stored.exists() == stays
