from pathlib import Path

import pytest
from family import add_sub_repo, assert_tidy, trailers, within
from harness import PHASE, Project

from gsd_git.project.children import children, faults
from gsd_git.project.context import Context
from gsd_git.project.discovery import discover

slow = pytest.mark.repositories
CHANGE = within("backend", "put app.txt new")


@pytest.fixture
def backend(project):
    project.config(planning={"sub_repos": ["backend"]})
    return add_sub_repo(project)


def planned(project, *files, **front):
    for number, own in enumerate(files, 1):
        project.plan(f"01-0{number}", files=own.split(), **front)
    project.commit()


def test_work_in_a_sub_repo_is_checked_and_lands_with_its_plan(project, backend):
    backend.write("Makefile", "test:\n\t! grep -q broken app.txt\n")
    backend.commit()
    project.plan("01-03", files=["backend/bad.txt"])
    truths = {"artifacts": [{"path": "backend/left.txt"}]}
    verify = "<task><verify><automated>grep new backend/app.txt</automated></verify></task>"
    project.plan(
        "01-01", files=["backend/app.txt", "backend/left.txt"], must_haves=truths, body=verify
    )
    project.commit()
    cite = 'finish "## Task Commits\\n\\n1. Task 1 - $(git -C backend rev-parse --short HEAD)"'
    result = project.wave(
        {
            "01-01": f"{CHANGE}; echo left >backend/left.txt; {cite}",
            "01-03": within("backend", "git rm -q list.txt; git commit -qm tidy") + "; finish",
        },
        code=1,
    )
    assert result.outcomes == {"01-01": "landed", "01-03": "held"}
    assert result.plans["01-03"]["reason"].startswith("in backend: it deletes files")
    assert [gate["name"] for gate in result.plans["01-01"]["gates"]] == ["backend:test", "verify"]
    assert "must_haves: 1 of 1 met" in result.notes("01-01")
    assert "warning" not in result.err
    assert (backend.read("app.txt"), backend.read("left.txt")) == ("new\n", "left\n")
    assert trailers(backend, "GSD-Plan-File") == [f"{PHASE}/01-01-PLAN.md"]
    assert trailers(backend, "GSD-Plan", "HEAD^2^") == ["01-01"]
    assert trailers(backend, "GSD-Change") == trailers(project, "GSD-Change") != []
    assert "`backend/`" in project.prompt("01-01")
    project.gsd("cleanup", "--abandon", "01-03", "--yes")
    assert_tidy(project, backend)
    assert "tidy" in backend.subjects("--glob=refs/gsd")


@pytest.mark.parametrize(
    ("entry", "script", "says"),
    [
        ("gone", "true", "missing"),
        ("plain", "mkdir plain", "not the top of a git repository"),
        ("../other", "true", "outside the project"),
        ("empty", "git init -q empty", "no commits"),
        ("backend", "git -C backend switch -qd", "on no branch"),
    ],
)
def test_a_bad_entry_is_named(project, backend, entry, script, says):
    project.config(sub_repos=[entry])
    project.sh(script)
    found = discover(project.path, None)
    context = Context.at(found, found.config())
    [fault] = faults(context)
    assert (entry in fault, says in fault, children(context)) == (True, True, [])


@pytest.mark.parametrize("given", ["backend", ["./backend/", "backend", "."], "backend, ."])
def test_entries_are_read_as_people_write_them(project, backend, given):
    project.config(sub_repos=given)
    found = discover(backend.path, None)
    context = Context.at(found, found.config())
    assert [(each.place, each.target) for each in children(context)] == [("backend", "main")]
    assert not list(faults(context))


def test_no_agent_starts_without_the_code(project, backend):
    project.config({"use_worktrees": False}, sub_repos=["backend"])
    planned(project, "a.txt")
    assert "needs worktrees" in project.wave(code=2).err
    backend.git("switch", "-qd")
    assert "on no branch" in project.wave(code=2).err
    assert project.ran == []


@slow
def test_a_planning_folder_in_no_repository_is_told_how_to_become_one(project, backend):
    planned(project, "backend/app.txt")
    project.sh("rm -rf .git .gitignore shared.txt")
    assert "git init" in project.gsd("wave", code=2, cwd=backend.path).err
    commands = project.wave(code=2).err.splitlines()[-5:]
    project.sh("\n".join(commands))
    project.wave(f"{CHANGE}; finish")
    assert_tidy(project, backend)


@slow
@pytest.mark.parametrize("kind", ["untracked", "gitlink", "deep"])
def test_however_the_parent_sees_it(project, kind):
    path = "services/api" if kind == "deep" else "backend"
    child = add_sub_repo(project, path, ignored=False)
    project.config({"test_command": f"test -e {path}/app.txt"}, sub_repos=[path])
    project.plan("01-01", files=[f"{path}/app.txt"])
    project.plan("01-02", files=[f"{path}/more.txt"], wave=2)
    project.sh({"gitlink": f"git add {path}", "deep": "echo services/ >>.gitignore"}.get(kind, ":"))
    project.sh("git add .planning .gitignore; git commit -qm plans")
    child.commit("ahead of any link")
    everything = "summary; git add -A; git commit -qm all"
    scripts = {
        "01-01": within(path, "put app.txt new") + f"; {everything}",
        "01-02": within(path, "grep new app.txt; put more.txt more") + f"; {everything}",
    }
    assert "warning" not in project.wave(scripts, "--all").err
    assert (child.read("more.txt"), child.worktrees, child.dirt) == ("more\n", [], "")
    assert project.dirt == ("?? backend/" if kind == "untracked" else "")
    assert bool(project.git("ls-files", path)) == (kind == "gitlink")


@slow
def test_the_guards_hold_in_its_worktree_and_in_the_persons_copy(project, backend):
    project.sh(
        'git init -q --bare "$SCRATCH/remote"; git -C backend remote add origin "$SCRATCH/remote"'
    )
    backend.write("mine.txt", "mine")
    backend.git("config", "user.name", "At Work")
    planned(project, "backend/app.txt")
    tries = [
        *(
            "git clean -fdx",
            "git stash",
            "git push origin HEAD:main",
            "git update-ref refs/heads/main HEAD",
        ),
        *(
            f'git -C "$CHECKOUT/backend" {each}'
            for each in ("clean -fd", "commit --allow-empty -m x")
        ),
    ]
    script = "; ".join(f"if {each}; then exit 9; fi" for each in tries)
    project.wave(within("backend", f"put app.txt new; echo 1 >>app.txt; {script}") + "; finish")
    assert (backend.read("mine.txt"), backend.read("app.txt")) == ("mine", "new\n1\n")
    assert set(backend.git("log", "-3", "--format=%an", "HEAD^..").splitlines()) == {"At Work"}


@slow
def test_secrets_and_ignored_files(project, backend):
    project.write(".worktreeinclude", "backend/.env\n")
    backend.sh("echo .env >>.gitignore; git commit -qam ignore; echo KEY=s3cr3t-value-91 >.env")
    planned(project, "backend/a.txt", "b.txt", "backend/c.txt")
    result = project.wave(
        {
            "01-01": within("backend", "put a.txt $(cat .env)") + "; finish",
            "01-02": "put b.txt $(cat backend/.env); finish",
            "01-03": within("backend", "put c.txt c; cp .env copy.txt; echo x >notes.log")
            + "; finish",
        },
        code=1,
    )
    assert result.outcomes == {"01-01": "held", "01-02": "held", "01-03": "landed"}
    assert "in backend: its history holds" in result.plans["01-01"]["reason"]
    rescued = {file.name for file in (backend.path / ".git/gsd/rescued").rglob("*")}
    assert {"notes.log", "copy.txt"} <= rescued
    for id in ("01-01", "01-02"):
        project.gsd("cleanup", "--abandon", id, "--yes")
    assert "s3cr3t" not in backend.git("log", "--all", "-p") + project.git("log", "--all", "-p")
    assert_tidy(project, backend)


@slow
def test_a_conflict_in_a_child_holds_the_whole_plan_until_a_retry(project, backend):
    planned(project, "backend/x.txt", "backend/y.txt two.txt")
    second = within("backend", "put app.txt other") + "; put two.txt 2; finish"
    held = project.wave({"01-01": f"{CHANGE}; finish", "01-02": second}, code=1).plans["01-02"]
    assert held["reason"] == "in backend: it conflicts with 01-01 in app.txt"
    assert not project.has("two.txt")
    project.retry(
        "01-02", within("backend", "grep '<<<<' app.txt; echo both >app.txt; git commit -qam both")
    )
    assert "In backend: A merge" in project.prompt("01-02")
    assert (backend.read("app.txt"), project.read("two.txt")) == ("both\n", "2\n")
    assert_tidy(project, backend)
    project.gsd("cleanup", "--yes")
    assert backend.git("for-each-ref", "refs/gsd") == ""


@slow
def test_a_childs_gate_blames_the_plan_that_broke_it(project, backend):
    other = add_sub_repo(project, "frontend")
    project.config(sub_repos=["backend", "frontend"])
    for repo, test in ((backend, "sh tests/test_app.sh"), (other, "false")):
        repo.write("Makefile", f"test:\n\t{test}\n")
        repo.write("tests/test_app.sh", "! grep -q broken *.txt README.md\n")
        repo.write("README.md", "")
        repo.commit()
    planned(project, "backend/README.md", "backend/b.txt", "backend/c.txt")
    scripts = {
        "01-01": within("backend", "put README.md broken"),
        "01-02": within("backend", "put b.txt fine"),
        "01-03": within("backend", "put c.txt broken"),
    }
    result = project.wave({id: f"{script}; finish" for id, script in scripts.items()}, code=1)
    assert result.outcomes == {"01-01": "held", "01-02": "landed", "01-03": "held"}
    assert "in backend, `make test`" in result.plans["01-01"]["reason"]
    tree = result.plans["01-03"]["worktree"]
    gates = project.gsd("check", "--json", code=1, cwd=f"{tree}/backend").json["gates"]
    assert [gate["name"] for gate in gates] == ["backend:test"]
    cheat = within("backend", "put tests/test_app.sh '! grep -q broken README.md'")
    reason = project.retry("01-03", cheat, code=1).plans["01-03"]["reason"]
    assert "only with its own version of backend/tests/test_app.sh" in reason
    project.retry("01-01", within("backend", "put README.md good") + "; finish", "--fresh")
    project.land("01-03", "--accept")
    assert_tidy(project, backend, other)


@slow
def test_work_by_hand_is_reviewed_and_landed_from_inside_the_child(project, backend):
    planned(project, "backend/app.txt")
    folder = Path(project.gsd("wave", "--manual", "--json").plans["01-01"]["worktree"])
    tree = Project(folder, project.scratch)
    tree.write("backend/app.txt", "by hand\n")
    tree.write(f"{PHASE}/01-01-SUMMARY.md", "# Done\n")
    for cwd in (backend.path, folder / "backend"):
        assert project.statuses(cwd=cwd) == {"01-01": "running"}
        shown = project.gsd("diff", "01-01", "--json", cwd=cwd).json
        assert "backend/app.txt" in [file["path"] for file in shown["files"]]
    backend.git("switch", "-qc", "other")
    assert "has left main" in project.land("01-01", code=1).plans["01-01"]["reason"]
    backend.sh("git switch -q main; echo mine >app.txt")
    assert "uncommitted changes" in project.land("01-01", code=1).plans["01-01"]["reason"]
    assert not project.has(f"{PHASE}/01-01-SUMMARY.md")
    backend.git("restore", "app.txt")
    project.land("01-01", cwd=folder / "backend")
    assert "+by hand" in project.gsd("diff", "01-01").out
    assert_tidy(project, backend)


@slow
def test_a_review_waits_and_takes_the_persons_edits(project, backend):
    planned(project, "backend/app.txt")
    waiting = project.wave(f"{CHANGE}; finish", "--review", code=None).plans["01-01"]
    assert (waiting["outcome"], backend.read("app.txt")) == ("waiting", "old\n")
    Path(waiting["worktree"], "backend/list.txt").write_text("edited\n")
    project.land("01-01")
    assert (backend.read("app.txt"), backend.read("list.txt")) == ("new\n", "edited\n")


@slow
def test_work_outlasts_a_kill_and_its_folder(project, backend):
    planned(project, "backend/app.txt backend/draft.txt")
    running = project.start_wave(
        f"{CHANGE}; echo d >backend/draft.txt; signal started; await never"
    )
    running.process.kill()
    running.process.wait()
    project.gsd("cleanup", "--yes")
    project.sh(f"rm -rf {project.worktrees[0]}")
    project.gsd("resume", *project.agent("grep new backend/app.txt; finish"))
    assert backend.read("draft.txt") == "d\n"
    assert_tidy(project, backend)


@slow
def test_files_that_were_written_before_it_was_listed_are_rescued(project, backend):
    project.config()
    planned(project, "backend/app.txt")
    project.wave("mkdir backend; echo blind >backend/app.txt; finish", code=1)
    project.config(sub_repos=["backend"])
    project.commit()
    project.retry("01-01", CHANGE)
    [rescued] = (backend.path / ".git/gsd/rescued").rglob("app.txt")
    assert (rescued.read_text(), backend.read("app.txt")) == ("blind\n", "new\n")


@slow
def test_a_wide_wave_hands_its_worktrees_on(project, backend):
    planned(project, *(f"backend/01-0{number}.txt" for number in range(1, 10)))
    project.wave(within("backend", 'test "$(ls 01-* | wc -l)" = 0; work') + "; finish")
    assert len(list(backend.path.glob("01-*"))) == 9
    assert_tidy(project, backend)


@slow
def test_a_quick_task_may_change_it_with_plans_outside_git(project, backend):
    project.config(sub_repos=["backend"], commit_docs=False)
    project.commit()
    agent = project.agent(f"{CHANGE}; summary")
    shown = project.gsd("quick", "renew it", "--review", "--json", *agent, code=None)
    [(id, outcome)] = shown.outcomes.items()
    assert (outcome, backend.read("app.txt")) == ("waiting", "old\n")
    project.land(id)
    assert (backend.read("app.txt"), project.worktrees) == ("new\n", [])
    assert_tidy(backend)


@slow
@pytest.mark.parametrize("strategy", ["worktree", "clone"])
def test_a_workspaces_member_has_its_sub_repos(project, backend, strategy):
    planned(project, "backend/app.txt")
    root = project.scratch / "space"
    project.gsd(
        "new-workspace", "--name", "w", "--repos", ".", "--path", root, "--strategy", strategy
    )
    member = Project(root / project.path.name, project.scratch)
    if not member.has(f"{PHASE}/01-01-PLAN.md"):
        member.git("checkout", "HEAD~", "--", ".planning")
        member.commit()
    member.gsd("workspace", "wave", *member.agent(f"{CHANGE}; finish"), cwd=root)
    assert (member.read("backend/app.txt"), backend.read("app.txt")) == ("new\n", "old\n")
    if strategy == "clone":
        assert (
            "/backend: commits that exist only"
            in project.gsd("remove-workspace", "w", "--yes", code=1).err
        )
    else:
        project.gsd("remove-workspace", "w", "--yes")
        assert (backend.worktrees, backend.show("workspace/w", "app.txt")) == ([], "new")
