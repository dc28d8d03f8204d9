import os
from itertools import pairwise
from pathlib import Path

import click
from click.shell_completion import ShellComplete

from gsd_git.cli import output
from gsd_git.cli.permissions import read_only
from gsd_git.wording import one_line


@read_only
@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that gives your shell tab completion for `git gsd`.

    In bash or zsh, load it with `eval "$(git gsd completion bash)"`, using your shell's name. In
    fish, run `git gsd completion fish | source`.
    """
    script = Path(__file__).with_name("shells") / f"completion.{shell}"
    output.say(script.read_text().rstrip())


@read_only
@click.command(hidden=True)
@click.option("--git", "git_words", multiple=True, help="A word between `git` and `gsd`.")
@click.argument("words", nargs=-1)
@click.pass_context
def complete(ctx: click.Context, git_words: tuple[str, ...], words: tuple[str, ...]) -> None:
    """What the last of the words could be, one to a line. A tab sets off any description."""
    for option, folder in pairwise(git_words):
        if option == "-C":
            os.chdir(os.path.expanduser(folder))
    # Bash splits `--ws=name` into three words. The other shells want all of it back.
    before = [word for word in words[:-1] if word != "="]
    last = words[-1].lstrip("=") if words else ""
    name, equals, _ = last.partition("=")
    prefix = name + equals if name.startswith("-") and equals else ""
    completer = ShellComplete(ctx.find_root().command, {"obj": ctx.obj}, "git gsd", "")
    for item in completer.get_completions(before, last):
        if item.type == "plain":
            word = prefix + one_line(item.value)
            about = one_line(item.help or "", 70)
            output.say(f"{word}\t{about}" if about else word)
