"""What an agent may run."""

import shlex
from importlib import import_module

import click
import pytest
from click.testing import CliRunner

from gsd_git.cli import builtin
from gsd_git.cli.main import gsd
from gsd_git.cli.permissions import guarded

ALLOWED = """
capture | capture x | check | ci x
cleanup --dry-run | complete | completion bash | config get x | config list
decide | decide --why= | demo | diff x | doctor
forensics --no-agent
graph | guard | history | hook commit-msg FILE | hook lint
hook attributes | hook merge a b c 7 d e f g | hook settle
hook mcp-secrets | hook ownership | hook prepare-commit-msg FILE | hook trailers FILE | hooks status
knowledge | knowledge --kind lesson | list-workspaces | logs | mcp check | mcp serve
migrate --dry-run | next --dry-run | path x | plugins | plugins list | progress | prompt x | queue
queue list | report | restore
ship | ship 1 --draft | skills list | status | ticket | ticket 1 | todo list | trace x
uat | uat --list | undo --dry-run | wave --dry-run | workspace status | workstreams list
auto --dry-run | notifications | workspace undo --dry-run
workspace wave --dry-run
help | help wave | run-hook | templates
"""
REFUSED = """
auto | cleanup | cleanup --abandon x | code-review | complete-milestone | config set x y | debug x
decide x | decide --why x | decide --supersedes x | discuss-phase | dispatch x | doctor --fix
execute-phase | guard off | guard on | hooks install | hooks uninstall | init | knowledge x
knowledge --why x | land | map-codebase | migrate | new-milestone | new-project
new-workspace --name x --repos y | next | park | pause | phase add x | phase insert 1 x
phase remove 1 | plan-phase | plugins disable x | plugins enable x | queue add x | queue discard
queue reorder x | quick x | remove-workspace x | research-phase | resume | retry x | secure-phase
restore x | phase edit 1 --name x | phase move 1 --to backlog | phase renumber
ship --branch= | ship --code-only | ship --open | skills install | skills uninstall | skip x
steer x | stop | ticket 1 x | triage | ui-phase | ui-review | undo | unpark | verify-work | wave
wave --manual | workspace exec x | workspace sync | workstreams complete x | workstreams create x
workstreams switch x | todo add x | todo done x | uat --fail x | uat --step 1 --pass
audit-milestone | validate-phase | answer x y | sync | rethink
workspace undo | forensics
workspace wave | workspace land | workspace resume
run-hook x y | set-profile budget | start spike x
"""
CASES = {
    line.strip(): table is ALLOWED
    for table in (ALLOWED, REFUSED)
    for line in table.strip().replace("\n", "|").split("|")
}


def every_command():
    """Each with its words, and as it is before it is guarded."""
    host = builtin.new_host(print)
    for name, source in host.commands.items():
        module, _, attribute = source.partition(":")
        command = getattr(import_module(module), attribute)
        inner = getattr(command, "commands", {})
        if not inner or command.invoke_without_command:
            yield name, command
        yield from ((f"{name} {word}", each) for word, each in inner.items())


def as_agent(command, line):
    given = shlex.split(line.replace("FILE", shlex.quote(__file__)))
    return CliRunner().invoke(
        command, given, obj=builtin.new_host(print), env={"GSD_ROLE": "planner"}
    )


def test_an_agent_may_run_just_the_commands_that_leave_the_project_alone(monkeypatch):
    for words, command in every_command():
        assert any(f"{line} ".startswith(f"{words} ") for line in CASES), f"add {words}"
        monkeypatch.setattr(command, "callback", lambda **_: None)
    for line, is_allowed in CASES.items():
        result = as_agent(gsd, line)
        assert result.exit_code == (0 if is_allowed else 1), line
        assert ("may only read" in result.output) != is_allowed, line


@pytest.mark.parametrize("line, code", [("", 1), ("--help", 0)])
def test_a_command_that_declares_nothing_is_refused_but_shows_its_help(line, code):
    assert as_agent(guarded(click.Command("new")), line).exit_code == code
