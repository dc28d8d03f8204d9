"""Killing the orchestrator at any point. The suite takes a sample; `make test-crash` takes all."""

import os
import random
import shutil
from functools import partial

import pytest
from crashing import kill_at, kill_in_a_wide_wave

EXHAUSTIVE = bool(os.environ.get("CRASH_EVERYWHERE"))
SHARDS = 8 if EXHAUSTIVE else 1
UNDO_SHARDS = 2 if EXHAUSTIVE else 1
# It can be run again after being cut off, and notes when it is run after having finished.
AGENT = """
if git cat-file -e "HEAD:./${GSD_OUTPUT#"$PWD"/}" 2>/dev/null; then signal ran-twice; fi
echo "$GSD_PLAN_ID" >"$GSD_PLAN_ID.txt"; echo draft >"notes-$GSD_PLAN_ID"
git add "$GSD_PLAN_ID.txt"
git diff --cached --quiet "$GSD_PLAN_ID.txt" || git commit -qm work "$GSD_PLAN_ID.txt"
finish "---\\nkey-decisions: [By $GSD_PLAN_ID]\\n---"
"""


def source_tree(project):
    """STATE.md is left out only for its time stamps."""
    listed = project.git("ls-tree", "-r", "main").splitlines()
    state = [project.read(f".planning/{name}.md") for name in ("STATE", "ROADMAP", "DECISIONS")]
    return [line for line in listed if "STATE.md" not in line], state, project.statuses()


def leave_only_the_pool(project, start):
    project.git("reset", "-q", "--hard", start)
    project.sh("git for-each-ref --format='delete %(refname)' refs/gsd | git update-ref --stdin")
    shutil.rmtree(project.path / ".git/gsd")
    assert len(project.kept_worktrees) == 3


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize(
    "mode, layout",
    [
        ("worktrees", "planning"),
        pytest.param("warm pool", "planning", marks=[] if EXHAUSTIVE else pytest.mark.repositories),
        ("serial", "planning"),
        ("handing on", "planning"),
        ("docs outside git", "planning"),
        ("docs outside git", "gsd"),
    ],
)
@pytest.mark.slow_after_first
def test_a_kill_at_any_point_is_recovered_by_resume(project, mode, shard):
    workflow = {"test_command": "true", "setup_command": "true", "use_worktrees": mode != "serial"}
    project.config(workflow, commit_docs=mode != "docs outside git")
    project.plan("01-03", wave=2, depends_on=["01-01"])
    project.plans("01-01", "01-02")
    tidy = 'rm "notes-$GSD_PLAN_ID"' if mode == "handing on" else ""
    command = (
        "wave",
        "--all",
        "--jobs",
        "1",
        *project.agent(AGENT.replace("\nfinish", f"\n{tidy}\nfinish")),
    )
    kill = kill_in_a_wide_wave if tidy else kill_at

    def run_until(point, code):
        copy = type(project)(project.scratch / f"copy-{point}", project.scratch)
        shutil.copytree(project.path, copy.path)
        if mode == "warm pool":
            copy.gsd(*command)
            leave_only_the_pool(copy, project.tip)
        return copy, copy.gsd(*command, before=partial(kill, point), code=code)

    undisturbed, result = run_until(0, 0)
    expected, dirt = source_tree(undisturbed), undisturbed.dirt
    points = range(1, result.err.count("<point>") + 1)
    sample = sorted(random.Random(mode).sample(points, 2))

    # The other modes share most of their steps with the first, so they take every fifth point.
    every = points[:: 1 if mode in ("worktrees", "warm pool", "handing on") else 5][shard::SHARDS]

    for point in every if EXHAUSTIVE else sample:
        copy, _ = run_until(point, None)
        where = f"killed at point {point}"
        landed = [
            name for name in copy.git("ls-tree", "--name-only", "main").split() if "01-" in name
        ]
        assert len(landed) in (0, 2, 3), where

        resumed = copy.gsd("resume", code=None)
        assert resumed.code == 0, f"{where}\n{resumed.out}{resumed.err}"
        if "Nothing is left" in resumed.err and not landed and not copy.has("01-01.txt"):
            # It died before it had begun, so there was nothing to resume.
            assert copy.git("for-each-ref", "refs/gsd") == "", where
            copy.gsd(*command)

        assert source_tree(copy) == expected, where
        assert sum("merge plan" in subject for subject in copy.subjects()) == 3, where
        assert not (project.scratch / "ran-twice").exists(), where
        assert (copy.dirt, copy.worktrees, copy.git("branch")) == (dirt, [], "* main"), where
        assert copy.run("git", "fsck", "--no-dangling", "--no-progress").err == "", where
        for kept in copy.kept_worktrees:
            assert copy.git("status", "--short", "--ignored", cwd=kept) == "", where
        assert "someone has worked" not in resumed.err, where
        shutil.rmtree(copy.path)


@pytest.mark.parametrize("shard", range(UNDO_SHARDS))
@pytest.mark.parametrize(
    "commit_docs, layout", [(True, "planning"), (False, "planning"), (False, "gsd")]
)
@pytest.mark.slow_after_first
def test_an_undo_that_is_killed_at_any_point_is_whole_or_not_at_all(project, commit_docs, shard):
    project.config({"test_command": "true"}, commit_docs=commit_docs)
    project.plans("01-01", "01-02")
    project.wave(AGENT)
    landed = source_tree(project)

    def run_until(point, code):
        copy = type(project)(project.scratch / f"copy-{point}", project.scratch)
        shutil.copytree(project.path, copy.path)
        return copy, copy.gsd("undo", "--yes", before=partial(kill_at, point), code=code)

    undisturbed, result = run_until(0, 0)
    undone = source_tree(undisturbed)
    points = range(1, result.err.count("<point>") + 1)
    # The sample is from the end, where the target moves.
    sample = sorted(random.Random(commit_docs).sample(points[-40:], 2))
    chosen = points[shard::UNDO_SHARDS] if EXHAUSTIVE else sample

    for point in chosen:
        copy, _ = run_until(point, None)
        where = f"killed at point {point}"

        resumed = copy.gsd("resume", *copy.agent(), code=None)

        assert resumed.code == 0, f"{where}\n{resumed.out}{resumed.err}"
        if copy.has("01-01.txt"):
            assert source_tree(copy) == landed, where
            copy.gsd("undo", "--yes")
        assert source_tree(copy) == undone, where
        assert sum("undo plan" in subject for subject in copy.subjects()) == 2, where
        assert (copy.dirt, copy.worktrees) == (undisturbed.dirt, []), where
        shutil.rmtree(copy.path)
