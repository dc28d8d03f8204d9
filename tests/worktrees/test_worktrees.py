"""Worktrees are ready to run, and nothing in them is lost."""

import shutil
from pathlib import Path

import pytest
from harness import PHASE, STATE


def rescued(project):
    files = (project.path / ".git/gsd/rescued").glob("*/**/*")
    return {file.name: file.read_text() for file in files if file.is_file()}


def test_a_forgotten_summary_and_declared_edits_are_committed_and_the_rest_is_saved(project):
    project.plan("01-01", files=["01-01.txt", "shared.txt", "src/*.py"])
    project.commit()
    script = "echo new >01-01.txt; rm shared.txt; mkdir src; touch src/a.py; echo x >notes.txt"

    result = project.wave(f"{script}; summary")

    assert project.read("01-01.txt") == "new\n" and project.has("src/a.py")
    assert not project.has("notes.txt") and not project.has("shared.txt")
    ref = result.plans["01-01"]["ref"]
    assert f"left uncommitted, and kept in {ref}: notes.txt" in result.notes("01-01")
    assert project.show(ref, "notes.txt") == "x"


def test_the_projects_hook_can_veto_a_forgotten_edit(project):
    project.plans("01-01")
    project.hook("pre-commit", "echo found a password; exit 1")
    held = project.wave("echo password >01-01.txt; summary", code=1).plans["01-01"]
    assert held["evidence"] == "found a password"


def test_commits_that_were_reset_away_or_left_detached_stay_reachable(project):
    project.plans("01-01")
    note = 'git rev-parse HEAD >>"$SCRATCH/lost"'
    script = f"""put a.txt a; {note}; git reset -q --hard HEAD~
        git checkout -q --detach; put b.txt b; {note}; git checkout -q -; work; finish"""
    ref = project.wave(script).plans["01-01"]["ref"]
    assert set(project.noted("lost").split()) <= set(project.git("rev-list", ref).split())


def test_an_edit_hidden_from_git_is_saved_and_does_not_reach_the_next_plan(project):
    project.plan("01-02", wave=2)
    project.plans("01-01")
    hide = """git update-index --assume-unchanged shared.txt
        git update-index --skip-worktree .gitignore; echo hidden | tee -a shared.txt .gitignore"""
    scripts = {"01-01": f"{hide}; work; finish"}
    scripts["01-02"] = "! grep hidden shared.txt .gitignore || exit 1; work; finish"
    ref = project.wave(scripts, "--all").plans["01-01"]["ref"]
    assert project.show(ref, "shared.txt").endswith("hidden")
    assert project.show(ref, ".gitignore").endswith("hidden")


def test_new_ignored_files_are_moved_to_safety_and_never_enter_git(project):
    project.write(".gitignore", "*.secret\nnode_modules/\ndata/\n")
    project.config({"setup_command": "mkdir -p data node_modules; echo seed >data/seed"})
    project.plans("01-01")
    install = "touch node_modules/.package-lock.json"
    script = f"echo only copy >key.secret; echo rows >data/db; {install}; work; finish"

    result = project.wave(script)

    assert rescued(project) == {"key.secret": "only copy\n", "db": "rows\n"}
    assert "data/db, key.secret" in result.notes("01-01")
    assert "key.secret" not in project.git("rev-list", "--all", "--objects")


def test_a_nested_repository_keeps_its_worktree(project):
    project.plans("01-01")
    nested = "git init -q lab; git -C lab commit -q --allow-empty -m experiment"
    kept = project.wave(f"work; finish; {nested}").plans["01-01"]["worktree"]
    assert project.git("log", "--format=%s", cwd=f"{kept}/lab") == "experiment"


def test_included_files_are_copied_before_setup_and_never_committed(project):
    project.write(".worktreeinclude", "*.secret\r\nlocal.cfg\r\n")
    project.check("grep -q token env.secret", setup_command="cp env.secret ready.secret")
    project.plans("01-01")
    project.write("env.secret", "token\n")
    project.write("local.cfg", "untracked\n")

    project.wave("test -f ready.secret; test -f local.cfg; touch 01-01.txt; commit .; finish")

    objects = project.git("rev-list", "--all", "--objects")
    assert "env.secret" not in objects and "local.cfg" not in objects
    assert rescued(project) == {}


def test_a_plan_that_commits_a_copied_secret_is_held_even_if_it_removes_it_again(project):
    project.write(".worktreeinclude", "env.secret\n")
    project.plans("01-01")
    project.write("env.secret", "token\n")
    leak = "git add -f env.secret; git commit -qm add; git rm -q env.secret; git commit -qm remove"
    held = project.wave(f"{leak}; work; finish", code=1).plans["01-01"]
    assert held["reason"] == "it committed files that must stay out of git: env.secret"


def test_a_setup_failure_is_reported_as_one_and_no_agent_is_paid(project):
    project.config({"setup_command": 'test -f "$SCRATCH/online" || { echo no network; exit 7; }'})
    project.plans("01-01")
    held = project.wave(code=1).plans["01-01"]
    assert held["reason"].startswith("setup (") and held["reason"].endswith("exited with 7")
    assert (held["evidence"], project.ran) == ("no network", [])
    project.signal("online")
    project.retry("01-01")


def test_a_reused_worktree_is_warm_and_holds_nothing_of_the_last_plan(project):
    project.write(".gitignore", "*.secret\nnode_modules/\n")
    project.plan("01-02", wave=2)
    project.plans("01-01")
    litter = "mkdir -p node_modules/.bin; touch node_modules/x junk a.secret; echo x >shared.txt"
    inspect = 'test -f node_modules/x; test ! -e a.secret; test -z "$(git status -s)"'
    scripts = {"01-01": f"{litter}; work; finish", "01-02": f"{inspect}; work; finish"}
    assert project.show(project.wave(scripts, "--all").plans["01-01"]["ref"], "shared.txt") == "x"


def test_worktrees_are_kept_when_cleanup_is_off(project):
    project.config({"cleanup_worktrees": False})
    project.plan("01-02", wave=2)
    project.plans("01-01")
    result = project.wave(None, "--all")
    kept = [result.plans[id]["worktree"] for id in ("01-01", "01-02")]
    assert sorted(project.worktrees) == sorted(set(kept)) and len(set(kept)) == 2
    assert project.gsd("path", "01-01").out == kept[0] + "\n"


def test_removing_a_worktree_follows_no_link(project):
    project.write(".gitignore", "node_modules\n")
    project.config({"setup_command": 'ln -s "$CHECKOUT/node_modules" node_modules'})
    project.plans("01-01")
    project.write("node_modules/mine.js", "mine")
    project.wave()
    assert project.read("node_modules/mine.js") == "mine"


def test_a_held_plan_whose_worktree_was_deleted_goes_on_from_its_snapshot(project):
    project.plans("01-01")
    held = project.wave("work; echo draft >notes.txt; exit 1", code=1).plans["01-01"]
    shutil.rmtree(held["worktree"])
    project.retry("01-01", "test -f 01-01.txt; commit notes.txt; finish")
    assert (project.read("notes.txt"), project.worktrees) == ("draft\n", [])


def test_worktrees_inside_the_checkout_do_not_dirty_it(project):
    project.config({"worktree_dir": ".planning/worktrees"})
    project.plans("01-01", "01-02")
    held = project.wave({"01-01": "exit 1"}, code=1).plans["01-01"]
    assert Path(held["worktree"]).is_relative_to(project.path / ".planning/worktrees")
    assert project.dirt == ""
    project.retry("01-01")


def keep_docs_out_of_git(project, how, **workflow):
    project.git("rm", "-rq", "--cached", ".planning")
    if how == "ignored":
        project.write(".gitignore", ".planning/\n")
        project.git("add", ".gitignore")
    project.git("commit", "-qm", "untrack the docs")
    project.config(workflow, commit_docs=how != "commit_docs")
    project.plan("01-01")
    project.plan("01-02", depends_on=["01-01"])
    if how == "symlink":
        project.sh('mv .planning "$SCRATCH/docs"; ln -s "$SCRATCH/docs" .planning')


@pytest.mark.parametrize("use_worktrees", [True, False])
@pytest.mark.parametrize("how", ["ignored", "commit_docs", "symlink"])
def test_docs_that_stay_out_of_git_go_in_and_come_back(project, how, use_worktrees):
    keep_docs_out_of_git(project, how, use_worktrees=use_worktrees)
    script = """test -f "$GSD_PLAN"; echo mine >.planning/STATE.md
        touch $GSD_PLAN_ID.txt; commit .; summary"""
    scripts = {"01-01": script, "01-02": f"test -f {PHASE}/01-01-SUMMARY.md; {script}"}

    project.wave(scripts, "--all")

    assert project.statuses() == {"01-01": "done", "01-02": "done"}
    assert "ready for verification\n\n## Notes" in project.read(".planning/STATE.md")
    assert ".planning" not in project.git("ls-tree", "-r", "main")
    assert "01-01-PLAN" not in project.git("rev-list", "--all", "--objects")
    assert set(rescued(project).values()) == {"mine\n"}


@pytest.mark.parametrize("use_worktrees", [True, False])
@pytest.mark.slow_after_first
def test_a_held_plans_uncommitted_summary_does_not_mark_it_done(project, use_worktrees):
    workflow = {"use_worktrees": use_worktrees, "test_command": "test ! -f bad"}
    keep_docs_out_of_git(project, "ignored", **workflow)
    project.wave("work; put bad x; summary kept", code=1)
    assert project.statuses()["01-01"] == "held"
    assert project.read(".planning/STATE.md") == STATE
    project.retry("01-01", "git rm -q bad; git commit -qm fix")
    assert project.read(f"{PHASE}/01-01-SUMMARY.md") == "kept\n"


def test_an_ignored_state_file_is_patched_in_place_beside_committed_ones(project):
    project.sh("git rm -q --cached .planning/STATE.md; echo STATE.md >.gitignore")
    project.plans("01-01")
    project.wave()
    assert "ready for verification" in project.read(".planning/STATE.md")
    assert project.git("show", "--name-only", "--format=") == ".planning/ROADMAP.md"


def test_a_listed_file_that_git_ignores_holds_the_plan_and_is_never_lost(project):
    project.write(".gitignore", "build/\n.env\n")
    project.plan("01-01", files=["01-01.txt", "build/steps.py", ".env"])
    project.commit()
    script = "mkdir -p build src/build; echo a >build/steps.py; echo b >src/build/more.py"
    held = project.wave(f"{script}; echo c >.env; work; finish", code=1).plans["01-01"]
    assert held["reason"] == "git ignores files that it wrote for the plan: build/steps.py"
    project.land("--accept")
    assert rescued(project) == {"steps.py": "a\n", "more.py": "b\n", ".env": "c\n"}


@pytest.mark.parametrize("use_worktrees", [True, False])
def test_a_summary_written_in_the_checkout_does_not_stand_in_for_the_work(project, use_worktrees):
    keep_docs_out_of_git(project, "ignored", use_worktrees=use_worktrees)
    project.wave("work", code=1)
    project.write(f"{PHASE}/01-01-SUMMARY.md", "by hand")
    assert project.statuses() == {"01-01": "held", "01-02": "waiting"}
    assert project.land("01-01").outcomes == {"01-01": "landed"}
    assert project.has("01-01.txt")


def test_a_listed_planning_file_is_delivered_when_docs_stay_out_of_git(project):
    keep_docs_out_of_git(project, "ignored")
    project.plan("01-01", files=[".planning/codebase/MAP.md"])
    project.wave("mkdir .planning/codebase; echo map >.planning/codebase/MAP.md; summary")
    assert (project.read(".planning/codebase/MAP.md"), rescued(project)) == ("map\n", {})


@pytest.mark.parametrize("how", ["mv", "cp -a"])
def test_a_held_plan_goes_on_in_a_repository_that_was_moved_or_copied(project, how):
    project.plans("01-01")
    project.wave("work; echo draft >notes.txt; exit 1", code=1)
    project.sh(f'{how} "$CHECKOUT" "$SCRATCH/new"; mkdir -p "$CHECKOUT"', cwd=project.scratch)
    project.retry("01-01", "commit notes.txt; finish", cwd=project.scratch / "new")
    assert (project.scratch / "new/notes.txt").read_text() == "draft\n"


@pytest.mark.parametrize("commit_docs", [True, False])
@pytest.mark.slow_after_first
def test_a_wide_wave_hands_on_only_worktrees_that_hold_nothing(project, commit_docs):
    ids = [f"01-{n:02}" for n in range(1, 10)]
    project.config(commit_docs=commit_docs)
    project.plans(*ids)
    end = 'echo "$PWD" >>"$SCRATCH/trees"; finish'
    scripts = {
        "01-01": f"put shared.txt first; work; {end}",
        "01-02": f"put shared.txt second; work; {end}",
        "01-03": f"echo mine >key.secret; work; {end}",
        "01-04": f"echo draft >notes.txt; work; {end}",
        "*": f"test ! -e 01-01.txt; test ! -e {PHASE}/01-01-SUMMARY.md; work; {end}",
    }

    result = project.wave(scripts, "--jobs", "1", code=1)

    assert len(set(project.noted("trees").split())) == 3
    assert result.outcomes == {**dict.fromkeys(ids, "landed"), "01-02": "held"}
    assert "key.secret" in result.notes("01-03") and "notes.txt" in result.notes("01-04")
    assert result.plans["01-02"]["next"][1][0] == "git gsd retry 01-02 --manual"
    tree = project.gsd("retry", "01-02", "--manual", "--json").plans["01-02"]["worktree"]
    project.sh("echo both >shared.txt; git add shared.txt; git commit -qm merge", cwd=tree)
    assert project.land().outcomes == {"01-02": "landed"} and not project.worktrees
