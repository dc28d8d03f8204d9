"""Two phases with one number, which `phase renumber` parts."""

import shlex

import pytest

from gsd_git.config import Config
from gsd_git.planning.discovery import layout_for
from gsd_git.planning.dotplanning.parting import with_title_left
from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.planning.merging.files import merge_file
from gsd_git.planning.merging.settle import Sides, clashing_phases, settle
from gsd_git.planning.namesakes import Clash, Namesake

BUILT = {
    "planning": {
        ".planning/phases/03-billing/03-01-PLAN.md": b"---\nrequirements: [PAY-01]\n---\nDo it.\n",
        ".planning/phases/03-billing/03-01-SUMMARY.md": b"Done.\n",
        ".planning/phases/03-billing/03-VERIFICATION.md": b"---\nstatus: passed\n---\n",
        ".planning/REQUIREMENTS.md": b"| Id | Phase | Status |\n|---|---|---|\n"
        b"| OUT-01 | Phase 3 | Pending |\n| PAY-01 | Phase 3 | Pending |\n",
    },
    "gsd": {
        ".gsd/milestones/M001/slices/S03/S03-PLAN.md": b"# S03: Billing\n\n- [x] **T01: Do it**\n",
        ".gsd/milestones/M001/slices/S03/S03-SUMMARY.md": b"Done.\n",
    },
}


@pytest.mark.both_layouts
def test_the_unpublished_phase_moves_with_all_that_is_its_own(project, layout):
    tree, config, base = layout_for(layout, ""), Config(), DiskFiles(project.path)
    ours, theirs = (
        tree.add_phase(base, config, n, n, None)[1].files for n in ("Export", "Billing")
    )
    theirs |= BUILT[layout]
    (roadmap,) = ours.keys() & theirs.keys()
    text = merge_file(
        roadmap, base.read(roadmap), ours[roadmap], theirs[roadmap], unpublished="theirs"
    )
    merged, unpublished = (
        EditedFiles(base, ours | theirs | {roadmap: text.content}),
        EditedFiles(base, theirs),
    )
    sides = Sides(base, EditedFiles(base, ours), unpublished)
    merged.update(settle(tree, config, merged, sides).files)
    assert tree.load(merged, config).problems
    ((sentence, arguments),) = clashing_phases(tree, config, merged, unpublished)
    assert '"Billing" and "Export"' in sentence
    for path, content in merged.written.items():
        project.write(path, content)
    project.commit()

    assert "Name one of them" in project.gsd("phase", "renumber", "3", "9", code=2).err
    project.gsd(*shlex.split(arguments))

    after = tree.load(base, config)
    *_, export, billing = sorted(after.phases, key=lambda phase: phase.id)
    assert not after.problems and not project.dirt
    assert (export.id[-1], export.closed_in_roadmap, len(export.plans)) == ("3", False, 0)
    assert (billing.id[-1], billing.name.lower(), billing.counts) == ("4", "billing", (1, 1))
    if layout == "planning":
        rows = project.read(".planning/REQUIREMENTS.md")
        assert "| OUT-01 | Phase 3 | Pending |\n| PAY-01 | Phase 4 | Complete |" in rows


def test_the_state_names_the_phase_that_keeps_the_number():
    billing, export = Namesake("03", "Billing"), Namesake("03", "Export")
    text = with_title_left(
        "Phase: 3 (Billing)\n- Billing is hard\n", Clash([billing, export], 4), billing
    )
    assert text == "Phase: 3 (Export)\n- Billing is hard\n"
