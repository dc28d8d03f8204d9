"""Secrets that come and go while work is under way, and those in what a person types."""

import pytest
from made_up import random_word, token

VALUE, LATE, OWN = random_word("value"), random_word("late"), random_word("own")
PLACEHOLDER = "echo JWT_SECRET=made-with-openssl | tee -a .env >.env.example; commit .env.example"


@pytest.fixture
def project(project):
    project.write(".gitignore", ".env\n")
    project.write(".worktreeinclude", "/.env\n")
    project.write(".env", f"API_KEY={VALUE}\n")
    return project


def stored(project, *patterns):
    files = (file for pattern in patterns for file in (project.path / ".git/gsd").glob(pattern))
    return "".join(file.read_text(errors="replace") for file in files)


def test_work_stays_held_and_is_cleared_when_no_file_has_the_value_any_more(project):
    # Each has a secret of its own, so that none is remembered for another's sake.
    values = [random_word(f"gone{number}") for number in range(5)]
    scripts = {
        "01-01": f"put copy {values[0]}; finish",
        "01-02": f"git commit -q --allow-empty -m 'use {values[1]}'; finish",
        "01-03": f"put in/name-{values[2]} x; finish",
        "01-04": f"put big 'version 1\noid sha256:{'a' * 64}'; finish",
        "01-05": f"put unjudged {values[4]}; finish; exit 1",
    }
    project.plans(*scripts)
    project.write(".env", "\n".join(["#" * (1 << 20), *(f"API_KEY={each}" for each in values)]))
    project.write(f".git/lfs/objects/aa/aa/{'a' * 64}", " " * (5 << 20) + values[3])
    project.wave({id: f"rm .env; work; {script}" for id, script in scripts.items()}, code=1)
    project.write(".env", "API_KEY=op://vault/key\n")

    held = project.land(*scripts, code=1).plans
    assert all("a secret from .env" in held[id]["reason"] for id in scripts)
    assert not [each for each in values if each in stored(project, "records/*")]
    project.retry("01-01", None, "--fresh")
    assert values[0] not in project.git("log", "--glob=refs/*", "-p", "-m")
    assert project.land("01-02", "--accept").outcomes == {"01-02": "landed"}


def test_a_key_that_comes_during_the_run_is_a_secret_and_a_placeholder_is_not(project):
    project.plan("01-03", wave=2)
    project.plan("01-04", wave=2)
    project.plans("01-01", "01-02")
    leak = "cat .env; cp .env copy-$GSD_PLAN_ID; commit copy-$GSD_PLAN_ID; work; finish"
    scripts = {
        "01-01": f"echo API_KEY={LATE} >'{project.path}/.env'; work; finish",
        "01-02": f"{PLACEHOLDER}; work; finish",
        "01-03": leak,
        "01-04": f"echo SESSION_SECRET={OWN} >.env; {leak}",
    }
    outcomes = project.wave(scripts, "--all", code=1).outcomes
    assert [outcomes[id] for id in scripts] == ["landed", "landed", "held", "held"]
    logs = stored(project, "plans/*/output.log")
    assert logs.count("=[secret]") == 2 and LATE not in logs and OWN not in logs


def test_in_the_checkout_a_file_that_was_moved_away_still_counts(project):
    project.config({"use_worktrees": False})
    project.write("api/main.py", "")
    project.write("api/.env", f"API_KEY={OWN}\n")
    project.plans("01-01", "01-02")
    scripts = {
        "01-01": f"{PLACEHOLDER}; work; finish",
        "01-02": "mv api/.env api/.env.example; exit 1",
    }
    assert project.wave(scripts, code=1).outcomes == {"01-01": "landed", "01-02": "held"}

    held = project.retry("01-02", f"put api/.env.example {OWN}; work; finish", code=1)
    assert "a secret from api/.env in api/.env.example" in held.plans["01-02"]["reason"]


def test_no_command_prints_or_commits_a_secret(project):
    both = f"{VALUE} {token('typed')}"
    project.write(".gitignore", ".env\n.planning/phases/\n")
    project.write(".planning/ROADMAP.md", "# Roadmap\n\n### Phase 1: Ledger\n**Goal**: Store\n")
    project.plans("01-01")
    flag, agent = project.agent(f"work; finish '---\nkey-decisions: [{both}]\n---\n**{both}**'")
    results = [project.gsd("wave", flag, f"KEYS='{both}' {agent}"), project.gsd("ship")]
    for command in ("capture", "decide", "knowledge", "steer"):
        results.append(project.gsd(command, f"Rotate {both}"))
    results.append(project.gsd("phase", "add", f"Rotate {VALUE}", "--goal", both))

    assert "secret" in results[0].err and "secret" in results[1].out
    everything = project.git("log", "-p") + stored(project, "journal.*")
    everything += "".join(each.out + each.err for each in results)
    assert not [each for each in both.split() if each.lower() in everything.lower()]
