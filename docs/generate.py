"""Writes the command reference and the man page from the help. `make docs` runs this."""

import inspect
from pathlib import Path

import click

from gsd_git.cli import builtin, catalogue
from gsd_git.cli.main import gsd

EXIT_CODES = {
    0: "Done.",
    1: "Work is held or waiting, the command was refused, or a check found problems.",
    2: "Bad usage or input. Nothing changed.",
    130: "Interrupted.",
}


def commands(names):
    """Each command's words, its synopsis, its help, its options and its examples."""
    root = click.Context(gsd, obj=builtin.new_host(print))
    for name in names:
        command = gsd.get_command(root, name)
        inner = getattr(command, "commands", {})
        for words, each in {name: command, **{f"{name} {k}": v for k, v in inner.items()}}.items():
            arguments = [p for p in each.params if isinstance(p, click.Argument)]
            synopsis = " ".join(["git gsd", words, *map(argument, arguments)])
            options = [option(p) for p in each.params if p not in arguments]
            examples = [f"git gsd {name} {e}" for e in catalogue.EXAMPLES.get(words, ())]
            yield synopsis, " ".join(inspect.cleandoc(each.help).split()), options, examples


def value(parameter):
    choices = getattr(parameter.type, "choices", None)
    return parameter.metavar or ("|".join(choices) if choices else parameter.name.upper())


def argument(parameter):
    return value(parameter) if parameter.required or parameter.metavar else f"[{value(parameter)}]"


def option(parameter):
    names = ", ".join(parameter.opts + parameter.secondary_opts)
    return names if parameter.is_flag else f"{names} {value(parameter)}", parameter.help or ""


def reference():
    lines = ["# Commands", "", "<!-- Generated from the help by `make docs`. -->"]
    for title, names in catalogue.GROUPS.items():
        lines += ["", f"## {title}"]
        for synopsis, about, options, examples in commands(names):
            lines += ["", f"### `{synopsis}`", "", about]
            lines += ["", *(f"- `{name}` {text}".rstrip() for name, text in options)] * bool(
                options
            )
            lines += ["", "```text", *examples, "```"] * bool(examples)
    return "\n".join(lines) + "\n"


def roff(text):
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace(
        "`", ""
    )


def man_page():
    summary, *rest = inspect.cleandoc(gsd.help).split("\n\n")
    lines = ['.TH GIT-GSD 1 "" "gsd-git" "Git Manual"', ".nh", ".ad l", ".SH NAME"]
    lines += [
        rf"git\-gsd \- {summary}",
        ".SH SYNOPSIS",
        ".B git gsd",
        "[COMMAND] [OPTIONS]",
        ".SH DESCRIPTION",
    ]
    lines += [line for part in rest for line in (".PP", roff(" ".join(part.split())))]
    for title, names in catalogue.GROUPS.items():
        lines.append(f".SH {title.upper()}")
        for synopsis, about, options, examples in commands(names):
            lines += [".TP", rf"\fB{roff(synopsis)}\fR", roff(about), ".RS"]
            lines += [line for name, text in options for line in (".TP", roff(name), roff(text))]
            lines += [".PP", ".nf", *map(roff, examples), ".fi"] * bool(examples) + [".RE"]
    lines.append(".SH EXIT STATUS")
    lines += [line for code, text in EXIT_CODES.items() for line in (".TP", str(code), text)]
    return "\n".join(lines) + "\n"


PAGES = {"commands.md": reference, "git-gsd.1": man_page}

if __name__ == "__main__":
    for name, render in PAGES.items():
        Path(__file__).with_name(name).write_text(render(), encoding="utf-8")
