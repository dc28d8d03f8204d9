"""A role's landed work can be taken back, in git or out."""

ROADMAP, REQUIREMENTS = ".planning/ROADMAP.md", ".planning/REQUIREMENTS.md"
BEFORE = "# Roadmap\n\n## Backlog\n\n- Receipts\n"
REWRITE = f"""echo '- [ ] **A-01**: Export' >{REQUIREMENTS}
    printf '### Phase 2: Export\\nGoal: Yes\\n**Requirements**: A-01\\n' >$GSD_OUTPUT"""


def accept_a_rewrite(project, *, in_git):
    project.write(ROADMAP, BEFORE)
    project.write(".planning/PROJECT.md", "# Till\n")
    project.config(
        {"test_command": f"test -e {REQUIREMENTS}"} if in_git else {}, commit_docs=in_git
    )
    project.commit("start")
    project.gsd("dispatch", "roadmapper", *project.agent(REWRITE), code=1)
    result = project.gsd("land", "--accept")
    assert "Receipts" not in project.read(ROADMAP)
    return result


def test_files_outside_git_come_back_and_a_later_edit_is_kept(project):
    assert "`git gsd undo roadmapper`" in accept_a_rewrite(project, in_git=False).out
    tip = project.git("rev-parse", "HEAD")
    project.write(ROADMAP, "mine\n")
    assert "Undo roadmapper" in project.gsd("undo", "--dry-run").out
    assert ROADMAP in project.gsd("undo", "roadmapper", code=2).out

    project.gsd("undo", "roadmapper", "--yes")

    assert (project.read(ROADMAP), project.has(REQUIREMENTS)) == (BEFORE, False)
    kept = {file.read_text() for file in project.path.glob(".git/gsd/rescued/undone-*/*/*")}
    assert {"mine\n", "- [ ] **A-01**: Export\n"} <= kept
    assert project.git("rev-parse", "HEAD") == tip
    assert "no landing of roadmapper" in project.gsd("undo", "roadmapper", "--yes", code=2).err


def test_its_commit_is_reverted_if_the_check_passes(project):

    accept_a_rewrite(project, in_git=True)
    assert "the check fails" in project.gsd("undo", "roadmapper", "--yes", code=1).err

    project.gsd("undo", "roadmapper", "--yes", "--no-check")

    assert (project.read(ROADMAP), project.has(REQUIREMENTS)) == (BEFORE, False)
    assert not project.git("diff", project.git("rev-list", "-1", "--grep=^start$", "HEAD"))
