"""Hooks that are set in git's config are the project's hooks like any other."""

import pytest
from harness import write_script


def configure(project, name, event, body):
    write_script(project.scratch / "my hooks" / name, body)
    project.git("config", f"hook.{name}.command", f'"$SCRATCH/my hooks/{name}"')
    project.git("config", f"hook.{name}.event", event)


@pytest.fixture
def runs_them(project):
    return "hook.<friendly-name>.command" in project.git("help", "--config")


def test_they_run_once_as_git_would_run_them(project, runs_them):
    project.plans("01-01", "01-02")
    note = 'echo "$GSD_PLAN_ID $(basename "$0")" >>"$SCRATCH/calls"'
    stash = "set -e; echo x >>shared.txt; git stash -qk; git stash drop -q"
    configure(project, "lint.js", "pre-commit", f"{note}; {stash}; test ! -e forbidden")
    configure(project, "off", "pre-commit", "exit 1")
    configure(project, "subjects", "commit-msg", 'head -1 "$1" >>"$SCRATCH/subjects"')
    configure(project, "rewrites", "post-rewrite", 'cat >>"$SCRATCH/rewritten"')
    configure(project, "switches", "post-checkout", '[ $GSD_ROLE ] || touch "$SCRATCH/switched"')
    project.git("config", "hook.off.enabled", "false")
    project.hook("pre-commit", note)
    veto = "touch forbidden; git commit -q --allow-empty -m no && exit 1; rm forbidden"

    project.wave(
        {"01-01": f"{veto if runs_them else 'true'}; work; git commit -q --amend -m w; finish"}
    )

    calls = [line[6:] for line in project.noted("calls").splitlines() if line.startswith("01-02")]
    assert calls == (["lint.js", "pre-commit"] if runs_them else ["pre-commit"]) * 2
    if "hook.<event>.enabled" in project.git("help", "--config"):
        assert not (project.scratch / "switched").exists()
    if runs_them:
        assert project.subjects()[0] in project.noted("subjects")
        assert len(project.noted("rewritten").split()) == 2
