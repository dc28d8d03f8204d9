"""Writes the command reference and the man page from the help. `make docs` runs this."""

import inspect
from pathlib import Path
from typing import NamedTuple

import click

from gsd_git.cli import builtin, catalogue
from gsd_git.cli.main import gsd

INTRODUCTION = """\
This page describes every command and option. `git gsd help COMMAND` prints the same text for one
command."""
EXIT_CODES = {
    0: "The command did what you asked.",
    1: "Work is held or waiting, the command was refused, or a check found problems.",
    2: "The command line or an input file was wrong, and nothing was changed.",
    130: "The command was interrupted.",
}
ROFF_ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": ""})


class Help(NamedTuple):
    synopsis: str
    paragraphs: list[str]
    # Each option's spelling, and what it does.
    options: list[tuple[str, str]]
    examples: list[str]


def helps(group):
    """For each of the group's commands, and after it for its subcommands."""
    root = click.Context(gsd, obj=builtin.new_host(print))
    for entry in catalogue.listed(group):
        command = gsd.get_command(root, entry.name)
        yield help_of(command, entry.name, entry.examples)
        for name, subcommand in getattr(command, "commands", {}).items():
            yield help_of(subcommand, f"{entry.name} {name}", [])


def help_of(command, words, examples):
    arguments = [argument(each) for each in command.params if isinstance(each, click.Argument)]
    options = [option(each) for each in command.params if isinstance(each, click.Option)]
    synopsis = " ".join(["git gsd", words, *arguments])
    return Help(synopsis, paragraphs_of(command), options, examples)


def paragraphs_of(command):
    return [" ".join(each.split()) for each in inspect.cleandoc(command.help).split("\n\n")]


def placeholder(parameter):
    if parameter.metavar:
        return parameter.metavar
    if isinstance(parameter.type, click.Choice):
        return "|".join(parameter.type.choices)
    return parameter.name.upper()


def argument(parameter):
    text = placeholder(parameter)
    return text if parameter.required or parameter.metavar else f"[{text}]"


def option(parameter):
    spelling = ", ".join(parameter.opts + parameter.secondary_opts)
    if not parameter.is_flag:
        spelling += f" {placeholder(parameter)}"
    return spelling, parameter.help or ""


def reference():
    lines = ["# Commands", "", "<!-- Generated from the help by `make docs`. -->"]
    lines += ["", INTRODUCTION, "", f"## {catalogue.DAILY_TITLE}", ""]
    lines += ["| Command | What it does |", "|---|---|"]
    lines += [f"| `{name}` | {catalogue.ENTRIES[name].summary} |" for name in catalogue.DAILY]
    lines += ["", "## Exit codes", "", "| Code | Meaning |", "|---|---|"]
    lines += [f"| {code} | {text} |" for code, text in EXIT_CODES.items()]
    for group in catalogue.GROUPS:
        lines += ["", f"## {group.title}"]
        for synopsis, paragraphs, options, examples in helps(group):
            lines += ["", f"### `{synopsis}`", "", "\n\n".join(paragraphs)]
            if options:
                lines += ["", *(f"- `{name}` {text}".rstrip() for name, text in options)]
            if examples:
                lines += ["", "```text", *examples, "```"]
    return "\n".join(lines) + "\n"


def roff(text):
    return r"\&" + text.translate(ROFF_ESCAPES)


def man_page():
    summary, *description = paragraphs_of(gsd)
    lines = ['.TH GIT-GSD 1 "" "gsd-git" "Git Manual"', ".nh", ".ad l"]
    lines += [".SH NAME", rf"git\-gsd \- {summary}"]
    lines += [".SH SYNOPSIS", ".B git gsd", "[COMMAND] [OPTIONS]"]
    lines.append(".SH DESCRIPTION")
    for paragraph in description:
        lines += [".PP", roff(paragraph)]
    lines.append(f".SH {catalogue.DAILY_TITLE.upper()}")
    for name in catalogue.DAILY:
        lines += [".TP", rf"\fB{roff(name)}\fR", roff(catalogue.ENTRIES[name].summary)]
    for group in catalogue.GROUPS:
        lines.append(f".SH {group.title.upper()}")
        for synopsis, paragraphs, options, examples in helps(group):
            lines += [".TP", rf"\fB{roff(synopsis)}\fR", "\n.IP\n".join(map(roff, paragraphs))]
            lines.append(".RS")
            for name, text in options:
                lines += [".TP", roff(name), roff(text)]
            if examples:
                lines += [".PP", ".nf", *map(roff, examples), ".fi"]
            lines.append(".RE")
    lines.append(".SH EXIT STATUS")
    for code, text in EXIT_CODES.items():
        lines += [".TP", str(code), text]
    return "\n".join(lines) + "\n"


PAGES = {"commands.md": reference, "git-gsd.1": man_page}

if __name__ == "__main__":
    for name, render in PAGES.items():
        Path(__file__).with_name(name).write_text(render(), encoding="utf-8")
