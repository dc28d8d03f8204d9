"""Puts the real package managers on PATH, for the tests that `make test-detection` runs."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[1] / ".tools/detection"


@pytest.fixture(autouse=True)
def real_tools(sealed, outside_environment, tmp_path, monkeypatch):
    folder = tmp_path / "tools"
    folder.mkdir()
    for name in ("node", "npm", "cargo", "rustc", "rustdoc", "cc", "ld"):
        (folder / name).symlink_to(shutil.which(name, path=outside_environment["PATH"]))
    (folder / "python3").symlink_to(Path(sys.executable).resolve())
    for tool in ("python/bin/uv", "python/bin/poetry"):
        (folder / Path(tool).name).symlink_to(TOOLS / tool)
    path = (folder, TOOLS / "node_modules/.bin", TOOLS / "conda/bin", os.environ["PATH"])
    monkeypatch.setenv("PATH", ":".join(map(str, path)))
    monkeypatch.setenv("CI", "true")
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("RUSTUP_HOME", f"{outside_environment['HOME']}/.rustup")
    for name, value in outside_environment.items():
        if re.search(r"(?i)^(pip|uv|rustup)_|_proxy$|ssl_cert|ca_bundle|ca_certs", name):
            monkeypatch.setenv(name, value)
