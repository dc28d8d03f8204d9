"""Reading the rethinker's proposal."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gsd_git.agents
from gsd_git.planning.proposal import ACTIONS, Unusable, parse

PROMPT = (Path(gsd_git.agents.__file__).parent / "roles/rethinker.md").read_text()
MOVE = {"action": "move-phase", "phase": "3", "after": "1", "why": "It is urgent."}


def text_of(*changes):
    return json.dumps({"summary": "Checked.", "changes": changes}, indent=1)


def problems_in(text):
    with pytest.raises(Unusable) as raised:
        parse(text, "P.json")
    return raised.value.problems


def test_the_prompt_has_a_sound_example_and_every_action_with_its_keys():
    [example] = re.findall(r"(?ms)^```json\n(.*?)^```", PROMPT)
    assert len(parse(example, "P.json").changes) == 3
    rows = dict(re.findall(r"(?m)^\| `(\w+-\w+)` \|(.*?)\|", PROMPT))
    keys = {action: re.findall(r"`(\w+)`", cell) for action, cell in rows.items()}
    assert keys == {action: [*needed, *more] for action, (needed, more) in ACTIONS.items()}


def test_a_file_is_read_the_same_however_it_was_saved():
    loose = text_of({**MOVE, "phase": 3, "to": None, "why": " It is\nurgent."})
    assert parse("\ufeff" + loose.replace("\n", "\r\n"), "P") == parse(text_of(MOVE), "P")


@pytest.mark.parametrize(
    "text, expected",
    [
        ("```json\n{}\n```", "P.json:1: not valid JSON"),
        ("", 'needs "summary"'),
        ("[" * 10_000, "nested deeper"),
        (text_of(*[MOVE] * 31), "up to 30 changes"),
        (text_of("park it"), '"action" is one of add-milestone'),
        (text_of({**MOVE, "why": " "}), '"why" must be text'),
        (text_of({**MOVE, "phase": 2.10}), '"phase" must be text in quotes'),
        (text_of({**MOVE, "to": "backlog"}), 'either "after" or "to"'),
        (text_of({**MOVE, "before": "1"}), 'takes no "before"'),
        (text_of({"action": "reorder-milestones", "first": [], "why": "So."}), "must name"),
        (text_of({"action": "add-phase", "name": "x" * 101, "goal": "g", "why": "w"}), "1 to 100"),
    ],
    ids=range(11),
)
def test_what_is_not_in_the_format_is_refused_with_the_cause(text, expected):
    [problem] = problems_in(text)
    assert expected in problem


def test_every_bad_change_is_named_at_once():
    found = problems_in(text_of({"action": "skip-phase"}, MOVE, {"action": "rename"}))
    assert [problem.partition(":")[0] for problem in found] == ["change 1", "change 3"]


VALUES = st.text("a1 \n\x1b", max_size=3) | st.sampled_from(
    [None, True, 1.5, 3, [], ["a"], [[]], {}]
)
KEYS = st.sampled_from(["why", "name", "goal", "phase", "after", "to", "milestone", "first"])


@given(st.sampled_from(list(ACTIONS)), st.dictionaries(KEYS, VALUES, max_size=2))
def test_a_change_is_either_refused_or_whole_and_on_one_line(action, others):
    needed = {key: ["a"] if key in ("first", "depends_on") else "a" for key in ACTIONS[action][0]}
    try:
        [change] = parse(text_of({"action": action, "why": "w", **needed, **others}), "P").changes
    except Unusable as error:
        assert error.message.startswith("change 1: ")
    else:
        assert {*change.texts, *change.lists} >= set(needed)
        assert all(text and text.isprintable() for text in (change.why, *change.texts.values()))
