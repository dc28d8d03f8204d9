"""One change across the members of a workspace lands everywhere, or nowhere."""

import pytest
from services import RENAME, Services

LANDED = {"api:01-01": "landed", "web:01-01": "landed"}


@pytest.fixture
def two(tmp_path):
    return Services.make(tmp_path, "web")


def change_ids(member):
    return member.git("log", "--format=%(trailers:key=GSD-Change,valueonly)").split()


def test_halves_that_need_each_other_land_as_one_change_and_a_bad_plan_does_not(two):
    two.add_rename("api", "web")
    two.members["api"].check("test ! -e 01-02.txt")
    two.add_plan("api:01-02")

    result = two.wave({"*:01-01": RENAME}, code=1)

    assert result.outcomes == {**LANDED, "api:01-02": "held"}
    assert two.fields == {"api": "full_name", "web": "full_name"}
    assert "in api, `test ! -e 01-02.txt` exited" in result.plans["api:01-02"]["reason"]
    assert result.plans["api:01-02"]["next"][0][0] == "git -C api gsd retry 01-02"
    assert {gate["name"] for gate in result.plans["api:01-01"]["gates"]} == {"test", "web:test"}
    api, web = map(change_ids, two.members.values())
    assert len(api) == 2 and set(api) == set(web) and len(set(web)) == 1
    assert [each.dirt for each in two.members.values()] == ["", ""]
    assert len(two.members["web"].worktrees) == 2  # The member, and the held plan's copy of it.


@pytest.mark.repositories
def test_a_change_that_one_client_lacks_lands_nowhere_until_that_has_its_plan(tmp_path):
    three = Services.make(tmp_path, "web", "admin")
    three.add_rename("api", "web")
    before = three.tips

    held = three.wave(RENAME, code=1).plans

    assert three.tips == before
    for plan in held.values():
        assert "passes its own gates" in plan["reason"] and "in admin, " in plan["reason"]
    three.add_rename("admin")
    assert set(three.wave(RENAME).outcomes.values()) == {"landed"}
    assert set(three.fields.values()) == {"full_name"}
    assert sorted(three.ran) == ["admin:01-01", "api:01-01", "web:01-01"]


def test_a_wave_in_one_member_cannot_break_another(two):
    api = two.members["api"]
    two.add_rename("api")
    two.add_plan("api:01-02")
    two.members["web"].write("field.txt", "full_name\n")  # Uncommitted, so no check sees it.

    result = api.wave({"01-01": RENAME}, code=1)

    assert result.outcomes == {"01-01": "held", "01-02": "landed"}
    assert "in web, " in result.plans["01-01"]["reason"] and not change_ids(api)


@pytest.mark.repositories
def test_a_member_that_was_failing_already_holds_no_other(two):
    two.members["web"].check("false")
    two.members["web"].commit()
    two.add_plan("api:01-01")

    assert "as it did before" in two.wave().notes("api:01-01")


def test_a_plan_starts_on_the_held_work_that_it_depends_on_and_lands_with_it(two):
    two.add_rename("api")
    two.add_rename("web", depends_on=["api:01-01"])
    two.add_plan("web:01-02", wave=2, depends_on=["01-01"])

    assert two.wave(RENAME).outcomes == LANDED
    assert two.ran == ["api:01-01", "web:01-01"]


@pytest.mark.repositories
def test_a_dependency_that_lands_alone_frees_a_plan_for_the_next_wave(two):
    two.add_plan("api:01-01")
    two.add_plan("web:01-01", depends_on=["api:01-01"])
    two.add_plan("api:01-02", wave=2, depends_on=["web:01-01"])

    assert two.wave().outcomes == {"api:01-01": "landed"}
    two.wave(None, "--all")

    assert two.ran == ["api:01-01", "web:01-01", "api:01-02"]


def test_a_group_is_held_whole_even_if_a_part_would_pass(two):
    two.add_plan("api:01-01")
    two.add_plan("web:01-01", lands_with=["api:01-01"])
    before = two.tips

    held = two.wave({"web:01-01": "work; exit 1"}, code=1).plans
    two.members["api"].land("--no-check", code=1)
    two.members["web"].retry("01-01", "finish", code=1)

    assert held["api:01-01"]["reason"] == "it can land only together with web:01-01"
    assert two.tips == before
    assert two.land().outcomes == LANDED


@pytest.mark.repositories
def test_the_check_of_a_wave_stays_with_its_work_and_sees_the_files_at_the_root(two):
    two.add_plan("api:01-01")
    two.add_plan("web:01-01")
    two.write("both.sh", "test -e api/01-01.txt && test -e web/01-01.txt")
    before = two.tips

    held = two.wave({"web:01-01": "exit 1"}, "--check", "sh both.sh", code=1).plans
    two.members["api"].land(code=1)

    assert "the workspace's check `sh both.sh` exited" in held["api:01-01"]["reason"]
    assert two.tips == before
    two.members["web"].retry("01-01", code=1)
    landed = two.land()
    assert landed.outcomes == LANDED
    assert landed.plans["web:01-01"]["gates"][-1]["name"] == "workspace"


@pytest.mark.repositories
def test_a_review_in_one_member_holds_the_whole_change(two):
    two.members["api"].check("true", review=True)
    two.add_rename("api", "web")

    assert set(two.wave(RENAME, code=1).outcomes.values()) == {"waiting"}
    assert two.land().outcomes == LANDED


@pytest.mark.parametrize("needed, fault", [("web:01-01", "cycle"), ("web:09-09", "web:09-09")])
def test_cycles_and_unknown_ids_are_refused_before_any_agent_runs(two, needed, fault):
    two.add_plan("api:01-01", depends_on=[needed])
    two.add_plan("web:01-01", depends_on=["api:01-01"])
    two.add_plan("web:01-02")

    assert fault in two.wave(code=2).err
    assert two.ran == []


@pytest.mark.repositories
def test_resume_in_any_member_goes_on_with_the_whole_wave_and_its_check(two):
    two.add_rename("api")
    two.add_rename("web", depends_on=["api:01-01"])
    limit = 'test -e "$SCRATCH/again" || { signal again; exit 75; }'

    stopped = two.wave({"web:*": f"{limit}; {RENAME}", "*": RENAME}, "--check", "true", code=1)
    resumed = two.members["api"].gsd("resume", "--json")

    assert "`git gsd workspace resume` goes on" in stopped.err
    assert resumed.outcomes == LANDED
    assert resumed.plans["web:01-01"]["gates"][-1]["command"] == "true"
    assert "Nothing is left" in two.gsd("workspace", "resume").err
