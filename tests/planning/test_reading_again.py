"""Loading a project again parses only what has changed, and never gives an old answer."""

import os
import sys
from collections import Counter

import pytest

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Progress
from gsd_git.planning.discovery import layout_at
from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.parsed import Parsed

CONFIG = Config()
SLICES = ".gsd/milestones/M001/slices"
DONE = "---\nstatus: complete\n---\n\n**Built it.**\n"


class Tree:
    """Finished phases of one plan each, none of them ticked."""

    def __init__(self, top, kind, count):
        self.top, self.kind, self.files = top, kind, DiskFiles(top)
        self.layout = self.new_layout()
        numbers = range(1, count + 1)
        for n in numbers:
            self.write(self.of_plan(n, "PLAN"), f"---\nwave: 1\nrequirements: [R{n:03}]\n---\n")
            self.write(self.of_plan(n, "SUMMARY"), DONE)
            self.write(self.of_phase(n, "VERIFICATION"), "---\nstatus: passed\n---\nIt works.\n")
        if kind == "gsd":
            for n in numbers:
                self.write(self.of_phase(n, "SUMMARY"), DONE)
            slices = "".join(f"- [ ] **S{n:02}: Part**\n" for n in numbers)
            self.write(".gsd/milestones/M001/M001-ROADMAP.md", f"# M001: All\n\n{slices}")
            entry = "### R{0:03} — Part\n- Status: active\n- Primary owning slice: S{0:02}\n\n"
            listed = "".join(map(entry.format, numbers))
            self.write(".gsd/REQUIREMENTS.md", f"## Active\n\n{listed}## Validated\n")
        else:
            phases = "".join(f"- [ ] **Phase {n}: Part**\n" for n in numbers)
            self.write(".planning/ROADMAP.md", f"# Roadmap\n\n{phases}")
            listed = "".join(f"- [ ] **R{n:03}**: Part\n" for n in numbers)
            self.write(".planning/REQUIREMENTS.md", listed)

    def new_layout(self):
        return layout_at(PlanningRoot(self.kind, "", f".{self.kind}", f".{self.kind}"))

    def of_phase(self, n, kind):
        if self.kind == "gsd":
            return f".gsd/milestones/M001/slices/S{n:02}/S{n:02}-{kind}.md"
        return f".planning/phases/{n:02}-part/{n:02}-{kind}.md"

    def of_plan(self, n, kind):
        if self.kind == "gsd":
            return f".gsd/milestones/M001/slices/S{n:02}/tasks/T01-{kind}.md"
        return self.of_phase(n, f"01-{kind}")

    def write(self, path, text):
        (self.top / path).parent.mkdir(parents=True, exist_ok=True)
        (self.top / path).write_text(text)

    def edit_unseen(self, path, old, new):
        """In place, keeping the size and the time."""
        file = self.top / path
        before = file.stat()
        file.write_text(file.read_text().replace(old, new.ljust(len(old))))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def load(self, files=None, config=CONFIG):
        return self.layout.load(files or self.files, config)


def calls_in(work):
    """How often each of our functions runs."""
    counts = Counter()

    def count(frame, event, _):
        if event == "call" and "gsd_git" in frame.f_code.co_filename:
            counts[frame.f_code.co_qualname] += 1

    sys.setprofile(count)
    try:
        work()
    finally:
        sys.setprofile(None)
    return counts


@pytest.fixture
def tree(tmp_path, layout):
    made = Tree(tmp_path / "tree", layout, 3)
    made.load()
    return made


@pytest.mark.both_layouts
def test_only_the_phase_that_changed_is_parsed_again(tree):
    assert calls_in(tree.load)["Frontmatter._split"] == 0
    changed = EditedFiles(tree.files, {tree.of_plan(2, "SUMMARY"): None})
    assert calls_in(lambda: tree.load(changed))["load_plan"] == 1


@pytest.mark.both_layouts
def test_an_edit_that_keeps_size_and_time_is_seen(tree):
    for path, old, new in (
        (tree.of_plan(1, "PLAN"), "wave: 1", "wave: 2"),
        (tree.of_phase(2, "VERIFICATION"), "passed", "failed"),
        (tree.of_plan(3, "SUMMARY"), "complete", "failed"),
    ):
        before = tree.load().phases
        tree.edit_unseen(path, old, new)
        assert before != tree.load().phases == tree.new_layout().load(tree.files, CONFIG).phases


@pytest.mark.both_layouts
def test_files_that_come_and_go_are_seen(tree):
    (tree.top / tree.of_plan(1, "SUMMARY")).unlink()
    assert next(tree.load().plans).progress is Progress.PENDING
    tree.write(tree.of_plan(1, "SUMMARY"), DONE)
    assert next(tree.load().plans).progress is Progress.DONE


@pytest.mark.both_layouts
def test_other_settings_give_another_answer(tree):
    tree.write(tree.of_plan(1, "PLAN"), "---\nticket: PAY-1\njira: PAY-2\n---\n")
    assert next(tree.load().plans).ticket == "PAY-1"
    assert next(tree.load(config=Config(ticket_field="jira")).plans).ticket == "PAY-2"


class Changing:
    """One file, which gives each of these in turn, and then stays as the last."""

    def __init__(self, *contents):
        self._contents = list(contents)

    def read(self, path):
        content = self._contents.pop(0) if self._contents[1:] else self._contents[0]
        if isinstance(content, InputError):
            raise content
        return content

    def stamp(self, folder):
        return None


def read_twice(files):
    try:
        return files.read("file"), files.read("file")
    except InputError as error:
        return error.message


@pytest.mark.parametrize("first", [b"old", None, InputError("unreadable")])
def test_a_file_that_changed_while_it_was_parsed_is_parsed_again(first):
    parsed, files = Parsed(), Changing(first, b"new")
    assert parsed.get("file", read_twice, files) != (b"new", b"new")
    assert parsed.get("file", read_twice, files) == (b"new", b"new")
    assert parsed.get("file", read_twice, Changing(InputError("gone bad"))) == "gone bad"


@pytest.mark.both_layouts
def test_the_work_of_doctor_grows_no_faster_than_the_phases(tmp_path, layout):
    def work(count):
        tree = Tree(tmp_path / str(count), layout, count)

        def examine():
            project = tree.load()
            tree.layout.state_paths(tree.files, list(project.plans))
            assert len(tree.layout.update_state(tree.files, project).corrected) >= count

        return calls_in(examine).total()

    work(1)  # This imports what is needed.
    assert work(40) < 10.5 * work(4)


COUNT_PARSES = """
import atexit, sys
from gsd_git.__main__ import main
from gsd_git.planning import plan_file
read, paths = plan_file._read_plan, []
plan_file._read_plan = lambda *args: paths.append(args[1].path) or read(*args)
atexit.register(lambda: print(sum("02-01" in path or "S02" in path for path in paths)))
main()
"""


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_a_wave_parses_the_plans_of_other_phases_once(project, layout):
    other = {"planning": ".planning/phases/02-extras/02-01", "gsd": f"{SLICES}/S02/tasks/T01"}
    project.write(f"{other[layout]}-PLAN.md", "# Later\n")
    project.plans("01-01")
    (script := project.scratch / "count.py").write_text(COUNT_PARSES)
    result = project.run(sys.executable, script, "wave", *project.agent())
    assert project.has("01-01.txt") and result.out.split()[-1] == "1"
