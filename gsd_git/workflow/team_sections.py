"""The sections of a pull request that `ship.pr_body_sections` asks for."""

import re
from collections.abc import Iterator

from gsd_git.config.pr_sections import sources_in
from gsd_git.model import Phase, Progress
from gsd_git.planning.files import Files, find, read_text
from gsd_git.planning.markdown.document import Document
from gsd_git.project.context import Context
from gsd_git.wording import as_markdown, printable

_LONGEST = 4000


def team_sections(context: Context, files: Files, phase: Phase, base: str) -> Iterator[str]:
    sections = [each for each in context.config.pr_body_sections if each["enabled"]]
    if not sections:
        return
    paths = _paths(context, files, phase)
    tokens = {
        "phase_number": re.sub(r"^0+(?=\d)", "", phase.id),
        "padded_phase": phase.id,
        "phase_name": context.layout.phase_titles(files, [phase])[0],
        "phase_dir": phase.folder or "",
        "base_branch": base,
    }
    token = re.compile(r"\{(" + "|".join(tokens) + r")\}")
    for section in sections:
        sources = sources_in(section.get("source", ""))
        quoted = (_under(heading, files, paths.get(file, [])) for file, heading in sources)
        template = token.sub(lambda m: as_markdown(tokens[m[1]]), section.get("template", ""))
        body = next(filter(None, quoted), "") or template or section.get("fallback", "")
        if body := printable(body).strip():
            yield f"## {as_markdown(section['heading'])}\n\n{body}"


def _paths(context: Context, files: Files, phase: Phase) -> dict[str, list[str]]:
    """All that a source can read."""
    named = context.layout.documents(files, context.config, phase)
    kinds = ("roadmap", "requirements", "context", "verification")
    done = [plan for plan in phase.plans if plan.progress is Progress.DONE]
    return {kind.upper(): [named[kind]] for kind in kinds} | {
        "STATE": [find(files, context.planning.root, "STATE.md") or ""],
        "PLAN": [plan.source for plan in done],
        "SUMMARY": [plan.summary_path for plan in done],
    }


def _under(heading: str, files: Files, paths: list[str]) -> str:
    bodies = []
    for path in paths if heading else ():
        document = Document(read_text(files, path) or "")
        if section := document.section(rf"{re.escape(heading)}:?"):
            body = "\n".join(document.lines[number] for number in section.body)
            # A plan's section also ends at the next of its tags, and a file may end in a footer.
            body = re.split(r"(?m)^(?:</?[a-z_]+>|---)[ \t]*$", body, maxsplit=1)[0]
            bodies.append(re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", body).strip())
    text = "\n\n".join(dict.fromkeys(filter(None, bodies)))
    return _without_html(text if len(text) < _LONGEST else text[: _LONGEST - 1] + "…")


def _without_html(text: str) -> str:
    """Lists, tables and code stay. Nothing in it can hide the sections that follow."""
    document = Document(text + "\n")
    lines = document.lines
    is_fence_open = len(lines) - 1 not in document.prose
    for number in range(len(lines)) if is_fence_open else document.prose:
        line = re.sub(r"^(\s*)(?=```|~~~)", r"\1\\", lines[number])
        lines[number] = re.sub(r"(?<![`\\])(`[^`]+`)(?!`)|<", lambda m: m[1] or "&lt;", line)
    return document.text().strip()
