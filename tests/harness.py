"""A real repository, the real command, and an agent that is a shell script."""

import json
import os
import pty
import re
import select
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import preloaded

PHASE = ".planning/phases/01-core"
STATE = """\
# Project State

## Current Position

Phase: 1 of 2 (Core)
Plan: 1 of 3
Status: Ready to execute

## Notes

Written by a person.
"""
ROADMAP = """\
# Roadmap

### Phase 1: Core
**Plans**: 3 plans

- [ ] 01-01: First
- [ ] 01-02: Second
- [ ] 01-03: Third

### Phase 2: Extras

| Phase | Plans Complete | Status |
|---|---|---|
| 1. Core | 0/3 | Not started |
| 2. Extras | 0/0 | Not started |
"""
# For pip, which would otherwise ask a package index for its own newest version.
OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation")
# What an agent's script can call. Left to itself, the agent does `work; finish`.
AGENT_LIBRARY = """\
set -e
case $GSD_PLAN_ID in M*) GSD_PLAN_ID=$(echo "$GSD_PLAN_ID" | sed 's|^M001/S||; s|/T|-|');; esac
cat >"$SCRATCH/prompt-$GSD_PLAN_ID"
echo "$GSD_PLAN_ID" >>"$SCRATCH/ran"
commit() { git add -- "$@"; git commit -q -m "feat($GSD_PLAN_ID): change $1"; }
put() { case $1 in */*) mkdir -p "${1%/*}";; esac; printf '%s\\n' "$2" >"$1"; commit "$1"; }
unhooked() { git -c core.hooksPath=/dev/null "$@"; }
work() { put "$GSD_PLAN_ID.txt" "made by $GSD_PLAN_ID"; }
summary() { printf '%b\\n' "${1:-# Done}" >"$GSD_OUTPUT"; }
finish() { summary "$@"; git check-ignore -q "$GSD_OUTPUT" || commit "$GSD_OUTPUT"; }
signal() { touch "$SCRATCH/$1"; }
await() {
    tries=0
    until [ -e "$SCRATCH/$1" ]; do
        tries=$((tries + 1)); [ $tries -lt 1200 ] || exit 99; sleep 0.05
    done
}
"""


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.03)


def _start_on(terminal, script, cwd):
    if re.fullmatch(r"git gsd( [\w./-]+)*", script):  # It needs no shell, so it can be forked.
        job = (script.split()[2:], cwd, dict(os.environ), [terminal] * 3, preloaded.take_terminal)
        return preloaded.Fork(preloaded.server()[0], *job)
    start = "import os, sys; os.login_tty(0); os.execvp('sh', ['sh', '-ec', sys.argv[1]])"
    return subprocess.Popen([sys.executable, "-ISc", start, script], cwd=cwd, stdin=terminal)


def in_terminal(project, script, answers=None, code=0):
    """Run a script on a terminal of its own, typing each answer once its question shows."""
    ours, theirs = pty.openpty()
    process = _start_on(theirs, script, project.path)
    os.close(theirs)
    pending, screen, seen = list((answers or {}).items()), b"", 0
    with suppress(OSError):
        while select.select([ours], [], [], 20)[0] and (chunk := os.read(ours, 4096)):
            screen += chunk
            if pending and pending[0][0].encode() in screen[seen:]:
                os.write(ours, pending.pop(0)[1].encode() + b"\n")
                seen = len(screen)
    os.close(ours)
    assert (process.wait(), pending) == (code, []), screen.decode()
    return screen.decode()


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def plans(self):
        return {plan["id"]: plan for plan in self.json["plans"]}

    @property
    def outcomes(self):
        return {id: plan["outcome"] for id, plan in self.plans.items()}

    def notes(self, id):
        return "\n".join(self.plans[id]["notes"])


class Running:
    def __init__(self, argv, cwd, env):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        # In a session of its own, so that it does not belong to the terminal that runs the tests.
        env = {**os.environ, **env}
        self.process = subprocess.Popen(argv, cwd=cwd, env=env, start_new_session=True, **pipes)

    def result(self, code=None, timeout=240):
        out, err = self.process.communicate(timeout=timeout)
        return checked(Result(self.process.returncode, os.fsdecode(out), os.fsdecode(err)), code)


def checked(result, code):
    assert "Traceback (most recent" not in result.err, result.err
    assert code is None or result.code == code, f"{result.code}\n{result.out}\n{result.err}"
    return result


class Preloaded:
    """`git gsd` in a process of its own, forked from one that has done the imports already."""

    def __init__(self, project, args, cwd=None, env=None, before=None):
        self._files = [project.scratch / f"{name}-{os.urandom(4).hex()}" for name in ("out", "err")]
        job = (list(map(str, args)), cwd or project.path, {**os.environ, **(env or {})})
        flags = os.O_RDWR | os.O_CREAT | os.O_APPEND
        streams = [os.open(path, flags) for path in (os.devnull, *self._files)]
        self.process = preloaded.Fork(preloaded.server()[0], *job, streams, before)
        for stream in streams:
            os.close(stream)

    def result(self, code=None):
        self.process.wait()
        texts = [os.fsdecode(file.read_bytes()) for file in self._files]
        for file in self._files:
            file.unlink()
        return checked(Result(self.process.returncode, *texts), code)


class Project:
    def __init__(self, path, scratch):
        self.path = path
        self.scratch = scratch

    def start(self):
        self.write(".planning/STATE.md", STATE)
        self.write(".planning/ROADMAP.md", ROADMAP)
        self.write("shared.txt", "one\ntwo\nthree\n")
        self.write(".gitignore", "*.secret\n")
        self.commit("start")

    def run(self, *argv, code=0, cwd=None, env=None):
        return Running(list(map(str, argv)), cwd or self.path, env or {}).result(code)

    def git(self, *args, **options):
        return self.run("git", *args, **options).out.rstrip("\n")

    def sh(self, script, **options):
        return self.run("sh", "-ec", script, **options)

    def gsd(self, *args, code=0, **options):
        return Preloaded(self, args, **options).result(code)

    def write(self, path, content):
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, path):
        return (self.path / path).read_bytes().decode()

    def has(self, path):
        return os.path.lexists(self.path / path)

    def commit(self, message="planning"):
        self.sh(f"git add -A; git commit -q --allow-empty -m '{message}'")

    def hook(self, name, body):
        write_script(self.path / ".git/hooks" / name, body)

    def config(self, workflow=None, **top):
        self.write(".planning/config.json", json.dumps({**top, "workflow": workflow or {}}))

    def check(self, command, **workflow):
        self.config({"test_command": command, **workflow})

    def plan(self, id, *, files=None, body="Do it.", folder=PHASE, objective=None, **front):
        files = [f"{id}.txt"] if files is None else files
        front = {"wave": 1, "depends_on": [], "files_modified": files, **front}
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in front.items())
        objective = objective or f"Plan {id}"
        text = f"---\n{lines}---\n\n<objective>\n{objective}\n</objective>\n\n{body}\n"
        self.write(f"{folder}/{id}-PLAN.md", text)

    def plans(self, *ids):
        """Independent plans, committed along with whatever else is lying about."""
        for id in ids:
            self.plan(id)
        self.commit()

    def agent(self, scripts=None):
        """`--exec` arguments. `scripts` is one script for every plan, or one for each plan id."""
        scripts = {"*": scripts} if isinstance(scripts, str) else scripts or {}
        cases = "".join(f"{id}) {script}\n;;\n" for id, script in scripts.items())
        file = self.scratch / f"agent-{os.urandom(3).hex()}.sh"
        file.write_text(f"{AGENT_LIBRARY}case $GSD_PLAN_ID in\n{cases}*) work; finish;;\nesac\n")
        return "--exec", f"sh {file}"

    def wave(self, scripts=None, *args, **options):
        return self.gsd("wave", "--json", *self.agent(scripts), *args, **options)

    def retry(self, id, scripts=None, *args, **options):
        return self.gsd("retry", id, "--json", *self.agent(scripts), *args, **options)

    def land(self, *args, **options):
        return self.gsd("land", "--json", *args, **options)

    def start_wave(self, scripts, *args):
        """Returns once an agent has called `signal started`."""
        running = Preloaded(self, ["wave", "--json", *self.agent(scripts), *args])
        started = self.scratch / "started"
        wait_until(lambda: started.exists() or running.process.poll() is not None)
        assert started.exists(), running.result()
        return running

    def signal(self, name):
        (self.scratch / name).touch()

    def statuses(self, *args, **options):
        phases = self.gsd("status", "--json", *args, **options).json["phases"]
        return {plan["id"]: plan["status"] for phase in phases for plan in phase["plans"]}

    def noted(self, name):
        return (self.scratch / name).read_text()

    def prompt(self, id):
        return self.noted(f"prompt-{id}")

    @property
    def ran(self):
        return self.noted("ran").split() if (self.scratch / "ran").exists() else []

    @property
    def tip(self):
        return self.git("rev-parse", "refs/heads/main")

    @property
    def dirt(self):
        return self.git("status", "--porcelain")

    @property
    def worktrees(self):
        """Other than the checkout, and those that are kept for the next run."""
        return [path for path, is_kept in self._linked_worktrees() if not is_kept]

    @property
    def kept_worktrees(self):
        return [path for path, is_kept in self._linked_worktrees() if is_kept]

    def _linked_worktrees(self):
        for entry in self.git("worktree", "list", "--porcelain").split("\n\n")[1:]:
            yield entry.splitlines()[0].removeprefix("worktree "), "locked git gsd: kept" in entry

    def show(self, revision, path):
        return self.git("show", f"{revision}:{path}")

    def subjects(self, *args):
        return self.git("log", "--format=%s", *args).splitlines()
