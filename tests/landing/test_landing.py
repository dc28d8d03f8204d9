"""Merging finished plans, and moving the target."""

import os

import pytest
from harness import PHASE, ROADMAP, STATE, wait_until

PAUSED = "signal started; await go; work; finish"


def test_a_conflict_holds_one_plan_and_a_retry_resolves_it(project):
    project.plans("01-01", "01-02", "01-03")
    scripts = {"01-01": "work; put shared.txt A; finish", "01-03": "work; put shared.txt C; finish"}

    result = project.wave(scripts, code=1)

    assert result.outcomes == {"01-01": "landed", "01-02": "landed", "01-03": "held"}
    assert result.plans["01-03"]["reason"] == "it conflicts with 01-01 in shared.txt"
    assert (project.dirt, project.has(".git/MERGE_HEAD")) == ("", False)
    assert project.show(result.plans["01-03"]["ref"], "shared.txt") == "C"
    assert "- [ ] 01-03" in project.read(".planning/ROADMAP.md")

    unresolved = project.retry("01-03", "true", code=1).plans["01-03"]
    assert unresolved["reason"] == "a merge is unfinished: shared.txt"
    project.retry("01-03", "grep -q '<<<<' shared.txt; test -f 01-02.txt; put shared.txt AC")
    assert "Conflicts: shared.txt" in project.prompt("01-03")
    assert project.read("shared.txt") == "AC\n"
    assert project.worktrees == []


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_plan_that_was_fixed_by_hand_lands(project):
    project.check("! grep -q bad 01-01.txt")
    project.plans("01-01")
    held = project.wave("put 01-01.txt bad; finish", code=1).plans["01-01"]
    assert project.land("01-01", code=1).outcomes == {"01-01": "held"}
    project.sh("echo good >01-01.txt; git commit -qam 'fix: fix it'", cwd=held["worktree"])
    assert project.land("01-01").outcomes == {"01-01": "landed"}
    assert "has already landed" in project.land("01-01", code=2).err


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_declared_deletion_lands_and_an_undeclared_one_is_held(project):
    for name in ("old.txt", "named.txt", "precious.txt"):
        project.write(name, name)
    project.plan("01-01", files=["old.txt"], body="Also remove `named.txt`.")
    project.plans("01-02", "01-03")
    remove = "git rm -q {}; git commit -qm remove; finish"
    scripts = {
        "01-01": remove.format("old.txt named.txt"),
        "01-02": "work; " + remove.format("precious.txt"),
        "01-03": "work; put extra.txt x; finish",
    }

    result = project.wave(scripts, code=1)

    assert result.outcomes == {"01-01": "landed", "01-02": "held", "01-03": "landed"}
    assert result.plans["01-02"]["reason"].endswith("does not mention: precious.txt")
    assert "does not list: extra.txt" in result.notes("01-03")
    assert project.has("precious.txt") and not project.has("old.txt")
    project.land("01-02", "--accept")
    assert not project.has("precious.txt")


def test_moving_a_file_to_a_declared_path_is_no_deletion(project):
    project.plan("01-01", files=["lib/shared.txt"])
    project.commit()
    project.wave("mkdir lib; git mv shared.txt lib/; git commit -qm move; finish")
    assert project.has("lib/shared.txt")


def test_unrelated_work_in_the_checkout_is_left_exactly_as_it_was(project):
    project.write("other.txt", "other\n")
    project.plans("01-01")
    project.git("config", "merge.autoStash", "true")
    project.git("config", "branch.main.mergeOptions", "--squash -s ours")
    project.sh("echo staged >shared.txt; git add shared.txt; echo more >>shared.txt")
    project.sh("echo unstaged >other.txt; echo new >untracked.txt")
    before = project.dirt, project.git("diff"), project.git("diff", "--cached")

    project.wave()

    assert (project.dirt, project.git("diff"), project.git("diff", "--cached")) == before
    assert project.git("stash", "list") == ""
    assert project.has("01-01.txt")


@pytest.mark.parametrize(
    "path, then",
    [
        ("shared.txt", "true"),
        ("shared.txt", "git add shared.txt"),
        ("new.txt", "true"),
        ("new.secret", "true"),
    ],
    ids=["unstaged", "staged", "untracked", "ignored"],
)
def test_overlap_with_the_users_work_pauses_the_landing(project, path, then):
    project.plan("01-01", files=["01-01.txt", "new.secret"])
    project.commit()
    project.sh(f"echo mine >{path}; {then}")
    before = project.tip
    script = f"work; echo theirs >{path}; git add -f {path}; git commit -qm x; finish"

    held = project.wave(script, code=1).plans["01-01"]

    assert path in held["reason"] + held["evidence"]
    assert (project.read(path), project.tip) == ("mine\n", before)
    project.sh(f"git reset -q; rm {path}; git checkout -q .")
    assert project.land().outcomes == {"01-01": "landed"}


def test_a_commit_made_during_the_check_is_kept_and_checked_too(project):
    commit = 'cd "$CHECKOUT"; echo mine >mine.txt; git add mine.txt; git commit -qm mine'
    once = f"if [ -f 01-01.txt ] && [ ! -f mine.txt ]; then {commit}; fi"
    project.check(f'ls >"$SCRATCH/last"; {once}')
    project.plans("01-01")

    result = project.wave()

    assert "main has moved; merging and checking again" in result.err
    assert "mine" in project.subjects("--first-parent")
    assert {"mine.txt", "01-01.txt"} <= set(project.noted("last").split())


def test_a_wave_lands_on_its_target_after_the_user_switches_branch(project):
    project.plan("01-02", wave=2)
    project.plans("01-01")
    wave = project.start_wave({"01-01": PAUSED}, "--all")
    project.sh("git switch -qc elsewhere; git commit -q --allow-empty -m elsewhere")
    project.signal("go")

    assert wave.result(0).outcomes == {"01-01": "landed", "01-02": "landed"}
    assert project.show("main", "01-02.txt") == "made by 01-02"
    assert (project.subjects("-1"), project.dirt) == (["elsewhere"], "")


def test_landing_pauses_while_the_target_is_being_rebased(project):
    project.plans("01-01")
    wave = project.start_wave(PAUSED)
    project.git("rebase", "-i", "HEAD", env={"GIT_SEQUENCE_EDITOR": "echo break >"})
    project.signal("go")
    assert wave.result(1).plans["01-01"]["reason"] == "main is being rebased"
    project.git("rebase", "--continue")
    assert project.gsd("resume", "--json").outcomes == {"01-01": "landed"}


def test_commits_that_the_user_took_off_the_target_do_not_come_back(project):
    project.plans("01-01")
    project.write("mistake.txt", "oops")
    project.commit("mistake")
    wave = project.start_wave(PAUSED)
    project.git("reset", "-q", "--hard", "HEAD~")
    project.signal("go")

    assert "main was rewritten" in wave.result(0).notes("01-01")
    assert project.has("01-01.txt") and "mistake" not in project.subjects()


def test_a_refusing_commit_msg_hook_is_shown_and_nothing_changes(project):
    project.plans("01-01")
    project.hook("commit-msg", 'grep -q "^feat" "$1" || { echo "only feat, please"; exit 1; }')
    project.sh("echo staged >shared.txt; git add shared.txt")
    before = project.tip, project.dirt

    held = project.wave(code=1).plans["01-01"]

    assert "commit-msg hook exited with 1" in held["reason"]
    assert held["evidence"] == "only feat, please"
    assert (project.tip, project.dirt) == before
    project.hook("commit-msg", 'echo "Reviewed: yes" >>"$1"')
    project.land()
    assert project.git("log", "-1", "--format=%(trailers:key=Reviewed)") == "Reviewed: yes"


def test_a_slow_commit_msg_hook_is_named_as_the_cause(project):
    project.config({"test_gate_timeout": 1})
    project.plans("01-01")
    project.hook("commit-msg", 'grep -q "^feat" "$1" || sleep 600')
    assert "commit-msg hook timed out" in project.wave(code=1).plans["01-01"]["reason"]


def test_signing_is_never_dropped(project):
    project.plans("01-01")
    project.sh('git config gpg.format ssh; git config user.signingKey "$SCRATCH/key"')
    project.git("config", "commit.gpgSign", "true")
    unsigned = 'git() { command git -c commit.gpgSign=false "$@"; }; work; finish'

    held = project.wave(unsigned, code=1).plans["01-01"]

    assert "could not make or sign" in held["reason"] and "key" in held["evidence"]
    project.sh('ssh-keygen -q -t ed25519 -N "" -f "$SCRATCH/key"')
    project.land()
    for commit in ("main", "main~"):
        assert "\ngpgsig " in project.git("cat-file", "commit", commit)


def test_git_decides_whether_a_plan_is_complete(project):
    nested = "git init -q sub; git -C sub commit -q --allow-empty -m x"
    reasons = {
        "work": f"it has no summary at {PHASE}/01-01-SUMMARY.md",
        "finish": "it brings only a summary, though the plan lists 01-02.txt",
        r"work; finish '## Task Commits\n1. Work - abc1234'": "do not exist: abc1234",
        r"work; finish '---\nstatus: blocked\n---'": "its summary says that it is blocked",
        r"work; finish '---\nstatus: skipped\n---'": "says that it is skipped",
        "work; finish; exit 1": "the agent exited with 1",
        "work; ln -s /etc/hosts out; commit out; finish": "out is a symlink that leaves",
        "work; ln -s . a; ln -s a/.. b; commit a b; finish": "b is a symlink that leaves",
        "work; finish; git checkout -q --detach HEAD~": "lacks commits",
        f"work; {nested}; commit sub; finish": "sub is a repository whose commits exist only in",
    }
    scripts = {f"01-{n:02}": script for n, script in enumerate(reasons, 1)}
    project.plans(*scripts)
    before = project.tip

    held = project.wave(scripts, "--jobs", len(scripts), code=1).plans

    for id, script in scripts.items():
        assert reasons[script] in held[id]["reason"], script
    assert (project.tip, project.statuses()) == (before, dict.fromkeys(scripts, "held"))


def test_real_commits_and_inner_links_are_accepted(project):
    project.plans("01-01")
    cite = r'finish "## Task Commits\n1. Work - $(git rev-parse --short HEAD)"'
    project.wave(f"work; mkdir docs; ln -s ../shared.txt docs/link; commit docs; {cite}")
    assert project.read("docs/link") == "one\ntwo\nthree\n"


def test_changes_to_owned_files_are_dropped_and_the_rest_lands(project):
    project.write(".planning/REQUIREMENTS.md", "- [ ] **R-1** Works\n")
    project.plans("01-01", "01-02")
    meddle = f"""work; echo "$GSD_PLAN_ID" >.planning/STATE.md; rm .planning/REQUIREMENTS.md
        echo x >>.planning/ROADMAP.md; echo '{{}}' >.planning/config.json
        echo x >{PHASE}/01-09-SUMMARY.md; git add -A; unhooked commit -qm meddle; finish"""

    result = project.wave(meddle)

    assert ".planning/REQUIREMENTS.md, .planning/ROADMAP.md" in result.notes("01-02")
    assert project.read(".planning/STATE.md").endswith("Written by a person.\n")
    assert project.read(".planning/ROADMAP.md").endswith("| Not started |\n")
    assert project.has(".planning/REQUIREMENTS.md") and project.has("01-02.txt")
    assert not project.has(".planning/config.json") and not project.has(f"{PHASE}/01-09-SUMMARY.md")


def test_a_retry_takes_the_targets_side_of_owned_files(project):
    project.plans("01-01", "01-02")
    meddle = "work; echo x >.planning/STATE.md; unhooked commit -qam meddle"
    project.wave({"01-02": meddle}, code=1)
    project.retry("01-02", "grep -q 'Plan: 2 of 2' .planning/STATE.md; finish")
    assert "ready for verification" in project.read(".planning/STATE.md")


def test_a_plan_whose_milestone_was_archived_brings_nothing_back(project):
    project.plans("01-01")
    project.wave("work; finish; exit 1", code=1)
    project.sh("mkdir .planning/milestones; git mv .planning/phases .planning/milestones/v1-phases")
    project.commit("archive")
    before = project.tip
    project.land()
    assert project.tip == before
    assert "its work is kept in refs/gsd/v1/work/01-01-" in project.gsd("status").out


def test_requirements_are_ticked_once_every_plan_that_cites_them_has_landed(project):
    project.write(".planning/REQUIREMENTS.md", "- [ ] **R-1** One\n- [ ] **R-2** Two\n")
    project.plan("01-01", requirements=["R-1", "R-2"])
    project.plan("01-02", wave=2, requirements=["R-2"])
    project.commit()
    project.wave()
    assert project.read(".planning/REQUIREMENTS.md") == "- [x] **R-1** One\n- [ ] **R-2** Two\n"


def test_state_files_keep_their_line_endings_under_autocrlf(project):
    project.git("config", "core.autocrlf", "true")
    project.write(".planning/STATE.md", STATE.replace("\n", "\r\n"))
    project.write(".planning/ROADMAP.md", ROADMAP.replace("\n", "\r\n"))
    project.plans("01-01")
    project.wave()
    text = project.read(".planning/STATE.md")
    assert "ready for verification\r\n" in text and text.count("\n") == text.count("\r\n")


def test_a_live_upstream_lock_is_waited_for_and_never_stolen(project):
    project.plans("01-01")
    before, lock = project.tip, project.path / ".planning/STATE.md.lock"
    lock.write_text(str(os.getpid()))
    os.utime(lock, (0, 0))
    wave = project.start_wave("work; finish; signal started")
    wait_until(lambda: project.has(".planning/.lock"))

    assert (project.tip, lock.read_text()) == (before, str(os.getpid()))
    lock.unlink()
    assert wave.result(0).outcomes == {"01-01": "landed"}
    assert project.dirt == ""


def test_a_dead_upstream_lock_never_blocks(project):
    project.plans("01-01")
    dead = project.sh("echo $$").out.strip()
    project.write(".planning/STATE.md.lock", dead)
    project.write(".planning/.lock", f'{{"pid": {dead}}}')
    project.wave()
    assert project.dirt == ""


def test_a_fresh_retry_starts_over_and_keeps_the_earlier_work(project):
    project.plans("01-01")
    first = project.wave("put wrong.txt x; echo y >draft.txt", code=1).plans["01-01"]
    project.retry("01-01", "test ! -e wrong.txt; work; finish", "--fresh")
    assert not project.has("wrong.txt") and first["worktree"] not in project.worktrees
    assert project.show(first["ref"], "draft.txt") == "y"


def test_a_commit_that_a_retry_merged_and_the_user_then_dropped_does_not_come_back(project):
    project.plans("01-01")
    project.wave("exit 1", code=1)
    project.commit("mistake")
    project.retry("01-01", "work; finish; exit 1", code=1)
    project.git("reset", "-q", "--hard", "HEAD~")
    project.land()
    assert "mistake" not in project.subjects()


def test_a_retry_does_not_pass_over_an_uncommitted_edit_to_the_plan(project):
    project.plans("01-01")
    project.wave("exit 1", code=1)
    project.plan("01-01", body="Here is a hint.")
    assert "uncommitted changes" in project.retry("01-01", code=2).err
    project.commit()
    project.retry("01-01")
    assert "Here is a hint." in project.prompt("01-01")


def test_a_background_job_of_the_post_merge_hook_is_not_waited_for(project):
    project.plans("01-01")
    project.hook("post-merge", 'until [ -e "$SCRATCH/go" ]; do sleep 0.1; done &')
    assert project.wave().outcomes == {"01-01": "landed"}
    project.signal("go")


def test_a_test_that_speaks_of_a_full_disk_is_an_ordinary_failure(project):
    project.check("test ! -e 01-01.txt || { echo No space left on device; false; }")
    project.plans("01-01")
    assert project.wave(code=1).plans["01-01"]["next"][0][0] == "git gsd retry 01-01"
