"""A rename neither writes an owned file nor loses the user's."""

import pytest

OWNED = ".planning/REQUIREMENTS.md"
TEXT = "one\ntwo\nthree\n"


def moving_to(path):
    return f"work; git mv shared.txt {path}; unhooked commit -qm move; finish"


@pytest.mark.parametrize("path", [OWNED, ".Planning/requirements.md"])
def test_a_file_renamed_to_an_owned_path_does_not_arrive_there(project, path):
    project.plan("01-01", files=["01-01.txt", "shared.txt"])
    project.commit()
    project.wave(f"mkdir -p $(dirname {path}); {moving_to(path)}")
    assert project.has("01-01.txt") and not project.has(path)


@pytest.mark.parametrize("path", [OWNED, "unlisted.txt"])
def test_a_file_that_would_not_arrive_at_a_listed_path_counts_as_deleted(project, path):
    project.plan("01-01", files=["01-01.txt", OWNED])
    project.commit()
    assert project.wave(moving_to(path), code=1).outcomes == {"01-01": "held"}
    assert project.read("shared.txt") == TEXT


@pytest.mark.parametrize("path, text", [(OWNED, TEXT), ("renamed.txt", TEXT + "four\n")])
def test_an_edit_follows_the_users_rename_unless_that_leads_to_an_owned_path(project, path, text):
    project.plans("01-01")
    project.wave("work; echo four >>shared.txt; commit shared.txt; finish; exit 1", code=1)
    project.git("mv", "shared.txt", path)
    project.commit("rename")

    assert project.land().outcomes == {"01-01": "landed"}
    assert project.read(path) == text
