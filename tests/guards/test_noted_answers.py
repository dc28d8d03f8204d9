"""The hooks reuse Python's answer for as long as it holds, and no longer."""

import os
import subprocess

import pytest
from harness import PHASE, ROADMAP, STATE, in_terminal

from gsd_git.guards.scripts import SCRIPTS, assignments

SUBJECT = "feat(01-01): x"
# Notes are dated a second early, and a test does not wait that long.
WAIT = "sleep 0.02; touch -c .git/gsd-note .git/gsd-note-for-plan; sleep 0.02"


@pytest.fixture
def project(project):
    project.config(project_code="PAY")
    project.plans("01-01", "01-02")
    project.gsd("hooks", "install")
    return project


def made(project, subject=SUBJECT, **env):
    """Whether Python ran, and the trailers' values."""
    script = (
        f"{WAIT}; git commit -q --allow-empty -m '{subject}'; git log -1 --format='%(trailers)'"
    )
    done = project.sh(script, env={"PYTHONPROFILEIMPORTTIME": "1", **env})
    return "import time" in done.err, done.out.split()[1::2]


def test_only_a_change_that_bears_on_the_answer_starts_python(project):
    project.plan("02-01", folder=".planning/phases/02-extras")
    assert made(project) == (True, ["PAY", "01-01"])
    project.sh("cd .planning; touch config.json; echo x | tee -a STATE.md phases/02*/*PLAN.md")
    assert made(project, "fix(01-02): y (again)") == (False, ["PAY", "01-02"])
    project.write(f"{PHASE}/01-CONTEXT.md", "---\nticket: PAY-1\n---\n")
    assert made(project) == (True, ["PAY", "01-01", "PAY-1"])
    # The size and the time stay as they were.
    project.sh(f"cd {PHASE}; sed s/Y-1/Y-2/ 01-CONTEXT.md >x; touch -r 01-CONTEXT.md x; mv x 01-C*")
    assert made(project) == (True, ["PAY", "01-01", "PAY-2"])


def test_an_edit_to_the_roadmap_starts_python_once_it_has_a_ticket(project):
    roadmap = "# Roadmap\n\n### Phase 1: Core\n"
    project.write(".planning/ROADMAP.md", roadmap)
    assert made(project) == (True, ["PAY", "01-01"])
    project.write(".planning/ROADMAP.md", f"{roadmap}- [x] 01-01-PLAN.md\n")
    assert made(project) == (False, ["PAY", "01-01"])
    for ticket in ("PAY-1", "PAY-2"):
        project.write(".planning/ROADMAP.md", f"{roadmap}**TICKET**: {ticket}\r\n")
        assert made(project) == (True, ["PAY", "01-01", ticket])


@pytest.mark.repositories
@pytest.mark.parametrize("mark", ["✅", "(Complete)"])
def test_a_folder_of_a_finished_milestone_gives_no_trailers(project, mark):
    project.write(f"{PHASE}/01-CONTEXT.md", "---\nticket: PAY-1\n---\n")
    assert made(project) == (True, ["PAY", "01-01", "PAY-1"])
    earlier = f"## v1.0 First {mark}\n\n### Phase 1: Core\n"
    project.write(".planning/ROADMAP.md", f"{earlier}\n## 🚧 v2.0 More\n\n### Phase 1: Reports\n")
    assert made(project) == (True, ["PAY"])


@pytest.mark.repositories
def test_the_state_counts_where_it_picks_the_milestone(project):
    phase = "## v{0}.0 Part\n\n### Phase 1: Core\n**Ticket**: PAY-{0}\n\n"
    project.write(".planning/ROADMAP.md", f"# Roadmap\n\n{phase.format(1)}{phase.format(2)}")
    for number in (1, 2):
        project.write(".planning/STATE.md", f"---\nmilestone: v{number}.0\n---\n")
        assert made(project) == (True, ["PAY", "01-01", f"PAY-{number}"])
    project.sh(f"rm {PHASE}/01-02-PLAN.md")
    assert made(project, "fix(01-02): y") == (True, ["PAY"])


@pytest.mark.repositories
def test_during_a_run_an_answer_is_reused_and_its_files_are_still_refused(project):
    made(project, "mine")
    wave = project.start_wave("signal started; await go; work; finish")
    assert [made(project, "mine") for _ in range(2)] == [(True, ["PAY"]), (False, ["PAY"])]
    refusal = project.sh("echo x >>.planning/STATE.md; git commit -nam mine", code=1).err
    assert "is the only writer" in refusal
    project.git("restore", ".")
    project.signal("go")
    wave.result(0)


def add_workstreams(project):
    for name in ("pay-1", "pay-2"):
        project.write(f".planning/workstreams/{name}/STATE.md", STATE)
        project.write(f".planning/workstreams/{name}/ROADMAP.md", ROADMAP)


@pytest.mark.repositories
def test_each_session_gets_its_own_workstreams_ticket(project):
    add_workstreams(project)
    one = {"GSD_SESSION_KEY": "one"}
    assert [made(project, "x", **one) for _ in range(2)] == [(True, ["PAY"]), (False, ["PAY"])]
    for name in ("pay-1", "pay-2"):
        project.gsd("workstreams", "switch", name, env=one)
        assert made(project, "x", **one) == (True, ["PAY", name.upper()])
        assert made(project, "x", **one) == (False, ["PAY", name.upper()])
    assert made(project, "x", GSD_SESSION_KEY="two") == (True, ["PAY"])
    project.write(".planning/active-workstream", "pay-1\n")
    assert made(project, "x", GSD_SESSION_KEY="two") == (True, ["PAY", "PAY-1"])
    project.write(".planning/workstreams/pay-1/config.json", '{"project_code": "TEA"}')
    assert made(project, "x", GSD_SESSION_KEY="two") == (True, ["TEA"])


@pytest.mark.repositories
@pytest.mark.skipif(not os.path.exists("/proc/self/stat"), reason="Python always runs")
def test_a_terminals_workstream_is_not_reused_outside_it(project):
    add_workstreams(project)
    commit = f"{WAIT}; git commit -q --allow-empty -m x"
    again = f"export PYTHONPROFILEIMPORTTIME=1; {commit}"
    shown = in_terminal(project, f"git gsd workstreams switch pay-2; {commit}; {again}")
    assert "import time" not in shown
    assert "PAY-2" in project.git("log", "-1")
    assert made(project, "x") == (True, ["PAY"])


@pytest.mark.parametrize(
    "text",
    [
        *("fix: a\n", "a\n\nProse.\n", "a\nb\n", "a\n\nKey: b\nprose\n", "a\r\n\r\nb\r\n", "#1\n"),
        *("a\n\nKey: b\n", "a\n\nKey: b\n more\n", "a\n\n(cherry picked from x)\n", "a", "a\n\n"),
        *("\n", "", "a\n\nTicket: B-1\n\nProse.\n", "Signed-off-by: a\n"),
    ],
)
def test_appending_trailers_gives_what_rewriting_the_message_would(tmp_path, text):
    settings = {"gsd_trailers": "GSD-Project: PAY\nTicket: PAY-1", "gsd_template": ""}
    for name in ("thread", "rewrite_message"):
        (tmp_path / name).write_bytes(text.encode())
    calls = "gsd_thread thread message && gsd_rewrite_message rewrite_message message"
    script = f'GIT_EDITOR=:\n{assignments(settings)}. "$0" && {calls}'
    subprocess.run(["sh", "-c", script, SCRIPTS / "thread.sh"], cwd=tmp_path, check=True)
    assert (tmp_path / "thread").read_bytes() == (tmp_path / "rewrite_message").read_bytes()


@pytest.mark.repositories
def test_in_the_other_layout_an_answer_holds_until_a_file_that_was_read_changes(project):
    milestone, subject = ".gsd/milestones/M001", "fix(S01/T01): x"
    project.write(f"{milestone}/M001-ROADMAP.md", "## Slices\n\n- [ ] **S01: Core**\n")
    project.write(f"{milestone}/slices/S01/S01-PLAN.md", "## Tasks\n\n- [ ] **T01: One**\n")
    for ticket in ("PAY-1", "PAY-2"):
        project.write(f"{milestone}/M001-CONTEXT.md", f"---\nticket: {ticket}\n---\n")
        assert made(project, subject) == (True, ["M001/S01/T01", ticket])
        assert made(project, subject) == (False, ["M001/S01/T01", ticket])


@pytest.mark.repositories
def test_a_commit_in_an_editor_starts_python_once(project):
    env = {"PYTHONPROFILEIMPORTTIME": "1", "GIT_EDITOR": f"echo '{SUBJECT}' >"}
    said = project.run("git", "commit", "--allow-empty", env=env).err
    assert said.count("imported package") == 1
    assert "GSD-Plan: 01-01" in project.git("log", "-1")
