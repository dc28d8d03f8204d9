"""Roadmaps in every form, for hypothesis, each with what it was made to say."""

from dataclasses import dataclass

from hypothesis import strategies as st

NAMES = ["Ledger", "Export", "Café", "Roles", "Mail", "Search", "Audit", "导出", "Billing"]
NAMES += ["Themes", "Import", "Sync", "Alerts", "Charts", "Backup"]
MARKS = {"shipped": "✅", "active": "🚧", "planned": "📋"}
WORDS = {"shipped": "SHIPPED 2030-01-01", "active": "In Progress", "planned": "Planned"}
TITLES = {
    "heading": "## {}\n\n{}",
    "details": "<details>\n<summary>{}</summary>\n\n{}</details>\n\n",
    "open details": "<details open><summary>{}</summary>\n\n{}</details>\n\n",
    "bold": "**{}**\n\n{}",
    "underlined": "{}\n------\n\n{}",
}
# In these, only a list of ranges or a table's column says which milestone has a phase.
FORMS = [*TITLES, "ranges", "table"]
# None of these ends a section, or is a milestone or a phase.
EXTRAS = [
    "",
    "\n---\n\nMore after a rule.\n",
    "\n```\n## v9.0 Fenced (In Progress)\n### Phase 77: Fenced\n```\n",
    "\n<details>\n<summary>✅ v1 notes (done)</summary>\n\nKeep cents.\n\n</details>\n",
    "\n##### v2 API\n\nA note.\n",
    "\n<!--\n### Phase 78: Hidden\n-->\n",
]


@dataclass
class MadePhase:
    id: str
    name: str
    version: str
    state: str
    is_ticked: bool
    depends_on: str | None
    # Empty in a roadmap that is only a list.
    section: str


@dataclass
class Made:
    text: str
    phases: list[MadePhase]
    active: str
    form: str
    ending: str

    def in_state(self, state):
        return [phase for phase in self.phases if phase.state == state]


@st.composite
def roadmaps(draw):
    form = draw(st.sampled_from(FORMS))
    states = ["shipped"] * draw(st.integers(0, 2)) + ["active"]
    states += ["planned"] * draw(st.integers(0, 2))
    has_boxes, has_sections = draw(st.sampled_from([(True, True), (True, False), (False, True)]))
    are_apart = form not in TITLES or (has_boxes and draw(st.booleans()))
    restarts = form in TITLES and draw(st.booleans())
    has_mark = draw(st.booleans())
    number = draw(st.sampled_from([1, 1, 8, 1040]))
    start, names = number, iter(NAMES)
    phases, listed, grouped, apart, rows = [], "", "", "", ""
    for index, state in enumerate(states):
        version, own = f"v{index + 2}.0", []
        number = start if restarts and state == "active" else number
        for position in range(draw(st.integers(1, 3))):
            is_ticked = state == "shipped" or (
                state == "active" and not position and draw(st.booleans())
            )
            depends_on = own[-1].id if own and has_sections else None
            name = next(names)
            needs = f"Phase {depends_on}" if depends_on else "Nothing (first phase)"
            section = (
                f"### Phase {number}: {name}\n**Goal**: To have {name}\n**Depends on**: {needs}\n"
                f"{draw(st.sampled_from(EXTRAS))}\n**Requirements**: REQ-{NAMES.index(name):02}\n"
            )
            own.append(
                MadePhase(
                    str(number), name, version, state, is_ticked, depends_on, section * has_sections
                )
            )
            number += 1
        phases += own
        mark = f"{MARKS[state]} " * has_mark
        span = "-".join(dict.fromkeys((own[0].id, own[-1].id)))
        ranged = f" - Phases {span}" * (form == "ranges")
        listed += f"- {mark}**{version} Part {index}**{ranged} ({WORDS[state].lower()})\n"
        boxes = "".join(
            f"- [{'x' if p.is_ticked else ' '}] **Phase {p.id}: {p.name}** - in short\n"
            for p in own
        )
        sections = "".join(f"{p.section}\n" for p in own if p.section)
        body = f"{boxes}\n" * has_boxes + sections * (not are_apart)
        title = f"{mark}{version} Part {index} ({WORDS[state]})"
        grouped += TITLES[form].format(title, body) if form in TITLES else boxes * has_boxes
        apart += sections * are_apart
        for each in own:
            status = "Complete" if each.is_ticked else "Not started"
            rows += f"| {each.id}. {each.name} | {version} | 0/0 | {status} |\n"
    text = "# Roadmap\n\n"
    if form not in TITLES or draw(st.booleans()):
        text += f"## Milestones\n\n{listed}\n"
    text += f"## Phases\n\n{grouped}\n" + f"## Phase Details\n\n{apart}" * bool(apart)
    if form == "table" or not has_boxes or draw(st.booleans()):
        text += (
            f"## Progress\n\n| Phase | Milestone | Plans | Status |\n|---|---|---|---|\n{rows}\n"
        )
    if draw(st.booleans()):
        section = "### Phase 999.1: Dreams (BACKLOG)\n**Goal**: One day\n"
        phases.append(MadePhase("999.1", "Dreams", "", "backlog", False, None, section))
        text += f"## Backlog\n\n{section}"
    text += draw(st.sampled_from(["", "\n---\n*Last updated: 2030-01-01*\n"]))
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    for phase in phases:
        phase.section = phase.section.replace("\n", ending)
    text = draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", ending)
    return Made(text, phases, f"v{states.index('active') + 2}.0", form, ending)
