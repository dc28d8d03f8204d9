"""What must not land in a workspace, and what must not be held there."""

import pytest
from services import RENAME, Services

pytestmark = pytest.mark.repositories
LANDED = {"api:01-01": "landed", "web:01-01": "landed"}


@pytest.fixture
def two(tmp_path):
    return Services.make(tmp_path, "web")


def test_code_neither_lands_nor_is_undone_while_a_member_cannot_be_checked(two):
    api, web = two.members.values()
    two.add_plan("api:01-01")
    two.add_plan("api:01-02", wave=2, files=[])
    settings = web.read(".planning/config.json")
    web.write(".planning/config.json", "{")

    assert "cannot run without web" in api.wave(code=1).plans["01-01"]["reason"]
    web.write(".planning/config.json", settings)
    assert api.land().outcomes == {"01-01": "landed"}

    web.write(".planning/config.json", "{")
    assert api.wave("finish").outcomes == {"01-02": "landed"}  # Only its summary.
    assert "cannot run without web" in api.gsd("undo", "01-01", "--yes", code=1).err


def test_no_check_for_one_plan_does_not_land_a_half_that_was_not_named(two):
    two.add_rename("api")
    two.add_plan("web:01-01")
    two.wave({"api:*": RENAME, "web:*": "put field.txt other; finish"}, code=1)

    assert two.land("web:01-01", "--no-check").outcomes == {"web:01-01": "landed"}
    assert two.fields["api"] == "name"


def test_a_reviewed_change_lands_after_one_half_was_sent_back(two):
    two.add_rename("api")
    two.add_rename("web", depends_on=["api:01-01"])
    two.wave(RENAME, "--review", code=1)
    before = two.tips

    two.members["web"].retry("01-01", 'put seen.txt "$(cat ../api/field.txt)"; finish', code=1)

    assert set(two.land(code=1).outcomes.values()) == {"waiting"}  # For the new half's review.
    assert two.tips == before
    assert two.land().outcomes == LANDED
    assert two.members["web"].read("seen.txt") == "full_name\n"


@pytest.mark.parametrize("gate", ["test_command", "build_command"])
def test_a_member_finds_what_another_builds_wherever_the_run_began(two, gate):
    api, web = two.members.values()
    api.check("true", build_command="cp field.txt built.txt")
    web.config({"test_command": "true", gate: "cmp field.txt ../api/built.txt"})
    two.add_plan("api:01-01", files=["README.md"])
    two.add_plan("web:01-01")

    assert web.wave().outcomes == {"01-01": "landed"}
    assert api.wave("put README.md words; finish").outcomes == {"01-01": "landed"}


def test_every_build_comes_before_any_test(two):
    api, web = two.members.values()
    api.check("test -e ../web/built.txt")
    web.check("true", build_command="touch built.txt")
    web.commit()
    two.add_plan("api:01-01")

    assert two.wave().outcomes == {"api:01-01": "landed"}


def test_a_member_that_is_a_link_holds_code_and_is_named(two):
    api, web = two.members.values()
    two.add_plan("api:01-01")
    web.path.symlink_to(web.path.rename(two.scratch / "away"))

    result = api.wave(code=1)

    assert "web is left out: it is a link" in result.err
    assert result.outcomes == {"01-01": "held"}


def test_a_wave_in_which_nothing_can_start_says_why_and_fails(two):
    two.add_plan("api:01-01")
    two.add_plan("web:01-01", depends_on=["api:01-01"])
    two.wave("exit 1", code=1)

    assert two.wave(code=1).outcomes == {"api:01-01": "held", "web:01-01": "waiting"}


def test_a_wave_with_no_check_takes_a_held_half_only_if_one_of_its_plans_needs_it(two):
    two.add_rename("api")
    two.add_plan("web:01-02")
    two.members["api"].wave(RENAME, code=1)

    assert two.wave(None, "--no-check").outcomes == {"web:01-02": "landed"}
    two.add_rename("web", depends_on=["api:01-01"])
    assert two.wave(RENAME, "--no-check").outcomes == LANDED
