"""Lock files made again by the real tools, from a registry of the test's own."""

import hashlib
import io
import json
import os
import re
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from harness import Project
from real_tools import TOOLS, real_tools  # noqa: F401

from gsd_git.landing.dependencies import locked

pytestmark = pytest.mark.detection
# Each package, with what it needs.
PACKAGES = {"first": [], "alpha": ["shared"], "bravo": ["shared", "deeper"], "carol": []}
PACKAGES |= {"shared": [], "deeper": []}


class Handler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def send_head(self):
        del self.headers["If-Modified-Since"]
        return super().send_head()

    def log_message(self, *args):
        pass


def tar(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return packed.getvalue()


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


class Registry(Project):
    def publish(self, version):
        self.run(
            "sh", "-c", "cd; rm -rf .npm .cache/uv .cache/pnpm .cache/pypoetry .cargo/registry"
        )
        for name, needs in PACKAGES.items():
            for publish in (self._npm, self._python, self._cargo, self._go):
                publish(name, version, needs)

    def _append(self, path, text):
        self.write(path, (self.read(path) if self.has(path) else "") + text)

    def _npm(self, name, version, needs):
        package = {"name": name, "version": version, "dependencies": dict.fromkeys(needs, "^1.0.0")}
        package["scripts"] = {"postinstall": 'pwd >>"$SCRATCH/scripts"'}
        file = f"npm/files/{name}-{version}.tgz"
        self.write(file, packed := tar({"package/package.json": json.dumps(package)}))
        dist = {"tarball": f"{self.url}/{file}", "shasum": hashlib.sha1(packed).hexdigest()}
        old = json.loads(self.read(f"npm/{name}"))["versions"] if self.has(f"npm/{name}") else {}
        versions = {**old, version: {**package, "dist": dist}}
        times = dict.fromkeys(versions, "2020-01-01T00:00:00Z")
        about = {"name": name, "dist-tags": {"latest": version}, "time": times}
        self.write(f"npm/{name}", json.dumps({**about, "versions": versions}))

    def _python(self, name, version, needs):
        info, file = f"{name}-{version}.dist-info", f"{name}-{version}-py3-none-any.whl"
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        about += "".join(f"Requires-Dist: {each}>=1\n" for each in needs)
        wheel = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        packed = zipped({f"{info}/METADATA": about, f"{info}/WHEEL": wheel, f"{info}/RECORD": ""})
        self.write(f"python/{name}/{file}", packed)
        link = f'<a href="{file}#sha256={hashlib.sha256(packed).hexdigest()}">{file}</a>'
        self._append(f"python/{name}/index.html", link)

    def _cargo(self, name, version, needs):
        manifest = f'[package]\nname = "{name}"\nversion = "{version}"\n[dependencies]\n'
        manifest += "".join(f'{each} = "1"\n' for each in needs)
        folder = f"{name}-{version}"
        packed = tar({f"{folder}/Cargo.toml": manifest, f"{folder}/src/lib.rs": ""})
        self.write(f"cargo/files/{name}/{version}/download", packed)
        self.write("cargo/config.json", json.dumps({"dl": f"{self.url}/cargo/files"}))
        usual = {"req": "^1", "features": [], "optional": False, "default_features": True}
        entry = {"name": name, "vers": version, "deps": [{"name": n, **usual} for n in needs]}
        entry |= {"cksum": hashlib.sha256(packed).hexdigest(), "features": {}}
        self._append(f"cargo/{name[:2]}/{name[2:4]}/{name}", json.dumps(entry) + "\n")

    def _go(self, name, version, needs):
        module, at = f"example.com/{name}", f"go/example.com/{name}/@v"
        manifest = f"module {module}\ngo 1.21\n"
        manifest += "".join(f"require example.com/{each} v{version}\n" for each in needs)
        code = f"package {name}\n" + "".join(f'import _ "example.com/{n}"\n' for n in needs)
        files = {f"{module}@v{version}/go.mod": manifest, f"{module}@v{version}/a.go": code}
        self.write(f"{at}/v{version}.zip", zipped(files))
        self.write(f"{at}/v{version}.mod", manifest)
        self.write(f"{at}/v{version}.info", json.dumps({"Version": f"v{version}"}))
        self._append(f"{at}/list", f"v{version}\n")


@pytest.fixture
def registry(real_tools, tmp_path, monkeypatch):  # noqa: F811
    made = Registry(tmp_path / "registry", tmp_path)
    made.path.mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=made.path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    made.url = url = f"http://127.0.0.1:{server.server_port}"
    made.publish("1.0.0")
    home = Project(Path.home(), tmp_path)
    home.write(".npmrc", f"registry={url}/npm/\nupdate-notifier=false\n")
    home.write(".yarnrc", f'registry "{url}/npm/"\ndisable-self-update-check true\n')
    berry = f"npmRegistryServer: {url}/npm\nunsafeHttpWhitelist: [127.0.0.1]\n"
    home.write(".yarnrc.yml", f"{berry}enableTelemetry: false\n")
    source = f'[source.ours]\nregistry = "sparse+{url}/cargo/"\n'
    home.write(".cargo/config.toml", f'[source.crates-io]\nreplace-with = "ours"\n{source}')
    for name, value in {
        "UV_DEFAULT_INDEX": f"{url}/python",
        "GOPROXY": f"{url}/go",
        "GOSUMDB": "off",
        "GOFLAGS": "-modcacherw",
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    yield made
    server.shutdown()


def node(*, is_pnpm=False):
    top = {"name": "top", "private": True, "scripts": {"test": "true"}, "workspaces": ["part"]}
    files = {
        "package.json": json.dumps(top, indent=2),
        "part/package.json": '{"name": "part", "version": "0.1.0"}',
    }
    return files | ({"pnpm-workspace.yaml": "packages: [part]\n"} if is_pnpm else {})


PYTHON = '[project]\nname = "%s"\nversion = "0.1"\nrequires-python = ">=3.11"\ndependencies = []\n'
UV = {
    "pyproject.toml": PYTHON % "top" + '[tool.uv.workspace]\nmembers = ["part"]\n',
    "part/pyproject.toml": PYTHON % "part",
}
SOURCE = '[[tool.poetry.source]]\nname = "ours"\nurl = "URL/python"\n'
POETRY = {"pyproject.toml": f"{PYTHON % 'top'}[tool.poetry]\npackage-mode = false\n{SOURCE}"}
CRATE = '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n'
CARGO = {
    "Cargo.toml": CRATE % "top" + '[workspace]\nmembers = ["part"]\n',
    "part/Cargo.toml": CRATE % "part",
    **dict.fromkeys(("src/lib.rs", "part/src/lib.rs"), ""),
}
GO = {"go.mod": "module top\n\ngo 1.21\n"}
GO_GET = """printf 'package top\\nimport _ "example.com/NAME"\\n' >NAME.go; go mod tidy"""
# The project's files, its lock file, how NAME is added, and what must then find nothing to do.
MANAGERS = {
    "npm": (node(), "package-lock.json", "npm install NAME", "npm ci; npm install"),
    "shrinkwrap": (node(), "npm-shrinkwrap.json", "npm install NAME", "npm ci; npm install"),
    "pnpm": (
        *(node(is_pnpm=True), "pnpm-lock.yaml", "pnpm add --ignore-workspace-root-check NAME"),
        "pnpm install --frozen-lockfile; pnpm i --resolution-only --no-frozen-lockfile",
    ),
    "yarn": (node(), "yarn.lock", "yarn add -W NAME", "yarn install --force"),
    "berry": (node(), "yarn.lock", "yarn add NAME", "yarn install --immutable"),
    "uv": (UV, "uv.lock", "uv add NAME", "uv sync --locked; uv lock --refresh"),
    "poetry": (POETRY, "poetry.lock", "poetry add --lock NAME", "poetry check --lock; poetry lock"),
    "cargo": (CARGO, "Cargo.lock", "cargo add NAME@1; cargo fetch", "cargo fetch --locked"),
    "go": (GO, "go.sum", GO_GET, "go mod tidy; go vet ."),
}


OF_BRAVO = {"bravo": 1, "shared": 1, "deeper": 1}


def versions(project, lock):
    """The highest minor version that stands beside each package's name."""
    beside = r'(?:-|@|@npm:| v|"\nversion = ")1\.(\d)\.0'
    found = {name: re.findall(name + beside, project.read(f"app/{lock}")) for name in PACKAGES}
    return {name: int(max(minors)) for name, minors in found.items() if minors}


@pytest.mark.parametrize("manager", MANAGERS)
def test_three_plans_land_with_the_versions_that_they_locked(
    project, registry, manager, monkeypatch
):
    files, lock, add, confirm = MANAGERS[manager]
    for path, text in files.items():
        project.write(f"app/{path}", text.replace("URL", registry.url))
    if manager == "berry":
        monkeypatch.setenv("PATH", f"{TOOLS}/berry/node_modules/.bin", prepend=os.pathsep)
    project.write(".gitignore", "node_modules\n.yarn\n.pnp.*\n.venv\ntarget\n")
    project.sh(f"cd app; {add.replace('NAME', 'first')}")
    if manager == "shrinkwrap":
        project.sh("cd app; mv package-lock.json npm-shrinkwrap.json")
    project.check(f"set -e; cd app; {confirm}; git diff --exit-code {lock}", setup_command="true")
    project.plans("01-01", "01-02", "01-03")
    plans = project.gsd("wave", "--manual", "--json").plans
    for id, name in zip(plans, ("alpha", "bravo", "carol"), strict=True):
        folder = "app/part" if name == "carol" and project.has("app/part") else "app"
        tree = Project(Path(plans[id]["worktree"]), project.scratch)
        tree.sh(f"cd {folder}; {add.replace('NAME', name)}")
        tree.write(f".planning/phases/01-core/{id}-SUMMARY.md", "# Done\n")
        tree.write(f"{id}.txt", name)
        tree.commit(name)
        # So the plans lock different versions of what they share, and none locks the newest.
        registry.publish(f"1.{id[-1]}.0")
    (project.scratch / "scripts").unlink(missing_ok=True)

    project.land("--no-check")

    assert not (project.scratch / "scripts").exists()
    assert versions(project, lock) == {"first": 0, "alpha": 0, "carol": 2, **OF_BRAVO}
    project.sh(f"cd app; {confirm}; git diff --exit-code {lock}; git checkout .")

    project.gsd("undo", "01-01", "--yes")

    assert versions(project, lock) == {"first": 0, "carol": 2, **OF_BRAVO}


def test_npm_keeps_both_versions_that_the_sides_put_in_one_place(project, registry):
    registry._npm("shared", "0.5.0", [])
    project.write("package.json", '{"name": "top"}')
    project.write(".gitignore", "node_modules\n")
    project.sh("npm install")
    project.plans("01-01", "01-02")
    end = "commit package*.json; work; finish"
    scripts = {"01-01": f"npm install shared@0.5.0; {end}", "01-02": f"npm install alpha; {end}"}
    project.check("false", setup_command="true")
    project.wave(scripts, code=1)
    registry._npm("shared", "0.5.9", [])
    registry.publish("1.1.0")

    project.land("--no-check")

    assert locked.versions("package-lock.json", project.read("package-lock.json")) == {
        "alpha": {"1.0.0"},
        "shared": {"0.5.0", "1.0.0"},
    }
    project.sh("npm ci --ignore-scripts; npm ls --all")


def test_uv_does_without_settings_that_would_put_a_token_in_the_lock_file(project, registry):
    (registry.path / "t0ken").symlink_to("python")
    index = '[[%sindex]]\nurl = "%s"\ndefault = true\n'
    project.write("pyproject.toml", PYTHON % "top" + index % ("tool.uv.", f"{registry.url}/python"))
    project.write(".gitignore", ".venv\nuv.toml\n")
    project.sh("uv lock")
    project.plans("01-01", "01-02")
    project.write("uv.toml", f'[[index]]\nurl = "{registry.url}/t0ken"\n')
    adds = "UV_FROZEN=0 uv add %s; commit pyproject.toml uv.lock; work; finish"

    scripts = {"01-01": adds % "alpha", "01-02": adds % "carol"}
    result = project.wave(scripts, "--no-check", env={"UV_FROZEN": "1"})

    assert list(locked.versions("uv.lock", project.read("uv.lock"))) == ["alpha", "carol", "shared"]
    assert "t0ken" not in result.out + project.git("log", "--all", "-p")


def test_go_keeps_a_module_that_nothing_imports_yet(project, registry):
    project.write("go.mod", GO["go.mod"])
    project.plans("01-01", "01-02")
    end = "commit go.* *.go; work; finish"
    unused = f"go get example.com/carol; echo package top >a.go; {end}"

    result = project.wave({"01-01": f"{GO_GET.replace('NAME', 'alpha')}; {end}", "01-02": unused})

    assert [gate["result"] for gate in result.plans["01-02"]["gates"]] == ["passed", "passed"]
    assert all(name in project.read("go.mod") for name in ("alpha", "carol"))
    assert "carol" in project.read("go.sum")
