"""The workspace's check, as WORKSPACE.md keeps it."""

import re
from datetime import date

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gsd_git.errors import InputError
from gsd_git.planning.markdown.document import Document
from gsd_git.project import manifest, manifest_check
from gsd_git.project.manifest import Member, Workspace

API = Member("api", "/src/api", "main", "clone")
PIECES = [
    "| a | b |",
    "`",
    "```",
    "~~~",
    "\n",
    " ",
    "\t",
    "## Notes",
    "## Workspace check",
    "<!--",
    "é",
    "{x}",
]


def saved(folder, check="make e2e", edit=str):
    manifest.write_new(Workspace("v2", folder, "clone", (API,), check), date(2030, 1, 1))
    file = folder / manifest.NAME
    file.write_bytes(edit(file.read_text()).encode())
    return folder


@given(st.lists(st.sampled_from(PIECES)).map("".join).filter(str.strip), st.booleans())
@example("make \\\n| tee log\nStrategy: x", True)
def test_any_text_comes_back_and_is_no_row_to_upstream(command, is_from_windows):
    text = f"{manifest_check.section(command)}## Notes\n"
    text = "\ufeff" + text.replace("\n", "\r\n") if is_from_windows else text

    assert manifest_check.read_check(manifest.NAME, Document(text)) == command
    assert not re.search(r"(?m)^(\||Strategy:)", text)


@pytest.mark.parametrize(
    ("edit", "check"),
    [
        (lambda text: text.replace("\n  ", "\n").replace("e2e", "a\n  b"), "make a\n  b"),
        (
            lambda text: text.replace("## Workspace check\n", "## WORKSPACE CHECK:\nIt is slow.\n"),
            "make e2e",
        ),
        (
            lambda text: text.replace(
                "## Workspace check\n", "## Workspace check\n<!--\n```\nx\n```\n-->\n"
            ),
            "make e2e",
        ),
        (lambda text: text + "\nCheck: the login page\n```\nnever closed\n", "make e2e"),
        (
            lambda text: text.replace("## Workspace check", "<!--\n## Workspace check").replace(
                "## N", "-->\n## N"
            ),
            None,
        ),
    ],
)
def test_a_person_can_edit_it(tmp_path, edit, check):
    assert manifest.read(saved(tmp_path, edit=edit)).check == check


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("e2e\n  ```", "e2e", "never closed"),
        ("make e2e", "", "holds no command"),
        ("  ```sh\n  make e2e\n  ```", "make e2e", "no code blocks"),
        ("## Notes", "```\nmake\n```\n## Notes", "2 code blocks"),
        ("## Notes", "## Workspace check\n## Notes", "more than one"),
        ("## Workspace check", "Check: make", "not how a check is given"),
        ("## Workspace check", "```\n## Workspace check", "inside a code block"),
        ("| Repo |", "| Rpeo |", "no table of members"),
    ],
)
def test_a_doubt_is_an_error_in_the_members(tmp_path, old, new, cause):
    saved(tmp_path, edit=lambda text: text.replace(old, new))

    with pytest.raises(InputError, match=cause):
        manifest.workspace_of(tmp_path / "api")
    assert manifest.is_in(tmp_path)


def test_another_projects_file_of_that_name_is_passed_over(tmp_path):
    (tmp_path / manifest.NAME).write_text("# Workspace: mine\n\n## Workspace check\n\nThe oven.\n")

    assert manifest.workspace_of(tmp_path / "api") is None and not manifest.is_in(tmp_path)


def test_it_is_given_at_creation_and_nothing_runs_once_it_is_broken(project):
    command = "cd api &&\n  make `cat goal` | tee log"
    project.plans("01-01")

    made = project.gsd(
        "new-workspace", "--name", "v2", "--repos", ".", "--check", command, "--json"
    )

    assert (
        made.json["check"] == project.gsd("workspace", "status", "--json").json["check"] == command
    )
    assert "\nCheck: cd api &&\n" in project.gsd("workspace", "status").out
    home = project.scratch / "home/gsd-workspaces/v2"
    (home / manifest.NAME).write_text((home / manifest.NAME).read_text().replace("```sh", ""))
    member = home / project.path.name
    assert "never closed" in project.gsd("status", "--json", cwd=member).json["problems"][0]
    assert "never closed" in project.wave(cwd=member, code=2).err and not project.ran
