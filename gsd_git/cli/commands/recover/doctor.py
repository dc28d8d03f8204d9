import sys
from textwrap import fill

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render.findings import finding_json, finding_text
from gsd_git.config.unused import in_brief
from gsd_git.host import Host
from gsd_git.reports.doctor import examine
from gsd_git.wording import counted, one_line
from gsd_git.workflow.settings import unused_settings


@writes_if(lambda fix, **_: fix)
@click.command()
@click.option(
    "--fix", is_flag=True, help="Show the problems, then fix the ones that can be fixed safely."
)
@options.yes
@options.workstream
@options.as_json
@click.pass_obj
def doctor(host: Host, fix: bool, yes: bool, ws: str | None, as_json: bool) -> None:
    """Look for problems in the project and its setup, and say how to fix each one.

    It checks the hooks, locks, leftover files, settings, the agent program and the planning files.
    The exit code is 1 if a problem remains.
    """
    discovery = options.open_discovery(ws)
    found = examine(discovery, host)
    show = output.tell if as_json else output.say
    if fix or not as_json:
        for finding in found:
            show(finding_text(finding, "--fix"))
    fixable = [finding for finding in found if finding.fix]
    if fix and fixable:
        # With no terminal, --fix itself is the answer: these lose nothing.
        output.confirm(f"Fix {counted(len(fixable), 'problem')}?", yes=yes or not output.can_ask())
        in_order = sorted(fixable, key=lambda finding: finding.area == "state")
        for remedy in dict.fromkeys(finding.fix for finding in in_order if finding.fix):
            if isinstance(warnings := remedy(), list):
                for warning in warnings:
                    output.warn(warning)
        before = len(found)
        found = examine(discovery, host)
        show(f"Fixed {before - len(found)}; {len(found)} left.")
    # Most real configs have such keys, so they are no problem.
    unused = unused_settings(discovery, host)
    if as_json:
        keys = [{"key": each.key, "source": each.source, "why": each.why} for each in unused]
        output.say_json({"problems": list(map(finding_json, found)), "no_effect": keys})
    else:
        if unused:
            note = one_line(f"note: these settings have no effect: {in_brief(unused)}.", 1000)
            output.say(fill(note, 79, subsequent_indent="  ", break_on_hyphens=False))
            output.say("  `git gsd config list` shows where each is set.")
        if not found:
            output.say("No problems found.")
    sys.exit(bool(found))
