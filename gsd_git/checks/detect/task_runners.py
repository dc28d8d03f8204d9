"""The targets of a Makefile, and the recipes of a justfile."""

from collections import defaultdict

from gsd_git.checks.detect.folder import Folder, Found
from gsd_git.checks.detect.scripts import NEEDS_A_PERSON, gate_scripts
from gsd_git.checks.gate import Gate
from gsd_git.patterns import regex

NAME = "tasks"
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_VARIABLE = regex(r"(?:export +)?([\w.-]++)[ \t]*+[:?+!]{0,3}=(.*)")
_RULE = regex(r"([^\t#:=][^#:=]*+)::?([^#]*)")
_QUOTED = regex(r""""[^"]*+"|'[^']*+'""")
_RECIPE = regex(r"@?([\w-]++)([^:]*+):(?!=)([^#]*)")


def files(folder: Folder) -> list[str]:
    makefiles = [name for name in _MAKEFILES if name in folder.names]
    justfiles = sorted(name for name in folder.names if name.lower() in ("justfile", ".justfile"))
    return makefiles[:1] + justfiles[:1]


def find(folder: Folder) -> list[Found]:
    gates: dict[str, Gate] = {}
    for file in files(folder):
        program, read = ("make", _targets) if file in _MAKEFILES else ("just", _recipes)
        lines = folder.text(file).replace("\\\n", " ").split("\n")
        for name, script in gate_scripts(read(lines)).items():
            gates.setdefault(name, folder.gate(name, f"{program} {script}", folder.paths(file)))
    return [Found(NAME, (), list(gates.values()))] if gates else []


def _targets(lines: list[str]) -> dict[str, str]:
    found: defaultdict[str, list[str]] = defaultdict(list)
    recipe: list[str] = []
    for number, line in enumerate(lines):
        if line.startswith("\t"):
            recipe.append(line)
        elif variable := _VARIABLE.match(line):
            found[f"${variable[1]}"].append(variable[2])
        # With `=` before any `;`, the line only sets a variable for its targets.
        elif (rule := _RULE.match(line)) and "=" not in rule[2].partition(";")[0]:
            # A rule's targets share its recipe, so it is kept once, as if in a variable.
            recipe = found[f"$rule.{number}"] = [f"make {rule[2]}"]
            for target in rule[1].split():
                found[target].append(f"$(rule.{number})")
    return {name: "\n".join(text) for name, text in found.items()}


def _recipes(lines: list[str]) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    recipe: list[str] = []
    asks = False
    for line in lines:
        if line.startswith((" ", "\t")):
            recipe.append(line)
        elif line.startswith("["):
            asks = asks or "confirm" in line
        elif variable := _VARIABLE.match(line):
            found[f"${variable[1]}"] = [variable[2]]
        elif header := _RECIPE.match(_QUOTED.sub("text", line)):
            required = [each for each in header[2].split() if "=" not in each and each[0] != "*"]
            needs = NEEDS_A_PERSON if asks or required else f"just {header[3]}"
            recipe = found[header[1]] = [needs]
            asks = False
    return {name: "\n".join(text) for name, text in found.items()}
