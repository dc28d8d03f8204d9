import pytest
from harness import PHASE, ROADMAP, STATE, in_terminal


@pytest.fixture
def project(project):
    project.write(".planning/REQUIREMENTS.md", "- [ ] **R-1** One\n")
    project.plan("01-03", wave=2, depends_on=["01-01"], requirements=["R-1"])
    project.plans("01-01", "01-02")
    return project


def landed(project):
    return sorted(path.stem for path in project.path.glob("01-*.txt"))


def test_undo_takes_back_wave_after_wave_with_new_commits_and_plans_land_again(project):
    project.wave(None, "--all")
    before = project.tip
    assert "Undo 01-03" in project.gsd("undo", code=2).out and project.tip == before

    in_terminal(project, "git gsd undo", {"undo this?": "y"})

    assert landed(project) == ["01-01", "01-02"] and project.git("rev-parse", "main~2") == before
    assert project.read(".planning/REQUIREMENTS.md") == "- [ ] **R-1** One\n"
    assert "- [x] 01-02: Second\n- [ ] 01-03" in project.read(".planning/ROADMAP.md")
    assert "Plan: 3 of 3\nStatus: Executing" in project.read(".planning/STATE.md")
    project.gsd("undo", "--yes")
    assert (landed(project), set(project.statuses().values())) == ([], {"pending"})
    assert "no landing to undo" in project.gsd("undo", "--yes", code=1).err

    project.wave(None, "--all")
    assert landed(project) == ["01-01", "01-02", "01-03"]
    project.gsd("undo", "--phase", "1", "--yes")
    assert (landed(project), project.read(".planning/STATE.md"), project.dirt) == ([], STATE, "")


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_undo_names_dependents_and_goes_through_the_check(project):
    project.check("test ! -e 01-03.txt || test -e 01-01.txt")
    project.commit()
    project.wave(None, "--all")
    before = project.tip
    assert project.gsd("undo", "01-01", "--dry-run", "--json").json["dependents"] == ["01-03"]

    refused = project.gsd("undo", "01-01", "--yes", code=1)

    assert "have landed, and stay: 01-03" in refused.out and "the check fails" in refused.err
    assert project.tip == before
    project.gsd("undo", "01-01", "01-03", "--yes")
    assert landed(project) == ["01-02"]


@pytest.mark.parametrize("then", ["git commit -qam mine", "true"])
@pytest.mark.slow_after_first
def test_later_work_on_the_same_lines_is_never_undone_with_it(project, then):
    project.wave()
    project.sh(f"echo mine >01-01.txt; {then}")
    before = project.tip
    assert "01-01.txt" in project.gsd("undo", "--yes", code=1).err
    assert (project.tip, project.read("01-01.txt")) == (before, "mine\n")


@pytest.mark.slow
def test_only_this_plans_commits_are_reverted_when_its_id_is_used_elsewhere(project):
    project.wave(None, "--all")
    project.sh("cd .planning; mkdir milestones; git mv phases milestones/v1-phases")
    project.plan("01-02", files=["again.txt"])
    project.plan("01-02", folder=".planning/workstreams/web/phases/01-core", files=["web.txt"])
    project.commit()
    project.wave("put again.txt x; finish")
    project.wave("put web.txt x; finish", "--ws", "web")

    project.gsd("undo", "01-02", "--yes")

    assert [project.has(name) for name in ("01-02.txt", "again.txt", "web.txt")] == [
        True,
        False,
        True,
    ]


def test_undo_reopens_a_completed_phase(project):
    project.wave(None, "--all")
    closed = (
        "- [x] **Phase 1: Core** (completed 2030-01-01)\n\n| Phase | Plans | Status | Completed |\n"
    )
    project.write(
        ".planning/ROADMAP.md", closed + "|-|-|-|-|\n| 1. Core | 3/3 | Complete | 2030-01-01 |\n"
    )
    project.commit()
    project.gsd("undo", "--yes")
    text = project.read(".planning/ROADMAP.md")
    assert text.startswith("- [ ] **Phase 1: Core**\n") and text.endswith(
        "| 2/3 | In Progress | - |\n"
    )


def test_undo_works_when_docs_stay_out_of_git(project):
    project.sh("git rm -rq --cached .planning; echo .planning >.gitignore; git commit -qam loose")
    project.wave()
    project.gsd("undo", "01-02", "--yes")
    assert project.statuses() == {"01-01": "done", "01-02": "pending", "01-03": "pending"}
    assert "- [x] 01-01: First\n- [ ] 01-02" in project.read(".planning/ROADMAP.md") != ROADMAP
    assert len(list(project.path.glob(f".git/gsd/rescued/*/{PHASE}/01-02-SUMMARY.md"))) == 1


def test_a_plan_that_upstream_landed_is_not_guessed_at(project):
    project.write(f"{PHASE}/01-01-SUMMARY.md", "done")
    project.commit("feat(01-01): by upstream")
    assert "no landing of 01-01" in project.gsd("undo", "01-01", "--yes", code=2).err
