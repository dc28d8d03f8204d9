"""Whatever agents and the user do, in any order, nothing is lost and the target is never red."""

import itertools
import shutil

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

IDS = ("01-01", "01-02", "01-03")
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
BEHAVIOUR = st.sampled_from(sorted(BEHAVIOURS))
NUMBERS = itertools.count()


class Waves(RuleBasedStateMachine):
    def __init__(self, template):
        super().__init__()
        self.project = Project(template.scratch / f"machine-{next(NUMBERS)}", template.scratch)
        shutil.copytree(template.path, self.project.path)
        self.written = template.scratch / f"{self.project.path.name}.written"
        self.written.touch()

    def script(self, behaviour):
        text = f"text-{next(NUMBERS)}"
        # A conflict that a retry left in progress is given up first.
        start = f'git merge --abort 2>/dev/null || true; T={text}; echo "$T" >>{self.written}'
        return f"{start}; {BEHAVIOURS[behaviour]}"

    @initialize(behaviours=st.tuples(BEHAVIOUR, BEHAVIOUR, BEHAVIOUR))
    def first_wave(self, behaviours):
        self.wave(behaviours=behaviours)

    @rule(behaviours=st.tuples(BEHAVIOUR, BEHAVIOUR, BEHAVIOUR))
    def wave(self, behaviours):
        self.project.wave(dict(zip(IDS, map(self.script, behaviours), strict=True)), code=None)

    @rule(id=st.sampled_from(IDS), behaviour=BEHAVIOUR, fresh=st.booleans())
    def retry(self, id, behaviour, fresh):
        self.project.retry(id, self.script(behaviour), *["--fresh"] * fresh, code=None)

    @rule()
    def land(self):
        self.project.land("--accept", code=None)

    @rule(name=st.sampled_from(["shared.txt", "01-01.txt", "mine.txt"]), commit=st.booleans())
    def edit(self, name, commit):
        text = f"text-{next(NUMBERS)}"
        self.project.sh(f"echo {text} | tee -a {name} {self.written}")
        if commit:
            self.project.sh(f"git add {name}; git commit -qm mine {name}")

    @rule(which=st.sampled_from([(), ("01-01",), ("--phase", "1")]))
    def undo(self, which):
        self.project.gsd("undo", "--yes", *which, code=None)

    @rule(abandon=st.sampled_from([(), ("--abandon", "01-01"), ("--abandon", "01-02")]))
    def cleanup(self, abandon):
        self.project.gsd("cleanup", "--yes", *abandon, code=None)

    @invariant()
    def everything_that_was_written_is_reachable(self):
        # From refs alone: not from reflogs, or from the worktrees that happen to be left.
        objects = "git rev-list --objects --no-object-names --glob='refs/*' | git cat-file --batch"
        found = set(self.project.sh(f"{objects} | grep -a ^text- || true; cat *.txt").out.split())
        assert set(self.written.read_text().split()) <= found

    @invariant()
    def the_check_passes_wherever_the_target_has_been(self):
        each = "for id in $(git rev-list -g main); do echo $(git ls-tree --name-only $id); done"
        for names in map(str.split, self.project.sh(each).out.splitlines()):
            assert "broken.txt" not in names and not {"left.txt", "right.txt"} <= set(names)


def test_nothing_is_lost_and_nothing_red_lands(project, outside_environment):
    project.check(CHECK)
    project.plans(*IDS)
    examples = 60 if outside_environment.get("CRASH_EVERYWHERE") else 3
    limits = settings(
        max_examples=examples,
        stateful_step_count=8,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Waves(project), settings=limits)
    assert project.ran
