"""What is particular to `.gsd/`. Tests marked `both_layouts` cover what the two share."""

import json
import os
import sqlite3
from contextlib import closing

import pytest
from gsd2 import MILESTONE, ROADMAP, SLICE
from harness import Project
from hypothesis import given
from hypothesis import strategies as st
from scripted_roles import AGENT, QUICK, from_nothing, next_unit, twist

from gsd_git.config import load_config
from gsd_git.planning.dotgsd import preferences
from gsd_git.planning.dotgsd.roadmap import Roadmap

BOXES = """- [x] **S01: Core** `risk:low` `depends:[]`
  > Shown
- [ ] **S02: Loans** `[sketch]` `depends:[S01]`
"""
TABLE = """| ID | Slice | Depends | Done |
|---|---|---|---|
| S01 | Core | — | ✅ |
| S02 | Loans | S01 | ⬜ |
"""
HEADINGS = "### S01: Core ✅\n\nText\n\n### S02: Loans\n"


@pytest.fixture
def layout():
    return "gsd"


def task(project, id, inputs=None, outputs=None, slice=SLICE):
    text = f"# {id}: Task\n"
    for title, paths in (("Inputs", inputs), ("Expected Output", outputs)):
        if paths is not None:
            text += f"\n## {title}\n\n" + "".join(f"- `{p}`\n" for p in paths)
    project.write(f"{slice}/tasks/{id}-PLAN.md", text)


def waves(project):
    return project.gsd("wave", "--dry-run", "--json").json["waves"]


def phases(project):
    return {p["id"]: p["status"] for p in project.gsd("status", "--json").json["phases"]}


@pytest.mark.parametrize("text", [BOXES, TABLE, HEADINGS, "\ufeff" + TABLE.replace("\n", "\r\n")])
def test_each_form_of_roadmap_reads_and_changes_alike(text):
    def read(roadmap):
        return [(s.id, s.title, roadmap.is_done(s)) for s in roadmap.slices.values()]

    roadmap = Roadmap(text)
    assert read(roadmap) == [("S01", "Core", True), ("S02", "Loans", False)]
    roadmap.set_done(roadmap.slices["s1"], False)
    roadmap.set_done(roadmap.slices["s1"], True)
    assert roadmap.document.text() == text
    roadmap.add("S03", "A | *b*", "Shown", ["S01", "S02"], roadmap.slices["s2"])
    roadmap = Roadmap(roadmap.document.text())
    assert read(roadmap)[2] == ("S03", "A | *b*", False)
    assert roadmap.depends(roadmap.slices["s3"]) == ["S01", "S02"]


def test_bare_and_flat_file_names_are_read(project):
    project.git("rm", "-q", ROADMAP)
    project.write(".gsd/ROADMAP.md", f"# M001: Shop\n\n{TABLE}| S03 | Flat | S01-S02 | ⬜ |\n")
    project.write(f"{MILESTONE}/slices/S02/plan.md", "- [ ] **T01: One**\n  - Files: `02-01.txt`\n")
    project.write(f"{MILESTONE}/slices/S02/SUMMARY.md", "done")
    project.write(
        f"{MILESTONE}/M001-S03-PLAN.md", "---\nwave: 1\n---\n<objective>Flat</objective>\n"
    )
    project.commit()
    assert project.statuses() == {"02-01": "pending", "03-01": "waiting"}

    project.wave()
    project.wave()

    assert "- [ ] **T01: One**" in project.prompt("02-01")
    assert project.read(".gsd/ROADMAP.md").count("✅") == 3
    assert project.has(f"{MILESTONE}/M001-S03-SUMMARY.md") and project.dirt == ""


def test_tasks_run_in_order_unless_inputs_and_outputs_show_them_independent(project):
    task(project, "T01", ["old"], ["a"])
    task(project, "T02", [], ["b/"])
    task(project, "T03", ["b/inner"], ["c"])
    task(project, "T04", [], ["old"])
    task(project, "T05", ["x"], ["A working build"])
    task(project, "T06", [], ["f"])
    task(project, "T07", [f"{SLICE}/tasks/T06-SUMMARY.md"], ["g"])
    task(project, "T08")
    project.commit()
    expected = [["01-01", "01-02"], ["01-03", "01-04"], ["01-05"], ["01-06"], ["01-07"], ["01-08"]]
    assert waves(project) == expected
    project.write(".gsd/PREFERENCES.md", "---\nreactive_execution:\n  enabled: false\n---\n")
    assert len(waves(project)) == 8


def test_independent_slices_run_side_by_side_unless_they_share_a_file(project):
    needs = {"S01": "", "S02": "", "S03": "S01", "S04": ""}
    project.write(
        ROADMAP, "".join(f"- [ ] **{id}: Part** `depends:[{on}]`\n" for id, on in needs.items())
    )
    for id in needs:
        task(
            project,
            "T01",
            [],
            ["shared.txt" if id in ("S01", "S04") else id],
            f"{MILESTONE}/slices/{id}",
        )
    project.commit()
    assert waves(project) == [["01-01", "02-01"], ["04-01"]]

    meeting = {
        "01-01": "signal a; await b; work; finish",
        "02-01": "signal b; await a; work; finish",
    }
    assert project.wave(meeting).outcomes == {"01-01": "landed", "02-01": "landed"}
    assert project.git("reflog", "main").count("gsd: land") == 1
    assert waves(project) == [["03-01", "04-01"]]


def test_a_tick_with_no_task_files_stays_done_once_another_task_lands(project):
    project.write(f"{SLICE}/S01-PLAN.md", "## Tasks\n\n- [x] **T01: Old**\n- [ ] **T02: New**\n")
    project.commit()
    project.wave()
    assert project.statuses() == {"01-01": "done", "01-02": "done"}
    assert project.read(f"{SLICE}/S01-PLAN.md").count("[x]") == 2
    assert "**Phase:** summarizing" in project.read(".gsd/STATE.md")


def test_finished_plans_and_summaries_are_a_record(project):
    project.plan("01-02", wave=2)
    project.plans("01-01")
    project.wave()
    record = f"{SLICE}/tasks/T01-SUMMARY.md {SLICE}/tasks/T01-PLAN.md"
    script = (
        f"echo x | tee {record}; git commit -qam x && exit 1; unhooked commit -qam x; work; finish"
    )
    assert "dropped its changes" in project.wave(script).notes("01-02")
    assert project.read(f"{SLICE}/tasks/T01-SUMMARY.md") == "# Done\n"
    assert "GSD-Plan: 01-02" in project.git("log", "-1", "main~")


def test_an_empty_folder_becomes_a_validated_milestone_and_can_be_undone(tmp_path):
    shop = from_nothing(
        tmp_path, ("init", "--layout", "gsd"), ("config", "set", "research", "false")
    )
    shop.gsd("config", "set", "workflow.reassess", "true")
    shop.gsd("queue", "add", "Later")

    assert "Done: M001 is complete" in shop.gsd("auto", *AGENT).out

    first = "planner plan-checker planner plan-checker 01 verifier slice-summarizer reassessor"
    second = "planner plan-checker 01 verifier planner plan-checker 02 verifier slice-summarizer"
    assert shop.ran == [
        "roadmapper",
        *(f"01-{step}" for step in first.split()),
        *(f"02-{step}" for step in second.split()),
        "milestone-validator",
        "milestone-summarizer",
    ]
    assert not any("{{" in shop.prompt(id) for id in shop.ran)
    assert shop.read(ROADMAP).count("[x]") == 2 and shop.has(f"{SLICE}/S01-UAT.md")
    assert shop.read(".gsd/REQUIREMENTS.md").count("Status: validated") == 2
    assert shop.dirt == ""
    assert shop.gsd("doctor", "--json", code=1).json["problems"][0]["area"] == "agent"

    shop.gsd("undo", "--yes")
    assert shop.read(ROADMAP).count("[x]") == 1
    assert "Status: active" in shop.read(".gsd/REQUIREMENTS.md")
    before = len(shop.ran)
    shop.gsd("auto", *AGENT)
    assert shop.ran[before:] == shop.ran[before - 5 : before]


def test_a_blocker_stops_the_slice_until_it_is_replanned(project):
    task(project, "T01", outputs=["a"])
    task(project, "T02")
    project.commit()
    blocked = project.wave(
        {"01-01": r"finish '---\nblocker_discovered: true\n---'"}, "--all", code=1
    )
    assert "01-01 found a blocker" in blocked.plans["01-02"]["reason"]
    project.gsd("next", *AGENT)
    assert project.ran == ["01-01", "01-replanner"] and project.statuses()["01-02"] == "pending"


@pytest.mark.slow
def test_a_failed_validation_adds_slices_and_is_capped(project):
    project.write(ROADMAP, "- [x] **S01: Core**\n")
    project.config(QUICK)
    project.commit()
    add = f'echo "- [ ] **S0$(($(grep -c . {ROADMAP}) + 1)): Fix**" >>{ROADMAP}'
    fail = r"""printf -- '---\nverdict: needs-remediation\n---\n' >"$GSD_OUTPUT"; exit"""
    twist(
        project, f"once gap || :; case $GSD_ROLE in *-validator) {fail};; reassessor) {add};; esac"
    )
    assert "has had 2 attempts" in project.gsd("auto", *AGENT, code=1).out
    assert project.ran.count("milestone-validator") == 3 and "03-01" in project.ran
    project.gsd("complete-milestone", "--accept")
    assert project.git("tag") == "M001" and next_unit(project)["rule"] == "define"


def test_a_reassessor_cannot_close_a_slice(project):
    project.write(f"{SLICE}/S01-SUMMARY.md", "done")
    project.commit()
    twist(project, f"sed -i.old 's/\\[ \\]/[x]/' {ROADMAP}")
    assert (
        "own summary closes it" in project.gsd("dispatch", "reassess-roadmap", *AGENT, code=1).out
    )


HOOKS = """---
version: 1
verification_commands: ["true", "test -f shared.txt"]
custom_instructions:
  - Keep it short
phases: {skip_research: true}
workflow:
  plan_check: false
post_unit_hooks:
  - name: review
    after: [execute-task]
    prompt: "Review {sliceId}/{taskId}"
    artifact: REVIEW.md
    retry_on: AGAIN.md
    max_cycles: 2
  - {name: off, after: plan-slice, prompt: never, enabled: false}
pre_dispatch_hooks:
  - {name: style, before: [execute-task], action: modify, prepend: "Mind {milestoneId}"}
  - {name: own, before: [plan-slice], action: replace, prompt: Plan it our way}
  - {name: gate, before: [complete-slice], action: skip, skip_if: WAIT.md}
---
"""


def test_preferences_supply_the_config_and_hooks(project):
    project.write(".gsd/PREFERENCES.md", HOOKS.replace("\n", "\r\n"))
    project.write(f"{SLICE}/WAIT.md", "")
    project.commit()
    twist(
        project,
        f"[ $GSD_ROLE != hook-review ] || ! once again || echo no >{SLICE}/tasks/T01-AGAIN.md",
    )
    assert project.gsd("config", "get", "test_command").out == "true && test -f shared.txt\n"

    assert "the hook gate skips it" in project.gsd("auto", *AGENT, code=1).out

    hook = "01-hook-review-t01"
    assert project.ran == ["01-planner", "01-01", hook, "01-reworker-t01", hook, "01-verifier"]
    assert "Review S01/T01" in project.prompt(hook)
    assert project.has(f"{SLICE}/tasks/T01-REVIEW-2.md")
    assert "Mind M001\n\n---" in project.prompt("01-01")
    assert "- Keep it short" in project.prompt("01-01")
    assert "Plan it our way" in project.prompt("01-planner")
    project.gsd("undo", "--yes")
    assert not project.has(f"{SLICE}/tasks/T01-REVIEW.md")


SETTINGS = st.sampled_from(["project_code", "workflow.test_command", "git.phase_branch_template"])
STARTS = [
    "",
    "---\nversion: 1 # ours\nworkflow:\n    other:\n    - a\ngit: {isolation: none}\n---\nProse\n",
]


@given(
    st.sampled_from(STARTS),
    st.lists(
        st.tuples(
            SETTINGS,
            st.none() | st.text("a:# '\"é[", min_size=1).map(lambda t: f"x{t.replace(' ', ' x')}x"),
        )
    ),
)
def test_setting_preferences_changes_those_values_and_nothing_else(start, changes):
    text = start
    for key, value in changes:
        text = preferences.with_value(text, "P", key, value)
    config = load_config(preferences.layers(text, "P"), {})
    found = {"project_code": config.project_code, "workflow.test_command": config.test_command}
    wanted = {key: value for key, value in changes if key in found}
    assert {key: found[key] for key in wanted} == wanted
    assert all(
        kept in text for kept in ("1 # ours", "    - a", "isolation", "Prose") if kept in start
    )


def test_slices_are_added_inserted_removed_and_given_tickets(project):
    project.gsd("phase", "add", "Third")
    project.gsd("phase", "insert", "S01", "Urgent")
    project.gsd("phase", "remove", "S02")
    project.gsd("ticket", "S01", "PAY-7")
    assert list(phases(project)) == ["01", "04", "03"]
    assert "**S03: Third** `risk:medium` `depends:[S01,S04]`" in project.read(ROADMAP)
    project.plans("01-01")
    project.wave()
    assert "Ticket: PAY-7" in project.git("log", "-1")


def test_gsd_wins_over_planning_and_an_unknown_layout_is_named(project):
    Project.write(project, ".planning/STATE.md", "old")
    status = Project.gsd(project, "status", "--json").json
    assert status["layout"] == "gsd" and ".planning/ beside it is not read" in status["notes"][0]
    assert "no workstreams" in project.gsd("workstreams", "create", "x", code=2).err
    project.sh("git mv .gsd/milestones/M001 .gsd/phases")
    for command in ("status", "wave", "init"):
        assert "found STATE.md, milestones/, phases/" in project.gsd(command, code=2).err


@pytest.mark.parametrize("is_linked", [False, True])
@pytest.mark.slow_after_first
def test_an_ignored_or_linked_folder_works_and_stays_where_it_is(project, is_linked):
    project.plan("01-01")
    project.write(".gsd/activity/log.jsonl", "private")
    project.sh("git rm -rq --cached .gsd; echo .gsd >>.gitignore; git commit -qam ignore")
    if is_linked:
        project.sh('mv .gsd "$SCRATCH/state"; ln -s "$SCRATCH/state" .gsd')
    project.wave(r"test ! -e .gsd/activity; work; finish '---\nlessons: [Mind it]\n---'")
    assert project.statuses() == {"01-01": "done"}
    assert "Mind it" in project.read(".gsd/KNOWLEDGE.md")
    assert (project.path / ".gsd").is_symlink() == is_linked
    assert (project.git("ls-files", ".gsd"), project.dirt) == ("", "")


SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE milestones (id, title, status, depends_on, sequence);
CREATE TABLE slices (milestone_id, id, title, status, depends, sequence, full_summary_md);
CREATE TABLE tasks (milestone_id, slice_id, id, title, status,
    description, expected_output, full_summary_md);
CREATE TABLE decisions (id, decision, choice, rationale);
CREATE TABLE requirements (id, status, description);
CREATE TABLE memories (id, category, content);
CREATE TABLE artifacts (path, full_content);
INSERT INTO milestones VALUES ('M001', 'Shop', 'active', '[]', 1),
    ('M002', 'Next', 'queued', '["M001"]', 2);
INSERT INTO slices VALUES ('M001', 'S01', 'Core', 'pending', '[]', 1, ''),
    ('M001', 'S03', 'Done', 'complete', '[]', 3, 'Told'),
    ('M001', 'S04', 'Later', 'deferred', '[]', 4, '');
INSERT INTO tasks VALUES ('M001', 'S01', 'T01', 'One', 'complete', '', '[]', 'It was done'),
    ('M001', 'S01', 'T02', 'Two', 'pending', 'Only here', '["01-02.txt"]', NULL);
INSERT INTO decisions VALUES ('D007', 'Store', 'SQLite', 'Small');
INSERT INTO requirements VALUES ('R001', 'active', 'Sell tea');
INSERT INTO memories VALUES (1, 'gotcha', 'Mind the kettle');
INSERT INTO artifacts VALUES ('PROJECT.md', '# Tea'), ('STATE.md', 'Other'), ('../out.md', 'No');
"""


def test_a_database_is_only_read_and_stops_writing_until_it_is_adopted(project):
    project.write(".gitignore", "gsd.db*\n")
    project.plans("01-01")

    def on_disk():
        files = (project.path / ".gsd").glob("gsd.db*")
        return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in files}

    # It stays open, so that the rows are only in its write-ahead log.
    with closing(sqlite3.connect(project.path / ".gsd/gsd.db")) as database:
        database.executescript(SCHEMA)
        before = on_disk()
        assert "01-01 is finished in the database, but not" in project.gsd("status").out
        assert "01-02 is only in the database" in project.gsd("doctor", code=1).out
        for command in (
            ("wave", *project.agent()),
            ("decide", "x"),
            ("phase", "add", "x"),
            ("init",),
        ):
            assert "migrate --adopt" in project.gsd(*command, code=1).err
        project.gsd("migrate", "--adopt", code=2)
        assert project.dirt == ""

        project.gsd("migrate", "--adopt", "--yes")

        assert project.read(f"{SLICE}/tasks/T01-SUMMARY.md") == "It was done"
        assert phases(project)["03"] == "complete" and not project.has("out.md")
        assert "waiting for M001" in project.gsd("queue").out
        assert project.read(".gsd/from-database/STATE.md") == "Other"
        assert "`[deferred]`" in project.read(ROADMAP)
        assert "Small" in project.read(".gsd/from-database/rows.json")
        assert "R001 — Sell tea" in project.read(".gsd/REQUIREMENTS.md")
        assert project.gsd("migrate", "--adopt", "--dry-run", "--json").json["files"] == []
        project.wave("test ! -e .gsd/gsd.db; work; finish")
        for said in ("Only here", "D007 Store: SQLite", "Mind the kettle"):
            assert said in project.prompt("01-02")
        assert on_disk() == before and project.gsd("status", "--json").json["problems"] == []

        with database:
            database.execute("INSERT INTO decisions VALUES ('D008', 'More', '', '')")
        assert "migrate --adopt" in project.gsd("decide", "x", code=1).err


def test_a_closed_database_gains_no_side_files_and_a_broken_one_is_named(project):
    with closing(sqlite3.connect(project.path / ".gsd/gsd.db")) as database:
        database.executescript(SCHEMA)
    project.gsd("status")
    assert [file.name for file in (project.path / ".gsd").glob("gsd.db*")] == ["gsd.db"]
    project.write(".gsd/gsd.db", "not a database, though it is long enough to have a header" * 9)
    assert "gsd.db cannot be read" in project.gsd("status").out


def test_nothing_is_written_while_upstream_runs(project):
    project.write(".gsd/auto.lock", json.dumps({"pid": os.getpid()}))
    assert "GSD is running" in project.gsd("decide", "x", code=1).err
    project.write(".gsd/auto.lock", json.dumps({"pid": 2**30}))
    project.gsd("decide", "x")
    (project.path / ".gsd/auto.lock").unlink()
    (project.path / ".gsd.lock").mkdir()
    assert "GSD is running" in project.gsd("decide", "y", code=1).err


def test_steering_reaches_every_slice_that_is_planned_before_any_of_them_runs(project):
    project.write(ROADMAP, "- [ ] **S01: A** `depends:[]`\n- [ ] **S02: B** `depends:[]`\n")
    for id in ("S01", "S02"):
        task(project, "T01", slice=f"{MILESTONE}/slices/{id}")
    project.commit()
    project.gsd("steer", "Use blue")
    for _ in range(2):
        project.gsd("next", *AGENT)
    assert project.ran == ["01-replanner", "02-replanner"]
    assert next_unit(project)["units"] == ["01-01", "02-01"] and "D001" in project.gsd("decide").out


def test_later_work_completes_neither_a_parked_milestone_nor_a_reopened_one(project):
    project.write(ROADMAP, "- [ ] **S01: Core**\n")
    project.write(f"{MILESTONE}/M001-SUMMARY.md", "Shipped")
    project.plans("01-01")
    project.wave()
    assert next_unit(project)["role"] == "verifier"
    project.gsd("skip", "--phase", "S01")
    project.gsd("park")
    project.write(".gsd/milestones/M002/slices/S01/S01-SUMMARY.md", "Built")
    assert [m["status"] for m in project.gsd("queue", "--json").json["milestones"]] == [
        "parked",
        "active",
    ]
