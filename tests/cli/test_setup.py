"""`init`, `config` and `phase`."""

import json
from pathlib import Path

import pytest
from harness import PHASE, ROADMAP, Project, in_terminal
from hypothesis import assume, given
from hypothesis import strategies as st

from gsd_git.errors import InputError
from gsd_git.planning.json_file import with_value
from gsd_git.workflow.setup import repository_for

TEMPLATE = {
    "project_code": "{{project_code}}",
    "workflow": {"cleanup_worktrees": False, "ticket_pattern": "${PROJECT_CODE}-\\d{2}"},
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shop").mkdir()
    return Project(tmp_path / "shop", tmp_path)


def setting(project, key):
    found = project.gsd("config", "get", key, "--json").json
    return found["value"], found["source"]


def test_from_an_empty_folder_to_a_landed_wave(folder):
    folder.write("Makefile", "test:\n\ttrue\n")
    said = in_terminal(folder, "git gsd init --project-code BCS", {"Install hooks": "y"})
    assert "Made a git repository" in said and "Check: make test" in said
    assert folder.dirt == "?? Makefile" and setting(folder, "test_command") == (
        "make test",
        "detected",
    )

    added = folder.gsd("phase", "add", "User", "Auth", "--json").json
    assert added == {"id": "01", "folder": ".planning/phases/BCS-01-user-auth"}
    folder.plan("01-01", folder=added["folder"])
    folder.commit()
    assert "GSD-Project: BCS" in folder.git("log", "-1")
    assert "warning" not in folder.wave().err
    assert "| 1. User Auth | 1/1 | In Progress | - |" in folder.read(".planning/ROADMAP.md")
    assert "Phase: 1 — User Auth" in folder.read(".planning/STATE.md")


@pytest.mark.parametrize("place", ["~", "~/..", "/", "/etc", "/usr/bin", "/tmp", "/dev/shm"])
def test_init_refuses_home_and_system_folders(place):
    """Asked of the function, so that a fault here could never write to such a folder."""
    with pytest.raises(InputError, match="home or system folder"):
        repository_for(Path(place).expanduser().resolve())


def test_an_empty_git_folder_above_is_no_repository_but_a_broken_one_is_named(folder):
    (folder.scratch / ".git").mkdir()
    assert repository_for(folder.path) is None
    (folder.scratch / ".git/config").touch()
    with pytest.raises(InputError, match="not a git repository"):
        repository_for(folder.path)


def test_init_never_overwrites(project):
    project.write(".planning/config.json", '{"project_code": "OLD"}')
    project.sh("git mv .planning/STATE.md .planning/state.md")
    project.commit()
    before = project.tip
    result = project.gsd("init", "--project-code", "NEW", cwd=project.path / ".planning")
    assert (project.tip, project.dirt) == (
        before,
        "",
    ) and "config set project_code NEW" in result.err
    assert not project.has(".git/hooks/commit-msg")


@pytest.mark.parametrize("form", ["file", "folder", "url", "url#path"])
def test_a_template_is_filled_in_with_the_project_code(project, folder, form):
    project.write("config.json", json.dumps(TEMPLATE))
    project.write("teams/shop.json", "\ufeff" + json.dumps(TEMPLATE))
    project.commit()
    url = f"file://{project.path}"
    forms = {"file": project.path / "teams/shop.json", "folder": project.path, "url": url}
    template = forms.get(form, f"{url}#teams/shop.json")
    assert "--project-code" in folder.gsd("init", "--template", template, code=2).err
    assert list(folder.path.iterdir()) == []

    folder.gsd("init", "--template", template, "--project-code", "PAY")

    workflow = {"cleanup_worktrees": False, "ticket_pattern": "PAY-\\d{2}"}
    assert json.loads(folder.read(".planning/config.json")) == {
        "project_code": "PAY",
        "workflow": workflow,
    }


def test_each_value_names_its_layer(project):
    (project.scratch / "team.json").write_text(json.dumps(TEMPLATE))
    project.config({"agent": "claude"}, project_code="PAY", mode="yolo")
    project.gsd("init", "--template", project.scratch / "team.json")
    project.gsd("config", "set", "--personal", "workflow.plan_timeout", "60")
    found = project.gsd("config", "list", "--json").json
    assert {
        key: tuple(found[key].values()) for key in found if found[key]["source"] != "default"
    } == {
        "project_code": ("PAY", ".planning/team-config.json"),
        "workflow.cleanup_worktrees": (False, ".planning/team-config.json"),
        "workflow.ticket_pattern": ("PAY-\\d{2}", ".planning/team-config.json"),
        "workflow.agent": ("claude", ".planning/config.json"),
        "mode": ("yolo", ".planning/config.json"),
        "workflow.plan_timeout": (60, "git config"),
    }


def test_config_set_changes_one_value_and_can_fix_a_bad_one(project):
    before = (
        '\ufeff{\r\n\t"é": [1,2.50],\r\n\t"workflow": {\r\n\t\t"plan_timeout": "soon"\r\n\t}\r\n}'
    )
    project.write(".planning/config.json", before)
    project.commit()
    project.gsd("config", "set", "workflow.plan_timeout", "90")
    project.gsd("config", "set", "use_worktrees", "no")
    after = before.replace('"soon"', '90,\r\n\t\t"use_worktrees": false')
    assert (project.read(".planning/config.json"), project.dirt) == (after, "")


@pytest.mark.parametrize(
    "key, value, said",
    [
        ("workflow.test_comand", "x", "Did you mean workflow.test_command?"),
        ("paralelization", "true", "Did you mean parallelization?"),
        ("commit_docs", "maybe", "must be true or false"),
        ("parallelization.max_concurrent_agents", "-1", "above zero"),
        ("model_profile", "best", "one of quality, balanced"),
        ("workflow.ticket_pattern", "(", "regular expression"),
    ],
)
def test_config_set_refuses_a_wrong_key_or_value(project, key, value, said):
    assert said in project.gsd("config", "set", key, value, code=2).err
    assert not project.has(".planning/config.json")


NAMES = st.sampled_from(["a", "b", 'q"}', "é"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('{}",:\\ é', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=5,
)


@given(
    st.dictionaries(NAMES, VALUES),
    st.sampled_from([None, 2, "\t"]),
    NAMES,
    st.none() | NAMES,
    VALUES,
)
def test_setting_a_value_changes_nothing_else(values, indent, first, second, value):
    assume(value is not None)
    if second and not isinstance(values.get(first), dict):
        values.pop(first, None)
    key = f"{first}.{second}" if second else first
    changed = with_value(json.dumps(values, indent=indent), "config.json", key, value)
    assert json.loads(changed) == {
        **values,
        first: {**values.get(first, {}), second: value} if second else value,
    }


def test_a_job_limit_keeps_parallelization_as_it_was():
    text = with_value('{"parallelization": false}', "", "parallelization.max_concurrent_agents", 2)
    assert text == '{"parallelization": {"enabled": false, "max_concurrent_agents": 2}}'


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_phases_are_added_inserted_and_removed_in_step(project, ending):
    before = ROADMAP.replace(
        "# Roadmap\n", "# Roadmap\n\n- [ ] **Phase 1: Core**\n- [ ] **Phase 2: Extras**\n"
    )
    before = before.replace("| Phase |", "## Progress\n\n| Phase |").replace("\n", ending)
    project.write(".planning/ROADMAP.md", before)
    project.config(project_code="BCS")
    project.plan("01-01", folder=".planning/phases/BCS-phase-1-core")
    project.commit()

    for args in (("add", "Reports"), ("insert", "1", "Hot fix"), ("insert", "01", "Another")):
        project.gsd("phase", *args)

    ids = [phase["id"] for phase in project.gsd("status", "--json").json["phases"]]
    assert ids == ["1", "01.1", "01.2", "02", "03"]
    text = project.read(".planning/ROADMAP.md")
    for form in ("- [ ] **Phase {}:", "### Phase {}:", "| {}. "):
        places = [text.index(form.format(number)) for number in ("1", "1.1", "1.2", "2", "3")]
        assert places == sorted(places)
    assert project.has(".planning/phases/BCS-01.1-hot-fix") and project.dirt == ""

    project.gsd("phase", "remove", "1.1")
    assert "Phase 1.1" not in project.read(".planning/ROADMAP.md")
    project.gsd("phase", "remove", "1.2")
    project.gsd("phase", "remove", "3")
    assert (project.read(".planning/ROADMAP.md"), project.dirt) == (before, "")
    assert [path.name for path in (project.path / ".planning/phases").iterdir()] == [
        "BCS-phase-1-core"
    ]


@pytest.mark.parametrize(
    "name, slug",
    [
        ("Café | bar", "cafe-bar"),
        ("../../out", "out"),
        ("-x <details>", "x-details"),
        ("导出", "导出"),
        ("!", "phase"),
    ],
)
def test_any_phase_name_stays_text_and_inside_its_folder(project, name, slug):
    project.gsd("phase", "add", "--", name)
    folder = project.gsd("phase", "add", "--json", "--", name).json["folder"]
    assert folder == f".planning/phases/04-{slug}"
    project.plan("04-01", folder=folder)
    project.commit()
    assert "warning" not in project.wave(None, "04").err
    assert project.read(".planning/ROADMAP.md").count(" | 1/1 | In Progress |") == 1


def test_a_new_phase_never_takes_an_archived_or_backlog_number(project):
    project.plan("07-01", folder=".planning/milestones/v1-phases/07-old")
    project.plan("999.1-01", folder=".planning/phases/999.1-idea")
    assert project.gsd("phase", "add", "Next", "--json").json["id"] == "08"


def test_removing_a_phase_loses_nothing_and_breaks_nothing(project):
    project.plan("02-01", folder=".planning/phases/02-extras", depends_on=["01-01"])
    project.plans("01-01")
    project.write(".planning/phases/02-extras/notes.md", "uncommitted")
    assert (
        "plans depend on phase 01: 02-01"
        in project.gsd("phase", "remove", "1", "--yes", code=1).err
    )
    assert "--yes" in project.gsd("phase", "remove", "2", code=2).err

    project.gsd("phase", "remove", "2", "--yes")

    [kept] = (project.path / ".git/gsd/rescued").rglob("notes.md")
    assert (kept.read_text(), project.dirt) == ("uncommitted", "")
    project.write(f"{PHASE}/01-01-SUMMARY.md", "done")
    assert "has been worked on" in project.gsd("phase", "remove", "1", "--yes", code=1).err


def test_a_refused_commit_leaves_everything_as_it_was(project):
    project.plans("01-01")
    project.hook("pre-commit", "exit 1")
    for args in (
        ("phase", "add", "X"),
        ("phase", "remove", "1", "-y"),
        ("workstreams", "create", "x"),
    ):
        assert "Nothing was changed" in project.gsd(*args, code=1).err
        assert (
            project.dirt == "" and project.has(PHASE) and not project.has(".planning/workstreams")
        )


def test_removing_a_phase_leaves_other_peoples_words_alone(project):
    kept = "### Phase 1: A\n**Depends on**: Nothing (OAuth 3)\n\n### Phase 2: B\n"
    kept += "**Depends on**: Phase 3 (and legal)\n"
    footer = "\n---\n*Last updated by Ann*\n"
    project.config(commit_docs=False)
    project.write(".planning/ROADMAP.md", f"{kept}\n### Phase 3: C\nBy hand.\n{footer}")
    assert "(and legal)" in project.gsd("phase", "remove", "3").err
    kept = kept.replace("Phase 3 (and legal)", "Nothing")
    assert project.read(".planning/ROADMAP.md") == kept + footer
    [copy] = (project.path / ".git/gsd/rescued").rglob("ROADMAP.md")
    assert "By hand." in copy.read_text()


@given(st.dictionaries(NAMES, VALUES), st.sampled_from([None, 2]), NAMES)
def test_an_empty_value_takes_only_that_key_out(values, indent, name):
    changed = with_value(json.dumps(values, indent=indent), "config.json", name, None)
    assert json.loads(changed) == {key: value for key, value in values.items() if key != name}


def test_config_list_hides_keys_for_services(project):
    project.config(brave_search="sk-secret")
    assert "sk-secret" not in project.gsd("config", "list").out


def test_a_personal_setting_may_be_an_object(project):
    project.gsd("config", "set", "--personal", "model_overrides", '{"planner": "opus"}')
    assert project.gsd("config", "get", "model_overrides", "--json").json["value"] == {
        "planner": "opus"
    }


def test_a_template_that_starts_with_a_bracket_is_not_taken_for_json(project):
    project.gsd("config", "set", "workflow.commit_template", "[{ticket}] {subject}")
    assert project.gsd("config", "get", "commit_template").out == "[{ticket}] {subject}\n"
