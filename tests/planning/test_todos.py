"""Upstream's todos, and notes on debugging."""

from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_git.errors import InputError
from gsd_git.planning.files import DiskFiles, EditedFiles
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.todos import Todos, open_notes
from gsd_git.wording import one_line

NOW = datetime(2030, 1, 2, tzinfo=UTC)
PLANNING = PlanningRoot("planning", "", ".planning", ".planning/workstreams/api", "api")


def holding(texts):
    changes = {f".planning/{path}": text.encode() for path, text in texts.items()}
    return EditedFiles(DiskFiles(Path("/nonexistent")), changes)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("aé #:-'\"[]\\>|*\n\x1b語", max_size=12).map(one_line).filter(bool))
def test_any_text_comes_back_as_it_was_given_and_is_added_once(text):
    files = holding({})
    todos = Todos(files, PLANNING)
    files.update(todos.add(text, "general", NOW)[1].files)
    (note,) = todos.pending()
    assert note.title == text
    assert yaml.safe_load("\n".join(note.document.lines[1:5]))["title"] == text
    assert not todos.add(text, "general", NOW)[1].files


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("\ufeff---\r\nTitle: [ui] Fix #12: now\r\n---\r\n", "[ui] Fix #12: now"),
        ("---\ntitle: >\n  Two\n  lines\n---\n", "Two lines"),
        ("# A heading\n", "A heading"),
        ("---\narea: [", "x"),
    ],
)
def test_a_todo_is_read_as_people_save_it_and_can_be_finished(text, title):
    todos = Todos(holding({"Todos/Pending/x.MD": text, "Todos/done/x.md": ""}), PLANNING)
    note = todos.find("x")
    assert note.title == title
    assert todos.complete(note, NOW.date()).moves == {note.path: ".planning/Todos/completed/x-2.md"}


@pytest.mark.parametrize(
    ("name", "error"), [("ab", "ambiguous"), ("abc", "done already"), ("", "no pending")]
)
def test_a_name_that_fits_no_single_todo_is_refused(name, error):
    paths = ("pending/abc-1", "pending/ab-2", "completed/abc")
    with pytest.raises(InputError, match=error):
        Todos(holding({f"todos/{path}.md": "" for path in paths}), PLANNING).find(name)


def test_only_unresolved_debugging_and_pending_todos_are_open():
    files = holding(
        {
            "debug/ours.md": "---\nstatus: investigating\n---\n",
            "debug/solved.md": '---\nstatus: "Resolved"\n---\n',
            "debug/knowledge-base.md": "# Known\n",
            "debug/resolved/old.md": "",
            "workstreams/api/debug/theirs.md": "# Notes\n",
            "workstreams/web/debug/others.md": "",
            "todos/pending/a.md": "---\ntitle: Round\n---\n",
            "todos/pending/b.md": "---\naudit_acknowledged:\n  milestone: v1.0\n---\n",
            "todos/completed/c.md": "",
        }
    )
    assert [item.line for item in open_notes(files, PLANNING)] == [
        "debug: theirs (no status)",
        "debug: ours (investigating)",
        "todo: Round",
    ]
