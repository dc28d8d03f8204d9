"""`rethink`: an agent proposes, the person agrees, and code makes one commit."""

import json
import random
from contextlib import suppress

import pytest
from harness import Running, in_terminal

from gsd_git.planning.proposal import Unusable, parse
from gsd_git.project.context import Context
from gsd_git.project.discovery import discover
from gsd_git.project.edits import apply_patches
from gsd_git.project.proposed_changes import effects_of

both_layouts, slow = pytest.mark.both_layouts, pytest.mark.slow
ROADMAP = """\
# Roadmap

### Phase 1: Core
**Goal**: It runs.

### Phase 2: Search
**Depends on**: Phase 1

### Phase 3: Export
**Depends on**: Phase 2
**Ticket**: PAY-3

### Phase 4: Themes
**Depends on**: Nothing
"""
SLICES = """\
# M001: Shop

## Slices

- [ ] **S01: Core** `depends:[]`
- [ ] **S02: Search** `depends:[S01]`
- [ ] **S03: Export** `depends:[S02]`
- [ ] **S04: Themes** `depends:[]`
"""


def change(action, why="It is due.", **keys):
    return {"action": action, **keys, "why": why}


def add(name, **keys):
    return change("add-phase", name=name, goal="It works.", **keys)


def queue(name):
    return change("add-milestone", name=name, goal="It pays.")


def text_of(changes):
    return json.dumps({"summary": "I read it all.", "changes": changes})


EXPORT_FIRST = [
    change("move-phase", phase="3", after="1"),
    change("set-dependencies", phase="3", depends_on=["1"]),
]
NO_THEMES = [change("remove-phase", phase="4")]


@pytest.fixture
def shop(project, layout):
    project.write(".planning/ROADMAP.md", SLICES if layout == "gsd" else ROADMAP)
    project.plans("01-01")
    return project


def proposing(project, *proposals, then=""):
    """An agent that writes the next of these each time that it runs."""
    for number, changes in enumerate(proposals, project.ran.count("rethinker") + 1):
        (project.scratch / f"proposal-{number}").write_text(text_of(changes))
    script = 'cp "$SCRATCH/proposal-$(grep -c rethinker "$SCRATCH/ran")" "$GSD_OUTPUT"'
    return project.agent(f'mkdir -p "${{GSD_OUTPUT%/*}}"; {script}; {then or ":"}')


def context_of(project):
    discovery = discover(project.path, None)
    return Context.at(discovery, discovery.config())


def effects(project, changes):
    context = context_of(project)
    return effects_of(context, context.files.disk, parse(text_of(changes), "P.json"))


def problems(project, changes):
    with pytest.raises(Unusable) as raised:
        effects(project, changes)
    return "\n".join(raised.value.problems)


def make(project, changes):
    """Without an agent. What is on the disk must then be what was foretold."""
    context, found = context_of(project), effects(project, changes)
    apply_patches(context.repo, found.patches, "rethink", context.files.is_outside_git)
    assert effects(project, []).afterwards == found.afterwards and not project.dirt
    return found


def order(project):
    lines = effects(project, []).afterwards
    return [line.partition(":")[0].split(None, 2)[2] for line in lines if "  Phase" in line]


@both_layouts
@pytest.mark.slow_after_first
def test_the_list_that_was_shown_is_applied_later_in_one_commit_that_can_be_reverted(shop, layout):
    shop.config(project_code="SHOP")
    shop.commit()
    start, changes = shop.tip, [*EXPORT_FIRST, add("Limits", after="3"), *NO_THEMES, queue("Bills")]
    agent = proposing(shop, changes, then=f"echo mine >{'.' + layout}/STATE.md")

    shown = shop.gsd("rethink", "Export", "first", *agent, code=1).out
    assert "Export first" in shop.prompt("rethinker") and "Search: unpl" in shop.prompt("rethinker")
    assert '"Export" to follow' in shown and "   Why: It is due." in shown
    assert shown.endswith("git gsd rethink --yes\n") and (shop.tip, shop.dirt) == (start, "")

    answer = shop.gsd("rethink", "--yes", "--json").json
    assert (answer["status"], answer["commit"], shop.ran) == ("applied", shop.tip, ["rethinker"])
    assert all(each["text"] in shown for each in answer["changes"]) and len(answer["changes"]) == 5
    assert order(shop)[0] == "Core" and order(shop)[3] == "Search" and len(order(shop)) == 4
    assert shop.subjects(f"{start}..") == ["docs(planning): rethink the roadmap"]
    assert "mine" not in shop.read(".planning/STATE.md") and (shop.dirt, shop.worktrees) == ("", [])
    assert "PROPOSAL" not in shop.git("ls-files")
    trailers = shop.git("log", "-1", "--format=%(trailers)").splitlines()
    assert trailers == ["GSD-Project: SHOP", *(["Ticket: PAY-3"] if layout == "planning" else [])]
    assert "Themes" in next(shop.path.glob(".git/gsd/rescued/*/**/*ROADMAP.md")).read_text()
    assert "no proposal is waiting" in shop.gsd("rethink", "--yes", code=2).err

    shop.git("revert", "--no-edit", "HEAD")
    assert shop.git("diff", start) == ""


def test_a_bad_proposal_goes_back_with_all_of_its_problems_and_an_empty_one_is_fine(shop):
    start = shop.tip
    bad = [change("remove-phase", phase="9"), change("park-milestone", milestone="Moon")]
    answer = shop.gsd("rethink", "--json", *proposing(shop, bad, [])).json
    assert "change 1, remove-phase: there is no phase 9" in shop.prompt("rethinker")
    assert "change 2, park-milestone: no open milestone is named Moon" in shop.prompt("rethinker")
    assert (answer["status"], answer["changes"], shop.tip) == ("unchanged", [], start)
    assert not context_of(shop).store.unlanded()


def test_nothing_but_what_was_shown_is_applied(shop):
    shop.gsd("rethink", "No themes", *proposing(shop, NO_THEMES), code=1)
    assert "another request" in shop.gsd("rethink", "No teams", "--yes", code=2).err
    assert shop.land("rethinker", code=1).plans["rethinker"]["waits_for"] == "proposal"
    shop.write(".planning/ROADMAP.md", ROADMAP + "**Goal**: Dark mode, as promised.\n")
    shop.commit()
    start = shop.tip
    assert "changed since it was shown" in shop.gsd("rethink", "--yes", code=1).err
    assert (shop.tip, shop.dirt) == (start, "")

    # Its ids still mean the same, so it is shown again at no cost. Code may change meanwhile.
    assert "Remove phase 04" in shop.gsd("rethink", code=1).out
    shop.write("code.txt", "new")
    shop.commit()
    shop.gsd("rethink", "--yes")
    assert (order(shop), shop.ran) == (["Core", "Search", "Export"], ["rethinker"])


@both_layouts
def test_ids_mean_what_they_did_before_the_first_change(shop):
    make(shop, [*NO_THEMES, add("Help"), change("move-phase", phase="3", after="Help")])
    assert order(shop) == ["Core", "Search", "Help", "Export"]
    # The new phase may be given the number of the one that was removed.
    gone = [change("remove-phase", phase="4"), add("Print"), change("skip-phase", phase="4")]
    assert "3, skip-phase: phase 4 is gone" in problems(shop, gone)


@both_layouts
def test_a_milestone_is_followed_as_it_leaves_and_joins_the_queue(shop, layout):
    active = "M001" if layout == "gsd" else "v1.0"
    if layout == "gsd":
        shop.write(".gsd/STATE.md", "# GSD State\n\n**Active Milestone:** M001: Shop\n")
        shop.commit()
    found = make(
        shop,
        [
            *(queue("Bills"), queue("M2: Mistake"), queue("Audit")),
            change("reorder-milestones", first=["Audit"]),
            change("park-milestone", milestone=active),
            change("unpark-milestone", milestone=active),
            change("reorder-milestones", first=["Audit", active]),
            change("discard-milestone", milestone="M2: Mistake"),
        ],
    )
    lines = [line for line in found.afterwards if line.startswith("Milestone")]
    assert lines[0].endswith("Audit: active") and lines[2].endswith("Bills: queued")
    assert len(lines) == 3 and lines[1].endswith("queued")
    assert any(path.endswith("01-PLAN.md") for path in shop.git("ls-files").split())
    assert layout != "gsd" or "M004" in shop.read(".planning/STATE.md")


@both_layouts
def test_dependencies_must_hold_once_all_changes_are_made(shop):
    assert "02, which would come after it" in problems(shop, EXPORT_FIRST[:1])
    circle = change("set-dependencies", phase="1", depends_on=["3"])
    assert "depend" in problems(shop, [circle]).lower()
    later = change("move-phase", phase="4", to="backlog")
    needs = change("set-dependencies", phase="3", depends_on=["4"])
    assert "would not be in the active milestone" in problems(shop, [later, needs])
    assert "as they are" in problems(shop, [add("Help"), change("remove-phase", phase="Help")])
    make(shop, [later, *EXPORT_FIRST])
    assert order(shop) == ["Core", "Export", "Search", "Themes"]


def test_a_phase_is_not_skipped_while_plans_need_its_plans(shop):
    shop.plan("02-01", folder=".planning/phases/02-search", depends_on=["01-01"])
    shop.commit()
    first, second = (change("skip-phase", phase=id) for id in "12")
    assert "plan 02-01 depends on 01-01, which would never run" in problems(shop, [first])
    assert make(shop, [first, second]).each[0].text.endswith("without running 01-01")


@pytest.mark.parametrize("layout", ["gsd"])
def test_a_milestone_is_not_parked_while_another_waits_for_it(shop):
    shop.write(".gsd/milestones/M002/M002-CONTEXT.md", "---\ndepends_on: [M001]\n---\n# Bills\n")
    shop.commit()
    first, second = (change("park-milestone", milestone=id) for id in ("M001", "M002"))
    assert "milestone M002 depends on M001, which would be parked" in problems(shop, [first])
    make(shop, [first, second])


@both_layouts
def test_work_that_has_landed_stays_even_if_its_milestone_is_parked_first(shop, layout):
    shop.write(".planning/phases/01-core/01-01-SUMMARY.md", "# Done\n")
    shop.commit()
    active = "M001" if layout == "gsd" else "v1.0"
    park, discard = (change(f"{verb}-milestone", milestone=active) for verb in ("park", "discard"))
    moves = [change("remove-phase", phase="1"), change("move-phase", phase="1", after="4")]
    assert problems(shop, [*moves, discard, park, discard]).count("has been worked on") == 4
    make(shop, [park])


@slow
@both_layouts
def test_work_that_has_not_landed_is_left_alone(shop, layout):
    shop.wave("work", code=1)
    active = "M001" if layout == "gsd" else "v1.0"
    bad = [change(f"{verb}-phase", phase="1") for verb in ("skip", "remove")]
    bad += [change("park-milestone", milestone=active)]
    held = shop.gsd("rethink", "--json", *proposing(shop, bad, bad), code=1)
    assert held.json["status"] == "held" and "work that has not landed: 01-01" in held.out
    assert held.plans["rethinker"]["evidence"].count("change ") == 2
    assert "These phases have work that has not landed" in shop.prompt("rethinker")
    assert "its output cannot be used" in shop.gsd("rethink", "--yes", code=1).out
    shop.gsd("rethink", *proposing(shop, NO_THEMES), code=1)
    shop.gsd("rethink", "--yes")
    assert shop.retry("01-01", "finish").outcomes == {"01-01": "landed"}


@slow
def test_once_its_ids_mean_other_phases_the_agent_is_asked_again(shop):
    shop.gsd("rethink", "No themes", *proposing(shop, NO_THEMES, NO_THEMES, []), code=1)
    shop.gsd("retry", "rethinker", "-m", "Keep search", code=1)
    shop.gsd("rethink", code=1)
    shop.gsd("phase", "remove", "4", "--yes")
    shop.gsd("phase", "add", "Payments")
    assert "changed since it was shown" in shop.gsd("rethink", "--yes", code=1).err
    again = shop.gsd("rethink")
    assert "no longer fits" in again.err and "No changes are proposed" in again.out
    assert "No themes\n\nKeep search" in shop.prompt("rethinker") and order(shop)[-1] == "Payments"


@slow
def test_a_proposal_that_was_sent_back_has_to_be_shown_again(shop):
    shop.gsd("rethink", *proposing(shop, NO_THEMES, EXPORT_FIRST), code=1)
    shop.gsd("retry", "rethinker", "-m", "Keep themes", code=1)
    shop.gsd("rethink", "--yes", code=1)
    shop.gsd("rethink", code=1)
    shop.gsd("rethink", "--yes")
    assert [name[:6] for name in order(shop)] == ["Core", "Export", "Search", "Themes"]


@slow
def test_on_a_terminal_the_person_can_ask_for_changes_and_then_agree_or_not(shop):
    shop.git("config", "gsd.agentCommand", proposing(shop, NO_THEMES, EXPORT_FIRST, NO_THEMES)[1])
    answers = {"Choose": "2", "an empty line": "Keep themes\n", "Leave it waiting": "1"}
    assert "Applied 2 changes" in in_terminal(shop, "git gsd rethink", answers)
    assert "> Keep themes" in shop.prompt("rethinker")
    in_terminal(shop, "git gsd rethink", {"Choose": "3"})
    assert len(order(shop)) == 4 and not context_of(shop).store.unlanded()


@slow
def test_if_it_cannot_be_committed_nothing_changes_and_the_proposal_still_waits(shop):
    changes = [*EXPORT_FIRST, queue("Bills"), change("discard-milestone", milestone="v1.0")]
    shop.gsd("rethink", *proposing(shop, changes), code=1)
    start = shop.tip
    shop.hook("pre-commit", "exit 1")
    assert "git refused the commit" in shop.gsd("rethink", "--yes", code=1).err
    assert (shop.tip, shop.dirt) == (start, "")
    shop.hook("pre-commit", "exit 0")
    shop.write(".git/index.lock", "")
    assert "Nothing was changed" in shop.gsd("rethink", "--yes", code=1).err
    (shop.path / ".git/index.lock").unlink()
    assert (shop.tip, shop.dirt) == (start, "")

    shop.write(".planning/ROADMAP.md", ROADMAP + "\nMine.\n")
    shop.gsd("rethink", code=1)
    assert "uncommitted changes" in shop.gsd("rethink", "--yes", code=1).err
    shop.commit()
    shop.gsd("rethink", "--yes")
    assert order(shop) == [] and list(shop.path.glob(".git/gsd/rescued/*/**/01-01-PLAN.md"))


@slow
@both_layouts
@pytest.mark.parametrize("in_git, use_worktrees", [(False, True), (True, False), (False, False)])
def test_with_planning_files_outside_git_or_without_worktrees(shop, layout, in_git, use_worktrees):
    shop.config({"use_worktrees": use_worktrees})
    if not in_git:
        shop.write(".gitignore", ".planning/\n")
        shop.git("rm", "-rq", "--cached", ".planning")
    shop.commit()
    shop.gsd("rethink", *proposing(shop, NO_THEMES), code=1)
    assert not shop.has(".planning/triage/PROPOSAL.json") and len(order(shop)) == 4
    shop.write(".planning/NOTES.md", "New.")
    shop.gsd("rethink", "--yes", code=1)
    (shop.path / f".{layout}/NOTES.md").unlink()
    answer = shop.gsd("rethink", "--yes", "--json").json
    assert (bool(answer["commit"]), len(order(shop)), shop.dirt) == (in_git, 3, "")


@slow
@both_layouts
def test_the_earlier_versions_of_files_outside_git_are_kept(shop, layout):
    shop.write(".gitignore", ".planning/\n")
    shop.git("rm", "-rq", "--cached", ".planning")
    shop.commit()
    before = shop.read(".planning/ROADMAP.md")
    shop.gsd("rethink", "Export first", "--yes", *proposing(shop, EXPORT_FIRST))
    [copy] = shop.path.glob(".git/gsd/rescued/*/**/*ROADMAP.md")
    assert copy.read_text() == before != shop.read(".planning/ROADMAP.md")


@slow
def test_without_worktrees_plans_run_while_a_proposal_waits(shop):
    shop.config({"use_worktrees": False})
    shop.commit()
    shop.gsd("rethink", *proposing(shop, NO_THEMES), code=1)
    assert shop.wave().outcomes == {"01-01": "landed"}
    assert "PROPOSAL" not in shop.git("ls-files") and not shop.dirt


@slow
def test_a_milestone_can_be_completed_while_a_proposal_waits(project):
    project.write(".planning/ROADMAP.md", "# Roadmap\n\n- [x] **Phase 1: Core**\n")
    project.plans("01-01")
    project.write(".planning/phases/01-core/01-01-SUMMARY.md", "# Done\n")
    project.write(".planning/phases/01-core/01-VERIFICATION.md", "---\nstatus: passed\n---\n")
    project.commit()
    project.gsd("rethink", *proposing(project, [add("Help")]), code=1)
    project.gsd("complete-milestone")
    assert "changed since it was shown" in project.gsd("rethink", "--yes", code=1).err


@slow
def test_long_reasons_pass_a_hook_that_limits_the_lines_of_a_commit_message(shop):
    shop.hook("commit-msg", 'test -z "$(sed -n "/.\\{73\\}/p" "$1")"')
    words = "Nobody has asked for themes. " * 8
    agent = proposing(shop, [change("remove-phase", words, phase="4")])
    shop.gsd("rethink", words, "--yes", *agent)
    assert " ".join(shop.git("log", "-1", "--format=%b").split()).count(words.strip()) == 2


def test_a_new_phase_can_take_on_requirements_that_exist(shop):
    shop.write(".planning/REQUIREMENTS.md", "# Requirements\n\n- [ ] **HELP-01**: There is help\n")
    shop.commit()
    assert "no requirement HELP-02" in problems(shop, [add("Help", requirements=["HELP-02"])])
    assert "to meet HELP-01" in make(shop, [add("Help", requirements=["HELP-01"])]).each[0].text
    assert "**Requirements**: HELP-01" in shop.read(".planning/ROADMAP.md")


def random_change(chance, milestones):
    phase, other = chance.sample(["1", "2", "3", "4", "Help"], 2)
    milestone = chance.choice(milestones)
    return chance.choice(
        [
            queue("Audit"),
            add("Help", after=other),
            change("reorder-milestones", first=[milestone]),
            *(change(f"{x}-milestone", milestone=milestone) for x in ("park", "unpark", "discard")),
            change("move-phase", phase=phase, after=other),
            change("move-phase", phase=phase, to=chance.choice(["backlog", "active"])),
            change("set-dependencies", phase=phase, depends_on=chance.choice([[], [other]])),
            change("remove-phase", phase=phase),
            change("skip-phase", phase=phase),
        ]
    )


@slow
@both_layouts
def test_any_usable_proposal_does_what_was_foretold_and_loses_no_file(shop, layout):
    shop.gsd("queue", "add", "Bills")
    start, chance = shop.tip, random.Random(1)
    milestones = ["M001" if layout == "gsd" else "v1.0", "Bills", "Audit"]
    folder = next(shop.path.glob(f".{layout}/**/*01-PLAN.md")).parent
    for number in range(6):
        changes = []
        while len(changes) < 5:
            longer = [*changes, random_change(chance, milestones)]
            with suppress(Unusable):
                effects(shop, longer)
                changes = longer
        # Git ignores this, so only the disk can keep it.
        (shop.path / ".git/info/exclude").write_text("*.private\n")
        (folder / f"{number}.private").write_text("Mine")
        make(shop, changes)
        assert len(shop.subjects(f"{start}..")) == 1, changes
        [kept] = shop.path.glob(f"**/{number}.private")
        kept.unlink()
        shop.git("revert", "--no-edit", "HEAD")
        assert shop.git("diff", start) == "", changes
        shop.git("reset", "-q", "--hard", start)
        shop.git("clean", "-qfdx")


@slow
def test_with_no_open_milestone_it_needs_to_be_told_what_to_add(shop):
    shop.gsd("queue", "discard", "--yes")
    agent = proposing(shop, [queue("Bills")])
    assert "no open milestone" in shop.gsd("rethink", *agent, code=2).err
    shop.gsd("rethink", "Add bills", "--yes", *agent)
    assert "Bills" in shop.gsd("queue").out


@slow
def test_a_phase_whose_own_branch_has_work_is_not_judged_from_another(shop):
    shop.config(git={"branching_strategy": "phase"})
    shop.commit()
    shop.wave()
    shop.git("switch", "-q", "main")
    agent = proposing(shop, NO_THEMES)
    assert "has commits that main lacks" in shop.gsd("rethink", *agent, code=1).err
    shop.git("switch", "-q", "-")
    shop.gsd("rethink", "No themes", "--yes", *agent)
    assert len(order(shop)) == 3


@slow
def test_a_workstream_has_a_proposal_of_its_own(shop):
    for name in ("web", "api"):
        shop.write(f".planning/workstreams/{name}/ROADMAP.md", ROADMAP)
        shop.write(f".planning/workstreams/{name}/STATE.md", "# State\n")
    shop.commit()
    waiting = shop.gsd("rethink", "--ws", "web", "--json", *proposing(shop, NO_THEMES), code=1)
    assert waiting.json["next"] == "git gsd rethink --yes --ws=web"
    shop.gsd("rethink", "--yes", "--ws", "api", code=2)
    shop.gsd("phase", "add", "Help", "--ws", "api")
    shop.gsd("rethink", "--yes", "--ws", "web")
    changed = shop.git("diff", "--name-only", "HEAD~").split()
    assert changed and all("/web/" in path for path in changed)


@slow
def test_a_waiting_proposal_holds_nothing_up_and_is_not_applied_during_a_run(shop):
    agent = proposing(shop, NO_THEMES)
    shop.gsd("rethink", *agent, code=1)
    assert "git gsd rethink" in shop.gsd("notifications", code=None).out
    assert shop.gsd("next", "--dry-run", "--json").json["kind"] == "wave"
    running = shop.start_wave("signal started; await go; work; finish")
    for words in (["--yes"], ["Something else", *agent]):
        assert "wave" in shop.gsd("rethink", *words, code=1).err
    shop.signal("go")
    assert running.result(0).outcomes == {"01-01": "landed"} and len(order(shop)) == 4
    shop.gsd("park")


def killed_at_the_commit(shop, hook):
    shop.plan("03-01", folder=".planning/phases/03-export")
    shop.commit()
    shop.gsd("rethink", *proposing(shop, [*EXPORT_FIRST, *NO_THEMES, queue("Bills")]), code=1)
    shop.hook(hook, 'rm "$0"; kill -9 "$(cat "$SCRATCH/pid")"; exit 1')
    start = ["sh", "-c", 'echo $$ >"$SCRATCH/pid"; exec git-gsd rethink --yes']
    Running(start, shop.path, {}).result(-9)


@slow
def test_what_a_kill_leaves_half_applied_is_taken_back_and_can_be_applied_again(shop):
    killed_at_the_commit(shop, "pre-commit")
    shop.write(".planning/ROADMAP.md", "Mine.")
    assert shop.gsd("status", "--json", code=None).json["next"] == "git gsd resume"
    for words in (["rethink"], ["phase", "add", "Help"]):
        assert "`rethink` was cut off" in shop.gsd(*words, code=1).err

    said = shop.gsd("resume").err
    assert "taken back" in said and "had changed meanwhile" in said and shop.dirt == ""
    kept = shop.path.glob(".git/gsd/rescued/*/.planning/ROADMAP.md")
    assert "Mine." in [file.read_text() for file in kept]
    shop.gsd("rethink", "--yes")
    assert (len(order(shop)), shop.dirt) == (3, "")


@pytest.mark.parametrize("words", ["phase remove 2 --yes", "park"])
@slow
def test_any_other_planning_command_that_is_killed_is_taken_back_too(shop, words):
    shop.plan("03-01", folder=".planning/phases/03-export")
    shop.commit()
    shop.hook("pre-commit", 'rm "$0"; kill -9 "$(cat "$SCRATCH/pid")"; exit 1')
    start = f'echo $$ >"$SCRATCH/pid"; exec git-gsd {words}'
    Running(["sh", "-c", start], shop.path, {}).result(-9)
    assert shop.dirt and "was cut off" in shop.gsd("phase", "add", "Help", code=1).err
    assert "taken back" in shop.gsd("resume").err and shop.dirt == ""
    shop.gsd("phase", "add", "Help")


@slow
def test_a_kill_after_the_commit_takes_nothing_back(shop):
    killed_at_the_commit(shop, "post-commit")
    assert "taken back" not in shop.gsd("resume").err
    assert (len(order(shop)), shop.dirt) == (3, "")
