"""`ship.pr_body_sections`, and `ship --dry-run`."""

import pytest
from harness import PHASE

from gsd_git.workflow.team_sections import _without_html

SECTIONS = [
    {"heading": "Risks <b>", "source": "STATE.md ## None || plan.md ## Risks", "fallback": "No"},
    {"heading": "Off", "enabled": False, "fallback": "No"},
    {"heading": "Outside", "source": "../shared.txt ## one || notes.md ## Risks"},
    "nonsense",
    {"heading": "Sign-off", "template": "- {phase_name} {padded_phase} {base_branch} {0.x}"},
    {"heading": "Rollback", "source": "SUMMARY.md ## Rollback", "fallback": "Revert \x1b[2Jit."},
]


def test_the_teams_sections_come_last_and_a_dry_run_changes_nothing(project):
    project.git("switch", "-qc", "tea")
    project.config(ship={"pr_body_sections": SECTIONS})
    project.write("notes.md", "## Risks\nPrivate\n")
    project.plan(
        "01-01", body="## risks\r\n\r\n- <i>Slow</i> `<a>` <!-- x -->\n\n<tasks>\n</tasks>"
    )
    project.write(f"{PHASE}/01-01-SUMMARY.md", "# Done\n")
    project.commit()
    refs = project.git("for-each-ref")

    text = project.gsd("ship", "--dry-run", "--open", "--code-only", "--branch", "new").out

    assert text[text.index("## Risks") :].split("\n\n") == [
        *("## Risks &lt;b&gt;", "- &lt;i>Slow&lt;/i> `<a>`"),
        *("## Sign-off", "- Core 01 main {0.x}"),
        *("## Rollback", "Revert it.\n"),
    ]
    assert project.git("for-each-ref") == refs


@pytest.mark.parametrize(
    "text, shown", [("```\n<a>\n```", "```\n<a>\n```"), ("```\n<a>", "\\```\n&lt;a>")]
)
def test_quoted_code_stays_code_unless_it_would_run_on(text, shown):
    assert _without_html(text) == shown
