"""What a lock file says, what may be taken from a package manager, and its second start."""

import json
import tomllib

import pytest

from gsd_git.landing.dependencies.locked import has_new_registry, unwanted_versions, versions
from gsd_git.landing.dependencies.locks import with_both_sides

BLOCK = '[[package]]\nname = "%s"\nversion = "%s"\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package-lock.json", '{"packages": {"": {}, "x/node_modules/@s/a": {"version": "1.0"}}}'),
        ("pnpm-lock.yaml", "packages:\n  '@s/a@1.0':\nsnapshots:\n  '@s/a@1.0(b@2)': {}\n"),
        ("yarn.lock", '"@s/a@^1", "@s/a@1":\n  version "1.0"\n'),
        (
            "yarn.lock",
            '"@s/a@npm:1":\n  version: 1.0\n"x@workspace:.":\n  version: 0.0.0-use.local',
        ),
        ("uv.lock", BLOCK % ("@s/a", "1.0") + "source = { registry = '' }\n" + BLOCK % ("x", "1")),
        ("Cargo.lock", BLOCK % ("@s/a", "1.0") + "source = ''\n" + BLOCK % ("x", "1")),
        ("poetry.lock", BLOCK % ("@s/a", "1.0")),
    ],
)
def test_versions_are_read(name, text):
    assert versions(name, text) == {"@s/a": {"1.0"}}


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "made", "wrong"),
    [
        ("", "5", "7", "67", "a 6 in place of 5"),
        ("1", "2", "1", "1", "a 1 in place of 2"),
        ("2", "2", "1", "2", "a 2 in place of 1"),
        ("1", "2", "1", "12", None),
        ("1", "", "1", "1", None),
        ("1", "2", "3", "3", None),
        ("", "1", "", "12", None),
    ],
)
def test_a_tool_may_not_overrule_a_side(base, ours, theirs, made, wrong):
    found = unwanted_versions(*({"a": set(each)} for each in (made, base, ours, theirs)))
    assert found.get("a") == wrong


@pytest.mark.parametrize(
    ("line", "is_new"),
    [
        ('source = { registry = "https://r.invalid/t0ken/simple" }', True),
        ('"resolved": "https://r.invalid/t0ken/a/-/a-1.tgz",', True),
        ('"resolved": "https://r.invalid/a/-/a-1.tgz?key=t0ken",', True),
        ('resolution: "a@npm:1::__archiveUrl=https%3A%2F%2Ft0ken.invalid%2Fa.tgz"', True),
        ('url = "https://t0ken.invalid/simple"', True),
        ('source = { registry = "https://r.invalid/simple" }', False),
        ('resolved "https://r.invalid/@s/b/-/b-2.tgz#0a"', False),
        ('"resolved": "https://registry.npmjs.org/b/-/b-2.tgz",', False),
        ('"resolved": "https://r.invalid/b/b-2.tgz",', False),
        ('"resolved": "https://r.invalid/t0ken/b-2.tgz",', True),
        ('"url": "https://sponsors.invalid/b"', False),
        ('{ url = "https://files.invalid/b.whl" },', False),
    ],
)
def test_a_registry_that_no_side_names_is_found(line, is_new):
    known = ['"https://r.invalid/a/-/a-1.tgz"', 'url = "https://r.invalid/simple/"']
    assert has_new_registry(line, known) == is_new


def test_poetry_starts_from_valid_toml_when_a_side_has_no_packages():
    empty, full = "# By Poetry\npackage = []\n", "# By Poetry\n\n" + BLOCK % ("a", "1")
    for sides in ((full, empty, full + BLOCK % ("b", "1")), (empty, full, empty), [empty] * 3):
        assert "package" in tomllib.loads(with_both_sides("poetry.lock", *sides))


def test_cargo_is_told_which_version_a_package_has_moved_to():
    old, new = (
        BLOCK % ("sys", version) + BLOCK % ("tmp", "1.0.0") + 'dependencies = [\n "sys",\n]\n'
        for version in ("0.52.0", "0.60.0")
    )
    sides = (old, new, old + BLOCK % ("other", "1.0.0"))

    assert '"sys 0.60.0"' in with_both_sides("Cargo.lock", *sides)
    assert "0.52" not in with_both_sides("Cargo.lock", *sides, strayed=["sys"])


def test_npm_starts_again_with_each_version_below_what_needs_it():
    def lock(root, **packages):
        entries = {f"node_modules/{name}": entry for name, entry in packages.items()}
        return json.dumps({"packages": {"": {"dependencies": root}, **entries}})

    def entry(version, **needs):
        return {"version": version, "dependencies": needs}

    ours = lock({"a": "^5"}, a=entry("5"), c=entry("2"))
    theirs = lock({"b": "^1"}, a=entry("7", c="^1"), b=entry("1", a="^7"), c=entry("1"))

    start = json.loads(with_both_sides("package-lock.json", lock({}), ours, theirs, ["a"]))

    found = {p.replace("node_modules/", ""): e.get("version") for p, e in start["packages"].items()}
    assert found == {"": None, "a": "5", "b": "1", "c": "2", "b/a": "7", "b/a/c": "1"}
