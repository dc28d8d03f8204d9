"""Files that git does not keep are moved to safety, and nothing else is touched."""


def rescued(project):
    files = (project.path / ".git/gsd/rescued").rglob("*")
    return sorted(file.read_text() for file in files if file.is_file())


def test_a_second_rescue_of_the_same_path_keeps_the_first(project):
    project.config({"use_worktrees": False}, commit_docs=False)
    project.plans("01-01")
    project.wave("echo first >.planning/STATE.md; exit 1", code=1)
    project.retry("01-01", "echo second >.planning/STATE.md; work; summary")
    assert rescued(project) == ["first\n", "second\n"]


def test_an_included_file_is_rescued_only_if_the_agent_changed_it(project):
    project.write(".worktreeinclude", "*.secret\n")
    project.plans("01-01")
    project.write("changed.secret", "old\n")
    project.write("same.secret", "same\n")
    project.wave("echo new >changed.secret; touch same.secret; work; finish")
    assert (rescued(project), project.read("changed.secret")) == (["new\n"], "old\n")


def test_a_rescue_takes_nothing_from_behind_a_link(project):
    project.plans("01-01")
    link = 'mkdir "$SCRATCH/data"; echo rows >"$SCRATCH/data/db"; ln -s "$SCRATCH/data" data.secret'
    project.wave(f"{link}; work; finish")
    assert (project.worktrees, project.noted("data/db")) == ([], "rows\n")
