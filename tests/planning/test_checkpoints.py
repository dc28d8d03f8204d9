import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_git.planning.checkpoints import question_in

PLAN = """\
<task type="auto"><name>Build</name></task>
<task type="checkpoint:human-verify" gate="blocking">
  <how-to-verify>Open the <b> page</how-to-verify>
</task>
<task type='checkpoint:decision'><decision>Tea or coffee</decision></task>
"""
REPORT = "## Task Commits\n\n1. Build it\n\n## Deviations from Plan\n\nNone.\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "summary",
    [
        f"---\nstatus: paused\n---\n## Checkpoint\n\nIs it teal?\n\n{REPORT}",
        f"\ufeff---\nstatus: paused\nquestion: >\n  Is it teal?\n---\n{REPORT}",
        f"Is it teal?\n\n{REPORT}",
        f"{REPORT}\n## Verification\n\nIs it teal?\n",
        f"{REPORT}\n## Über die Farbe\n\n```\n# Files\nIs it teal?\n```\n" + "more\n" * 2000,
    ],
    ids=["section", "frontmatter", "top", "in a report", "long"],
)
def test_a_question_is_found_wherever_it_is(summary, newline):
    question = question_in(summary.replace("\n", newline), PLAN, 0)
    assert "Is it teal?" in question
    assert not any(text in question for text in ("Build it", "paused", "Open the", "\r"))


def test_without_a_question_the_next_checkpoint_task_is_shown_too():
    summary = f"---\nstatus: paused\n---\nLook at the header.\n\n{REPORT}"
    first = question_in(summary, PLAN, 0)
    assert "how-to-verify: Open the <b> page" in first and first.endswith("Look at the header.")
    assert "Tea" not in first
    assert "Tea or coffee" in question_in(summary, PLAN, 1) == question_in(summary, PLAN, 5)


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.sampled_from(["---", "status: x", "## Files", "# A", "```", "<!--", "", "b"])))
def test_no_shape_of_summary_hides_the_question(lines):
    for at in range(len(lines) + 1):
        summary = "\n".join([*lines[:at], "  Is it teal?", *lines[at:]])
        assert "Is it teal?" in question_in(summary, "", 0)
