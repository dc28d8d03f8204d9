"""Names for the shell to complete. Finding them never fails, and prints nothing."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gsd_git.errors import GsdError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from gsd_git.agents.workflows import Workflows
    from gsd_git.model import Project
    from gsd_git.project.context import Context

Names = Iterable[tuple[str, str]]
Completer = Callable[[click.Context, click.Parameter, str], "list[CompletionItem]"]


def _completer(find: Callable[[click.Context], Names]) -> Completer:
    def complete(ctx: click.Context, _: click.Parameter, start: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        with suppress(GsdError, OSError):
            return [
                CompletionItem(name, help=about)
                for name, about in find(ctx)
                if name.startswith(start)
            ]
        return []

    return complete


def _context(ctx: click.Context) -> "Context":
    from gsd_git.project.context import Context
    from gsd_git.project.discovery import discover

    discovery = discover(Path.cwd(), ctx.params.get("ws"))
    return Context.at(discovery, discovery.config())


def _project(context: "Context") -> "Project":
    from gsd_git.project.loading import load_project

    return load_project(context)


@_completer
def plans(ctx: click.Context) -> Names:
    context = _context(ctx)
    others = (
        (record.unit_id, record.role)
        for record in context.store.unlanded().values()
        if record.role_unit
    )
    return [*((plan.id, plan.title) for plan in _project(context).plans), *others]


@_completer
def phases(ctx: click.Context) -> Names:
    return ((phase.id, phase.name) for phase in _project(_context(ctx)).phases)


@_completer
def milestones(ctx: click.Context) -> Names:
    context = _context(ctx)
    found = context.layout.milestones(context.files.current(), _project(context))
    return ((each.id, each.name) for each in found if each.status != "complete")


@_completer
def roles(ctx: click.Context) -> Names:
    from gsd_git.agents.registry import known_roles

    steps = _workflows(ctx).step_names
    return ((name, "") for name in (*known_roles(ctx.obj).names, *steps))


def _workflows(ctx: click.Context) -> "Workflows":
    from gsd_git.agents.workflows import workflows_at

    return workflows_at(ctx.obj, Path.cwd())


@_completer
def workflows(ctx: click.Context) -> Names:
    return ((file.name, file.source) for file in _workflows(ctx).files)


def units(ctx: click.Context, parameter: click.Parameter, start: str) -> "list[CompletionItem]":
    return roles(ctx, parameter, start) + plans(ctx, parameter, start)


@_completer
def unit_hooks(ctx: click.Context) -> Names:
    return ((hook["name"], "") for hook in _context(ctx).config.post_unit_hooks)


@_completer
def agents(ctx: click.Context) -> Names:
    from gsd_git.agents.choice import known_runtimes

    return ((name, "") for name in known_runtimes(ctx.obj))


@_completer
def plugins(ctx: click.Context) -> Names:
    return ((plugin.name, plugin.state) for plugin in ctx.obj.plugins[1:])


@_completer
def branches(_: click.Context) -> Names:
    from gsd_git.git.run import git

    names = git(Path.cwd(), "for-each-ref", "--format=%(refname:strip=2)", "refs/heads/").out
    return ((name, "") for name in names.split())


@_completer
def settings(_: click.Context) -> Names:
    from gsd_git.config import KEYS

    return ((key, "") for key in KEYS)


@_completer
def workstreams(_: click.Context) -> Names:
    from gsd_git.planning.discovery import timelines
    from gsd_git.project.discovery import discover_root

    root = discover_root(Path.cwd())
    for layout in timelines(root.top, root.top / root.layout.planning.project_dir):
        if layout.planning.workstream:
            yield layout.planning.workstream, ""


@_completer
def workspaces(_: click.Context) -> Names:
    from gsd_git.project import manifest
    from gsd_git.workspaces import registry

    for folder in registry.folders(Path.cwd()):
        with suppress(GsdError):
            yield manifest.read(folder).name, str(folder)
