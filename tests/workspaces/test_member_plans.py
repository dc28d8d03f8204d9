"""Plans that name other members' plans."""

import pytest
from harness import PHASE
from members import three_members

from gsd_git.model import Reference, Unit
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.plan_file import plan_names, reference
from gsd_git.run.execute import new_record
from gsd_git.store.holds import Hold, HoldKind


@pytest.fixture
def members(tmp_path):
    return three_members(tmp_path)


def path_of(id):
    return f"{PHASE}/{id}-PLAN.md"


def names(found):
    return [each.name for each in found]


@pytest.mark.parametrize(
    "value",
    [
        '["api:03-01", 01-02]',
        "[api:03-01, 01-02]",
        "[api:03-01,01-02]",
        "[api: 03-01, 01-02]",
        "api:03-01, 01-02",
        '["api : 03-01", "01-02"]  # why: so',
        "\n  - api: 03-01\n  - 01-02",
        "\r\n- api: [03-01]\r\n- 01-02",
    ],
)
def test_entries_are_read_however_they_are_written(value):
    front = Frontmatter(Document(f"---\ndepends_on: {value}\n---\n"), "PLAN.md")

    found = [reference(name) for name in plan_names(front, "depends_on")]

    assert found == [Reference("api", "03-01"), Reference("", "01-02")]


@pytest.mark.parametrize("entry", ["03-01 (for: x)", "Plan 03-01 for: x", "03-01: x", "http://a/b"])
def test_not_every_colon_follows_a_member(entry):
    assert reference(entry) == Reference("", entry)


def test_a_plan_waits_until_what_it_names_is_finished(members):
    members["api"].write(".planning/milestones/v1-phases/07-old/07-01-PLAN.md", "Old.")
    entries = ["api:01-01", "API:1-1", "api:1", "api:Phase 01", "api:01-01-PLAN.md", "api:2"]
    for number, entry in enumerate([*entries, "api:07-01", "web:01-01"], 2):
        members["web"].plan(f"01-0{number}", depends_on=[entry])
    members["web"].plan("01-10", lands_with=["api:01-01"])

    plans = members.loaded("web")

    assert plans["01-02"].waits_because == "it depends on api:01-01, which is unfinished"
    waits = [plan.waits_for for plan in plans.values()]
    assert waits == [(), *[("api:01-01",)] * 5, ("api:02",), (), (), ()]
    assert plans["01-09"].depends_on == ("01-01",) and plans["01-02"].depends_on == ()
    assert members.together().faults() == []
    members.finish("api", "01-01")
    assert [id for id, plan in members.loaded("web").items() if plan.waits_because] == ["01-07"]


def test_only_work_that_is_held_for_its_group_can_be_built_on(members):
    members["web"].plan("01-01", depends_on=["api:01-01"])
    record = new_record(members.context("api"), Unit.of(members.loaded("api")["01-01"]))

    record.put_on_hold(Hold.because("it fails"))
    assert members.loaded("web")["01-01"].waits_because
    record.put_on_hold(Hold.because("it breaks web", HoldKind.GROUP))
    assert not members.loaded("web")["01-01"].waits_because


def test_tasks_are_named_too_and_keep_their_place_in_their_slice(members):
    lib, slice = members["lib"], ".gsd/milestones/M002/slices/S01"
    lib.sh("rm -r .planning")
    lib.write(".gsd/milestones/M002/M002-ROADMAP.md", "# M002: Two\n\n- [ ] **S01: One**\n")
    lib.write(f"{slice}/S01-PLAN.md", "- [ ] **T01: A**\n- [ ] **T02: B**\n")
    lib.write(f"{slice}/tasks/T02-PLAN.md", "---\ndepends_on: [api:01-01]\n---\n# T02: B\n")
    entries = ["lib:M002/S01/T01", "lib:s1-t1", "lib:1", "lib:M002", "lib:M001/S01/T01"]
    for number, entry in enumerate(entries, 1):
        members["web"].plan(f"01-0{number}", depends_on=[entry])

    task = members.loaded("lib")["M002/S01/T02"]

    assert task.depends_on == ("M002/S01/T01",) and task.waits_for == ("api:01-01",)
    assert [len(plan.waits_for) for plan in members.loaded("web").values()] == [1, 1, 2, 2, 0]
    assert members.together().faults() == []


def test_groups_hold_both_ways_and_through_chains(members):
    members["web"].plan("01-01", lands_with=["api:01-01", "01-02"], depends_on=["api:01-01"])
    members["web"].plan("01-02")
    members["lib"].plan("01-01", lands_with=["web:01-02"])
    members["lib"].plan("01-02", depends_on=["api:01-01"], wave=2)
    members.finish("lib", "01-01")

    plans = members.together()

    assert plans.faults() == []
    assert names(plans.needs("api", path_of("01-01"))) == ["web:01-01", "web:01-02"]
    assert names(plans.needs("lib", path_of("01-02"))) == ["api:01-01"]
    needing = sorted(names(plans.needed_by("api", path_of("01-01"))))
    assert needing == ["lib:01-01", "lib:01-02", "web:01-01", "web:01-02"]


@pytest.mark.parametrize(
    ("api", "web", "fault"),
    [
        ({"depends_on": ["wbe:01-01"]}, {}, "names wbe:01-01, but the members are api, web, lib"),
        ({"lands_with": ["web:09-09"]}, {}, "lands_with names web:09-09, which is no plan"),
        ({"depends_on": ["web:1"]}, {"depends_on": ["lib:01-01"]}, "depends_on makes a cycle"),
        ({}, {"lands_with": ["api:01-01"], "depends_on": ["lib:01-01"]}, "waits for itself"),
        ({"lands_with": ["api:01-02"]}, {}, "ties api:01-02 to api:01-01"),
    ],
)
def test_what_can_never_land_is_a_fault(members, api, web, fault):
    members["api"].plan("01-01", **api)
    members["api"].plan("01-02", depends_on=["01-01"], wave=2)
    members["web"].plan("01-01", **web)
    members["lib"].plan("01-01", depends_on=["api:01-01"])

    [found] = members.together().faults()

    assert fault in found


def test_a_wave_refuses_faults_and_then_says_what_it_waits_for(members):
    api, web = members["api"], members["web"]
    api.plan("01-01", depends_on=["web:01-01"])
    web.plan("01-01", depends_on=["api:01-01"])
    web.commit()

    assert "cycle: web:01-01 -> api:01-01 -> web:01-01" in web.wave(code=2).err
    api.plan("01-01")
    assert "it depends on api:01-01" in web.wave(code=None).out
    assert not web.ran


def test_outside_the_workspace_a_plan_waits_but_can_be_dispatched(project):
    project.plan("01-01", depends_on=["api:01-01"], lands_with=["lib:01-01"])
    project.commit()

    status = project.gsd("status", "--json").json

    assert status["problems"] == [] and status["next"] == "git gsd dispatch 01-01"
    assert "in no workspace" in status["phases"][0]["plans"][0]["reason"]
    project.gsd("dispatch", "01-01", *project.agent())
    assert project.has("01-01.txt")


def test_renumbering_leaves_other_members_ids_alone(project):
    front = "depends_on:\n  - api: 01-01\n  - 01-01\nlands_with: [web:01-01, 01-03]"
    project.write(
        path_of("01-02"), f"---\n{front}\n---\nSee 01-01-PLAN.md, and api:01-01-PLAN.md.\n"
    )
    project.plans("01-01", "01-03")

    project.gsd("phase", "renumber", "1", "5")

    [file] = project.path.glob(".planning/phases/05-*/05-02-PLAN.md")
    front = Frontmatter(Document(file.read_text()), "")
    assert front.texts("depends_on") == ["api:01-01", "05-01"]
    assert front.texts("lands_with") == ["web:01-01", "05-03"]
    assert "See 05-01-PLAN.md, and api:01-01-PLAN.md." in file.read_text()


def test_a_group_cannot_have_two_plans_that_take_turns_at_a_file(members):
    members["api"].plan("01-01", files=["src"])
    members["api"].plan("01-02", files=["src/a.py"])
    members["web"].plan("01-01", files=["src"], lands_with=["api:01-01", "api:01-02"])

    [found] = members.together().faults()

    assert "ties api:01-02 to api:01-01, but they share a file" in found
