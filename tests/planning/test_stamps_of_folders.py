"""A folder is not read again while its stamp is known, and every change gives it another."""

import os
import sys
import time

import pytest

from gsd_git.git.repo import Repo
from gsd_git.planning import files
from gsd_git.planning.files import DiskFiles, EditedFiles, TreeFiles, read_text
from gsd_git.planning.parsed import Parsed
from gsd_git.project.planning_files import _TreeAndDisk

PLAN = "phase/PLAN.md"


def contents(source):
    return {name: read_text(source, f"phase/{name}") for name in source.names("phase")}


def edit_unseen(file):
    before = file.stat()
    file.write_text("new")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "phase").mkdir()
    (tmp_path / PLAN).write_text("old")
    (tmp_path / "elsewhere.md").write_text("old")
    (tmp_path / "phase/LINK.md").symlink_to("../elsewhere.md")
    return DiskFiles(tmp_path)


def test_a_folder_that_has_just_changed_has_no_stamp(disk, monkeypatch):
    monkeypatch.setattr(files, "_CLOCK_STEP_SECONDS", 600)
    os.utime(disk.root / PLAN, (0, 0))
    assert disk.stamp("phase") is None


@pytest.mark.parametrize(
    "change",
    [
        lambda top: edit_unseen(top / PLAN),
        lambda top: edit_unseen(top / "elsewhere.md"),
        lambda top: (top / "elsewhere.md").unlink(),
        lambda top: (top / PLAN).unlink(),
        lambda top: (top / PLAN).rename(top / "phase/OTHER.md"),
        lambda top: (top / "phase/SUMMARY.md").touch(),
    ],
)
def test_a_change_to_a_stamped_folder_is_seen(disk, monkeypatch, change):
    monkeypatch.setattr(files, "_CLOCK_STEP_SECONDS", 0.02)
    time.sleep(0.03)
    parsed = Parsed()
    before = parsed.get("phase", contents, disk)
    assert disk.stamp("phase")
    change(disk.root)
    time.sleep(0.03)
    assert before != parsed.get("phase", contents, disk) == contents(disk)


def test_what_lies_over_a_tree_is_seen(project, disk):
    objects, parsed = Repo.open(project.path).objects, Parsed()

    def tree(text):
        return TreeFiles(objects, objects.edit(None, {PLAN: objects.write_file(text)}))

    first = tree(b"first")
    for other in (
        tree(b"second"),
        EditedFiles(first, {PLAN: b"edited"}),
        EditedFiles(first, {PLAN: None}),
        EditedFiles(first, {"phase/inner/PLAN.md": b"added"}),
        _TreeAndDisk(first, disk, ["phase/LINK.md"]),
        _TreeAndDisk(first, disk, ["phase"]),
    ):
        before = parsed.get("phase", contents, first)
        assert before != parsed.get("phase", contents, other) == contents(other)


COUNT_READS = """
import atexit
from gsd_git.__main__ import main
from gsd_git.planning import files
files._CLOCK_STEP_SECONDS, paths = 0, []
for source in (files.DiskFiles, files.TreeFiles):
    source.read = lambda self, path, read=source.read: paths.append(path) or read(self, path)
atexit.register(lambda: print(paths.count({path!r})))
main()
"""


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_wave_reads_another_phase_once_in_the_checkout_and_once_in_git(project, layout):
    other = {
        "planning": ".planning/phases/02-extras/02-01-PLAN.md",
        "gsd": ".gsd/milestones/M001/slices/S02/tasks/T01-PLAN.md",
    }[layout]
    project.write(other, "# Later\n")
    project.plans("01-01")
    (script := project.scratch / "count.py").write_text(COUNT_READS.format(path=other))
    result = project.run(sys.executable, script, "wave", *project.agent())
    # Parsing a task opens it twice: for its frontmatter, and for its sections.
    assert project.has("01-01.txt") and int(result.out.split()[-1]) == 2 + (layout == "gsd")
