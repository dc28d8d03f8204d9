from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import open_to_agents
from gsd_git.cli.render.report.page import OPENING, Page
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.landing.check_trailers import recorded
from gsd_git.project.claims import tickets_of
from gsd_git.project.context import Context
from gsd_git.project.discovery import workspace_root
from gsd_git.project.ownership import ownership_in
from gsd_git.project.periods import Period, periods
from gsd_git.project.secrets import load_secrets
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.reports.history import read_history
from gsd_git.reports.project_status import ProjectStatus, read_status
from gsd_git.run.plan_status import plan_statuses
from gsd_git.run.schedule import Scheduler
from gsd_git.storage import data_folder, digest, replace_file


@open_to_agents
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
    """Write one HTML page of progress, what is open, plans, checks, runs, cost and requirements.

    It prints the page's path.
    """
    if root := workspace_root(Path.cwd()):
        # At the root it would be a stray file, which keeps the workspace from being removed.
        usual = data_folder() / "reports" / f"{digest(str(root))}.html"
        content = _workspace_html(root, host, ws).encode()
    else:
        context = options.open_context(ws, to_read=True)
        usual, content = context.store.report, _page(context, host).html().encode()
    if file == Path("-"):
        click.echo(content, nl=False)
        return
    if file and file.exists() and not _is_ours(file):
        raise InputError(f"{file} exists, and is not an earlier report", "Name another file.")
    file = (file or usual).absolute()
    replace_file(file, content)
    if as_json:
        output.say_json({"path": str(file)})
    else:
        output.say(str(file))


def _workspace_html(root: Path, host: Host, ws: str | None) -> str:
    from gsd_git.cli.render.report.workspace import workspace_html
    from gsd_git.workspaces.progress import read_workspace

    found, pages = read_workspace(root, host, ws), {}
    for member in found.members:
        if context := member.status.context:
            load_secrets(context)
            pages[member.label] = _page(context, host, member.status)
    return workspace_html(found, pages)


def _page(context: Context, host: Host, status: ProjectStatus | None = None) -> Page:
    planning = context.planning
    name = (context.repo.path.name, planning.project_dir, planning.workstream)
    resolver = TicketResolver.of(context, host)
    present, *archived = periods(context)
    status = status or read_status(context.as_discovery(), host, across=True)
    page = _page_of(present, " / ".join(part for part in name if part), status, resolver)
    page.runs = [run for run in read_history(context.store) if run.root == planning.root]
    for period in archived:
        prefix = period.full_id("")
        scheduler = Scheduler(period.project, ownership_in(planning).forbids)
        past = ProjectStatus(planning.layout)
        past.phases = [(p, plan_statuses(p, scheduler, {})) for p in period.project.phases]
        own = (item for item in status.open if (item.phase or "").startswith(prefix))
        past.open = [item._replace(phase=(item.phase or "").removeprefix(prefix)) for item in own]
        page.archived.append(_page_of(period, prefix.removesuffix("/"), past, resolver))
    return page


def _page_of(period: Period, name: str, status: ProjectStatus, resolver: TicketResolver) -> Page:
    context, project, files = period.context, period.project, period.files
    return Page(
        name=name,
        status=status,
        titles=context.layout.phase_titles(files, [phase for phase, _ in status.phases]),
        requirements=context.layout.requirements(files),
        tickets=tickets_of(period, resolver, project.plans),
        evidence=recorded(context, project.plans, period.closed_by),
        closed_at=period.closed_at,
    )


def _is_ours(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(OPENING)) in (b"", OPENING.encode())
