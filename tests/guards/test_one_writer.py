"""Ownership by lock."""

import pytest
from harness import STATE, Preloaded

PAUSED = "signal started; await go; work; finish"


def test_while_a_run_holds_the_lock_nobody_else_commits_its_state(project, quick_start):
    project.write(".planning/workstreams/web/STATE.md", STATE)
    project.plans("01-01")
    project.gsd("hooks", "install")
    wave = project.start_wave(PAUSED)

    for name in ("STATE.md", "ROADMAP.md"):
        refusal = project.sh(f"echo x >>.planning/{name}; git commit -nam mine", code=1).err
        assert f"(process {wave.process.pid}) is running" in refusal and name in refusal
        project.git("restore", ".")
    assert "is already running" in project.gsd("ticket", "1", "PAY-1", code=1).err
    project.sh("echo x | tee -a shared.txt .planning/workstreams/web/STATE.md; git commit -qam ok")
    project.signal("go")
    wave.result(0)

    project.sh("echo x >>.planning/STATE.md; git commit -qam afterwards")


def test_a_killed_run_refuses_no_commit(project):
    project.plans("01-01")
    project.gsd("hooks", "install")
    wave = project.start_wave(PAUSED)
    wave.process.kill()
    wave.result()
    project.signal("go")
    project.sh("echo x >>.planning/STATE.md; git commit -qam mine")
    assert project.subjects("-1") == ["mine"]


def test_workstreams_run_side_by_side_and_take_turns_to_land(project):
    project.check('mkdir "$SCRATCH/checking" && sleep 0.2 && rmdir "$SCRATCH/checking"')
    for name in ("api", "web"):
        project.write(f".planning/workstreams/{name}/STATE.md", STATE)
        folder = f".planning/workstreams/{name}/phases/01-core"
        project.plan("01-01", folder=folder, files=[f"{name}.txt"])
    project.commit()

    def start(name):
        script = f'echo $GSD_SLOT >>"$SCRATCH/slots"; signal {name}; await api; await web'
        agent = project.agent(f"{script}; put {name}.txt x; finish")
        return Preloaded(project, ["wave", "--ws", name, *agent])

    for wave in [start("api"), start("web")]:
        wave.result(0)

    assert sorted(project.noted("slots").split()) == ["1", "2"]
    for name in ("api", "web"):
        assert "ready for verification" in project.read(f".planning/workstreams/{name}/STATE.md")
    assert (project.has("api.txt"), project.has("web.txt"), project.dirt) == (True, True, "")


@pytest.mark.parametrize("commit_docs", [True, False])
@pytest.mark.slow_after_first
def test_twenty_processes_racing_to_update_state_lose_no_update(project, commit_docs):
    numbers = range(1, 21)
    project.config(commit_docs=commit_docs)
    project.write(".planning/ROADMAP.md", "".join(f"### Phase {n}: Part\n\n" for n in numbers))
    project.commit()

    racers = [Preloaded(project, ["ticket", n, f"PAY-{n}"]) for n in numbers]
    for racer in racers:
        racer.result(0)

    phases = project.gsd("ticket", "--json").json["phases"]
    assert [phase["ticket"] for phase in phases] == [f"PAY-{n}" for n in numbers]
    assert len(project.subjects()) == (22 if commit_docs else 2)
