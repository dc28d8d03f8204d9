"""What a person has asked for, said or edited is not lost on the way to a landing."""

from harness import in_terminal
from scripted_roles import AGENT, SCRIPT, twist

from gsd_git.agents.roles.roadmapper import brief_in


def test_next_goes_on_with_a_paused_runs_agent_and_review(project):
    project.plan("01-02", wave=2)
    project.plans("01-01")
    wave = project.start_wave("signal started; await go; work; finish", "--all", "--review")
    project.gsd("pause")
    project.signal("go")
    wave.result()
    project.land("01-01")
    project.git("config", "gsd.agentCommand", "exit 1")

    assert "Resume the paused run" in in_terminal(project, "git gsd", {"Choose": "q"})
    assert project.gsd("next", "--json", code=1).outcomes == {"01-02": "waiting"}


def checkpoint(project):
    project.plan("01-01", body='<task type="checkpoint:decision">Red or blue?</task>')
    project.commit()


def test_a_checkpoint_plan_stays_under_the_waves_review(project):
    checkpoint(project)
    project.wave(None, "--review", code=1)
    done = project.gsd("dispatch", "01-01", "--answer", "Red", "--json", *project.agent(), code=1)
    assert done.plans["01-01"]["waits_for"] == "review"


def test_land_can_leave_what_waits(project):
    project.plans("01-01")
    project.wave(None, "--review", code=1)
    assert project.land("--skip-waiting").outcomes == {}
    assert project.land().outcomes == {"01-01": "landed"}


def test_a_job_waits_for_review_only_if_it_changes_code(project):
    project.plans("01-01")
    notes = 'echo Done >"$GSD_OUTPUT"'
    landed = project.gsd("quick", "look", "--review", "--json", "--exec", notes)
    assert list(landed.outcomes.values()) == ["landed"]
    code = f"echo x >a.txt; git add a.txt; git commit -qm 'fix: a'; {notes}"
    waits = project.gsd("quick", "mend", "--review", "--json", "--exec", code, code=1)
    assert list(waits.outcomes.values()) == ["waiting"]
    project.gsd("next", "--yes", *project.agent())
    assert not project.has("a.txt")


def test_edits_made_in_review_land_and_the_agents_leftovers_do_not(project):
    project.write("theirs.txt", "old\n")
    project.plans("01-01")
    wave = project.wave("put extra.txt a; work; finish; echo x >theirs.txt", "--review", code=1)
    project.sh("echo mine >extra.txt; echo x >new.txt", cwd=wave.plans["01-01"]["worktree"])

    assert "+mine" in project.gsd("diff", "01-01").out
    assert "new.txt" in project.land(code=1).plans["01-01"]["reason"]
    project.land()
    assert (project.read("extra.txt"), project.read("theirs.txt")) == ("mine\n", "old\n")


def test_a_held_planner_is_given_the_text(project):
    project.config({"research": False, "plan_check": False, "max_attempts": 1})
    project.write(".planning/ROADMAP.md", "# Roadmap\n\n### Phase 1: Core\n")
    project.commit()
    twist(project, "exit 1")
    project.gsd("plan-phase", "1", *AGENT, code=1)
    project.gsd("plan-phase", "1", "use SQLite", *AGENT, code=1)
    assert "> use SQLite" in project.prompt("01-planner")


def new_shop(project):
    project.sh("git rm -rqf --ignore-unmatch .planning; rm -rf .planning")
    project.config({"research": False}, commit_docs=False)
    project.write(".gitignore", ".planning/\n")
    project.write(".planning/PROJECT.md", "Sell tea.\n")
    project.commit()
    project.git("config", "gsd.agentCommand", SCRIPT)


def test_ctrl_d_ends_the_changes_and_nothing_typed_ahead_lands_the_roadmap(project):
    new_shop(project)
    answers = {"Choose": "2", ">": "Add cake", "> ": "\x041", "1. Land it": "q"}
    in_terminal(project, "git gsd next", answers, code=1)
    assert "> Add cake" in project.prompt("roadmapper") and not project.has(".planning/ROADMAP.md")


def test_a_fresh_attempt_is_told_old_answers_and_still_waits_for_one(project):
    checkpoint(project)
    project.gsd("dispatch", "01-01", "--answer", "Teal", *project.agent("exit 1"), code=1)
    again = project.retry("01-01", None, "--fresh", code=1)
    assert again.plans["01-01"]["waits_for"] == "answer" and "> Teal" in project.prompt("01-01")


def test_only_a_brief_is_protected():
    ordered = "# Shop\n## What This Is\nA shop\n"
    assert brief_in(ordered) == "" and "Tea" in brief_in("# Shop\n## Requirements\nTea")
    kept = f"{ordered}## Original Brief\n> Tea\n*Last updated: today*\n## Later\nCake"
    assert brief_in(kept) == "> Tea"


def test_a_change_to_the_brief_can_be_accepted(project):
    new_shop(project)
    twist(project, "echo Sell cake. >.planning/PROJECT.md")
    assert "word for word" in project.gsd("next", code=1).out
    assert project.land("--accept").outcomes == {"roadmapper": "landed"}


def test_a_retry_gets_what_was_added_to_a_brief_outside_git(project):
    new_shop(project)
    twist(project, "printf '# Shop\\n\\nSell tea.\\n' >.planning/PROJECT.md")
    project.gsd("next", "--review", code=1)
    twist(project, "")
    project.write(".planning/PROJECT.md", "Sell tea.\nAnd coffee.\n")
    again = project.gsd("retry", "roadmapper", "--json", code=1)
    assert again.outcomes == {"roadmapper": "waiting"}
    project.land()
    assert project.read(".planning/PROJECT.md") == "# Shop\n\nSell tea.\nAnd coffee.\n"


def test_diff_shows_edits_to_a_waiting_roadmap_outside_git(project):
    new_shop(project)
    folder = project.gsd("next", "--review", "--json", code=1).plans["roadmapper"]["worktree"]
    project.sh("echo Mine >>.planning/ROADMAP.md", cwd=folder)
    assert "+Mine" in project.gsd("diff", "roadmapper").out


def test_a_stamped_file_outside_git_is_not_rescued(project):
    new_shop(project)
    project.gsd("next")
    planned = project.gsd("plan-phase", "1")
    assert "plan-checker" in planned.out and "moved files" not in planned.out
