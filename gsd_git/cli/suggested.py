"""Looking over a command that an agent has suggested. Nothing of it is run."""

import click

from gsd_git.planning.shell_text import NotShell, every_command

# By the names of their parameters. A log may have talked the agent into any of these.
_RISKS = {
    "no_check": "--no-check lands work that has not passed the check",
    "script": "--exec runs a shell command",
    "acp": "--acp runs another program",
    "yes": "--yes goes ahead without asking you",
}


def doubt_about(line: str, root: click.Context) -> str | None:
    """Why a person should look twice at it, if so. `root` is the context of `git gsd`."""
    try:
        commands = every_command(line)
    except NotShell:
        return "a shell would not accept it"
    if len(commands) != 1 or commands[0].redirections or _has_backticks(commands[0].words):
        return "it is not one plain command"
    argv = commands[0].argv
    words = ["git", "gsd", *argv[1:]] if argv[:1] == ["git-gsd"] else argv
    if words[:2] != ["git", "gsd"] or len(argv) < len(commands[0].words):
        return "it is not a `git gsd` command"
    return _doubt_about_arguments(words[2:], root)


def _doubt_about_arguments(rest: list[str], root: click.Context) -> str | None:
    name, command = "git gsd", root.command
    while True:
        try:
            # The parser alone, which calls nothing of the command's.
            context = click.Context(command, root, obj=root.obj)
            context.allow_interspersed_args = not isinstance(command, click.Group)
            given, rest, _ = command.make_parser(context).parse_args(rest)
        except click.NoSuchOption as error:
            return f"`{name}` has no option {error.option_name}"
        except click.UsageError as error:
            return f"`{name}` would refuse it: {error.message.rstrip('.')}"
        if risk := next((text for key, text in _RISKS.items() if key in given), None):
            return risk
        if not rest:
            return None
        if not isinstance(command, click.Group):
            return f"`{name}` does not take {rest[0]}"
        name += f" {rest[0]}"
        if not (inner := command.get_command(root, rest.pop(0))):
            return f"there is no command `{name}`"
        command = inner


def _has_backticks(words: list[str]) -> bool:
    """Other than within single quotes, where a shell leaves them alone."""
    return any("`" in word and not (word[0] == "'" and word.count("'") == 2) for word in words)
