import pytest

from gsd_git.checks.check import find_check
from gsd_git.config import Config
from gsd_git.planning.files import DiskFiles

TESTED = '\ufeff{"scripts": {"test": "vitest"}}'
VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install -q"


@pytest.mark.parametrize(
    "files, setup, test",
    [
        ({}, None, None),
        ({"package.json": TESTED, "package-lock.json": ""}, "npm ci", "npm test"),
        (
            {"package.json": TESTED, "pnpm-lock.yaml": ""},
            "pnpm install --frozen-lockfile",
            "pnpm test",
        ),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, None, None),
        ({"package.json": "{broken"}, None, "npm test"),
        ({"uv.lock": "", "tests/unit/test_a.py": ""}, "uv sync", "uv run python -m pytest"),
        ({"pkg/tests/test_a.py": ""}, None, "python3 -m pytest"),
        ({"package.json": TESTED, "scripts/test_a.py": ""}, None, "npm test"),
        (
            {"api/go.mod": "", "my web/package.json": TESTED, "examples/go.mod": ""},
            None,
            "(cd ./api && go test ./...) && (cd './my web' && npm test)",
        ),
        ({"test_a.py": ""}, None, "python3 -m pytest"),
        (
            {"pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']"},
            f"{VENV} -e '.[test]' pytest",
            ".venv/bin/python -m pytest",
        ),
        ({"Cargo.toml": "", "go.mod": ""}, None, "cargo test && go test ./..."),
        ({"Makefile": "test: build\r\n", "Cargo.toml": ""}, None, "make test"),
        ({"Makefile": "test := 1\ntests:\n"}, None, None),
    ],
)
def test_commands_are_told_from_the_projects_files(tmp_path, files, setup, test):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    commands = find_check(DiskFiles(tmp_path), "", Config())
    assert (commands.setup, commands.test) == (setup, test)


def test_a_project_in_a_subfolder_falls_back_to_the_folders_above(tmp_path):
    (tmp_path / "go.mod").touch()
    assert (
        find_check(DiskFiles(tmp_path), "apps/api", Config()).test == "cd ../../ && go test ./..."
    )
