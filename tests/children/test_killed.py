"""A run over a sub_repo and a submodule, killed at points all along it."""

import os
import shutil
from functools import partial

import pytest
from crashing import kill_at
from family import add_sub_repo, add_submodule, assert_tidy
from harness import Project

SHARDS = 4
STEP = 1 if os.environ.get("CRASH_EVERYWHERE") else 61


@pytest.mark.repositories
@pytest.mark.parametrize("shard", range(SHARDS))
def test_resume_lands_the_whole_plan_once(project, shard):
    add_submodule(project)
    add_sub_repo(project)
    project.config({"test_command": "true"}, sub_repos=["backend"])
    project.plan("01-01", files=["backend/app.txt", "lib/app.txt"])
    project.commit()
    command = ("wave", *project.agent("echo new | tee backend/app.txt >lib/app.txt; summary"))

    def run_until(point):
        copy = Project(project.scratch / f"copy-{point}", project.scratch)
        shutil.copytree(project.path, copy.path)
        return copy, copy.gsd(*command, before=partial(kill_at, point), code=None)

    points = range(1, run_until(0)[1].err.count("<point>") + 1)
    for point in points[::STEP][shard::SHARDS]:
        copy, _ = run_until(point)
        copy.gsd("resume")
        if copy.statuses() != {"01-01": "done"}:  # It died before it had begun.
            assert copy.read("backend/app.txt") == copy.read("lib/app.txt") == "old\n", point
            copy.gsd(*command)
        children = [Project(copy.path / path, project.scratch) for path in ("backend", "lib")]
        for child in children:
            assert child.read("app.txt") == "new\n", point
            assert sum("merge plan" in subject for subject in child.subjects()) == 1, point
        assert_tidy(copy, *children)
        shutil.rmtree(copy.path)
