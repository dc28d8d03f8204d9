"""Memory and steering, in both layouts."""

import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_roles import AGENT, QUICK, next_unit, twist

from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.planning.memory import registers
from gsd_git.planning.memory.paths import DECISIONS, KNOWLEDGE
from gsd_git.planning.memory.registers import Entry
from gsd_git.wording import one_line

both_layouts = pytest.mark.both_layouts
SUMMARY = """finish '---
key-decisions:
  - Cents: never floats
  - None - as planned
  - None of them may block
---
## Lessons
- Mind
  the cache'"""


def listed(project, *command):
    [rows] = project.gsd(*command, "--json").json.values()
    return rows


def milestones(project):
    return [(each["name"], each["status"]) for each in listed(project, "queue")]


@given(
    st.lists(
        st.text("ab |*`<&\\\n_[é#", min_size=1).filter(str.strip), min_size=1, unique_by=one_line
    ),
    st.sampled_from(["decision", "rule", "lesson"]),
)
def test_whatever_is_recorded_reads_back_as_it_was_said(texts, kind):
    files = EditedFiles(DiskFiles(Path(os.devnull)))
    for text in texts * 2:
        for path, new in registers.add(files, "p", [Entry(kind, text)])[0].items():
            assert new.startswith((files.read(path) or b"").decode())
            files.write(path, new)
    found = registers.read(files, "p", DECISIONS if kind == "decision" else KNOWLEDGE)
    assert [entry.text for entry in found] == list(map(one_line, texts))
    assert [entry.id[1:] for entry in found] == [f"{n + 1:03}" for n in range(len(texts))]


@both_layouts
def test_decisions_are_superseded_and_never_erased_and_reach_prompts(project):
    project.plans("01-01")
    project.gsd("decide", "Use SQLite", "--why", "Small")
    project.gsd("decide", "Use Postgres", "--supersedes", "d001")
    project.gsd("knowledge", "No tabs")
    assert "already superseded" in project.gsd("decide", "x", "--supersedes", "D001", code=2).err
    assert [(d["id"], d["superseded_by"]) for d in listed(project, "decide")] == [
        ("D001", "D002"),
        ("D002", ""),
    ]
    prompt = project.gsd("prompt", "executor").out
    assert "D002 Use Postgres" in prompt and "K001 No tabs" in prompt and "SQLite" not in prompt
    assert "may only read" in project.gsd("decide", "x", env={"GSD_ROLE": "executor"}, code=1).err


@both_layouts
@pytest.mark.slow_after_first
def test_a_wave_gathers_decisions_and_lessons_in_its_one_state_commit(project):
    project.plan("01-03", wave=2)
    project.plans("01-01", "01-02")
    project.wave(f"work; {SUMMARY}")
    changed = project.git("show", "--format=", "--name-only").split()
    assert {".planning/DECISIONS.md", ".planning/KNOWLEDGE.md", ".planning/STATE.md"} <= set(
        changed
    )
    assert [d["text"] for d in listed(project, "decide")] == [
        "Cents: never floats",
        "None of them may block",
    ]
    project.wave()
    assert "L001 Mind the cache" in project.prompt("01-03")


def test_memory_past_the_budget_keeps_what_is_relevant_and_says_what_is_left_out(project):
    notes = [
        "The kettle boils at ninety",
        *(f"Fact number {n} about nothing much" for n in range(50)),
    ]
    project.write(".planning/KNOWLEDGE.md", "".join(f"- {note}\n" for note in notes))
    project.config({"memory_budget": 100})
    project.plan("01-01", body="Descale the kettle.")
    prompt = project.gsd("prompt", "executor").out
    assert "kettle boils" in prompt and prompt.count("Fact number") == 2
    assert "Left out for size: 48 notes, in `.planning/KNOWLEDGE.md`" in prompt


@both_layouts
@pytest.mark.slow_after_first
def test_requests_during_a_run_are_applied_by_the_run_between_waves(project, quick_start):
    project.plan("01-02", wave=2)
    project.plan("01-03", wave=2)
    project.plans("01-01")
    scripts = {"01-01": "git gsd capture From the agent; signal started; await go; work; finish"}
    wave = project.start_wave(scripts, "--all")
    before = project.tip
    for command in (
        ("steer", "Use blue"),
        ("skip", "01-03"),
        ("decide", "Tea"),
        ("queue", "add", "Later"),
    ):
        assert project.gsd(*command).out.startswith("Queued")
    project.gsd("skip", "01-09", code=2)
    assert "being worked on" in project.gsd("skip", "01-01", code=1).err
    project.gsd("queue", "reorder", "Later")
    project.gsd("decide", "Coffee", "--supersedes", "D009")
    assert project.tip == before and "waiting to be applied" in project.gsd("status").out
    project.signal("go")

    said = wave.result(0).err

    assert project.ran == ["01-01", "01-02"] and project.statuses()["01-03"] == "skipped"
    assert "- Use blue" in project.prompt("01-02") and "D001 Tea" in project.prompt("01-02")
    assert "could not remember: " in said and project.dirt == ""
    assert [capture["text"] for capture in listed(project, "capture")] == ["From the agent"]


@both_layouts
@pytest.mark.slow_after_first
def test_steering_has_the_open_plans_rewritten_once_and_becomes_a_decision(project):
    project.plans("01-01")
    project.gsd("steer", "Use blue")
    project.gsd("next", *AGENT)
    assert project.ran == ["01-replanner"] and "- Use blue" in project.prompt("01-replanner")
    assert (
        next_unit(project)["kind"] == "wave" and listed(project, "decide")[0]["text"] == "Use blue"
    )


@both_layouts
@pytest.mark.slow
def test_the_loop_sorts_a_persons_captures_and_acts_on_them(project, quick_start):
    project.config(QUICK)
    project.plans("01-01")
    # The scripted triager takes a capture's first word as its class.
    for text in ("quick-task now", "inject this", "defer that", "mine"):
        project.gsd("capture", text)
    project.gsd("triage", listed(project, "capture")[-1]["id"], "--as", "note")
    twist(project, "git gsd capture quick-task for ever")

    for _ in range(4):
        project.gsd("next", *AGENT)

    assert [id.partition("-cap")[0] for id in project.ran] == [
        "triager",
        "quick",
        "01-replanner",
        "01-01",
    ]
    statuses = [capture["status"] for capture in listed(project, "capture")]
    assert statuses == ["resolved"] * 4 + ["pending"] * 4


def test_triage_during_a_wave_runs_between_its_waves(project):
    project.plan("01-02", wave=2)
    project.plans("01-01")
    triager = """grep -o '^- CAP-.*' "$SCRATCH/prompt-$GSD_PLAN_ID" >"$GSD_OUTPUT\""""
    wave = project.start_wave(
        {"01-01": "signal started; await go; work; finish", "tri*": triager}, "--all"
    )
    project.gsd("capture", "inject blue")
    assert project.gsd("triage").out.startswith("Queued")
    project.signal("go")
    wave.result(0)
    assert "- inject blue" in project.prompt("01-02")


@both_layouts
@pytest.mark.slow_after_first
def test_a_held_plan_can_be_skipped_and_its_work_stays(project):
    project.plan("01-02", depends_on=["01-01"])
    project.plans("01-01")
    ref = project.wave("work; exit 1", code=1).plans["01-01"]["ref"]
    assert "will run without it: 01-02" in project.gsd("skip", "01-01").out
    assert project.wave().outcomes == {"01-02": "landed"}
    assert project.show(ref, "01-01.txt") and project.worktrees == []
    project.gsd("skip", "--phase", "2")
    assert project.gsd("status", "--json").json["phases"][1]["status"] == "complete"


@both_layouts
@pytest.mark.slow_after_first
def test_milestones_are_queued_reordered_parked_and_brought_back_whole(project):
    project.plan("01-02", wave=2)
    project.plans("01-01")
    project.wave()
    before, roadmap = project.statuses(), project.read(".planning/ROADMAP.md")
    state = project.read(".planning/STATE.md")
    for name in ("Sharing | *all*", "Billing", "Spare"):
        project.gsd("queue", "add", name)
    project.gsd("queue", "discard", "Spare", "--yes")
    project.gsd("park", "--reason", 'Not "now"')
    assert sorted(milestones(project))[0] == ("Billing", "queued")
    assert ("Sharing | *all*", "active") in milestones(project)
    assert 'parked: Not "now"' in project.gsd("queue").out
    assert next_unit(project)["role"] == "project-researcher" and project.wave().outcomes == {}

    project.gsd("unpark")
    [first] = (
        each["id"] for each in listed(project, "queue") if each["name"][:4] not in ("Shar", "Bill")
    )
    project.gsd("queue", "reorder", first)
    project.gsd("queue", "discard", "Sharing | *all*", "--yes")

    assert (project.statuses(), project.read(".planning/STATE.md"), project.dirt) == (
        before,
        state,
        "",
    )
    assert set(project.read(".planning/ROADMAP.md").splitlines()) >= set(roadmap.splitlines())
    assert "stays as a record" in project.gsd("queue", "discard", "--yes", code=1).err
    assert project.wave().outcomes == {"01-02": "landed"}
    assert len(list((project.path / ".git/gsd/rescued").rglob("*CONTEXT.md"))) == 2


def test_a_parked_milestone_is_discarded_only_if_nothing_of_it_has_landed(project):
    project.plans("01-01")
    project.gsd("park")
    [plan] = project.path.glob(".planning/queue/*/phases/*/01-01-PLAN.md")
    name, summary = plan.parents[2].name, plan.with_name("01-01-SUMMARY.md")
    summary.write_text("# Done\n")
    assert "stays as a record" in project.gsd("queue", "discard", name, "--yes", code=1).err
    summary.unlink()
    project.gsd("queue", "discard", name, "--yes")
    assert not plan.exists()


@both_layouts
def test_with_its_only_milestone_parked_the_loop_waits(project):
    project.write(".planning/PROJECT.md", "Tea")
    project.commit()
    project.gsd("park")
    assert next_unit(project)["command"].startswith("git gsd unpark ")


def test_a_decision_is_filed_under_the_phase_that_the_work_has_reached(project):
    project.plan("02-01", folder=".planning/phases/02-extras")
    project.plans("01-01")
    project.gsd("decide", "Early")
    project.gsd("wave", "2", *project.agent())
    project.gsd("decide", "Late")
    register = project.read(".planning/DECISIONS.md")
    assert "| D001 | 01 |" in register and "| D002 | 02 |" in register
