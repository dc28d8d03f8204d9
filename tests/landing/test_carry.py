"""Work is carried over a target that was rewritten, and nothing that was dropped comes back."""

from harness import PHASE

from gsd_git.landing.carry import with_new_ids

CITING = 'work; finish "# Done\\n\\n## Commits\\n\\n- $(git rev-parse --short HEAD) the work"'
DROP = "git rm -q --cached mistake.txt; git commit -q --amend --allow-empty -m mended"


def teammate_pushes(project, script):
    """Afterwards a commit of ours is unpublished, so that a pull rewrites it."""
    remote, other = project.scratch / "remote.git", project.scratch / "other"
    project.sh(f"""
        git clone -q --bare . {remote}; git remote add origin {remote}
        git clone -q {remote} {other}
        git commit -q --allow-empty -m unpublished
        cd {other}; git config user.name Them; git config user.email them@example.invalid
        {script}; git add -A; git commit -qm theirs; git push -q
    """)


def with_mistake(project, *ids):
    project.plans(*ids)
    project.write("mistake.txt", "oops")
    project.commit("mistake")


def has_no_mistake(project):
    return not project.git("log", "--oneline", "--full-history", "main", "--", "mistake.txt")


def cited(project, id):
    return project.read(f"{PHASE}/{id}-SUMMARY.md").split()[-3]


def test_a_pull_during_a_wave_is_nobodys_fault_and_lands_no_plan_twice(project):
    project.plans("01-01", "01-02")
    teammate_pushes(project, f"echo four >>shared.txt; echo '# Theirs' >{PHASE}/01-02-SUMMARY.md")
    project.write("shared.txt", "mine\ntwo\nthree\n")
    wave = project.start_wave(f"signal started; await go; {CITING}")
    project.git("pull", "-q", "--rebase", "--autostash", "origin", "main")
    project.signal("go")

    result = wave.result(0)

    assert result.outcomes == {"01-01": "landed", "01-02": "done"}
    assert "during the wave" not in result.err
    assert project.subjects().count("unpublished") == 1
    assert project.read("shared.txt") == "mine\ntwo\nthree\nfour\n"
    assert project.git("log", "--format=%h", "--", "01-01.txt") == cited(project, "01-01")
    assert not project.has("01-02.txt")
    assert project.show(result.plans["01-02"]["ref"], "01-02.txt") == "made by 01-02"


def test_a_conflict_goes_to_the_agent_on_the_new_history_with_its_uncommitted_edits(project):
    with_mistake(project, "01-01")
    project.wave("work; put shared.txt ours; finish; echo more >>01-01.txt; exit 1", code=1)
    project.sh(f"echo theirs >shared.txt; git add shared.txt; {DROP}; rm mistake.txt")
    assert "mistake" not in project.gsd("diff", "01-01").out
    look = "test ! -e mistake.txt; git merge-base --is-ancestor main HEAD; grep -q more 01-01.txt"

    abort = f"{look}; grep -q ours shared.txt; grep -q theirs shared.txt; git merge --abort"
    held = project.retry("01-01", abort, code=1).plans["01-01"]

    assert "in progress. Conflicts: shared.txt" in project.prompt("01-01")
    assert held["reason"].endswith("has lost its changes to shared.txt")
    project.retry("01-01", "put shared.txt both")
    assert project.read("shared.txt") == "both\n" and has_no_mistake(project)


def test_a_conflict_that_was_resolved_stays_so_through_the_next_rewrite(project):
    with_mistake(project, "01-01")
    project.wave("work; put shared.txt ours; finish", "--review", code=1)
    project.sh("echo theirs >shared.txt; git commit -qa --amend -m again")
    assert project.land(code=1).plans["01-01"]["reason"] == "it conflicts with main in shared.txt"
    resolve = "echo both >shared.txt; git commit -qa --no-edit"
    project.retry("01-01", resolve, code=1)
    project.sh(f"{DROP}; rm mistake.txt")

    assert "changed since" not in project.land().notes("01-01")

    assert project.read("shared.txt") == "both\n" and has_no_mistake(project)


def test_a_retry_in_the_checkout_leaves_a_file_that_was_taken_out_of_git(project):
    project.config({"use_worktrees": False})
    project.write(".git/info/exclude", "*-SUMMARY.md\n")
    with_mistake(project, "01-01")
    project.wave(f"{CITING}; exit 1", code=1)
    project.sh(DROP)

    project.retry("01-01", "true")

    assert project.read("mistake.txt") == "oops" and has_no_mistake(project)
    assert project.git("log", "--format=%h", "--", "01-01.txt") == cited(project, "01-01")


def test_what_was_merged_or_rebased_by_hand_does_not_bring_a_dropped_commit_back(project):
    project.plans("01-01", "01-02")
    project.write("early.txt", "oops")
    project.commit("early")
    plans = project.gsd("wave", "--manual", "--json").plans
    merged, rebased = (plans[id]["worktree"] for id in ("01-01", "01-02"))
    project.write("mistake.txt", "oops")
    project.commit("mistake")
    for id, folder in (("01-01", merged), ("01-02", rebased)):
        project.sh(f"echo 1 >{id}.txt; git add .; git commit -qm {id}", cwd=folder)
        project.sh(f"echo '# Done' >{PHASE}/{id}-SUMMARY.md", cwd=folder)
    project.sh("git merge -q --no-edit main; echo 2 >01-01.txt", cwd=merged)
    project.sh("git reset -q --hard HEAD~2; git commit -q --allow-empty -m instead")
    project.git("rebase", "-q", "main", cwd=rebased)

    assert project.land().outcomes == {"01-01": "landed", "01-02": "landed"}

    assert project.read("01-01.txt") == "2\n" and project.has("01-02.txt")
    assert not {"early", "mistake"} & set(project.subjects())
    assert not project.has("early.txt") and has_no_mistake(project)


def test_only_the_ids_of_copied_commits_are_replaced():
    old, new = "abcdef12" * 5, "01234567" * 5
    text = f"`abcdef1`, {old}\r\nabcdef13 xabcdef1 abcdef".encode()
    assert with_new_ids(text, {old: new}) == (
        f"`0123456`, {new}\r\nabcdef13 xabcdef1 abcdef".encode()
    )


def test_the_markers_of_a_carry_that_was_killed_are_not_merged_again(project):
    with_mistake(project, "01-01")
    project.wave("work; put shared.txt ours; finish", "--review", code=1)
    project.sh("echo theirs >shared.txt; git commit -qa --amend -m again")
    worktree = project.gsd("path", "01-01").out.strip()
    project.sh("git merge -q main || git merge --quit", cwd=worktree)

    once = "test $(grep -c '^<<<<<<<' shared.txt) = 1"
    project.retry("01-01", f"{once}; echo both >shared.txt; git commit -qa --no-edit", code=1)

    project.land()
    assert project.read("shared.txt") == "both\n"
