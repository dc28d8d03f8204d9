from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from gsd_git.checks.check import find_check
from gsd_git.cli import options, output
from gsd_git.cli.commands.guards.hooks import install_in
from gsd_git.config import Layer, load_config
from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.guards.install import HOOKS, Health, health
from gsd_git.guards.scripts import project_hooks
from gsd_git.planning.discovery import NoProject, project_folder, root_layout
from gsd_git.planning.files import DiskFiles
from gsd_git.project import upstream
from gsd_git.project.context import Context
from gsd_git.project.edits import apply_patch
from gsd_git.store.store import Store
from gsd_git.workflow import setup
from gsd_git.workspaces import registry


@click.command()
@click.option("--project-code", "code", metavar="CODE", help="A few letters, such as PAY.")
@click.option("--template", metavar="PATH|URL", help="Your team's config.")
@click.option("--hooks/--no-hooks", default=None, help="Install the hooks for your own commits.")
@click.option(
    "--layout", "kind", type=click.Choice(["planning", "gsd"]), help="GSD 1's, or GSD 2's."
)
@options.yes
def init(
    code: str | None, template: str | None, kind: str | None, hooks: bool | None, yes: bool
) -> None:
    """Set a project up for GSD. No file that exists is changed."""
    start = Path.cwd()
    registry.require_not_a_workspace(start)
    repo = setup.repository_for(start)
    top = folder = repo.path if repo else start
    with suppress(NoProject):
        folder = project_folder(start, top)
    layout, files = root_layout(top, folder, kind or "planning"), DiskFiles(top)
    if kind not in (None, layout.planning.layout):
        hint = "`git gsd migrate` turns it into .gsd/." if kind == "gsd" else None
        raise InputError(f"this project has {layout.planning.home}/ already", hint)
    if repo:
        repo.require_sha1()
        repo.require_recent_git()
    layers = layout.config_layers(files)
    own_code = load_config(layers, {}).project_code
    values = _values(start, template, own_code or code)
    config = load_config([Layer("the template", values), *layers], {})
    patch = setup.first_files(layout, files, values, is_teams=template is not None)

    if repo is None:
        git(start, "init", "--quiet")
        repo = Repo.open(start)
        output.say(f"Made a git repository in {start}")
    context = Context(repo, repo.branch() or "", layout, config)
    if patch.files:
        upstream.require_stopped(context)
        upstream.require_adopted(context)
    message = commit_messages.message(
        config, "docs", "planning", "start planning", [Trailers(config.project_code)]
    )
    with Store(repo.common_dir).locked("state"):
        apply_patch(repo, patch, message, context.files.is_outside_git)
    output.say(
        "\n".join(f"Wrote {path}" for path in patch.files) or "The planning files are all there."
    )
    for note in patch.notes:
        output.tell(note)
    if code and load_config(layout.config_layers(files), {}).project_code != code:
        output.warn(f"the config was left as it is. Run: git gsd config set project_code {code}")

    commands = find_check(files, layout.planning.project_dir, config)
    output.say(f"Setup: {commands.setup or 'none found'}")
    output.say(f"Check: {' && '.join(commands.commands) or 'none found'}")
    _offer_hooks(repo, yes if hooks is None and yes else hooks)
    output.say("Next: git gsd status")


def _values(start: Path, template: str | None, code: str | None) -> dict[str, Any]:
    values = setup.read_template(start, template) if template is not None else {}
    if not code and setup.needs_code(values):
        if not output.can_ask():
            raise InputError("the template needs a project code", "Add --project-code CODE.")
        code = click.prompt("Project code", err=True)
    return setup.fill_in(values, code)


def _offer_hooks(repo: Repo, wanted: bool | None) -> None:
    if all(health(project_hooks(repo), name) is Health.INSTALLED for name in HOOKS):
        return
    if wanted is None and output.can_ask():
        question = "Install hooks that add the project and ticket to your own commits?"
        wanted = click.confirm(question, default=True, err=True)
    if wanted is None:
        output.say("To add the project and ticket to your own commits: git gsd hooks install")
    elif wanted:
        try:
            install_in(repo, shared=False)
        except GsdError as error:
            output.warn(f"{error.message}\n{error.hint}")
