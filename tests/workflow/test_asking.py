"""Nothing is spent unasked, and a person's words reach the role that they are for."""

import re

import pytest
from harness import PHASE, in_terminal
from scripted_roles import AGENT, QUICK, SCRIPT, next_unit, twist

from gsd_git.agents import research
from gsd_git.agents.roles import ROLES
from gsd_git.agents.units import units_for
from gsd_git.cli.builtin import new_host
from gsd_git.cli.words import phase_and_text
from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.project.context import Context
from gsd_git.project.discovery import discover
from gsd_git.workflow import jobs
from gsd_git.workflow.asked import dispatch_step, pick_phase

HOST = new_host(print)


@pytest.fixture
def project(project, layout):
    phase = (
        "- [ ] **Phase 1: Core**\n\n### Phase 1: Core\n**Goal**: Tea\n**Requirements**: CORE-01\n"
    )
    project.write(
        ".planning/ROADMAP.md", phase if layout == "planning" else "- [ ] **S01: Core**\n"
    )
    project.config(QUICK)
    project.commit()
    project.git("config", "gsd.agentCommand", SCRIPT)
    return project


def context_of(project):
    discovery = discover(project.path, None)
    return Context.at(discovery, discovery.config())


def output_of(project, step):
    [unit] = units_for(context_of(project), step.role, step.phase, step.values)
    return unit.output


@pytest.mark.parametrize("count", [1, 2, 3, 4, 9])
def test_no_side_of_research_is_dropped(count):
    shares = research.shares(research.SIDES, count)
    told = "".join(share["focus_means"] for share in shares.values())
    files = [f"{name}.md" for name in shares]

    assert len(shares) == min(count, 4)
    assert [told.count(means) for means in research.SIDES.values()] == [1, 1, 1, 1]
    assert research.covers_every_side(files) == (count > 1)
    assert not research.covers_every_side([*files[1:], "topics"])


def test_the_budget_profile_has_one_researcher_unless_more_are_set():
    assert Config(model_profile="budget").researcher_count == 1
    assert Config(model_profile="budget", researchers=3).researcher_count == 3


@pytest.mark.parametrize(
    ("settings", "choice"),
    [({"researchers": 2}, "Plan it, with research first"), ({"researchers": 1}, "Research it")],
)
@pytest.mark.slow_after_first
def test_the_wizard_runs_as_many_agents_as_it_says(project, settings, choice):
    project.config(settings)
    project.commit()
    twist(project, "once rejected || true")
    number = "2" if choice == "Research it" else "3"

    screen = in_terminal(project, "git gsd", {"Choose": "", "or q": number, "Quit": "q"})

    assert re.search(rf"{number}\. {choice} \((\d) agent", screen)[1] == str(len(project.ran))
    assert project.has(f"{PHASE}/01-RESEARCH.md")


def test_enter_does_not_accept_a_hold_and_the_end_of_input_leaves(project):
    project.plans("01-01")
    project.wave("work; git rm -q shared.txt; finish", code=1)

    screen = in_terminal(project, "git gsd", {"Choose": "", "Choose: ": "\x04"})

    assert "shared.txt" in screen and "land 01-01 --accept" in screen and "retry 01-01" in screen
    assert project.has("shared.txt")
    assert "Traceback" not in in_terminal(project, "exec git-gsd", {"Choose": "\x03"}, code=130)


def test_a_checkpoints_question_comes_before_its_answer(project):
    project.plan("01-01", autonomous=False)
    project.commit()
    agent = project.agent("work; finish '---\\nstatus: paused\\n---\\nIs it teal?'")
    project.gsd("dispatch", "01-01", *agent, code=1)
    answers = {"Is it teal?": "1", "Your answer": "-- it's $teal", "Run verifier": "q"}

    in_terminal(project, "git gsd", answers)

    assert "-- it's $teal" in project.prompt("01-01")


def test_a_discussion_that_starts_again_keeps_its_draft(project):
    draft = f"{PHASE}/01-CONTEXT-DRAFT.md"
    project.write(draft, "Green tea?\n")
    project.commit()
    twist(project, "once left && exit; true")

    assert draft in project.gsd("prompt", "discusser", "1").out
    answers = {"1. Go on from the draft": "2", "was left before": "2", "has its context": "q"}
    in_terminal(project, "git gsd", answers)

    assert project.has(draft) and draft not in project.prompt("01-discusser")


@pytest.mark.both_layouts
def test_a_phase_is_told_from_text(project):
    context = context_of(project)
    for words, wanted in {
        (): (None, ""),
        ("1",): ("1", ""),
        ("1", "add", "tea"): ("1", "add tea"),
        ("1 add tea",): ("1", "add tea"),
        ("Phase", "1:", "add tea"): ("1", "add tea"),
        ("add", "2", "teas"): (None, "add 2 teas"),
        ("phase", "out", "tea"): (None, "phase out tea"),
        ("2FA", "for all"): (None, "2FA for all"),
    }.items():
        assert phase_and_text(context, words) == wanted
    for topic in ("caching", "1 way to cache", "404 pages", "OAuth2", "UTF-8"):
        assert phase_and_text(context, [topic], needs_phase=False) == (None, topic)
    for typo in ("7", "1.9", "O1", "1,", "S07", "M009/S01", "07-core", "phase7"):
        for words in ([f"{typo}9"], [f"{typo}9", "add", "tea"]):
            with pytest.raises(InputError, match="there is no"):
                phase_and_text(context, words, needs_phase=False)
    with pytest.raises(InputError, match="there is no"):
        phase_and_text(context, ["one"])


@pytest.mark.slow
def test_words_and_a_skip_outlast_a_pause_and_reach_each_round(project, quick_start):
    project.config()
    project.commit()
    twist(project, 'once paused && (cd "$CHECKOUT"; GSD_ROLE= git gsd pause); true')

    project.gsd("plan-phase", "1", "add", "---", "tea", "--skip-research", code=1)
    twist(project, "")
    project.gsd("resume")

    assert project.ran == ["01-planner", "01-plan-checker"] * 2
    assert all("add --- tea" in project.prompt(id) for id in project.ran)
    assert next_unit(project)["kind"] == "wave"
    twist(project, "[ $GSD_ROLE != planner ] || { plan 02; exit; }")
    project.gsd("plan-phase", "and cups")
    assert "and cups" in project.prompt("01-planner") and "01-02" in project.statuses()
    assert "No such option" in project.gsd("plan-phase", "1", "--skip-reserch", code=2).err


def test_a_project_starts_from_words(project):
    project.sh("git rm -rq .planning; git commit -qm empty")

    assert "--brief" in project.gsd("new-project", "shared.txt", code=2).err
    project.gsd("new-project", "a", "tea shop", "--skip-research", *AGENT)

    assert project.read(".planning/PROJECT.md") == "a tea shop\n" and project.ran == ["roadmapper"]


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_topic_is_for_planners_and_is_not_the_phases_research(project):
    project.config()
    project.commit()

    project.gsd("research-phase", "sources of tea")

    [file] = project.path.glob(".*/research/topics/sources-of-tea-*.md")
    assert len(project.ran) == 1 and "sources of tea" in project.prompt(project.ran[0])
    assert file.name in project.gsd("prompt", "planner").out
    assert next_unit(project)["why"] == "there is no research yet"
    context = context_of(project)
    step = jobs.topic_step("sources of tea", pick_phase(context, HOST, "1"))
    assert file.name not in output_of(project, step).split("/")


@pytest.mark.both_layouts
def test_a_stage_stands_for_its_role(project):
    context = context_of(project)
    stages = {"replan": "replanner", "Research": "phase-researcher", "plan": "planner"}
    for stage, role in stages.items():
        assert dispatch_step(context, HOST, stage, None, None).role is ROLES[role]
    with pytest.raises(InputError, match="not built yet"):
        dispatch_step(context, HOST, "uat", "1", None)
    with pytest.raises(InputError) as error:
        dispatch_step(context, HOST, "replann", None, None)
    assert "replan," in error.value.hint and "nyquist-auditor" in error.value.hint


def test_each_bug_has_its_own_notes(project):
    def notes(text):
        return output_of(project, jobs.debug_step(context_of(project), text))

    lead = "The export of the ledger to a CSV file fails "
    texts = (f"{lead}if empty", f"{lead}on dates", "C++ hangs", "C# hangs", "कल", "कील", "💥", "🔥")
    assert len(set(map(notes, texts))) == len(texts)
    assert notes("It  hangs.") == notes("it hangs")
    job = output_of(project, jobs.quick_step(context_of(project), "tea"))
    project.write(job, "Done")
    assert output_of(project, jobs.quick_step(context_of(project), "tea")) != job

    older = ".planning/debug/the-export-of-the-ledger-to-a-csv-file-f.md"
    project.write(older, "Ruled out: the date\n")
    project.commit()
    project.gsd("debug", texts[0])
    assert notes(texts[0]) == older != notes(texts[1])


def test_init_in_a_subfolder_asks_or_says_which_folder(project):
    project.sh("git rm -rq .planning; git commit -qm empty; mkdir -p apps/shop apps/till")

    in_terminal(project, "cd apps/shop; git gsd init --no-hooks", {"2. This folder alone": "2"})
    assert project.has("apps/shop/.planning") and not project.has(".planning")

    said = project.gsd("init", cwd=project.path / "apps/till").out
    assert f"the whole repository: {project.path}\n" in said and "init --here" in said
    project.gsd("init", "--here", cwd=project.path / "apps/till")
    assert project.has(".planning") and project.has("apps/till/.planning")
