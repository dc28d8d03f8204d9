"""`sync`, between two clones of one bare repository."""

import pytest


@pytest.fixture
def clones(project):
    """Ours, on main, and a teammate's. Phase 1 has two independent plans."""
    project.check("test ! -e left.txt || test ! -e right.txt")
    project.plans("01-01", "01-02")
    remote, other = project.scratch / "remote.git", project.scratch / "other"
    project.sh(f"git init -q --bare {remote}; git remote add origin {remote}")
    project.sh(f"git push -qu origin main; git clone -q {remote} {other}")
    return project, type(project)(other, project.scratch)


def push(clone, path=None, text="theirs\n"):
    if path:
        clone.write(path, text)
        clone.commit(f"change {path}")
    clone.git("push", "-q")


def test_two_clones_plans_and_decisions_come_together_in_one_checked_move(clones):
    ours, theirs = clones
    for clone, id in ((theirs, "01-01"), (ours, "01-02")):
        clone.gsd("dispatch", id, *clone.agent())
        clone.gsd("decide", f"Chosen with {id}")
    push(theirs)
    ours.write("shared.txt", "My draft\n")
    before = ours.tip

    done = ours.gsd("sync", "--json").json

    assert [gate["result"] for gate in done["gates"]] == ["passed"]
    assert ours.git("rev-parse", "main@{1}", "main^1", "main^2").split() == [before] * 2 + [
        theirs.tip
    ]
    assert "GSD-Check: test passed" in ours.git("log", "-1")
    assert "| 1. Core | 2/" in ours.read(".planning/ROADMAP.md")
    rows = [line for line in ours.read(".planning/DECISIONS.md").splitlines() if "Chosen" in line]
    assert [(row[2:6], "01-01" in row) for row in rows] == [("D001", True), ("D002", False)]
    assert ours.dirt == " M shared.txt" and ours.git("for-each-ref", "refs/gsd/v1/trial") == ""
    assert "already has all of origin/main" in ours.gsd("sync").out


def test_a_branch_gets_its_upstream_and_then_its_base(clones):
    ours, theirs = clones
    ours.sh("git switch -qc feature; git push -qu origin feature")
    theirs.sh("git fetch -q; git switch -q feature")
    push(theirs, "on-feature.txt")
    theirs.git("switch", "-q", "main")
    push(theirs, "on-main.txt")
    assert "already has" in ours.gsd("sync", "--no-fetch").out

    done = ours.gsd("sync", "--json").json

    merged = {each["name"]: each["merged"] for each in done["branches"]}
    assert merged == {"origin/feature": False, "origin/main": True}
    assert ours.has("on-feature.txt") and ours.has("on-main.txt")


def test_a_branch_that_is_only_behind_gets_no_commit_of_ours(clones):
    ours, theirs = clones
    push(theirs, ".planning/phases/01-core/01-01-SUMMARY.md", "# Done, and the state left stale\n")
    ours.gsd("sync", "origin/main")
    assert (ours.tip, ours.dirt) == (theirs.tip, "")


def test_nothing_changes_if_the_two_fail_together_unless_the_check_is_skipped(clones):
    ours, theirs = clones
    push(theirs, "left.txt")
    ours.write("right.txt", "ours\n")
    ours.commit()
    before = ours.tip
    assert "main with origin/main fails the check" in ours.gsd("sync", code=1).err
    assert ours.tip == before and not ours.has("left.txt")
    ours.gsd("sync", "--no-check")
    assert "GSD-Check: skipped" in ours.git("log", "-1")


def test_a_real_conflict_or_an_edit_in_the_way_changes_nothing(clones):
    ours, theirs = clones
    state = ours.read(".planning/STATE.md")
    push(theirs, ".planning/STATE.md", state.replace("a person", "Them"))
    ours.write(".planning/STATE.md", state.replace("a person", "Us"))
    assert "uncommitted changes to .planning/STATE.md" in ours.gsd("sync", code=1).err
    ours.commit()
    before = ours.tip
    assert ours.gsd("sync", "--json", code=1).json["conflicts"] == [".planning/STATE.md"]
    assert (ours.tip, ours.dirt) == (before, "") and "by Us" in ours.read(".planning/STATE.md")


def test_two_phases_with_one_number_are_offered_another(clones):
    ours, theirs = clones
    theirs.gsd("phase", "add", "Search")
    ours.gsd("phase", "add", "Export")
    push(theirs)
    [way] = ours.gsd("sync", "--json", code=1).json["next"]
    ours.sh(way)
    ours.gsd("sync")
    roadmap = ours.read(".planning/ROADMAP.md")
    assert "Phase 3: Search" in roadmap and "Phase 4: Export" in roadmap


def test_what_cannot_be_brought_in_is_named(project):
    assert "no upstream" in project.gsd("sync", code=2).err
    assert "no branch or commit --all" in project.gsd("sync", "--", "--all", code=2).err
    apart = project.git("commit-tree", "-m", "apart", "HEAD^{tree}")
    assert "shares no history" in project.gsd("sync", apart, code=2).err
    project.git("remote", "add", "origin", project.scratch / "gone")
    assert "--no-fetch" in project.gsd("sync", code=1).err
