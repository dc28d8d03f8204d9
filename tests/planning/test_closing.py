"""What closing a milestone records, and what it changes in PROJECT.md."""

from datetime import datetime

import pytest
from harness import PHASE
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.config import Config
from gsd_git.model import Requirement, Unit
from gsd_git.planning import closing
from gsd_git.planning.discovery import layout_at
from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.project_file import brought_up_to_date, reopened

ROOT = PlanningRoot("planning", "", ".planning", ".planning")
PATH = ".planning/PROJECT.md"
NOW = datetime(2030, 1, 2).astimezone()
TEA, CUPS, POTS = (
    Requirement(f"A-{n}", text, True) for n, text in enumerate(("Sell tea", "Cups", "Pots"), 1)
)
RECORD = closing.Record([], [TEA, CUPS], [POTS], ["Use cents", "No <b> | bold"], [])
BEFORE = """\
# Shop

## Requirements

### Validated

(None yet — ship to validate)

### Active

- [ ] Sell
  tea.
- [ ] **A-2**: Cups for all
- [ ] Extend A-1 to coffee
- [ ] Tea in pots (A-1, A-3)

## Key Decisions

| Decision | Rationale | Outcome |
|---|---|---|
| Use cents. | Exact | Pending |

---
*Last updated: long ago*
"""
AFTER = """\
# Shop

## Requirements

### Validated

- ✓ **A-2**: Cups for all — v1.0
- ✓ A-1: Sell tea — v1.0

### Active

- [ ] Extend A-1 to coffee
- [ ] Tea in pots (A-1, A-3)

## Key Decisions

| Decision | Rationale | Outcome |
|---|---|---|
| Use cents. | Exact | Pending |
| No &lt;b&gt; \\| bold | — | Shipped in v1.0 |

## Current State

**Last shipped:** v1.0 MVP, on 2030-01-02. It met 2 of 3 requirements.

---
*Last updated: 2030-01-02 after milestone v1.0*
"""


def files_with(texts):
    files = EditedFiles(DiskFiles("/nonexistent"))
    for path, text in texts.items():
        files.write(path, text)
    return files


def updated(text, record=RECORD, version="v1.0", root=ROOT):
    patch = brought_up_to_date(files_with({PATH: text}), root, record, version, "MVP", NOW.date())
    return patch.files.get(PATH, text.encode()).decode()


@pytest.mark.parametrize("start, end", [("", "\n"), ("\ufeff", "\r\n")])
def test_lines_are_patched_and_the_rest_stays(start, end):
    assert updated(start + BEFORE.replace("\n", end)) == start + AFTER.replace("\n", end)


def test_a_range_of_ids_is_validated_only_if_all_are_met():
    after = updated("### Validated\n\n### Active\n\n- Drinks (A-1 to A-2)\n- All (A-1 to A-3)\n")
    validated, active = after.split("### Active")
    assert "Drinks" in validated and "Drinks" not in active and "All (" in active


def test_a_raw_brief_gains_the_sections_and_a_second_milestone_repeats_nothing():
    again = RECORD._replace(met=[TEA, CUPS._replace(text="Mugs")])
    text = updated(updated("A tea shop."), again, "v1.1")
    assert text.startswith("A tea shop.\n\n## Current State\n\n**Last shipped:** v1.1")
    once = ("Sell tea", "Cups — v1.0", "Mugs — v1.1", "Use cents", "Last shipped", "Validated")
    assert [text.count(each) for each in once] == [1] * len(once) and "Pots" not in text


def test_another_workstreams_id_and_state_are_left():
    text = updated(updated(BEFORE, root=ROOT._replace(workstream="api")), RECORD._replace(met=[]))
    assert "- [ ] **A-2**: Cups for all" in text and "A-2: Cups — api/v1.0" in text
    assert text.count("Last shipped") == 2


@given(st.lists(st.sampled_from([*dict.fromkeys(BEFORE.split("\n")), "## Current State"])))
def test_doing_it_twice_changes_nothing(lines):
    once = updated("\n".join(dict.fromkeys(lines)))
    assert updated(once) == once


def test_only_what_was_built_and_confirmed_is_recorded(project):
    project.write(".planning/ROADMAP.md", "### Phase 1: Core\n**Requirements**: A-1, A-2, A-3\n")
    project.write(".planning/REQUIREMENTS.md", "- [ ] A-1: Tea\n- [x] A-2: Cups\n- [x] A-3: Pots\n")
    project.write(PATH, "A shop.\n")
    project.plan("01-01", requirements=["A-1", "A-2"])
    project.plan("01-02", requirements=["A-3"], status="superseded")
    summary = "---\nkey-decisions: [Cents]\nlessons: [Tea cools]\n---\n**Tea sells.**\n"
    project.write(f"{PHASE}/01-01-SUMMARY.md", summary)
    gaps = "---\nstatus: gaps_found\ngaps:\n  - truth: A-2 leaks\n---\n"
    project.write(f"{PHASE}/01-VERIFICATION.md", gaps)
    project.commit()
    project.write(PATH, "A shop, as I now see it.\n")

    project.gsd("complete-milestone", "v1.0", "--accept")

    assert project.show("v1.0", ".planning/MILESTONES.md").split("\n\n")[3:13] == [
        "**Key accomplishments:**",
        "- Phase 01: Core (closed with open items)\n"
        "  - 01-01: Tea sells.\n  - Not built: 01-02 Plan 01-02",
        *("**Requirements met:**", "- A-1: Tea"),
        *("**Requirements not met, or not confirmed:**", "- A-2: Cups\n- A-3: Pots"),
        *("**Decisions:**", "- Cents", "**Lessons:**", "- Tea cools"),
    ]
    text = project.read(PATH)
    assert "now see it" in text and text.count("✓") == 1 and project.dirt.strip() == f"M {PATH}"


def test_landing_gsd_2s_milestone_summary_updates_the_file():
    summary = ".gsd/milestones/M001/M001-SUMMARY.md"
    entry = "### R00{0} — Tea {0}\n- Status: validated\n- Primary owning slice: M00{0}/S01\n"
    files = files_with(
        {
            ".gsd/PROJECT.md": "- [ ] M001: Shop\n",
            ".gsd/REQUIREMENTS.md": entry.format(1) + entry.format(2),
            ".gsd/milestones/M001/M001-ROADMAP.md": "# M001: Shop\n\n- [x] **S01: Core**\n",
            summary: "Done.\n",
        }
    )
    layout = layout_at(PlanningRoot("gsd", "", ".gsd", ".gsd"))
    unit = Unit("milestone-summarizer", "", summary, "milestone-summarizer", summary)
    text = layout.record_landing(files, Config(), [unit], NOW).files[".gsd/PROJECT.md"].decode()
    assert text.startswith("- [x] M001") and "R001: Tea 1 — M001" in text and "R002" not in text

    files.write(".gsd/PROJECT.md", text)
    (text,) = reopened(files, layout.planning, "M001").values()
    assert text.startswith("- [ ] M001") and text.count("M001") == 1


@pytest.mark.parametrize(
    "count, box",
    [
        ("TBD", "- [ ] 01-01: TBD (run /gsd:plan-phase 1 to break down)"),
        ("0 plans", "- [ ] TBD (run /gsd-plan-phase 1 to break down)"),
        ("[To be planned]", "- [ ] 01-01: TBD\n- [ ] 01-02: TBD\n- [ ] 01-03: TBD"),
    ],
)
def test_planning_leaves_no_tbd_in_the_roadmap(count, box):
    later = "\n### Phase 2: More\n**Plans**: TBD\n"
    roadmap = "### Phase 1: Core\n**Plans:** {}\n\nPlans:\n{}\n" + later
    plans = {f"{PHASE}/01-0{n}-PLAN.md": f"<objective>\nPart {n}\n</objective>\n" for n in (1, 2)}
    files = files_with({".planning/ROADMAP.md": roadmap.format(count, box), **plans})
    unit = Unit("01-planner", "01", PHASE, "planner", PHASE)
    text = (
        layout_at(ROOT).record_landing(files, Config(), [unit], NOW).files[".planning/ROADMAP.md"]
    )
    assert text.decode() == roadmap.format("2 plans", "- [ ] 01-01: Part 1\n- [ ] 01-02: Part 2")
