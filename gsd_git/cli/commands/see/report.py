from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.render.report.page import OPENING, Page
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.project.site import Location
from gsd_git.reports.history import read_history
from gsd_git.reports.survey import take_survey
from gsd_git.storage import replace_file


@click.command()
@click.option(
    "--output",
    "-o",
    "file",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="In place of .git/gsd/report.html; - is stdout.",
)
@options.workstream
@options.as_json
@click.pass_obj
def report(host: Host, file: Path | None, ws: str | None, as_json: bool) -> None:
    """Write one HTML page of progress, plans, runs, cost, requirements and tickets.

    It prints the page's path.
    """
    site = options.open_site(ws, to_read=True)
    place, project, threads = site.layout.place, site.project(), site.threads(host)
    tickets = {plan.path: threads.of_plan(project, plan).ticket for plan in project.plans}
    survey = take_survey(Location.of(site))
    titles = site.layout.phase_titles(site.files(), [phase for phase, _ in survey.phases])
    page = Page(
        " / ".join(filter(None, (site.repo.path.name, place.project_dir, place.workstream))),
        survey,
        titles,
        site.layout.requirements(site.files()),
        {path: ticket for path, ticket in tickets.items() if ticket},
        [run for run in read_history(site.store) if run.root == place.root],
    )
    content = page.html().encode()
    if file == Path("-"):
        click.echo(content, nl=False)
        return
    if file and file.exists() and not _is_ours(file):
        raise InputError(f"{file} exists, and is not an earlier report", "Name another file.")
    file = (file or site.store.folder / "report.html").absolute()
    replace_file(file, content)
    if as_json:
        output.say_json({"path": str(file)})
    else:
        output.say(str(file))


def _is_ours(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(OPENING)) in (b"", OPENING.encode())
