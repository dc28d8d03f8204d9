"""Requirements' ids are read as people write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.planning.derivation import Findings
from gsd_git.planning.dotgsd.requirements import requirements_in
from gsd_git.planning.dotplanning.requirements import Register
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.requirement_ids import ids_in, requirements_of


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("PAY-01, PAY-02 and PAY-07", "PAY-01 PAY-02 PAY-07"),
        ("[PAY-01, PAY-02]", "PAY-01 PAY-02"),
        ("`PAY-01`; **PAY-02**, [PAY-03](REQUIREMENTS.md#pay-04)", "PAY-01 PAY-02 PAY-03"),
        ("PAY-01 (PAY-03 waits for phase 2), PAY-04 [like PAY-05]", "PAY-01 PAY-04"),
        ("PAY-01; PAY-03 is deferred", "PAY-01"),
        ("PAY-01 — see also PAY-03", "PAY-01"),
        ("PAY-08..PAY-10", "PAY-08 PAY-09 PAY-10"),
        ("PAY-01..03, TAX-1 through TAX-3", "PAY-01 PAY-02 PAY-03 TAX-1 TAX-2 TAX-3"),
        ("PAY-01 – PAY-03", "PAY-01 PAY-02 PAY-03"),
        ("R001-R003", "R001 R002 R003"),
        ("PAY-01/02, 05", "PAY-01 PAY-02 PAY-05"),
        ("PAY-01, 3 more later", "PAY-01"),
        ("PAY-02.1, PAY-02.2 to PAY-02.4", "PAY-02.1 PAY-02.2 PAY-02.3 PAY-02.4"),
        ("R1, FR2, NFR-3a", "R1 FR2 NFR-3a"),
        ("PAY-01、PAY-02（延后 PAY-03）", "PAY-01 PAY-02"),
        ("PAY-01,\n  PAY-02,\nPAY-03\n**Plans**: PAY-04", "PAY-01 PAY-02 PAY-03"),
        ("\n\n- PAY-01: as in PAY-09\n- [ ] **PAY-02**\n- [ ] 01-01-PLAN.md", "PAY-01 PAY-02"),
        ("None (groundwork for PAY-01)", ""),
        ("TBD\n\nPAY-01 comes later.", ""),
    ],
)
def test_a_phases_line_gives_its_ids_and_no_others(written, meant):
    assert requirements_of(f"**Goal**: PAY-99\n**Requirements**: {written}") == meant.split()


@given(
    st.integers(0, 120), st.integers(0, 30), st.integers(1, 3), st.sampled_from(["..", " to ", "–"])
)
def test_a_range_gives_every_id_in_it(first, more, width, dots):
    ids = [f"UI-{number:0{width}}" for number in range(first, first + more + 1)]
    assert ids_in(f"{ids[0]}{dots}{ids[-1]}") == ids


@given(st.text("PAY-01.,()[] /\n*to", max_size=60))
def test_whatever_is_read_as_an_id_reads_back_as_itself(text):
    assert all(ids_in(id) == [id] for id in ids_in(text))


REGISTER = """\
- [ ] **PAY-01**: An amount is kept
      in cents
- [ ] S3 upload works

### FR2: Receipts
- [x] They are printed
- [ ] They are mailed

| Requirement | Phase | Status |
|---|---|---|
| PAY-01: Amounts | 1 | ⬜ Pending |
| PAY-02..03 | 1 | Planned (late) |
| PAY-04 | 1 | Deferred |
| PAY-05 | 1 | [ ] |
"""


def test_every_form_is_listed_whole():
    texts = {each.id: each.text for each in Register(REGISTER).listed()}
    assert list(texts) == ["PAY-01", "FR2", "PAY-02", "PAY-03", "PAY-05"]
    assert (texts["PAY-01"], texts["FR2"]) == ("An amount is kept in cents", "Receipts")


def test_every_form_is_marked_in_its_own_style_or_named():
    register = Register(REGISTER)
    left = register.patch(
        dict.fromkeys(["fr2", *(f"pay-{n}" for n in range(1, 6))], True), Findings()
    )
    assert set(register.document.lines) - set(REGISTER.split("\n")) == {
        "- [x] **PAY-01**: An amount is kept",
        "- [x] They are mailed",
        "| PAY-01: Amounts | 1 | ✅ Complete |",
        "| PAY-02..03 | 1 | Complete (late) |",
        "| PAY-05 | 1 | [x] |",
    }
    assert list(left.values()) == ["PAY-04 is met, but its row says Deferred, and was left alone"]


def test_a_status_in_a_persons_own_words_is_never_reworded():
    text = "- [ ] **R1**: a\n\n| Id | Status |\n|-|-|\n"
    text += "| R1 | Blocked on review |\n| R2 | Done in May |\n"
    for is_met, named in ((True, ["r1"]), (False, ["r2"])):
        register = Register(text)
        assert list(register.patch({"r1": is_met, "r2": is_met}, Findings())) == named
        assert register.document.text() == text


def test_gsd2_headings_need_no_fields():
    text = "### FR1: Upload\n\n### OAUTH2 login\n\n### R7 Export\n\n### PAY-02.1 — Cents\n"
    found = [entry.requirement[:2] for entry in requirements_in(Document(text))]
    assert found == [("FR1", "Upload"), ("R7", "Export"), ("PAY-02.1", "Cents")]
