"""What only looks finished stays open, and an edit leaves nothing pointing at the wrong phase."""

from datetime import date

import pytest
from test_roadmap_tree import CONFIG, LAYOUT, PATH, find, load, places, tree

from gsd_git.errors import InputError
from gsd_git.planning.files import read_text
from gsd_git.planning.layout import PhaseChange

REQUIREMENTS = ".planning/REQUIREMENTS.md"
TABLE = "| Phase | Name | Goal | Status |\n|-|-|-|-|\n"


def removed(files, id):
    return LAYOUT.remove_phase(files, CONFIG, find(files, id)).applied_to(files)


@pytest.mark.parametrize(
    "roadmap, is_closed",
    [
        (TABLE + "| 1 | Pay | Complete a purchase | Not started |", False),
        (TABLE + "| 1 | Done | Complete a purchase | |", False),
        (TABLE + "| 1 | Pay | A purchase | ✅ |", True),
        ("| Phase | Milestone | Plans | Status |\n|-|-|-|-|\n| 1. Pay | 1/1 | Complete |", True),
        ("### Phase 1: Show ✅ badge on SHIPPED orders", False),
        ("### Phase 1: Pay (NOT SHIPPED)", False),
        ("### Phase 1: Pay (server ✅, client 🚧)", False),
        ("## Phases\n- Phase 1: Pay - show a ✅ badge", False),
        ("### Phase 1: Pay ✅ (already fixed)", True),
        ("### ✅ Phase 1: Pay", True),
        ("### Phase 1: Pay — SHIPPED 2030-01-01", True),
    ],
)
def test_only_a_status_closes_a_phase(roadmap, is_closed):
    assert find(tree(roadmap + "\n"), "1").closed_in_roadmap == is_closed


def test_a_table_may_number_its_phases_in_a_column_of_its_own():
    text = "| # | Phase | Status |\n|-|-|-|\n| 1 | Ledger | Complete |\n| 2 | 2FA | Pending |\n"
    files = tree(text)
    assert [(p.id, p.closed_in_roadmap) for p in load(files).phases] == [("01", 1), ("02", 0)]
    files = LAYOUT.add_phase(files, CONFIG, "Mail", None, None)[1].applied_to(files)
    files = LAYOUT.renumber_phase(files, CONFIG, find(files, "3"), "4").applied_to(files)
    assert read_text(files, PATH) == text + "| 4 | Mail | Not started |\n"


@pytest.mark.parametrize(
    "title, is_open",
    [
        *(
            (f"v1.0 MVP {note}", True)
            for note in (
                "(1/2 complete)",
                "— 1 of 2 done",
                "(50% COMPLETE)",
                "(done: 1/2)",
                "(1 done, 1 left)",
                "(Phase 1 complete, Phase 2 in progress)",
                "(Phase 1 ✅, Phase 2 🚧)",
                "- Phases 1-2 done, 3 in progress",
                "(NOT SHIPPED)",
                "NOT YET COMPLETE",
            )
        ),
        ("Deferred payments", True),
        ("Deferred to later", False),
        ("v1.0 MVP (2/2 complete) — SHIPPED 2030/01/02", False),
        ("v1.0 MVP (Phases 1-2) ✅", False),
        ("✅ v1.0 MVP (2/2 complete)", False),
    ],
)
def test_a_note_of_progress_is_not_a_milestones_state(title, is_open):
    files = tree(f"# Roadmap\n## {title}\n- [x] Phase 1: A\n- [ ] Phase 2: B\n")
    assert find(files, "2").in_scope == is_open


def test_an_earlier_milestone_stays_shipped_when_a_later_one_closes():
    roadmap = "## v1.0 MVP\n### Phase 1: A\n### Phase 2: B\n## v2.0 Teams\n### Phase 1: C\n"
    files = tree(roadmap, "---\nmilestone: v2.0\n---\n")
    patch = LAYOUT.archive_milestone(files, [find(files, "1")], "v2.0", "", date(2030, 1, 2))
    files = patch.applied_to(files)
    assert places(files) == {} and LAYOUT.current_milestone(files)[0] == "v2.1"


def test_a_removed_phases_requirements_are_unassigned_and_named():
    rows = "| Id | Phase |\n|-|-|\n| A-1 | Phase 1 |\n| A-2 | {} |\n| A-3 | {} |\n"
    others = {"REQUIREMENTS.md": rows.format("Phase 2", "1, 2")}
    files = tree("### Phase 1: A\n### Phase 2: B\n", "", others)
    patch = LAYOUT.remove_phase(files, CONFIG, find(files, "2"))
    assert patch.files[REQUIREMENTS].decode() == rows.format("Unassigned", "Phase 1")
    assert "A-2" in patch.notes[0] and "A-3" in patch.notes[0]


CHAIN = "### Phase 1: A\n### Phase 2: B\nDepends on: Phase 1\n### Phase 3: C\n### Phase 4: D\n"


@pytest.mark.parametrize(
    "before, after",
    [
        ("Depends on: Phase 2 (totals)", "Depends on: Phase 1"),
        ("Depends on: Phase 3 (rows), 2 (totals)", "Depends on: Phase 1, Phase 3 (rows)"),
        ("Depends on:\n- 2\n- Phase 3", "Depends on: Phase 1, Phase 3"),
        ("**Requires**: Phase 2 | **Goal**: x", "**Requires**: Phase 1 | **Goal**: x"),
        ("Depends on: None, runs beside Phase 2",) * 2,
        ("Depends on: All previous",) * 2,
    ],
)
def test_a_removed_phase_passes_on_its_dependencies(before, after):
    assert read_text(removed(tree(f"{CHAIN}{before}\n"), "2"), PATH).endswith(f"D\n{after}\n")


def test_a_dependency_in_prose_must_be_changed_first():
    with pytest.raises(InputError, match="phase 04 depends on"):
        removed(tree(f"{CHAIN}Depends on: Phase 2 for its totals\n"), "2")


def test_a_tables_dependencies_are_passed_on():
    files = tree(
        "| Phase | Name | Depends on |\n|-|-|-|\n| 1 | A | - |\n| 2 | B | 1 |\n| 3 | C | 2 |\n"
    )
    moved = LAYOUT.move_phase(files, CONFIG, find(files, "2"), "backlog", None)[1].applied_to(files)
    assert find(removed(files, "2"), "3").waits_for == find(moved, "3").waits_for == ("01",)


def test_a_phase_that_moves_to_where_its_number_is_taken_gets_another():
    later = "## 📋 v2.0\n### Phase 1: C\nDepends on: Phase 2\n### Phase 2: D\n"
    rows = "| Id | Milestone | Phase |\n|-|-|-|\n| B-1 | v1.0 | {} |\n| D-1 | v2.0 | 2 |\n"
    roadmap = f"## 🚧 v1.0\n### Phase 1: A\n### Phase 2: B\n{later}"
    files = tree(roadmap, "", {"REQUIREMENTS.md": rows.format(2)})
    id, patch = LAYOUT.move_phase(files, CONFIG, find(files, "2"), "v2.0", None)
    assert id == "03" and patch.files[PATH].decode().endswith(f"{later}\n### Phase 3: B\n")
    assert patch.files[REQUIREMENTS].decode() == rows.format(3)


def test_two_phases_with_one_number_are_a_problem():
    [problem] = load(tree("### Phase 2: Export\n### Phase 2: Invites\n")).problems
    assert "Export and Invites" in problem


def test_renumbering_changes_references_and_names_other_mentions():
    roadmap = (
        "- [ ] Phase {0}: Export - after IKE phase 2\n\n### Phase 1: Tunnel\nGoal: IKE phase 2\n"
        "### Phase {0}: Export\n### Phase 5: C\nDepends on: Phase 1 (rows 1, 2), {0} (export)\n"
        "### Phase 6: D\nDepends on:\n- {0}\n- Phase 1\n"
    )
    others = {
        "REQUIREMENTS.md": "- [ ] **VPN-01**: Rekey phase 2 hourly\n",
        "phases/01-tunnel/01-01-PLAN.md": '```\nlog("phase 2, plan 02-01")\n```\n',
    }
    files = tree(roadmap.format(2), "", others)
    patch = LAYOUT.renumber_phase(files, CONFIG, find(files, "2"), "3")
    assert patch.files == {PATH: roadmap.format(3).encode()}
    assert len(patch.notes) == 3 and "Rekey phase 2" in patch.notes[-1]


@pytest.mark.parametrize(
    "line, waits",
    [
        ("**Depends on**: No earlier than Phase 1", True),
        ("**Depends on**: Independent of the UI, but needs Phase 1", True),
        ("**Depends on**: None of the UI; can start after Phase 1", True),
        ("**Depends on**：Phase 1", True),
        ("**Depends on** : Phase 1", True),
        ("**Depends on** Phase 1", True),
        ("> Depends on: Phase 1", True),
        ("**Goal**: x | **Depends on**: Phase 1 | **Plans**: 2", True),
        ("Writes rows (depends on Phase 1) to a file", True),
        ("**Dependency**: Phase 1", True),
        ("**Requires**: Phase 1", True),
        ("**Prerequisites**:\n- Phase 1", True),
        ("**Prerequisites**:\n- Docker", False),
        ("**Requires**: Python 3.12", False),
        ("**Depends on**: No other phase", False),
        ("- [ ] 02-02-PLAN.md - writer (depends on: 02-01)", False),
        ("- [ ] 02-02-PLAN.md - writer. **Depends on**: 02-01", False),
    ],
)
def test_a_dependency_is_found_however_it_is_labelled(line, waits):
    project = load(tree(f"### Phase 1: A\n### Phase 2: B\n{line}\n"))
    assert (project.phases[1].waits_for, project.problems) == (("01",) * waits, ())


@pytest.mark.parametrize(
    "title, notes",
    [
        ("**Phase {}: A**", "\n**Risks**\n- The bank\n\n**Notes for all phases**\nPostgres\n"),
        ("## Phase {}: A", "\n**Coverage:** 12/12 requirements mapped\n"),
    ],
)
def test_notes_below_the_last_phase_stay(title, notes):
    one, two = (f"\n{title.format(n)}\nGoal: x\n\n**Scope**\n- Small\n" for n in (1, 2))
    assert read_text(removed(tree(one + two + notes), "2"), PATH) == one + notes


def test_a_name_with_a_dash_is_replaced_whole():
    roadmap = (
        "- [ ] Phase 1: {0} - its goal\n\n### Phase 1: {0} (INSERTED)\n\n"
        "## Progress\n| Phase | Status |\n|-|-|\n| 1. {0} | Pending |\n"
    )
    files = tree(roadmap.format("Export - part one"))
    patch = LAYOUT.edit_phase(files, CONFIG, find(files, "1"), PhaseChange("Export - CSV"))
    assert patch.files[PATH].decode() == roadmap.format("Export - CSV")
