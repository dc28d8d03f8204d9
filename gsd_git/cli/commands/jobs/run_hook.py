import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.looping import Invocation, loop_command
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render.tables import say_table
from gsd_git.config import Config
from gsd_git.project.unit_hooks import Hook, file_names
from gsd_git.workflow.asked_hooks import find_hook, find_subject, hook_step


@writes_if(lambda name, **_: name is not None)
@loop_command("run-hook")
@click.argument("name", metavar="[NAME", required=False, shell_complete=completers.unit_hooks)
@click.argument("unit", metavar="UNIT]", required=False, shell_complete=completers.plans)
def run_hook(call: Invocation, name: str | None, unit: str | None) -> None:
    """Run a post-unit hook now, or list the project's hooks.

    These hooks are prompts for an agent, which you set in post_unit_hooks and pre_dispatch_hooks.
    For git's own hooks, see `git gsd hooks`.

    UNIT is the finished plan, phase or milestone that the hook is to look at. The hook's work is
    checked and landed like any other. If the hook has already run for UNIT, it runs again and
    replaces its report.
    """
    if name is None:
        _list(options.open_context(call.ws, to_read=True).config, as_json=call.as_json)
        return
    hook = find_hook(call.context.config, name)
    if unit is None:
        raise click.UsageError("Name the plan, phase or milestone that the hook is to run for.")
    while call.follow(find_subject(call.context, unit)[1]):
        pass
    call.once("run-hook", hook_step(call.context, call.host, hook, unit))


def _list(config: Config, *, as_json: bool) -> None:
    hooks = [("post_unit", "after", hook) for hook in config.post_unit_hooks]
    hooks += [("pre_dispatch", "before", hook) for hook in config.pre_dispatch_hooks]
    if as_json:
        found = [
            {"name": hook["name"], "kind": kind, "units": hook[when], "does": _does(hook, when)}
            for kind, when, hook in hooks
        ]
        output.say_json({"hooks": found})
    elif hooks:
        rows = [
            (hook["name"], f"{when} {', '.join(hook[when])}", _does(hook, when))
            for _, when, hook in hooks
        ]
        say_table(("NAME", "WHEN", "WHAT IT DOES"), rows)
    else:
        output.say("No hooks are enabled in post_unit_hooks or pre_dispatch_hooks.")


def _does(hook: Hook, when: str) -> str:
    if when == "after":
        report, _, objection = file_names(hook, 1)
        return f"writes {report}" + (f", and {objection} to send work back" if objection else "")
    if hook["action"] == "skip":
        return "skips the unit" + (f" if {hook['skip_if']} exists" if "skip_if" in hook else "")
    return "replaces the prompt" if hook["action"] == "replace" else "adds to the prompt"
