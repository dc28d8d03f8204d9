"""Workspaces."""

import shutil
from pathlib import Path

import pytest
from harness import Project, in_terminal

NAMES = ("api", "web-frontend", "admin-dashboard")


class Fleet(Project):
    """A folder that is no repository, with three that are."""

    @property
    def home(self):
        return self.scratch / "home/gsd-workspaces/v2"

    def source(self, name):
        return Project(self.path / name, self.scratch)

    def member(self, name):
        return Project(self.home / name, self.scratch)

    def create(self, *args, repos="api,web-frontend", **options):
        return self.gsd("new-workspace", "--name", "v2", "--repos", repos, *args, **options)

    def remove(self, code):
        return self.gsd("remove-workspace", "v2", "--yes", code=code).err

    def views(self):
        members = self.gsd("workspace", "status", "--json").json["members"]
        return {member["name"]: member for member in members}

    @property
    def manifest(self):
        return (self.home / "WORKSPACE.md").read_bytes().decode()


@pytest.fixture
def fleet(tmp_path):
    fleet = Fleet(tmp_path / "src", tmp_path)
    for name in NAMES:
        (fleet.path / name).mkdir(parents=True)
        source = fleet.source(name)
        source.git("init", "-q")
        source.start()
        source.plans("01-01")
    return fleet


def test_the_fleet_walkthrough(fleet, quick_start):
    fleet.source("admin-dashboard").sh("git rm -rq .planning; git commit -qm 'no GSD yet'")
    assert "[3/3]" in fleet.create(repos=",".join(NAMES)).err
    for name in NAMES:
        assert fleet.member(name).has(".planning/STATE.md") and fleet.member(name).dirt == ""
        assert f"| {name} | {fleet.path / name} | workspace/v2 | worktree |" in fleet.manifest
    with (fleet.home / "WORKSPACE.md").open("a") as file:
        file.write("\nLaunch is on Friday.\n")

    agent = fleet.agent("case $PWD in *web-frontend*) exit 1;; esac; work; finish")
    ran = fleet.gsd("workspace", "exec", "--", "git", "gsd", "wave", *agent, code=1)

    assert "api             | 01-01 landed\n" in ran.out and "web-frontend exited with 1" in ran.err
    assert (
        "- **api**: phase 02 Extras, unplanned; 1 of 1 plan done; no blockers (up" in fleet.manifest
    )
    assert "blocked by 01-01 held: the agent exited with 1" in fleet.manifest
    assert fleet.manifest.endswith("## Notes\n\nLaunch is on Friday.\n")
    views = fleet.views()
    assert (views["api"]["ahead"], views["web-frontend"]["held"]) == (4, ["01-01"])
    assert not fleet.source("api").has("01-01.txt")
    assert "api, web-frontend, admin-dashboard  worktree" in fleet.gsd("list-workspaces").out
    fleet.member("web-frontend").retry("01-01")
    fleet.source("api").git("merge", "-q", "workspace/v2")

    assert "not v2" in in_terminal(fleet, "git gsd remove-workspace v2", {"confirm": "v3"}, code=1)
    in_terminal(fleet, "git gsd remove-workspace v2", {"confirm": "v2"})

    assert not fleet.home.exists()
    assert [len(fleet.source(name).git("branch").splitlines()) for name in NAMES] == [1, 2, 1]
    assert [fleet.source(name).worktrees for name in NAMES] == [[], [], []]


def test_members_come_from_dot_paths_urls_and_aliases(fleet):
    fleet.git("config", "--global", "gsd.repo.admin", fleet.path / "admin-dashboard")
    repos = f".,file://{fleet.path}/web-frontend,admin"
    made = fleet.create("--json", "--branch", "next", repos=repos, cwd=fleet.path / "api/.planning")
    found = [(m["name"], m["strategy"], m["branch"]) for m in made.json["members"]]
    expected = [("api", "worktree"), ("web-frontend", "clone"), ("admin", "worktree")]
    assert found == [(*pair, "next") for pair in expected]
    assert fleet.gsd("list-workspaces", "--json").json["aliases"].keys() == {"admin"}
    fleet.remove(0)


def test_planning_that_stays_out_of_git_is_copied_and_independent(fleet):
    source = fleet.source("api")
    source.write(".worktreeinclude", "key.secret")
    source.sh("git rm -rq --cached .planning; echo .planning >>.gitignore; echo k >key.secret")
    source.commit()
    fleet.create(repos="api")
    fleet.member("api").wave()
    assert fleet.member("api").has("key.secret") and source.statuses() == {"01-01": "pending"}
    kept = fleet.remove(0)
    assert "01-01-SUMMARY.md" in kept and "key.secret" not in kept


@pytest.mark.parametrize("strategy", ["worktree", "clone"])
def test_a_failure_undoes_only_what_was_just_made(fleet, strategy):
    fleet.source("api").git("branch", "mine")
    missing = f"file://{fleet.path}/late"
    args = ("--strategy", strategy, "--branch", "mine")

    failed = fleet.create(*args, repos=f"api,web-frontend,{missing}", code=1)

    assert "late: " in failed.err and not fleet.home.parent.exists()
    assert fleet.source("api").git("branch") == "* main\n  mine"
    assert (fleet.source("web-frontend").git("branch"), fleet.source("api").worktrees) == (
        "* main",
        [],
    )
    shutil.copytree(fleet.path / "admin-dashboard", fleet.path / "late")
    fleet.create(*args, repos=f"api,web-frontend,{missing}")


def test_removal_checks_everything_first_and_lists_it(fleet):
    fleet.create(repos=f"api,file://{fleet.path}/web-frontend,admin-dashboard")
    fleet.member("api").sh("git update-index --assume-unchanged shared.txt; echo x >shared.txt")
    fleet.member("api").sh("git switch -qd; git commit -q --allow-empty -m detached")
    fleet.member("web-frontend").sh(
        "git commit -q --allow-empty -m a; echo x >shared.txt; git stash -q"
    )
    (fleet.home / "ideas.md").write_text("x")
    wave = fleet.member("admin-dashboard").start_wave("signal started; await go; work; finish")

    refusal = fleet.remove(1)

    fleet.signal("go")
    wave.result(0)
    for cause in (
        "ideas.md",
        "api: uncommitted changes: shared.txt",
        "api: 1 commit on a detached HEAD",
        "web-frontend: 1 in its stash",
        "web-frontend: commits that exist only there, on workspace/v2",
        f"admin-dashboard: `git gsd wave` (process {wave.process.pid}) is running",
    ):
        assert cause in refusal
    assert all((fleet.home / name).is_dir() for name in NAMES)


def test_a_clone_goes_once_its_work_is_pushed_and_what_git_does_not_keep_is_rescued(fleet):
    fleet.create("--strategy", "clone", repos="api")
    member = fleet.member("api")
    member.wave("echo draft >notes.txt; work; finish")
    member.write("key.secret", "only copy")
    assert "only there" in fleet.remove(1)
    member.git("push", "-q", "origin", "HEAD")
    assert "--yes" in fleet.gsd("remove-workspace", "v2", code=2).err

    fleet.remove(0)

    [kept] = (fleet.scratch / "home/.local/share/gsd-git/rescued").iterdir()
    assert (kept / "api/key.secret").read_text() == "only copy"
    source = fleet.source("api")
    source.git("fetch", "-q", kept / "api/snapshots.bundle", "refs/gsd/*:refs/kept/*")
    assert (
        source.show(source.git("for-each-ref", "--format=%(refname)", "refs/kept"), "notes.txt")
        == "draft"
    )


def test_a_clone_whose_source_is_gone_is_the_only_copy(fleet):
    fleet.create("--strategy", "clone", repos="api")
    shutil.rmtree(fleet.path / "api")
    assert "commits that exist only there" in fleet.remove(1)


def test_a_broken_member_is_named_with_a_repair_that_works(fleet):
    fleet.create()
    (fleet.path / "api").rename(fleet.path / "moved")
    shutil.rmtree(fleet.home / "web-frontend")

    [listed] = fleet.gsd("list-workspaces", "--json").json["workspaces"]

    repairs = {
        problem["repo"]: problem["repair"].rpartition(": ")[2] for problem in listed["problems"]
    }
    assert "api cannot be checked" in fleet.remove(1) and fleet.views()["api"]["problem"]
    fleet.sh(repairs["api"], cwd=fleet.path / "moved")
    fleet.sh(repairs["web-frontend"])
    assert "is broken" not in fleet.gsd("list-workspaces").out


def test_a_workspace_made_by_upstream_is_found_synced_and_removed(fleet):
    fleet.source("api").git("worktree", "add", "-q", "-b", "workspace/v2", fleet.home / "api")
    table = "| Repo | Source | Branch | Strategy |\n|-|-|-|-|\n"
    table += f"| api | {fleet.path}/api | workspace/v2 | worktree |"
    text = f"\ufeff# Workspace: v2\n\nStrategy: worktree\n\n{table}\n\n## Notes\n".replace(
        "\n", "\r\n"
    )
    (fleet.home / "WORKSPACE.md").write_bytes(text.encode())
    (fleet.home / ".planning").mkdir()
    fleet.source("api").commit("later")
    assert fleet.views()["api"]["behind"] == 1
    assert fleet.gsd("workspace", "sync").out == "api: took 1 commit from main\n"
    assert (
        fleet.manifest.count("\n") == fleet.manifest.count("\r\n") and "## Status" in fleet.manifest
    )
    assert "the branch workspace/v2 stays" in fleet.remove(0)


def test_sync_merges_what_it_can_and_never_leaves_half_a_merge(fleet):
    fleet.create(repos=f"api,file://{fleet.path}/web-frontend,admin-dashboard")
    for name in NAMES:
        fleet.source(name).sh("echo theirs >shared.txt; git commit -qam theirs")
    fleet.member("api").sh("echo ours >shared.txt; git commit -qam ours")
    fleet.member("web-frontend").sh("touch a; git add a; git commit -qm ours; echo x >>.gitignore")
    fleet.member("admin-dashboard").write("shared.txt", "uncommitted")

    said = fleet.gsd("workspace", "sync", code=1).out

    assert "api: not synced: main conflicts with it in shared.txt" in said
    assert "admin-dashboard: not synced: it would overwrite your uncommitted" in said
    assert [fleet.member(name).read("shared.txt") for name in NAMES] == [
        "ours\n",
        "theirs\n",
        "uncommitted",
    ]
    assert [fleet.member(name).dirt for name in NAMES] == ["", " M .gitignore", " M shared.txt"]


def test_exec_runs_in_every_member_at_once(fleet):
    fleet.create()
    meet = """touch ../"$(basename "$PWD").here"
        until [ "$(ls ../*.here | wc -l)" -eq 2 ]; do sleep 0.05; done"""
    result = fleet.gsd(
        "workspace", "exec", "--json", "--", f"{meet}; echo met", cwd=fleet.home / "api"
    )
    assert [member["output"] for member in result.json["members"]] == [["met"], ["met"]]


@pytest.mark.parametrize("name", ["two words", "a|b", "-x", "..", "../out", "a/b", ""])
def test_a_name_that_could_go_wrong_is_refused(fleet, name):
    result = fleet.gsd("new-workspace", f"--name={name}", "--repos", "api", code=2)
    assert "cannot name a workspace" in result.err and not fleet.home.parent.exists()


def test_awkward_paths_work_and_a_workspace_made_elsewhere_is_listed(fleet):
    (fleet.path / "api").rename(fleet.path / "-my | café")
    elsewhere = fleet.scratch / "my space"
    fleet.gsd("new-workspace", "--name", "été", "--repos=-my | café", "--path", elsewhere)
    [listed] = fleet.gsd("list-workspaces", "--json").json["workspaces"]
    assert (listed["name"], listed["repos"], listed["problems"]) == ("été", ["my-café"], [])
    [row] = [
        line
        for line in (elsewhere / "WORKSPACE.md").read_text().splitlines()
        if "worktree |" in line
    ]
    assert len(row.split()) == 9
    fleet.gsd("remove-workspace", "été", "--yes", cwd=elsewhere / "my-café")
    assert not elsewhere.exists() and fleet.source("-my | café").git("branch") == "* main"


def test_a_manifest_cannot_point_removal_outside_its_folder(fleet):
    fleet.create(repos="api")
    Path(fleet.home, "WORKSPACE.md").write_text(
        fleet.manifest.replace("| api |", "| ../../../src/api |")
    )
    assert "is not the name of a folder" in fleet.remove(2)
    assert fleet.source("api").has("shared.txt")


def test_the_worktree_of_a_bare_repository_uses_its_own_plans_and_branch(fleet):
    fleet.git("clone", "-q", "--bare", "api", "bare.git")
    fleet.create(repos="bare.git")
    member = fleet.member("bare")
    assert member.wave(cwd=member.path / ".planning").outcomes == {"01-01": "landed"}
    assert member.has("01-01.txt") and "01-01.txt" not in member.git("ls-tree", "main")


def test_a_branch_that_has_become_the_only_holder_of_commits_stays(fleet):
    source = fleet.source("api")
    source.commit("precious")
    fleet.create(repos="api")
    source.git("reset", "-q", "--hard", "HEAD~")
    fleet.remove(0)
    assert "precious" in source.subjects("--branches")


def test_unpushed_commits_of_a_deinitialised_submodule_stop_a_removal(fleet):
    allow = "git -c protocol.file.allow=always submodule -q"
    fleet.source("api").sh(f"{allow} add ../web-frontend sub; git commit -qm sub")
    fleet.create(repos="api")
    work = "git -C sub commit -q --allow-empty -m x; git commit -qam bump"
    fleet.member("api").sh(f"{allow} update --init; {work}; {allow} deinit sub")
    assert "submodule sub has commits that were never pushed" in fleet.remove(1)


def test_a_workspace_that_was_moved_is_not_half_removed(fleet):
    fleet.create(repos="api")
    fleet.home.rename(fleet.home.with_name("renamed"))
    assert "worktree repair" in fleet.remove(1)


def test_a_held_plan_or_a_loose_file_under_any_name_stops_removal(project):
    project.plans("01-01")
    made = project.gsd("new-workspace", "--name", "w", "--repos", ".", "--json").json
    folder = Path(made["path"])
    project.wave("work; exit 1", cwd=folder / made["members"][0]["name"], code=1)
    project.sh("mkdir -p notes/_build; echo mine >notes/_build/a.md", cwd=folder)
    said = project.gsd("remove-workspace", "w", "--yes", code=1).err
    assert "01-01 is held" in said and "notes/_build/a.md" in said
