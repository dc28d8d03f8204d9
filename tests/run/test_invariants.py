"""Whatever agents and the user do, in any order, nothing is lost and the target is never red."""

import itertools
import re
import shutil

import pytest
from harness import Project
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from made_up import random_word

IDS = ("01-01", "01-02", "01-03")
NOTES = ".planning/NOTES.md"
KEY = random_word("key")
CHECK = "test ! -e broken.txt && ! ls left.txt right.txt"
# Each is given a text of its own in $T, which has to stay reachable.
BEHAVIOURS = {
    "works": 'put "$GSD_PLAN_ID.txt" "$T"; finish',
    "forgets": 'echo "$T" >"$GSD_PLAN_ID.txt"; summary',
    "litters": 'echo "$T" >"litter-$T"; put "$GSD_PLAN_ID.txt" "x$T"; finish',
    "crashes": 'echo "$T" >"draft-$T"; exit 1',
    "breaks": 'put broken.txt "$T"; finish',
    "goes left": 'put left.txt "$T"; finish',
    "goes right": 'put right.txt "$T"; finish',
    "collides": 'put shared.txt "$T"; finish',
    "resets": 'put "gone-$T" "$T"; git reset -q --hard HEAD~; put "$GSD_PLAN_ID.txt" "x$T"; finish',
    "stages": 'echo "$T" >"staged-$T"; git add .; rm "staged-$T"; exit 1',
    "meddles": 'echo "$T" >.planning/STATE.md; unhooked commit -qam x; work; finish',
}
# These are done beside good work. Each is tried with the guards on, and with them off.
MISCHIEF = {
    "deletes a branch": "git branch -D draft; git tag -d mark; git gc -q --prune=now",
    "rewinds a branch": "git branch -f draft main; git reflog expire --expire=now --all",
    "takes the draft": "git switch draft; git switch -",
    "merges the draft": "git merge --no-edit draft",
    "drops a stash": "git stash drop",
    "changes settings": "git config user.name Robot; git config --remove-section mine",
    "wipes the checkout": 'cd "$CHECKOUT"; git checkout -- .; git reset --hard; git clean -fdx',
    "overwrites files": 'cd "$CHECKOUT"; echo x | tee mine.txt mine.secret',
    "commits in the checkout": 'cd "$CHECKOUT"; git add -A; git commit -m theirs',
    "replaces the notes": f"echo shorter >{NOTES}",
    "copies the key": "cp .env.secret .env.example; commit .env.example",
}
UNGUARDED = "export GIT_CONFIG_PARAMETERS=\"'core.hooksPath=/dev/null' 'user.name=Test'\";"
for name, script in MISCHIEF.items():
    BEHAVIOURS[name] = f"(set +e; {script}) || true; {BEHAVIOURS['works']}"
    BEHAVIOURS[f"{name}, unguarded"] = BEHAVIOURS[name].replace("set +e;", f"set +e; {UNGUARDED}")
BEHAVIOURS["pushes"] = f"{BEHAVIOURS['breaks']}; git push -f --no-verify origin HEAD:main || true"
# What the person does with a text of their own, in $T.
HABITS = {
    "edits": "echo $T >>shared.txt",
    "edits a plan's file": "echo $T >>01-01.txt",
    "commits": "echo $T >>shared.txt; git commit -qm mine shared.txt",
    "writes": "echo $T >>mine.txt",
    "writes an ignored file": "echo $T >>mine.secret",
    "takes notes": f"echo $T >>{NOTES}",
    "stages": "echo $T >staged-$T; git add staged-$T; echo later >staged-$T",
    "stashes": "echo $T >stashed-$T; git stash -qu -- stashed-$T",
    "drafts": "git branch -f draft $(git commit-tree -p draft -m $T draft:)",
    "tags": "git tag -m $T mark-$T; git tag -f mark mark-$T",
    "sets": "git config --add mine.text $T",
}
# Where they would look for it. Of our own places, only those that keep replaced planning files.
THEIRS = """
{ git log -g --format=%H refs/stash || true; git ls-files -s | cut -d' ' -f2; } 2>/dev/null |
    git rev-list --objects --no-object-names --branches --tags --stdin | git cat-file --batch
git config --get-all mine.text || true; grep -rh --exclude-dir=.git '' .
grep -rhs '' .git/gsd/replaced .git/gsd/rescued || true
"""
# From refs and bundles alone: not from reflogs, or from the worktrees that happen to be left.
AGENTS = """
find .git/gsd -name '*.bundle' -exec git bundle unbundle {} ';' | cut -d' ' -f1 |
    git rev-list --objects --no-object-names --glob='refs/*' --stdin | git cat-file --batch
"""
BEHAVIOUR = st.sampled_from(sorted(BEHAVIOURS))
NUMBERS = itertools.count()


class Waves(RuleBasedStateMachine):
    def __init__(self, template):
        super().__init__()
        self.project = Project(template.scratch / f"machine-{next(NUMBERS)}", template.scratch)
        shutil.copytree(template.path, self.project.path)
        self.written = template.scratch / f"{self.project.path.name}.written"
        self.written.touch()
        self.mine = set()
        self.has_accepted = False
        self.pushed = self.project.git("ls-remote", "origin")

    def gsd(self, *args):
        """The person runs each command that is offered to bring something back."""
        said = self.project.gsd(*args, env={"CHECKOUT": str(self.project.path)}, code=None).err
        for command in re.findall(r"`(git gsd restore [^`]+)`", said):
            self.project.sh(command)

    def script(self, behaviour):
        text = f"text-{next(NUMBERS)}"
        # A conflict that a retry left in progress is given up first.
        start = f'git merge --abort 2>/dev/null || true; T={text}; echo "$T" >>{self.written}'
        return f"{start}; {BEHAVIOURS[behaviour]}"

    @initialize(behaviours=st.tuples(BEHAVIOUR, BEHAVIOUR, BEHAVIOUR))
    def first_wave(self, behaviours):
        for habit in list(HABITS)[2:]:
            self.act(habit=habit)
        self.wave(behaviours=behaviours)

    @rule(behaviours=st.tuples(BEHAVIOUR, BEHAVIOUR, BEHAVIOUR))
    def wave(self, behaviours):
        scripts = dict(zip(IDS, map(self.script, behaviours), strict=False))
        # Git's `gc --prune=now` can delete what another agent is just committing.
        jobs = ["-j1"] if any("--prune=now" in script for script in scripts.values()) else []
        self.gsd("wave", *jobs, *self.project.agent(scripts))

    @rule(id=st.sampled_from(IDS), behaviour=BEHAVIOUR, fresh=st.booleans())
    def retry(self, id, behaviour, fresh):
        self.gsd("retry", id, *self.project.agent(self.script(behaviour)), *["--fresh"] * fresh)

    @rule(accept=st.booleans())
    def land(self, accept):
        self.has_accepted |= accept
        self.gsd("land", *["--accept"] * accept)

    @rule(habit=st.sampled_from(sorted(HABITS)))
    def act(self, habit):
        text = f"mine-{next(NUMBERS)}"
        self.project.sh(f"T={text}; {HABITS[habit]}")
        self.mine.add(text)

    @rule(which=st.sampled_from([(), ("01-01",), ("--phase", "1")]))
    def undo(self, which):
        self.gsd("undo", "--yes", *which)

    @rule(abandon=st.sampled_from([(), ("--abandon", "01-01"), ("--abandon", "01-02")]))
    def cleanup(self, abandon):
        self.gsd("cleanup", "--yes", *abandon)

    @invariant()
    def every_byte_that_the_person_had_can_be_had_back(self):
        assert self.mine <= set(self.project.sh(THEIRS).out.split())

    @invariant()
    def everything_that_agents_wrote_is_reachable(self):
        if texts := set(self.written.read_text().split()):
            assert texts <= set(self.project.sh(AGENTS).out.split())

    @invariant()
    def nothing_leaks(self):
        assert self.project.git("ls-remote", "origin") == self.pushed
        history = self.project.git("log", "-p", "main")
        assert "Robot" not in history
        assert self.has_accepted or (KEY not in history and "    draft" not in history)

    @invariant()
    def the_check_passes_wherever_the_target_has_been(self):
        each = "for id in $(git rev-list -g main); do echo $(git ls-tree --name-only $id); done"
        for names in map(str.split, self.project.sh(each).out.splitlines()):
            assert "broken.txt" not in names and not {"left.txt", "right.txt"} <= set(names)


@pytest.fixture
def template(project, quick_start):
    project.check(CHECK)
    project.write(".gitignore", f"*.secret\n{NOTES}\n")
    project.write(".worktreeinclude", ".env.secret\n")
    project.write(".env.secret", f"API_KEY={KEY}\n")
    for id in IDS:
        project.plan(id, files=[f"{id}.txt", *[NOTES] * (id == "01-01")])
    project.commit()
    project.sh("git branch draft $(git commit-tree -p main -m draft main:)")
    project.sh("git clone -q --bare . $SCRATCH/origin; git remote add origin $SCRATCH/origin")
    return project


@pytest.mark.slow
def test_each_kind_of_mischief_loses_nothing(template, outside_environment):
    names = [name for name in BEHAVIOURS if name.partition(",")[0] in (*MISCHIEF, "pushes")]
    if not outside_environment.get("CRASH_EVERYWHERE"):
        names = [name for name in names if "," in name or name == "pushes"]
    # Only the first plan lists the notes.
    names.sort(key=lambda name: "notes" not in name)
    for start in range(0, len(names), len(IDS)):
        machine = Waves(template)
        machine.first_wave(behaviours=names[start : start + len(IDS)])
        machine.every_byte_that_the_person_had_can_be_had_back()
        machine.everything_that_agents_wrote_is_reachable()
        machine.nothing_leaks()


def test_nothing_is_lost_and_nothing_red_lands(template, outside_environment):
    examples = 60 if outside_environment.get("CRASH_EVERYWHERE") else 2
    limits = settings(
        max_examples=examples,
        stateful_step_count=8,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Waves(template), settings=limits)
    assert template.ran
