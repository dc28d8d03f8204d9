"""What a milestone built and learned, gathered from its files when it closes."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from typing import NamedTuple

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import OpenItem, Phase, Plan, Progress, Project, Requirement
from gsd_git.planning.files import Files, find, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.memory import registers
from gsd_git.planning.memory.paths import DECISIONS
from gsd_git.planning.requirement_ids import REQUIREMENT_ID, cited_by, requirement_key
from gsd_git.planning.summaries import gist
from gsd_git.wording import with_code_spans

MOST_REQUIREMENTS = 100
MOST_DECISIONS = 15
_MOST_PHASES = 50
_MOST_PLANS = 10


class Record(NamedTuple):
    # Markdown: a bullet for each phase, with its plans under it.
    delivered: list[str]
    met: list[Requirement]
    unmet: list[Requirement]
    decisions: list[str]
    lessons: list[str]

    def lines(self) -> list[str]:
        """For the milestone's own entry."""
        met, unmet = ([f"{r.id}: {r.text}" for r in each] for each in (self.met, self.unmet))
        parts = {
            "Key accomplishments": self.delivered,
            "Requirements met": _bullets(met, MOST_REQUIREMENTS),
            "Requirements not met, or not confirmed": _bullets(unmet, MOST_REQUIREMENTS),
            "Decisions": _bullets(self.decisions, MOST_DECISIONS),
            "Lessons": _bullets(self.lessons, MOST_DECISIONS),
        }
        blocks = (["", f"**{name}:**", "", *lines] for name, lines in parts.items() if lines)
        return [line for block in blocks for line in block]


def gather(
    layout: Layout,
    files: Files,
    config: Config,
    project: Project,
    phases: Sequence[Phase],
    items: Sequence[OpenItem] = (),
) -> Record:
    """`items` are what is open in the milestone."""
    blocking = [item for item in items if item.is_blocking]
    own: list[Requirement] = []
    with suppress(InputError):  # A file that cannot be read is among the project's problems.
        # A box may be out of date, so the evidence decides.
        derived = layout.update_state(files, project).applied_to(files)
        own = _own_requirements(layout, derived, project, phases)
    doubted = _in_doubt(own, phases, blocking)
    met = [each for each in own if each.is_met and each.id not in doubted]
    delivered: list[str] = []
    decisions: list[list[str]] = []
    lessons: list[list[str]] = []
    for phase, title in zip(phases, layout.phase_titles(files, phases), strict=True):
        done = [plan for plan in phase.plans if plan.progress is Progress.DONE]
        texts = {plan.id: _text(files, plan.summary_path) for plan in done}
        whole = _text(files, layout.documents(files, config, phase).get("slice_summary"))
        for found, kind in ((decisions, "decision"), (lessons, "lesson")):
            # A slice's summary says again, in other words, what its tasks' do.
            found.append(_said([whole], kind) or _said(texts.values(), kind))
        built = [f"{plan.id}: {_delivered(plan, texts[plan.id])}" for plan in done]
        left = [_not_done(plan) for plan in phase.plans if plan not in done]
        if phase in phases[:_MOST_PHASES]:
            name = with_code_spans(f"Phase {phase.id}: {title}")
            delivered.append(f"- {name}{_remark(phase, blocking)}")
            plans = [*_bullets(built, _MOST_PLANS), *_bullets(left, _MOST_PLANS)]
            delivered += [f"  {line}" for line in plans]
    delivered += _bullets([phase.id for phase in phases[_MOST_PHASES:]], 0)
    overruled = _overruled(files, layout.planning.home)
    standing = [text for text in _in_turn(decisions) if text not in overruled]
    unmet = [each for each in own if not each.is_met or each.id in doubted]
    return Record(delivered, met, unmet, standing, _in_turn(lessons))


def was_built(phase: Phase) -> bool:
    return bool(phase.counts[0] or (phase.has_summaries and not phase.plans))


def _delivered(plan: Plan, summary: str) -> str:
    line = gist(summary)
    return line if line and not line.endswith(":") else plan.title


def _not_done(plan: Plan) -> str:
    # A person may have done it by hand, and ticked the phase.
    what = "Not built" if plan.progress is Progress.SKIPPED else "Not recorded as done"
    return f"{what}: {plan.id} {plan.title}"


def _remark(phase: Phase, blocking: Sequence[OpenItem]) -> str:
    if not was_built(phase):
        return " (no plan is recorded as done)"
    return " (closed with open items)" if any(i.phase == phase.id for i in blocking) else ""


def _own_requirements(
    layout: Layout, files: Files, project: Project, phases: Sequence[Phase]
) -> list[Requirement]:
    """REQUIREMENTS.md may also hold those of earlier and later milestones."""
    ids, cited = {phase.id for phase in phases}, _cited(phases)
    listed = layout.requirements(files)
    if layout.planning.layout == "gsd":
        from gsd_git.planning.dotgsd.requirements import owners_by_name, requirements_in

        text = _text(files, find(files, layout.planning.root, "REQUIREMENTS.md"))
        entries = requirements_in(Document(text))
        owners = owners_by_name(project.phases)
        owned = {each.id for each in entries if ids & set(each.owners_among(owners))}
    else:
        owned = {each.id for each in listed if each.phase is None or each.phase in ids}
    return [each for each in listed if each.id in owned or _is_among(each, cited)]


def _in_doubt(
    requirements: Sequence[Requirement], phases: Sequence[Phase], blocking: Sequence[OpenItem]
) -> set[str]:
    """The ids of those that something which was accepted as open may bear on."""
    # A gap or a failed trial has counted against the requirements that it names, or against all.
    counted = {(phase.id, kind) for phase in phases if phase.wanting for kind in ("gap", "uat")}
    items = [item for item in blocking if (item.phase, item.kind) not in counted]
    ids = {item.phase for item in items if item.phase}
    keys = _cited([phase for phase in phases if phase.id in ids])
    keys.update(requirement_key(id) for item in items for id in REQUIREMENT_ID.findall(item.text))
    cited = _cited(phases)
    return {
        each.id
        for each in requirements
        if _is_among(each, keys)
        or each.phase in ids
        or (items and not each.phase and not _is_among(each, cited))
    }


def _cited(phases: Sequence[Phase]) -> set[str]:
    return {key for phase in phases for plan in phase.plans for key in cited_by(plan)}


def _is_among(requirement: Requirement, keys: Collection[str]) -> bool:
    return any(requirement_key(name) in keys for name in requirement.names)


def _said(summaries: Iterable[str], kind: str) -> list[str]:
    entries = (registers.in_summary(summary, "") for summary in summaries)
    return _in_turn([entry.text for entry in each if entry.kind == kind] for each in entries)


def _in_turn(lists: Iterable[list[str]]) -> list[str]:
    """Each one's first comes before any second, so a list that is cut covers all the work."""
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists)))))


def _overruled(files: Files, home: str) -> set[str]:
    entries = registers.decisions_in(_text(files, find(files, home, DECISIONS)))
    return {entry.text for entry in entries if entry.superseded_by}


def _text(files: Files, path: str | None) -> str:
    try:
        return read_text(files, path) or ""
    except InputError:
        return ""


def _bullets(texts: Sequence[str], most: int) -> list[str]:
    lines = [f"- {with_code_spans(text, 300)}" for text in texts[:most]]
    return [*lines, f"- And {len(texts) - most} more"] if len(texts) > most else lines
