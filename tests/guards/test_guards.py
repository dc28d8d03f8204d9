"""What git refuses in a plan's worktree, with nothing installed."""

import shutil
from pathlib import Path

import pytest
from harness import PHASE, STATE, write_script

CLEANS = [
    "git clean -fdx",
    "git -C . clean -ffd",
    "git -c clean.requireForce=false clean -d",
    "git -c alias.tidy='clean -fd' tidy",
    "git -c alias.tidy='!git clean -fd' tidy",
    'env -i "$(command -v git)" clean -f',
    "mkdir -p deep && cd deep && git clean -f :/",
    "git -c core.hooksPath=/dev/null clean -fd",
]


def test_git_clean_is_refused_in_any_spelling(plan_tree):
    plan_tree.write("draft.txt", "only copy")
    for command in CLEANS:
        refusal = plan_tree.sh(command, code=128).err
        assert "deletes untracked work for good" in refusal and "by name, with rm" in refusal
    assert plan_tree.read("draft.txt") == "only copy"


def test_the_checkout_and_the_users_worktrees_can_still_be_cleaned(project, plan_tree):
    lookalike = project.scratch / (plan_tree.path.name + "-mine")
    project.git("worktree", "add", "-q", lookalike)
    for folder in (project.path, lookalike):
        project.sh("touch junk; git clean -fq; test ! -e junk", cwd=folder)
        assert project.git("config", "core.hooksPath", cwd=folder, code=1) == ""


def test_guards_hold_in_a_repository_whose_path_has_awkward_characters(project):
    folder = project.scratch / "my [1] 'r*é\"po $x"
    project.plans("01-01")
    shutil.copytree(project.path, folder)
    tries = "git clean -n && exit 1; echo x >.planning/STATE.md; git commit -qam x && exit 1"
    project.wave(f"{tries}; git restore .; work; finish", cwd=folder)
    assert "GSD-Plan: 01-01" in project.git("log", "-1", "main~^2", cwd=folder)


def test_a_person_can_guard_any_worktree(project):
    project.write("draft.txt", "x")
    assert "is refused" in project.gsd("guard", "on").out
    assert "git gsd guard off" in project.sh("git clean -f", code=128).err
    project.git("worktree", "add", "-q", project.scratch / "other")
    project.sh("git clean -f", cwd=project.scratch / "other")
    project.gsd("guard", "off")
    assert project.gsd("guard", "--json").json["guarded"] is False
    project.sh("git clean -f; test ! -e draft.txt")


@pytest.mark.parametrize("chosen", [False, True])
@pytest.mark.slow_after_first
def test_in_serial_mode_the_checkout_is_guarded_while_the_agent_runs(project, chosen):
    project.config({"use_worktrees": False})
    project.plans("01-01")
    project.write("mine.txt", "x")
    project.gsd("guard", "on" if chosen else "off")
    tries = "git clean -fdx && exit 1; work; git branch -f main && exit 1"
    project.wave(f"{tries}; finish")
    assert project.has("mine.txt")
    project.sh("echo x >>.planning/STATE.md; git commit -qam mine")
    project.sh("git clean -n", code=128 if chosen else 0)


def test_stashing_is_refused_and_the_edits_stay(plan_tree):
    plan_tree.sh("echo edit >shared.txt; touch new.txt")
    for command in ("stash", "stash -u", "stash push -- shared.txt"):
        result = plan_tree.sh(f"git {command}", code=None)
        assert result.code and "the stash is shared" in result.err, command
        assert (plan_tree.read("shared.txt"), plan_tree.has("new.txt")) == ("edit\n", True)
        assert plan_tree.git("stash", "list") == ""


@pytest.mark.parametrize("theft", ["stash drop", "stash pop", "stash clear"])
@pytest.mark.slow_after_first
def test_the_users_stashes_survive_a_wave(project, theft):
    project.plans("01-01")
    for name, date in (("older", "2020-01-01T00:00"), ("newer", "2021-01-01T00:00")):
        env = {"GIT_COMMITTER_DATE": date}
        project.sh(f"echo {name} >shared.txt; git stash push -qm {name}", env=env)
    before = project.git("stash", "list", "--format=%H %gs")

    result = project.wave(f"git {theft}; work; finish")

    assert project.git("stash", "list", "--format=%H %gs") == before
    assert "is back: On main: newer" in result.err
    assert project.git("for-each-ref", "refs/gsd/v1/stash") == ""


@pytest.mark.parametrize("packed", [False, True])
def test_the_target_and_other_plans_branches_cannot_be_moved(project, plan_tree, packed):
    other = plan_tree.git("for-each-ref", "--format=%(refname)", "refs/heads/gsd-plan/01-02*")
    plan_tree.sh("git commit -q --allow-empty -m work")
    if packed:
        plan_tree.git("pack-refs", "--all")
    before = project.git("for-each-ref")
    for ref in ("refs/heads/main", other):
        for command in (
            f"update-ref {ref} HEAD",
            f"update-ref -d {ref}",
            f"update-ref -d {ref} {project.tip}",
            f"fetch --update-head-ok . HEAD:{ref}",
        ):
            result = plan_tree.sh(f"git {command}", code=None)
            assert result.code and f"a plan may not move {ref}" in result.err, command
    assert project.git("for-each-ref") == before


def test_everyday_git_still_works(project, plan_tree):
    project.sh("echo mine >shared.txt; git stash -q; git clone -q --bare . $SCRATCH/origin")
    project.sh("git remote add origin $SCRATCH/origin; echo x >>.planning/STATE.md")
    project.commit("state moves on")
    plan_tree.sh(
        "echo a >a; git add a; git commit -qm a; git commit -q --amend -m b; git rebase -q main"
    )
    project.sh("echo y >>.planning/STATE.md; git commit -qam again")
    plan_tree.sh("git merge -q --no-edit main; git fetch -q; git gc -q; git gc -q --prune=now")
    plan_tree.sh("git revert --no-edit HEAD^")
    assert plan_tree.read(".planning/STATE.md").endswith("x\ny\n")
    assert len(project.git("stash", "list").splitlines()) == 1


OWNED_CHANGES = [
    "echo x >>.planning/STATE.md",
    "rm .planning/ROADMAP.md",
    "git mv .planning/STATE.md notes.md",
    "echo '{}' >.planning/config.json",
    f"echo x >>{PHASE}/01-02-PLAN.md",
    f"echo x >>{PHASE}/01-01-PLAN.md",
    f"echo x >{PHASE}/01-02-SUMMARY.md",
    "mkdir -p .planning/workstreams/web; echo x >.planning/workstreams/web/state.md",
    "mkdir .gsd; echo x >.gsd/STATE.md",
    "echo x >WORKSPACE.md",
]


def test_a_commit_that_touches_an_owned_path_is_refused(plan_tree):
    head = plan_tree.git("rev-parse", "HEAD")
    commits = ("commit -m x", "commit --no-verify -m x", "--literal-pathspecs commit --amend -m x")
    for change in OWNED_CHANGES:
        plan_tree.sh(f"git reset -q --hard; {change}; git add -A")
        for commit in commits:
            refusal = plan_tree.sh(f"git {commit}", code=1).err
            assert "only git gsd writes" in refusal, change
    assert plan_tree.git("rev-parse", "HEAD") == head


def test_the_refusal_covers_commit_a_and_says_how_to_go_on(plan_tree):
    plan_tree.sh(f"echo x | tee -a shared.txt .planning/STATE.md {PHASE}/01-01-SUMMARY.md")
    refusal = plan_tree.sh("git commit -am x", code=1).err
    assert "\n.planning/STATE.md\n" in refusal
    plan_tree.sh(
        refusal.partition("with: ")[2].splitlines()[0].replace("PATH", ".planning/STATE.md")
    )
    plan_tree.sh("git add -A; git commit -qm x")
    assert plan_tree.read(".planning/STATE.md") == STATE


def test_an_agent_may_read_but_not_change_state(project, quick_start):
    project.plans("01-01")
    commands = [
        "wave --manual",
        "land",
        "retry 01-01",
        "ticket 1 X-1",
        "guard off",
        "hooks install",
    ]
    tries = "".join(f'git gsd {c} 2>>"$SCRATCH/said" && exit 1\n' for c in commands)
    project.wave(f"{tries} git gsd status; git gsd ticket; git gsd wave --dry-run; work; finish")
    assert project.noted("said").count("may only read") == len(commands)


def recording(name):
    return f'echo "{name} $*" >>"$SCRATCH/calls"; cat >>"$SCRATCH/stdin-{name}"'


@pytest.mark.parametrize("where", ["default", "tracked", "global", "generated"])
def test_the_projects_hooks_run_once_with_their_arguments_stdin_and_veto(project, prepare, where):
    folder = {"default": ".git/hooks", "global": project.scratch / "hooks"}.get(
        where, "tools/hooks"
    )
    for name in ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-rewrite"):
        veto = f'test ! -e "$SCRATCH/veto-{name}"'
        write_script(project.path / folder / name, f"{recording(name)}; {veto}")
    write_script(project.path / folder / "reference-transaction", 'cat >>"$SCRATCH/refs"')
    if where == "generated":
        project.write("tools/hooks/.gitignore", "*")
    if where != "default":
        project.git(
            "config", *(["--global"] if where == "global" else []), "core.hooksPath", folder
        )
    plan_tree = prepare()
    (project.scratch / "calls").unlink()

    plan_tree.git("commit", "--allow-empty", "-m", "one")

    calls = [line.split() for line in project.noted("calls").splitlines()]
    assert [call[0] for call in calls] == [
        "pre-commit",
        "prepare-commit-msg",
        "commit-msg",
        "post-commit",
    ]
    assert calls[1][1].endswith("COMMIT_EDITMSG") and calls[1][2] == "message"
    old = plan_tree.git("rev-parse", "HEAD")
    assert f"{old} refs/heads/gsd-plan/01-01-" in project.noted("refs")
    plan_tree.git("commit", "--allow-empty", "--amend", "-m", "two")
    assert project.noted("stdin-post-rewrite") == f"{old} {plan_tree.git('rev-parse', 'HEAD')}\n"
    for name in ("commit-msg", "prepare-commit-msg", "pre-commit"):
        project.signal(f"veto-{name}")
        plan_tree.git("commit", "--allow-empty", "-m", "three", code=1)
        assert project.noted("calls").splitlines()[-1].split()[0] == name
    assert project.git("config", "core.hooksPath", code=None) == (
        "" if where == "default" else str(folder)
    )


def test_hooks_that_stash_take_turns_and_nobody_gets_anothers_entry(project):
    project.plans("01-01", "01-02", "01-03")
    project.sh("echo mine >shared.txt; git stash -q")
    before = project.git("stash", "list", "--format=%H")
    stashing = (
        "set -e; git stash -q -u -k; sleep 0.3; git reset -q --hard; git stash pop -q --index"
    )
    project.hook("pre-commit", stashing)
    script = """echo $GSD_PLAN_ID | tee shared.txt untracked; work
        test "$(cat shared.txt untracked | sort -u)" = $GSD_PLAN_ID
        git clean -n && exit 1; finish"""

    result = project.wave(script)

    assert project.git("stash", "list", "--format=%H") == before and "is back" not in result.err


def test_edits_that_a_killed_hook_had_hidden_are_kept(project):
    project.plans("01-01")
    project.hook("pre-commit", "git checkout -q -- .; sleep 600")
    held = project.wave("echo unstaged >shared.txt; work", "--timeout", 2, code=1).plans["01-01"]
    commit = held["notes"][0].split()[-1]
    assert project.show(commit, "shared.txt") == "unstaged"
    project.git("merge-base", "--is-ancestor", commit, held["ref"])


def test_a_hook_installer_in_setup_serves_the_worktree_and_leaves_the_shared_hooks_alone(project):
    installer = """test -z "$(git config core.hooksPath)"
        cd "$(git rev-parse --git-common-dir)/hooks"
        printf '#!/bin/sh\\necho "$GSD_PLAN_ID" >>"$SCRATCH/linted"\\n' | tee pre-commit post-commit
        chmod +x pre-commit"""
    project.check("true", setup_command=f"set -e; {installer}")
    project.plans("01-01", "01-02")
    project.hook("post-commit", "true")

    def hooks():
        return {path.name: path.read_bytes() for path in (project.path / ".git/hooks").iterdir()}

    before = hooks()
    project.wave("git stash && git stash list | grep . && exit 1; work; finish")

    assert sorted(project.noted("linted").split()) == ["01-01"] * 2 + ["01-02"] * 2
    assert hooks() == before


def test_a_hooks_path_that_setup_sets_is_followed_and_then_put_back(project):
    write_script(project.path / "tools/pre-commit", 'echo ran >>"$SCRATCH/linted"')
    project.config({"setup_command": "git config core.hooksPath tools"})
    project.plans("01-01")
    project.wave()
    assert project.noted("linted") == "ran\nran\n"
    project.git("config", "core.hooksPath", code=1)


def test_a_guard_that_a_hook_manager_writes_over_comes_back(project, prepare):
    overwrite = """echo '#!/bin/sh' >"$(git rev-parse --git-path hooks)/prepare-commit-msg" """
    project.hook("pre-commit", overwrite)
    plan_tree = prepare()
    plan_tree.sh("echo x >>.planning/STATE.md; git commit -am x", code=1)


def test_hooks_in_a_plans_worktree_start_no_python(project, prepare):
    project.gsd("hooks", "install")
    plan_tree = prepare()
    spy = project.scratch / "spy"
    spy.mkdir()
    (spy / "sitecustomize.py").write_text(f"open({str(spy / 'started')!r}, 'w')")
    plan_tree.git("commit", "--allow-empty", "-m", "work", env={"PYTHONPATH": str(spy)})
    assert not Path(spy, "started").exists()
    project.git("commit", "--allow-empty", "-m", "mine", env={"PYTHONPATH": str(spy)})
    assert Path(spy, "started").exists()


def test_a_plan_that_may_carry_a_popped_stash_is_held(project):
    project.plans("01-01", "01-02")
    project.sh("echo private >shared.txt; git stash -q")
    habit = "echo x >.gitignore; git stash || true; git stash pop; commit shared.txt; work; finish"
    result = project.wave({"01-01": habit}, code=1)
    assert result.outcomes == {"01-01": "held", "01-02": "landed"}
    assert "may have taken a stash" in project.land(code=1).plans["01-01"]["reason"]


@pytest.mark.parametrize(
    "setting",
    [
        "git config extensions.worktreeConfig true; git config --worktree core.hooksPath tools",
        "git gsd guard on; git config -f t core.hooksPath tools; git config include.path ../t",
    ],
)
def test_no_later_setting_turns_the_guards_off(project, prepare, setting):
    write_script(project.path / "tools/pre-commit", 'touch "$SCRATCH/linted"')
    project.sh(setting)
    refusal = prepare().sh("echo x >>.planning/STATE.md; git commit -am x", code=1).err
    assert "only git gsd" in refusal and (project.scratch / "linted").exists()


def test_a_killed_serial_run_does_not_leave_the_person_guarded(project):
    project.config({"use_worktrees": False})
    project.plans("01-01")
    wave = project.start_wave("signal started; await go")
    wave.process.kill()
    wave.result()
    project.signal("go")
    project.sh("git switch -q main; echo x >>.planning/STATE.md; git commit -qam mine")
    assert project.git("log", "-1", "--format=%B") == "mine"
