"""Editing, moving and renumbering phases from the command line."""

ROADMAP = """\
# Roadmap

## 🚧 v1.1 Books (Phases 1-4)

### Phase 1: Core

### Phase 3: Export
**Depends on**: Phase 1

- [ ] 03-01-PLAN.md - rows
- [ ] 03-02: writer

### Phase 4: Mail
**Depends on**: Phase 3
"""
PHASES = ".planning/phases"


def test_a_new_number_reaches_all_that_refers_to_the_phase(project):
    project.write(".planning/ROADMAP.md", ROADMAP)
    project.write(".planning/STATE.md", "---\nprogress:\n  total_phases: 9\n---\n")
    project.write(
        ".planning/REQUIREMENTS.md", "| Id | Phase |\n|-|-|\n| A-1 | Phase 3 |\n| A-2 | 4 |\n"
    )
    project.write(f"{PHASES}/01-core/01-01-SUMMARY.md", "# Done\n")
    project.write(
        f"{PHASES}/03-export/03-01-PLAN.md", "---\nphase: 03-export\n---\nBy 2030-03-01\n"
    )
    project.write(f"{PHASES}/03-export/03-02-PLAN.md", "---\ndepends_on: [3-1]\n---\n")
    project.write(f"{PHASES}/04-mail/04-01-PLAN.md", "---\ndepends_on: [03-02]\n---\n")
    project.commit()

    assert "is in commits" in project.gsd("phase", "renumber", "1", "2", code=1).err
    assert "plans depend" in project.gsd("phase", "move", "3", "--to", "backlog", code=1).err
    assert "cycle" in project.gsd("phase", "edit", "3", "--depends-on", "4", code=2).err
    project.gsd("phase", "renumber")

    expected = ROADMAP.replace("e 3", "e 2").replace("03-", "02-").replace("4", "3")
    assert (project.read(".planning/ROADMAP.md"), project.dirt) == (expected, "")
    assert (
        project.read(f"{PHASES}/02-export/02-01-PLAN.md")
        == '---\nphase: "02-export"\n---\nBy 2030-03-01\n'
    )
    assert "02-01" in project.read(f"{PHASES}/02-export/02-02-PLAN.md")
    assert "02-02" in project.read(f"{PHASES}/03-mail/03-01-PLAN.md")
    assert "| A-1 | Phase 2 |\n| A-2 | 3 |" in project.read(".planning/REQUIREMENTS.md")
    assert "total_phases: 3" in project.read(".planning/STATE.md")
    assert "depends on phase 02" not in project.gsd("wave", "03", "--dry-run").err

    project.gsd("phase", "move", "3", "--to", "backlog")
    project.gsd("phase", "edit", "999.1", "--name", "Post", "--depends-on", "none")
    project.gsd("phase", "move", "999.1", "--to", "active")

    assert "### Phase 3: Post\n**Depends on**: Nothing" in project.read(".planning/ROADMAP.md")
    assert project.has(f"{PHASES}/03-post/03-01-PLAN.md") and project.dirt == ""
    assert not project.has(f"{PHASES}/999.1-post")


def test_slices_are_edited_and_moved_but_keep_their_numbers(project):
    path = ".gsd/milestones/M001/M001-ROADMAP.md"
    one, two = "- [ ] **S01: Core** `depends:[]`\n", "- [ ] **S02: Mail** `depends:[S01]`\n"
    project.write(path, f"# M001\n\n## Slices\n\n{one}{two}")
    project.commit()

    project.gsd("phase", "move", "S01", "--after", "S02")
    project.gsd(
        "phase", "edit", "S01", "--name", "Base", "--goal", "It runs", "--depends-on", "S02"
    )
    project.gsd("phase", "move", "S01", "--to", "backlog")

    assert project.read(path).endswith(
        "- [ ] **S02: Mail** `depends:[]`\n"
        "- [ ] **S01: Base** `depends:[S02]` `[deferred]`\n  > After this: It runs\n"
    )
    assert "--after" in project.gsd("phase", "renumber", code=2).err
