import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from gsd_git.agents import skill_install
from gsd_git.agents.skill_install import HOMES, Home
from gsd_git.cli import options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.tables import say_rows
from gsd_git.errors import InputError
from gsd_git.git.repo import NoRepository
from gsd_git.project.discovery import checkout_of

_RUNTIME = click.option(
    "--runtime",
    "runtimes",
    multiple=True,
    type=click.Choice([home.runtime for home in HOMES], case_sensitive=False),
    help="Do this only for the named agent program. You can give it more than once.",
)
_LOCAL = click.option(
    "--local", is_flag=True, help="Use this project's folder instead of your home folder."
)


@click.group()
def skills() -> None:
    """Manage the skills that teach your own agent to use git gsd.

    A skill is a file of instructions that an agent program, such as Claude Code, loads when you
    talk to it.
    """


def _project() -> Path:
    try:
        return checkout_of(Path.cwd()).path
    except NoRepository:
        return Path.cwd()


def _shown(path: Path, as_json: bool) -> str:
    if as_json or not path.is_relative_to(Path.home()):
        return str(path)
    return f"~/{path.relative_to(Path.home())}"


def _named_or_all(runtimes: tuple[str, ...]) -> list[Home]:
    return [home for home in HOMES if not runtimes or home.runtime in runtimes]


def _change(
    change: Callable[[Home, Path | None], Iterator[tuple[Path, str]]],
    homes: list[Home],
    local: bool,
    as_json: bool,
) -> None:
    project = _project() if local else None
    rows = [
        (home.runtime, _shown(path, as_json), result)
        for home in homes
        for path, result in change(home, project)
    ]
    say_rows("skills", ("runtime", "path", "result"), rows, as_json=as_json)


@skills.command()
@_RUNTIME
@_LOCAL
@options.as_json
def install(runtimes: tuple[str, ...], local: bool, as_json: bool) -> None:
    """Install or update the skills.

    They are installed for every agent program that is found. A skill that you have edited is left
    as it is.
    """
    homes = _named_or_all(runtimes) if runtimes else [home for home in HOMES if home.is_present]
    if not homes:
        raise InputError("no agent program was found", "Name one with --runtime.")
    _change(skill_install.install, homes, local, as_json)


@skills.command()
@_RUNTIME
@_LOCAL
@options.as_json
def uninstall(runtimes: tuple[str, ...], local: bool, as_json: bool) -> None:
    """Remove the skills.

    Skills that you have edited, and skills from elsewhere, are kept.
    """
    homes = _named_or_all(runtimes)
    _change(skill_install.uninstall, homes, local, as_json)
    here = (skill for home in homes for skill in skill_install.found_in(home, _project()))
    if not local and any(skill.state != "foreign" for skill in here):
        output.tell("This project has copies of its own. `--local` removes those.")


@read_only
@skills.command("list")
@_RUNTIME
@_LOCAL
@options.as_json
def list_(runtimes: tuple[str, ...], local: bool, as_json: bool) -> None:
    """Show where the skills are installed.

    Any other skill in those folders is listed too if its frontmatter is invalid.
    """
    project = _project()
    # None stands for the home folder.
    places: list[Path | None] = [] if local else [None]
    if local or project != Path.home():
        places.append(project)
    rows = [
        (home.runtime, _shown(skill.path, as_json), skill.state, skill.problem or "")
        for home in _named_or_all(runtimes)
        for place in places
        for skill in skill_install.found_in(home, place)
        if skill.state != "foreign" or skill.problem
    ]
    say_rows("skills", ("runtime", "path", "state", "problem"), rows, as_json=as_json)
    sys.exit(any(problem for *_, problem in rows))
