"""A pull request's text and branch. plugins/github tests opening one."""

import pytest
from harness import PHASE, ROADMAP

SUMMARY = r"finish '---\nkey-decisions: [Cents]\n---\n# Title\n\n**Tea <b>sells</b> | `<now>`.**'"


@pytest.fixture
def built(project):
    section = "**Goal**: Sell tea\n**Ticket**: PAY-7\n**Requirements**: TEA-01, TEA-02\n**Plans**"
    project.write(".planning/ROADMAP.md", ROADMAP.replace("**Plans**", section))
    project.write(
        ".planning/REQUIREMENTS.md",
        "- [ ] **TEA-01**: Sell\n- [ ] **TEA-02**: `a_b` ships\n- [ ] **X-1**: No\n",
    )
    project.commit()
    project.git("switch", "-qc", "tea")
    project.plan("01-01", requirements=["TEA-01"])
    project.plans("01-02")
    project.wave({"01-01": f"work; {SUMMARY}"})
    return project


def test_the_text_comes_from_summaries_verification_requirements_and_tickets(built):
    built.write(f"{PHASE}/01-VERIFICATION.md", "---\nstatus: gaps_found\nscore: 1/2\n---\n")
    built.commit()
    result = built.gsd("ship")
    assert "found gaps" in result.err and built.git("branch").split() == ["main", "*", "tea"]
    assert result.out.split("\n\n") == [
        *("PAY-7: Core", "Sell tea", "## Changes"),
        "- **01-01** Tea &lt;b&gt;sells&lt;/b&gt; \\| `<now>`.\n- **01-02** Plan 01-02",
        *("## Requirements", "- [x] TEA-01: Sell\n- [ ] TEA-02: `a_b` ships"),
        *("## Verification", "Gaps were found (1/2)."),
        *("## Open", "- **Blocking:** gap in 01: the verification found gaps", "## Checks"),
        "\n".join(
            f"- **{id}**\n  - nothing was checked: no tests were found" for id in ("01-01", "01-02")
        ),
        *("## Decisions", "- Cents"),
        *("## Tickets", "- PAY-7\n"),
    ]
    assert "--draft" in built.gsd("ship", "--open", code=1).err
    built.sh("echo '- [x] Phase 1: Core' >>.planning/ROADMAP.md; git commit -qam tick")
    assert "found gaps" in built.gsd("ship", "--open", code=1).err
    built.git("remote", "add", "origin", "https://me:hunter2@example.invalid/x.git")
    refused = built.gsd("ship", "--open", "--draft", code=2).err
    assert "no plugin opens" in refused and "hunter2" not in refused


def test_a_code_only_branch_has_the_same_code_and_none_of_the_planning(built):
    built.sh(
        "git switch -q main; echo x | tee .planning/NOTE.md >new; git add .; git commit -qm new"
    )
    # As when a forge has merged the base into the pushed branch, and that is pulled.
    built.sh("git switch -qd tea; git merge -q --no-edit main; git tag pushed; git switch -q tea")
    built.sh("echo x >>.planning/STATE.md; git commit -qam note; git merge -q --no-edit pushed")
    tip, branch = (
        built.git("rev-parse", "tea"),
        built.gsd("ship", "--code-only", "--json").json["branch"],
    )

    assert built.git("diff", "--name-only", "main", branch).split() == ["01-01.txt", "01-02.txt"]
    assert (
        built.git("log", "--no-merges", "--format=%s", f"main..{branch}", "--", ".planning") == ""
    )
    assert sorted(built.subjects("--no-merges", f"main..{branch}")) == [
        f"feat(01-0{n}): change 01-0{n}.txt" for n in (1, 2)
    ]
    assert "Ticket: PAY-7" in built.git("log", "-1", "--no-merges", branch, "--", "01-01.txt")

    first = built.git("rev-parse", branch)
    built.gsd("ship", "--code-only")
    assert built.git("rev-parse", branch, "tea").split() == [first, tip]
    built.git("branch", "mine", "tea")
    assert "other commits" in built.gsd("ship", "--code-only", "--branch", "mine", code=1).err


@pytest.mark.both_layouts
def test_there_is_nothing_to_ship_until_a_plan_has_landed(project):
    project.plans("01-01")
    project.gsd("ship", code=2)
    project.wave()
    assert project.gsd("ship", "--json").json["title"] == "Phase 01: Core"
