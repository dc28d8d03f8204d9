"""Four mappers describe the code that is there, in seven documents."""

from gsd_git.agents.role import Output, Role, Scope

_SIDES = {
    "STACK": "languages, dependencies, and how to build and run it. "
    "Put the outside services that it talks to in INTEGRATIONS.md, beside your file.",
    "ARCHITECTURE": "layers, entry points and data flow. "
    "Put the folder layout in STRUCTURE.md, beside your file.",
    "CONVENTIONS": "naming, error handling and style. "
    "Put how tests are written and run in TESTING.md, beside your file.",
    "CONCERNS": "debt, fragile places, known bugs and missing tests, the costliest first.",
}
_SECOND_DOCUMENTS = {"STACK": "INTEGRATIONS", "ARCHITECTURE": "STRUCTURE", "CONVENTIONS": "TESTING"}


class CodebaseMapper(Role):
    def found(self, output: Output) -> list[str]:
        lines = super().found(output)
        if name := _SECOND_DOCUMENTS.get(output.unit.values["focus"]):
            path = f"{output.path_of('codebase')}/{name}.md"
            is_there = output.files.read(path) is not None
            lines.append(f"see also {path}" if is_there else f"it did not write {path}")
        return lines


CODEBASE_MAPPER = CodebaseMapper(
    "codebase-mapper",
    "{codebase}/{focus}.md",
    ("{project}",),
    documents=tuple(f"{{codebase}}/{name}.md" for name in _SECOND_DOCUMENTS.values()),
    sides=_SIDES,
    scope=Scope.PROJECT,
)
