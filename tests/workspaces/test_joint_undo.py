"""One change across the members of a workspace is taken back everywhere, or nowhere."""

import pytest
from gsd2 import Gsd2Project
from harness import Project
from services import RENAME, Services

slow = pytest.mark.repositories
RENAMED = {"api": "full_name", "web": "full_name"}
AS_BEFORE = {"api": "name", "web": "name"}


def undo(services, *args, **options):
    return services.gsd("workspace", "undo", "--yes", "--json", *args, **options)


def change_id(member):
    return member.git("log", "-1", "--format=%(trailers:key=GSD-Change,valueonly)").strip()


@pytest.fixture
def two(tmp_path):
    return Services.make(tmp_path, "web")


@pytest.mark.slow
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


@pytest.fixture
def three(tmp_path):
    """One has had a landing of its own, and then all have landed the rename."""
    made = Services.make(tmp_path, "web", "admin", options=("--strategy", "clone"))
    made.add_plan("web:01-02")
    made.wave()
    made.add_rename(*made.members)
    made.before = made.tips
    made.wave(RENAME)
    return made


def rewrite(services, name, how):
    base = services.before[name]
    squash = f"t=$(git rev-parse HEAD); git reset -q --hard {base}; git merge -q --squash $t"
    scripts = {
        "rebase": f"git rebase -q --force-rebase {base}",
        "squash": f"{squash}; git commit -q --no-edit",
        "bare title": f"{squash}; git commit -qm Rename",
        "revert": "git revert --no-edit -m 1 HEAD~1",
        "reset": f"git reset -q --hard {base}",
    }
    services.members[name].sh(scripts[how])


def forget(services):
    """As in fresh clones."""
    services.sh("rm -r */.git/gsd")


def would_undo(services, *args):
    return sorted(undo(services, "--dry-run", *args).plans)


@slow
@pytest.mark.parametrize("hows", [("rebase", "squash", "bare title"), ("rebase", "squash")])
def test_it_is_found_after_members_were_rewritten(three, hows):
    for name, how in zip(three.members, hows, strict=False):
        rewrite(three, name, how)
    if "bare title" not in hows:
        forget(three)

    undo(three)

    assert set(three.fields.values()) == {"name"} and three.members["web"].has("01-02.txt")
    assert would_undo(three) == ["web:01-02"]


@slow
@pytest.mark.parametrize(("how", "says"), [("revert", "by hand"), ("reset", "cannot be found")])
def test_a_half_that_is_gone_is_refused_and_the_rest_can_be_named(three, how, says):
    rewrite(three, "web", how)
    tips = three.tips

    for refused in (undo(three, code=1), three.members["api"].gsd("undo", "--yes", code=1)):
        assert says in refused.err and "web" in refused.err
        assert "`git gsd workspace undo api:01-01 admin:01-01`" in refused.err

    assert three.tips == tips
    undo(three, "api:01-01", "ADMIN:01-01")
    assert set(three.fields.values()) == {"name"}


@slow
def test_only_the_last_landing_is_taken_unless_another_is_named(three):
    change = change_id(three.members["api"])
    three.add_plan("admin:01-02")
    three.members["admin"].wave()
    assert would_undo(three) == ["admin:01-02"]
    assert would_undo(three, change) == ["admin:01-01", "api:01-01", "web:01-01"]
    assert "neither MEMBER:PLAN nor" in undo(three, "01-01", code=2).err
    assert "admin: " in undo(three, "admin:09-09", code=2).err
    # As if a teammate's landing had been pulled in.
    three.sh("cd admin; rm -r .git/gsd; git commit -q --amend --no-edit --date=2099-01-01")
    assert "cannot be sure" in undo(three, code=1).err


@slow
def test_a_conflict_or_a_live_run_in_one_member_stops_all(three):
    web, admin = three.members["web"], three.members["admin"]
    three.add_plan("admin:01-02")
    tips, running = three.tips, admin.start_wave("signal started; await go; exit 1")
    refused = undo(three, code=None)
    admin.signal("go")
    running.result()
    assert refused.code and "admin: " in refused.err and three.tips == tips
    web.sh("echo mine >field.txt; git commit -qam mine")
    tips = three.tips
    assert "cannot undo web:01-01" in undo(three, "--no-check", code=1).err
    assert three.tips == tips


@slow
@pytest.mark.parametrize("kind", [Project, Gsd2Project])
@pytest.mark.parametrize("in_git", [True, False])
def test_a_group_goes_whole_and_a_plan_that_stands_alone_may_go_alone(tmp_path, kind, in_git):
    three = Services.make(tmp_path, "web", "admin", kind=kind)
    api, web, admin = three.members.values()
    first, folder = ("01-01", ".planning") if kind is Project else ("M001/S01/T01", ".gsd")
    admin.check("false")
    admin.commit()
    three.add_plan("api:01-01")
    three.add_plan("web:01-01", lands_with=[f"api:{first}"])
    three.add_plan("web:01-02")
    for member in () if in_git else (api, web):
        member.sh(f"echo {folder} >>.gitignore; git rm -rq --cached {folder}; git commit -qam out")
    admin.plan("01-01", depends_on=[f"web:{first}"], wave=2)
    admin.commit()
    three.wave()

    refused = api.gsd("undo", "01-01", "--yes", code=1).err
    assert "`git gsd workspace undo api:01-01`" in refused
    assert "this stays: api:01-01" in web.gsd("undo", "01-02", "--yes").out
    assert would_undo(three) == [f"api:{first}", f"web:{first}"]
    result = undo(three, f"api:{first}")

    assert list(result.plans) == [f"api:{first}", f"web:{first}"]
    assert result.json["dependents"] == [f"admin:{first}"]
    assert "as it did before" in result.json["notes"][0]
    assert not api.has("01-01.txt") and not web.has("01-01.txt")
    assert set(three.wave().outcomes.values()) == {"landed"} and web.has("01-01.txt")
