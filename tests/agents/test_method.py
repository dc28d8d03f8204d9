"""What each role is given, and that the examples in the prompts pass the code that reads them."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from harness import PHASE

import gsd_git.agents
from gsd_git.agents.role import Output
from gsd_git.agents.roles import ROLES
from gsd_git.agents.roles.researcher import packages_in
from gsd_git.checks.must_haves import check_must_haves
from gsd_git.config import Config, Layer, load_config
from gsd_git.model import Project, Unit
from gsd_git.planning.dotgsd.layout import DotGsd
from gsd_git.planning.dotplanning.layout import DotPlanning
from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.memory.earlier import Earlier, decisions_in
from gsd_git.planning.requirement_texts import requirement_texts
from gsd_git.planning.summaries import read_summary
from gsd_git.planning.verdicts.report import Report

NOW = datetime(2026, 1, 2, tzinfo=UTC)
LAYOUTS = {
    "planning": DotPlanning(PlanningRoot("planning", "", ".planning", ".planning")),
    "gsd": DotGsd(PlanningRoot("gsd", "", ".gsd", ".gsd")),
}
M1 = ".gsd/milestones/M001"
VALUES = {"phase": "01", "first_phase": "1", "slice": "S01", "milestone_id": "M001", "task": "T01"}


def examples(name):
    text = (Path(gsd_git.agents.__file__).parent / f"{name}.md").read_text()
    text = re.sub(r"\{\{(\w+)\}\}", lambda match: VALUES.get(match[1], "x"), text)
    return re.findall(r"(?ms)^```\w+\n(.*?)^```", text)


def tree(texts):
    return EditedFiles(DiskFiles(Path("/dev/null")), {k: v.encode() for k, v in texts.items()})


def example_tree(kind):
    requirements, roadmap = examples(f"prompts/{kind}/roadmap")
    first, second = examples(f"prompts/{kind}/plan")
    if kind == "gsd":
        folder = f"{M1}/slices/S01"
        texts = {f"{folder}/S01-PLAN.md": first, f"{folder}/tasks/T01-PLAN.md": second}
        texts[f"{M1}/M001-ROADMAP.md"] = roadmap
    else:
        waiting = f"---\nwave: 2\ndepends_on: ['01-01']\nrequirements: [EXP-02]\n---\n{second}"
        texts = {f"{PHASE}/01-01-PLAN.md": first, f"{PHASE}/01-02-PLAN.md": waiting}
        texts[".planning/ROADMAP.md"] = roadmap
    return tree({f".{kind}/REQUIREMENTS.md": requirements, **texts})


def output_of(role, files, path, kind="planning", **values):
    unit = Unit("id", "01", "key", role, path, values=values)
    return Output(unit, files, LAYOUTS[kind], Config())


@pytest.mark.parametrize("kind", LAYOUTS)
def test_the_examples_of_a_roadmap_a_plan_and_a_summary_are_sound(kind):
    layout, files = LAYOUTS[kind], example_tree(kind)
    project = layout.load(files, Config())
    phase = project.phases[0]
    plan, *at_checkpoint = phase.plans
    assert layout.roadmap_flaws(files, project, Project()) == []
    assert layout.plan_flaws(files, project, phase) == []
    assert set(plan.files) == {"src/export.py", "src/cli.py", "tests/test_export.py"}
    assert not plan.needs_person and all(each.needs_person for each in at_checkpoint)
    given = layout.brief(files, plan)
    assert given.verify_commands == ["pytest tests/test_export.py"]
    built = tree({"src/export.py": "def to_csv(): ...", "src/cli.py": "print(to_csv())"})
    assert [each.is_met for each in check_must_haves(given.text, "", built, "")] == [True, True]
    files.write(plan.summary_path, examples(f"prompts/{kind}/summary")[0])
    assert not read_summary(files, plan.summary_path).flaw


def test_the_other_examples_are_read_as_they_are_meant():
    assert list(packages_in(examples("prompts/packages")[0])) == [("npm", "zod")]
    assert decisions_in(examples("roles/discusser")[0]).startswith("- **D-01:** Exports")
    for role in ("plan-checker", "quick"):
        output = output_of(role, tree({"out.md": examples(f"roles/{role}")[0]}), "out.md")
        assert list(ROLES[role].problems(output)) == []


@pytest.mark.parametrize(
    "kind, old, new, expected",
    [
        (
            "planning",
            "entry\n",
            "entry\n  in order\n  - Notes too\n",
            "entry in order\n    - Notes",
        ),
        ("gsd", "\n", "\r\n", "as CSV\n  - Class: core-capability\n  - Status: active\n  - Desc"),
    ],
)
def test_a_requirement_is_given_whole(kind, old, new, expected):
    layout, files, path = LAYOUTS[kind], example_tree(kind), f".{kind}/REQUIREMENTS.md"
    files.write(path, files.read(path).decode().replace(old, new))
    phase = layout.load(files, Config()).phases[0]
    for plan in (None, phase.plans[0]):
        assert expected in "\n".join(requirement_texts(files, layout, Config(), [phase], plan))


def test_earlier_decisions_come_from_closed_milestones_too_and_are_bounded():
    old = ".planning/milestones/v1.0-phases/01-old"
    files = tree(
        {
            f"{old}/01-CONTEXT.md": "\ufeff# C\r\n## Key decisions\r\n- Use cents\r\n## Next\r\nNo",
            f"{old}/01-01-PLAN.md": "Do it.",
            f"{old}/01-01-SUMMARY.md": "**Totals add up.**",
            ".planning/phases/02-a/02-CONTEXT.md": "<decisions>\n- Use UTC\n</decisions>",
            ".planning/phases/03-b/03-CONTEXT.md": "<decisions>\n- Its own\n</decisions>",
            ".planning/phases/04-c/04-CONTEXT.md": "<decisions>\n- Later\n</decisions>",
        }
    )
    project = LAYOUTS["planning"].load(files, Config())
    earlier = Earlier(files, LAYOUTS["planning"], Config(), project, project.phase_with_id("03"))
    assert re.findall("(?m)^> (.*)", earlier.decisions()) == ["- Use UTC", "- Use cents"]
    assert f"`{old}/01-01-SUMMARY.md`: Totals add up." in earlier.work()
    short = replace(earlier, config=Config(memory_budget=10)).decisions()
    assert "UTC" in short and "cents" not in short and f"{old}/01-CONTEXT.md" in short


def test_a_slice_gets_the_decisions_of_the_one_before():
    files = example_tree("gsd")
    files.write(f"{M1}/slices/S01/S01-CONTEXT.md", "## Implementation Decisions\n\n- Use cents\n")
    project = LAYOUTS["gsd"].load(files, Config())
    first, second = (Earlier(files, LAYOUTS["gsd"], Config(), project, p) for p in project.phases)
    assert not first.decisions() and "> - Use cents" in second.decisions()


def test_the_last_rounds_issues_are_kept_for_the_checker():
    files, path = example_tree("planning"), f"{PHASE}/01-PLAN-REVIEW.md"
    files.write(path, "---\r\nstatus: issues_found\r\n---\r\nNothing calls it.\r\n")
    output = output_of("planner", files, PHASE, round="2", reviewed="yes")
    text = ROLES["planner"].on_landing(output, NOW)[path]
    assert "> Nothing calls it." in text and Report(text, path).value("status") == "pending"
    files.write(path, text)
    assert ROLES["planner"].on_landing(output, NOW)[path] == text


@pytest.mark.parametrize(
    "text, is_whole",
    [
        ("# Shop\r\n\r\nSell tea, never coffee.", True),
        (
            "# A\n## What This Is\nTea\n## Original Brief\n> # Shop\n> Sell tea,\n> never coffee",
            True,
        ),
        ("# Shop\n## What This Is\nSell tea.", False),
    ],
)
def test_the_roadmapper_loses_none_of_the_persons_words(text, is_whole):
    files, path = example_tree("planning"), ".planning/PROJECT.md"
    files.write(path, text)
    before = tree({path: "# Shop\n\nSell tea, never coffee.\n"})
    output = replace(output_of("roadmapper", files, ".planning/ROADMAP.md"), files_before=before)
    assert (list(ROLES["roadmapper"].doubts(output)) == []) is is_whole


@pytest.mark.parametrize(
    "kind, path", [("planning", ".planning/PROJECT.md"), ("gsd", f"{M1}/M001-CONTEXT.md")]
)
def test_one_talk_queues_several_milestones_once(kind, path):
    brief = "# Shop\n\nSell tea.\n\n## Later Milestones\n\n### Gifts\n\nWrap it.\n\n### Abroad\n"
    layout, files = LAYOUTS[kind], tree({path: brief})
    for _ in range(2):
        texts = ROLES["interviewer"].on_landing(output_of("interviewer", files, path, kind), NOW)
        files.update({name: text.encode() for name, text in texts.items()})
    active, *queued = layout.milestones(files, layout.load(files, Config()))
    assert active.status == "active" and [each.name for each in queued] == ["Gifts", "Abroad"]
    assert b"Sell tea." in files.read(layout.documents(files, Config(), None)["brief"])


def test_granularity_wins_over_the_older_depth():
    def granularity(**values):
        return load_config([Layer("config.json", values)], {}).granularity

    assert (granularity(depth="Quick"), granularity(granularity="fine", depth="quick")) == (
        "coarse",
        "fine",
    )


def test_a_projects_own_prompt_still_gets_the_projects_rules(project):
    project.config(response_language="Portuguese")
    project.write(".planning/prompts/executor.md", "Our way: {{plan}}")
    project.write("AGENTS.md", "No tabs.")
    project.write(".mcp.json", '{"mcpServers": {"docs": {"command": "true"}}}')
    project.plan("01-01", body="<verify><automated>make test</automated></verify>")
    project.commit()
    prompt = project.gsd("prompt", "executor").out
    assert all(each in prompt for each in ("Portuguese", "`AGENTS.md`", "`docs`", "`make`"))


def test_a_reviewer_is_given_the_phases_changes_however_they_landed(project):
    project.write(".planning/prompts/code-reviewer.md", "{{changes}}")
    project.plans("01-01", "01-02")
    assert "does not show" in project.gsd("prompt", "code-reviewer", "1").out
    for path, subject in (("by hand.txt", "feat(01-01): add"), ("other.txt", "fix: unrelated")):
        project.write(path, "built\n")
        project.commit(subject)
    project.write(f"{PHASE}/01-01-SUMMARY.md", "Done.")
    project.commit()
    project.wave()
    prompt = project.gsd("prompt", "code-reviewer", "1").out
    assert re.findall(r"(?m)^- `(.*\.txt)`", prompt) == ["01-02.txt", "by hand.txt"]
    shown = project.sh(re.search("`(git show .*)`", prompt)[1]).out
    assert shown.count("diff --git") == 2


def test_a_retry_is_told_what_was_left_uncommitted(project):
    project.check("test -f helper.txt || test ! -f 01-01.txt")
    project.plans("01-01")
    project.wave("work; finish; echo x >helper.txt", code=1)
    project.retry("01-01", "git add helper.txt; git commit -qm 'fix: add it'")
    assert re.search("- left uncommitted.*helper.txt", project.prompt("01-01"))
