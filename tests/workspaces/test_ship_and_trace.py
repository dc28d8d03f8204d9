"""`trace` and `ship` for work in several repositories."""

import file_forge
import pytest
from file_forge import add_remote, pulls
from harness import PHASE, Project
from services import RENAME, Services

OPEN = ("ship", "--open", "--draft")


def shares(answer):
    [change] = answer.json["changes"]
    return {
        each["repository"]: {plan["id"]: plan["undone_by"] for plan in each["plans"]}
        for each in change["repositories"]
    }


@pytest.mark.slow
def test_a_joint_change_is_traced_and_shipped_as_one(tmp_path):
    root, env = Services.make(tmp_path, "web"), file_forge.install(tmp_path)
    api, web = root.members.values()
    root.add_rename("api")
    root.add_rename("web", depends_on=["api:01-01"])
    root.wave(RENAME)
    add_remote(api, "api")

    both = {"api": {"01-01": None}, "web": {"01-01": None}}
    found = api.gsd("trace", "01-01", "--json")
    [change] = found.json["changes"]
    assert shares(found) == shares(root.gsd("trace", "web/field.txt", "--json")) == both
    at_root = root.gsd("trace", change["id"], "--json").json
    assert [plan["repository"] for plan in at_root["plans"]] == ["api", "web"]
    assert "2. web, after api: branch workspace/launch\n" in api.gsd("ship").out

    assert "web: there is no remote" in root.gsd(*OPEN, env=env, code=2).err
    assert api.git("ls-remote", "origin", "workspace/launch") == ""
    add_remote(web, "web")
    cut_off = root.gsd(*OPEN, env={**env, "FORGE_DOWN": "web"}, code=1).err
    assert "  api: open at pull:1-api\n  web: pushed\n" in cut_off
    with (tmp_path / "pulls/1-api").open("a") as file:
        file.write("A reviewer's words.\n")
    assert root.gsd(*OPEN, "--json", env=env).json["order"] == [["api"], ["web"]]
    first, second = pulls(tmp_path).values()
    assert "1. api: this one\n2. web, after api: pull:2-web\n" in first
    assert first.endswith("A reviewer's words.\n") and "1. api: pull:1-api\n" in second

    web.git("rebase", "-q", "--force-rebase", "main")
    own = web.git("log", "-1", "--format=%H", "--", "field.txt")
    assert shares(web.gsd("trace", own, "--json")) == both
    assert own[:9] in api.gsd("trace", "01-01").out
    api.sh(
        "git switch -q -c all main; git merge --squash workspace/launch; git commit -q --no-edit"
    )
    assert api.gsd("ci", "main..HEAD", "--json").code == 0
    api.sh(f"git rm -q {PHASE}/01-01-SUMMARY.md; git commit -qm 'Take it back'")
    undone = shares(root.gsd("trace", "web:01-01", "--json"))
    assert undone == {**both, "api": {"01-01": api.git("rev-parse", "HEAD")}}


def test_children_are_traced_and_shipped_before_their_parent(project):
    scratch, env = project.scratch, file_forge.install(project.scratch)
    lib, backend = (Project(project.path / name, scratch) for name in ("lib", "backend"))
    for name, child in (("lib", lib), ("backend", backend)):
        child.write("code", "old\n")
        child.sh("git init -q; git add .; git commit -qm start")
        add_remote(child, name)
    project.sh(f"git submodule -q add {scratch}/lib.git lib; echo backend >>.gitignore")
    project.config(sub_repos=["backend"])
    project.plans("01-01")
    add_remote(project, "top")
    work = "echo new >code; git commit -qam 'feat: new' --trailer 'GSD-Plan: 01-01'"
    lib.sh(f"git switch -qd; {work}")
    backend.sh(work)
    project.write(f"{PHASE}/01-01-SUMMARY.md", "# Done\n")
    project.commit("feat(01-01): new")

    traced = project.gsd("trace", "01-01", "--json").json["children"]
    assert {each["repository"]: len(each["commits"]) for each in traced} == {"backend": 1, "lib": 1}
    assert "Plan     01-01" in project.gsd("trace", "lib/code").out
    shipped = project.gsd(*OPEN, "--json", env=env).json
    assert (shipped["order"], shipped["url"]) == ([["backend", "lib"], ["."]], "pull:3-top")
    assert lib.git("rev-parse", "HEAD") in lib.git("ls-remote", "origin")

    # The forge squashes the child's work and deletes its branch, of which our copy knows nothing.
    lib.sh("git push -q origin $(git commit-tree -p main -m squash 'HEAD^{tree}'):main")
    project.git("-C", scratch / "lib.git", "branch", "-qD", "gsd/ship-01")
    assert "which is not on its remote" in project.gsd(*OPEN, env=env, code=1).err
    lib.git("switch", "-qd", "origin/main")
    project.commit("Point at the squash")
    assert project.gsd(*OPEN, "--json", env=env).json["order"] == [["backend"], ["."]]
