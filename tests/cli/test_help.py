"""`help`, the list of commands, and what GSD's own command names lead to."""

import re
import shlex

import click
import pytest
from click.testing import CliRunner

from gsd_git.cli import builtin, catalogue, upstream_names
from gsd_git.cli.main import gsd

GSD_1 = """
add-backlog add-phase add-tests add-todo ai-integration-phase analyze-dependencies audit-fix
audit-milestone audit-uat autonomous capture check-todos cleanup code-review code-review-fix
complete-milestone config debug discuss-phase do docs-update edit-phase eval-review execute-phase
explore extract-learnings fast forensics from-gsd2 graphify health help import inbox ingest-docs
insert-phase intel join-discord list-phase-assumptions list-workspaces manager map-codebase
milestone-summary mvp-phase new-milestone new-project new-workspace next note ns-context ns-ideate
ns-manage ns-project ns-review ns-workflow onboard pause-work phase plan-milestone-gaps plan-phase
plan-review-convergence plant-seed pr-branch profile-user progress quick reapply-patches
remove-phase remove-workspace research-phase resume-work review review-backlog scan secure-phase
session-report set-profile settings ship sketch spec-phase spike stats surface thread ui-phase
ui-review ultraplan-phase undo update validate-phase verify-work workspace workstreams
"""
GSD_2 = """
add-tests auto backlog capture changelog cleanup cmux codebase config debug discuss dispatch do
doctor eval-review export extensions fast forensics graph help history hooks init inspect keys
knowledge language logs mcp migrate mode model new-milestone new-project next notifications
onboarding parallel park pause pr-branch prefs queue quick rate remote reset-slice rethink run-hook
scan session-report setup ship skill-health skip start status steer stop templates triage undo
undo-task unpark update visualize widget workflow worktree
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Outside any repository."""
    monkeypatch.chdir(tmp_path)

    def run(line, code=0, **env):
        host = builtin.new_host(print)
        result = CliRunner().invoke(gsd, shlex.split(line), obj=host, env=env, prog_name="git gsd")
        assert result.exit_code == code, result.output
        return result.output

    return run


def listed_commands():
    root = click.Context(gsd, obj=builtin.new_host(print))
    for entry in (entry for group in catalogue.GROUPS for entry in catalogue.listed(group)):
        command = gsd.get_command(root, entry.name)
        yield entry.name, command
        yield from ((f"{entry.name} {n}", c) for n, c in getattr(command, "commands", {}).items())


def test_help_prints_what_the_option_does_for_every_command_even_for_an_agent(run):
    for words in ("", *dict(listed_commands())):
        assert run(f"help {words}", GSD_ROLE="executor") == run(f"{words} -h")
    assert run("help 'phase add'").startswith("Usage: git gsd phase add [OPTIONS] NAME")


def test_the_list_begins_with_ten_daily_commands_and_then_has_every_group(run):
    _, daily, *groups = re.findall(r"(?m)^\w.*:\n(?:  .*\n)+", run("-h"))
    assert re.findall(r"(?m)^  (\S+)", daily) == list(catalogue.DAILY)
    assert len(daily.splitlines()) == 11 and len(groups) == len(catalogue.GROUPS)


def test_every_command_and_option_is_explained_and_no_summary_is_cut_off(run):
    for words, command in listed_commands():
        options = [each for each in command.params if isinstance(each, click.Option)]
        for text in (command.help, *(option.help for option in options)):
            assert (text or "").strip().endswith("."), (words, text)
        assert not run(f"help {words}").partition("\nCommands:")[2].count("..."), words


def test_help_on_something_unknown_says_what_there_is(run):
    assert "Did you mean wave?" in run("help wvae", 2)
    assert "Its subcommands are add, edit," in run("help phase ad", 2)
    assert "`git gsd wave` has no subcommand 3\nRun `git gsd help wave`." in run("help wave 3", 2)


@pytest.mark.parametrize("prefix", ["", "/gsd:", "gsd:", "gsd-", "/gsd-", "'$gsd-'", "/gsd "])
def test_an_upstream_name_is_answered_however_it_is_typed(run, prefix):
    renamed = "GSD's `add-phase` is called `git gsd phase add` here.\n"
    assert run(f"{prefix}add-phase Auth", 2).endswith(f"add-phase\n{renamed}")
    assert run(f"help {prefix}add-phase") == f"{renamed}\n{run('phase add -h')}"
    assert "not a command here. `git gsd auto` runs" in run(f"{prefix}parallel start", 2)
    assert "`git gsd auto` runs" in run(f"help {prefix}parallel")
    assert run(f"help {prefix}plan-phase") == run("plan-phase -h")
    if prefix:
        assert "Here that command is `git gsd plan-phase`." in run(f"{prefix}plan-phase 3", 2)


def test_an_upstream_subcommand_is_answered_and_ours_beside_it_still_runs(run):
    assert "is called `git gsd workstreams list`" in run("workstreams progress", 2)
    assert "Usage: git gsd workstreams list" in run("workstreams list -h")
    assert "`git gsd` by itself" in run("/gsd", 2)


def test_every_upstream_command_is_ours_or_has_advice():
    advised = upstream_names.RENAMED.keys() | upstream_names.INSTEAD.keys()
    assert not advised & dict(listed_commands()).keys()
    assert set(f"{GSD_1} {GSD_2}".split()) - advised - catalogue.ENTRIES.keys() == set()


def test_the_advice_names_only_commands_and_options_that_exist():
    lines = [*upstream_names.RENAMED.values()]
    lines += re.findall(r"`git gsd ([^`]+)`", " ".join(upstream_names.INSTEAD.values()))
    commands = dict(listed_commands())

    def exists(words):
        command = commands.get(" ".join(words[:2])) or commands.get(words[0])
        known = {name for each in command.params for name in each.opts} if command else set()
        return command and {word for word in words if word.startswith("--")} <= known

    assert [line for line in lines if not exists(line.split())] == []


def test_help_works_at_a_workspaces_root_and_its_words_are_completed(project):
    root = project.scratch / "launch"
    project.gsd("new-workspace", "--name", "launch", "--repos", ".", "--path", root)
    assert "Usage: git gsd wave" in project.gsd("help", "wave", cwd=root).out
    assert project.gsd("complete", "--", "help", "phase", "ins").out.startswith("insert\t")
    assert len(project.gsd("complete", "--", "help", "wav").out.splitlines()) == 1
