"""Reading one phase folder's plans and summaries."""

from collections import Counter

from gsd_git.config import Config
from gsd_git.model import Plan
from gsd_git.planning.dotplanning import names
from gsd_git.planning.files import Files, join
from gsd_git.planning.plan_file import load_plan


def phase_files(files: Files, folder: str) -> list[str]:
    """Paths within the phase's folder, including those in its `plans/`."""
    own = files.names(folder)
    inner = files.names(join(folder, "plans")) if any(own.values()) else {}
    return sorted(
        prefix + name
        for prefix, found in (("", own), ("plans/", inner))
        for name, is_folder in found.items()
        if not is_folder and not name.startswith(".")
    )


def ids_of(paths: list[str], kind: str, phase_id: str) -> dict[str, str]:
    """The plan id that each PLAN or SUMMARY file among `paths` stands for."""
    stems = {path: stem for path in paths if (stem := names.stem(path, kind)) is not None}
    ids = {path: names.plan_id(stem, phase_id) for path, stem in stems.items()}
    # Beside `01-PLAN.md` and `02-PLAN.md`, the 03 of `03-PLAN.md` numbers a plan, not the phase.
    numbered_alone = any(id and stems[path].isdigit() for path, id in ids.items())
    first = f"{phase_id}-01"
    first_is_free = names.key(first) not in {names.key(id) for id in ids.values() if id}

    def unnumbered(stem: str) -> str:
        if stem and numbered_alone:
            return f"{phase_id}-{stem}"
        return first if first_is_free else phase_id

    return {path: id or unnumbered(stems[path]) for path, id in ids.items()}


def load_plans(
    files: Files, folder: str, paths: list[str], phase_id: str, project_dir: str, config: Config
) -> list[Plan]:
    """Plans in id order, with `depends_on` still as written."""
    plan_ids = ids_of(paths, "PLAN", phase_id)
    summaries = _pair_summaries(plan_ids, ids_of(paths, "SUMMARY", phase_id))
    plans = []
    for path, id in sorted(plan_ids.items(), key=lambda item: (names.order(item[1]), item[0])):
        summary_path = join(folder, summaries.get(path) or names.summary_beside(path))
        plan = Plan(id, phase_id, join(folder, path), summary_path)
        plans.append(
            load_plan(files, plan, project_dir, config.ticket_field, has_summary=path in summaries)
        )
    return plans


def _pair_summaries(plan_ids: dict[str, str], summary_ids: dict[str, str]) -> dict[str, str]:
    """By name first, then by id, since a summary's slug often differs from its plan's."""
    unclaimed = {path.lower(): path for path in summary_ids}
    paired = {}
    for plan in plan_ids:
        name = names.summary_beside(plan).lower()
        if name in unclaimed:
            paired[plan] = unclaimed.pop(name)
    by_id = {names.key(summary_ids[path]): path for path in unclaimed.values()}
    uses = Counter(map(names.key, plan_ids.values()))
    for plan, id in plan_ids.items():
        if plan not in paired and names.key(id) in by_id and uses[names.key(id)] == 1:
            paired[plan] = by_id[names.key(id)]
    return paired
