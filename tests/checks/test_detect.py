import json
import subprocess
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.checks.check import find_check
from gsd_git.config import Config
from gsd_git.planning.files import DiskFiles, EditedFiles

TESTED = '\ufeff{"scripts": {"test": "vitest"}}'
IGNORED = {".gitignore": "node_modules/"}
VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install -q"
PYTEST = "-m pytest --continue-on-collection-errors"
PROJECT = "[project]\nname = 'till'\n"


class NoFiles:
    def names(self, folder):
        return {}

    def read(self, path):
        return None


def check_of(files, folder="", **settings):
    tree = EditedFiles(NoFiles(), {name: text.encode() for name, text in files.items()})
    return find_check(tree, folder, Config(**settings))


def package(scripts=(), **more):
    return json.dumps({"scripts": dict(scripts), **more})


def covered(check):
    return [gate.command for gate in check.covered]


@pytest.mark.parametrize(
    "files, commands",
    [
        ({}, []),
        ({"package.json": TESTED}, ["npm test"]),
        ({"package.json": "{broken"}, ["npm test"]),
        ({"package.json": package({"test": 'echo "Error: no test specified" && exit 1'})}, []),
        ({"package.json": package({"test": "jest || echo no tests"})}, ["npm test"]),
        ({"package.json": TESTED, "bun.lock": "", "a.test.ts": ""}, ["bun run test"]),
        ({"package.json": "{}", "bun.lockb": "", "src/a.spec.ts": ""}, ["bun test"]),
        (
            {"package.json": package(dict.fromkeys(["test", "check-types", "lint", "build"], "x"))},
            ["npm run build", "npm run lint", "npm run check-types", "npm test"],
        ),
        ({"package.json": package({"check": "svelte-check"})}, ["npm run check"]),
        ({"package.json": TESTED, "scripts/test_a.py": ""}, ["npm test"]),
        ({"pkg/tests/test_a.py": ""}, [f"python3 {PYTEST}"]),
        ({"pytest.ini": "[pytest]\naddopts = -x"}, [f"python3 {PYTEST} --maxfail=0"]),
        (
            {"manage.py": "", "requirements.txt": "Django", "shop/tests.py": ""},
            [".venv/bin/python manage.py test --noinput"],
        ),
        (
            {"src/manage.py": "django", "requirements.txt": "", "src/shop/tests.py": ""},
            [".venv/bin/python ./src/manage.py test --noinput ./src"],
        ),
        (
            {"manage.py": "", "requirements.txt": "pytest-django", "shop/test_a.py": ""},
            [f".venv/bin/python {PYTEST}"],
        ),
        ({"mypy.ini": "[mypy]\r\nfiles = a", "src/a.py": ""}, [".venv/bin/python -m mypy"]),
        ({"setup.cfg": "[mypy]\n[x]\nfiles = a", "src/a.py": ""}, [".venv/bin/python -m mypy src"]),
        (
            {"pyproject.toml": "[tool.mypy]", "till/__init__.py": "", "tests/__init__.py": ""},
            [".venv/bin/python -m mypy till"],
        ),
        (
            {"Cargo.toml": "", "go.mod": ""},
            ["go vet ./...", "cargo test --no-fail-fast", "go test ./..."],
        ),
        (
            {"Cargo.toml": "[workspace]", "Cargo.lock": "", "clippy.toml": "", "a/Cargo.toml": ""},
            ["cargo clippy --workspace --locked", "cargo test --workspace --locked --no-fail-fast"],
        ),
        (
            {"go.work": "go 1.22\nuse (\n\t./x/y/z // it\n)", "x/y/z/go.mod": ""},
            ["cd ./x/y/z && go vet ./...", "cd ./x/y/z && go test ./..."],
        ),
        ({"Till.slnx": ""}, ["dotnet test"]),
        ({"A b.sln": "", "a.csproj": ""}, ["dotnet test './A b.sln'"]),
        ({"build.gradle.kts": ""}, ["gradle test --continue"]),
        ({"gradlew": "", "app/build.gradle": ""}, ["./gradlew test --continue"]),
        ({"Makefile": "\ufefftest: build\r\n", "Cargo.toml": ""}, ["make test"]),
        ({"Makefile": "lint \\\n test:: a\n\tx"}, ["make lint", "make test"]),
        ({"Makefile": "test := 1\ntests:\n.PHONY: test\nlint: A = 1\n# build:"}, []),
        ({"Justfile": "@test *args='a:b': lint\n  x\nlint:\n  y"}, ["just lint", "just test"]),
        ({"justfile": "test name:\n  x\nlint := 'a'\n[confirm]\nbuild:\n  y"}, []),
        (
            {"api/pom.xml": "", "apps/web/package.json": TESTED, "examples/go.mod": ""},
            ["cd ./api && mvn --batch-mode --fail-at-end test", "cd ./apps/web && npm test"],
        ),
        (
            {"Package.swift": "", "web/package.json": TESTED, "e2e/package.json": TESTED},
            ["swift test", "cd ./web && npm test"],
        ),
    ],
)
def test_gates_are_told_from_the_projects_files(files, commands):
    assert check_of(files).commands == commands


@pytest.mark.parametrize(
    "files, setup",
    [
        ({"package.json": TESTED}, None),
        ({"package.json": TESTED, "package-lock.json": ""}, "npm ci"),
        ({"package.json": TESTED, "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile"),
        ({"package.json": TESTED, "yarn.lock": ""}, "yarn install --frozen-lockfile"),
        ({"package.json": TESTED, "yarn.lock": "#\n__metadata:"}, "yarn install --immutable"),
        (
            {"package.json": package(packageManager="pnpm@9", dependencies={"a": "1"}), **IGNORED},
            "pnpm install --no-lockfile",
        ),
        (
            {"uv.lock": "", "pyproject.toml": "[dependency-groups]\nci = ['pytest']\ndocs = ['a']"},
            "uv sync --locked --group ci",
        ),
        (
            {"uv.lock": "", "test_a.py": ""},
            "uv sync --locked && uv pip install -q --python ./.venv pytest",
        ),
        (
            {"pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']\ngpu = ['a']"},
            f"{VENV} -e '.[test]' pytest",
        ),
        (
            {
                "pyproject.toml": "[dependency-groups]\ndev = [{include-group = 'a'}]\n"
                "a = ['six>1', {include-group = 'dev'}]"
            },
            f"{VENV} 'six>1' pytest",
        ),
        (
            {f"requirements/{name}.txt": "" for name in ("base", "prod", "test")},
            f"{VENV} -r requirements/base.txt -r requirements/test.txt pytest",
        ),
        (
            {"ruff.toml": "required-version = '0.9.1'"},
            f"{VENV} pytest && .venv/bin/pip install -q ruff==0.9.1",
        ),
        (
            {"mypy.ini": "", ".pre-commit-config.yaml": "- repo: a/mirrors-mypy\n  rev: v1.10.0"},
            f"{VENV} pytest && .venv/bin/pip install -q mypy==1.10.0",
        ),
        (
            {"ruff.toml": "", "dev-requirements.txt": "Ruff==0.5"},
            f"{VENV} -r dev-requirements.txt pytest",
        ),
        (
            {
                "pixi.lock": "",
                "pixi.toml": "[feature.t.tasks]\ntest = 'x'\n[environments]\nci = ['t']",
            },
            "pixi install --locked -e ci",
        ),
        (
            {"Makefile": "test:", "web/package.json": TESTED, "web/package-lock.json": ""},
            "(cd ./web && npm ci)",
        ),
        ({"package.json": TESTED, "web/package.json": TESTED, "web/package-lock.json": ""}, None),
        (
            {
                "package.json": package({"test": "npm --prefix=./web test"}),
                "web/package.json": TESTED,
                "web/package-lock.json": "",
            },
            "(cd ./web && npm ci)",
        ),
    ],
)
def test_setup_installs_what_the_project_declares(files, setup):
    assert check_of(files).setup == setup


def test_poetry_installs_into_the_worktree_unless_setup_is_configured():
    group = "[tool.poetry.group.qa]\noptional = true\ndependencies = {pytest = '*'}"
    files = {"pyproject.toml": group, "poetry.lock": ""}
    check = check_of(files)
    assert check.setup.startswith("poetry check --lock && ") and check.setup.endswith("--with qa")
    assert check.commands == [f".venv/bin/python {PYTEST}"]
    assert check_of(files, setup_command="x").commands == [f"poetry run python {PYTEST}"]


@pytest.mark.parametrize(
    "scripts, commands",
    [
        ({"build": "docker build ."}, []),
        ({"build": "tsc", "postbuild": "./bin/deploy.sh"}, []),
        ({"build": "run-s a", "a": "npm run build && npm publish"}, []),
        ({"build": "prisma db push && next build"}, []),
        ({"typecheck": "tsc -w"}, []),
        ({"test": "jest --watchAll", "test:ci": "jest"}, ["npm run test:ci"]),
        ({"test": "jest --watchAll=false tests/deploy"}, ["npm test"]),
        ({"test": "docker compose up -d db && jest"}, ["npm test"]),
        ({"build": "npm run build -w web; echo now deploy", "deploy": "x"}, ["npm run build"]),
        ({"lint": "eslint --fix", "lint:check": "eslint"}, ["npm run lint:check"]),
    ],
)
def test_a_script_that_deploys_or_waits_is_no_gate(scripts, commands):
    assert check_of({"package.json": package(scripts)}).commands == commands


@pytest.mark.parametrize(
    "text, commands",
    [
        ("TOOL ?= podman\nbuild:\n\t$(TOOL) build .", []),
        ("build: image\nimage:\n\tdocker build .", []),
        ("build:\n\t$(MAKE) image\nimage:\n\tdocker build .", []),
        ("test:\n\t@read -p 'Sure?' answer", []),
        ("build:\n\t# not docker\n\tgo build\nimage: build\n\tdocker build .", ["make build"]),
    ],
)
def test_a_target_is_judged_with_all_that_it_calls(text, commands):
    assert check_of({"Makefile": text}).commands == commands


WORKSPACE = {
    "package.json": "{}",
    "pnpm-workspace.yaml": "packages:\n  - apps/*\n  - './libs/**'\n  - '!apps/old'",
    "pnpm-lock.yaml": "",
    "apps/web/package.json": package({"build": "x", "test": "x"}, dependencies={"ui": "*"}),
    "libs/a/ui/package.json": package({"build": "x"}, name="ui", devDependencies={"ui": "*"}),
    **IGNORED,
}


def test_a_workspaces_members_are_built_after_what_they_need():
    check = check_of(WORKSPACE)
    assert check.setup == "pnpm install --frozen-lockfile"
    assert check.commands == [
        "cd ./libs/a/ui && pnpm run build",
        "cd ./apps/web && pnpm run build",
        "cd ./apps/web && pnpm test",
    ]


def test_a_member_is_installed_from_its_root():
    check = check_of(WORKSPACE, "apps/web")
    gate = check.gates[-1]
    assert check.setup == "(cd ../../ && pnpm install --frozen-lockfile)"
    assert (gate.command, gate.folder, gate.setup) == ("pnpm test", "apps/web", (check.setup,))
    assert {"apps/web/package.json", "pnpm-lock.yaml"} <= set(gate.declared_in)


def test_a_uv_member_shares_its_roots_environment():
    files = {
        "pyproject.toml": "[tool.uv.workspace]\nmembers = ['libs/*']",
        "uv.lock": "",
        "libs/a/pyproject.toml": "[dependency-groups]\ntest = ['pytest']",
    }
    check = check_of(files, "libs/a")
    assert check.setup == "uv sync --locked --all-packages --inexact --group test"


def test_gates_that_another_stands_in_for_are_kept_with_their_setup():
    check = check_of({**WORKSPACE, "package.json": TESTED, "Makefile": "build:"})
    assert check.commands == ["make build", "pnpm test"] and len(check.covered) == 3
    assert {gate.setup for gate in check.gates + check.covered} == {(check.setup,)}
    alone = check_of({"package.json": TESTED})
    assert check_of({"package.json": TESTED, "Makefile": "test:"}).covered == alone.gates


def test_a_project_in_a_subfolder_falls_back_to_the_folders_above():
    check = check_of({"go.mod": "", "apps/api/Makefile": "lint:"}, "apps/api")
    assert check.commands == ["make lint", "cd ../../ && go test ./..."]
    assert covered(check) == ["cd ../../ && go vet ./..."]


def test_a_folders_name_stays_text(tmp_path):
    folder = tmp_path / '-it\'s "$(touch x)" é'
    folder.mkdir()
    (folder / "Package.swift").touch()
    (folder / "Makefile").write_text("test:\n\ttouch ran")
    subprocess.run(find_check(DiskFiles(tmp_path), "", Config()).test, shell=True, cwd=tmp_path)
    assert (folder / "ran").exists() and not (tmp_path / "x").exists()


@pytest.mark.parametrize(
    "settings, commands",
    [
        ({"test_command": "t"}, ["t"]),
        ({"test_command": "t", "typecheck_command": "y", "build_command": "b"}, ["b", "y", "t"]),
        ({"lint_command": "l"}, ["make build", "l", "make test"]),
        ({"build_command": "true"}, ["make lint", "make test"]),
    ],
)
def test_configured_commands_take_the_place_of_detected_ones(settings, commands):
    assert check_of({"Makefile": "build lint test:"}, **settings).commands == commands


def test_a_configured_check_installs_no_tool_for_a_gate_that_does_not_run():
    check = check_of({"pyproject.toml": PROJECT + "[tool.ruff]"}, test_command="t")
    assert check.setup == f"{VENV} -e . pytest"


KEYS = """workspaces packages scripts test build name dependencies packageManager project tool uv
workspace members poetry group extras optional-dependencies dependency-groups dev include-group pixi
feature tasks environments features ruff mypy required-version * ** ! .."""
WORDS = st.sampled_from(KEYS.split())
VALUES = st.recursive(
    WORDS | st.integers(0, 1),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {toml(inner)}' for key, inner in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


@given(
    st.dictionaries(WORDS, VALUES),
    st.lists(st.sampled_from(["test", "lint", *":=\t\n #\\\"'@[;&"])).map("".join),
    st.sampled_from(["uv.lock", "poetry.lock", "pixi.toml", "Cargo.toml", "pnpm-workspace.yaml"]),
)
def test_files_of_any_shape_give_commands_that_the_shell_can_read(values, text, other):
    settings = "\n".join(f'"{key}" = {toml(value)}' for key, value in values.items())
    files = {"package.json": json.dumps(values), "Makefile": text, "justfile": text}
    check = check_of({**files, "pyproject.toml": settings, other: settings, "test_a.py": ""})
    assert check.test
    assert subprocess.run(["sh", "-nc", f"{check.setup}; {check.test}"]).returncode == 0


@pytest.mark.parametrize("piece", ["a", " ", "a ", '"a', "a-", "test: a\n", "\\\n"])
def test_a_large_file_is_read_quickly(piece):
    text, began = piece * 20_000, time.process_time()
    files = {"Makefile": f"{text}\ntest:\n\t{text}", "justfile": text, "go.work": text}
    assert check_of({**files, "go.mod": ""}).test
    assert time.process_time() - began < 2
