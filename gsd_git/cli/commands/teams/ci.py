import os
import sys
from pathlib import Path

import click

from gsd_git.ci.commit_range import read_range
from gsd_git.ci.examine import examine
from gsd_git.ci.findings import Report
from gsd_git.ci.verify import Verifier
from gsd_git.cli import options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.ci import annotations, job_summary, report_json, say_report
from gsd_git.cli.signals import stop_on_signals
from gsd_git.git.repo import Repo
from gsd_git.host import Host
from gsd_git.model import Event
from gsd_git.wording import counted


@read_only
@click.command()
@click.argument("commits", metavar="BASE..HEAD")
@click.option(
    "--verify",
    is_flag=True,
    help="Also run the verify commands of the plans that these commits finished.",
)
@options.workstream
@options.as_json
@click.pass_obj
def ci(host: Host, commits: str, verify: bool, ws: str | None, as_json: bool) -> None:
    """Check a range of commits, such as a pull request, for planning problems.

    The exit code is 1 if the commits edit a finished plan, record progress that the summaries and
    verdicts do not support, or contain conflict markers, duplicate ids or secrets. It is also 1 if
    a plan's commits lack their trailers. Work that landed without a check, or with a waived one, is
    listed.

    The command reads only commits, covers every workstream, and changes nothing.
    """
    repo = Repo.open(Path.cwd())
    repo.require_sha1()
    span = read_range(repo, commits)
    if verify:
        with stop_on_signals() as stop:
            report = examine(span, ws, Verifier(host, _announce, stop))
        if not report.verified:
            output.tell("No plan that these commits finished has a verify command to run.")
    else:
        report = examine(span, ws, None)
    if as_json:
        output.say_json(report_json(report))
    else:
        say_report(report)
    if output.is_on_github():
        _tell_github(report, as_json=as_json)
    if report.failures:
        sys.exit(1)


def _announce(event: Event) -> None:
    if event.kind == "warning":
        output.warn(event.message)
    elif event.kind == "check_started" and isinstance(due := event.data["commands"], list):
        output.tell(f"Running {counted(len(due), 'command')} on the head.")


def _tell_github(report: Report, *, as_json: bool) -> None:
    for line in annotations(report):
        click.echo(line, err=as_json)  # Its runner reads both streams.
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(file, "a", encoding="utf-8") as summary:
                summary.write(job_summary(report))
        except OSError as error:
            output.warn(f"the job summary could not be written: {error}")
