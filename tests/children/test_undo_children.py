"""An undo takes back a unit's share in every child, in the same transaction."""

import pytest
from family import add_sub_repo, add_submodule, assert_tidy, trailers, within
from harness import Project
from services import Services

slow = pytest.mark.repositories


def land_two(project, path):
    """In one wave, and each with a file of its own in the child."""
    for id in ("01-01", "01-02"):
        project.plan(id, files=[f"{path}/{id}.txt"])
    project.commit()
    project.wave(within(path, "work") + "; finish")


def files(child):
    return sorted(path.stem for path in child.path.glob("01-*.txt"))


@pytest.fixture
def backend(project):
    project.config(sub_repos=["backend"])
    return add_sub_repo(project)


def test_plans_that_changed_one_submodule_are_undone_apart(project):
    lib = add_submodule(project)
    land_two(project, "lib")

    result = project.gsd("undo", "01-01", "--yes", "--json")

    assert "lib/01-01.txt" in result.plans["01-01"]["paths"] and "push lib" in result.out
    assert files(lib) == ["01-02"] and trailers(lib, "GSD-Plan") == ["01-01"]
    assert trailers(lib, "GSD-Change") == trailers(project, "GSD-Change") != []
    assert_tidy(project, lib)


@slow
@pytest.mark.both_layouts
@pytest.mark.parametrize("kind", ["ignored", "linked", "submodule on a branch", "nested"])
def test_all_or_nothing_is_undone_and_lands_again(project, kind):
    path = "lib/inner" if kind == "nested" else "lib"
    check = {"test_command": f"test -e {path}/01-01.txt || test ! -e {path}/01-02.txt"}
    if kind in ("ignored", "linked"):
        child = add_sub_repo(project, path, ignored=kind == "ignored")
        project.config(check, sub_repos=[path])
    else:
        child = outer = add_submodule(project, detached=kind == "nested")
        project.config(check)
    if kind == "nested":
        child = add_submodule(outer, "inner")
        outer.commit("nest")
    land_two(project, path)
    tips = project.tip, child.git("rev-parse", "HEAD")

    assert "the check fails" in project.gsd("undo", "01-01", "--yes", code=1).err
    child.write("01-02.txt", "mine\n")
    assert "01-02.txt" in project.gsd("undo", "--yes", code=1).err
    assert (project.tip, child.git("rev-parse", "HEAD")) == tips
    child.git("checkout", "01-02.txt")
    project.gsd("undo", "--yes")

    assert files(child) == []
    assert_tidy(project, child)
    project.wave(within(path, "work") + "; finish")
    project.gsd("undo", "01-02", "--yes")
    assert files(child) == ["01-01"]
    assert_tidy(project, child)


@slow
@pytest.mark.parametrize("has_notes", [True, False])
def test_a_sub_repo_may_have_been_rewritten(project, backend, has_notes):
    base = backend.tip
    land_two(project, "backend")
    landed = backend.tip
    if not has_notes:
        project.sh("rm -r .git/gsd")
    squash = f"git reset -q --hard {base}; git merge -q --squash {landed}; git commit -q"

    def refusal(*names):
        return project.gsd("undo", *names, "--yes", code=1).err

    backend.sh(f"{squash} -m Both")
    assert "in backend cannot be found" in refusal()
    backend.sh(f"{squash} --no-edit")
    assert "`git gsd undo 01-01 01-02`" in refusal("01-02")
    assert len(project.gsd("undo", "--dry-run", "--json").plans) == 2
    backend.sh(f"git reset -q --hard {landed}; git rebase -q --force-rebase {base}")
    backend.sh("echo mine >01-02.txt; git commit -qam mine")
    assert "later commits in backend changed 01-02.txt" in refusal()
    project.gsd("undo", "01-01", "--yes")
    assert files(backend) == ["01-02"]


@slow
def test_a_child_that_the_plan_left_alone_is_left_alone(project, backend):
    backend.sh("echo a >a.txt; git add .; git commit -qm older -m 'GSD-Plan: 01-01'")
    before = backend.tip
    project.plan("01-01", files=["01-01.txt", "backend/a.txt"])
    project.commit()
    project.wave()
    assert "backend" not in project.gsd("undo", "--dry-run").out
    project.sh("rm -r .git/gsd")
    project.gsd("undo", "--yes")
    assert backend.tip == before and not project.has("01-01.txt")


@slow
def test_a_quick_job_is_undone_in_a_child_too(project, backend):
    project.commit()
    project.gsd(
        "quick", "Mend it", *project.agent(within("backend", "put app.txt new") + "; finish")
    )
    assert backend.read("app.txt") == "new\n"
    project.gsd("undo", "--yes")
    assert backend.read("app.txt") == "old\n"


@slow
def test_a_submodule_that_was_only_moved_goes_back_to_the_commit_that_others_have(project):
    lib = add_submodule(project)
    remote = Project(project.scratch / "lib", project.scratch)
    first = remote.tip
    remote.sh("git rm -q list.txt; git commit -qm second")
    project.plan("01-01", files=["lib"])
    project.commit()
    project.wave(
        within("lib", f"git fetch -q; git checkout -q {remote.tip}") + "; commit lib; finish"
    )

    assert "push" not in project.gsd("undo", "--yes").out

    assert project.git("rev-parse", "HEAD:lib") == lib.git("rev-parse", "HEAD") == first


@slow
@pytest.mark.parametrize("how", ["rebase", "squash"])
def test_a_submodules_parent_may_have_been_rewritten(project, how):
    lib = add_submodule(project)
    land_two(project, "lib")
    base = project.git("rev-parse", "HEAD~3")
    squash = f"git reset -q --soft {base}; git commit -qm Both"
    project.sh(squash if how == "squash" else f"git rebase -q --force-rebase {base}")
    project.gsd("undo", "--yes")
    assert files(lib) == []
    assert_tidy(project, lib)


@slow
def test_a_members_child_is_undone_with_the_workspaces_change(tmp_path):
    two = Services.make(tmp_path, "web", options=("--strategy", "clone"))
    api, web = two.members.values()
    api.config(sub_repos=["backend"])
    backend = add_sub_repo(api)
    two.add_plan("api:01-01", files=["backend/01-01.txt"])
    two.add_plan("web:01-01")
    two.wave({"api:*": within("backend", "work") + "; finish"})
    assert files(backend) == files(web) == ["01-01"]

    assert "backend/01-01.txt" in two.gsd("workspace", "undo", "--yes").out

    assert files(backend) == files(web) == []
    assert trailers(backend, "GSD-Change") == trailers(web, "GSD-Change")
