"""What the HTML report says, and that users' text stays text in it."""

from html.parser import HTMLParser
from xml.etree.ElementTree import tostring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.cli.render.report.markup import prose
from gsd_git.planning.files import DiskFiles
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.project_name import project_name

HOSTILE = '"><img src=x onerror=a> [b](http://c) `</code><script>d</script>`'
SHIPPED = """\
# Roadmap

## Milestones

- ✅ **v1.0 First** - Phase 1 (shipped 2026-01-02)
- ✅ **v1.1 Second** - Phase 2 (shipped 2026-02-03)
- 🚧 **v2.0 Third** - Phase 3 (in progress)

### ✅ v1.0 First

- [x] Phase 1: Core

### ✅ v1.1 Second

- [x] Phase 2: Extras

### 🚧 v2.0 Third

- [ ] Phase 3: More
"""


class Page(HTMLParser):
    """The text of each section, and of the top of the page."""

    def __init__(self, project, *args):
        super().__init__()
        self.html = project.gsd("report", "-o", "-", *args).out
        self.tags, self.attributes, self.sections, self._in = set(), set(), {}, "head"
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        self._in = {"section": dict(attributes).get("id"), "body": "top"}.get(tag, self._in)

    def handle_data(self, data):
        self.sections[self._in] = " ".join(f"{self.sections.get(self._in, '')} {data}".split())

    def __getitem__(self, section):
        return self.sections[section]


def finished(project, folder, *ids):
    for id in ids:
        project.plan(id, folder=folder)
        project.write(f"{folder}/{id}-SUMMARY.md", f"# Built {id}\n")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("# Café till\n", "Café till"),
        ("\ufeff---\r\nstatus: new\r\n# a comment\r\n---\r\n# Project: Till\r\n", "Till"),
        ("# PROJECT.md — Till\n", "Till"),
        ("# Till - Project Brief\n", "Till"),
        ("# Project Euler\n", "Project Euler"),
        ("# Project\n\n**Name:** Till\n", "Till"),
        ("# Project\n\n## What This Is\n\n```sh\n# install\n```\n", None),
        ("A till, please.\n", None),
    ],
)
def test_the_name_is_the_title_of_project_md(tmp_path, text, name):
    (tmp_path / "plans").mkdir()
    (tmp_path / "plans/Project.md").write_bytes(text.encode())
    assert project_name(DiskFiles(tmp_path), PlanningRoot("planning", "", "plans", "plans")) == name


@given(st.text("`a <>&\"'\\\n", max_size=30))
def test_prose_has_no_markup_but_code_and_loses_no_words(text):
    def words(text):
        return "".join(text.replace("`", "").split())

    element = prose(text)
    assert {each.tag for each in element.iter()} <= {"span", "code"}
    assert words("".join(element.itertext())) == words(text)


def test_code_spans_pair_up_as_in_markdown():
    html = tostring(prose("`**a**` **and** ``b ` c`` in **/x/** `d"), encoding="unicode")
    assert html == "<span><code>**a**</code> and <code>b ` c</code> in **/x/** `d</span>"
    assert tostring(prose("cut `sho…"), encoding="unicode") == "<span>cut <code>sho</code>…</span>"


@pytest.mark.both_layouts
@pytest.mark.slow_after_first
def test_it_shows_evidence_and_what_is_open_with_users_text_as_text(project):
    project.write(".planning/PROJECT.md", f"# Till {HOSTILE}\n")
    project.check("true")
    proof = "<verify><automated>test -f 01-01.txt</automated></verify>"
    project.plan("01-01", objective=HOSTILE, body=proof)
    project.plan("01-02", objective=HOSTILE)
    project.plans("01-03")
    project.gsd("todo", "add", HOSTILE)
    project.gsd("dispatch", "01-01", *project.agent())
    project.wave({"01-02": "exit 3"}, "--no-check", code=1)

    page = Page(project)

    assert page["top"].startswith('Till "><img') and "2 of 3 plans done" in page["top"]
    assert "1 of 2 finished plans was checked before landing" in page["evidence"]
    assert "Gate: test true passed" in page["evidence"]
    assert "Verify command test -f 01-01.txt passed, failed before" in page["evidence"]
    assert "nothing was checked: --no-check" in page["evidence"]
    assert "The agent exited with 3" in page["open"] and "git gsd retry 01-02" in page["open"]
    assert '/todos/pending/ Todo "><img src=x onerror=a> [b](http://c)' in page["open"]
    assert "<code>&lt;/code&gt;&lt;script&gt;d&lt;/script&gt;</code>" in page.html
    assert page.tags.isdisjoint({"img", "script"}) and page.attributes.isdisjoint(
        {"src", "onerror"}
    )


@pytest.mark.parametrize(
    "places",
    [
        ["phases"],
        ["milestones/v1.0-phases"],
        ["archive/v1.0"],
        ["archive/v1.0/phases"],
        ["phases", "milestones/v1.0-phases"],
        ["milestones/v1.0-phases", "milestones/v1.1-phases"],
    ],
)
def test_a_shipped_phase_counts_once_wherever_it_is_kept(project, places):
    project.write(".planning/ROADMAP.md", SHIPPED)
    if places[0].startswith("archive"):
        project.write(".planning/archive/v1.0/ROADMAP.md", "# The roadmap as it was\n")
    for place in places:
        finished(project, f".planning/{place}/01-core", "01-01", "01-02")
    finished(project, ".planning/milestones/v1.1-phases/02-extras", "02-01")
    project.plan("03-01", folder=".planning/phases/03-more")
    project.commit()

    page = Page(project)

    assert "3 of 4 plans done The total includes 3 plans in shipped milestones." in page["top"]
    assert "2 of 3 phases finished 2 milestones shipped" in page["top"]
    assert page["shipped"].startswith("Shipped Milestone v1.1: Second 1 phase 1 of 1 plan")
    assert "Milestone v1.0: First 1 phase 2 of 2 plans" in page["shipped"]
    assert "Phase 03 More" in page["progress"] and "Core" not in page["progress"]
    assert "No check is on record for the 3 finished plans" in page["evidence"]


def test_milestones_that_use_the_same_numbers_each_count(project):
    for version in ("v1.0", "v2.0"):
        folder = f".planning/milestones/{version}-phases/01-core"
        project.plan("01-01", folder=folder, objective=f"Of {version}")
        project.write(f"{folder}/01-01-SUMMARY.md", "# Done\n")
    project.plans("01-01")
    assert "2 of 3 plans done" in Page(project)["top"]


@pytest.mark.parametrize("layout", ["gsd"])
@pytest.mark.parametrize("place", ["milestones/M000", "milestones/_archived/M000"])
def test_a_complete_milestone_of_gsd_2_has_shipped(project, place):
    for path, text in {
        "M000-ROADMAP.md": "# M000: Trial\n\n## Slices\n\n- [x] **S01: Sketch** `depends:[]`\n",
        "M000-SUMMARY.md": "# It shipped\n",
        "slices/S01/S01-PLAN.md": "- [x] **T01: Draw it**\n",
        "slices/S01/tasks/T01-SUMMARY.md": "# Drawn\n",
    }.items():
        project.write(f".gsd/{place}/{path}", text)
    project.plans("01-01")

    page = Page(project)

    assert "1 of 2 plans done" in page["top"] and "1 milestone shipped" in page["top"]
    assert "Milestone M000: Trial 1 phase 1 of 1 plan" in page["shipped"]
    assert "Milestone M001: Shop" in page["progress"] and "Sketch" not in page["progress"]


def test_a_new_project_has_its_folders_name_and_no_empty_sections(project):
    page = Page(project)
    assert page["top"].startswith(project.path.name) and "No plans yet" in page["top"]
    assert list(page.sections) == ["head", "top", "progress", "open", "evidence"]
    assert "Nothing is open" in page["open"] and "No plan has landed yet" in page["evidence"]


def test_a_phase_that_was_archived_by_hand_keeps_its_evidence(project):
    project.check("echo older")
    project.plans("01-01")
    project.wave()
    project.sh("mkdir .planning/archive; git mv .planning/phases .planning/archive/v1.0")
    project.commit()

    assert "Gate: test echo older passed" in Page(project)["shipped"]
