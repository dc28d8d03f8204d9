"""Filters that keep their state in the git dir: a stand-in, and the real git-crypt."""

import os
import shutil

import pytest
from harness import write_script

STAND_IN = """\
test -e "$(git rev-parse --git-dir)/git-crypt/keys/${2:-default}" || exit 1
tr 'a-z\\n\\0' 'n-za-m\\0\\n'
"""
LINES = "one\ntwo\nthree\nfour\nfive\n"


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.managers)])
def vault(request, project, outside_environment, monkeypatch):
    program = project.scratch / "crypt/git-crypt"
    program.parent.mkdir()
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    if request.param == "real":
        found = shutil.which("git-crypt", path=outside_environment["PATH"])
        program.symlink_to(found or pytest.skip("git-crypt is not installed"))
        project.sh("git-crypt init; git-crypt init -k ops")
    else:
        write_script(program, STAND_IN)
        for name, key in (("git-crypt", "default"), ("git-crypt-ops", "ops")):
            project.write(f".git/git-crypt/keys/{key}", "key")
            project.git("config", f"filter.{name}.required", "true")
            for way in ("clean", "smudge"):
                project.git("config", f"filter.{name}.{way}", f"git-crypt {way} {key}")
    project.write(".gitattributes", "vault.txt filter=git-crypt\nops.txt filter=git-crypt-ops\n")
    project.write("vault.txt", LINES)
    project.write("ops.txt", "ops\n")
    project.check("grep -q three vault.txt && grep -q ops ops.txt")
    return project


def test_plans_read_change_and_merge_encrypted_files(vault):
    vault.plans("01-01", "01-02", "01-03")
    edit = "sed s/{}/ vault.txt >new; mv new vault.txt; commit vault.txt; finish"
    scripts = {
        "01-01": edit.format("one/first"),
        "01-02": edit.format("five/last"),
        "01-03": "echo draft >>ops.txt; exit 1",
    }
    result = vault.wave(scripts, code=1)
    assert result.outcomes == {"01-01": "landed", "01-02": "held", "01-03": "held"}
    snapshot = vault.git("for-each-ref", "--format=%(refname)", "refs/gsd/v1/work/01-03*")
    assert "draft" not in vault.show(snapshot, "ops.txt")
    assert "draft" in vault.git("cat-file", "--filters", f"{snapshot}:ops.txt")

    assert vault.retry("01-02", "true").outcomes == {"01-02": "landed"}
    assert vault.read("vault.txt") == "first\ntwo\nthree\nfour\nlast\n"
    assert "three" not in vault.show("main", "vault.txt")
    keys = [*vault.path.rglob("keys/*"), *vault.scratch.rglob("keys/*")]
    copies = {key.resolve().parent for key in keys}
    assert copies == {vault.path / ".git/git-crypt/keys"}


def test_work_that_was_held_while_locked_goes_on_once_unlocked(vault):
    vault.plans("01-01")
    vault.sh('cp .git/config "$SCRATCH"; mv .git/git-crypt/keys "$SCRATCH"')
    vault.sh("for f in git-crypt git-crypt-ops; do git config --remove-section filter.$f; done")
    vault.wave("work; exit 1", code=1)
    vault.sh('cat "$SCRATCH/config" >>.git/config; mv "$SCRATCH/keys" .git/git-crypt/')
    vault.retry("01-01", "grep -q three vault.txt; summary; git add -A; git commit -qm all")
    assert vault.read("vault.txt") == LINES


def test_a_workspace_and_its_plans_have_the_keys(vault):
    vault.plans("01-01")
    folder = vault.scratch / "space"
    vault.gsd("new-workspace", "--name", "space", "--repos", vault.path, "--path", folder)
    member = folder / vault.path.name
    assert (member / "vault.txt").read_text() == LINES
    assert not vault.git("status", "--porcelain", cwd=member)
    assert vault.wave(cwd=member).outcomes == {"01-01": "landed"}


def test_a_locked_repository_lands_other_work_and_nothing_readable(project):
    project.write(".gitattributes", "vault/* filter=git-crypt\n")
    project.write("vault/old", b"\0GITCRYPT\0stored")
    project.plans("01-01", "01-02", "01-03")
    scripts = {
        "01-01": "put vault/new plain; git rm -q vault/new; git commit -qm gone; work; finish",
        "01-02": "cp vault/old vault/copy; commit vault/copy; work; finish",
    }
    result = project.wave(scripts, code=1)
    assert result.outcomes == {"01-01": "held", "01-02": "landed", "01-03": "landed"}
    assert "did not encrypt: vault/new" in result.plans["01-01"]["reason"]
