"""No rewrite of a roadmap drops what has shipped, or the backlog."""

import pytest

from gsd_git.planning.lasting_lines import dropped_lines

SHIPPED = "- ✅ **v1.0 Start** - shipped 2030-01-01"
BOX = "- [x] **Phase 1: Core** - entries"
ROW = "| 1. Core | 2/2 | Complete |"
BACKLOG = "### Phase 999.1: Dark mode (BACKLOG)\n**Goal**: Easy on the eyes"
IDEA = "- Café receipts"
ROADMAP = f"""\
# Roadmap

## Milestones

{SHIPPED}
- 🚧 **v1.1 Next** - being planned

## Phases

{BOX}

| Phase | Plans | Status |
|---|---|---|
{ROW}

## Backlog

{IDEA}

{BACKLOG}
"""
CLOSED = "- [x] **S01: Core** `risk:low`\n  > After this: entries"
OPEN = "- [ ] **S02: Export** `risk:low`"
DEFERRED = "- [ ] **S03: Themes** `[deferred]`"
SLICES = f"# M001\n\n## Slices\n\n{CLOSED}\n{OPEN}\n{DEFERRED}\n"


@pytest.mark.parametrize("lines", [SHIPPED, BOX, ROW, BACKLOG, IDEA, CLOSED, DEFERRED])
def test_each_dropped_line_is_named(lines):
    before = ROADMAP if lines in ROADMAP else SLICES
    saved = "\ufeff" + before.replace("\n", "\r\n")
    assert dropped_lines(saved, before.replace(lines, "")) == [
        line.strip() for line in lines.split("\n")
    ]


@pytest.mark.parametrize(
    "old, new",
    [
        ("being planned", "phases 2 to 4"),
        (BOX, f"<details>\n<summary>v1.0</summary>\n\n{BOX.replace('**', '')}\n</details>"),
        (ROW, "| 1. Core | v1.0 | 2/2 | Complete |"),
        (BACKLOG, "### Phase 2: Dark mode\n**Goal**: A dark theme"),
        (OPEN, ""),
        (" `[deferred]`", ""),
    ],
)
def test_ordinary_changes_drop_nothing(old, new):
    before = ROADMAP if old in ROADMAP else SLICES
    assert old in before and dropped_lines(before, before.replace(old, new)) == []


@pytest.mark.parametrize(
    "heading, line",
    [
        ("## Milestones", "1. ✅ v0.9 Trial shipped 2030-01-01"),
        ("## Milestones", "✅ **v1.0** shipped"),
        ("## Completed Milestones", "- v1.0 Start"),
        ("# Backlog", IDEA),
        ("## Product Backlog Items", IDEA),
        ("## Backlog", "- None of the totals round"),
    ],
)
def test_other_ways_to_write_them_count_too(heading, line):
    assert dropped_lines(f"# Roadmap\n\n{heading}\n\n{line}\n", "# Roadmap\n") == [line]


@pytest.mark.parametrize(
    "before",
    [
        "# Roadmap\n## Backlog\n\n---\n*Last updated: 2030-01-05*\n",
        "# Roadmap\n## Backlog\n\n_None yet._\n",
        "# Backlog tool\n\nAn overview\n### Phase 1: Show the backlog\nGoal: A list\n1. Shows ✅\n",
    ],
)
def test_footers_placeholders_and_titles_may_be_rewritten(before):
    assert dropped_lines(before, f"# Roadmap\n## Backlog\n{IDEA}\n") == []


@pytest.mark.parametrize("in_git, use_worktrees", [(True, True), (False, True), (False, False)])
def test_a_roadmapper_is_held_until_it_keeps_them(project, in_git, use_worktrees):
    before = f"# Roadmap\n\n## Milestones\n\n{SHIPPED}\n\n## Backlog\n\n{IDEA}\n"
    project.write(".planning/ROADMAP.md", before)
    project.write(".planning/PROJECT.md", "# Till\n")
    project.config({"use_worktrees": use_worktrees}, commit_docs=in_git)
    project.commit()
    rewrite = """echo '- [ ] **A-01**: Export' >.planning/REQUIREMENTS.md
        printf '### Phase 2: Export\\nGoal: Yes\\n**Requirements**: A-01\\n' >$GSD_OUTPUT"""

    result = project.gsd("dispatch", "roadmapper", "--json", *project.agent(rewrite), code=1)

    [(id, held)] = result.plans.items()
    assert held["evidence"] == f"{SHIPPED}\n{IDEA}"
    assert project.read(".planning/ROADMAP.md") == before

    landed = project.retry(id, f"printf '## Earlier\\n%s\\n' '{held['evidence']}' >>$GSD_OUTPUT")

    assert "Phase 2: Export" in project.read(".planning/ROADMAP.md")
    assert in_git or "the text that it had is in" in landed.notes(id)
