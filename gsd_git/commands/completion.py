from pathlib import Path

import click
from click.shell_completion import ShellComplete

from gsd_git.commands import output
from gsd_git.wording import one_line


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands and names after `git gsd`."""
    output.say(
        Path(__file__).with_name("shells").joinpath(f"completion.{shell}").read_text().rstrip()
    )


@click.command(hidden=True)
@click.argument("words", nargs=-1)
@click.pass_context
def complete(context: click.Context, words: tuple[str, ...]) -> None:
    """What the last of the words could be, one to a line. A tab sets off any description."""
    # Bash splits `--ws=name` into three words.
    *before, last = [word for word in words[:-1] if word != "="] + [
        words[-1].lstrip("=") if words else ""
    ]
    completer = ShellComplete(context.find_root().command, {"obj": context.obj}, "git gsd", "")
    for item in completer.get_completions(before, last):
        if item.type == "plain":
            output.say(
                "\t".join(filter(None, (one_line(item.value), one_line(item.help or "", 70))))
            )
