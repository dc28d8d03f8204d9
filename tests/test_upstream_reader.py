"""Upstream GSD reads what we leave. `make test-upstream` runs these."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.upstream
MODULES = Path(__file__).parents[1] / ".tools/upstream/node_modules"


def upstream(project, *args):
    tool = MODULES / "@opengsd/gsd-core/gsd-core/bin/gsd-tools.cjs"
    return project.run(MODULES / ".bin/node", tool, *args).json


def test_upstream_agrees_after_a_partial_landing_and_after_the_last(project):
    project.plan("01-03", wave=2, depends_on=["01-01"])
    project.plans("01-01", "01-02")
    before = upstream(project, "validate", "consistency")

    def counts():
        phase = upstream(project, "roadmap", "analyze")["phases"][0]
        return phase["summary_count"], phase["plan_count"]

    project.wave({"01-02": "work; finish; exit 1"}, code=1)
    index = upstream(project, "phase-plan-index", "1")
    assert index["incomplete"] == ["01-02", "01-03"]
    assert index["waves"] == {"1": ["01-01", "01-02"], "2": ["01-03"]}
    assert counts() == (1, 3)

    project.land()
    project.wave()
    assert upstream(project, "phase-plan-index", "1")["incomplete"] == []
    assert counts() == (3, 3)
    assert before["passed"] and upstream(project, "validate", "consistency") == before
