import pytest
from family import FILE_URLS, add_submodule, assert_tidy, trailers, within
from harness import Project, write_script

slow = pytest.mark.repositories


def assert_safe(project, lib):
    """Every commit that the project has ever pointed at outlasts the worst that is routine."""
    assert_tidy(project, lib)
    project.gsd("cleanup", "--yes")
    lib.sh(
        "git switch -qd $(git rev-list --max-parents=0 HEAD); git reflog expire --expire=all --all"
    )
    lib.git("gc", "-q", "--prune=now")
    path = lib.path.relative_to(project.path)
    for commit in project.git("rev-list", "HEAD", "--", path).split():
        lib.git("cat-file", "-e", project.git("rev-parse", f"{commit}:{path}"))
    project.git("submodule", "update", "--no-fetch")


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_two_plans_change_one_submodule(project):
    lib = add_submodule(project)
    project.check("test -e lib/app.txt && ! grep -q broken lib/*.txt")
    project.plan("01-01", files=["lib/app.txt"])
    project.plans("01-02")
    result = project.wave(
        {
            "01-01": within("lib", "put app.txt new") + "; commit lib; finish",
            "01-02": within("lib", "put unlisted.txt 2") + "; work; finish",
        }
    )
    assert "push lib first" in result.out
    assert (lib.read("app.txt"), lib.read("unlisted.txt")) == ("new\n", "2\n")
    assert trailers(lib, "GSD-Plan", "HEAD^2") == trailers(lib, "GSD-Plan") != []
    assert_safe(project, lib)


@slow
def test_a_failing_or_conflicting_change_is_retried(project):
    lib = add_submodule(project, detached=False)
    project.check("! grep -q broken lib/*.txt", setup_command="git submodule update --init")
    for id in ("01-01", "01-02", "01-03"):
        project.plan(id, files=[f"lib/{id}.txt"])
    project.plans("01-04")
    scripts = {
        "01-01": within("lib", "put app.txt one") + "; finish",
        "01-02": within("lib", "put app.txt two") + "; commit lib; finish",
        "01-03": within("lib", "put b.txt broken") + "; finish",
        "01-04": "work; exit 1",
    }
    result = project.wave(scripts, code=1)
    assert list(result.outcomes.values()) == ["landed", "held", "held", "held"]
    project.retry("01-02", within("lib", "echo both >app.txt; git commit -qam both"))
    project.retry("01-03", within("lib", "grep both app.txt; put b.txt fine"))
    project.retry("01-04", "grep fine lib/b.txt; summary; git add -A; git commit -qm all")
    assert (lib.git("branch", "--show-current"), lib.read("b.txt")) == ("main", "fine\n")
    assert_safe(project, lib)


@slow
@pytest.mark.parametrize("way", ["forward", "back", "with work on top", "by the index"])
def test_a_plan_moves_a_submodule_to_a_commit_of_its_remote(project, way):
    lib = add_submodule(project)
    remote = Project(project.scratch / "lib", project.scratch)
    first = remote.tip
    remote.sh("git rm -q list.txt; git commit -qm second")
    if way in ("back", "by the index"):
        lib.git("fetch", "-q")
    if way == "back":
        lib.git("switch", "-qd", "origin/main")
    wanted = first if way == "back" else remote.tip
    project.plan("01-01", files=["lib"])
    project.commit()
    script = within("lib", f"git fetch -q; git checkout -q {wanted}") + "; commit lib"
    if way == "by the index":
        script = f"git update-index --cacheinfo 160000,{wanted},lib; git commit -qm move"
    if way == "with work on top":
        script += "; " + within("lib", "put app.txt patched")
    notes = project.wave(f"{script}; finish").notes("01-01")
    assert lib.git("rev-parse", "HEAD^" if way == "with work on top" else "HEAD") == wanted
    assert ("push lib" in notes) == (way == "with work on top")
    assert_safe(project, lib)


@slow
def test_a_plan_adds_one_or_only_looks_around_in_one(project):
    lib = add_submodule(project)
    lib.commit("second")
    project.plans("01-01", "01-02")
    before = lib.git("rev-parse", "HEAD")
    add = f'{FILE_URLS} submodule -q add "$SCRATCH/lib" other; git commit -qm add; finish'
    project.wave({"01-01": add, "01-02": "git -C lib checkout -q HEAD^; work; finish"})
    assert (project.git("rev-parse", "HEAD:lib"), "other" in project.read(".gitmodules")) == (
        before,
        True,
    )
    assert_tidy(project, lib)


@slow
@pytest.mark.parametrize("files", [["lib/inner/app.txt"], ["other.txt"]])
def test_a_nested_submodule_lands_with_both_links(project, files):
    lib = add_submodule(project)
    inner = add_submodule(lib, "inner")
    lib.commit("nest")
    project.check("test -e lib/inner/app.txt")
    verify = "grep new lib/inner/app.txt"
    project.plan(
        "01-01", files=files, body=f"<task><verify><automated>{verify}</automated></verify></task>"
    )
    project.commit()
    project.wave(within("lib/inner", "put app.txt new") + "; finish")
    assert inner.read("app.txt") == "new\n"
    assert_tidy(project, lib, inner)


@slow
def test_one_that_is_not_checked_out_is_asked_for(project):
    lib = add_submodule(project)
    project.plan("01-01", files=["lib/app.txt"])
    project.commit()
    project.git("submodule", "deinit", "-q", "-f", "lib")
    assert "submodule update --init" in project.wave(code=2).err
    project.plans("01-01", "01-02")
    init = f"{FILE_URLS} submodule -q update --init"
    scripts = {
        "01-01": f"{init}; {within('lib', 'put app.txt new')}; work; finish",
        "01-02": f"{init}; work; finish",
    }
    result = project.wave(scripts, code=1)
    assert result.outcomes == {"01-01": "held", "01-02": "landed"}
    project.sh(init)
    project.land("01-01")
    assert lib.read("app.txt") == "new\n"
    assert_safe(project, lib)


@slow
def test_a_copy_with_commits_of_its_own_stays_where_it_is(project):
    lib = add_submodule(project)
    project.plan("01-01", files=["lib/app.txt"])
    project.commit()
    lib.commit("mine")
    notes = project.wave(within("lib", "put app.txt new") + "; finish").notes("01-01")
    assert (lib.subjects("-1"), "stays there" in notes) == (["mine"], True)
    assert lib.show(project.git("rev-parse", "HEAD:lib"), "app.txt") == "new"


@slow
def test_the_link_survives_a_rebase_of_the_landing(project):
    lib = add_submodule(project)
    project.plan("01-01", files=["lib/app.txt"])
    project.commit()
    start = project.tip
    project.wave("echo new >lib/app.txt; finish")
    project.git("rebase", "-q", "--force-rebase", start)
    assert (project.dirt, lib.read("app.txt")) == ("", "new\n")


@slow
def test_abandoned_work_stays_in_the_persons_copy(project):
    lib = add_submodule(project)
    project.plans("01-01")
    push = "if git push -q origin HEAD:refs/heads/leak; then echo leaked >app.txt; fi"
    project.wave(
        within("lib", f"put a.txt precious; echo draft >app.txt; {push}") + "; exit 1", code=1
    )
    assert "+precious" in project.gsd("diff", "01-01").out
    project.gsd("cleanup", "--abandon", "01-01", "--yes")
    [ref] = lib.git("for-each-ref", "--format=%(refname)", "refs/gsd").split()
    assert (lib.show(ref, "a.txt"), lib.show(ref, "app.txt")) == ("precious", "draft")
    assert_tidy(project, lib)


@slow
def test_a_plan_puts_plain_files_in_its_place(project):
    add_submodule(project)
    project.check("grep vendored lib/app.txt")
    project.plan("01-01", files=["lib/app.txt", "lib", ".gitmodules"])
    project.commit()
    remove = "git rm -q --cached lib .gitmodules; rm -rf lib .gitmodules"
    result = project.wave(f"{remove}; mkdir lib; put lib/app.txt vendored; finish", code=1)
    assert "lib/app.txt" in result.plans["01-01"]["evidence"]  # The copy is in the way.
    project.sh("rm -rf lib; mkdir lib")
    project.land("01-01")
    assert (project.read("lib/app.txt"), project.worktrees) == ("vendored\n", [])


@slow
def test_work_that_was_taken_back_after_a_kill_can_be_merged_into_the_copy_again(project):
    lib = add_submodule(project, detached=False)
    project.plan("01-01", files=["lib/app.txt"])
    project.commit()
    hook = project.path / ".git/modules/lib/hooks/post-merge"
    write_script(hook, 'rm "$0"; kill -9 $(cut -d" " -f4 /proc/$PPID/stat)')
    project.wave(within("lib", "put app.txt new") + "; finish", code=None)
    lib.sh("echo mine >mine.txt; git add mine.txt; git commit -qm mine")
    project.sh("echo mine >mine.txt; git add mine.txt; git commit -qm mine")

    project.gsd("resume")
    lib.git("merge", "-q", "--no-edit", project.git("rev-parse", "HEAD:lib"))

    assert (lib.read("app.txt"), lib.read("mine.txt")) == ("new\n", "mine\n")
