"""Work that waits for a person's review: `wave --review`, `diff`, `retry -m` and `land`."""

import pytest
from harness import Project, Running, in_terminal, wait_until
from scripted_roles import AGENT, SCRIPT, next_unit

CHECKPOINT = '<task type="checkpoint:human-verify">\n<name>Look</name>\n</task>'
AGAIN = 'put "$GSD_PLAN_ID.txt" again'


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_work_waits_is_sent_back_waits_again_and_lands(project):
    project.check("true")
    project.plan("01-02", wave=2, depends_on=["01-01"])
    project.plans("01-01")
    tip = project.tip

    first = project.wave("work; echo x >stray.txt; finish", "--review", "--all", code=1)

    id, later = first.plans
    assert first.outcomes == {id: "waiting", later: "waiting"}
    assert first.plans[id]["gates"][0]["result"] == "passed"
    ways = [f"git gsd diff {id}", f"git gsd land {id}", f"git gsd retry {id} -m TEXT"]
    for shown in (project.gsd("status"), project.gsd("auto", *project.agent(), code=1)):
        assert all(way in shown.out for way in ways)
    assert next_unit(project)["waiting"][0]["waits_for"] == "review"

    again = project.retry(id, AGAIN, "-m", "Say $(it) {{again}}", code=1)

    assert again.outcomes == {id: "waiting"} and project.tip == tip and project.ran == ["01-01"] * 2
    assert "> Say $(it) {{again}}" in project.prompt("01-01")
    assert "stray.txt" in project.prompt("01-01")
    assert project.land().outcomes == {id: "landed"}
    assert "+again" in project.gsd("diff", id).out


@pytest.mark.slow
def test_the_wait_and_the_words_outlast_a_kill_a_repair_and_a_fresh_start(project):
    project.config({"max_attempts": 2}, parallelization=False)
    project.plans("01-01", "01-02")
    tip = project.tip
    project.wave(None, "--review", code=1)
    project.gsd("retry", "01-01", "01-03", "--fresh", *project.agent(), code=2)
    argv = ["git-gsd", "retry", "01-01", "01-02", "-m", "Teal"]
    retry = Running([*argv, *project.agent("signal started; await never")], project.path, {})
    wait_until((project.scratch / "started").exists)
    retry.process.kill()
    retry.result()

    resumed = project.gsd("resume", "--json", *project.agent(AGAIN), code=1)

    assert set(resumed.outcomes.values()) == {"waiting"} and "> Teal" in project.prompt("01-02")
    assert project.retry("01-01", "exit 1", "--fresh", code=1).outcomes == {"01-01": "held"}
    repaired = project.gsd("auto", "--json", *project.agent(), code=1)
    assert repaired.outcomes == {"01-01": "waiting", "01-02": "waiting"} and project.tip == tip
    assert "> Teal" in project.prompt("01-01")


def test_land_is_the_persons_word_and_checks_again(project):
    project.check("test ! -e bad", review=True)
    project.plans("01-01", "01-02", "01-03", "01-04")
    scripts = {
        "01-01": "work; put shared.txt mine; finish",
        "01-02": "work; put shared.txt yours; finish",
        "01-03": "work; git rm -q .gitignore; git commit -qm 'feat(01-03): tidy'; finish",
        "01-04": "work; put bad 1; finish",
    }
    wave = project.wave(scripts, code=1)
    assert list(wave.outcomes.values()) == ["waiting", "waiting", "held", "held"]
    assert "conflicts with 01-01" in wave.notes("01-02")
    project.sh("echo mine >01-01.txt", cwd=wave.plans["01-01"]["worktree"])
    project.sh("git rm -q bad; git commit -qm 'fix(01-04): x'", cwd=wave.plans["01-04"]["worktree"])

    landed = project.land(code=1)

    assert list(landed.outcomes.values()) == ["landed", "held", "held", "waiting"]
    assert "changed since it was ready for review: 01-01.txt" in landed.notes("01-01")
    assert project.land("01-03", "--accept").outcomes == {"01-03": "landed"}


def test_diff_shows_what_would_land_and_nothing_harmful(project):
    project.write(".gitignore", ".planning/\n.env\n")
    project.write(".env", "API_TOKEN=s3cr3t-value-9876\n")
    project.git("rm", "-rq", "--cached", ".planning")
    project.config({"use_worktrees": False, "review": True})
    project.plans("01-01", "01-02")
    summary = r"---\nwaived:\n  - command: exit 1\n    reason: Wrong\n---\n**Built \033[2Jit**"
    scripts = {
        "01-01": rf"""put 01-01.txt "$(printf 'a\033[8mb\rc')"; finish '{summary}'""",
        "01-02": "put 01-02.txt s3cr3t-value-9876; finish",
    }
    assert project.wave(scripts, code=1).outcomes == {"01-01": "waiting", "01-02": "held"}
    project.git("config", "color.diff", "always")
    project.git("config", "diff.noprefix", "true")
    objects = project.git("count-objects")

    shown = project.gsd("diff", "01-01").out

    assert "+a^[[8mb^Mc" in shown and "\x1b" not in shown and "+++ .planning/phases/" in shown
    assert "says:   Built it" in shown and "waived: exit 1: Wrong" in shown
    held = project.gsd("diff", "01-02", "--json", "01-02.txt").json
    assert held["files"] == [{"path": "01-02.txt", "added": 1, "removed": 0}]
    assert "+[secret]" in held["diff"] and "secret" in held["reason"]
    assert project.git("count-objects") == objects
    assert project.land("01-01").outcomes == {"01-01": "landed"}


def test_work_by_hand_is_shown_through_the_pager_and_lands_at_once(project):
    project.config({"review": True})
    project.plans("01-01")
    folder = project.gsd("wave", "--manual", "--json").plans["01-01"]["worktree"]
    summary = ".planning/phases/01-core/01-01-SUMMARY.md"
    project.sh(f"echo mine >01-01.txt; echo x >stray; echo Done >{summary}", cwd=folder)
    project.git("config", "pager.diff", "sed s/^/paged:/")

    screen = in_terminal(project, "unset GIT_PAGER NO_COLOR; TERM=xterm git gsd diff 01-01")

    assert "paged:01-01 prepared" in screen and "\x1b[32mmine" in screen
    assert "would not land: stray" in screen
    assert project.land().outcomes == {"01-01": "landed"}


def test_a_message_answers_only_a_checkpoint_that_is_waiting(project):
    project.plan("01-01", body=CHECKPOINT)
    project.commit()
    asks = r"work; finish '---\nstatus: paused\n---\nIs it teal?\n" + r"- option\n" * 20 + "'"
    project.gsd("dispatch", "01-01", *project.agent("exit 1"), code=1)

    assert project.retry("01-01", asks, "-m", "Try again", code=1).outcomes["01-01"] == "waiting"

    assert "There is no answer yet" in project.prompt("01-01")
    for shown in (project.gsd("status"), project.gsd("next", *project.agent(), code=1)):
        assert "Is it teal?" in shown.out
    assert "teal" in project.gsd("status", "--json").json["phases"][0]["plans"][0]["question"]
    assert project.retry("01-01", "finish", "-m", "It is").outcomes == {"01-01": "landed"}


def new_shop(tmp_path, layout):
    (tmp_path / "shop").mkdir()
    (tmp_path / "brief.md").write_text("Sell tea.\n")
    shop = Project(tmp_path / "shop", tmp_path)
    shop.gsd("init", "--layout", layout)
    shop.gsd("config", "set", "workflow.research", "false")
    shop.git("config", "gsd.agentCommand", SCRIPT)
    return shop


def test_a_roadmap_is_shown_changed_and_landed_on_a_terminal(tmp_path):
    shop = new_shop(tmp_path, "planning")
    answers = {"Leave it waiting": "2", "What should": "Add cake\n", "1. Land it": "1"}

    screen = in_terminal(shop, "git gsd new-project --brief ../brief.md", answers)

    assert screen.count("Phase 01: Part 1\r\n  It works\r\n  - CORE-01 Part 1") == 2
    assert shop.ran == ["roadmapper"] * 2 and "> Add cake" in shop.prompt("roadmapper")
    assert next_unit(shop)["role"] == "planner"


def test_a_roadmap_waits_without_a_terminal_only_when_asked_to(tmp_path):
    shop = new_shop(tmp_path, "gsd")

    waits = shop.gsd("new-project", "--review", "--brief", "../brief.md", "--json", *AGENT, code=1)

    [id] = waits.plans
    assert shop.gsd("status", "--json").json["units"][0]["status"] == "waiting"
    screen = in_terminal(shop, "git gsd auto", {"Leave it waiting": "q"}, code=1)
    assert "R001" in screen and f"git gsd land {id}" in screen
    assert shop.gsd("next", "--yes", "--json").outcomes == {id: "landed"}


@pytest.mark.parametrize(
    "how", ["git gsd next --yes", "git gsd config set mode yolo; git gsd next"]
)
@pytest.mark.slow_after_first
def test_a_roadmap_lands_unasked_for_those_who_say_so(tmp_path, how):
    shop = new_shop(tmp_path, "planning")
    shop.write(".planning/PROJECT.md", "Sell tea.\n")
    shop.commit()
    assert "roadmapper landed" in in_terminal(shop, f"export NO_COLOR=1; {how}")
