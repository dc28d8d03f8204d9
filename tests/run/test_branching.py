"""A branching strategy never moves the checkout backwards, or without saying so."""

import pytest
from harness import PHASE
from scripted_roles import AGENT, QUICK

from gsd_git.config import Layer, load_config
from gsd_git.config.keys import find_key
from gsd_git.errors import GsdError
from gsd_git.model import Unit
from gsd_git.project.context import Context
from gsd_git.project.discovery import discover
from gsd_git.project.loading import load_project
from gsd_git.run.branching import branch_for, on_branch

BRANCH = "gsd/phase-01-core"
WORK = f"""
git switch -qc {BRANCH}
echo done >{PHASE}/01-01-SUMMARY.md; git add -A; git commit -qm one
echo built >>.planning/STATE.md; git commit -qam two
git switch -q main
"""


@pytest.fixture
def project(project):
    project.config(QUICK, git={"branching_strategy": "phase"})
    project.plans("01-01")
    return project


def at(project, workstream=None, phase=0):
    discovery = discover(project.path, workstream)
    context = Context.at(discovery, discovery.config())
    return context, load_project(context).phases[phase]


def move(project, *where):
    said = []
    on_branch(*at(project, *where), said.append)
    return "".join(said)


def branch(project):
    return project.git("branch", "--show-current")


def add_workstreams(project, *names):
    for name in names:
        project.write(f".planning/workstreams/{name}/ROADMAP.md", "### Phase 1: Core\n")
        project.plan("01-01", folder=f".planning/workstreams/{name}/phases/01-core")
    project.commit()


@pytest.mark.parametrize(
    "merge",
    [
        f"git merge -q {BRANCH}",
        f"git merge -q --no-ff -m merge {BRANCH}",
        f"git merge -q --squash {BRANCH}; git commit -qm squash",
        f"git commit -q --allow-empty -m other; git cherry-pick main..{BRANCH}",
    ],
)
def test_a_merged_branch_is_brought_forward_and_its_commits_are_kept(project, merge):
    project.sh(WORK + merge)
    old = project.git("rev-parse", BRANCH)
    project.write(".planning/STATE.md", "The same lines, changed again.\n")
    project.plans("01-02")
    assert f"Switched from main to {BRANCH}" in move(project)
    assert (branch(project), project.git("rev-parse", "HEAD")) == (BRANCH, project.tip)
    assert project.git("for-each-ref", "--contains", old)


def test_a_diverged_branch_serves_unless_it_lacks_the_plans(project):
    project.sh(WORK + "echo x >other.txt; git add -A; git commit -qm other")
    assert "lacks 1 commit of main" in move(project) and branch(project) == BRANCH

    project.git("switch", "-q", "main")
    project.plans("01-02")
    with pytest.raises(GsdError, match=r"01-02-PLAN\.md") as refusal:
        move(project)
    assert branch(project) == "main"
    project.sh(refusal.value.hint.split("`")[1])
    assert move(project) == "" and project.has(f"{PHASE}/01-02-PLAN.md")


def test_a_branch_made_early_is_refused_while_it_lacks_an_earlier_phase(project):
    project.sh("git switch -qc gsd/phase-02-extras; echo x >x; git add x; git commit -qm x")
    project.sh(f"git switch -q main; {WORK} git switch -q {BRANCH}")
    with pytest.raises(GsdError, match=r"01-01-SUMMARY\.md"):
        move(project, None, 1)


def test_a_branch_takes_in_no_later_phase_and_is_not_taken_from_a_worktree(project):
    project.sh(WORK + f"git switch -qc gsd/phase-02-extras {BRANCH}")
    project.plan("02-01", folder=".planning/phases/02-extras")
    project.write(".planning/phases/02-extras/02-01-SUMMARY.md", "# Done\n")
    project.commit()
    assert move(project) == ""

    project.sh(f"git switch -qC main; git worktree add -q $SCRATCH/other {BRANCH}")
    with pytest.raises(GsdError, match="another worktree"):
        move(project)


@pytest.mark.parametrize(
    "template", [None, "work/{phase}", "{project}/{slug}", "{workstream}/{slug}"]
)
def test_workstreams_have_branches_of_their_own(project, template):
    project.config(project_code="PAY", branching_strategy="phase", phase_branch_template=template)
    add_workstreams(project, "api", "web.lock")
    seen = set()
    for workstream in ("api", "web.lock", None):
        move(project, workstream)
        assert project.git("rev-parse", "HEAD") == project.tip
        project.commit("work")
        seen.add(branch(project))
    assert len(seen - {"main"}) == 3


def test_a_template_that_tells_a_workstream_apart_is_taken_as_it_is(project):
    project.write(".planning/workstreams/api/config.json", '{"phase_branch_template": "a/{phase}"}')
    add_workstreams(project, "api")
    assert branch_for(*at(project, "api")) == "a/01"


def test_a_branch_without_the_workstreams_name_serves_the_one_whose_work_it_has(project):
    add_workstreams(project, "api", "web")
    project.git("switch", "-qc", BRANCH)
    context, phase = at(project, "api")
    context.store.unit_folder(Unit.of(phase.plans[0])).mkdir(parents=True)
    project.write(phase.plans[0].summary_path, "# Done\n")
    project.commit()
    for present in (BRANCH, "main"):
        project.git("switch", "-q", present)
        assert branch_for(*at(project, "api")) == BRANCH
        assert branch_for(*at(project, "web")) == f"{BRANCH}--web"


def test_the_older_keys_rank_as_upstream_ranks_them():
    nested = {"branching_strategy": "milestone", "phase_branch_template": "new"}
    older = {"branching_strategy": "phase", "phase_branch_template": "old"}
    assert load_config([Layer("file", older)], {}).branching_strategy == "phase"
    config = load_config([Layer("file", {**older, "git": nested})], {})
    assert (config.branching_strategy, config.phase_branch_template) == ("milestone", "old")
    assert find_key("git.phase_branch_template", older) == "phase_branch_template"
    assert find_key("branching_strategy", older) == "git.branching_strategy"


def test_planning_commits_go_on_the_phases_branch_and_later_commands_find_them(project):
    project.plans("01-02")
    before = project.tip
    (project.scratch / "notes.md").write_text("Keep cents.\n")
    for words in (
        ("discuss-phase", "1", "--brief", project.scratch / "notes.md"),
        ("ticket", "1", "PAY-1"),
        ("skip", "01-02"),
        ("wave", *AGENT),
        ("verify-work", "1", "--approve"),
    ):
        project.git("switch", "-q", "main")
        assert f"Switched from main to {BRANCH}" in project.gsd(*words).err
    assert (project.tip, project.ran) == (before, ["01-01"])
    project.git("switch", "-q", "main")
    assert project.gsd("status", "--json").json["next"] == f"git switch {BRANCH}"


def finish_on_its_branch(project):
    project.write(".planning/ROADMAP.md", "- [ ] **Phase 1: Core**\n\n### Phase 1: Core\n")
    project.commit()
    project.gsd("wave", *AGENT)
    project.gsd("verify-work", "1", "--approve")


def test_a_milestone_closes_only_where_all_of_its_work_is(project):
    finish_on_its_branch(project)
    project.sh(f"git switch -q main; git merge -q {BRANCH}; git switch -q {BRANCH}")
    project.sh("echo fix >fix.txt; git add -A; git commit -qm fix; git switch -q main")
    cause = f"{BRANCH} has commits that main lacks"
    status = project.gsd("status", "--json").json
    assert (status["why"], status["next"]) == (cause, f"git switch {BRANCH}")
    assert cause in project.gsd("ship", "1").err
    assert cause in project.gsd("complete-milestone", "v1.0", "--accept", code=1).err

    project.git("merge", "-q", "--no-ff", "--no-commit", BRANCH)
    assert project.gsd("status", "--json").json["why"] == "a merge is under way"
    assert "a merge is under way" in project.gsd("complete-milestone", "v1.0", code=1).err

    project.git("commit", "-qm", "merge")
    assert cause not in project.gsd("ship", "1").err
    project.gsd("complete-milestone", "v1.0")
    assert project.git("show", "v1.0:fix.txt") == "fix"
