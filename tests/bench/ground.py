"""Generated repositories, and timing commands in them."""

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".tools"
NETWORK = re.compile(r"(?i)proxy|cert|_ca_|index|^npm_config_")
# The command's own peak, without that of the git and agent processes that it starts.
MEASURED = """
import atexit, re
from pathlib import Path
from gsd_git.__main__ import main
own = lambda: re.search(r"VmHWM:\\s+(\\d+)", Path("/proc/self/status").read_text())[1]
atexit.register(lambda: Path("~/peak").expanduser().write_text(own()))
main()
"""
# One commit of work and one of the summary, as a real agent makes at the least.
AGENT = """\
echo done >"$GSD_PLAN_ID.txt" && git add "$GSD_PLAN_ID.txt" &&
git commit -qm "feat($GSD_PLAN_ID): build it" &&
echo '# Done' >"$GSD_OUTPUT" && git add "$GSD_OUTPUT" &&
git commit -qm "docs($GSD_PLAN_ID): add the summary"
"""
PLAN = """\
---
phase: {phase:02}-part
wave: {wave}
depends_on: [{needs}]
files_modified: [{id}.txt]
autonomous: true
---

<objective>
Build piece {id}.
</objective>

<tasks>
{tasks}</tasks>
"""
TASK = f"<task><action>{'Write the piece and its tests. ' * 60}</action></task>\n"


def seal(home):
    """No settings of the person's, and no agent of theirs."""
    (home / ".gitconfig").write_text(
        "[user]\nname = Bench\nemail = bench@example.invalid\n"
        "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    programs = [Path(sys.executable).parent, Path(shutil.which("npm") or "/usr/bin/npm").parent]
    path = os.pathsep.join([*map(str, programs), "/usr/bin", "/bin"])
    # What it takes to reach the package registries.
    kept = {name: value for name, value in os.environ.items() if NETWORK.search(name)}
    kept.setdefault("NPM_CONFIG_USERCONFIG", os.path.expanduser("~/.npmrc"))
    (home / "measured.py").write_text(MEASURED)
    os.environ.clear()
    os.environ.update(kept)
    os.environ.update(HOME=str(home), PATH=path, GIT_CONFIG_NOSYSTEM="1", LC_ALL="C.UTF-8")
    os.environ["AGENT"] = AGENT


def sh(script, cwd):
    done = subprocess.run(["sh", "-ec", script], cwd=cwd, capture_output=True, text=True)
    assert not done.returncode, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout


def planning(phases, waves, width, done):
    """Each phase has `waves` waves of `width` plans. The first `done` phases are finished."""
    roadmap = "# Roadmap\n"
    for phase in range(1, phases + 1):
        roadmap += f"\n### Phase {phase}: Part\n**Goal**: Build it\n**Plans**:\n"
        for number in range(waves * width):
            id = f"{phase:02}-{number + 1:02}"
            needs = f'"{phase:02}-{number + 1 - width:02}"' if number >= width else ""
            start = f".planning/phases/{phase:02}-part/{id}"
            facts = {"phase": phase, "wave": number // width + 1, "needs": needs, "id": id}
            yield f"{start}-PLAN.md", PLAN.format(**facts, tasks=TASK * 3)
            if phase <= done:
                yield f"{start}-SUMMARY.md", f"---\nstatus: complete\n---\n\n**Built {id}.**\n"
            roadmap += f"- [{' x'[phase <= done]}] {id}-PLAN.md\n"
    yield ".planning/ROADMAP.md", roadmap
    yield ".planning/STATE.md", "# Project State\n\n## Current Position\n\nPhase: 1\nPlan: 1\n"
    yield ".planning/config.json", '{"project_code": "PAY"}\n'


def repository(path, *, files=0, commits=1, phases=1, waves=4, width=4, done=0):
    """Source files are 4 kB each, 14 to a folder."""
    chance = random.Random(0)
    sources = (
        (f"src/{n // 350}/{n // 14}/{n}.txt", chance.randbytes(2000).hex("\n", 32))
        for n in range(files)
    )
    path.mkdir(parents=True)
    sh("git init -q", path)
    importer = subprocess.Popen(["git", "fast-import", "--quiet"], cwd=path, stdin=subprocess.PIPE)

    def commit(number, contents):
        who = f"Bench <bench@example.invalid> {1_600_000_000 + number} +0000"
        importer.stdin.write(f"commit refs/heads/main\ncommitter {who}\ndata 4\nwork\n".encode())
        for name, text in contents:
            importer.stdin.write(f"M 644 inline {name}\ndata {len(text)}\n{text}\n".encode())

    for number in range(1, commits):
        commit(number, [("count", str(number))])
    commit(commits, [*sources, *planning(phases, waves, width, done)])
    importer.communicate()
    sh("git reset -q --hard; git tag start", path)
    return path


@dataclass
class Work:
    script: str
    cwd: Path
    # These two are not timed. `verify` fails unless the work was really done.
    before: str = ""
    verify: str = ""

    def seconds(self):
        sh(self.before, self.cwd)
        start = time.perf_counter()
        sh(self.script, self.cwd)
        taken = time.perf_counter() - start
        sh(self.verify, self.cwd)
        return taken

    def peak_memory(self):
        """In one more run. Empty for a script that does not call us itself."""
        if "git gsd" not in self.script:
            return ""
        replace(self, script=self.script.replace("git gsd", "python ~/measured.py")).seconds()
        return f"{int((Path.home() / 'peak').read_text()) * 1024 / 1e6:.0f} MB"


def medians(rounds, *works):
    """They take turns, after one round that is not counted."""
    times = [[work.seconds() for work in works] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def shown(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))
