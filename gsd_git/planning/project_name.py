"""What PROJECT.md calls the project."""

from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.planning.files import Files, find, read_text
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.wording import from_markdown, one_line

_LABEL = r"project(?:\.md| (?:name|brief|charter|context|definition|overview|vision))?"
# A title may have the label before or after the name, or be nothing else.
_LABELLED = regex(rf"(?i)^\[?{_LABEL}\]?(?:$| ?[:：] ?| [—–-] )|(?: [—–-]|:) {_LABEL}$")
_FIELD = regex(r"(?i)[-* ]{0,4}(?:project|project name|name)\**:\** *(\S.*)")


def project_name(files: Files, planning: PlanningRoot) -> str | None:
    """Its title, or else a `Name:` line near the top. None if it has neither."""
    path = find(files, planning.home, "PROJECT.md")
    try:
        document = Document(read_text(files, path) or "")
        start = Frontmatter(document, path or "").span.stop
    except InputError:
        return None
    titles = [each.text for each in document.headings if each.level == 1 and each.line >= start]
    fields = (match[1] for _, match in document.matches(_FIELD, range(start + 10)))
    names = (_LABELLED.sub("", one_line(each).strip("*\"'# ")) for each in (*titles[:1], *fields))
    return next((one_line(from_markdown(name), 100) for name in names if name), None)
