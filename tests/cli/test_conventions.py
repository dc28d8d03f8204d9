"""Help, the generated pages, and completion."""

import runpy
import shutil
from pathlib import Path

import pytest
from harness import in_terminal

DOCS = Path(__file__).parents[2] / "docs"
GITS = Path("/usr/share/bash-completion/completions/git")
SHELLS = {name: shutil.which(name) for name in ("bash", "zsh", "fish")}


def test_the_reference_and_the_man_page_are_up_to_date():
    for name, render in runpy.run_path(str(DOCS / "generate.py"))["PAGES"].items():
        assert (DOCS / name).read_text() == render(), "run `make docs`"


def test_help_is_grouped_and_has_examples_and_a_wrong_command_gets_a_suggestion(project):
    said = project.gsd("-h").out
    assert "\nRecover:\n  pause " in said and max(map(len, said.splitlines())) < 80
    assert "git gsd wave --dry-run" in project.gsd("wave", "-h").out
    assert "Did you mean wave?" in project.gsd("wvae", code=2).err
    assert "is called `git gsd phase add`" in project.gsd("add-phase", code=2).err


def test_plans_phases_workspaces_and_options_are_completed(project):
    project.plans("01-01", "01-02")
    project.gsd("new-workspace", "--name", "launch", "--repos", ".")

    def completions(*words, **options):
        return [
            line.split("\t")[0]
            for line in project.gsd("complete", "--", *words, **options).out.splitlines()
        ]

    assert completions("unp") == ["unpark"] and completions("wave", "--dr") == ["--dry-run"]
    assert completions("retry", "") == completions("path", "") == ["01-01", "01-02"]
    assert completions("wave", "0") == ["01", "02"]
    assert (
        completions("remove-workspace", "") == completions("workspace", "status", "l") == ["launch"]
    )
    assert completions("wave", "--agent", "=", "q") == ["qwen"]
    assert completions("wave", "--agent=q") == ["--agent=qwen"]
    assert completions("ship", "--base", "m") == ["main"]
    assert completions("retry", "", cwd=project.scratch) == []


@pytest.mark.parametrize(
    "shell, start",
    [
        (
            "bash",
            f'bash --norc|. {GITS}; eval "$(git gsd completion bash)"',
        ),
        ("zsh", 'zsh -f|autoload -U compinit; compinit -u; eval "$(git gsd completion zsh)"'),
        ("fish", "fish|git gsd completion fish | source"),
    ],
)
@pytest.mark.slow_after_first
def test_a_real_shell_completes_after_git_gsd(project, shell, start, monkeypatch):
    if not SHELLS[shell] or not GITS.exists():
        pytest.skip(f"{shell}, or git's completion, is not installed")
    project.plans("01-07")
    # With this folder there, fish does not go through every man page in the background.
    (Path.home() / ".local/share/fish/generated_completions").mkdir(parents=True)
    monkeypatch.setenv("TERM", "xterm")
    command, _, setup = start.partition("|")
    typed = {
        "": f"{setup}; cd /; echo read'y'",
        "ready": f"git -C {project.path} gsd pat\t01\t; exit 0",
    }
    screen = in_terminal(project, command.replace(shell, SHELLS[shell], 1), typed)
    assert "01-07 has no worktree" in screen
