"""Whatever is written to frontmatter reads back the same."""

from datetime import UTC, date, datetime

import pytest
import yaml
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from gsd_git.planning.dotgsd import preferences
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import new_frontmatter, rewrite_value, stamped

PIECES = [
    *"aeTxé語019 .,-_—()/:#'\"\\[]{}&*!|>%@`~=+\t\r\n\x00\x7f\x85\xa0\u2028\ufeff\udc80\U000e0001",
    *("yes", "No", "null", "true", "False", "0x1F", "1e3", ".inf", "2030-01-02", "12:30", "---"),
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=4).map("".join) | st.text()


def through_yaml(text):
    return yaml.safe_load(text.split("\n---\n")[0])


def front(text):
    return Frontmatter(Document(text), "file")


@seed(1)
@settings(max_examples=500)
@given(TEXT)
def test_any_text_reads_back_the_same_through_both_readers(value):
    values = {"one": value, "list": [value, "x"], "mapping": {"inner": value}}
    text = new_frontmatter(values)
    assert through_yaml(text.encode().decode()) == values
    assert front(text).nested("list") == values["list"]
    assert front(text).nested("mapping") == values["mapping"]
    # A single value is trimmed when it is read.
    assert front(text).text("one") == (value.strip() or None)


@seed(2)
@given(TEXT, st.sampled_from(["Prose\n", "---\nkey:\n  - old\n---\n", "---\n  other: 1\n---\n"]))
def test_a_stamp_reads_back_with_the_same_spelling(value, start):
    text = stamped(start, {"key": value})
    read = through_yaml(text)["key"]
    assert (read if isinstance(read, str) else str(read).lower()) == value
    assert front(text).text("key") == (value.strip() or None)
    assert stamped(text, {"key": value}) == text


@pytest.mark.parametrize(
    "value, written",
    [
        *((word, word) for word in ("passed", "gaps_found", "PAY-12", "T01", "3", "true")),
        *((text, f'"{text}"') for text in ("01-02", "2.10", "010", "2030-01-02", "no", "#12")),
        (["M001"], '["M001"]'),
    ],
)
def test_the_usual_values_in_a_new_block(value, written):
    assert stamped("# Body\n", {"key": value}) == f"---\nkey: {written}\n---\n\n# Body\n"


def test_dates_and_times_are_written_as_such():
    values = {"day": date(2030, 1, 2), "time": datetime(2030, 1, 2, 3, 4, tzinfo=UTC)}
    assert through_yaml(new_frontmatter(values)) == values


@pytest.mark.parametrize(
    "old, new, written",
    [
        ("2030-01-02", "2030-01-03", "2030-01-03"),
        ("x", "2030-01-03 — Completed 01-02", "2030-01-03 — Completed 01-02"),
        ("1", "2", "2"),
        ("'1'", "2", '"2"'),
        ("Export", "No", '"No"'),
    ],
)
def test_a_rewritten_value_keeps_its_form_where_that_is_safe(old, new, written):
    document = Document(f"---\nkey: {old}\n---\n")
    assert rewrite_value(document, range(1, 2), lambda _: new)
    assert document.lines[1] == f"key: {written}"


def test_a_setting_keeps_its_type_and_so_do_its_neighbours():
    text = "---\ngit: {auto_push: false, depth: 3}\n---\n"
    text = preferences.with_value(text, "P", "git.base_branch", "2")
    assert through_yaml(text) == {"git": {"auto_push": False, "depth": 3, "base_branch": "2"}}
