"""State patches change only the intended lines."""

import errno
import os
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.model import Phase, Plan, Progress
from gsd_git.planning.derivation import Findings, Occasion, derive
from gsd_git.planning.dotplanning import roadmap_patch
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.dotplanning.state_patch import State
from gsd_git.planning.markdown.document import Document
from gsd_git.storage import replace_file

DONE = Plan("02-01", "02", "p/02-01-PLAN.md", "", progress=Progress.DONE)
PHASE = Phase("02", "export", "p", (DONE, Plan("02-02", "02", "p/02-02-PLAN.md", "")), True)
STATE = """\
---
team: $1 \\1 \\g<0>
status: planning
progress:
  total_plans: 0
  completed_plans: 0
---
# State

## Current Position

**Phase:** 1 of 4 (Import)
**Plan:** Not started
**Status:** Ready to plan

## Deployment

Status: on fire
"""


def patched(text, name="Export"):
    state, findings = State(text), Findings()
    phases = [PHASE, Phase("04", "later")]
    occasion = Occasion(datetime(2030, 1, 2, tzinfo=UTC), ["02"], "Completed 02-01")
    state.patch(derive(phases, lambda _: ()), phases, name, occasion, findings)
    return state.document.text(), findings.left


def patch_roadmap(text, phase):
    roadmap, findings = Roadmap(text), Findings()
    roadmap_patch.patch_roadmap(roadmap, [phase], [phase.id], findings)
    return roadmap.document.text(), findings.left


def changed_lines(before, after):
    pairs = zip(before.splitlines(), after.splitlines(), strict=True)
    return [new for old, new in pairs if old != new]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_only_the_position_fields_change_and_a_repeat_changes_nothing(ending):
    before = "\ufeff" + STATE.replace("\n", ending)
    name = r"Costs $1 \1 C:\new"
    after, notes = patched(before, name)
    assert changed_lines(before, after) == [
        "status: executing",
        "  total_plans: 2",
        "  completed_plans: 1",
        f"**Phase:** 2 of 4 ({name})",
        "**Plan:** 2 of 2",
        "**Status:** Executing Phase 02",
    ]
    assert after.startswith("\ufeff") and after.count(ending) == before.count(ending)
    assert patched(after, name) == (after, notes) and notes == []


def test_a_state_file_with_no_known_fields_is_left_alone_and_reported():
    assert patched("Just prose.\n") == (
        "Just prose.\n",
        ["it has no position fields, so it was left alone"],
    )


@given(st.lists(st.text("ab $\\|*:é\t", max_size=20), max_size=6), st.sampled_from(["\n", "\r\n"]))
def test_prose_around_the_fields_is_never_touched(prose, ending):
    extra = "".join(f"> {line}{ending}" for line in prose)
    head, marker, tail = STATE.partition("**Plan:**")
    after, _ = patched(head + extra + marker + tail + extra)
    assert after.replace(extra, "") == patched(STATE)[0]
    assert not extra or after.count(extra) == 2


@given(st.text("a|-#`\r\n\ufeff\x0b\u2028"))
def test_a_document_that_is_not_changed_gives_back_the_same_text(text):
    assert Document(text).text() == text


ROADMAP = """\
<details>
<summary>v1</summary>

| Phase | Plans | Status |
|---|---|---|
| 2. Export | 0/9 | Not started |

- [ ] 02-01: an old plan

</details>

```
| Phase | Plans | Status |
|---|---|---|
| 2. Export | 0/2 | Not started |
```

- [ ] **Phase 2: Export**

### Phase 2: Export
**Plans**: 2 plans
- [ ] 02-01-PLAN.md - CSV
- [ ] 02-02-PLAN.md - JSON

| Phase      | Owner  | Plans Complete | Status      | Notes |
|------------|--------|----------------|-------------|-------|
| 2. Export  | a \\| b | 0/2            | Not started | 1/2   |
| 2.1 Hotfix | c      | 0/1            | Not started |       |
| 20. Later  | d      | 0/1            | Not started |       |
"""


def test_the_one_right_row_is_edited():
    after, notes = patch_roadmap(ROADMAP, PHASE)
    assert changed_lines(ROADMAP, after) == [
        "**Plans**: 1/2 plans executed",
        "- [x] 02-01-PLAN.md - CSV",
        "| 2. Export  | a \\| b | 1/2            | In Progress | 1/2   |",
    ]
    assert patch_roadmap(after, PHASE) == (after, []) and notes == []


def test_a_row_that_is_not_lined_up_keeps_its_own_spacing():
    table = "| Phase | Plans | Status |\n|-|-|-|\n| 2. Export | 0/2 | Planned    |\n"
    assert patch_roadmap(table, PHASE)[0].endswith("| 2. Export | 1/2 | In Progress    |\n")


def test_a_missing_row_is_reported():
    table = "| Phase | Plans | Status |\n|-|-|-|\n| 20. Later | 0/1 | Not started |\n"
    after, notes = patch_roadmap(table, PHASE)
    assert after == table and "none was updated" in notes[0]


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    file = tmp_path / "docs/STATE.md"
    replace_file(file, b"old")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        replace_file(file, b"new")
    assert [(path.name, path.read_bytes()) for path in file.parent.iterdir()] == [
        ("STATE.md", b"old")
    ]


def test_a_crash_during_a_write_leaves_the_old_file_whole(project):
    before = project.read(".planning/STATE.md")
    script = """
import pathlib, resource, signal
from gsd_git.storage import replace_file
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
replace_file(pathlib.Path(".planning/STATE.md"), b"x" * 99999)
"""
    assert project.run("python3", "-c", script, code=None).code < 0
    assert project.read(".planning/STATE.md") == before
