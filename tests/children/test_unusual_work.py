"""What agents do to a child besides committing in it."""

import pytest
from family import FILE_URLS, add_sub_repo, add_submodule, assert_tidy, within
from harness import Project

pytestmark = pytest.mark.repositories


def test_an_agent_commits_at_every_level_of_nested_submodules(project):
    lib = add_submodule(project)
    inner = add_submodule(lib, "inner")
    lib.commit("nest")
    project.plan("01-01", files=["lib/inner/app.txt", "lib/app.txt"])
    project.commit()
    below = within("inner", "put app.txt new")
    project.wave(within("lib", f"{below}; commit inner; put app.txt new") + "; commit lib; finish")
    assert (lib.read("app.txt"), inner.read("app.txt")) == ("new\n", "new\n")
    assert_tidy(project, lib, inner)


@pytest.mark.parametrize(
    ("add", "then"), [(add_submodule, ":"), (add_sub_repo, ":"), (add_sub_repo, "git init -q lib")]
)
def test_nothing_lands_if_a_childs_folder_is_replaced(project, add, then):
    project.config(sub_repos=["lib"] if add is add_sub_repo else [])
    lib = add(project, "lib")
    project.plan("01-01", files=["lib/app.txt", "own.txt"])
    project.commit()
    replace = f"rm -rf lib; mkdir lib; echo lost >lib/app.txt; {then}"
    result = project.wave(f"put own.txt 1; {replace}; finish", code=1)
    assert "in lib: it replaced the folder" in result.out
    project.retry("01-01", within("lib", "put app.txt new"))
    [rescued] = (project.path / lib.git("rev-parse", "--absolute-git-dir")).rglob("app.txt")
    assert (rescued.read_text(), lib.read("app.txt")) == ("lost\n", "new\n")
    assert_tidy(project, lib)


@pytest.mark.parametrize("remove", ["git submodule -q deinit -f lib", "rm -rf lib"])
def test_an_agent_checks_a_submodule_out_anew(project, remove):
    lib = add_submodule(project)
    project.plan("01-01", files=["lib/app.txt"])
    project.commit()
    anew = f"{remove}; {FILE_URLS} submodule -q update --init"
    project.wave(f"{anew}; {within('lib', 'put app.txt new')}; finish")
    assert lib.read("app.txt") == "new\n"
    assert_tidy(project, lib)


def test_must_haves_see_a_submodule_of_a_project_in_a_folder(project):
    add_submodule(project, "app/lib")
    haves = {"artifacts": [{"path": "lib/app.txt", "contains": "new"}]}
    project.plan("01-01", files=["lib/app.txt"], must_haves=haves)
    project.sh("mv .planning app/")
    project.commit()
    app = Project(project.path / "app", project.scratch)
    result = app.wave(within("lib", "put app.txt new") + "; finish")
    assert "must_haves: 1 of 1 met" in result.out


def test_cleanup_frees_the_ref_of_landed_work_that_committed_a_link(project):
    add_submodule(project)
    project.plans("01-01", "01-02", "01-03")
    scripts = {
        "01-01": within("lib", "put one.txt 1") + "; git add lib; work; finish",
        "01-02": within("lib", "put two.txt 2") + "; commit lib; work; finish",
        "01-03": within("lib", "put three.txt 3") + "; commit lib; exit 1",
    }
    project.wave(scripts, code=1)
    project.gsd("cleanup", "--abandon", "01-03", "--yes")
    project.gsd("cleanup", "--yes")
    [kept] = project.git("for-each-ref", "--format=%(refname)", "refs/gsd/v1/work/").split()
    assert "01-03" in kept


def test_no_agent_is_blamed_for_the_folder_of_a_removed_submodule(project):
    lib = add_submodule(project)
    project.plan("01-01", files=["lib", ".gitmodules"])
    project.commit()
    remove = "git rm -q --cached lib; git config -f .gitmodules --remove-section submodule.lib"
    result = project.wave(f'{remove}; commit .gitmodules; finish; echo x >"{project.path}/stray"')
    assert "changed during the wave: stray." in result.out + result.err
    assert lib.read("app.txt") == "old\n"
