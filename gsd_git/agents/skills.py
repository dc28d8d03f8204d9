"""`agent_skills`: a project's own instructions for a role."""

from pathlib import Path

from gsd_git.agents.role_settings import spellings
from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.planning.files import DiskFiles, read_text


def skills_block(project: Path, config: Config, role: str) -> tuple[str, list[str]]:
    """The text for the prompt, and what could not be read."""
    top = project.resolve()
    texts = []
    problems = []
    entries = (entry for key in spellings(role) for entry in config.agent_skills.get(key, ()))
    for folder, entry in {(top / entry).resolve(): entry for entry in entries}.items():
        if not folder.is_relative_to(top) or not folder.is_dir():
            cause = "is no folder" if folder.is_relative_to(top) else "is outside the project"
            problems.append(f"agent_skills for {role}: {entry} {cause}")
            continue
        for file in sorted(file for file in folder.iterdir() if file.suffix.lower() == ".md"):
            try:
                if not file.resolve().is_relative_to(top):
                    raise InputError(f"{file.relative_to(top)} links outside the project")
                text = read_text(DiskFiles(top), str(file.relative_to(top))) or ""
                texts.append(text.removeprefix("\ufeff").replace("\r\n", "\n").strip())
            except InputError as error:
                problems.append(f"agent_skills for {role}: {error.message}")
    body = "\n\n".join(text for text in texts if text)
    block = f"\n<agent_skills>\n{body}\n</agent_skills>\n" if body else ""
    return block, problems
