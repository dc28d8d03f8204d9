"""`sync`, between two clones of one bare repository."""

import re

import pytest
from scripted_roles import AGENT, QUICK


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


@pytest.mark.both_layouts
@pytest.mark.slow
def test_a_built_phase_whose_number_was_taken_meanwhile_is_offered_another(clones, layout):
    ours, theirs = clones
    for clone, name in ((theirs, "Search"), (ours, "Export")):
        clone.config(QUICK)
        clone.commit()
        clone.gsd("phase", "add", name)
        clone.gsd("dispatch", "planner", "3", *AGENT)
    push(theirs)
    is_built = layout == "planning"  # A slice would wait for the one before it.
    if is_built:
        ours.gsd("wave", "3", "--no-check", *ours.agent())
    [way] = ours.gsd("sync", "--json", code=1).json["next"]
    ours.sh(way)
    ours.gsd("sync")
    statuses = ours.statuses()
    assert statuses["03-01"] != "done" and (statuses["04-01"] == "done") == is_built
    ours.gsd("ci", "origin/main..HEAD")


def test_work_that_was_squashed_is_known_again_so_an_undo_stays_undone(clones):
    ours, theirs = clones
    ours.git("switch", "-qc", "feature")
    ours.wave()
    ours.git("push", "-qu", "origin", "feature")
    theirs.sh("git fetch -q; git merge -q --squash origin/feature; git commit -qm 'Core (#1)'")
    push(theirs, "later.txt")
    ours.gsd("undo", "01-01", "--yes")
    ours.write("01-02.txt", "changed since\n")
    ours.commit()
    ours.gsd("sync")
    assert ours.statuses() == {"01-01": "pending", "01-02": "done"} and ours.has("later.txt")
    assert not ours.has("01-01.txt") and ours.read("01-02.txt") == "changed since\n"


def test_commits_that_a_rewrite_has_dropped_do_not_come_back(clones):
    ours, theirs = clones
    push(theirs, "leak.txt")
    ours.gsd("sync")
    theirs.sh("git reset -q --hard HEAD~; git commit -q --allow-empty -m safe; git push -qf")
    way = re.search("`(git rebase .*)`", ours.gsd("sync", code=1).err)[1]
    ours.sh(f"{way}; git switch -qc mine; touch a; git add a; git commit -qm a")
    ours.sh("git push -qu origin mine; git commit -q --amend -m reworded")
    assert "you have rewritten mine" in ours.gsd("sync", code=1).err
    ours.sh("git push -q --force-with-lease")
    assert "already has" in ours.gsd("sync").out and not ours.has("leak.txt")


def test_what_cannot_be_brought_in_is_named(project):
    assert "no upstream" in project.gsd("sync", code=2).err
    assert "no branch or commit --all" in project.gsd("sync", "--", "--all", code=2).err
    apart = project.git("commit-tree", "-m", "apart", "HEAD^{tree}")
    assert "shares no history" in project.gsd("sync", apart, code=2).err
    project.git("remote", "add", "origin", project.scratch / "gone")
    assert "--no-fetch" in project.gsd("sync", code=1).err


def test_a_renumbered_reference_outlasts_a_later_rebase(clones):
    ours, theirs = clones
    theirs.gsd("decide", "Use SQLite")
    push(theirs)
    ours.gsd("hooks", "install")
    ours.gsd("decide", "Rank by date")
    ours.write(".planning/notes.md", "Ranking is D001.\n")
    ours.commit()
    ours.gsd("sync")
    push(theirs, "later.txt")
    ours.git("pull", "-q", "--rebase")
    assert ours.read(".planning/notes.md") == "Ranking is D002.\n"


def test_a_persons_own_status_outlasts_a_sync_and_passes_ci(clones):
    ours, theirs = clones
    words = "Status: Blocked, since legal has not signed off"
    state = theirs.read(".planning/STATE.md").replace("Status: Ready to execute", words)
    push(theirs, ".planning/STATE.md", state)
    ours.wave()
    ours.gsd("sync")
    assert words in ours.read(".planning/STATE.md")
    assert ours.subjects("-1") == ["chore(sync): merge origin/main"]
    ours.gsd("ci", "origin/main..HEAD")
