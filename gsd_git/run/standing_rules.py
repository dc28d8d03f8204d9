"""What every role is told about the project, whatever its own prompt says."""

from collections.abc import Sequence

from gsd_git.agents import access
from gsd_git.agents.mcp.selection import rejected
from gsd_git.agents.runtime import Launch
from gsd_git.model import Unit
from gsd_git.planning.files import Files, find
from gsd_git.project.children import descendants
from gsd_git.project.context import Context
from gsd_git.project.mcp.servers import ServerFile, safe_name
from gsd_git.wording import listing, one_line

_PRECEDENCE = (
    "The person's decisions in any CONTEXT file, and what they have reported in a UAT file, are "
    "their own latest word. Where a requirement, a success criterion or the research differs from "
    "that, follow the person, and say so in your output. Nobody has to reword the older text."
)


def standing_rules(
    context: Context, files: Files, unit: Unit, commands: Sequence[str] | None, port: int
) -> str:
    """`commands` is None if a person is to start the agent, with whatever tools they choose."""
    rules = [_instruction_files(context, files), _language(context.config.response_language)]
    rules.append(_children(context, unit))
    if unit.phase or unit.role.startswith("milestone-"):
        rules.append(_PRECEDENCE)
    if commands is not None:
        rules += [_servers(context), _commands(context, unit, commands, port)]
    lines = "".join(f"- {rule}\n" for rule in rules if rule)
    return f"\n## In this project\n\n{lines}" if lines else ""


def _instruction_files(context: Context, files: Files) -> str:
    folders = dict.fromkeys(("", context.planning.project_dir))
    found = (find(files, folder, name) for folder in folders for name in ("AGENTS.md", "CLAUDE.md"))
    names = " and ".join(f"`{path}`" for path in found if path)
    return names and (
        f"Read {names}, and follow the project's conventions there. On what you may write, commit "
        "or run, this prompt has the last word."
    )


def _children(context: Context, unit: Unit) -> str:
    paths = [
        child.path_from_top
        for child in descendants(context, " ".join(unit.files))
        if not child.is_submodule or child.share_of(unit).files
    ]
    names = listing((f"`{one_line(path)}/`" for path in paths), 50)
    rule = names and (
        f"These folders are git repositories of their own: {names}. Search each by name, since "
        "tools may pass over them, and `cd` into it to run git. Name files from the top, as usual."
    )
    if rule and unit.writes:
        rule += (
            " Commit a change in the repository that has the file, and stay on the branch that it "
            "is on. Do not add the folder itself to a commit: all of your work lands together."
        )
    return rule


def _language(language: str | None) -> str:
    if not language:
        return ""
    return (
        f"Write your prose, and talk to the person, in {language}. Code reads what you write, so "
        "keep these in English, exactly as this prompt spells them: file names, frontmatter keys, "
        "status and verdict words, ids, tags, and the headings, labels and column names that it "
        "gives. Source code and commit messages follow the project's own habits."
    )


def _servers(context: Context) -> str:
    servers = ServerFile(context.mcp_file).servers
    folders = (context.repo.path, context.repo.path / context.planning.project_dir)
    off = {safe_name(name) for name in rejected(folders)} if servers else ()
    ready = (server.name for server in servers if not server.unset and server.name not in off)
    names = listing((f"`{one_line(name)}`" for name in ready), 30)
    return names and (
        f"The project has these MCP servers: {names}. Where one can answer a question, ask it "
        "rather than rely on memory. If it fails, say so, and never make up its answer."
    )


def _commands(context: Context, unit: Unit, commands: Sequence[str], port: int) -> str:
    if context.config.full_access:
        return "You may run any command that the work needs."
    folder = context.repo.path
    launch = Launch(unit.role, folder, folder, None, commands, unit.tools, port=port)
    sentences = [f"You may run these with any arguments: {_quoted(access.open_commands(launch))}."]
    if file_commands := access.file_commands(launch):
        sentences += [
            f"You may run these on paths within your folder: {_quoted(file_commands)}.",
            "You may run the project's setup and check commands and the plans' verify commands "
            "exactly as they are written, and `git gsd check`, which runs them all. You may join "
            "allowed commands with `&&` and `|`, and redirect their output, as with `2>&1`. Add a "
            "dependency with the package manager, not by editing its files.",
        ]
    if access.own_addresses(launch):
        sentences.append(
            f"Your port is {port}. You may start a server on it, with your shell tool's own way "
            f"to run a command in the background, after `export PORT={port} &&` if it needs that. "
            f"Call it with `curl http://localhost:{port}/`."
        )
    sentences.append(
        "`git push` is refused, and so is whatever the person's own settings forbid. "
        "You may try another command that the work needs. If it is refused, do not look for a way "
        "round: use your own tools for files, and say in your output what you could not run."
    )
    return " ".join(sentences)


def _quoted(commands: Sequence[str]) -> str:
    return listing((f"`{one_line(command)}`" for command in commands), 80)
