"""Planning files merge by meaning, one at a time, and are then settled as a tree."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_git.config import Config
from gsd_git.planning.derivation import Occasion
from gsd_git.planning.discovery import layout_for
from gsd_git.planning.dotgsd.requirements import with_status
from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.planning.memory import inbox, registers
from gsd_git.planning.merging.files import merge_file
from gsd_git.planning.merging.settle import Sides, settle

CONFIG = Config()
STATE = """\
---
status: planning
last_updated: "2030-01-01T00:00:00.000Z"
progress:
  total_plans: 0
  completed_plans: 0
---
# State

## Current Position

Phase: 1 of 3 (Import)
Plan: Not started
Status: Ready to plan
Last activity: 2030-01-01 — Began

## Decisions

None yet.

## Deployment

Status: quiet
"""
SECTION = "### Phase {}: {}\n\n**Goal**: It works\n**Plans**: TBD\n\nPlans:\n- [ ] TBD\n\n"
NAMES = list(enumerate(("Import", "Search", "Export"), 1))
ROADMAP = (
    "# Roadmap\n\nWe sell boats.\nThey float.\n\n## Phases\n\n"
    + "".join(f"- [ ] **Phase {n}: {name}**\n" for n, name in NAMES)
    + "\n## Phase Details\n\n"
    + "".join(SECTION.format(*each) for each in NAMES)
    + "## Progress\n\n| Phase | Plans | Status | Completed |\n|---|---|---|---|\n"
    + "".join(f"| {n}. {name} | 0/0 | Not started | - |\n" for n, name in NAMES)
    + "\n---\n*Last updated: 2030-01-01*\n"
)
SLICES = "# M001: Shop\n\n## Slices\n\n" + "".join(
    f"- [ ] **S0{n}: {name}** `depends:[]`\n" for n, name in NAMES
)
REQUIREMENTS = (
    "# Requirements\n\n## Active\n\n"
    + "".join(
        f"### R00{n} — {name}\n- Status: active\n- Primary owning slice: M001/S0{n}\n\n"
        for n, name in NAMES
    )
    + "## Validated\n\nNone\n\n## Coverage\n\n- Active requirements: 3\n"
)
TREES = {
    "planning": {".planning/STATE.md": STATE, ".planning/ROADMAP.md": ROADMAP},
    "gsd": {
        ".gsd/STATE.md": "# State\n\n**Active Slice:** S01: Import\n**Phase:** planning\n",
        ".gsd/milestones/M001/M001-ROADMAP.md": SLICES,
        ".gsd/REQUIREMENTS.md": REQUIREMENTS,
    },
}
HEADER = "# Decisions\n\n| # | Decision |\n|---|---|\n"


def merged(name, base, ours, theirs, *, conflict=False):
    """Theirs is unpublished. Which side is called ours makes no difference."""
    path, sides = f"shop/.planning/{name}", [text.encode() for text in (base, ours, theirs)]
    result = merge_file(path, *sides, unpublished="theirs")
    other_way = merge_file(path, sides[0], sides[2], sides[1], unpublished="ours")
    assert result.has_conflict == other_way.has_conflict == conflict, result.content.decode()
    assert conflict or result == other_way
    return result.content.decode()


def rows(*texts):
    return HEADER + "".join(f"| D00{n} | {text} |\n" for n, text in enumerate(texts, 1))


class Clone:
    """A planning tree in memory, which is changed as the commands change one."""

    def __init__(self, kind, contents=None):
        self.kind, self.layout = kind, layout_for(kind, "")
        self.home = self.layout.planning.home
        self.contents = dict(contents or {p: text.encode() for p, text in TREES[kind].items()})

    @property
    def files(self):
        return EditedFiles(DiskFiles(Path("/no/such/folder")), self.contents)

    def text(self, name):
        return self.contents.get(f"{self.home}/{name}", b"").decode()

    def write(self, name, text):
        self.contents[f"{self.home}/{name}"] = text.encode()

    def build(self, number, day):
        if self.kind == "gsd":
            id, stem = f"M001/S0{number}", f"milestones/M001/slices/S0{number}/S0{number}"
            self.write(f"{stem}-PLAN.md", "- [x] **T01: Do it**\n")
        else:
            id, stem = f"0{number}", f"phases/0{number}-{NAMES[number - 1][1]}/0{number}-01"
            self.write(f"{stem}-PLAN.md", "<objective>Do it</objective>\n")
            self.write(f"{stem[:-3]}-VERIFICATION.md", "---\nstatus: passed\n---\n")
        self.write(f"{stem}-SUMMARY.md", "Done.\n")
        occasion = Occasion(datetime(2030, 2, day, tzinfo=UTC), [id], f"Did {id}", f"Did {id}")
        project = self.layout.load(self.files, CONFIG)
        self.contents |= self.layout.update_state(self.files, project, occasion).files

    def add_phase(self, text):
        self.contents |= self.layout.add_phase(self.files, CONFIG, text, text, None)[1].files

    def decide(self, text, kind="decision"):
        texts, ids = registers.add(self.files, self.home, [registers.Entry(kind, text)])
        self.contents |= {path: new.encode() for path, new in texts.items()}
        self.write(f"notes/{text}.md", f"See {ids[0]}.\n")

    def rule(self, text):
        self.decide(text, "rule")

    def lesson(self, text):
        self.decide(text, "lesson")

    def steer(self, text):
        before = self.text("OVERRIDES.md")
        stamp = f"2030-01-01T00:00:00.{sum(text.encode()) * 10 + int(text[-1])}"
        self.write("OVERRIDES.md", inbox.with_override(before, stamp, text, "none"))

    def capture(self, text):
        id = f"CAP-{text.encode().hex()[-8:]}"
        self.write("CAPTURES.md", inbox.with_capture(self.text("CAPTURES.md"), id, text, "", "me"))

    def merged_with(self, base, unpublished):
        result = Clone(self.kind, unpublished.contents | self.contents)
        for path in self.contents.keys() & unpublished.contents.keys():
            old, mine, own = (
                base.contents.get(path, b""),
                self.contents[path],
                unpublished.contents[path],
            )
            one = merge_file(path, old, mine, own, unpublished="theirs")
            assert not one.has_conflict, one.content.decode()
            assert one == merge_file(path, old, own, mine, unpublished="ours")
            assert merge_file(path, old, one.content, one.content, unpublished="ours") == one
            result.contents[path] = one.content
        result.contents |= result.settled(base, self, unpublished).files
        assert not result.settled(base, self, unpublished).files
        return result

    def settled(self, base, published, unpublished):
        sides = Sides(base.files, published.files, unpublished.files)
        return settle(self.layout, CONFIG, self.files, sides)


STEPS = st.lists(
    st.sampled_from(["add_phase", "decide", "rule", "lesson", "steer", "capture", "build"]),
    max_size=6,
)


@pytest.mark.parametrize("kind", TREES)
@settings(max_examples=25, deadline=None, derandomize=True)
@given(steps=st.tuples(STEPS, STEPS, STEPS))
def test_what_two_clones_do_merges_and_nothing_is_lost(kind, steps):
    clones, said = [], []
    for number, (who, own) in enumerate(zip(("bas", "ann", "bob"), steps, strict=True), 1):
        clone = Clone(kind, clones[0].contents if clones else None)
        for count, step in enumerate(own):
            if step == "build":
                clone.build(number, number)
            else:
                said.append((step, f"{who}{count}"))
                getattr(clone, step)(said[-1][1])
        clones.append(clone)
    base, ann, bob = clones
    result = ann.merged_with(base, bob)
    ids = {each.text: each.id for each in registers.read_both(result.files, result.home)}
    assert len(set(ids.values())) == len(ids)
    for step, text in said:
        if step in ("decide", "rule", "lesson"):
            assert result.text(f"notes/{text}.md") == f"See {ids[text]}.\n"
        else:
            assert any(text.encode() in content for content in result.contents.values())
    overrides = inbox.items_in(result.text("OVERRIDES.md"))
    assert len({each.id for each in overrides}) == sum(step == "steer" for step, _ in said)
    project = result.layout.load(result.files, CONFIG)
    assert sum(each.closed_in_roadmap for each in project.phases) == sum(
        "build" in s for s in steps
    )


LINES = st.lists(
    st.sampled_from(
        [
            *("", "", "## A", "### Phase 2: B", "- a", "- b", "  more", "words", "Other words."),
            *("---", "| 1. A | 0/1 |", "- [ ] 01-01: c", "```", "**Goal**: d", "**Goal**: e"),
        ]
    ),
    max_size=10,
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(LINES, LINES, LINES, st.data())
def test_no_line_that_a_side_added_is_lost_from_any_text(base, mine, other, data):
    sides = []
    for added in (mine, other):
        start = data.draw(st.integers(0, len(base)))
        sides.append([*base[:start], *added, *base[data.draw(st.integers(start, len(base))) :]])
    old, ours, theirs = ("".join(f"{n}\n" for n in side).encode() for side in (base, *sides))
    result = merge_file(".gsd/ROADMAP.md", old, ours, theirs, unpublished="ours")
    other_way = merge_file(".gsd/ROADMAP.md", old, theirs, ours, unpublished="theirs")
    assert result.has_conflict == other_way.has_conflict == (b"<<<<<<<" in result.content)
    assert result.has_conflict or result == other_way
    assert {*mine, *other} - {*base, ""} <= set(result.content.decode().splitlines())


def test_two_phases_end_as_if_one_clone_had_built_both():
    base, ann, bob, alone = (Clone("planning") for _ in range(4))
    for clone, number in ((ann, 1), (bob, 2), (alone, 1), (alone, 2)):
        clone.build(number, number)
    assert ann.merged_with(base, bob).contents == alone.contents


def test_a_conflict_in_prose_has_markers_around_itself_alone():
    ours = ROADMAP.replace("boats", "ships").replace("[ ] **Phase 1", "[x] **Phase 1")
    theirs = ROADMAP.replace("boats", "rafts").replace("[ ] **Phase 2", "[x] **Phase 2")
    text = merged("ROADMAP.md", ROADMAP, ours, theirs, conflict=True)
    markers = "<<<<<<< ours\nWe sell ships.\n=======\nWe sell rafts.\n>>>>>>> theirs\n"
    expected = ours.replace("[ ] **Phase 2", "[x] **Phase 2").replace("We sell ships.\n", markers)
    assert text == expected


@pytest.mark.parametrize(
    ("old", "ours", "theirs"),
    [
        ("Status: quiet", "Status: on fire", "Status: flooded"),
        ("Status: quiet", "Status: quiet\n\nIt is late.", "Status: quiet\n\nIt is early."),
    ],
)
def test_what_people_wrote_in_the_state_file_is_prose(old, ours, theirs):
    text = merged(
        "STATE.md", STATE, STATE.replace(old, ours), STATE.replace(old, theirs), conflict=True
    )
    assert ours.splitlines()[-1] in text and theirs.splitlines()[-1] in text


@pytest.mark.parametrize(
    ("name", "base", "ours", "theirs", "expected"),
    [
        (
            "ROADMAP.md",
            "- [ ] 01-01: a\n",
            "- [x] 01-01: a\n",
            "- [ ] 01-01: b\n",
            "- [x] 01-01: b\n",
        ),
        ("STATE.md", "None yet.\n", "- b\n", "- a\n", "- a\n- b\n"),
        ("STATE.md", "- b\n", "- a\n- b\n", "- b\n- a\n", "- a\n- b\n"),
        ("STATE.md", "- a", "- a\n- b", "\ufeff- a\r\n- c", "\ufeff- a\r\n- b\r\n- c"),
        ("ROADMAP.md", "", "- [ ] TBD\n", "- [ ] 01-01: a\n", "- [ ] 01-01: a\n"),
        ("ROADMAP.md", *(f"- v1.1 Phases {n}\n" for n in ("5-8", "5-9", "5-8, 10", "5-10"))),
        ("PROJECT.md", *(f"*Last updated: 2030-01-{n}*\n" for n in ("01", "12", "03", "12"))),
        (
            "MILESTONES.md",
            "# M\n",
            "# M\n\n## v1.9\n",
            "# M\n\n## v1.10\n",
            "# M\n\n## v1.10\n\n## v1.9\n",
        ),
        ("OVERRIDES.md", *(f"**Planned-for:** {n}\n" for n in ("1", "1 3", "1 2", "1 2 3"))),
        (
            "REQUIREMENTS.md",
            *(
                f"| Id | Status |\n|---|---|\n| A-1 | {status} |\n"
                for status in ("Pending", "Complete", "Put off to v2", "Put off to v2")
            ),
        ),
    ],
)
def test_what_is_no_conflict(name, base, ours, theirs, expected):
    assert merged(name, base, ours, theirs) == expected


def test_plans_do_not_outlive_a_phase_that_was_removed():
    removed = ROADMAP.replace(SECTION.format(2, "Search"), "")
    planned = ROADMAP.replace("TBD\n\n### Phase 3", "TBD\n- [ ] 02-01: a\n\n### Phase 3")
    assert "02-01: a" in merged("ROADMAP.md", ROADMAP, removed, planned, conflict=True)


def test_ids_move_on_the_unpublished_side_with_its_references():
    ours, theirs = rows("old", "a", "Supersedes D002"), rows("old", "b", "c supersedes D002, D001")
    text = merged("DECISIONS.md", rows("old"), ours, theirs)
    assert text == rows("old", "a", "Supersedes D002", "b", "c supersedes D004, D001")


def test_a_rebase_knows_a_row_that_an_earlier_commit_renumbered():
    first = merged("DECISIONS.md", "", rows("a"), rows("b"))
    second = merged("DECISIONS.md", rows("b"), first, rows("b (undone)", "c supersedes D001"))
    assert second == rows("a", "b (undone)", "c supersedes D002")


def test_a_row_that_both_sides_have_is_one_row():
    assert merged("DECISIONS.md", "", rows("a", "b"), rows("b", "c")) == rows("a", "b", "c")
    assert merged("DECISIONS.md", rows("b"), rows("a", "b"), rows("b", "a")) == rows("a", "b")


def test_only_the_unpublished_sides_own_references_follow():
    base, ann, bob = (Clone("planning") for _ in range(3))
    ann.decide("a")
    bob.decide("b")
    bob.decide("c")
    ann.write("STATE.md", STATE.replace("None yet.", "- Ann chose D001"))
    bob.write("STATE.md", STATE.replace("None yet.", "- Bob chose D001\n- Bob chose D002"))
    result = ann.merged_with(base, bob)
    assert "- Ann chose D001\n- Bob chose D002\n- Bob chose D003\n" in result.text("STATE.md")
    note = ".planning/DECISIONS.md: D001 is now D002, D002 is now D003"
    assert result.settled(base, ann, bob).notes == [note]


def test_a_requirement_that_moves_when_it_is_met_takes_the_other_sides_edit_along():
    ours = with_status(REQUIREMENTS, ["R003"], met=True)
    theirs = with_status(REQUIREMENTS.replace("Export", "Print"), ["R002"], met=True)
    expected = with_status(REQUIREMENTS.replace("Export", "Print"), ["R002", "R003"], met=True)
    assert merged("REQUIREMENTS.md", REQUIREMENTS, ours, theirs) == expected


def test_a_capture_that_both_triaged_keeps_both_reasons():
    base = inbox.with_capture(None, "CAP-0000000a", "Faster?", "2030-01-01", "")
    ours, theirs = (
        inbox.with_fields(
            base,
            "CAP-0000000a",
            {"Status": "resolved", "Classification": kind, "Rationale": why, "Resolved": day},
        )
        for kind, why, day in (("note", "Idle", "2030-01-02"), ("defer", "Later", "2030-01-03"))
    )
    text = merged("CAPTURES.md", base, ours, theirs)
    assert "Idle" in text and "Later" in text and text.count("**Resolved:**") == 1


def test_settings_merge_by_key():
    base, ours = '{"workflow": {"a": 1}, "x": 1}\n', '{"workflow": {"a": 1, "b": 2}, "x": 1}\n'
    text = merged("config.json", base, ours, '{"workflow": {"a": 1, "c": 3}}')
    assert text == '{"workflow": {"a": 1, "b": 2, "c": 3}}\n'
    assert '"b": 9' in merged("config.json", base, ours, ours.replace("2", "9"), conflict=True)
    assert "oops" in merged("config.json", base, ours, "oops\n", conflict=True)


def test_the_queue_has_what_both_added_and_not_what_one_discarded():
    base, ours, theirs = (
        json.dumps({"order": list(order), "updatedAt": day})
        for order, day in (("ab", "1"), ("abd", "2"), ("bc", "3"))
    )
    text = merged("QUEUE-ORDER.json", base, ours, theirs)
    assert json.loads(text) == {"order": ["b", "d", "c"], "updatedAt": "3"}


@pytest.mark.parametrize("path", ["docs/ROADMAP.md", ".planning/notes.md", ".gsd/S03-PLAN.md"])
def test_other_files_and_two_plans_for_one_slice_get_gits_merge(path):
    result = merge_file(path, b"", b"- a\n", b"- b\n", unpublished="ours", marker_size=3)
    assert result == (b"<<< ours\n- a\n===\n- b\n>>> theirs\n", True)
