"""Commits that land carry the trailers, and no change that landing drops."""

import pytest

from gsd_git.guards.commit_messages import Trailers, with_trailers

STATE = ".planning/STATE.md"
SLOPPY = f"""
work; git rev-parse HEAD >"$SCRATCH/clean"
echo mine >>{STATE}; echo a >a.txt; git add -A
unhooked commit -qm 'both' --author='Ann <ann@example.invalid>' --date='2020-02-02 10:00 +0530'
git rev-parse HEAD >"$SCRATCH/both"
git checkout -q HEAD~ -- {STATE}; unhooked commit -qm 'put back'
side=$(git commit-tree -p HEAD~2 -m side HEAD~2^{{tree}})
unhooked merge -q --no-ff -m 'join' $side
echo '{{}}' >.planning/config.json; summary; git add -A; unhooked commit -qm last
"""
HOOKLESS = "echo b >b.txt; summary; git add -A; unhooked commit -qm '#12 hookless'"


def test_commits_are_copied_only_as_far_as_needed(project):
    key = project.scratch / "key"
    project.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    project.config(project_code="PAY")
    project.plan("01-01", ticket="PAY-7")
    project.plans("01-02")
    project.sh(f"git config gpg.format ssh; git config user.signingKey {key}")
    project.git("config", "commit.gpgSign", "true")
    start = project.tip

    project.wave({"01-01": SLOPPY, "01-02": HOOKLESS})

    own = f"{start}..main~2^2"
    assert sorted(project.subjects(own))[:1] + project.subjects("--merges", own) == ["both", "join"]
    assert "put back" not in project.subjects(own) and "side" in project.subjects(own)
    assert not project.git("log", "--full-history", own, "--", STATE, ".planning/config.json")
    assert project.noted("clean").strip() in project.git("rev-list", own)
    for commit in project.git("rev-list", own).split():
        text = project.git("cat-file", "commit", commit)
        assert text.endswith("\n\nGSD-Project: PAY\nGSD-Plan: 01-01\nTicket: PAY-7")
        assert "gpgsig" in text
    author = project.git("log", "--grep=^both", "--format=%an %ai", own)
    assert author == "Ann 2020-02-02 10:00:00 +0530"
    assert "GSD-Plan: 01-02" in project.git("log", "-1", "main~^2")

    original = project.noted("both").strip()
    assert "refs/gsd/v1/work/01-01" in project.git("for-each-ref", "--contains", original)
    assert "01-01" in project.gsd("trace", original).out
    project.gsd("cleanup", "--yes")
    [kept] = project.git("for-each-ref", "refs/gsd/").splitlines()
    assert "work/01-01" in kept  # It alone has the dropped changes.
    project.gsd("undo", "--yes")
    assert not project.has("a.txt") and not project.has("b.txt")


def test_commits_of_a_branch_that_it_merged_stay_as_they_are(project):
    project.config(project_code="PAY")
    project.plans("01-01")
    project.sh("git switch -qc mate; echo m >m.txt; git add -A; git commit -qm m; git switch -q -")
    project.wave("work; unhooked merge -q -m join mate; finish", code=1)
    project.land("--accept")
    assert "mate" in project.git("branch", "--merged")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Ticket: a subject\n", "Ticket: a subject\n\nGSD-Plan: 1\nTicket: A-1\n"),
        ("x\n\nSigned-off-by: me\n", "x\n\nSigned-off-by: me\nGSD-Plan: 1\nTicket: A-1\n"),
        ("x\n\nTicket: B-2\n", "x\n\nGSD-Plan: 1\nTicket: B-2\n"),
        ("x\n\n# café\n", "x\n\n# café\n\nGSD-Plan: 1\nTicket: A-1\n"),
    ],
)
def test_only_missing_trailers_are_added(message, expected):
    assert with_trailers(message, Trailers(plan="1", ticket="A-1")) == expected
