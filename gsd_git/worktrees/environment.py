"""The programs that setup has installed in a working tree."""

from dataclasses import replace
from pathlib import Path

from gsd_git.process import ProcessRunner

_PYTHON = (".venv", "venv")
_OTHERS = ("node_modules/.bin", ".pixi/envs/default/bin")


def with_environment(runner: ProcessRunner, top: Path, part: str = "") -> ProcessRunner:
    """Those of `part`, or else of the runner's folder, come first, then those of the folders above.

    Those of the folders just below come last, for a project with a `backend` and a `frontend`.
    """
    start = top / part if part else runner.cwd
    own = [folder for folder in (start, *start.parents) if folder.is_relative_to(top)]
    below = sorted(path for path in start.glob("[!.]*") if path.is_dir() and not path.is_symlink())
    programs: list[Path] = []
    env: dict[str, str] = {}
    for folder in (*own, *below):
        for python in (folder / name for name in _PYTHON):
            if (python / "bin").is_dir():
                programs.append(python / "bin")
                # Otherwise pip and uv would install into one that the person has activated.
                if folder in own:
                    env.setdefault("VIRTUAL_ENV", str(python))
        programs += [folder / name for name in _OTHERS if (folder / name).is_dir()]
    return replace(runner, env={**env, **runner.env}, programs=programs)
