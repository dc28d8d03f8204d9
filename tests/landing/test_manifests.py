"""Merging manifests by key, and what a package manager is given to start from."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_git.landing.dependencies.locks import with_both_sides
from gsd_git.landing.dependencies.manifests import merge_manifest, only_adds_dependencies
from gsd_git.landing.dependencies.syntax import json_pieces, toml_pieces
from gsd_git.landing.dependencies.values import Conflict


def merged(name, base, ours, theirs, by_git=None):
    sides = (side.encode() for side in (base, ours, theirs))
    return merge_manifest(name, *sides, by_git and by_git.encode()).decode()


def package(needs, indent=2):
    values = {"name": "é", "dependencies": needs, "files": ["a", [1], {}]}
    return json.dumps(values, indent=indent, ensure_ascii=False) + "\n"


def cargo(needs):
    lines = "".join(f'{name} = {{ version = "{v}" }}  # for {name}\n' for name, v in needs.items())
    return f'# Top\n[package]\nname = """\n[x]"""\n\n[dependencies]\n{lines}\n# End\n[lints]\n'


def python(needs):
    lines = "".join(f'    "{name}>={version}",\n' for name, version in needs.items())
    return "[project]\ndependencies = [" + (f"\n{lines}" if lines else "") + "]\n"


def python_in_a_line(needs):
    return f"[project]\ndependencies = {[f'{name}=={v}' for name, v in needs.items()]} # ours"


def go(needs):
    lines = "".join(f"\t{name} v{version}.0.0\n" for name, version in needs.items())
    return f"// Top\nmodule m\n\ngo 1.21\n\nrequire (\n\taaa v1.0.0\n{lines})\n"


WRITERS = [
    ("package.json", package),
    ("package.json", lambda needs: "\ufeff" + package(needs, "\t").replace("\n", "\r\n")),
    ("package.json", lambda needs: package(needs, None)),
    ("Cargo.toml", cargo),
    ("Cargo.toml", lambda needs: cargo(needs).replace("\n", "\r\n")),
    ("pyproject.toml", python),
    ("pyproject.toml", python_in_a_line),
    ("go.mod", go),
]
VERSION = st.sampled_from([None, "1", "2"])
# Each dependency's version in the base, and on each side.
HISTORIES = st.dictionaries(
    st.sampled_from(["ant", "bee", "cat", "dog", "eel"]), st.tuples(VERSION, VERSION, VERSION)
)


@given(st.sampled_from(WRITERS), HISTORIES)
def test_the_result_is_what_one_person_making_both_changes_would_have_written(writer, histories):
    name, write = writer
    histories = dict(sorted(histories.items()))
    sides = [write({k: v[side] for k, v in histories.items() if v[side]}) for side in range(3)]
    agreed = {key: each for key, each in histories.items() if len(set(each)) < 3}
    if agreed != histories:
        with pytest.raises(Conflict, match="|".join(histories.keys() - agreed.keys())):
            merged(name, *sides)
        sides = [write({k: v[side] for k, v in agreed.items() if v[side]}) for side in range(3)]
    wanted = {key: theirs if ours == old else ours for key, (old, ours, theirs) in agreed.items()}

    assert merged(name, *sides) == write({key: each for key, each in wanted.items() if each})


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\#,]}: é\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('a_"=', max_size=2), inner),
    max_leaves=6,
)


@settings(max_examples=50)
@given(
    st.dictionaries(st.text("a:", max_size=2), VALUES, max_size=3), st.sampled_from([None, 0, "\t"])
)
def test_json_is_cut_without_loss(values, indent):
    text = json.dumps(values, indent=indent, separators=(" ,", " : "))
    assert str(json_pieces(text)) == text


def test_toml_is_cut_without_loss():
    text = (
        "\n a . 'b c' = 1979-05-27 07:32:00Z\t\n\n# one\n[ x.'cfg(a = \"]\")' ] # two\n"
        "s = '''it's # ''''\nt = \"\"\"a\\\"\"\"\"\nl = [ # three\n  1 , [2,3], # four\n"
        "  # five\n  {a = 1, b.c = ''}\n]\n  \n[[y]]\r\n[[y]]\nn = -inf#six"
    )
    assert tomllib.loads(text) and str(toml_pieces(text)) == text


DEPENDS = "[project]\ndependencies = [%s]\n"
GROUP = "[dependency-groups]\ndev = [%s]\n"
POETRY = "[tool.poetry.dependencies]\n%s\n"
CARGO = "[dependencies]\n%s\n"


@pytest.mark.parametrize(
    ("name", "template", "base", "ours", "theirs", "wanted"),
    [
        ("pyproject.toml", DEPENDS, "", "'A_b >=1'", "'a-b>=1', 'c'", "'A_b >=1', 'c'"),
        (
            *("pyproject.toml", DEPENDS, "'a'", "\n  'a',\n  # why\n  'z', # so\n", "'a', 'b'"),
            "\n  'a',\n  # why\n  'z', # so\n  'b',\n",
        ),
        (
            *("pyproject.toml", DEPENDS, "'z', 'a'", "'z', 'a', 'y'", "'a', 'b', 'z'"),
            "'a', 'b', 'y', 'z'",
        ),
        (
            *("Cargo.toml", CARGO, "a = { version = '1', features = ['x'] }"),
            "a = { version = '1', features = ['x', 'y'] }",
            "a = { version = '2', features = ['w', 'x'] }",
            "a = { version = '2', features = ['w', 'x', 'y'] }",
        ),
        (
            *("Cargo.toml", CARGO, "a = '1'", "a = '1'\n\n# Tests\n[dev-dependencies]\nt = '1'"),
            "a = '1'\nb = '1'\n\n[dev-dependencies]\nu = '1'",
            "a = '1'\nb = '1'\n\n# Tests\n[dev-dependencies]\nt = '1'\nu = '1'",
        ),
        (
            *("package.json", "{%s}", '"dependencies": {"a": "1"}', ""),
            *('"dependencies": {"a": "1", "b": "1"}', '"dependencies": {"b": "1"}'),
        ),
        (
            *("go.mod", "module m\n\n%s\n", "require a v1", "require (\n\ta v1\n\tb v1\n)"),
            *("require a v2", "require (\n\tb v1\n)\n\nrequire a v2"),
        ),
        (
            *("go.mod", "require (\n\t%s\n)\n", "a v1.2.0 // indirect", "a v1.10.0 // indirect"),
            *("a v1.9.0 // indirect", "a v1.10.0 // indirect"),
        ),
        ("go.mod", "go %s\n", "1.9", "1.23.0", "1.22", "1.23.0"),
        *(
            ("Cargo.toml", CARGO, base, ours, theirs, "a = { version = '2', features = ['x'] }")
            for base, ours, theirs in (
                ("", "a = '2'", "a = { version = '2', features = ['x'] }"),
                ("a = '1'", "a = { version = '1', features = ['x'] }", "a = '2'"),
            )
        ),
        (
            *("package.json", '{"exports": {".": 1%s}}', "", ', "./z": 1', ', "./a": 1'),
            ', "./z": 1, "./a": 1',
        ),
        (
            *("package.json", "{%s}", '"a":{"m":1}', '"a":{"m":1,"z":1}'),
            '\n "a": {\n  "b": 1,\n  "m": 1\n }\n',
            '\n "a": {\n  "b": 1,\n  "m": 1,\n  "z": 1\n }\n',
        ),
        (
            *("package.json", '{\n "a": {%s}\n}', '"m": 1', '"m": 1, "z": 1'),
            *('\n  "b": 1,\n  "m": 1\n ', '\n  "b": 1,\n  "m": 1,\n  "z": 1\n '),
        ),
    ],
)
def test_what_merges(name, template, base, ours, theirs, wanted):
    assert merged(name, template % base, template % ours, template % theirs) == template % wanted


@pytest.mark.parametrize(
    ("name", "base", "ours", "theirs", "cause"),
    [
        ("pyproject.toml", "", DEPENDS % "'A_b==1'", DEPENDS % "'a.B==2'", "a-b is ==1 .* ==2"),
        ("pyproject.toml", "", DEPENDS % "'a==1'", GROUP % "'a==2'", "a is ==1"),
        ("pyproject.toml", "", POETRY % "A = '1'", POETRY % "a = {version = '2'}", "a is 1 .* 2"),
        ("pyproject.toml", DEPENDS % "'a'", "", GROUP % "'a'", "a is changed .* removed"),
        ("Cargo.toml", "", CARGO % "a.version = '1'", CARGO % "a.git = 'x'", "a is 1 .* x"),
        ("Cargo.toml", "args = []", "args = ['a']", "args = ['b']", "both change args"),
        ("package.json", "{}", '{"a": {"b": 1}}', '{"a": {"b": null}}', "both change a.b"),
        (
            *("package.json", "{}", '{"dependencies": {"a": "1"}}'),
            *('{"devDependencies": {"a": "1"}}', "a is in dependencies on one side"),
        ),
        ("package.json", "{}", "{", '{"a": 1}', "^$"),
        ("go.mod", "go 1.21", "go 1.20", "go 1.22", "both change go"),
        *(
            ("Cargo.toml", "", CARGO % "a = '1'", CARGO % f"a = {{version = '1', {key}}}", "differ")
            for key in ("optional = true", "default-features = false")
        ),
        ("Cargo.toml", CARGO % "a = '1'", CARGO % "a = '1' # keep", CARGO % "", "# keep"),
        ("go.mod", "require a v1", "require a v1 // keep", "", "keep"),
        ("Cargo.toml", "[lib]", "[lib] # one\na = 1", "[lib] # two\nb = 1", "# two"),
        (
            "pyproject.toml",
            *(DEPENDS % a for a in ("'a>1'", "'a[x]>1'", "'a>2'")),
            "dependencies.a",
        ),
        (
            *("package.json", '{"exports": {}}', '{"exports": {"default": "d"}}'),
            *('{"exports": {"require": "r"}}', "the order matters"),
        ),
    ],
)
def test_what_conflicts(name, base, ours, theirs, cause):
    with pytest.raises(Conflict, match=cause):
        merged(name, base, ours, theirs)


def test_a_clean_merge_of_lines_is_kept_unless_it_names_a_thing_twice():
    lists = [f"args = {each}" for each in ([0], [1, 0], [0, 2], [1, 0, 2])]
    assert merged("Cargo.toml", *lists) == lists[-1]
    lists = [DEPENDS % each for each in ("'m'", "'a', 'm'", "'m', 'A'", "'a', 'm', 'A'")]
    assert merged("pyproject.toml", *lists) == DEPENDS % "'m', 'a'"


@pytest.mark.parametrize(("name", "write"), WRITERS[::3] + WRITERS[-1:])
def test_adding_a_dependency_is_told_from_other_changes(name, write):
    old, new = write({"ant": "1"}), write({"ant": "1", "bee": "1"})
    assert only_adds_dependencies(name, old, new)
    assert not only_adds_dependencies(name, new, old)
    renamed = new.replace("name", "nom").replace("module m", "module n").replace("ant", "any")
    assert not only_adds_dependencies(name, old, renamed)


NODE = '{"dependencies": {"run": "1"}, "devDependencies": {%s}}'
SOURCES = DEPENDS % "'run'" + "[tool.uv.sources]\n%s"
REQUIRE = "require run v1.9.0\n%s"


@pytest.mark.parametrize(
    ("name", "template", "added", "is_ordinary"),
    [
        ("package.json", NODE, '"run": "file:x"', False),
        ("package.json", NODE, '"run": "0.1"', False),
        ("package.json", NODE, '"run": "1"', True),
        ("package.json", NODE, '"in-lock": "npm:other@1"', False),
        ("package.json", NODE, '"in-lock": "^2 || ~3.1"', True),
        ("package.json", NODE, '"new": "file:x"', True),
        ("pyproject.toml", SOURCES, "Run = { path = 'x' }", False),
        ("pyproject.toml", SOURCES, "run = { workspace = true }", False),
        ("pyproject.toml", SOURCES, "In_Lock = { index = 'x' }", False),
        ("pyproject.toml", SOURCES, "new = { path = 'x' }", True),
        ("pyproject.toml", DEPENDS, "'in_lock @ file:///x'", False),
        ("pyproject.toml", DEPENDS, "'in_lock[x]>=1'", True),
        ("Cargo.toml", CARGO, "in-lock = { path = 'x' }", False),
        ("Cargo.toml", CARGO, "in-lock.workspace = true", True),
        ("go.mod", REQUIRE, "require run v1.0.0", False),
        ("go.mod", REQUIRE, "require run v1.10.0\nrequire in-lock v1", True),
        ("go.mod", REQUIRE, "require in-lock v1\nreplace in-lock => ./x", False),
    ],
)
def test_replacing_a_package_is_not_adding_one(name, template, added, is_ordinary):
    old, new = template % "", template % added
    assert only_adds_dependencies(name, old, new, ["run", "in-lock"]) == is_ordinary


LOCKS = {
    "pnpm-lock.yaml": "  {0}:\n    version: {1}\n",
    "yarn.lock": '{0}@*:\n  version "{1}"\n',
    "uv.lock": '[[package]]\nname = "{0}"\nversion = "{1}"\n[package.metadata]\n',
    "poetry.lock": '[[package]]\nname = "{0}"\nversion = "{1}"\n',
    "Cargo.lock": '[[package]]\nname = "{0}"\nversion = "{1}"\n',
}


@pytest.mark.parametrize("name", LOCKS)
def test_a_tool_starts_from_the_versions_of_both_sides(name):
    def lock(**versions):
        return "top:\n" + "".join("\n" + LOCKS[name].format(*pair) for pair in versions.items())

    base = lock(lowered="1.5", dropped="1.0")
    ours = lock(lowered="1.5", both="1.9", a="1.0")
    theirs = lock(lowered="1.4", dropped="1.0", both="1.10", b="1.0")

    wanted = lock(lowered="1.4", both="1.10", a="1.0", dropped="1.0", b="1.0")
    assert with_both_sides(name, base, ours, theirs) == wanted.replace("\n\n", "\n")
