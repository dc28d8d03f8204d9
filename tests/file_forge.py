"""A forge whose pull requests are files in `$SCRATCH/pulls`. It never knows one again."""

import os
from pathlib import Path

from gsd_git import Forge, GsdError, hookimpl


class FileForge(Forge):
    name = "files"

    def accepts(self, url):
        return url.endswith(".git")

    def open(self, request):
        name, pulls = Path(request.url).stem, Path(os.environ["SCRATCH"], "pulls")
        if os.environ.get("FORGE_DOWN") == name:
            raise GsdError("the forge is down")
        file = pulls / f"{len(os.listdir(pulls)) + 1}-{name}"
        file.write_text(request.body)
        return f"pull:{file.name}"

    def read_body(self, url, address):
        return _file(address).read_text()

    def write_body(self, url, address, body):
        _file(address).write_text(body)


def _file(address):
    return Path(os.environ["SCRATCH"], "pulls", address.removeprefix("pull:"))


@hookimpl
def gsd_forges():
    return [FileForge()]


def install(scratch):
    """Gives the environment in which it is a plugin."""
    info = scratch / "site/file_forge-1.dist-info"
    info.mkdir(parents=True)
    (scratch / "pulls").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: file_forge\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[gsd_git]\nfiles = file_forge\n")
    (info.parent / "file_forge.py").symlink_to(__file__)
    return {"PYTHONPATH": str(info.parent)}


def add_remote(project, name):
    bare = project.scratch / f"{name}.git"
    project.sh(f"git init -q --bare {bare}; git remote add origin {bare}; git push -q origin main")


def pulls(scratch):
    return {file.name: file.read_text() for file in sorted((scratch / "pulls").iterdir())}
