"""Plans that each change dependencies, with a stand-in for npm."""

import json
import os

import pytest
from harness import write_script

# It locks each dependency at the registry's newest version, unless the lock file has one.
NPM = """\
import json, os, sys
scratch = os.environ["SCRATCH"]
wanted = json.load(open("package.json"))["dependencies"]
locked = json.load(open("package-lock.json"))["packages"]
if sys.argv[1] == "ci":
    sys.exit(sorted(locked) != sorted(wanted))
if sys.argv[1] == "add":
    name, version = sys.argv[2].split("@")
    wanted = dict(sorted({**wanted, name: version}.items()))
    open("package.json", "w").write(json.dumps({"dependencies": wanted}, indent=2) + "\\n")
else:
    print(os.getcwd(), *sys.argv[1:], file=open(scratch + "/relocks", "a"))
    open("package.json", "a").write("\\n")
    if "NPM_FAILS" in os.environ:
        sys.exit("npm error the registry is down")
new = {"version": "1.0.0" if sys.argv[1] == "add" else "1.9.0"}
lock = {"packages": {name: locked.get(name, new) for name in wanted}}
if os.path.exists(".npmrc"):
    os.environ["NPM_REGISTRY"] = open(".npmrc").read()
    print("fetching from", os.environ["NPM_REGISTRY"])
if "NPM_REGISTRY" in os.environ:
    lock["registry"] = os.environ["NPM_REGISTRY"]
open("package-lock.json", "w").write(json.dumps(lock, indent=2) + "\\n")
"""


@pytest.fixture(autouse=True)
def npm(sealed, tmp_path, monkeypatch):
    (tmp_path / "npm.py").write_text(NPM)
    write_script(tmp_path / "tools/npm", f'exec python3 -IS "{tmp_path}/npm.py" "$@"')
    monkeypatch.setenv("PATH", str(tmp_path / "tools"), prepend=os.pathsep)


def start(project, *ids, folder=".", check="true"):
    project.write(f"{folder}/package.json", '{"dependencies": {}}')
    project.write(f"{folder}/package-lock.json", '{"packages": {}}')
    project.sh(f"cd {folder}; npm add zebra@1")
    project.check(f"(cd {folder} && npm ci) && {check}", setup_command="true")
    project.plans(*ids)


def adds(package, folder="."):
    return f"(cd {folder}; npm add {package}); commit {folder}/package*.json; work; finish"


def locked(project, folder="."):
    packages = json.loads(project.read(f"{folder}/package-lock.json"))["packages"]
    return {name: each["version"] for name, each in packages.items()}


def relocks(project):
    return project.noted("relocks").splitlines() if (project.scratch / "relocks").exists() else []


def test_plans_that_each_add_one_land_together_and_can_be_undone(project):
    start(project, "01-01", "01-02", "01-03", "01-04", folder="web", check="test ! -e 01-02.txt")
    scripts = {f"01-0{n}": adds(f"{name}@1", "web") for n, name in ((1, "c"), (3, "a"), (4, "b"))}

    result = project.wave(scripts, code=1)

    assert [id for id, outcome in result.outcomes.items() if outcome != "landed"] == ["01-02"]
    wanted = {"dependencies": dict.fromkeys(["a", "b", "c", "zebra"], "1")}
    assert project.read("web/package.json") == json.dumps(wanted, indent=2) + "\n"
    assert locked(project, "web") == dict.fromkeys(["a", "b", "c", "zebra"], "1.0.0")
    # One for each merge after the first, and none for finding the plan at fault.
    first, _ = relocks(project)
    assert "--ignore-scripts" in first and not first.startswith(f"{project.path}/web")
    assert "web/package-lock.json was made again" in result.notes("01-03")
    assert "GSD-Check-Note: merged both sides' changes" in project.git("log", "--format=%B")
    assert project.dirt == ""

    project.gsd("undo", "01-01", "--yes")
    assert list(locked(project, "web")) == ["a", "b", "zebra"]
    project.gsd("undo", "--yes")
    assert list(locked(project, "web")) == ["zebra"]


def test_a_member_of_a_workspace_need_not_name_its_manifest(project):
    project.write("package-lock.json", "old\n")
    project.write("a/package.json", '{"dependencies": {"old": "1"}}')
    project.write("b/package.json", "{}")
    project.check(
        'grep -q "$(cat package-lock.json)" a/package.json'
        " && { test ! -e 01-02.txt || grep -q needed b/package.json; }",
        setup_command="true",
    )
    project.plans("01-01", "01-02")
    swaps = "sed -i.bak s/old/new/ */package.json *.json; commit a/package.json package-lock.json"
    needs = """put b/package.json '{"dependencies": {"needed": "1"}}'"""

    result = project.wave({"01-01": f"{swaps}; work; finish", "01-02": f"{needs}; work; finish"})

    assert result.outcomes == {"01-01": "landed", "01-02": "landed"}


def test_a_lock_file_that_one_side_made_gets_what_the_other_needs(project):
    project.write("package.json", '{"dependencies": {}}')
    project.plans("01-01", "01-02", "01-03")
    locks = """put package-lock.json '{"packages": {}}'; """ + adds("a@1")
    needs = """put package.json '{"dependencies": {"b": "1"}}'; work; finish"""
    other = """put package.json '{"dependencies": {}, "x": 1}'; work; finish"""

    project.wave({"01-01": locks, "01-02": needs, "01-03": other}, "--no-check")

    assert locked(project) == {"a": "1.0.0", "b": "1.9.0"} and len(relocks(project)) == 1


def test_two_versions_go_to_the_agent_with_a_lock_file_that_it_can_use(project):
    start(project, "01-01", "01-02")
    result = project.wave({"01-01": adds("a@1"), "01-02": adds("a@2; npm add b@1")}, code=1)

    reason = result.plans["01-02"]["reason"]
    assert (
        reason == "it conflicts with 01-01 in package.json: a is 1 on one side and 2 on the other"
    )
    assert relocks(project) == []

    project.retry("01-02", "git checkout --ours package.json; npm install; commit pack*")

    assert reason in project.prompt("01-02") and "run `npm install" in project.prompt("01-02")
    assert list(locked(project)) == ["a", "b", "zebra"]


def test_a_tool_that_fails_or_leaks_holds_the_plan_and_a_retry_finds_it_merged(project):
    start(project, "01-01", "01-02")
    scripts = {"01-01": adds("a@1"), "01-02": adds("b@1")}
    held = project.wave(scripts, code=1, env={"NPM_FAILS": "1"}).plans["01-02"]

    assert "conflicts with 01-01 in package-lock.json: `npm install" in held["reason"]
    assert "the registry is down" in held["evidence"]
    project.gsd("diff", "01-02")
    assert len(relocks(project)) == 1

    env = {"NPM_REGISTRY": "https://registry.invalid/hunter2/"}
    result = project.land("--no-check", code=1, env=env)
    assert "a registry that neither side names" in result.plans["01-02"]["reason"]

    # The agents did without it, and so can the merge.
    project.write(".npmrc", "https://me:hunter2hunter2@registry.invalid/")
    project.retry("01-02", "npm ci")
    assert "hunter2" not in result.out + result.err + project.git("log", "--all", "-p")
    assert not [log for log in project.path.glob(".git/**/*.log") if "hunter2" in log.read_text()]
    assert "has been merged into your branch" in project.prompt("01-02")
    assert list(locked(project)) == ["a", "b", "zebra"]
