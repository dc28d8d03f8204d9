"""JOB.md, which says what a run of a workflow was asked for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gsd_git.planning.files import Files, find, read_text
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import new_frontmatter, stamped

JOB_FILE = "JOB.md"


class JobFile(NamedTuple):
    # One for each step, so that a step which the workflow gains later does not reopen the job.
    outputs: Sequence[str]
    # Empty until a step lands code without the project's gates. Then, the commits before that step.
    base: Mapping[str, str]


def jobs_folder(planning: PlanningRoot) -> str:
    return f"{planning.root}/jobs"


def job_text(workflow: str, request: str, outputs: Sequence[str]) -> str:
    front = new_frontmatter({"workflow": workflow, "outputs": list(outputs)})
    indented = "".join(f"    {line}".rstrip() + "\n" for line in request.splitlines())
    return f"{front}\n# Request\n\n{indented}"


def with_base(text: str, base: Mapping[str, str]) -> str:
    """One that it has already stays."""
    if Frontmatter(Document(text), JOB_FILE).texts("base"):
        return text
    return stamped(text, {"base": [f"{commit} {path}".strip() for path, commit in base.items()]})


def read_job(files: Files, folder: str) -> JobFile | None:
    path = find(files, folder, JOB_FILE)
    if not path:
        return None
    front = Frontmatter(Document(read_text(files, path) or ""), path)
    if not (outputs := front.texts("outputs")):
        raise front.error("outputs", "must list the files that the job's steps write")
    pairs = (line.partition(" ") for line in front.texts("base"))
    return JobFile(outputs, {path: commit for commit, _, path in pairs})
