"""What agents do to a child besides committing in it."""

import pytest
from family import add_submodule, assert_tidy, within

pytestmark = pytest.mark.repositories


def test_an_agent_commits_at_every_level_of_nested_submodules(project):
    lib = add_submodule(project)
    inner = add_submodule(lib, "inner")
    lib.commit("nest")
    project.plan("01-01", files=["lib/inner/app.txt", "lib/app.txt"])
    project.commit()
    below = within("inner", "put app.txt new")
    project.wave(within("lib", f"{below}; commit inner; put app.txt new") + "; commit lib; finish")
    assert (lib.read("app.txt"), inner.read("app.txt")) == ("new\n", "new\n")
    assert_tidy(project, lib, inner)
