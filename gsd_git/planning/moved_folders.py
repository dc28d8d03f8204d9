"""Reading phases whose folders have been moved out of the place where a layout looks."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from gsd_git.model import Plan, Project
from gsd_git.planning.files import Files, MovedFiles


def load_moved(
    load: Callable[[Files], Project], files: Files, homes: Mapping[str, str], hidden: Iterable[str]
) -> Project:
    """As if each folder were back at its home and `hidden` were gone, but with the real paths."""
    folders = {home: folder for folder, home in homes.items()}

    def real(path: str) -> str:
        home = next((each for each in folders if f"{path}/".startswith(f"{each}/")), None)
        return folders[home] + path.removeprefix(home) if home else path

    def moved(plan: Plan) -> Plan:
        return replace(
            plan,
            path=real(plan.path),
            summary_path=real(plan.summary_path),
            listed_in=plan.listed_in and real(plan.listed_in),
        )

    project = load(MovedFiles(files, {**dict.fromkeys(hidden), **homes})).with_plans(moved)
    phases = (replace(each, folder=each.folder and real(each.folder)) for each in project.phases)
    return replace(project, phases=tuple(phases))
