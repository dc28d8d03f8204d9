"""What `ci` fails on, and the good work nearest to each."""

import pytest
from harness import PHASE, ROADMAP

from gsd_git.ci.commit_range import read_range
from gsd_git.ci.examine import examine
from gsd_git.git.repo import Repo

TOKEN = "ghp_" + "Zq7Lm2Xw9Rt4" * 3
MARKED = "one\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"
PLAN, SUMMARY = (f"{PHASE}/01-01-{kind}.md" for kind in ("PLAN", "SUMMARY"))
MILESTONE = ".gsd/milestones/M001"
TABLE = "| # | Decision |\n|---|---|\n| D001 | Tea |\n"


def report_on(project, commits="base.."):
    return examine(read_range(Repo.open(project.path), commits), None, None)


def failures(project, commits="base.."):
    return sorted({each.kind for each in report_on(project, commits).failures})


def notes(project):
    return sorted((each.kind, (each.plan or "")[-1:]) for each in report_on(project).notes)


def append(project, path, text):
    project.write(path, project.read(path) + text)


@pytest.fixture
def stale(project):
    """On its base, 01-01 is finished, and the state files do not say so."""
    project.plan("01-01")
    project.plan("01-02")
    project.write(SUMMARY, "# Done\n")
    project.commit()
    project.git("tag", "base")
    return project


def test_our_own_work_passes_as_it_is_and_rewritten(project):
    project.check("true")
    project.plan("01-01", body="<verify><automated>test -e 01-01.txt</automated></verify>")
    project.plan("01-02", body="<verify><automated>test -e nowhere</automated></verify>")
    project.commit()
    project.git("tag", "base")
    waiver = r"---\nwaived:\n  - command: test -e nowhere\n    reason: Wrong path.\n---\n# Done"
    unhooked = "echo x >01-01.txt; git add .; unhooked commit -qm 'feat(01-01): x'; finish"
    project.wave({"01-01": unhooked, "01-02": f"work; finish '{waiver}'"})

    assert (failures(project), notes(project)) == ([], [("waived", "2")])
    gates = project.gsd("ci", "base...HEAD", "--verify", "--json").json["gates"]
    assert [gate["result"] for gate in gates] == ["passed", "waived"]

    project.sh("git checkout -q --detach base; git merge -q --squash main; git commit -q --no-edit")
    assert (failures(project), notes(project)) == ([], [("waived", "2")])
    project.sh("git checkout -q --detach main; git rebase -qf base")
    assert failures(project) == []
    [note] = project.gsd("ci", "base..HEAD", "--json").json["notes"]
    assert note["kind"] == "waived" and "01-02" in note["text"]

    project.sh(
        """
        git tag rebased; git checkout -q base; git merge -q --squash main; git commit -qm Squash
        git tag squash; git checkout -q --detach main; git merge -q --no-edit squash
        git tag went-on
        """
    )
    assert failures(project, "squash..") == []
    for base, head in (("base", "main"), ("base", "rebased"), ("squash", "went-on")):
        for script in (f"echo More >>{PLAN}", f"rm {PLAN} {SUMMARY}"):
            project.sh(f"git checkout -q --detach {head}; {script}; git commit -qam edit")
            assert "finished_plan" in failures(project, f"{base}.."), (head, script)


def test_what_was_accepted_passes_and_covers_nothing_later(project):
    project.plans("01-01")
    project.git("tag", "base")
    project.wave(f"put key {TOKEN}; put notes '{MARKED}'; finish", code=1)
    project.land("--accept", "--no-check")
    assert (failures(project), set(notes(project))) == ([], {("accepted", "1"), ("unchecked", "1")})

    append(project, "key", TOKEN.replace("Z", "Y"))
    project.commit()
    assert failures(project) == ["secret"]

    project.sh("git reset -q --hard HEAD^; git tag -f base")
    project.gsd("undo", "--yes")
    append(project, PLAN, "Try it another way.\n")
    project.commit()
    assert failures(project) == []


@pytest.mark.both_layouts
def test_a_finished_plan_may_not_be_edited_or_deleted(stale):
    for script in (f"echo More >>{PLAN}", f"echo More >>{SUMMARY}", f"rm {PLAN} {SUMMARY}"):
        stale.sh(f"git reset -q --hard base; {script}; git commit -qam edit")
        assert "finished_plan" in failures(stale), script
    stale.git("reset", "-q", "--hard", "base")
    stale.write(PLAN, stale.read(PLAN).replace("\n", "\r\n"))
    append(stale, f"{PHASE}/01-02-PLAN.md", "More.\n")
    stale.commit()
    assert failures(stale) == []


def test_a_finished_plan_may_be_moved_but_not_changed_on_the_way(stale):
    for path in (PLAN, SUMMARY):
        stale.write(path.replace("/01-", "/03-"), stale.read(path).replace("01-01", "03-01"))
    stale.sh(f"git rm -qr {PHASE}; git add .; git commit -qm renumber")
    assert "finished_plan" not in failures(stale)

    stale.git("reset", "-q", "--hard", "base")
    archive = ".planning/milestones/v1-phases"
    stale.sh(f"mkdir -p {archive}; git mv {PHASE} {archive}; git commit -qm archive")
    assert (failures(stale), notes(stale)) == ([], [])
    append(stale, f"{archive}/01-core/01-01-PLAN.md", "More.\n")
    stale.commit()
    assert failures(stale) == failures(stale, "HEAD^..") == ["finished_plan"]


def test_state_is_blamed_only_where_the_range_made_it_wrong(stale):
    stale.write(".planning/ROADMAP.md", ROADMAP.replace("01-01: First", "01-01: The first"))
    stale.commit()
    stale.plans("01-03", "01-04")
    assert failures(stale) == []

    stale.write(".planning/ROADMAP.md", ROADMAP.replace("[ ] 01-02", "[x] 01-02"))
    stale.commit()
    [found] = report_on(stale).failures
    assert (found.kind, found.path, found.line) == ("state", ".planning/ROADMAP.md", 7)

    stale.git("reset", "-q", "--hard", "base")
    stale.write(".planning/ROADMAP.md", ROADMAP.replace("0/3", "3/3"))
    stale.commit()
    assert failures(stale) == ["state"]


@pytest.mark.both_layouts
def test_a_phase_is_closed_by_its_work_or_by_skip(project, layout):
    roadmap = ".planning/ROADMAP.md" if layout == "planning" else f"{MILESTONE}/M001-ROADMAP.md"
    first, second = ("Phase 1", "Phase 2") if layout == "planning" else ("S01", "S02")
    project.plan("01-01")
    project.write(roadmap, f"# Roadmap\n\n- [ ] **{first}: Core**\n- [ ] **{second}: Later**\n")
    project.commit()
    project.git("tag", "base")
    project.write(roadmap, project.read(roadmap).replace("[ ]", "[x]"))
    project.commit()
    found = [(each.kind, each.path, each.line) for each in report_on(project).failures]
    assert found == [("closed_phase", roadmap, 3), ("closed_phase", roadmap, 4)]

    project.write(roadmap, project.read(roadmap).replace("2: Later", "3: Later"))
    project.commit()
    assert failures(project, "HEAD^..") == []
    assert "closed_phase" not in failures(project, f"{'0' * 40}..")

    project.git("reset", "-q", "--hard", "base")
    for name in (first, second):
        project.gsd("skip", "--phase", name.removeprefix("Phase "))
    assert failures(project) == []


def test_a_conflict_in_a_code_block_is_told_from_an_example(project):
    real = MARKED.replace("ours", "HEAD")
    project.write("README.md", "# Tool\n")
    project.commit()
    for name, text in {
        "README": f"# Tool\n```\n{real}```\n",
        "install": f"```sh\n{real}```\n",
        "lesson": f"A conflict looks like this.\n```sh\n{real}```\n",
        "made-up": f"```sh\n{MARKED}```\n",
        "shown": f"```diff\n{real}```\n",
    }.items():
        project.write(f"{name}.md", text)
    project.commit()
    report = report_on(project, "HEAD^..")
    assert [each.path for each in report.failures] == ["README.md", "install.md"]
    assert [each.path for each in report.notes] == ["lesson.md", "made-up.md", "shown.md"]


@pytest.mark.parametrize("layout", ["gsd"])
def test_two_milestones_may_not_share_a_number(project):
    for name, kinds in (("M002-other", []), ("M001-other", ["duplicate_id"])):
        project.write(f".gsd/milestones/{name}/CONTEXT.md", "# Other\n")
        project.commit()
        assert failures(project, "HEAD^..") == kinds


@pytest.mark.parametrize(
    "name, text, more",
    [
        ("DECISIONS.md", TABLE, "| D001 | Coffee |\n"),
        ("KNOWLEDGE.md", TABLE.replace("D0", "K0"), "| K001 | Coffee |\n"),
        ("REQUIREMENTS.md", "- [ ] **PAY-01**: Cards\n", "- [ ] **PAY-1**: Cash\n"),
        ("ROADMAP.md", ROADMAP, "\n### Phase 2: Billing\n"),
    ],
)
def test_an_id_may_not_be_given_again(project, name, text, more):
    for content in (text, text + more, f"\n{text}{more}"):
        project.write(f".planning/{name}", content)
        project.commit()
    [found] = report_on(project, "HEAD~2..HEAD^").failures
    assert (found.kind, found.line) == ("duplicate_id", (text + more).count("\n"))
    assert failures(project, "HEAD^..") == []


@pytest.mark.both_layouts
def test_two_plans_may_not_share_an_id(stale):
    stale.write(f"{PHASE}/01-02-other-PLAN.md", "Another.\n")
    stale.commit()
    assert failures(stale) == ["duplicate_id"]


def test_only_a_plans_commit_needs_trailers(stale):
    append(stale, f"{PHASE}/01-02-PLAN.md", "More.\n")
    others = ("docs(01-02): plan", "fix(utf8): x", "docs(01): x", "fix(2): x")
    for subject in (*others, "fix(01-02): x\n\nGSD-Plan: 01-02"):
        stale.commit(subject)
    assert failures(stale) == []
    stale.commit("feat(01-02): x")
    assert failures(stale) == ["trailers"]


def test_every_workstream_of_a_project_in_a_subfolder_is_read_but_no_fixture(project):
    roots = ["app/.planning/workstreams/a", "app/.planning/milestones/ws-b-2026-01-01"]
    for text in ("# Done\n", "# Done otherwise\n"):
        for root in (*roots, "tests/fixtures/.planning"):
            project.plan("01-01", folder=f"{root}/phases/01-core")
            project.write(f"{root}/phases/01-core/01-01-SUMMARY.md", text)
        project.commit()
    paths = [each.path for each in report_on(project, "HEAD^..").failures]
    assert paths == [f"{root}/phases/01-core/01-01-SUMMARY.md" for root in roots]
    assert len(project.gsd("ci", "HEAD^..", "--ws", "b", "--json", code=1).json["failures"]) == 1


def test_github_is_told_all_and_no_text_commands_it(project):
    project.config({"setup_command": "touch set-up"})
    project.commit()
    project.git("tag", "base")
    project.write("key", TOKEN)
    project.commit()
    project.git("rm", "-q", "key")
    project.write("a,b\n::error::<b>##[x]|", MARKED)
    project.config({"plan_verify": False})
    project.write("say.sh", 'touch "$SCRATCH/said"; echo "::error::x ##[error]y"; exit 1')
    project.plan(
        "01-01", body="<verify><automated>test -e set-up && sh say.sh</automated></verify>"
    )
    project.write(SUMMARY, "# Done\n")
    project.commit()
    summary = project.scratch / "summary"
    summary.write_text("Earlier\n")
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}
    files = sorted(project.path.rglob("*"))

    as_json = project.gsd("ci", "base..", "--json", env=env, code=1)
    assert not (project.scratch / "said").exists()
    shown = project.gsd("ci", "base..", "--verify", env=env, code=1)

    assert {"secret", "conflict_markers"} <= {each["kind"] for each in as_json.json["failures"]}
    assert "  | ::error::x" in shown.out and files == sorted(project.path.rglob("*"))
    assert "::error file=a%2Cb%0A%3A%3Aerror%3A%3A<b>## [x]|,line=2," in as_json.err
    logs = "\n".join((as_json.out, as_json.err, shown.out, shown.err))
    assert all("title=gsd " in line for line in logs.split("\n") if line.lstrip().startswith("::"))
    written = summary.read_text()
    assert "##[" not in logs and TOKEN not in logs + written
    assert written.startswith("Earlier\n") and r"&lt;b&gt;##\[x\]\|" in written
