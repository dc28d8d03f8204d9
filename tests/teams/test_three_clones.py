"""Three clones do the same work, and share it in a seeded order. `make test-teams` tries many."""

import os
import random
import re
import shlex

import pytest
from harness import Project

SEEDS = range(1, 1 + int(os.environ.get("TEAM_SEEDS", 8)))
NAMES = ("ann", "bob", "cy")
AGENT = """cat >/dev/null
case $GSD_ROLE in
executor) id=$(echo "$GSD_PLAN_ID" | tr / -); echo "Built $id." | tee "$id.txt" >"$GSD_OUTPUT";;
slice-summarizer) echo built | tee "$GSD_OUTPUT" >"${GSD_OUTPUT%SUMMARY.md}UAT.md";;
*) printf -- '---\\nstatus: passed\\n---\\n' >"$GSD_OUTPUT";;
esac
"""
ON_MAIN = "git switch -q main; git pull -q --ff-only"
AGAIN = "git switch -qC work"
# Each has to come through with no conflict. Those in SHARING are followed by a push.
CATCHING_UP = {
    "merge": "git pull --no-rebase --no-edit origin main",
    "rebase": "git pull --rebase origin main",
}
SHARING = {
    **CATCHING_UP,
    "merge into main": f"{ON_MAIN}; git merge --no-edit work; {AGAIN}",
    "squash": f"{ON_MAIN}; git merge --squash work;"
    f"git diff --cached --quiet || git commit -m squashed; {AGAIN}",
}


def write_planning(project):
    numbers = (1, 2, 3, 4)
    boxes = "".join(f"- [ ] **Phase {n}: Part {'abcd'[n - 1]}**\n" for n in numbers)
    sections = rows = needs = ""
    for n, letter in zip(numbers, "abcd", strict=True):
        ids = [f"0{n}-01", f"0{n}-02"]
        plans = "".join(f"- [ ] {id}-PLAN.md\n" for id in ids)
        sections += f"### Phase {n}: Part {letter}\n**Goal**: It works\n"
        sections += f"**Requirements**: CORE-0{n}\n**Plans**: 2 plans\n\nPlans:\n{plans}\n"
        rows += f"| {n}. Part {letter} | 0/2 | Not started | - |\n"
        needs += f"- [ ] **CORE-0{n}**: Part {letter}\n"
        for id in ids:
            folder = f".planning/phases/0{n}-part-{letter}"
            project.plan(id, folder=folder, requirements=[f"CORE-0{n}"])
    table = "| Phase | Plans Complete | Status | Completed |\n|---|---|---|---|\n"
    roadmap = f"# Roadmap\n\n## Phases\n\n{boxes}\n{sections}## Progress\n\n{table}{rows}"
    project.write(".planning/ROADMAP.md", roadmap)
    project.write(".planning/REQUIREMENTS.md", f"# Requirements\n\n{needs}")
    counts = "total_phases: 4\n  completed_phases: 0\n  total_plans: 8\n  completed_plans: 0"
    project.write(
        ".planning/STATE.md",
        f"---\nstatus: executing\nprogress:\n  {counts}\n  percent: 0\n---\n# Project State\n\n"
        "## Current Position\n\nPhase: 1 of 4 (Part a)\nPlan: 1 of 2\nStatus: Ready to execute\n"
        "Last activity: 2026-01-01\n\nProgress: [░░░░░░░░░░] 0%\n\n## Notes\n\nBy a person.\n",
    )


def write_gsd(project):
    folder, slices = ".gsd/milestones/M001", ""
    for n, letter in enumerate("abcd", 1):
        slices += f"- [ ] **S0{n}: Part {letter}** `risk:low` `depends:[]`\n"
        tasks = "".join(f"- [ ] **T0{task}: Build**\n" for task in (1, 2))
        project.write(f"{folder}/slices/S0{n}/S0{n}-PLAN.md", f"# S0{n}\n\n## Tasks\n\n{tasks}")
        for task in ("T01", "T02"):
            text = f"# {task}: Build\n\n## Expected Output\n\n- `M001-S0{n}-{task}.txt`\n"
            project.write(f"{folder}/slices/S0{n}/tasks/{task}-PLAN.md", text)
    project.write(f"{folder}/M001-ROADMAP.md", f"# M001: Shop\n\n## Slices\n\n{slices}")
    project.write(".gsd/STATE.md", "# GSD State\n\n**Active Task:** None\n**Phase:** planning\n")


class Clone(Project):
    home = ".planning"

    def run_phase(self, number, command):
        phase = f"S0{number}" if self.home == ".gsd" else number
        self.gsd(command, phase, "--exec", f"sh {self.scratch}/agent")

    def add_phase(self, name):
        self.gsd("phase", "add", name)

    def decide(self, text):
        """And cite it in a file of its own, which no driver is asked about."""
        self.gsd("decide", text, "--why", "it suits us")
        self.write(f"{self.home}/notes/{text}.md", f"See {self.decisions()[text]}.\n")
        self.commit("cite a decision")

    def learn(self, text):
        self.gsd("knowledge", text)

    def decisions(self):
        rows = re.findall(r"(?m)^\| (D\d+) .*?(Choice-\w+)", self.read(f"{self.home}/DECISIONS.md"))
        assert len(rows) == len(dict(rows)) == len({text for _, text in rows}), rows
        return {text: id for id, text in rows}

    def bring_in(self, script):
        """All that a person does is to run the command that they are given."""
        said = self.sh(script).err
        for arguments in re.findall(r"Next: git gsd (.*)", said):
            self.gsd(*shlex.split(arguments))
        assert self.dirt == ""

    def share(self, how):
        self.bring_in(SHARING[how])
        self.git("push", "-q", "origin", "HEAD:main")

    def texts(self):
        files = (self.path / self.home).rglob("*.md")
        return {str(file.relative_to(self.path)): file.read_text() for file in files}


def start(folder, layout):
    """Three clones, each on a branch of its own."""
    first = Project(folder / "first", folder)
    (write_gsd if layout == "gsd" else write_planning)(first)
    (folder / "agent").write_text(AGENT)
    first.sh("git init -q; git add -A; git commit -qm start; git clone -q --bare . ../remote")
    clones = [Clone(folder / name, folder) for name in NAMES]
    for clone in clones:
        first.sh(f"git clone -q ../remote {clone.path}; git -C {clone.path} switch -qc work")
        clone.home = f".{layout}"
        clone.gsd("hooks", "install")
    return clones


def some_work(seed):
    """What each clone is to do. It is the same for every order."""
    chance, work = random.Random(seed), []
    for number, name in enumerate(NAMES, 1):
        jobs = [("run_phase", number, chance.choice(["wave", "execute-phase"]))]
        jobs += [("decide", f"Choice-{name}{x}") for x in "xyz"[: chance.randint(1, 3)]]
        jobs += [("add_phase", f"Extra-{name}{x}") for x in "xy"[: chance.randint(0, 2)]]
        jobs += [("learn", f"Rule-{name}{x}") for x in "xy"[: chance.randint(0, 2)]]
        work.append(jobs)
    return work


def without_ids(line):
    """Which number a thing gets, and when it was done, do depend on the order."""
    line = re.sub(r"\b([DK]\d{3}|\d{4}-\d\d-\d\d[\dT:.Z+-]*)", "#", line)
    return re.sub(r"\d+", "#", line) if re.search("Extra-|Choice-", line) else line


def play(folder, layout, work, seed, sharing=0.4, catching_up=0.4):
    """Gives the state that every clone ends with."""
    chance, clones = random.Random(seed), start(folder, layout)
    turns = [(clone, job) for clone, jobs in zip(clones, work, strict=True) for job in jobs]
    published, written = {}, set()

    def share(clone):
        how = chance.choice(list(SHARING))
        print(clone.path.name, "shares by", how)
        clone.share(how)
        if clone.has(f"{clone.home}/DECISIONS.md"):
            assert published.items() <= clone.decisions().items(), "a published id has changed"
            published.update(clone.decisions())

    for clone, (job, *arguments) in chance.sample(turns, len(turns)):
        print(clone.path.name, job, *arguments)
        getattr(clone, job)(*arguments)
        lines = "".join(clone.texts().values()).splitlines()
        written |= {
            without_ids(x) for x in lines if re.search("Choice-|Rule-|Extra-|Built|By a", x)
        }
        if chance.random() < sharing:
            share(clone)
        elif chance.random() < catching_up:
            how = chance.choice(list(CATCHING_UP))
            print(clone.path.name, "catches up by", how)
            clone.bring_in(CATCHING_UP[how])
    for clone in chance.sample(clones, len(clones)):
        share(clone)

    last = clones[0]
    last.sh("git pull -q --ff-only origin main")
    texts = last.texts()
    assert written <= set(map(without_ids, "".join(texts.values()).splitlines()))
    for text, id in last.decisions().items():
        assert texts[f"{last.home}/notes/{text}.md"] == f"See {id}.\n"
    assert not re.search(r"(?m)^(<<<<<<<|>>>>>>>)", "".join(texts.values()))
    problems = last.gsd("doctor", "--json", code=None).json["problems"]
    assert [each for each in problems if each["area"] != "agent"] == []
    return state_of(last)


def state_of(clone):
    phases = clone.gsd("status", "--json").json["phases"]
    assert len({phase["id"] for phase in phases}) == len(phases)
    # The rest of STATE.md tells of what happened last.
    counts = re.findall(
        r"(?m)^ *(?:total_|completed_|percent|Progress:).*", clone.read(f"{clone.home}/STATE.md")
    )
    lists = {
        path: sorted(re.sub(r"\d+", "#", x) if "epends" in x else without_ids(x) for x in lines)
        for path, text in clone.texts().items()
        if re.search("ROADMAP|REQUIREMENTS|DECISIONS|KNOWLEDGE|PLAN", path)
        and (lines := text.splitlines())
    }
    return sorted((phase["name"].lower(), phase["status"]) for phase in phases), counts, lists


def test_three_clones_need_no_hand_edit_and_lose_nothing(quick_start, tmp_path):
    work = [
        [("run_phase", 1, "wave"), ("decide", "Choice-ann")],
        [("add_phase", "Extra-bob")],
        [("decide", "Choice-cy"), ("add_phase", "Extra-cy")],
    ]
    phases, counts, _ = play(tmp_path, "planning", work, seed=38, sharing=0, catching_up=0)
    assert len(phases) == 6 and "  completed_plans: 2" in counts


@pytest.mark.teams
@pytest.mark.both_layouts
@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_makes_no_difference(quick_start, tmp_path, layout, seed):
    work = some_work(seed)
    one = play(tmp_path / "one", layout, work, seed)
    assert one == play(tmp_path / "other", layout, work, seed + 1000, sharing=0.15)


@pytest.mark.teams
@pytest.mark.parametrize("seed", SEEDS)
def test_ids_that_clash_again_and_again_keep_their_references(quick_start, tmp_path, seed):
    work = [[("decide", f"Choice-{name}{x}") for x in "wxyz"] for name in NAMES]
    lists = play(tmp_path, "planning", work, seed, sharing=0.35, catching_up=0.8)[2]
    assert sum("Choice-" in line for line in lists[".planning/DECISIONS.md"]) == 12
