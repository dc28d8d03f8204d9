"""Names for the shell to complete. Finding them never fails, and prints nothing."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gsd_git.errors import GsdError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from gsd_git.project.site import Site

Names = Iterable[tuple[str, str]]
Completer = Callable[[click.Context, click.Parameter, str], "list[CompletionItem]"]


def _completer(find: Callable[[click.Context], Names]) -> Completer:
    def complete(context: click.Context, _: click.Parameter, start: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        with suppress(GsdError, OSError):
            return [
                CompletionItem(name, help=about)
                for name, about in find(context)
                if name.startswith(start)
            ]
        return []

    return complete


def _site(context: click.Context) -> "Site":
    from gsd_git.project.site import Site, locate

    location = locate(Path.cwd(), context.params.get("ws"))
    return Site.at(location, location.config())


@_completer
def plans(context: click.Context) -> Names:
    site = _site(context)
    others = (
        (record.plan_id, record.role) for record in site.records().values() if record.role_work
    )
    return [*((plan.id, plan.title) for plan in site.project().plans), *others]


@_completer
def phases(context: click.Context) -> Names:
    return ((phase.id, phase.name) for phase in _site(context).project().phases)


@_completer
def milestones(context: click.Context) -> Names:
    site = _site(context)
    found = site.layout.milestones(site.files(), site.project())
    return ((each.id, each.name) for each in found if each.status != "complete")


@_completer
def roles(_: click.Context) -> Names:
    from gsd_git.agents.roles import ROLES

    return ((name, "") for name in ROLES)


def units(context: click.Context, parameter: click.Parameter, start: str) -> "list[CompletionItem]":
    return roles(context, parameter, start) + plans(context, parameter, start)


@_completer
def agents(context: click.Context) -> Names:
    return ((name, "") for name in context.obj.runtimes)


@_completer
def plugins(context: click.Context) -> Names:
    return ((plugin.name, plugin.state) for plugin in context.obj.plugins[1:])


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
    from gsd_git.project.site import locate_root

    root = locate_root(Path.cwd())
    found = timelines(root.top, root.top / root.layout.place.project_dir)
    return ((name, "") for layout in found if (name := layout.place.workstream))


@_completer
def workspaces(_: click.Context) -> Names:
    from gsd_git.workspaces import manifest, registry

    for folder in registry.folders(Path.cwd()):
        with suppress(GsdError):
            yield manifest.read(folder).name, str(folder)
