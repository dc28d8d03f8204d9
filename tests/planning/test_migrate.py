"""From `.planning/` to `.gsd/`."""

import pytest
from harness import PHASE, ROADMAP

LATER = ".planning/phases/02.1-fix"


def shape(project):
    phases = project.gsd("status", "--json").json["phases"]
    order = [plan["id"] for phase in phases for plan in phase["plans"]]
    return [
        (
            phase["status"],
            phase["ticket"],
            [
                (p["title"], p["status"], p["wave"], list(map(order.index, p["depends_on"])))
                for p in phase["plans"]
            ],
        )
        for phase in phases
    ]


@pytest.fixture
def project(project):
    project.write(
        ".planning/ROADMAP.md",
        ROADMAP.replace("**Plans**", "**Ticket**: PAY-7\n**Requirements**: TEA-01\n**Plans**"),
    )
    project.write(
        ".planning/REQUIREMENTS.md",
        "- [ ] **TEA-01**: Sell tea\n- [x] No id\n## Future\n- **TEA-02**: Cake\n",
    )
    project.write(
        ".planning/PROJECT.md", "| Decision | Rationale |\n|---|---|\n| Loose leaf | Taste |\n"
    )
    project.write(".planning/milestones/v0.9-phases/00-old/00-01-PLAN.md", "Old plan")
    project.write(".planning/milestones/v0.9-phases/00-old/00-01-SUMMARY.md", "Old summary")
    project.write(f"{PHASE}/01-01-SUMMARY.md", "---\nkey-decisions: [Cents]\n---\n")
    project.write(f"{PHASE}/01-CONTEXT.md", "Agreed")
    project.write(f"{PHASE}/notes.secret", "Private")
    project.config({"test_command": "true"}, project_code="PAY", brave_search="a-secret-key")
    project.plan("01-01", depends_on=["00-01"])
    project.plan("01-02", depends_on=["01"], requirements=["TEA-01"], ticket="PAY-9")
    project.plan("01-03", status="superseded")
    project.plan("01-04", wave=5, autonomous=False)
    project.plan("02.1-01", folder=LATER, depends_on=["01-02"])
    project.commit()
    return project


def test_everything_carries_over_in_one_commit_and_the_original_stays(project):
    before, tip = shape(project), project.tip
    assert "M002 v0.10: 3 slices, 5 tasks" in project.gsd("migrate", "--dry-run").out
    project.gsd("migrate", code=2)
    assert not project.has(".gsd")

    project.gsd("migrate", "--yes")

    assert shape(project) == before and project.dirt == ""
    assert project.git("rev-parse", "main~") == tip
    assert project.git("diff", tip, "--", ".planning") == ""
    assert (
        project.read(".gsd/milestones/_archived/M001/slices/S01/tasks/T01-SUMMARY.md")
        == "Old summary"
    )
    assert project.read(".gsd/milestones/M002/slices/S01/S01-CONTEXT.md") == "Agreed"
    assert [d["text"] for d in project.gsd("decide", "--json").json["decisions"]] == [
        "Loose leaf",
        "Cents",
    ]
    project.sh("! grep -rq 'a-secret-key\\|Private' .gsd")
    assert project.read(".gsd/from-planning/STATE.md") == project.read(".planning/STATE.md")
    assert "already" in project.gsd("migrate", code=2).err

    project.gsd("wave", "--exec", 'echo x >01-02.txt; echo done >"$GSD_OUTPUT"')
    assert "GSD-Project: PAY\nGSD-Plan: M002/S01/T02\nTicket: PAY-9" in project.git(
        "log", "-1", "--format=%B", "main~"
    )
    statuses = [
        line for line in project.read(".gsd/REQUIREMENTS.md").splitlines() if "Status" in line
    ]
    assert sorted(statuses) == ["- Status: deferred", *["- Status: validated"] * 2]


def test_a_dry_run_lists_a_folders_files_in_order(project):
    for name in "abcdefgh":
        project.write(f".planning/codebase/{name}.md", "Notes")
    project.commit()
    files = project.gsd("migrate", "--dry-run", "--json").json["files"]
    copied = [path for path in files if "/codebase/" in path]
    assert copied == [f".gsd/codebase/{name}.md" for name in "abcdefgh"]


def test_each_workstream_becomes_a_milestone(project):
    project.gsd("workstreams", "create", "PAY-3-api")
    project.plan("01-01", folder=".planning/workstreams/PAY-3-api/phases/01-api")
    project.commit()
    project.gsd("migrate", "--yes", "--ws", "PAY-3-api")
    found = project.gsd("status", "--json").json
    assert [(each["id"], each["status"]) for each in found["milestones"]] == [
        ("M002", "active"),
        ("M003", "queued"),
    ]
    assert (found["phases"][0]["ticket"], len(project.statuses())) == ("PAY-3", 6)


def test_planning_that_is_out_of_git_stays_out(project):
    project.sh("git rm -rq --cached .planning; echo .planning >>.gitignore; git commit -qam ignore")
    before, tip = shape(project), project.tip
    project.gsd("migrate", "--yes")
    assert (shape(project), project.tip, project.dirt) == (before, tip, "")


def test_unlanded_work_or_a_broken_plan_stops_it(project):
    project.wave("exit 1", code=1)
    assert "has not landed: 01-02" in project.gsd("migrate", "--yes", code=1).err
    project.gsd("cleanup", "--abandon", "01-02", "--yes")
    project.plan("01-05", depends_on=["09-09"])
    assert "09-09" in project.gsd("migrate", "--yes", code=2).err and not project.has(".gsd")
