"""A planning command commits on the target, or not at all."""


def test_a_planning_edit_waits_until_the_checkout_is_back_on_the_target(project):
    project.config({"use_worktrees": False})
    project.plans("01-01")
    branch = project.wave("work; exit 1", code=1).plans["01-01"]["branch"]
    project.git("switch", "-q", branch)
    before = project.git("for-each-ref")

    project.gsd("phase", "add", "Billing", code=1)

    assert (project.git("for-each-ref"), project.dirt) == (before, "")
    project.git("switch", "-q", "main")
    project.gsd("phase", "add", "Billing")
    assert "Billing" in project.show("main", ".planning/ROADMAP.md")
