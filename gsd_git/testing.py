"""pytest fixtures for plugin authors: `pytest_plugins = ["gsd_git.testing"]`."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

# It writes one file and a summary, and leaves the committing to `git gsd`.
AGENT = 'echo built >"$GSD_PLAN_ID.txt" && echo "**Built $GSD_PLAN_ID.**" >"$GSD_OUTPUT"'
_PROGRAMS = (
    "awk basename cat chmod cp dirname env git grep ln mkdir mv readlink rm sed sh sleep touch tr"
)


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self) -> Any:
        return json.loads(self.out)


@dataclass
class GsdProject:
    """A real repository, with a home folder of its own and no agent on its PATH."""

    path: Path
    # First on the PATH, for stand-in programs.
    bin: Path
    env: dict[str, str]

    def run(self, *argv: str, code: int | None = 0) -> Result:
        """With `code` None, any exit code will do."""
        done = subprocess.run(
            argv,
            cwd=self.path,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert code in (None, done.returncode), (
            f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def gsd(self, *args: str, code: int | None = 0) -> Result:
        return self.run(sys.executable, "-P", "-m", "gsd_git", *args, code=code)

    def commit(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text, encoding="utf-8")
        self.run("sh", "-c", "git add -A && git commit -q -m 'Add files'")

    def plan(self, id: str, **frontmatter: object) -> None:
        """Commits a plan such as `01-02`, which the default agent can carry out."""
        values = {"wave": 1, "depends_on": [], "files_modified": [f"{id}.txt"], **frontmatter}
        front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in values.items())
        path = f".planning/phases/{id.partition('-')[0]}-core/{id}-PLAN.md"
        self.commit({path: f"---\n{front}---\n\n<objective>Plan {id}</objective>\n"})

    def wave(self, agent: str = AGENT, *, code: int | None = 0) -> Result:
        """`agent` is a shell command."""
        return self.gsd("wave", "--json", "--exec", agent, code=code)

    def use_plugin(self, name: str, module: Any) -> None:
        """For a plugin that can be imported here, but is not installed."""
        info = self.bin / f"{module.__name__}-0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {module.__name__}\nVersion: 0\n"
        )
        (info / "entry_points.txt").write_text(f"[gsd_git]\n{name} = {module.__name__}\n")
        source = Path(module.__file__)
        depth = module.__name__.count(".")
        if source.name == "__init__.py":
            depth += 1
        search_path = [str(self.bin), str(source.parents[depth])]
        if earlier := self.env.get("PYTHONPATH"):
            search_path.append(earlier)
        self.env["PYTHONPATH"] = os.pathsep.join(search_path)


@pytest.fixture
def gsd_project(tmp_path: Path) -> GsdProject:
    """Its roadmap has one phase, with no plans yet."""
    path = tmp_path / "project"
    programs = tmp_path / "bin"
    home = tmp_path / "gsd-home"
    for folder in (path, programs, home):
        folder.mkdir()
    for name in _PROGRAMS.split():
        if found := shutil.which(name):
            (programs / name).symlink_to(found)
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    env = {
        "PATH": str(programs),
        "HOME": str(home),
        "GIT_CONFIG_NOSYSTEM": "1",
        "LC_ALL": "C.UTF-8",
    }
    if "PYTHONPATH" in os.environ:
        env["PYTHONPATH"] = os.environ["PYTHONPATH"]
    project = GsdProject(path, programs, env)
    project.run("git", "init", "-q", "--initial-branch=main")
    project.commit({".planning/ROADMAP.md": "- [ ] **Phase 1: Core**\n"})
    return project
