"""The project's own base branch, and a merge driver whose program has gone."""

import shutil
import subprocess
import sys

from gsd_git.git.repo import Repo
from gsd_git.guards import merge_driver
from gsd_git.project.merge_sides import unpublished_side


def test_the_projects_base_branch_keeps_its_ids(project):
    project.sh(
        """mkdir -p .planning; echo '{"git": {"base_branch": "develop"}}' > .planning/config.json
        git add -A; git commit -qm a; git switch -qc side
        git commit -q --allow-empty -m b; git switch -qc develop main
        echo c > .planning/notes.md; git add -A; git commit -qm c
        git update-ref refs/remotes/origin/side side
        git update-ref refs/remotes/origin/develop develop"""
    )
    repo = Repo.open(project.path)
    side, develop = repo.resolve("side"), repo.resolve("develop")
    assert unpublished_side(repo, develop, side) == "theirs"
    assert unpublished_side(repo, side, develop) == "ours"


def test_a_driver_that_has_gone_says_one_line(tmp_path):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    for name, text in {"%O": "a\n", "%A": "a\n", "%B": "b\n"}.items():
        (tmp_path / name).write_text(text)
    command = merge_driver._command().replace(sys.executable, "/gone").replace("%L", "7")
    done = subprocess.run(
        ["/bin/sh", "-c", command], cwd=tmp_path, env={"PATH": str(tmp_path)}, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"git gsd: leaving %P to git\n")
    assert (tmp_path / "%A").read_text() == "b\n"
