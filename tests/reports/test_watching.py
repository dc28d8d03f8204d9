"""`status --watch`, `graph` and `report`."""

import json
import os
import re
from html.parser import HTMLParser

import pytest
from harness import Running, in_terminal, wait_until, write_script
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from gsd_git.cli.render.board import table_of
from gsd_git.cli.render.graph import _lanes
from gsd_git.cli.render.tables import width
from gsd_git.reports.activity import Activity
from gsd_git.reports.graph import Node

MARKUP = 'Fix </title><script>alert("x")</script> [red]&amp; `a` %%{init}%% \x1b[31m'
CHINESE = "账本与退款接口" * 9


class Watch:
    def __init__(self, project):
        self.running = Running(["git-gsd", "status", "--watch", "--json"], project.path, {})

    def until(self, condition):
        sights = map(json.loads, self.running.process.stdout)
        return next(sight for sight in sights if condition(sight))


def test_watching_warns_of_a_conflict_in_uncommitted_work_and_ends_with_the_run(project):
    project.plans("01-01", "01-02")
    scripts = {
        "01-01": "put shared.txt 'ONE\ntwo\nthree'; signal started; await go; finish",
        "01-02": "printf 'one\ntwo\nTHREE\n' >shared.txt; echo apart; await clash;"
        "echo other >shared.txt; await go; git restore shared.txt; work; finish",
    }
    wave = project.start_wave(scripts)
    watch = Watch(project)

    apart = watch.until(lambda sight: sight["plans"][1]["last"] == "apart")
    project.signal("clash")
    clash = watch.until(lambda sight: sight["conflicts"])
    project.signal("go")

    one, two = clash["plans"]
    assert clash["conflicts"] == [{"between": [one["id"], two["id"]], "paths": ["shared.txt"]}]
    assert (apart["run"], apart["conflicts"], one["commits"], two["commits"]) == ("live", [], 1, 0)
    assert 0 <= two["idle"] < two["seconds"]
    assert wave.result(0) and watch.until(lambda sight: not sight["plans"])["run"] is None
    assert watch.running.result(0)


def first_sight(project):
    watch = Watch(project)
    sight = watch.until(bool)
    watch.running.process.kill()
    watch.running.result()
    return sight


def test_work_by_hand_is_watched_against_the_target_and_without_a_journal(project):
    project.write("lib/a.txt", "a\n")
    project.plans("01-01", "01-02", "01-03")
    trees = [p["worktree"] for p in project.gsd("wave", "--manual", "--json").plans.values()]
    project.sh("git mv lib src; printf 'one\ntwo\nTHREE\n' >shared.txt", cwd=trees[0])
    project.sh("echo b >lib/b.txt", cwd=trees[1])
    project.sh("printf 'ONE\ntwo\nthree\n' >shared.txt", cwd=trees[2])
    for tree in trees:
        project.sh("echo $PWD >.planning/STATE.md", cwd=tree)
    project.sh("printf 'Mine\ntwo\nthree\n' >shared.txt; git commit -qam mine; rm .git/gsd/*.db")
    for tree in trees:
        project.sh("mkdir .venv; echo $PWD >.venv/pyvenv.cfg", cwd=tree)

    def stored():
        return {
            file: file.read_bytes() for file in project.path.glob(".git/**/*") if file.is_file()
        }

    before = stored()

    sight = first_sight(project)

    assert [c["between"] for c in sight["conflicts"]] == [["01-01", "01-02"], ["01-03", "main"]]
    assert [plan["state"] for plan in sight["plans"]] == ["prepared"] * 3
    assert stored() == before


def test_cost_shows_while_an_agent_runs_and_is_added_up_in_the_report(project, monkeypatch):
    project.plans("01-01")
    step = {"type": "step_finish", "part": {"cost": 0.25, "tokens": {"input": 1200}}}
    work = project.agent(f"echo '{json.dumps(step)}'; signal started; await go; work; finish")[1]
    write_script(project.scratch / "agents/opencode", work)
    monkeypatch.setenv("PATH", f"{project.scratch}/agents:{os.environ['PATH']}")
    project.gsd("config", "set", "agent", "opencode")
    wave = Running(["git-gsd", "wave"], project.path, {})
    wait_until((project.scratch / "started").exists)

    sight = first_sight(project)
    project.signal("go")
    wave.result(0)

    assert sight["cost_usd"] == sight["plans"][0]["cost_usd"] == 0.25
    assert re.search(r"Phase 01\|1\|\d:\d\d\|1,200\|\$0.25", Read(project).text)


def test_on_a_terminal_watching_stays_until_ctrl_c(project):
    project.plans("01-01")
    project.gsd("wave", "--manual")
    screen = in_terminal(project, "exec git-gsd status -w", {"prepared": "\x03"})
    assert "0 of 1 plan done" in screen and "error" not in screen
    project.gsd("cleanup", "--abandon", "01-01", "--yes")
    assert "Nothing is running. Next: git gsd wave" in project.gsd("status", "-w").out


@pytest.fixture
def tangled(project):
    project.plan("01-01", objective=CHINESE, ticket="PAY-1", requirements=["REQ-01"])
    project.plan("01-02", objective=MARKUP, files=["shared.txt"])
    project.plan("01-03", wave=2, depends_on=["01-01"])
    project.plan("01-04", wave=2, depends_on=["01-01", "01-02"], files=["x"])
    project.plan("01-05", wave=2, files=["x"])
    project.plan("02-01", folder=".planning/phases/02-extras", depends_on=["01-03"])
    project.write(".planning/REQUIREMENTS.md", f"- [ ] **REQ-01**: {MARKUP}\n")
    project.commit()
    return project


def test_the_graph_draws_what_each_plan_waits_for_within_the_terminal(tangled):
    lines = tangled.gsd("graph", env={"COLUMNS": "80"}).out.splitlines()

    assert [line[:21].rstrip() for line in lines[1:6]] == [
        "Wave 1  ○      01-01",
        "        │ ○    01-02",
        "Wave 2  ├─│─●  01-03",
        "        ●─╯    01-04",
        "Wave 3  ●      01-05",
    ]
    assert "shares x with 01-04" in lines[6] and max(map(width, lines)) <= 80
    assert "<script>" in lines[2] and "\x1b" not in lines[2]
    assert "after 01-03" in tangled.gsd("graph", "2").out
    assert tangled.gsd("graph", "--json").plans["01-05"]["after"] == ["01-04"]
    assert "no phase" in tangled.gsd("graph", "7", code=2).err


def test_mermaid_gets_every_edge_and_no_markup_from_a_title(tangled):
    text = tangled.gsd("graph", "--mermaid").out
    edges = re.findall(r"p(\d) (\S+) p(\d)", text)
    assert edges == [("0", "-->", "2"), ("0", "-->", "3"), ("1", "-->", "3"), ("3", "-.->", "4")]
    label = re.search(r'p1\["01-02, pending<br>(.*)"\]', text)[1]
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label).startswith(MARKUP[:40])
    assert not re.search(r'["<>`%&]', label) and "账本" in text


@given(st.lists(st.sets(st.integers(0, 11), max_size=4), max_size=12))
def test_the_lines_that_are_drawn_are_exactly_the_dependencies(wanted):
    needs = [{str(id) for id in ids if id < number} for number, ids in enumerate(wanted)]
    nodes = [Node(str(n), "", "", 1, sorted(ids), [], None) for n, ids in enumerate(needs)]
    above = {}
    for node, (cells, below) in zip(nodes, _lanes(nodes), strict=True):
        shapes = dict(enumerate(cells[::2]))
        assert {above[n] for n, s in shapes.items() if n in above and s != "│"} == {*node.needs}
        above[re.search("[●○]", cells).start() // 2] = node.id
        above = {n: above[n] for n, shape in enumerate(below[::2]) if shape == "│"}
    assert not above


class Read(HTMLParser):
    def __init__(self, project):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(project.gsd("report", "-o", "-").out)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += f"{data}|"


def test_the_report_has_the_project_as_text_and_needs_no_other_file(tangled):
    tangled.wave({"01-02": "exit 3"}, code=1)

    page = Read(tangled)

    assert "1 of 6 plans done" in page.text and "The agent exited with 3" in page.text
    assert CHINESE in page.text and page.text.count(MARKUP[:40]) == 3
    assert "Phase 01|Core|in progress" in page.text
    assert "PAY-1|01-01|1 of 1 plan" in page.text and "Phase 01|2|" in page.text
    assert "script" not in page.tags and [name for name, _ in page.attributes].count("d") == 4
    assert all(value[0] == "#" for name, value in page.attributes if name in ("href", "src"))


@pytest.mark.both_layouts
def test_a_report_leaves_the_checkout_clean_and_replaces_only_a_report(project):
    project.plans("01-01")
    assert "<h2>Progress" in project.read(project.gsd("report").out.strip()) and not project.dirt
    for _ in range(2):
        assert project.gsd("report", "-o", "out/a.html", "--json").json["path"].endswith("a.html")
    assert "not an earlier report" in project.gsd("report", "-o", "shared.txt", code=2).err
    assert project.dirt == "?? out/" and "Wave 1" in project.gsd("graph").out


def test_agents_that_outlive_a_killed_run_are_named(project):
    project.plans("01-01")
    wave = project.start_wave("signal started; await go")
    wave.process.kill()
    wave.result()
    assert "agents still work on 01-01" in project.gsd("status").out
    assert [plan["id"] for plan in first_sight(project)["plans"]] == ["01-01"]
    project.gsd("stop")
    assert "still work" not in project.gsd("status").out
    assert first_sight(project)["blocked"][0]["status"] == "held"


def test_a_plan_of_another_workstream_is_a_rival_too(project):
    project.plans("01-01")
    project.plan("01-01", folder=".planning/workstreams/side/phases/01-core")
    project.commit()
    for ws in ([], ["--ws", "side"]):
        tree = project.gsd("wave", "--manual", "--json", *ws).plans["01-01"]["worktree"]
        project.sh("echo $PWD >shared.txt", cwd=tree)
    assert first_sight(project)["conflicts"][0]["between"] == ["01-01", "side/01-01"]


def test_a_table_that_cannot_fit_shows_who_is_at_work_and_counts_the_rest():
    rows = [Activity(f"01-{n:02}", "finished" if n < 25 else "running", 61) for n in range(27)]
    console = Console(width=40, record=True)
    console.print(table_of(rows, 40, 5))
    lines = [line.split() for line in console.export_text().splitlines()]
    assert lines[1:3] == [["01-25", "running", "1:01"], ["01-26", "running", "1:01"]]
    assert lines[4:] == [["and", "24", "finished"]]


def test_every_cycle_is_named(project):
    for id, needs in (("01-01", "01-02"), ("01-02", "01-01"), ("01-03", "01-03")):
        project.plan(id, depends_on=[needs])
    assert len(project.gsd("status", "--json").json["problems"]) == 2
    assert project.gsd("graph").out.count("dependency cycle") == 3
