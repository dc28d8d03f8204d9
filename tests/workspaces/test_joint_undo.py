"""One change across the members of a workspace is taken back everywhere, or nowhere."""

import pytest
from services import RENAME, Services

RENAMED = {"api": "full_name", "web": "full_name"}
AS_BEFORE = {"api": "name", "web": "name"}


def undo(services, *args, **options):
    return services.gsd("workspace", "undo", "--yes", "--json", *args, **options)


def change_id(member):
    return member.git("log", "-1", "--format=%(trailers:key=GSD-Change,valueonly)").strip()


@pytest.fixture
def two(tmp_path):
    return Services.make(tmp_path, "web")


def test_a_change_is_undone_in_every_member_or_in_none_and_lands_again(two):
    api, web = two.members.values()
    two.add_rename("api", "web")
    two.wave(RENAME, "--check", "touch $SCRATCH/old-check")
    (two.scratch / "old-check").unlink()
    landed, change = two.tips, change_id(api)

    assert f"`git gsd workspace undo {change}`" in api.gsd("undo", "--yes", code=1).err
    assert "in web, " in api.gsd("undo", "01-01", "--yes", code=1).err
    assert "the workspace's check" in undo(two, "--check", "grep full api/field.txt", code=1).err
    web.write("field.txt", "mine\n")
    assert "field.txt" in undo(two, code=1).err
    assert two.tips == landed
    web.git("checkout", "field.txt")

    result = undo(two)

    assert set(result.plans) == {"api:01-01", "web:01-01"} and two.fields == AS_BEFORE
    assert "touch $SCRATCH/old-check" in result.err and not (two.scratch / "old-check").exists()
    assert change_id(api) == change_id(web) != change
    assert "is left to undo" in undo(two, change, code=1).err
    assert "no landing to undo" in undo(two, code=1).err
    two.wave(RENAME)
    assert two.fields == RENAMED
