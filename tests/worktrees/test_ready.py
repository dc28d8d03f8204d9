"""Services for each plan, and every kind of repository."""

import psutil
import pytest
from harness import Project

from gsd_git.git.copying import copy_on_write

FILE_URLS = "git -c protocol.file.allow=always"


def test_what_setup_starts_serves_the_plan_until_teardown_even_if_it_fails(project):
    setup = 'sleep 600 & cd "$SCRATCH"; echo $! >service-$GSD_SLOT; echo $GSD_PORT >port-$GSD_SLOT'
    is_up = "kill -0 $(cat $SCRATCH/service-$GSD_SLOT) && grep $GSD_PORT $SCRATCH/port-$GSD_SLOT"
    teardown = f'{is_up} && echo "$GSD_SLOT" >>"$SCRATCH/torn"; test "$GSD_SLOT" = 0'
    project.check(is_up, setup_command=setup, teardown_command=teardown)
    project.plans("01-01", "01-02")
    meet = f"signal $GSD_PLAN_ID; await 01-01; await 01-02; {is_up}"

    result = project.wave({"01-01": f"{meet} && work; finish", "01-02": f"{meet}; exit 1"}, code=1)

    assert result.outcomes == {"01-01": "landed", "01-02": "held"}
    assert sorted(project.noted("torn").split()) == ["0", "0", "1", "2"]
    assert "teardown (" in result.notes("01-01")
    for pid in (int(project.noted(f"service-{slot}")) for slot in range(3)):
        assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie"


def test_dependencies_that_lead_back_to_the_checkout_are_warned_of(project):
    project.write(".gitignore", "node_modules\n")
    project.check("true", setup_command='ln -s "$CHECKOUT/node_modules" .')
    project.plans("01-01")
    project.write("node_modules/x", "")
    site = project.scratch / "venv/lib/python3.11/site-packages"
    site.mkdir(parents=True)
    (site / "shop.pth").write_text(f"{project.path}/src\n")
    said = project.wave(env={"VIRTUAL_ENV": str(project.scratch / "venv")}).err
    assert "node_modules is a link into it" in said and "shop.pth is an editable install" in said


def test_a_copy_is_whole_and_independent_whether_or_not_blocks_can_be_shared(tmp_path):
    source = tmp_path / "key"
    source.write_bytes(b"secret")
    source.chmod(0o600)
    copy_on_write(source, tmp_path / "copy")
    source.write_bytes(b"changed")
    assert ((tmp_path / "copy").read_bytes(), (tmp_path / "copy").stat().st_mode & 0o777) == (
        b"secret",
        0o600,
    )


def add_submodule(project):
    project.sh(
        'cd "$SCRATCH"; git init -q lib; cd lib; echo 1 >lib.txt; git add .; git commit -qm 1'
    )
    project.sh(f'{FILE_URLS} submodule -q add "$SCRATCH/lib" lib; rm -rf "$SCRATCH/lib"')
    project.sh("cd lib; git switch -qd; echo unpushed >lib.txt; git commit -qam 2")


def test_submodules_are_there_for_agents_and_the_check(project):
    add_submodule(project)
    project.check("grep unpushed lib/lib.txt")
    project.plan("01-03", wave=2)
    project.plans("01-01", "01-02")
    meet = "signal $GSD_PLAN_ID; await 01-01; await 01-02"
    project.wave(f"{meet}; grep unpushed lib/lib.txt; work; finish", "--all")
    assert (project.worktrees, project.dirt) == ([], "")


@pytest.mark.parametrize(
    "options",
    ["--depth=1", "--filter=blob:none --sparse", "--filter=tree:0", "--ref-format=reftable"],
)
def test_a_wave_and_its_undo_work_in_every_kind_of_clone(project, options):
    if (
        "reftable" in options
        and "ref-format" not in project.run("git", "clone", "-h", code=None).out
    ):
        pytest.skip("this git has no reftable; `make test-new-git` has")
    project.write("deep/needed.txt", "one\n")
    project.check("test -f deep/needed.txt")
    project.plans("01-01", "01-02")
    project.git("config", "uploadpack.allowFilter", "true")
    clone = Project(project.scratch / "clone", project.scratch)
    project.git("clone", "-q", *options.split(), f"file://{project.path}", clone.path)
    if "sparse" in options:
        clone.git("sparse-checkout", "set", "--sparse-index", ".planning")

    clone.wave({"01-01": "put deep/needed.txt two; work; finish"})

    assert (clone.show("main", "deep/needed.txt"), clone.dirt) == ("two", "")
    clone.gsd("undo", "--yes")
    assert clone.show("main", "deep/needed.txt") == "one"
