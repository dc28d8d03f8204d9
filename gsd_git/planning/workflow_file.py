"""Reading a workflow's YAML file. Every error names its line."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import yaml

from gsd_git.errors import InputError
from gsd_git.model import TestRule
from gsd_git.planning.files import decode
from gsd_git.planning.job_file import JOB_FILE
from gsd_git.planning.markdown.frontmatter import MAX_NESTING
from gsd_git.wording import one_line

MAX_BYTES = 128 * 1024
MAX_STEPS = 50

_STEP_KEYS = ("name", "prompt", "output", "writes", "check", "approve", "tests", "web")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_EVERYTHING = r"\./?|(\./)?(\*\*/)?\*\*?|(\./)?\*\*/"
_QUOTE = "Put quotes around a value that has `: ` in it, or that begins with `*`, `{` or `[`."


class WorkflowStep(NamedTuple):
    name: str
    prompt: str
    output: str
    # Globs, from the project's folder.
    writes: tuple[str, ...] = ()
    check: str = ""
    approve: bool = False
    tests: TestRule | None = None
    web: bool = False


class Workflow(NamedTuple):
    name: str
    description: str
    steps: tuple[WorkflowStep, ...]


def read_workflow(name: str, content: bytes, path: str, roles: Container[str] = ()) -> Workflow:
    """`path` is for errors, and `roles` has the names that no step may have. Raises InputError."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 10} KiB")
    return _Reader(path, roles).workflow(name, decode(content, path))


class _Reader:
    def __init__(self, path: str, roles: Container[str]) -> None:
        self._path = path
        self._roles = roles

    def workflow(self, name: str, text: str) -> Workflow:
        top = self._compose(text)
        values = self._mapping(top, "a workflow", ("name", "description", "steps"))
        listed = values.get("steps", top)
        if not isinstance(listed, yaml.SequenceNode) or not listed.value:
            raise self._error(listed, "a workflow needs `steps`, a list of one or more steps")
        if len(listed.value) > MAX_STEPS:
            raise self._error(listed, f"there are more steps than the limit of {MAX_STEPS}")
        steps: list[WorkflowStep] = []
        for node in listed.value:
            steps.append(self._step(node, steps))
        return Workflow(name, one_line(self._text(values, "description"), 400), tuple(steps))

    def _compose(self, text: str) -> yaml.Node:
        try:
            depth = 0
            for event in yaml.parse(text, yaml.BaseLoader):
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                if depth > MAX_NESTING:
                    raise self._error(event, f"it is nested deeper than the limit of {MAX_NESTING}")
            top: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            cause = "this line has a character that is not UTF-8 text"
            raise InputError(f"{self._path}:{line}: {cause}", "Save the file as UTF-8.") from error
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from error
        if top is None:
            raise InputError(f"{self._path}:1: the file is empty")
        return top

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> InputError:
        problem = error.problem or ""
        # A quote or a bracket that is never closed is noticed only further down.
        began = error.context_mark if "block" not in (error.context or "") else None
        mark = began or error.problem_mark
        where = f"{self._path}:{mark.line + 1 if mark else 1}"
        hint = "Indent with spaces, not tabs." if "\\t" in problem else _QUOTE
        return InputError(f"{where}: this is not valid YAML ({one_line(problem, 100)})", hint)

    def _error(self, at: yaml.Node | yaml.Event, cause: str, hint: str | None = None) -> InputError:
        line = at.start_mark.line + 1 if at.start_mark else 1
        return InputError(f"{self._path}:{line}: {cause}", hint)

    def _mapping(self, node: yaml.Node, what: str, keys: Sequence[str]) -> dict[str, yaml.Node]:
        hint = f"The keys of {what} are: {', '.join(keys)}."
        if not isinstance(node, yaml.MappingNode):
            raise self._error(node, f"{what} must be written as `key: value` lines", hint)
        values = {}
        for key, value in node.value:
            name = key.value.lower() if isinstance(key, yaml.ScalarNode) else "of this form"
            if name not in keys:
                raise self._error(key, f"`{one_line(name, 60)}` is not a key of {what}", hint)
            if name in values:
                raise self._error(key, f"`{name}` is given twice")
            values[name] = value
        return values

    def _scalar(self, node: yaml.Node, key: str) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self._error(node, f"`{key}` must be text", _QUOTE)
        is_null = not node.style and node.value.lower() in ("~", "null")
        return "" if is_null else str(node.value).strip()

    def _text(self, values: dict[str, yaml.Node], key: str) -> str:
        return self._scalar(values[key], key) if key in values else ""

    def _boolean(self, values: dict[str, yaml.Node], key: str) -> bool:
        word = self._text(values, key).lower() or "false"
        if word not in _BOOLEANS:
            raise self._error(values[key], f"`{key}` must be true or false")
        return _BOOLEANS[word]

    def _step(self, node: yaml.Node, earlier: Sequence[WorkflowStep]) -> WorkflowStep:
        values = self._mapping(node, "a step", _STEP_KEYS)
        for key in ("name", "prompt"):
            if not self._text(values, key):
                raise self._error(values.get(key, node), f"this step needs a `{key}`")
        name = self._name(values["name"], earlier)
        writes = tuple(self._writes(values["writes"])) if "writes" in values else ()
        return WorkflowStep(
            name=name,
            prompt=re.sub(r"\{\{ *request *\}\}", "{{request}}", self._text(values, "prompt")),
            output=self._output(values, name, earlier),
            writes=writes,
            check=self._check(values),
            approve=self._boolean(values, "approve"),
            tests=self._tests(values, writes),
            web=self._boolean(values, "web"),
        )

    def _name(self, node: yaml.Node, earlier: Sequence[WorkflowStep]) -> str:
        name = self._scalar(node, "name")
        if not re.fullmatch(r"[^\W\d_][\w-]{0,39}", name):
            hint = "Use up to 40 letters, digits, `-` and `_`, and begin with a letter."
            raise self._error(node, f"`{one_line(name, 60)}` cannot be a step's name", hint)
        if name.lower() in self._roles:
            raise self._error(node, f"there is already a role named {name}", "Rename the step.")
        if any(each.name.lower() == name.lower() for each in earlier):
            raise self._error(node, f"an earlier step is also named {name}")
        return name

    def _output(
        self, values: dict[str, yaml.Node], name: str, earlier: Sequence[WorkflowStep]
    ) -> str:
        node = values.get("output", values["name"])
        output = self._text(values, "output") or f"{name.upper()}.md"
        if not re.fullmatch(r"\w([\w .-]{0,98}\w)?", output):
            hint = "It goes in the job's own folder. Other files belong under `writes`."
            raise self._error(node, "`output` must be a plain file name, such as NOTES.md", hint)
        if output.lower() in (each.lower() for each in (JOB_FILE, *(s.output for s in earlier))):
            raise self._error(node, f"{output} is taken", "Give this step an `output` of its own.")
        return output

    def _check(self, values: dict[str, yaml.Node]) -> str:
        command = self._text(values, "check")
        if re.search(r"\{\{ *request *\}\}", command):
            raise self._error(values["check"], "the request is never put into a command")
        return command

    def _tests(self, values: dict[str, yaml.Node], writes: Sequence[str]) -> TestRule | None:
        word = self._text(values, "tests").lower()
        if word and word not in list(TestRule):
            raise self._error(values["tests"], f"`tests` must be {' or '.join(TestRule)}")
        if word and not writes:
            raise self._error(values["tests"], "`tests` is for a step that has `writes`")
        return TestRule(word) if word else None

    def _writes(self, node: yaml.Node) -> Iterator[str]:
        for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if glob := self._scalar(item, "writes").replace("\\", "/"):
                glob = "*" if re.fullmatch(_EVERYTHING, glob) else glob
                glob = glob.removeprefix("./")
                if cause := _glob_problem(glob):
                    raise self._error(item, f"`{one_line(glob, 60)}` {cause}")
                yield glob.rstrip("/")


def _glob_problem(glob: str) -> str | None:
    """Each of these would match less than it seems to, and so drop work."""
    parts = glob.split("/")
    if glob.startswith(("/", "~/")) or ".." in parts:
        return "is outside the project"
    if parts[0].lower() in (".git", ".planning", ".gsd"):
        return f"is in {parts[0]}, where a step writes only its `output`"
    if glob.startswith("!") or "," in glob:
        return "is not one path; make `writes` a list, with no `!` and no `{a,b}`"
    if glob.count("**/") > 3:
        return "has `**/` more than three times"
    return None
