"""`workspace sync` follows what the source's branch tracks."""

import re

import pytest
from harness import Project


@pytest.mark.parametrize("strategy", ["worktree", "clone"])
def test_sync_takes_the_upstream_and_the_sources_own_commits(project, strategy):
    project.sh(
        "git init -q --bare $SCRATCH/o; git remote add origin $SCRATCH/o; git push -qu origin main"
    )
    home = project.scratch / "v2"
    where = ("--name", "v2", "--path", home, "--repos", ".", "--strategy", strategy)
    project.gsd("new-workspace", *where)
    member = Project(next(path for path in home.iterdir() if path.is_dir()), project.scratch)
    project.sh(
        "git clone -q $SCRATCH/o $SCRATCH/b; cd $SCRATCH/b\n"
        "touch theirs; git add theirs; git commit -qm theirs; git push -q"
    )
    tip = project.tip

    assert "took 1 commit from" in member.gsd("workspace", "sync").out
    assert member.has("theirs") and project.tip == tip
    [view] = member.gsd("workspace", "status", "--json").json["members"]
    assert (view["ahead"], view["behind"]) == (0, 0)

    project.sh("touch ours; git add ours; git commit -qm ours; rm -rf $SCRATCH/o")
    project.gsd("decide", "In the source")
    member.gsd("decide", "In the workspace")
    assert "origin could not be fetched" in member.gsd("workspace", "sync").out
    assert member.has("ours") and member.has("theirs")
    assert re.search("D001 .*source.*\n. D002 .*workspace", member.read(".planning/DECISIONS.md"))
