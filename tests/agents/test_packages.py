"""Confirming the packages that a researcher names, against a registry on loopback."""

import json
import shutil
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from harness import PHASE, write_script
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_git.agents.roles.researcher import packages_in
from gsd_git.project import registries
from gsd_git.project.registries import FOUND, MISSING, Package, confirm

TABLE = "| Registry | Package |\n|---|---|\n"


class Registry(BaseHTTPRequestHandler):
    """It has what is named `real`, and wants a sign-in for what is named `locked`."""

    def do_GET(self):
        self.server.asked.append(self.path)
        kind, body = "text/html", '<a href="real-1.0-py3-none-any.whl">real</a>'
        if self.path == "/real":
            versions = {"1.0.0": {"name": "real", "version": "1.0.0"}}
            known = {"name": "real", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
            kind, body = "application/json", json.dumps(known)
        self.send_response(200 if "real" in self.path else 401 if "locked" in self.path else 404)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def registry(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("GOPROXY", server.url)
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def answers(folder, registry, *names):
    found = confirm(folder, [Package(registry, name) for name in names])
    return [answer.partition(":")[0] for answer in found.values()]


def test_the_table_is_read_as_models_write_it():
    rows = (
        "| npm | `@a/b@^2` |\n| **PyPI** | uvicorn[standard]>=1, [rich](https://a.invalid) |\n"
        "| crates.io | serde 1.0 |\n| - | none |\n| npm | the usual one |\n"
    )
    text = f"\ufeff{TABLE}{rows}\n```\n{TABLE}| npm | example |\n```\n".replace("\n", "\r\n")
    assert list(packages_in(text)) == [
        ("npm", "@a/b"),
        ("pypi", "uvicorn"),
        ("pypi", "rich"),
        ("crates", "serde"),
        ("npm", "the usual one"),
    ]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text("a@/|`[]() ,-\\\x1b"))
def test_no_name_can_break_out_of_its_line_of_the_results(cell):
    assert not any(set(name) & set("`\x1b") for _, name in packages_in(f"{TABLE}| npm | {cell} |"))


@pytest.mark.parametrize("manager", ["npm", "pip"])
@pytest.mark.slow_after_first
def test_the_package_manager_asks_the_projects_registry(
    registry, tmp_path, monkeypatch, outside_environment, manager
):
    if not shutil.which(manager, path=outside_environment["PATH"]):
        pytest.skip(f"{manager} is not installed")
    monkeypatch.setenv("PATH", outside_environment["PATH"])
    monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
    monkeypatch.setenv("PIP_INDEX_URL", registry.url)
    monkeypatch.setattr(registries, "_SECONDS_EACH", 120)
    folder = tmp_path / "shop"
    folder.mkdir()
    (folder / "package.json").write_text("{}")
    (folder / ".npmrc").write_text(f"registry={registry.url}\n")
    found = answers(folder, manager.replace("pip", "pypi"), "real", "made-up", "locked")
    assert found == [FOUND, MISSING, "unconfirmed"]


@pytest.mark.parametrize(
    "kind, name, file, text",
    [
        ("npm", "ours", ".yarnrc.yml", "npmRegistryServer: x"),
        ("npm", "ours", "web/.npmrc", "registry=x"),
        ("pypi", "ours", "pyproject.toml", "[[tool.uv.index]]"),
        ("pypi", "ours", "api/requirements.txt", "--index-url x"),
        ("crates", "ours", ".cargo/config.toml", "[registries.ours]"),
        *(("npm", name, "a", "") for name in ("--help", "a;b", "a/b", "../a", "a.tgz")),
        ("pypi", "-ra", "a", ""),
        ("go", "a.invalid/../b", "a", ""),
        ("go", "ours.invalid/team/lib", "a", ""),
        ("maven", "a", "a", ""),
    ],
)
def test_what_may_be_private_or_is_no_name_is_not_asked(
    registry, tmp_path, monkeypatch, kind, name, file, text
):
    for program in ("npm", "pip", "cargo"):
        write_script(tmp_path / "bin" / program, "exit 0")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("GOPRIVATE", "*.invalid/team")
    (tmp_path / "shop" / file).parent.mkdir(parents=True)
    (tmp_path / "shop" / file).write_text(text)
    assert answers(tmp_path / "shop", kind, name) == ["unconfirmed"] and not registry.asked
    assert answers(tmp_path / "bin", "pypi", "plain") == [FOUND]


def test_a_slow_or_absent_program_holds_nothing(tmp_path, monkeypatch):
    write_script(
        tmp_path / "bin/npm", f"exec {Path(sys.executable)} -c 'import time; time.sleep(9)'"
    )
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(registries, "_SECONDS_EACH", 0.05)
    assert answers(tmp_path, "npm", "a") == answers(tmp_path, "pypi", "a") == ["unconfirmed"]


def test_a_made_up_package_sends_research_back_and_the_answers_land(project, registry):
    def research(*names):
        rows = "".join(f"| go | a.invalid/{name} |\n" for name in names)
        (project.scratch / "found").write_text(f"{TABLE}{rows}\n## Registry Check\n\nAll fine.\n")
        return project.agent('cp "$SCRATCH/found" "$GSD_OUTPUT"')

    held = project.gsd("dispatch", "research-synthesizer", "1", *research("made-up"), code=1)
    assert "has no package `a.invalid/made-up`" in " ".join((held.out + held.err).split())

    registry.asked.clear()
    project.gsd("retry", "01-research-synthesizer", *research("real", "locked"))
    landed = project.read(f"{PHASE}/01-RESEARCH.md")
    assert "`a.invalid/real`: exists" in landed and "`a.invalid/locked`: unconfirmed" in landed
    assert "All fine" not in landed and len(registry.asked) == 2


def test_words_for_no_package_are_not_names():
    cells = ("None.", "none needed", "None (built in)", "_N/A_", "—", "nonempty", "none-such")
    text = TABLE + "".join(f"| npm | {cell} |\n" for cell in cells)
    assert [name for _, name in packages_in(text)] == ["nonempty", "none-such"]


def test_the_repositorys_own_packages_are_not_asked_for(project, registry):
    project.write("ui/package.json", '{"name": "@shop/ui"}')
    project.write("lib/go.mod", "module shop.invalid/lib\n")
    project.commit()
    own = [Package("npm", "@shop/ui"), Package("go", "shop.invalid/lib")]
    assert set(confirm(project.path, own).values()) == {registries.OWN} and not registry.asked
