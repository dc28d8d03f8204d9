"""A merge neither drops a person's words, nor moves them, nor hides a clash between them."""

import pytest
from test_merging import STATE, Clone, merged

from gsd_git.planning.dotplanning.state_patch import _STATUSES

POSITION = (
    "# State\n\n## Current Position\n\nTotal Plans in Phase: {}\nLast date: 2030-01-0{}\n{}\n"
)


@pytest.mark.parametrize(
    ("field", "old", "derived"),
    [
        *(("Status: ", "Not started", each[0].format("02")) for each in _STATUSES.values()),
        ("Phase: ", "1 of 3 (Import)", "2 of 3 (Search) — EXECUTING"),
        ("Plan: ", "Not started", "1 of 2 in current phase"),
        ("**Current focus:** ", "Phase 1 — Import", "Phase 2 — Search"),
        ("**Active Slice:** ", "None", "S02: Search"),
        ("Stopped at: ", "Nothing has run yet", "Completed 01-01-PLAN.md"),
        ("Last session: ", "2029-01-01", "2029-01-02T10:00:00.000Z"),
        ("Resume file: ", "None", ".planning/phases/01-a/01-CONTEXT.md"),
        ("Progress: ", "[░░] 0%", "[█░] 50% (1 of 2 plans complete)"),
        ("\n## Next Action\n\n", "Plan milestone M001.", "Execute T01: Do it in slice S01."),
    ],
)
def test_words_in_the_state_file_beat_a_derived_value_and_conflict_with_words(field, old, derived):
    def state(day, value):
        return POSITION.format(day, day, field + value)

    base, words = state(1, old), "Blocked, ask legal"
    for other in (old, derived):
        assert merged("STATE.md", base, state(2, words), state(3, other)) == state(3, words)
    text = merged("STATE.md", base, state(2, words), state(3, "Ship it now"), conflict=True)
    assert words in text and "Ship it now" in text
    assert merged("STATE.md", base, state(2, "TBD"), state(3, derived)) == state(3, derived)


def test_progress_that_is_measured_amid_words_is_no_conflict():
    base, ours, theirs = (POSITION.format(n, n, f"Progress: {n}% of our rewrite") for n in "123")
    assert merged("STATE.md", base, ours, theirs) == theirs


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")[:-2]])
def test_deriving_the_state_after_a_merge_leaves_a_persons_words(saved):
    base, ann = Clone("planning"), Clone("planning")
    ann.build(1, 1)
    ann.write("STATE.md", saved(STATE.replace("Ready to plan", "Blocked, ask legal")))
    text = ann.merged_with(base, base).text("STATE.md")
    assert "Status: Blocked, ask legal" in text and "Phase: 2 of 3" in text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("PROJECT.md", "Updated 3 endpoints need {}.\n"),
        ("PROJECT.md", "**Updated:** we ship {}.\n"),
        ("PROJECT.md", "**Updated:** 2030-01-01, we ship {}.\n"),
        ("STATE.md", "### Blockers\n\n- Progress: vendor said {}\n"),
        ("STATE.md", "### Blockers\n\n- Last activity: 2030-01-01 — vendor said {}\n"),
        ("STATE.md", "Phase: 1 of 3 (Import) — waits for {}\n"),
        ("OVERRIDES.md", "**Scope:** {}\n"),
        ("CAPTURES.md", "**Resolved:** by {}\n"),
    ],
)
def test_prose_that_only_looks_like_a_field_conflicts(name, text):
    sides = [text.format(word) for word in ("nothing", "billing", "search")]
    result = merged(name, *sides, conflict=True)
    assert "billing" in result and "search" in result


LISTS = "# P\n\n## Must\n\n- A\n- B\n\n## Never\n\n- C\n\n## End\n"


@pytest.mark.parametrize(
    ("old", "added", "instead"),
    [
        ("- B\n", "  - but this\n", ""),
        ("- B\n", "\n  but this\n", ""),
        ("- B\n", "but this\n", ""),
        ("- B\n", "  - but this\n", "- Other\n"),
        ("\n## Never\n\n- C\n", "\n### Cards\n\n- but this\n", ""),
        ("\n## Never\n\n- C\n", "- but this\n", ""),
        ("\n## Never\n\n- C\n", "- but this\n", "\n## Soon\n\n- D\n"),
    ],
)
def test_what_is_added_under_something_that_is_gone_conflicts(old, added, instead):
    sides = LISTS.replace(old, old + added), LISTS.replace(old, instead)
    text = merged("PROJECT.md", LISTS, *sides, conflict=True)
    assert (old + added).strip() in text.partition("<<<<<<<")[2].partition("=======")[0]


@pytest.mark.parametrize("more", ["  wrapped\n", "wrapped\n", "  - sub\n", "\n  A paragraph.\n"])
@pytest.mark.parametrize("bullet", ["- Analytics\n", "- 2FA\n", "- z\n  - y\n"])
def test_what_goes_on_with_a_bullet_stays_with_it(more, bullet):
    def after_b(text):
        return LISTS.replace("- B\n", f"- B\n{text}")

    assert merged("PROJECT.md", LISTS, after_b(more), after_b(bullet)) == after_b(more + bullet)
    both = merged("PROJECT.md", LISTS, after_b(f"- 1st\n{more}"), after_b(bullet))
    assert f"- 1st\n{more}" in both and bullet in both


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (("- B\n", ""), ("- A\n", "- A\n  - sub\n")),
        (("- B\n", ""), ("\n\n## Never", "\n- New\n\n## Never")),
        (("## Must", "## Should"), ("- B\n", "- B\n- New\n")),
        (("\n## Never\n\n- C\n", ""), ("## End", "## New\n\n- D\n\n## End")),
    ],
)
def test_an_addition_beside_what_is_gone_is_no_conflict(ours, theirs):
    text = merged("PROJECT.md", LISTS, LISTS.replace(*ours), LISTS.replace(*theirs))
    assert text == LISTS.replace(*theirs).replace(*ours)


@pytest.mark.parametrize("place", ["- B\n", "- C\n"])
@pytest.mark.parametrize("entry", ["- [ ] **AUTH-02**: {}\n  - more\n", "- **AUTH-02**: {}\n"])
def test_one_id_for_two_requirements_conflicts_wherever_they_are(entry, place):
    ours = LISTS.replace("- B\n", "- B\n" + entry.format("logout"))
    theirs = LISTS.replace(place, place + entry.format("SSO"))
    text = merged("REQUIREMENTS.md", LISTS, ours, theirs, conflict=True)
    assert f"<<<<<<< ours\n{entry.format('logout')}=======" in text
    assert f"=======\n{entry.format('SSO')}>>>>>>>" in text
    merged("REQUIREMENTS.md", LISTS, ours, theirs.replace("-02", "-03"))


@pytest.mark.parametrize("old", ["", "- [ ] TBD\n", "- [ ] 01-01: TBD\n"])
def test_one_id_for_two_plans_conflicts_within_a_phase_only(old):
    base, plan = "### Phase 1: A\n\nPlans:\n", "- [ ] 01-01-PLAN.md — {}\n"
    sides = [base + plan.format(words) for words in "xy"]
    text = merged("ROADMAP.md", base + old, *sides, conflict=True)
    assert f"{plan.format('x')}=======\n{plan.format('y')}" in text
    merged("ROADMAP.md", base + old, sides[0], sides[0].replace("[ ]", "[x]"))
    merged("ROADMAP.md", "", sides[0], sides[1].replace(": A", ": B"))
