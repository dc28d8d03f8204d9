"""The example in docs/forensics.md prints what it shows."""

from pathlib import Path

import pytest
from harness import Project
from test_walkthroughs import DOCS, follow


@pytest.mark.slow
@pytest.mark.usefixtures("quick_start")
def test_the_example_is_what_a_plan_that_failed_twice_gives(tmp_path):
    (tmp_path / "ledger").mkdir()
    ledger = Project(tmp_path / "ledger", tmp_path)
    ledger.run("sh", Path(__file__).with_name("held_ledger.sh"))
    ledger.gsd("wave", code=1)
    ledger.gsd("retry", "03-02", "--exec", 'echo Done again. >"$GSD_OUTPUT"', code=1)

    follow((DOCS / "forensics.md").read_text(), ledger)
