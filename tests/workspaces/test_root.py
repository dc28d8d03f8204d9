"""`status`, `graph` and `report` at a workspace's root."""

import pytest
from members import three_members

from gsd_git.model import Unit
from gsd_git.run.execute import new_record
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.workspaces.graph import workspace_nodes
from gsd_git.workspaces.progress import read_workspace


@pytest.fixture
def members(tmp_path):
    members = three_members(tmp_path)
    members["web"].plan("01-01", depends_on=["api:01-01"], objective="<b>Client</b>")
    members["lib"].plan("01-01", lands_with=["api:01-01"])
    return members


def test_it_shows_every_member_even_inside_another_repository(members, tmp_path):
    members.git("init", "-q", tmp_path)
    members.write("../.planning/STATE.md", "# Someone else's\n")

    status = members.gsd("status", "--json").json

    assert [each["name"] for each in status["members"]] == ["api", "web", "lib"]
    assert status["edges"] == [{"plan": "web:01-01", "depends_on": "api:01-01"}]
    assert status["groups"] == [["api:01-01", "lib:01-01"]]
    assert status["next"] == "git gsd workspace wave"
    assert "lands with api:01-01" in members.gsd("graph").out
    assert "p0 --> p2" in members.gsd("graph", "--mermaid").out
    assert "&lt;b&gt;Client" in members.gsd("report", "-o", "-").out
    assert "`git gsd workspace land`" in members.gsd("land", code=2).err
    assert members.gsd("workspace", "status", "--json").json["path"] == str(members.path)
    members.sh("rm -rf api")
    text = members.gsd("status").out
    assert "api is missing" in text and "These land together" in text


def test_what_is_next_follows_the_work(members):
    def hold(name, kind):
        record = new_record(members.context(name), Unit.of(members.loaded(name)["01-01"]))
        record.put_on_hold(Hold.because("so", kind))
        return record

    def command():
        return read_workspace(members.path, None, None).next.command

    hold("api", HoldKind.GROUP)
    lib = hold("lib", HoldKind.RETRY)
    assert command() == "git gsd workspace wave"
    hold("web", HoldKind.GROUP)
    assert command() == "git -C lib gsd retry 01-01"
    lib.put_on_hold(Hold.because("so", HoldKind.GROUP))
    assert command() == "git gsd workspace land"
    lib.put_on_hold(Hold.because("so", HoldKind.RESUME))
    assert command() == "git gsd workspace resume"


def test_a_cycle_is_drawn_apart_and_nothing_is_advised(members):
    members["api"].plan("01-01", depends_on=["web:01-01"])

    found = read_workspace(members.path, None, None)

    waves = [(node.id, node.wave) for node in workspace_nodes(found)]
    assert waves == [("lib:01-01", 1), ("api:01-01", None), ("web:01-01", None)]
    assert "makes a cycle" in found.faults[0] and found.next.command is None
