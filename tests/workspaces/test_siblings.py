"""What an agent in a member finds at `../NAME`."""

import re
from pathlib import Path

import pytest
from harness import PHASE, Project

from gsd_git.agents.acp.permissions import allows
from gsd_git.agents.runtime import Launch
from gsd_git.planning.relocation import relocate
from gsd_git.project.manifest import Member, Workspace
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.store import Store
from gsd_git.worktrees.root_files import copy_root_files

SECRET = "sk-0f9e8d7c6b5a49382716aBcD"
NO_CHECK = "--no-check"


@pytest.fixture
def members(tmp_path):
    """Three repositories in a folder with a manifest, which is all that a workspace is."""
    root, names = tmp_path / "v2", ("api", "web", "lib")
    root.mkdir()
    rows = "".join(f"| {name} | /src/{name} | main | clone |\n" for name in names)
    (root / "WORKSPACE.md").write_text(f"| Repo | Source | Branch | Strategy |\n{rows}")
    (root / "Makefile").write_text("all:\n")
    made = [Project(root / name, tmp_path) for name in names]
    for member in made:
        member.write("name.txt", f"{member.path.name}\n")
        member.write(".worktreeinclude", "*.secret\n")
        member.git("init", "-q")
        member.start()
    return made


def rescued(member):
    files = (member.path / ".git/gsd/rescued").rglob("*")
    return {file.name: file.read_text() for file in files if file.is_file()}


def test_an_agent_reads_copies_and_what_it_does_there_is_kept_apart(members):
    api, web, lib = members
    api.write("name.txt", "stashed\n")
    api.sh("git stash -q; git init -q --bare ../../remote; git remote add origin ../../remote")
    api.write("name.txt", "uncommitted\n")
    api.write("env.secret", f"API_KEY={SECRET}\n")
    web.config({"setup_command": "cat ../api/name.txt ../Makefile > $SCRATCH/at-setup"})
    web.plan("01-01", body=f"Read {api.path}/name.txt and {api.path.parent}/Makefile.")
    web.plan("01-02", wave=2, depends_on=["01-01"])
    web.commit()
    first = f"""
        cat ../api/../lib/name.txt ../api/env.secret; pwd > $SCRATCH/folder
        for place in ../api {api.path}; do
            for refused in 'push {api.scratch}/remote HEAD:refs/heads/x' 'clean -fdx' 'branch x'; do
                if git -C $place $refused; then exit 1; fi
            done
        done
        (cd ../api; put made.txt committed; echo edited > name.txt; if git stash; then exit 1; fi)
        mkdir ../lib/dist; echo built > ../lib/dist/out.js; echo mine > ../notes.txt
        echo reached > {lib.path}/name.txt; git -C ../api stash drop
        work; finish"""
    second = "cat ../api/name.txt > $SCRATCH/later; test ! -e ../api/made.txt; work; finish"

    result = web.wave({"01-01": first, "01-02": second}, "--all", NO_CHECK)

    assert result.outcomes == {"01-01": "landed", "01-02": "landed"}
    assert (web.noted("at-setup"), web.noted("later")) == ("api\nall:\n", "api\n")
    around = Path(web.noted("folder").strip()).parent
    assert f"Read {around}/api/name.txt and {around}/Makefile." in web.prompt("01-01")
    assert "`../api`, `../lib`" in web.prompt("01-01")
    log = web.gsd("logs", "01-01").out
    assert "lib\n" in log and "API_KEY" in log and SECRET not in log
    assert api.read("name.txt") == "uncommitted\n" and api.subjects() == ["start"]
    assert rescued(api) == {"name.txt": "edited\n"} and rescued(web) == {"notes.txt": "mine\n"}
    assert api.show(re.search(r"under (refs/\S+)", result.err)[1], "made.txt") == "committed"
    assert "../api is only a copy" in result.err and "notes.txt" in result.err
    assert "out.js" not in result.err and "in lib: files in your checkout changed" in result.err
    assert "in api: a stash of yours vanished" in result.err and api.git("stash", "list")
    assert not any(member.worktrees for member in members) and not around.exists()


def test_runs_share_copies_until_one_is_written_in_and_they_go_with_the_last_link(members):
    api, web, lib = members
    for member in members:
        member.plans("01-01")

    def prepare(member):
        tree = Path(member.gsd("wave", "--manual", "--json").plans["01-01"]["worktree"])
        [record] = Store(member.path / ".git").all_records()
        return tree, (tree.parent / ".gsd-members").readlink(), record.services.slot

    (tree, copies, one), (_, shared, two) = prepare(web), prepare(api)
    (tree / "../api/name.txt").write_text("by hand\n")
    other, fresh, three = prepare(lib)

    assert copies == shared != fresh and {one, two, three} == {1, 2, 3}
    assert (other / "../api/name.txt").read_text() == "api\n"
    told = web.gsd("cleanup", "--abandon", "01-01", "--yes").err
    assert rescued(api) == {"name.txt": "by hand\n"} and copies.exists(), told
    api.gsd("cleanup", "--abandon", "01-01", "--yes")
    assert rescued(api) == {"name.txt": "by hand\n"} and not copies.exists()

    (other.parent / ".gsd-members").unlink()  # As after a kill.
    assert "no agent uses the copy" in web.gsd("doctor", code=None).out
    web.gsd("cleanup", "--yes")
    assert not web.worktrees and not api.worktrees


def test_an_agent_sees_the_held_work_that_its_plan_needs_through_a_chain(members):
    api, web, lib = members
    lib.plans("01-01", "01-02")
    api.plan("01-01", depends_on=["lib:01-01"])
    web.plan("01-01", depends_on=["api:01-01"])
    strays = "echo mine >> .planning/STATE.md; unhooked commit -qam state"
    for member in (lib, api):
        member.commit()
        member.wave(f"work; {strays}; finish", "--review", NO_CHECK, code=1)
        for record in Store(member.path / ".git").all_records():
            record.put_on_hold(Hold.because("it breaks web", HoldKind.GROUP))
    api.write("later.txt", "landed since\n")
    for member in (api, web):
        member.commit()
    looks = "cat ../api/01-01.txt ../lib/01-01.txt ../api/later.txt; ls ../lib"

    web.wave(f"({looks}; cat ../api/.planning/STATE.md) > $SCRATCH/seen; exit 1", code=1)

    seen = web.noted("seen")
    assert seen.startswith("made by 01-01\nmade by 01-01\nlanded since\n")
    assert "01-02.txt" not in seen and "mine" not in seen
    summaries = re.findall(r"- `(.*/\.\./(\w+)/.*)`", web.prompt("01-01"))
    assert [name for _, name in summaries] == ["api", "lib"]
    assert all(Path(path).is_file() and PHASE in path for path, _ in summaries)


def test_an_acp_agent_may_read_the_other_members_and_not_write_them(tmp_path):
    tree, copies = tmp_path / "wt/web", tmp_path / "copies"
    tree.mkdir(parents=True)
    (copies / "api").mkdir(parents=True)
    (tree.parent / "api").symlink_to(copies / "api")
    launch = Launch("executor", tree, tmp_path, readable=[tree.parent, copies])

    def may(kind, **arguments):
        return allows({"kind": kind, "rawInput": arguments}, launch)

    assert may("read", path="../api/a") and may("execute", command="diff ../api/a ../Makefile")
    assert not may("edit", path="../api/a") and not may("read", path="../../other")
    for command in ("rm ../api/a", "cat a > ../api/a", "sort -o ../api/a a", "cd ../api && rm a"):
        assert not may("execute", command=command)


def test_paths_into_the_workspace_lead_to_the_copies(tmp_path):
    root, around = tmp_path / "home/v2", tmp_path / "wt"
    (root / "web").mkdir(parents=True)
    (root / "WORKSPACE.md").touch()
    text = f"cd {root}; ls ~/v2/api/web/a {root}/web/b {root}-old {around}/api"

    moved = relocate(text, root / "web", around / "web")

    assert moved == f"cd {around}; ls {around}/api/web/a {around}/web/b {root}-old {around}/api"


def test_the_roots_own_files_are_copied_and_none_leads_back(tmp_path):
    root = Project(tmp_path / "v2", tmp_path)
    for path in ("WORKSPACE.md", "api/Makefile", "other/.git/HEAD", "node_modules/a", "bin/e2e"):
        root.write(path, "text")
    root.write("../outside/shared.json", "{}")
    root.sh(f"ln -s {root.path}/api/Makefile Makefile; ln -s ../outside ../outside/shared.json .")
    with (root.path / "dump.sql").open("wb") as large:
        large.truncate(1 << 30)
    folder = tmp_path / "copy"

    copy_root_files(Workspace("v2", root.path, "clone", (Member("api", "", "", ""),)), folder)

    found = {str(path.relative_to(folder)) for path in folder.rglob("*")}
    assert found == {"Makefile", "bin", "bin/e2e", "shared.json"}
    assert (folder / "Makefile").readlink() == Path("api/Makefile")
    assert not (folder / "shared.json").is_symlink()
