"""Plugins, found through real entry points."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import OFFLINE

ROOT = Path(__file__).parents[1]
EVERY_HOOK = """
import os, click
from gsd_git import Runtime, hookimpl

class Scripted(Runtime):
    name, program = "scripted", "sh"

    def command(self, launch):
        return ["sh", "-c", os.environ["AGENT"]]

@click.command()
def hello():
    click.echo("hello from a plugin")

@hookimpl
def gsd_commands():
    return {"hello": "extra:hello", "wave": "extra:hello"}

@hookimpl
def gsd_runtimes():
    return [Scripted()]

@hookimpl
def gsd_ticket(plan):
    return f"EXT-{plan.id[-1]}"

@hookimpl
def gsd_before_land(candidate):
    if "01-02.txt" in candidate.changed:
        return "not on a Friday"
    if "01-03.txt" in candidate.changed:
        raise RuntimeError("scanner is down")

@hookimpl
def gsd_event(event):
    with open(os.environ["SCRATCH"] + "/events", "a") as file:
        print(event.plan, event.kind, file=file)
    raise SystemExit("watcher broke")
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source, name="extra"):
        info = tmp_path / f"site/{name}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[gsd_git]\n{name} = {name}\n")
        (tmp_path / f"site/{name}.py").write_text(source)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    return install


def test_a_plugin_can_use_every_hook(project, install):
    install(EVERY_HOOK)
    project.plans("01-01", "01-02", "01-03")
    assert project.gsd("hello").out == "hello from a plugin\n"
    assert project.gsd("hello", env={"GSD_ROLE": "executor"}).out == "hello from a plugin\n"

    env = {"AGENT": project.agent()[1]}
    result = project.gsd("wave", "--json", "--agent", "scripted", env=env, code=1)

    assert result.outcomes == {"01-01": "landed", "01-02": "held", "01-03": "held"}
    assert result.plans["01-02"]["reason"] == "plugin extra: not on a Friday"
    assert "RuntimeError: scanner is down" in result.plans["01-03"]["reason"]
    assert "Ticket: EXT-1" in project.git("log", "-1", "main~")
    assert result.err.count("plugin extra failed in gsd_event") == 1
    assert "command wave is ignored" in result.err
    events = [line.split() for line in project.noted("events").splitlines()]
    assert [kind for plan, kind in events if plan == "01-01"] == [
        "plan_started",
        "agent_started",
        "agent_ended",
        "plan_finished",
        "plan_landed",
    ]


@pytest.mark.parametrize(
    "source, cause",
    [
        ("import no_such_module", "plugin extra failed to load: ModuleNotFoundError"),
        ("@hookimpl\ndef gsd_comands(): ...", "plugin extra failed to load"),
        ("@hookimpl\ndef gsd_ticket(wrong): ...", "plugin extra failed to load"),
        ("@hookimpl\ndef gsd_commands(): return 1", "plugin extra failed in gsd_commands"),
        ("@hookimpl\ndef gsd_commands(): return {'x': 'gone:x'}", "command x (gone:x) failed"),
    ],
)
def test_a_broken_plugin_is_named_and_the_other_commands_work(project, install, source, cause):
    install(f"from gsd_git import hookimpl\n{source}\n")
    assert json.loads(project.gsd("status", "--json").out)["layout"] == "planning"
    listed = project.gsd("-h")
    assert cause in listed.err and "wave" in listed.out


ANSWERING = """
from gsd_git import hookimpl

@hookimpl({options})
def gsd_ticket(plan):
    return "{name}-1"

@hookimpl({options})
def gsd_before_land(candidate):
    return "no"

@hookimpl({options})
def gsd_commands():
    return {{"status": "gone:status"}}
"""


@pytest.mark.parametrize(
    "options, order",
    [
        ({"aa": "", "bb": ""}, ["aa", "bb"]),
        ({"aa": "", "bb": "tryfirst=True"}, ["bb", "aa"]),
        ({"aa": "trylast=True", "bb": "", "cc": "tryfirst=True"}, ["cc", "bb", "aa"]),
    ],
)
def test_plugins_answer_in_pluggys_order_but_never_replace_a_command(
    project, install, options, order
):
    for name, given in options.items():
        install(ANSWERING.format(name=name, options=given), name)
    project.plans("01-01")

    reason = project.wave(code=1).plans["01-01"]["reason"]

    assert re.findall(r"plugin (\w+): no", reason) == order
    assert project.gsd("trace", "01-01", "--json").json["tickets"] == [f"{order[0]}-1"]
    assert project.statuses() == {"01-01": "held"}


WRAPPING = """
import os
from gsd_git import hookimpl

@hookimpl(wrapper=True)
def gsd_ticket(plan):
    return (yield).upper()

@hookimpl(wrapper=True)
def gsd_before_land(candidate):
    objections = yield
    assert os.environ.get("CALM"), "upset"
    return [text for text in objections if "aa" not in text]
"""


def test_a_wrapper_sees_the_other_plugins_answers_and_holds_the_plan_if_it_fails(project, install):
    install(ANSWERING.format(name="aa", options=""), "aa")
    install(WRAPPING, "outer")
    project.plans("01-01")

    assert "plugin outer failed to vet it" in project.wave(code=1).plans["01-01"]["reason"]
    assert project.land(env={"CALM": "1"}).outcomes == {"01-01": "landed"}
    assert "Ticket: AA-1" in project.git("log", "-1", "main~")


RULE = """
from gsd_git import Role, Rule, Step, hookimpl

NOTES = Role("release-notes", "{folder}/NOTES.md", prompt="Write notes on phase {{phase}}.")

def due(facts):
    if not (Path.cwd() / facts.phase.folder / "NOTES.md").exists():
        return Step("it has no notes", NOTES, facts.phase)

@hookimpl
def gsd_rules():
    return [Rule("notes", due, before="verify")]
"""


def test_a_plugins_rule_adds_a_unit_with_a_role_of_its_own(project, install):
    install(f"from pathlib import Path\n{RULE}")
    project.plans("01-01")
    project.wave()
    assert project.gsd("next", "--dry-run", "--json").json["rule"] == "notes"
    project.gsd("next", *project.agent("summary notes"))
    assert "Write notes on phase 01." in project.prompt("01-release-notes")
    assert project.gsd("next", "--dry-run", "--json").json["rule"] == "verify"


def test_a_plugins_command_has_help_and_its_rule_can_say_why_it_does_not_apply(project, install):
    install(EVERY_HOOK.replace('"wave"', '"review"'))
    rules = '[Rule("quiet", lambda _: None, "resume"), Rule("day", lambda _: "too early", "plan")]'
    install(RULE.replace('[Rule("notes", due, before="verify")]', rules), "rules")
    project.plans("01-01")

    # It takes a name that would otherwise get advice for GSD's users.
    assert project.gsd("help", "review").out.startswith("Usage: git gsd review")
    said = project.gsd("next", "--dry-run", "--verbose").out
    assert re.search(r"WHY\nquiet \(plugin\) +no +the rule gave no reason\nresume ", said)
    assert re.search(r"\nday \(plugin\) +no +too early\nplan ", said)


def test_the_tutorials_plugin_and_ours_build_install_run_and_can_be_switched_off(
    project, outside_environment
):
    source, site = project.scratch / "house-rules", project.scratch / "site"
    source.mkdir()
    tutorial = (ROOT / "docs/guides/write-a-plugin.md").read_text()
    for name, text in re.findall(r"(?ms)^`([\w.]+)` [^\n]*:\n\n```\w+\n(.*?)```", tutorial):
        (source / name).write_text(text)
    assert "1 passed" in project.run("python3", "-m", "pytest", "-q", cwd=source).out
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-compile", *OFFLINE]
    ours = (ROOT / "plugins" / name for name in ("github", "notify"))
    subprocess.run([*pip, "--target", site, source, *ours], env=outside_environment, check=True)
    env = {"PYTHONPATH": str(site)}
    project.plans("01-01")

    held = project.wave("put migrations/1.sql x; finish", env=env, code=1)
    project.gsd("plugins", "disable", "house-rules", env=env)

    assert "plugin house-rules: review" in held.plans["01-01"]["reason"]
    found = project.run("git", "gsd", "plugins", "--json", env=env).json["plugins"][1:]
    assert [(each["source"], each["state"]) for each in found] == [
        ("gsd-git-github 0.1.0", "loaded"),
        ("house-rules 1.0", "off"),
        ("gsd-git-notify 0.1.0", "loaded"),
    ]
    assert project.land(env=env).outcomes == {"01-01": "landed"}


def test_our_plugins_use_only_the_public_api():
    files = [*ROOT.glob("plugins/*/gsd_git_*.py"), *ROOT.glob("plugins/*/gsd_git_*/*.py")]
    texts = "".join(file.read_text() for file in files)
    assert set(re.findall(r"(?:from|import) (gsd_git\b\S*)", texts)) == {"gsd_git"}


ROLE = """
from gsd_git import Role, hookimpl

class Notes(Role):
    def problems(self, output):
        if "Thanks" not in output.text:
            yield "It thanks nobody."

@hookimpl
def gsd_roles():
    return [Notes("notes", "{folder}/NOTES.md", prompt="Thank people."), Role("verifier")]
"""


def test_a_plugins_role_can_be_asked_for_and_its_rules_apply(project, install):
    install(ROLE)
    project.plans("01-01")
    assert "Thank people." in project.gsd("prompt", "notes").out

    held = project.gsd("dispatch", "notes", "--json", *project.agent("summary Hello"), code=1)

    assert "It thanks nobody." in held.plans["01-notes"]["reason"]
    assert "role verifier is ignored" in held.err
    assert project.retry("01-notes", "summary Thanks").outcomes == {"01-notes": "landed"}


def test_a_plugins_workflow_comes_after_the_projects_and_before_a_built_in(project, install):
    for name in ("spike", "notes"):
        (project.scratch / f"{name}.yaml").write_text("steps:\n  - {name: jot, prompt: Jot.}\n")
    install(
        "import os, pathlib\nfrom gsd_git import hookimpl\n@hookimpl\ndef gsd_workflows():\n"
        "    return pathlib.Path(os.environ['SCRATCH']).glob('*.yaml')\n"
    )
    project.write(".planning/workflows/notes.yml", "steps:\n  - {name: own, prompt: Mine.}\n")
    project.commit()
    listed = project.gsd("templates", "--json").json["workflows"]
    sources = [(each["name"], each["source"]) for each in listed]
    assert sources[:3] == [("notes", "project"), ("spike", "plugin"), ("bugfix", "built-in")]
    project.gsd("start", "spike", "x", *project.agent("summary"))
    assert list(project.path.glob(".planning/jobs/*/JOT.md"))
