"""A plugin as written for 0.1.0. It uses every hook, and notes what each object has to offer."""

import json
import os
from pathlib import Path

import click

from gsd_git import Forge, Report, Role, Rule, Runtime, Step, hookimpl

NOTES = Role(
    "release-notes", "{folder}/NOTES.md", writes=("NEWS",), prompt="Write on phase {{phase}}."
)
AGENT = 'cat >"$HOME/prompt-$GSD_ROLE"; echo news >>NEWS; echo done >"$GSD_OUTPUT"; echo done'
# What docs/plugins.md and the two plugins that come with it read, and the plain facts beside that.
READ = {
    "Candidate": "plan checkout target base head changed",
    "Event": "kind plan message data",
    "Facts": "project config phase documents",
    "Launch": "role worktree scratch prompt model commands tools full_access",
    "Phase": "id name folder plans status ticket",
    "Plan": "id phase path summary_path title files depends_on requirements ticket",
    "Project": "phases plans",
    "PullRequest": "checkout url base head title body draft",
}


def note(kind, value):
    missing = [name for name in READ[kind].split() if not hasattr(value, name)]
    with Path(os.environ["HOME"], "seen").open("a") as file:
        print(json.dumps([kind, missing]), file=file)


class House(Runtime):
    name = "house"
    program = "sh"

    def command(self, launch):
        note("Launch", launch)
        return ["sh", "-c", AGENT]

    def describe(self, line):
        return f"house says {line}"

    def report(self, lines):
        return Report(error=None, refused=(), cost_usd=0.25, tokens=len(list(lines)))


class Hub(Forge):
    name = "hub"

    def accepts(self, url):
        return url.endswith("hub.git")

    def open(self, request):
        note("PullRequest", request)
        return f"request for {request.head}"

    def ticket_title(self, url, ticket):
        return "Sell tea"


def notes_are_due(facts):
    note("Facts", facts)
    note("Project", facts.project)
    if facts.phase and not Path(facts.phase.folder, "NOTES.md").exists():
        note("Phase", facts.phase)
        return Step("it has no notes", NOTES, facts.phase)
    return None


@click.command()
def hello():
    click.echo("hello")


@hookimpl
def gsd_commands():
    return {"hello": "early_plugin:hello"}


@hookimpl
def gsd_runtimes():
    return [House()]


@hookimpl
def gsd_rules():
    return [Rule("notes", notes_are_due, before="verify")]


@hookimpl
def gsd_forges():
    return [Hub()]


@hookimpl
def gsd_ticket(plan):
    note("Plan", plan)
    return "TEA-1"


@hookimpl
def gsd_before_land(candidate):
    note("Candidate", candidate)
    note("Plan", candidate.plan)


@hookimpl
def gsd_event(event):
    note("Event", event)
