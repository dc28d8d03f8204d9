"""Plain git commands on planning files, after `hooks install`."""

import shutil

import pytest
from harness import PHASE, Project, write_script

from gsd_git.git.repo import Repo
from gsd_git.project.merge_sides import unpublished_side

STATE, ROADMAP, DECISIONS = (f".planning/{name}.md" for name in ("STATE", "ROADMAP", "DECISIONS"))
SETTLED = "docs(planning): update tracking after a merge"
TABLE = "# Decisions\n\n| # | When | Scope | Decision |\n|---|---|---|---|\n"


def finish(project, id):
    """As a landing would leave the files. Each side counts one plan, so git sees no conflict."""
    project.write(f"{PHASE}/{id}-SUMMARY.md", f"# Done\n\nAs D001 says, by {id}.\n")
    project.write(DECISIONS, f"{TABLE}| D001 | today | code | Chosen by {id} |\n")
    roadmap = project.read(ROADMAP).replace(f"[ ] {id}", f"[x] {id}")
    project.write(ROADMAP, roadmap.replace("0/3 | Not started", "1/3 | In Progress"))
    project.commit(f"finish {id}")


@pytest.fixture
def forked(quick_start, project):
    """On `side`, which has finished one plan while main has finished another."""
    project.config(project_code="PAY")
    project.write(DECISIONS, TABLE)
    project.plans("01-01", "01-02", "01-03")
    project.git("branch", "side")
    finish(project, "01-01")
    project.sh("git update-ref refs/remotes/origin/main main; git switch -q side")
    finish(project, "01-02")
    project.sh("echo more >>shared.txt; git commit -qam more")
    project.gsd("hooks", "install")
    return project


def assert_settled(project):
    assert "| 2/3 |" in project.show("HEAD", ROADMAP)
    assert "| D002 | today | code | Chosen by 01-02 |" in project.show("HEAD", DECISIONS)
    assert "As D002 says" in project.show("HEAD", f"{PHASE}/01-02-SUMMARY.md")
    assert "As D001 says" in project.show("HEAD", f"{PHASE}/01-01-SUMMARY.md")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.teams)


@pytest.mark.parametrize(
    "script",
    [
        slow("git merge --no-edit main"),
        "git rebase main",
        slow("git switch -q main; git merge --squash side; git commit -m squashed"),
        slow("git switch -q main; git cherry-pick main..side"),
        slow("git switch -q main; git merge --no-edit side"),
        slow("git switch -q main; git cherry-pick side~"),
        slow("git rebase --apply main"),
        slow("git pull --rebase . main"),
        slow("git merge --no-commit main; git commit --no-verify --no-edit"),
        slow("git switch -q --detach; git merge --no-edit main"),
        slow("cd .planning; git merge --no-edit main"),
        slow("git switch -q main; git worktree add $SCRATCH/a side; git -C $SCRATCH/a rebase main;"
             "git merge side"),
        slow("git rebase -x false main || git rebase --continue || git rebase --continue"),
    ],
)  # fmt: skip
def test_one_commit_follows_with_what_the_driver_cannot_see(forked, script):
    forked.sh(script)
    assert_settled(forked)
    assert (forked.subjects().count(SETTLED), forked.subjects()[0], forked.dirt) == (1, SETTLED, "")
    assert forked.git("log", "-1", "--format=%(trailers)") == "GSD-Project: PAY"


@pytest.mark.teams
@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick", "merge --squash"])
def test_a_conflict_in_prose_stays_one_and_is_settled_once_concluded(forked, command):
    forked.sh(
        f"echo side >>{STATE}; git commit -qam prose; git switch -q main; echo main >>{STATE};"
        "git commit -qam prose; git update-ref refs/remotes/origin/main main"
    )
    start = {"rebase": "main side", "cherry-pick": "main..side"}.get(command, "side")
    forked.sh(f"git {command} {start}", code=1)
    assert {"main", "side", "======="} <= set(forked.read(STATE).splitlines())

    end = "commit" if "squash" in command else f"{command} --continue"
    forked.sh(f"sed -i '/^[<=>]/d' {STATE}; git add -u; GIT_EDITOR=true git {end}")
    if command == "cherry-pick":  # Of several commits, where the last had the conflict.
        forked.gsd("hook", "settle")

    assert_settled(forked)


@pytest.mark.teams
def test_branches_that_have_merged_each_other_merge_again(forked):
    forked.sh("git tag old; git merge --no-edit main; git switch -q main; git merge --no-edit old")
    for branch in ("main", "side"):
        row = f"| D003 | today | code | Later on {branch} |"
        forked.sh(f"git switch -q {branch}; echo '{row}' >>{DECISIONS}; git commit -qam later")
    forked.sh("git merge --no-edit main")
    assert_settled(forked)
    assert forked.read(DECISIONS).endswith("on main |\n| D004 | today | code | Later on side |\n")


@pytest.mark.teams
def test_an_abandoned_merge_and_a_fast_forward_add_nothing(forked):
    forked.sh("git switch -q main; git merge --squash side; git commit || git reset -q --hard")
    forked.sh("git commit --allow-empty -m mine; git switch -qc ahead")
    forked.sh("git -c core.hooksPath=none merge --no-edit side; git switch main; git merge ahead")
    assert SETTLED not in forked.subjects()


@pytest.mark.teams
@pytest.mark.parametrize("command", ["rebase", "merge --no-edit"])
def test_a_file_with_uncommitted_edits_waits_for_the_next_commit(forked, command):
    summary = f"{PHASE}/01-02-SUMMARY.md"
    said = forked.sh(f"echo mine >>{summary}; git {command} --autostash main").err
    assert "01-02-SUMMARY.md cannot be updated while you have edits" in said
    assert forked.read(summary).endswith("As D001 says, by 01-02.\nmine\n")
    forked.commit()
    assert_settled(forked)
    assert forked.read(summary).endswith("mine\n")


@pytest.mark.teams
@pytest.mark.parametrize("command", ["pull --rebase . main", "merge --no-edit main"])
def test_a_run_neither_refuses_a_merge_nor_makes_it_wait(forked, command):
    wave = forked.start_wave("signal started; await go; work; finish")
    forked.sh(f"git {command}")
    assert_settled(forked)
    forked.signal("go")
    wave.result()


@pytest.mark.teams
def test_a_plans_worktree_gets_no_commit_of_ours(forked):
    worktree = forked.gsd("wave", "--manual", "--json").plans["01-03"]["worktree"]
    own_hooks = f"core.hooksPath={forked.path}/.git/hooks"
    forked.git("-c", own_hooks, "merge", "--no-edit", "main", cwd=worktree)
    assert forked.git("log", "-1", "--format=%s", cwd=worktree).startswith("Merge ")


@pytest.mark.teams
def test_a_refused_commit_leaves_the_patch_staged(forked):
    forked.hook("commit-msg", '! grep -q tracking "$1"')
    forked.gsd("hooks", "install")
    assert "Commit that yourself" in forked.sh("git merge --no-edit main").err
    forked.git("commit", "-m", "mine")
    assert_settled(forked)


@pytest.mark.parametrize("python", ["exit 0", slow("exit 1"), slow(None)])
def test_without_us_git_merges_and_no_side_is_taken(forked, tools, python):
    stand_in, bare = forked.scratch / "quick-python", forked.scratch / "bare"
    shutil.copytree(tools, bare, symlinks=True, ignore=shutil.ignore_patterns("git-gsd"))
    stand_in.unlink()
    if python:
        write_script(stand_in, python)
    forked.git("merge", "main", code=1, env={"PATH": str(bare)})
    assert all(text in forked.read(DECISIONS) for text in ("<<<<<<<", "by 01-01", "by 01-02"))


def test_our_own_merges_and_ordinary_commits_start_no_python(forked):
    # With no note to recall, the hook for trailers starts it, which shows that a start is seen.
    write_script(forked.scratch / "quick-python", 'echo "$5" >>"$SCRATCH/started"')
    assert DECISIONS in Repo.open(forked.path).merge_trees("main", "side")[1]
    forked.sh("git commit --allow-empty -m mine; git commit --allow-empty --amend -m again")
    assert set(forked.noted("started").split()) == {"prepare-commit-msg"}


def driver_of(project, path):
    return project.git("check-attr", "merge", path).rpartition(" ")[2]


def test_the_projects_choices_win_and_uninstall_leaves_no_trace(quick_start, project):
    project.write(".git/info/attributes", "*.png binary\r\nPROJECT.md merge=mine")
    project.write(".gitattributes", "STATE.md merge=union\n")
    project.hook("post-rewrite", 'cat >"$SCRATCH/rewritten"')
    project.commit()
    files = (".git/info/attributes", ".git/config", ".git/hooks/post-rewrite")
    before = [project.read(file) for file in files]

    project.gsd("hooks", "install")
    paths = (STATE, ROADMAP, ".planning/PROJECT.md", "app/.gsd/STATES.md", "README.md")
    drivers = [driver_of(project, path) for path in paths]
    assert drivers == ["union", "gsd", "mine", "gsd", "unspecified"]
    project.sh("touch -t 200001010000 .git/info/attributes")
    project.sh("echo 'ROADMAP.md -merge' >.gitattributes; git commit -qa --amend -m later")
    assert [driver_of(project, path) for path in (STATE, ROADMAP)] == ["gsd", "unset"]
    assert project.tip in project.noted("rewritten")

    project.gsd("hooks", "uninstall")
    assert [project.read(file) for file in files] == before


def test_status_knows_pre_commit_and_offers_the_driver(project):
    config = "repos:\n- hooks:\n  - id: gsd-trailers\n  # - id: gsd-plan-lint\n"
    project.write("hooks.yaml", config)
    for name in ("pre-commit", "prepare-commit-msg", "commit-msg"):
        project.hook(name, "# File generated by pre-commit\nARGS=(hook-impl --config=hooks.yaml)")
    found = project.gsd("hooks", "status", "--json").json
    assert set(found["hooks"].values()) == {"installed through pre-commit"}
    assert found["pre_commit"] == ["gsd-trailers"]
    assert "would add the merge driver" in project.gsd("hooks", "status").out

    project.write("hooks.yaml", "repos: []\n")
    assert "pre-commit" not in project.gsd("hooks", "status").out


@pytest.mark.parametrize(
    ("on", "fetched", "expected"),
    [
        ("side", {}, "ours"),
        ("main", {}, "theirs"),
        ("side", {"origin/side": "side"}, "theirs"),
        ("side", {"origin/side": "side", "origin/main": "main"}, "ours"),
        ("main", {"origin/side": "side", "origin/main": "main~"}, "theirs"),
        ("main", {"origin/side": "side", "origin/main": "main~2"}, "ours"),
        ("main", {"origin/main": "side"}, "ours"),
    ],
)
def test_the_side_that_fewer_have_seen_gives_way(project: Project, on, fetched, expected):
    commit = "git commit -q --allow-empty -m"
    refs = "".join(f"git update-ref refs/remotes/{ref} {at};" for ref, at in fetched.items())
    project.sh(
        f"git switch -qc side; {commit} a; git switch -q main; {commit} b; {commit} c;"
        f"{refs} git switch -q {on}"
    )
    repo = Repo.open(project.path)
    other = repo.resolve("main" if on == "side" else "side")
    assert unpublished_side(repo, repo.head(), other) == expected


@pytest.mark.teams
@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_workstream_in_a_subfolder_is_settled_in_git_or_outside(quick_start, project, is_ignored):
    home, root = "my app/.planning", "my app/.planning/workstreams/w"
    project.plans("01-01", "01-02", "01-03")
    project.write(".gitignore", "ROADMAP.md\n" if is_ignored else "")
    project.sh(f"mkdir -p '{home}/workstreams'; mv .planning '{root}'")
    project.commit()
    project.git("branch", "side")
    for branch, id in (("main", "01-01"), ("side", "01-02")):
        project.git("switch", "-q", branch)
        project.write(f"{root}/phases/01-core/{id}-SUMMARY.md", "# Done\n\nSee D001.\n")
        project.write(f"{home}/DECISIONS.md", f"{TABLE}| D001 | today | code | By {id} |\n")
        project.commit()
    project.gsd("hooks", "install")

    assert "out of date" not in project.sh("git rebase main").err

    assert "See D002." in project.show("HEAD", f"{root}/phases/01-core/01-02-SUMMARY.md")
    assert "| 2/3 |" in project.read(f"{root}/ROADMAP.md") and project.dirt == ""


def test_a_state_file_outside_git_is_copied_before_a_merge_updates_it(project):
    project.sh(f"git rm -q --cached {STATE}; echo STATE.md >>.gitignore")
    project.plans("01-01")
    project.gsd("hooks", "install")
    before = project.read(STATE)
    project.sh("git switch -qc side; echo done >.planning/phases/01-core/01-01-SUMMARY.md")
    project.sh("git add -A; git commit -qm built; git switch -q main")
    project.gsd("decide", "Use SQLite")
    project.write(STATE, before)
    project.git("merge", "-q", "--no-edit", "side")
    [copy] = project.path.glob(f".git/gsd/replaced/state-merge-*/{STATE}")
    assert copy.read_text() == before != project.read(STATE)
