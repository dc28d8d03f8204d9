"""The roles that recommend packages. Models make names up, so code confirms each one."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from gsd_git.agents.role import Output, Role
from gsd_git.patterns import regex
from gsd_git.planning.markdown.document import Document
from gsd_git.wording import as_markdown, one_line

if TYPE_CHECKING:
    from gsd_git.project.registries import Package

_RESULTS = "Registry Check"
_LEAD = "`git gsd` asked whether these names exist. It cannot tell if each is the package meant."
_SPELLINGS = {"pip": "pypi", "crates.io": "crates", "cargo": "crates", "golang": "go"}
# A name, without any version, extras or remark that follows it.
_NAME = regex(r"(@?[^\s@<>=~!\[(]+)(?:[@<>=~!\[]| +[(<>=~^]| +v?\d|$)")
_NO_PACKAGE = regex(r"(?i)[-—–(_ ]*(?:(?:none|n/a|nothing)(?:[.!;:)_]*$|[.;:]? )|[.)]*$)")


class Researcher(Role):
    def doubts(self, output: Output) -> Iterator[str]:
        from gsd_git.project.registries import MISSING

        for package, answer in _answers(output).items():
            if answer == MISSING:
                yield (
                    f"The project's {package.registry} registry has no package `{package.name}`. "
                    "Find the one that you meant in its own documentation, or take it out."
                )

    def on_landing(self, output: Output, now: datetime) -> dict[str, str]:
        document = Document(output.text)
        # Only code writes this section, so an agent's own version of it goes.
        own = [h for h in document.headings if h.text.lower() == _RESULTS.lower() and h.level > 1]
        lines = [
            f"- {as_markdown(package.registry)} `{package.name}`: {answer}"
            for package, answer in _answers(output).items()
        ]
        if not own and not lines:
            return {}
        # The file keeps its last line's ending.
        last = len(document.lines) - (not document.lines[-1])
        document.delete({n for each in own for n in range(each.line, min(each.end, last))})
        if lines:
            count = len(document.lines)
            document.delete(range(document.end_of_text(range(count)), count - 1))
            document.append([f"## {_RESULTS}", "", _LEAD, "", *lines])
        return {output.unit.output: document.text()}


def _answers(output: Output) -> dict["Package", str]:
    from gsd_git.project.registries import Package, confirm

    packages = [Package(*pair) for pair in packages_in(output.text)]
    return confirm(output.folder, packages) if output.folder else {}


def packages_in(text: str) -> Iterator[tuple[str, str]]:
    """The registry and the name in each row of the tables that have those two columns."""
    document = Document(text)
    for table in document.tables:
        columns = document.columns(table)
        for line in table.rows if {"registry", "package"} <= set(columns) else ():
            cells = dict(zip(columns, document.cells(line), strict=False))
            registry = _plain(cells.get("registry", "")).lower()
            for name in map(str.strip, _plain(cells.get("package", "")).split(", ")):
                if not _NO_PACKAGE.match(name):
                    match = _NAME.match(name)
                    yield _SPELLINGS.get(registry, registry), match[1] if match else name


def _plain(cell: str) -> str:
    """Without code marks, emphasis or a link's address."""
    return re.sub(r"[`*\\]|(?<!\S)\[|\]\([^()]*\)", "", one_line(cell, 300))
