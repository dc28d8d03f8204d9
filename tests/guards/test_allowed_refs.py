"""An agent may move its own branch and its worktree's own refs, and fetch. Nothing else."""

import pytest
from harness import PHASE

DRAFT = """git switch -qc draft; echo idea >draft.txt; git add draft.txt; git commit -qm idea
git switch -q main"""
REMOTE = (
    'git clone -q --bare . "$SCRATCH/origin"; git remote add origin "$SCRATCH/origin"; git fetch -q'
)
# As Gemini CLI's shell does.
BLANK = "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0="
MOVES = [
    "branch -D draft",
    "branch -f draft HEAD",
    "branch scratch",
    "branch -m draft renamed",
    "branch -M draft",
    "branch -rd origin/main",
    "tag v2",
    "tag -d v1",
    "tag -f v1 HEAD",
    "tag -m fetch v3",
    "notes add -m note",
    "replace HEAD HEAD~",
    "update-ref refs/remotes/origin/main HEAD",
    "update-ref main-worktree/HEAD HEAD",
    "fetch . +HEAD:draft",
    "fetch . +HEAD:refs/tags/v1",
    "switch -c mine",
    "checkout -b mine draft",
    "checkout -B draft",
    "worktree add ../beside",
]


def refused(*commands):
    """For an agent's script. What git says goes to `said`."""
    return "".join(f'{each} 2>>"$SCRATCH/said" && exit 1\n' for each in commands)


def their_refs(project):
    return project.git(
        "for-each-ref", "refs/heads/draft", "refs/tags", "refs/remotes", "refs/notes"
    )


def test_no_other_ref_can_be_moved_and_the_files_stay_as_they_were(project, prepare):
    project.sh(f"{DRAFT}; git tag -m one v1; {REMOTE}")
    tree = prepare()
    tree.sh("git commit -q --allow-empty -m work; echo edit >shared.txt")

    def state():
        return project.git("for-each-ref"), tree.git("status", "--porcelain", "-b")

    before = state()
    for command in MOVES:
        result = tree.sh(f"git {command}", code=None)
        assert result.code and "a plan may not move" in result.err, command
        assert state() == before, command
    for command in ("switch draft", "checkout draft", "checkout --orphan empty"):
        assert "may not switch to" in tree.sh(f"git {command}", code=1).err
        assert state() == before, command


def test_its_own_refs_can_be_moved_and_it_can_fetch(project, prepare):
    project.sh(f"{DRAFT}; {REMOTE}")
    tree = prepare()
    origin = 'git -C "$SCRATCH/origin"'
    project.sh(
        f"{origin} branch news draft; {origin} tag -m new v9 draft; {origin} branch -qD draft"
    )
    tree.sh(
        """for n in 1 2 3; do echo $n >$n; git add $n; git commit -qm $n; done
        git bisect start HEAD HEAD~3; git bisect run test ! -e 2; git bisect reset
        GIT_SEQUENCE_EDITOR=true git rebase -qi --rebase-merges --force-rebase HEAD~2
        git checkout -q HEAD~; git checkout -q -; git checkout -q draft -- draft.txt
        git reset -q --hard HEAD~; git remote prune origin; git fetch -q --prune
        git pull -q --rebase origin main
        git worktree add -q --detach "$SCRATCH/look" main; git worktree remove "$SCRATCH/look"
        git pack-refs --all; git push -q origin HEAD"""
    )
    remotes = project.git("branch", "-r", "--format=%(refname:short)").split()
    assert {"origin/news", f"origin/{tree.git('branch', '--show-current')}"} <= set(remotes)
    assert "origin/draft" not in remotes and project.git("tag") == "v9"
    assert "may not push to refs/heads/main" in tree.sh("git push origin HEAD:main", code=1).err


def test_the_projects_own_hooks_may_write_refs(project, prepare):
    project.hook("post-commit", "git notes add -m seen")
    tree = prepare()
    tree.git("commit", "--allow-empty", "-m", "work")
    assert tree.git("notes", "show") == "seen"


@pytest.mark.parametrize("shell", ["true", BLANK])
@pytest.mark.slow_after_first
def test_an_agent_is_guarded_wherever_it_goes_in_the_repository(project, shell):
    project.config(project_code="PAY")
    project.plans("01-01")
    project.sh(f"{DRAFT}; git tag v1; {REMOTE}; echo mine | tee shared.txt notes.txt")
    project.hook("pre-commit", "test ! -e forbidden")
    there = 'git -C "$CHECKOUT"'
    tries = refused(
        "git branch -D draft",
        "git switch draft",
        "git push origin HEAD:main",
        "git push --no-verify origin HEAD",
        'git -c core.hooksPath=/dev/null push "$SCRATCH/origin" HEAD:x',
        f"{there} push origin draft:main",
        f"{there} commit -qam theirs",
        f'{there} merge "$(git branch --show-current)"',
        f"{there} switch draft",
        f"{there} checkout --detach draft",
        f"{there} tag -d v1",
        f"{there} stash",
        f"{there} clean -fd",
    )
    own_tests = """git init -q "$SCRATCH/a"; git init -q --bare "$SCRATCH/b"
        (cd "$SCRATCH/a"; git commit -qm x --allow-empty; git tag t
        git push -q ../b t; git clean -f)"""
    veto = f"touch forbidden; {refused('git commit --allow-empty -m x')} rm forbidden"
    before = their_refs(project), project.git("ls-remote", "origin")

    result = project.wave(f"{shell}; work; {tries} {own_tests}; {there} status; {veto}; finish")

    assert (their_refs(project), project.git("ls-remote", "origin")) == before
    assert project.noted("said").count("refuses git push") == 4 and "warning" not in result.err
    assert project.git("status", "-sb") == "## main\n M shared.txt\n?? notes.txt"
    assert "GSD-Project: PAY" in project.git("log", "-1", "main~^2~")


def test_a_wave_that_is_started_from_such_a_shell_has_its_hooks(project):
    project.plans("01-01", "01-02")
    project.hook("pre-commit", 'touch "$SCRATCH/linted"')
    env = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": ""}
    project.gsd("dispatch", "01-01", *project.agent(), env=env)
    assert (project.scratch / "linted").exists()
    assert "turns git's hooks off" in project.gsd("wave", "--manual", env=env, code=1).out


def test_what_the_check_runs_cannot_push(project):
    project.check("git push origin HEAD:refs/heads/leak; true")
    project.plans("01-01")
    project.sh(REMOTE)
    project.wave()
    assert "leak" not in project.git("ls-remote", "origin")


def test_another_branchs_commits_do_not_land_unasked(project):
    project.plans("01-01", "01-02", "01-03", "01-04")
    project.sh(DRAFT)
    project.hook("post-commit", "test $GSD_PLAN_ID != 01-04 || git branch -f backup HEAD")
    scripts = {
        "01-01": "work; git merge -q --no-edit draft; finish",
        "01-02": "git checkout -q --detach draft; work; finish",
        "01-03": "unhooked switch -q draft; summary",
    }
    result = project.wave(scripts, code=1)

    reasons = {id: plan["reason"] for id, plan in result.plans.items()}
    assert reasons["01-01"] == reasons["01-02"] == "it would also land commits of: draft"
    assert "its worktree is on draft" in reasons["01-03"]
    assert result.outcomes["01-04"] == "landed" and not project.has("draft.txt")
    assert project.land("01-01", "--accept").outcomes == {"01-01": "landed"}


def test_in_serial_mode_the_person_keeps_their_own_refs(project):
    project.config({"use_worktrees": False})
    project.plans("01-01")
    wave = project.start_wave(f"{refused('git tag agents')} signal started; await go; work; finish")
    project.sh("git tag mine")
    project.signal("go")
    wave.result(0)
    assert project.git("tag") == "mine"


def test_a_summary_that_an_agent_commits_in_the_checkout_finishes_nothing(project):
    project.plan("01-02", depends_on=["01-01"])
    project.plans("01-01")
    stray = (
        f'cd "$CHECKOUT"; echo Done >{PHASE}/01-01-SUMMARY.md; git add -A; unhooked commit -qm x'
    )

    result = project.wave(stray, "--all", code=1)

    assert result.outcomes == {"01-01": "held", "01-02": "waiting"}
    assert "main gained 1 commit" in result.err
    project.wave(code=1)
    assert project.statuses() == {"01-01": "held", "01-02": "waiting"}
    assert project.retry("01-01").outcomes == {"01-01": "landed"}
    assert project.read(f"{PHASE}/01-01-SUMMARY.md") == "# Done\n"
    assert project.statuses() == {"01-01": "done", "01-02": "pending"}


def test_a_branch_that_was_renamed_past_the_hooks_gets_its_name_back(project):
    project.plans("01-01")
    assert project.wave("work; finish; unhooked branch -m feature").outcomes == {"01-01": "landed"}
    assert project.git("branch", "--format=%(refname:short)") == "main"
