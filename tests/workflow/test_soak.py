"""A night of `auto`: thirty plans, with all that can go wrong without needing a person."""

import json
import os
import random
import shutil
from collections import Counter

import pytest
from harness import AGENT_LIBRARY, Running, write_script

pytestmark = pytest.mark.soak

PHASES, PLANS = 3, 10
# What one run of an agent can meet. Each is cause for one more run, and nothing else is.
MISHAPS = {
    "limit": "limit",
    "outage": "fail 529 Overloaded",
    "limit after some work": "work; limit",
    "hang": "sleep 600",
    "bug": "work; put bug-$GSD_PLAN_ID x; finish; paid; exit",
}
AGENT = """\
say() { printf '%s\\n' "$1"; }
paid() { say '{"type": "result", "total_cost_usd": 0.25}'; }
fail() { say "{\\"type\\": \\"result\\", \\"is_error\\": true, \\"api_error_status\\": $1, \\
\\"result\\": \\"$2\\"}"; exit 1; }
limit() {
    say "{\\"type\\": \\"rate_limit_event\\", \\"rate_limit_info\\": \\
{\\"status\\": \\"rejected\\", \\"resetsAt\\": $(($(date +%s) + 2))}}"
    fail 429 'Usage limit reached'
}
work() { [ -e "$GSD_PLAN_ID.txt" ] || put "$GSD_PLAN_ID.txt" made; }
finish() { summary "# Done on run $run"; commit "$GSD_OUTPUT"; }
run=$(grep -cx "$GSD_PLAN_ID" "$SCRATCH/ran")
[ ! -e "$SCRATCH/$GSD_PLAN_ID-run-$run" ] || . "$SCRATCH/$GSD_PLAN_ID-run-$run"
if [ "$GSD_ROLE" = verifier ]; then summary '---\\nstatus: passed\\n---'; paid; exit; fi
[ ! -e "bug-$GSD_PLAN_ID" ] || { git rm -q "bug-$GSD_PLAN_ID"; git commit -qm fix; }
if [ -d "vendor/p$GSD_PLAN_ID" ]; then
    npm install --package-lock-only "./vendor/p$GSD_PLAN_ID" >/dev/null
    commit package.json package-lock.json
fi
work; finish; paid
"""
# A flaky test fails the first time that it meets its plan's work.
TESTS = """\
for flaky in $(cat flaky); do
    [ -e $flaky.txt ] && mkdir "$SCRATCH/flaked-$flaky" 2>/dev/null && flaked=1
done
[ -z "$flaked" ] && ! ls bug-* 2>/dev/null && npm ci --ignore-scripts
"""


@pytest.fixture
def npm(outside_environment, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("node", "npm"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name, path=outside_environment["PATH"]))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    for name, value in (("offline", "true"), ("audit", "false"), ("update_notifier", "false")):
        monkeypatch.setenv(f"npm_config_{name}", value)


def write_plans(project, rng, adding):
    for phase in range(1, PHASES + 1):
        for number in range(1, PLANS + 1):
            id, is_later = f"{phase:02}-{number:02}", number > PLANS // 2
            needs = [f"{phase:02}-{rng.randint(1, PLANS // 2):02}"] if is_later else []
            folder = f".planning/phases/{phase:02}-part"
            project.plan(id, folder=folder, wave=1 + is_later, depends_on=needs)
            if id in adding:
                package = {"name": f"p{id}", "version": "1.0.0"}
                project.write(f"vendor/p{id}/package.json", json.dumps(package))


@pytest.mark.parametrize("seed", range(3))
def test_a_night_needs_nobody_and_pays_for_nothing_twice_without_cause(project, npm, seed):
    rng = random.Random(seed)
    ids = [f"{p:02}-{n:02}" for p in range(1, PHASES + 1) for n in range(1, PLANS + 1)]
    verifiers = [f"{phase:02}-verifier" for phase in range(1, PHASES + 1)]
    adding, flaky = rng.sample(ids, 14), rng.sample(ids, 4)
    unlucky = rng.sample(ids, 2 * len(MISHAPS))
    mishaps = {id: [name] for id, name in zip(unlucky, [*MISHAPS] * 2, strict=True)}
    for id in (*rng.sample(unlucky, 3), rng.choice(verifiers)):
        names = mishaps.setdefault(id, [])
        names.insert(rng.randint(0, len(names)), rng.choice(("limit", "outage")))
    for id, names in mishaps.items():
        for run, name in enumerate(names, 1):
            (project.scratch / f"{id}-run-{run}").write_text(MISHAPS[name])
    write_script(project.scratch / "bin/claude", AGENT_LIBRARY + AGENT)
    write_plans(project, rng, adding)
    roadmap = "".join(f"- [ ] **Phase {number}: Part**\n" for number in range(1, PHASES + 1))
    project.write(".planning/ROADMAP.md", roadmap)
    project.write(".gitignore", "node_modules/\n")
    project.write("package.json", json.dumps({"name": "shop"}, indent=2) + "\n")
    project.write("flaky", "\n".join(flaky))
    project.write("tests.sh", TESTS)
    project.check("sh tests.sh", setup_command="true", idle_timeout=10)
    project.sh("npm install --package-lock-only")
    project.commit()

    night = Running(["git", "gsd", "auto", "--json", "--agent", "claude"], project.path, {})
    result = night.result(0, timeout=1800)

    causes = {id: 1 + len(mishaps.get(id, ())) for id in (*ids, *verifiers)}
    assert Counter(project.ran) == causes
    assert set(project.statuses().values()) == {"done"}
    assert sorted(path.name[7:] for path in project.scratch.glob("flaked-*")) == sorted(flaky)
    locked = json.loads(project.read("package-lock.json"))["packages"][""]["dependencies"]
    assert sorted(locked) == sorted(f"p{id}" for id in adding)
    assert "package-lock.json was made again" in project.git("log")
    account, bugs = result.json["account"], sum("bug" in names for names in mishaps.values())
    assert account["cost_usd"] == 0.25 * (len(causes) + bugs) and account["waiting"] == []
    assert (project.dirt, project.worktrees) == ("", [])
