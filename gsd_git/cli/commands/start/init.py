from pathlib import Path
from typing import Any

import click

from gsd_git.checks.check import find_check
from gsd_git.cli import menu, options, output
from gsd_git.cli.commands.guards.hooks import say_installation
from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import Repo
from gsd_git.guards.repo_hooks import are_installed, install_hooks
from gsd_git.workflow import setup


@click.command()
@click.option("--project-code", "code", metavar="CODE", help="A few letters, such as PAY.")
@click.option("--template", metavar="PATH|URL", help="Your team's config.")
@click.option("--hooks/--no-hooks", default=None, help="Install the hooks for your own commits.")
@click.option(
    "--layout", "kind", type=click.Choice(["planning", "gsd"]), help="GSD 1's, or GSD 2's."
)
@click.option("--here", is_flag=True, help="Set up this folder, and not the one above it.")
@options.yes
def init(
    code: str | None,
    template: str | None,
    kind: str | None,
    here: bool,
    hooks: bool | None,
    yes: bool,
) -> None:
    """Set a project up for GSD. No file that exists is changed."""
    start = Path.cwd()
    project = setup.NewProject.at(start if here else _folder_meant(start, yes=yes), kind)
    values = _values(start, template, project.config().project_code or code)
    context, patch = project.write(values, is_teams=template is not None)
    if project.repo is None:
        output.say(f"Made a git repository in {start}")
    for path in patch.files:
        output.say(f"Wrote {path}")
    if not patch.files:
        output.say("The planning files are all there.")
    output.tell_all(patch.notes)
    if code and project.config().project_code != code:
        output.warn(f"the config was left as it is. Run: git gsd config set project_code {code}")

    check = find_check(context.files.disk, context.planning.project_dir, context.config)
    output.say(f"Setup: {check.setup or 'none found'}")
    for command in check.commands or ["none found"]:
        output.say(f"Check: {command}")
    _offer_hooks(context.repo, True if yes and hooks is None else hooks)
    output.say("Next: git gsd status")


def _folder_meant(start: Path, *, yes: bool) -> Path:
    above = setup.usual_folder(start)
    if above == start:
        return start
    what = "the project that it is in" if setup.has_planning(start) else "the whole repository"
    if yes or not output.can_ask():
        output.say(f"Setting up {what}: {above}")
        output.say(f"For a project in {start.relative_to(above)}/ alone: git gsd init --here")
        return above
    folders = {f"{what.capitalize()}: {above}": above, f"This folder alone: {start}": start}
    output.tell("This is a subfolder. Which folder do you mean?")
    if chosen := menu.pick(list(folders), "Neither"):
        return folders[chosen]
    raise GsdError("nothing was changed")


def _values(start: Path, template: str | None, code: str | None) -> dict[str, Any]:
    values = setup.read_template(start, template) if template is not None else {}
    if not code and setup.needs_code(values):
        if not output.can_ask():
            raise InputError("the template needs a project code", "Add --project-code CODE.")
        code = click.prompt("Project code", err=True)
    return setup.fill_in(values, code)


def _offer_hooks(repo: Repo, wanted: bool | None) -> None:
    if are_installed(repo):
        return
    if wanted is None and output.can_ask():
        question = (
            "Install hooks that add the project and ticket to your own commits,\n"
            "and that merge planning files when you pull?"
        )
        wanted = click.confirm(question, default=True, err=True)
    if wanted is None:
        output.say("To add the project and ticket to your own commits: git gsd hooks install")
    elif wanted:
        try:
            say_installation(install_hooks(repo, shared=False))
        except GsdError as error:
            output.warn(f"{error.message}\n{error.hint}")
