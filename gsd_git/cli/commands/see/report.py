from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import open_to_agents
from gsd_git.cli.render.report.page import OPENING, project_html
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.project.discovery import workspace_root
from gsd_git.project.secrets import load_secrets
from gsd_git.reports.overview import read_overview
from gsd_git.reports.project_status import read_status
from gsd_git.storage import data_folder, digest, replace_file


@open_to_agents
@click.command()
@click.option(
    "--output",
    "-o",
    "file",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Write the page here instead of .git/gsd/report.html. Use - for stdout.",
)
@options.workstream
@options.as_json
@click.pass_obj
def report(host: Host, file: Path | None, ws: str | None, as_json: bool) -> None:
    """Write a progress report as one HTML page, and print its path.

    The page shows each milestone, what is held or open, and the checks that each plan passed
    before it landed. It needs no other file, so you can send it to someone.
    """
    if root := workspace_root(Path.cwd()):
        # At the root it would be a stray file, which keeps the workspace from being removed.
        usual = data_folder() / "reports" / f"{digest(str(root))}.html"
        content = _workspace_html(root, host, ws).encode()
    else:
        context = options.open_context(ws, to_read=True)
        status = read_status(context.as_discovery(), host, across=True)
        usual = context.store.report
        content = project_html(read_overview(context, host, status)).encode()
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

    found, overviews = read_workspace(root, host, ws), {}
    for member in found.members:
        if context := member.status.context:
            load_secrets(context)
            overviews[member.label] = read_overview(context, host, member.status)
    return workspace_html(found, overviews)


def _is_ours(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(OPENING)) in (b"", OPENING.encode())
