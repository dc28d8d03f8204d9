"""What waits for a person, answering it from elsewhere, and the account at the end of a run."""

import json

import pytest
from harness import PHASE, Preloaded, wait_until
from scripted_roles import AGENT, QUICK, SCRIPT, fake_claude, twist

from gsd_git.model import Event
from gsd_git.run.account import Account
from gsd_git.store.answers import Answers
from gsd_git.wording import means_yes

ASK = "Which database?"
DECISION = f'<task type="checkpoint:decision"><decision>{ASK}</decision></task>'
TRIAL = '<task type="checkpoint:human-verify"><how-to-verify>Open it</how-to-verify></task>'


def start(project, **workflow):
    project.config({**QUICK, **workflow})
    project.write(".planning/ROADMAP.md", "- [ ] **Phase 1: Core**\n")


def listed(project):
    found = project.gsd("notifications", "--json").json["notifications"]
    return {each["id"]: each for each in found}


def kinds(project):
    return {id: each["kind"] for id, each in listed(project).items()}


def test_an_answer_from_another_terminal_is_taken_up_while_auto_goes_on(project):
    start(project)
    project.plan("01-01", autonomous=False, body=DECISION)
    project.plans("01-02")
    slow = 'touch "$SCRATCH/started"; until [ -e "$SCRATCH/go" ]; do sleep 0.05; done'
    twist(project, f"if [ $GSD_PLAN_ID = 01-02 ]; then {slow}; fi")
    running = Preloaded(project, ["auto", *AGENT])
    wait_until((project.scratch / "started").exists)

    assert ASK in listed(project)["01-01"]["text"]
    project.gsd("answer", "01-01", "Postgres")
    assert "will go on" in project.gsd("answer", "1-1", "Use", "SQLite").out
    assert listed(project)["01-01"]["answer"] == "Use SQLite"
    project.signal("go")

    assert "Landed:  01-02, 01-01, 01-verifier" in running.result(0).out
    assert "- Use SQLite" in project.prompt("01-01") and "Postgres" not in project.prompt("01-01")
    assert listed(project) == {}


def test_each_kind_of_hold_is_listed_and_gets_what_its_answer_says(project):
    project.plan("01-04", autonomous=False, body=TRIAL)
    project.write("other.txt", "kept\n")
    project.plans("01-01", "01-02", "01-03")
    removing = "git rm -q {}; git commit -qm gone; work; finish".format
    scripts = {"01-01": removing("shared.txt"), "01-02": removing("other.txt"), "01-03": "exit 3"}
    project.wave(scripts, code=1)
    assert kinds(project) == {
        "01-01": "accept",
        "01-02": "accept",
        "01-03": "held",
        "01-04": "start",
    }

    for id, text in (("01-01", "Yes."), ("01-03", "Try the other door"), ("01-04", "approved")):
        project.gsd("answer", id, text)
    assert project.gsd("status", "--json").json["next"] == "git gsd resume"
    resumed = project.gsd("resume", "--json", *project.agent(), code=1)

    # Nobody could have tried 01-04's work before it existed.
    assert resumed.outcomes == {"01-01": "landed", "01-03": "landed", "01-04": "waiting"}
    assert not project.has("shared.txt") and project.has("other.txt")
    assert "> Try the other door" in project.prompt("01-03")
    assert kinds(project) == {"01-02": "accept", "01-04": "question"}
    assert project.ran.count("01-01") == 1


def test_a_review_lands_only_on_a_plain_yes(project):
    project.plans("01-01", "01-02")
    project.wave(None, "--review", code=1)
    project.gsd("answer", "01-01", "yes")
    project.gsd("answer", "01-02", "yes, but rename it")
    again = project.wave("put more.txt more; finish again", code=1)
    assert again.outcomes == {"01-01": "landed", "01-02": "waiting"}
    assert "> yes, but rename it" in project.prompt("01-02")


def test_an_answer_never_reaches_a_later_question(project):
    project.plans("01-01")
    project.wave(None, "--review", code=1)
    project.gsd("answer", "01-01", "yes")
    project.retry("01-01", "put more.txt more; finish again", "-m", "More", code=1)
    assert listed(project)["01-01"]["answer"] is None
    project.gsd("resume", *project.agent())
    assert not project.has("01-01.txt")


@pytest.mark.both_layouts
def test_dispatch_takes_up_an_answer_that_was_left(project):
    project.plan("01-01", autonomous=False)
    project.commit()
    [id] = listed(project)
    project.gsd("answer", id, "- Make it blue")
    project.gsd("dispatch", id, *project.agent())
    assert "- Make it blue" in project.prompt("01-01") and project.has("01-01.txt")


def test_what_cannot_be_answered_is_refused(project):
    project.plan("01-01", autonomous=False)
    project.plan("01-03", autonomous=False, depends_on=["01-02"], wave=2)
    project.plans("01-02")
    for id in ("01-02", "01-03", "nine"):
        assert "These do: 01-01." in project.gsd("answer", id, "yes", code=2).err
    assert "empty" in project.gsd("answer", "01-01", " ", code=2).err
    assert "only read" in project.gsd("answer", "01-01", "y", env={"GSD_ROLE": "x"}, code=1).err
    assert listed(project)["01-01"]["answer"] is None


def test_auto_waits_when_told_to_and_a_phase_is_tried_by_an_answer(project):
    start(project, verifier=False)
    project.plans("01-01")
    running = Preloaded(project, ["auto", "--only", "1", "--wait", *AGENT])
    wait_until(lambda: kinds(project) == {"01": "uat"})
    project.gsd("answer", "1", "looks good")
    said = running.result(0).out
    assert "Done: phase 01 is complete" in said and "Waiting" not in said and project.dirt == ""


def test_any_other_answer_about_a_phase_is_a_failure(project):
    start(project, verifier=False)
    project.plans("01-01")
    project.wave()
    project.gsd("answer", "01", "The total is a cent short")
    [item] = project.gsd("status", "--json").json["open"]
    assert item["kind"] == "uat" and "a cent short" in item["text"]


def plugin(project, body):
    site = project.scratch / "site"
    (site / "chat-1.dist-info").mkdir(parents=True)
    (site / "chat-1.dist-info/METADATA").write_text("Name: chat\nVersion: 1\n")
    (site / "chat-1.dist-info/entry_points.txt").write_text("[gsd_git]\nchat = chat\n")
    head = "from gsd_git import hookimpl\nasked = []\n@hookimpl\ndef gsd_answer(notification):\n"
    (site / "chat.py").write_text(f"{head}    asked.append(notification)\n    {body}\n")
    return {"PYTHONPATH": str(site)}


@pytest.mark.slow
def test_a_plugin_can_have_auto_wait_for_its_answer(project):
    start(project)
    project.plan("01-01", autonomous=False, body=DECISION)
    project.commit()
    env = plugin(project, f"return 'SQLite' if len(asked) > 2 and '{ASK}' in asked[0].text else ''")
    said = project.run("git-gsd", "auto", *AGENT, env=env).err
    assert "Waiting for an answer to 01-01" in said and "- SQLite" in project.prompt("01-01")


def test_a_plugin_that_always_answers_is_not_followed_for_ever(project):
    start(project, node_repair=False)
    project.plans("01-01")
    twist(project, "exit 3")
    said = project.run("git-gsd", "auto", *AGENT, env=plugin(project, "return 'yes'"), code=1).err
    assert "takes no more" in said and len(project.ran) == 6


def test_a_run_ends_with_what_landed_what_it_cost_and_what_waits(project):
    start(project)
    project.plan("01-01", autonomous=False, body=DECISION)
    project.plans("01-02")
    result = {"type": "result", "total_cost_usd": 1.5, "usage": {"input_tokens": 1200}}
    env = fake_claude(project, f"{SCRIPT}; echo '{json.dumps(result)}'")
    said = project.gsd("auto", "--agent", "claude", env=env, code=1).out
    landed, cost, waiting = said.splitlines()[-5:-2]
    assert landed == "Landed:  01-02"
    assert cost.startswith("Cost:    $1.50, for 1 agent run in ") and "1,200 tokens" in cost
    assert waiting.startswith("Waiting: 01-01: ") and ASK in waiting


@pytest.mark.parametrize(
    ("costs", "said"), [((None,), "no price"), ((None, 2), "at least $2.00"), ((1, 2), " $3.00")]
)
def test_a_price_that_was_not_reported_is_not_taken_for_nothing(costs, said):
    account = Account()
    for cost in costs:
        account.add(Event("agent_ended", "01-01", "", {"cost_usd": cost, "tokens": None}))
    assert said in account.lines(())[1] and "$0.00" not in account.lines(())[1]


def test_only_a_plain_yes_agrees():
    assert all(map(means_yes, ("yes", " Approved! ", "LGTM", "ok.")))
    assert not any(map(means_yes, ("no", "yes, but", "not ok", "yes\nno", "ok?", "")))


def test_an_answer_outlasts_a_run_that_ends_before_its_turn(project):
    project.config(parallelization=False)
    for id in ("01-01", "01-02"):
        project.plan(id, autonomous=False)
    project.commit()
    for id in ("01-01", "01-02"):
        project.gsd("answer", id, f"Words for {id}")
    project.gsd("resume", *project.agent("exit 75"), code=1)
    assert project.ran == ["01-01"]
    project.gsd("resume", *project.agent())
    assert all(f"- Words for {id}" in project.prompt(id) for id in ("01-01", "01-02"))


def test_a_message_outlasts_a_fresh_start_that_never_got_its_turn(project):
    project.config(parallelization=False)
    project.plans("01-01", "01-02")
    project.wave("exit 3", code=1)
    again = ("retry", "--fresh", "01-01", "01-02", "-m", "Mind the gap")
    project.gsd(*again, *project.agent("exit 75"), code=1)
    project.gsd("resume", *project.agent())
    assert "Mind the gap" in project.prompt("01-02")


def test_an_answered_plan_starts_on_its_phases_branch_and_stops_at_its_next_checkpoint(project):
    project.config(QUICK, git={"branching_strategy": "phase"})
    project.plan("01-01", autonomous=False, body=DECISION + TRIAL)
    project.commit()
    before, long = project.tip, "Like this:\n  indented\n" + "word " * 1000 + "The end"
    project.gsd("answer", "01-01", long)
    project.gsd("resume", *project.agent(), code=1)
    assert "Open it" in listed(project)["01-01"]["text"]
    assert "       indented\n" in project.prompt("01-01") and "The end" in project.prompt("01-01")
    project.gsd("answer", "01-01", "yes")
    project.gsd("resume", *project.agent("finish again"))
    assert project.has("01-01.txt") and project.tip == before


def test_an_answer_does_not_get_a_plan_past_its_review(project):
    start(project)
    project.plan("01-01", autonomous=False, body=DECISION)
    project.commit()
    project.gsd("answer", "01-01", "SQLite")
    project.write(f"{PHASE}/01-PLAN-REVIEW.md", "---\nstatus: issues_found\nround: 3\n---\n")
    project.commit()
    project.gsd("auto", *AGENT, code=1)
    assert project.ran == [] and kinds(project) == {"01": "decision"}


def test_land_with_no_name_leaves_what_was_sent_back(project):
    project.plans("01-01", "01-02")
    project.wave(None, "--review", code=1)
    project.gsd("answer", "01-01", "No, rename it")
    assert project.land().outcomes == {"01-02": "landed"}
    project.gsd("resume", code=1)  # With the agent that it had.
    assert "> No, rename it" in project.prompt("01-01")


def test_an_answer_that_was_overruled_does_not_come_back_after_an_undo(project):
    project.plan("01-01", autonomous=False)
    project.commit()
    project.gsd("answer", "01-01", "Postgres")
    project.gsd("dispatch", "01-01", "--answer", "SQLite", *project.agent())
    project.gsd("undo", "--yes")
    assert listed(project)["01-01"]["answer"] is None


def test_a_wait_keeps_to_its_phase_and_is_resumed_with_its_options_after_a_kill(project):
    project.config(QUICK)
    project.plan("01-01", autonomous=False)
    project.plan("02-01", autonomous=False, folder=".planning/phases/02-extras")
    project.commit()
    running = Preloaded(project, ["auto", "--only", "2", "--wait", "--review", *AGENT])
    wait_until(lambda: "02-01" in listed(project))
    assert "will go on" not in project.gsd("answer", "01-01", "Red").out
    running.process.kill()
    running.result()
    project.gsd("answer", "02-01", "Blue")
    running = Preloaded(project, ["resume"])
    wait_until(lambda: kinds(project).get("02-01") == "review")
    project.gsd("stop")
    assert "Next: git gsd resume" in running.result(130).out and project.ran == ["02-01"]


def test_a_yes_can_be_taken_back_while_other_work_is_checked(project):
    project.check(f"[ ! -e {project.scratch}/slow ] || sh {project.scratch}/slow")
    project.plans("01-01", "01-02")
    project.wave(None, "--review", code=1)
    project.write("shared.txt", "The target has moved, so the check runs again.")
    project.commit()
    for id in ("01-01", "01-02"):
        project.gsd("answer", id, "yes")
    waits = 'touch "$SCRATCH/started"; until [ -e "$SCRATCH/go" ]; do sleep 0.05; done'
    (project.scratch / "slow").write_text(waits)
    running = Preloaded(project, ["resume", "--json", *project.agent("finish again")])
    wait_until((project.scratch / "started").exists)
    project.gsd("answer", "01-02", "No, wait")
    project.signal("go")
    assert running.result(1).outcomes == {"01-01": "landed", "01-02": "waiting"}
    assert "> No, wait" in project.prompt("01-02")


def test_a_plugin_can_change_its_own_answer_but_not_a_typed_one(tmp_path):
    answers = Answers(tmp_path / "answers")
    said = []
    for text, by_plugin in (("yes", True), ("no", True), ("typed", False), ("yes", True)):
        answers.add("01-01", "key", text, by_plugin=by_plugin)
        said.append(answers.get("01-01", "key"))
    assert said == ["yes", "no", "typed", "typed"] and not answers.get("01-01", "other")
