"""`auto` on independent phases. Agents that wait for each other show that they run at once."""

import pytest
from harness import Preloaded, wait_until
from scripted_roles import AGENT, QUICK, next_unit, twist

WAITING = """
signal() { touch "$SCRATCH/$1"; }
await() {
    tries=0
    until [ -e "$SCRATCH/$1" ]; do
        tries=$((tries + 1)); [ $tries -lt 600 ] || exit 99; sleep 0.05
    done
}
once() { false; }
"""
MEETING = "01-01) signal one; await two;; 02-01) signal two; await one;;"


def script(project, cases=""):
    twist(project, f"{WAITING}case $GSD_PLAN_ID in {cases} esac")


def section(number, needs):
    line = f"**Depends on**: {needs}\n" if needs else ""
    return f"- [ ] **Phase {number}: Part**\n\n### Phase {number}: Part\n**Goal**: Tea\n{line}\n"


def roadmap(project, *needs, **settings):
    """Phase 1, and one more for each of `needs`."""
    sections = (section(number, each) for number, each in enumerate(("", *needs), 1))
    project.write(".planning/ROADMAP.md", "# Roadmap\n\n" + "".join(sections))
    project.config(QUICK, **settings)
    script(project)


def plans(project, *ids, **front):
    for id in ids:
        project.plan(id, folder=f".planning/phases/{id[:2]}-part", **front)
    project.commit()


def auto(project, *args, **options):
    return project.gsd("auto", "--json", *AGENT, *args, **options)


def preview(project, *args):
    return project.gsd("auto", "--dry-run", "--json", *args).json


def phases(project):
    return [phase["status"] for phase in project.gsd("status", "--json").json["phases"]]


def assert_state_is_true(project):
    assert ".md" not in project.gsd("doctor", code=None).out


def test_phases_are_built_at_once_and_land_in_turn_with_their_own_tickets(project):
    roadmap(project, "Nothing", "")
    plans(project, "01-01", ticket="TEA-1")
    plans(project, "01-02", ticket="TEA-1", wave=2)
    plans(project, "02-01", ticket="CUP-2", wave=3)
    plans(project, "03-01")
    script(project, f"{MEETING} 01-02) test -f 01-01.txt;;")
    assert next_unit(project)["units"] == ["01-01"]
    assert preview(project)["units"] == ["01-01", "02-01"]
    assert project.ran == []

    assert auto(project, "--to", "2").json["reached"]
    assert project.ran[2:] == ["02-verifier", "01-02", "01-verifier"]
    assert phases(project) == ["complete", "complete", "planned"]
    state = project.git("log", "--reverse", "--format=%B%x00", "--grep=after wave").split("\0")
    assert "(phase-01): update tracking after wave 1" in state[0]
    assert "(phase-02): update tracking after wave 3" in state[1]
    assert [("TEA-1" in each, "CUP-2" in each) for each in state[:2]] == [(1, 0), (0, 1)]
    assert_state_is_true(project)


def test_an_independent_phase_is_planned_first_and_a_held_plan_does_not_stop_it(project):
    roadmap(project, "Nothing", "Phase 1")
    plans(project, "01-01")
    script(project, "01-01) signal one; await two; exit 1;; 02-01) signal two; await one;;")
    assert preview(project)["role"] == "planner" and next_unit(project)["kind"] == "wave"

    result = auto(project, code=1)
    assert project.ran[0] == "02-planner" and "01-01 is held" in result.json["next"]["why"]
    assert phases(project) == ["planned", "complete", "unplanned"]
    assert_state_is_true(project)


def test_the_dry_run_says_what_keeps_phases_apart(project):
    roadmap(project, "Nothing", "Nothing", "Nothing")
    plans(project, "01-01", "03-01")
    plans(project, "01-02", wave=2, files=["src/*.py"])
    plans(project, "02-01", files=["SRC/app.py"])
    plans(project, "04-01", files=[])
    assert project.gsd("auto", "--dry-run").out.splitlines() == [
        "Phase 02 is independent, but it waits because it and phase 01 may both change SRC/app.py",
        "Phase 03 is independent, so it can start early",
        "Phase 04 is independent, but it waits because "
        "plan 04-01 does not list the files that it changes",
        "Next is wave 01-01, 03-01, since phases 01, 03 are independent, "
        "and these plans share no file",
        "Next: git gsd auto",
    ]
    assert preview(project, "--to", "2")["units"] == ["01-01"]
    assert preview(project, "--to", "3")["command"] == "git gsd auto --to 03"
    assert preview(project, "--only", "1")["beside"] == []
    assert project.gsd("wave", "--dry-run", "--json", *AGENT).json["waves"] == [
        ["01-01"],
        ["01-02"],
    ]


def gsd_milestones(project, context):
    for number in (1, 2):
        folder = f".gsd/milestones/M00{number}"
        text = f"# M00{number}: Shop\n\n## Slices\n\n- [ ] **S0{number}: Part** `depends:[]`\n"
        project.write(f"{folder}/M00{number}-ROADMAP.md", text)
    project.write(f"{folder}/M002-CONTEXT.md", f"---\n{context}\n---\n# M002: Cups\n")
    project.config(QUICK)
    project.commit()


@pytest.mark.parametrize("layout", ["gsd"])
@pytest.mark.slow
def test_an_independent_milestone_is_built_beside_the_active_one_which_is_still_validated(project):
    gsd_milestones(project, "depends_on: []")
    script(project, MEETING)
    assert auto(project).json["next"]["why"] == "M001 is complete"
    assert project.ran[-2:] == ["milestone-validator", "milestone-summarizer"]
    assert phases(project) == ["complete", "complete"]
    assert next_unit(project)["role"] == "milestone-validator"
    assert "**Phase:** validating-milestone" in project.read(".gsd/STATE.md")


@pytest.mark.parametrize("layout", ["gsd"])
def test_a_milestone_that_is_silent_waiting_or_parked_keeps_its_place(project):
    for context in ("title: Cups", "depends_on: [M001]", "depends_on: [the lawyers]"):
        gsd_milestones(project, context)
        assert preview(project)["beside"] == []
    gsd_milestones(project, "depends_on: []")
    assert preview(project)["beside"] == [{"phase": "M002/S02", "waits_because": None}]
    project.gsd("park", "M002")
    assert preview(project)["beside"] == []


@pytest.mark.slow
@pytest.mark.parametrize("commit_docs", [True, False])
def test_a_later_milestones_phase_leaves_the_state_to_the_active_one(project, commit_docs):
    roadmap(project, commit_docs=commit_docs)
    later = section(2, "Nothing") + section(3, "Phase 2")
    text = f"# Roadmap\n\n## 🚧 v1.0 Tea\n\n{section(1, '')}## 📋 v2.0 Cups\n\n{later}"
    project.write(".planning/ROADMAP.md", text)
    if not commit_docs:
        project.sh("git rm -rq --cached .planning; echo .planning >>.gitignore")
    plans(project, "01-01", "02-01")
    script(project, MEETING)
    assert auto(project).json["next"]["kind"] == "done"
    assert phases(project) == ["complete", "complete", "unplanned"]
    assert "Phase: 1 of 1" in project.read(".planning/STATE.md")
    assert_state_is_true(project)
    project.gsd("complete-milestone", "v1.0")
    assert next_unit(project)["phase"] == "03"


@pytest.mark.slow
@pytest.mark.parametrize("failing, other", [("01", "02"), ("02", "01")])
def test_a_planner_that_fails_stops_only_its_own_phase(project, failing, other):
    roadmap(project, "Nothing")
    plans(project, f"{other}-01")
    script(project, f"{failing}-planner) exit 1;;")
    assert f"{failing}-planner is held" in auto(project, code=1).json["next"]["why"]
    assert project.ran == [f"{failing}-planner"] * 2 + [f"{other}-01", f"{other}-verifier"]


@pytest.mark.slow
@pytest.mark.parametrize("first, second", [(["a"], ["a"]), ([], ["a"]), (["a"], []), ([], None)])
def test_a_phase_does_not_overtake_held_work_that_may_share_a_file(project, first, second):
    roadmap(project, "Nothing")
    plans(project, "01-01", files=first)
    if second is not None:
        plans(project, "02-01", files=second)
    script(project, "01-01) exit 1;;")
    auto(project, code=1)
    assert project.ran == ["01-01"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("limit", [(), ("--to", "2")])
def test_each_phase_has_its_own_checkpoints(project, limit):
    roadmap(project, "Nothing")
    plans(project, "01-01", "02-01", autonomous=False)
    waiting = auto(project, *limit, code=1).json["account"]["waiting"]
    assert "02-01" in [each["id"] for each in waiting]
    project.gsd("answer", "02-01", "yes")
    auto(project, *limit, code=1)
    assert project.ran == ["02-01", "02-verifier"]


@pytest.mark.slow
def test_pause_undo_and_resume_with_two_phases_in_progress(project):
    roadmap(project, "Nothing")
    plans(project, "01-01", "02-01")
    plans(project, "01-02", wave=2)
    script(project, "01-01|02-01) signal $GSD_PLAN_ID; await go;;")
    running = Preloaded(project, ["auto", *AGENT])
    wait_until(lambda: all((project.scratch / id).exists() for id in ("01-01", "02-01")))
    project.gsd("pause")
    project.signal("go")
    running.result(1)
    assert phases(project) == ["in_progress", "executed"]
    assert_state_is_true(project)

    project.gsd("undo", "--yes")
    assert project.statuses() == {"01-01": "done", "01-02": "pending", "02-01": "pending"}
    assert_state_is_true(project)

    script(project, "01-02) signal one; await two;; 02-01) signal two; await one;;")
    project.gsd("resume")
    assert phases(project) == ["complete", "complete"]


@pytest.mark.slow
def test_a_run_that_is_stopped_between_two_landings_is_resumed(project):
    roadmap(project, "Nothing")
    check = 'test ! -f 02-01.txt || test -f "$SCRATCH/go" || { touch "$SCRATCH/second"; sleep 60; }'
    project.config({**QUICK, "test_command": check})
    plans(project, "01-01", "02-01")
    running = Preloaded(project, ["auto", *AGENT])
    wait_until((project.scratch / "second").exists)
    project.gsd("stop")
    running.result(130)
    assert project.statuses() == {"01-01": "done", "02-01": "held"}
    project.signal("go")
    project.gsd("resume")
    assert sorted(project.ran) == ["01-01", "01-verifier", "02-01", "02-verifier"]


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["gsd"])
def test_slices_with_a_branch_each_are_built_on_their_own(project):
    slices = "- [ ] **S01: Tea** `depends:[]`\n- [ ] **S02: Cups** `depends:[]`\n"
    project.write(".planning/ROADMAP.md", f"# M001: Shop\n\n## Slices\n\n{slices}")
    project.config(QUICK, git={"branching_strategy": "phase"})
    project.commit()
    script(project)
    auto(project)
    first, second = project.git("branch", "--format=%(objectname)", "--list", "gsd/phase*").split()
    assert "02-01.txt" not in project.git("ls-tree", first)
    assert "02-01.txt" in project.git("ls-tree", second)


@pytest.mark.slow
def test_no_more_phases_are_planned_ahead_than_can_be_built_at_once(project):
    roadmap(project, "Nothing", "Nothing", parallelization={"max_concurrent_agents": 2})
    plans(project, "01-01", "02-01")
    assert preview(project)["units"] == ["01-01", "02-01"]
    project.config(QUICK, parallelization={"max_concurrent_agents": 3})
    assert preview(project)["phase"] == "03"


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["gsd"])
def test_a_later_milestones_slices_get_their_hooks_and_reassessment(project):
    gsd_milestones(project, "depends_on: []")
    path = ".gsd/milestones/M002/M002-ROADMAP.md"
    project.write(path, project.read(path) + "- [ ] **S03: More** `depends:[S02]`\n")
    hook = {"name": "look", "after": ["execute-task", "complete-slice"], "prompt": "Look at it."}
    project.config({**QUICK, "reassess": True}, post_unit_hooks=[hook])
    project.commit()
    script(project, "01-01) exit 1;;")
    auto(project, code=1)
    later = [id.removeprefix("02-") for id in project.ran if id.startswith("02-")]
    assert later == [
        *("planner", "01", "hook-look-t01", "verifier"),
        *("slice-summarizer", "hook-look-s02", "reassessor"),
    ]


@pytest.mark.slow
def test_a_review_covers_every_phase(project):
    roadmap(project, "Nothing")
    plans(project, "01-01", "02-01")
    plans(project, "02-02", autonomous=False)
    before = project.tip
    assert set(auto(project, "--review", code=1).outcomes.values()) == {"waiting"}
    project.gsd("dispatch", "02-02", "--answer", "yes", *AGENT, code=1)
    assert (sorted(project.ran), project.tip) == (["01-01", "02-01", "02-02"], before)


@pytest.mark.slow
def test_a_run_that_is_killed_while_two_phases_are_built_is_resumed_within_its_limit(project):
    roadmap(project, "Nothing", "Nothing")
    plans(project, "01-01", "02-01", "03-01")
    script(project, "0?-01) signal $GSD_PLAN_ID; await never;;")
    running = Preloaded(project, ["auto", "--to", "2", *AGENT])
    wait_until(lambda: all((project.scratch / id).exists() for id in ("01-01", "02-01")))
    running.process.kill()
    running.result()
    assert preview(project)["rule"] == "resume"

    script(project, MEETING)
    project.gsd("resume")
    assert phases(project) == ["complete", "complete", "planned"]
    assert len(project.git("log", "--format=%h", "--grep=after wave").split()) == 2
    assert_state_is_true(project)


@pytest.mark.slow
@pytest.mark.parametrize(
    "work, check",
    [
        ("echo $GSD_PLAN_ID >shared.txt; git commit -qam Change", "true"),
        ("true", "! { test -f 01-01.txt && test -f 02-01.txt; }"),
    ],
)
def test_phases_that_do_not_fit_together_after_all_hold_only_the_later_one(project, work, check):
    roadmap(project, "Nothing")
    project.config({**QUICK, "test_command": check, "node_repair": False})
    plans(project, "01-01", "02-01")
    script(project, f"0?-01) {work};;")
    auto(project, code=1)
    assert project.statuses() == {"01-01": "done", "02-01": "held"}
    assert phases(project) == ["complete", "planned"]
    assert_state_is_true(project)


@pytest.mark.slow
@pytest.mark.parametrize("only, other", [("01", "02"), ("02", "01")])
def test_only_leaves_an_independent_phase_alone(project, only, other):
    roadmap(project, "Nothing")
    plans(project, "01-01", "02-01")
    auto(project, "--only", only)
    assert project.ran == [f"{only}-01", f"{only}-verifier"]
    assert project.statuses()[f"{other}-01"] == "pending"


@pytest.mark.slow
def test_a_phase_goes_on_while_another_waits_for_the_person_to_try_it(project):
    roadmap(project, "Nothing", "Phase 1")
    plans(project, "01-01")
    plans(project, "02-01")
    plans(project, "02-02", wave=2)
    script(project, "01-verifier) verdict human_needed; exit;;")
    assert auto(project, code=1).json["next"]["command"] == "git gsd uat 01"
    assert phases(project) == ["human_needed", "complete", "unplanned"]
    assert_state_is_true(project)


@pytest.mark.slow
def test_nothing_lands_on_top_of_a_landing_that_was_cut_off(project):
    summary = ".planning/phases/01-part/01-01-SUMMARY.md"
    roadmap(project, "Nothing", commit_docs=False)
    project.sh("git rm -rq --cached .planning; echo .planning >>.gitignore")
    plans(project, "01-01", "02-01")
    script(project, f'01-01) mkdir "$CHECKOUT/{summary}";;')
    held = auto(project, code=1).plans["02-01"]
    assert held["reason"] == "the landing before it was cut off" and not project.has("02-01.txt")

    (project.path / summary).rmdir()
    project.gsd("resume")
    assert sorted(project.ran) == ["01-01", "01-verifier", "02-01", "02-verifier"]


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["gsd"])
@pytest.mark.parametrize("limit", [(), ("--to", "S03")])
def test_slices_that_close_out_of_order_each_get_their_hook(project, limit):
    lines = (
        f"- [ ] **S0{number}: Part** `depends:[{needs}]`\n"
        for number, needs in enumerate(("", "", "S01,S02"), 1)
    )
    project.write(".planning/ROADMAP.md", f"# M001: Shop\n\n## Slices\n\n{''.join(lines)}")
    hook = {"name": "look", "after": ["complete-slice"], "prompt": "Look at it."}
    project.config({**QUICK, "reassess": True}, post_unit_hooks=[hook])
    project.commit()
    script(project, "01-verifier) test -f 01-02.txt || { verdict gaps_found; exit; };;")
    auto(project, *limit)
    assert [id[:2] for id in project.ran if "hook" in id] == ["02", "01", "03"]
    assert limit or [id[:2] for id in project.ran if "reassessor" in id] == ["02", "01"]

    # A new hook leaves alone the slices that later ones were built on.
    project.sh("git rm -q .gsd/milestones/M001/slices/S0[12]/*look.md; git commit -qm Forget")
    project.sh("git rm -q --ignore-unmatch .gsd/milestones/M001/M001-SUMMARY.md")
    assert preview(project)["rule"] != "hook"


@pytest.mark.slow
def test_the_hook_after_the_verifier_runs_though_that_has_closed_the_phase(project):
    hook = {"name": "look", "after": ["verifier"], "prompt": "Look at it."}
    roadmap(project, "Nothing", post_unit_hooks=[hook])
    plans(project, "01-01", "02-01")
    auto(project)
    assert project.ran[2:] == ["01-verifier", "01-hook-look-01", "02-verifier", "02-hook-look-02"]


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["gsd"])
def test_the_hook_after_a_milestone_runs_though_the_next_has_begun(project):
    gsd_milestones(project, "depends_on: []")
    hook = {"name": "look", "after": ["complete-milestone"], "prompt": "Look at it."}
    project.config(QUICK, post_unit_hooks=[hook])
    project.commit()
    script(project)
    assert auto(project).json["next"]["why"] == "M001 is complete"
    assert project.ran[-2:] == ["milestone-summarizer", "hook-look-m001"]


@pytest.mark.slow
def test_a_run_is_not_done_while_the_work_that_it_began_for_a_later_milestone_is_held(project):
    roadmap(project)
    text = f"## 🚧 v1.0 Tea\n\n{section(1, '')}## 📋 v2.0 Cups\n\n{section(2, 'Nothing')}"
    project.write(".planning/ROADMAP.md", f"# Roadmap\n\n{text}")
    plans(project, "01-01", "02-01")
    script(project, "02-01) exit 1;;")
    assert auto(project, code=1).json["next"]["command"] == "git gsd retry 02-01"
    assert phases(project) == ["complete", "planned"]

    project.gsd("cleanup", "--abandon", "02-01", "--yes")
    assert auto(project).json["next"]["command"] == "git gsd complete-milestone"
