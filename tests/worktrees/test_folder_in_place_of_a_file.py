"""An ignored folder is seen, and so rescued, even where the index still has a file."""

from gsd_git.git.repo import Repo
from gsd_git.git.snapshot import looking_at
from gsd_git.paths import PathSet


def test_only_an_ignored_folder_of_the_worktrees_own_is_listed(project):
    for path in ("out", "work", "gone", "link/in"):
        project.write(path, "x\n")
    project.write(".gitignore", "out/\n")
    project.commit()
    project.sh("rm -r out work gone link; mkdir -p out/in work; touch out/a work/a; ln -s out link")

    with looking_at(Repo.open(project.path), PathSet(())) as look:
        assert look.status.ignored == ["out/"]
