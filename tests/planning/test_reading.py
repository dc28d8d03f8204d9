"""Loading `.planning/` as people really write it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gsd_git.config import Config, Layer, load_config
from gsd_git.errors import InputError
from gsd_git.model import Progress
from gsd_git.planning.discovery import layout_at
from gsd_git.planning.dotgsd.requirements import requirements_in
from gsd_git.planning.files import DiskFiles
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.markdown import frontmatter
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter

LAYOUT = layout_at(PlanningRoot("planning", "", ".planning", ".planning"))
PLAN = "---\nwave: 2\ndepends_on: [03-01]\nfiles_modified:\n  - src/café.py\n---\n# Título\n"


@pytest.fixture
def load(tmp_path):
    def load(files, **config):
        for name, text in files.items():
            is_in_phase = "/" in name and not name.startswith("milestones/")
            path = tmp_path / ".planning" / ("phases" if is_in_phase else "") / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return LAYOUT.load(DiskFiles(tmp_path), Config(**config))

    return load


def plans(project):
    return {plan.id: plan for plan in project.plans}


@pytest.mark.parametrize(
    "spelling",
    ["01", "1", '"03-01"', "3-1", "03-01-login", "03-01-PLAN.md", "PAY-03-01", "03-01-LOGIN"],
)
def test_every_spelling_of_a_dependency_resolves(load, spelling):
    files = {"03-x/03-01-login-PLAN.md": "", "03-x/03-02-PLAN.md": PLAN.replace("03-01", spelling)}
    plan = plans(load(files))["03-02"]
    assert (plan.depends_on, plan.errors) == (("03-01",), ())


def test_ids_stay_text(load):
    project = load(
        {
            "2.1-a/2.1-01-PLAN.md": "",
            "2.10-b/2.10-01-PLAN.md": "",
            "03A-c/03A-01-PLAN.md": "---\ndepends_on: [2.10]\n---\n",
            "04-d/04-01-PLAN.md": "---\ndepends_on: [03a-01]\n---\n",
        }
    )
    assert [phase.id for phase in project.phases] == ["2.1", "2.10", "03A", "04"]
    assert plans(project)["03A-01"].depends_on == ("2.10-01",)
    assert plans(project)["04-01"].depends_on == ("03A-01",)


def test_a_dependency_on_archived_work_is_met(load):
    files = {"milestones/v1-phases/03-x/03-01-PLAN.md": "", "04-y/04-01-PLAN.md": PLAN}
    plan = plans(load(files))["04-01"]
    assert (plan.depends_on, plan.errors) == ((), ())


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + PLAN,
        PLAN.replace("\n", "\r\n"),
        "\n\n" + PLAN,
        PLAN.replace("wave", "Wave").replace("depends_on", "depends-on"),
        PLAN.replace("wave: 2", 'wave: "2"  # later'),
        PLAN.replace("wave", 'truths: [a: "b" c\n  - {{ broken\nwave'),
        PLAN.replace("  - src", "\t- ./src"),
        PLAN.replace("[03-01]", "03-01"),
    ],
    ids=["bom", "crlf", "blank", "case", "quoted", "bad-unused-key", "tab", "bare"],
)
def test_a_plan_reads_the_same_however_it_was_saved(load, saved):
    plan = plans(load({"03-x/03-01-PLAN.md": "", "03-x/03-02-PLAN.md": saved}))["03-02"]
    read = (plan.declared_wave, plan.depends_on, plan.files, plan.title, plan.errors)
    assert read == (2, ("03-01",), ("src/café.py",), "Título", ())


@pytest.mark.parametrize(
    "objective",
    [
        "Add a total to each invoice",
        "\nAdd a total\nto each invoice\n\nin cents\n",
        "Add a total to\neach invoice\nPurpose: tax\n",
        "\n\nAdd a total to each invoice\n- in cents\n",
    ],
)
def test_the_title_is_how_the_objective_begins_even_if_that_is_wrapped(load, objective):
    project = load({"03-x/03-01-PLAN.md": f"<objective>{objective}</objective>\nMore text\n"})
    assert plans(project)["03-01"].title == "Add a total to each invoice"


def test_a_phase_is_found_by_its_whole_number(load):
    files = {f"{folder}/01-PLAN.md": "" for folder in ("10-x", "01.1-y", "PAY-01-z")}
    assert LAYOUT.find_phase(load(files), "1").folder.endswith("PAY-01-z")
    with pytest.raises(InputError, match=r"ambiguous: .*01-twin, .*PAY-01-z"):
        LAYOUT.find_phase(load({"01-twin/CONTEXT.md": ""}), "1")


@pytest.mark.parametrize(
    "plan, summary, id",
    [
        ("05-02-PLAN.md", "05-02-SUMMARY.md", "05-02"),
        ("05-02-api-PLAN.md", "05-02-SUMMARY.md", "05-02"),
        ("05-02-plan.md", "05-02-Summary.md", "05-02"),
        ("02-PLAN.md", "02-SUMMARY.md", "05-02"),
        ("PLAN.md", "SUMMARY.md", "05-01"),
        ("plans/PLAN-02-api.md", "plans/SUMMARY-02-api.md", "05-02"),
    ],
)
def test_a_summary_finishes_its_plan_under_every_naming(load, plan, summary, id):
    assert plans(load({f"05-x/{plan}": ""}))[id].progress is Progress.PENDING
    assert plans(load({f"05-x/{summary}": ""}))[id].progress is Progress.DONE


def test_progress_comes_from_summaries_and_not_from_checkboxes(load):
    roadmap = "### Phase 5: X\n- [x] 05-01: claims to be done\n"
    files = {"ROADMAP.md": roadmap, "05-x/05-01-PLAN.md": "", "05-x/05-01-PLAN-OUTLINE.md": ""}
    assert [(p.id, p.progress) for p in load(files).plans] == [("05-01", Progress.PENDING)]


def test_later_config_layers_win_and_the_rest_is_inherited():
    root = {"parallelization": {"max_concurrent_agents": 2}, "workflow": {"test_command": "a"}}
    layers = [Layer("root", root), Layer("stream", {"project_code": "PAY", "workflow": "prose"})]
    config = load_config(layers, {"testcommand": "b"})
    assert (config.jobs, config.project_code, config.test_command) == (2, "PAY", "b")
    assert load_config([Layer("x", {"parallelization": False})], {}).jobs == 1


WORDS = st.text("0123456789.-abcXYZ_/", min_size=1, max_size=8).map("0{}".format)


NOISE = st.text("ab:[{\"' ")


@given(st.lists(WORDS, max_size=5), st.sampled_from(["\n", "\r\n"]), st.booleans(), NOISE)
def test_a_list_survives_any_style_and_any_neighbour(items, ending, as_block, noise):
    value = "".join(f"\n  - {item}" for item in items) if as_block else f" [{', '.join(items)}]"
    text = f"---\nother: {noise}\ndepends_on:{value}\nlast: {noise}\n---\n".replace("\n", ending)
    assert Frontmatter(Document(text), "plan").texts("depends_on") == items


@given(st.lists(st.text("-: \t[]{}&*!|>'\"#,wave1\ufeff\x00", max_size=12), max_size=6))
def test_any_frontmatter_gives_values_or_an_error_that_says_where(lines):
    front = Frontmatter(Document("\n".join(["---", "wave:" + "\n".join(lines), "---"])), "plan")
    try:
        assert all(isinstance(value, str) for value in front.texts("wave"))
    except InputError as error:
        assert error.message.startswith("plan:2: wave: ")


@given(st.lists(st.sampled_from([*'a1._-/, "[]', "null", "...", "\n  - ", ", "]), max_size=8))
def test_a_value_that_is_read_without_yaml_is_what_yaml_would_give(pieces):
    text = "".join(pieces)
    for source in (text, f"[{text}]", f"\n  - {text}"):
        if frontmatter._PLAIN.fullmatch(source):
            assert frontmatter._scalars(source) == frontmatter.yaml_scalars(source)


def test_gsd2_requirements_may_keep_ids_of_another_form():
    text = "### AUTH-01 — Sign in\n- Status: validated\n### UTF-8 notes\n### R002: Tea\n"
    found = [entry.requirement[:3] for entry in requirements_in(Document(text))]
    assert found == [("AUTH-01", "Sign in", True), ("R002", "Tea", False)]
