"""Upstream GSD and we read each other's todos. `make test-upstream` runs this."""

import pytest
from test_upstream_reader import upstream

pytestmark = pytest.mark.upstream


def test_upstream_lists_and_finishes_our_todos(project):
    project.gsd("todo", "add", "Round half to even", "--area", "money")
    project.gsd("todo", "add", "Sort: by #date")
    project.gsd("todo", "done", "sort")
    (todo,) = upstream(project, "list-todos")["todos"]
    assert (todo["title"], todo["area"]) == ("Round half to even", "money")

    upstream(project, "todo", "complete", todo["file"])

    todos = project.gsd("todo", "list", "--all", "--json").json["todos"]
    assert [each["status"] for each in todos] == ["done", "done"]
