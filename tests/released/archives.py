"""All that a scenario leaves on disk, as one text that can be unpacked anywhere.

An archive is a row of entries, each under a line `#### KIND PATH`. Files are kept as they are.
Git's objects, its indexes and databases are kept as the text that their own tools read.
"""

import hashlib
import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import platformdirs

import gsd_git

HEADING = re.compile(r"^#### (\w+) (.+)\n", re.M)
# Each plan's worktree has its own copy of these. They are long, so a release keeps them once.
GUARD_SCRIPTS = ("plan-hook.sh", "thread.sh")
# Above the highest that Linux and macOS give out.
DEAD_PID = "5000000"


class Entry(NamedTuple):
    kind: str
    path: str
    text: str = ""


def digest(*parts):
    """How format 1 names a file after a path. If the product's way changes, files get lost."""
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:16]


def data_folder():
    return platformdirs.user_data_path("gsd-git")


def placeholders(project):
    """What differs between machines. A value comes before any that is a part of it."""
    return {
        "@PYTHON@": sys.executable,
        "@PACKAGE@": str(Path(gsd_git.__file__).parent),
        "@DATA@": str(data_folder()),
        "@SCRATCH@": str(project.scratch),
        "@DIGEST_OF_PLANNING@": digest(project.path, ".planning"),
        "@DIGEST_OF_CHECKOUT@": digest(project.path),
        "@DIGEST_OF_DATABASE@": digest(project.path / ".gsd/gsd.db"),
        "@DIGEST_OF_WORKSPACE@": digest(project.scratch / "elsewhere"),
        "@DIGEST_OF_GIT_DIR@": digest(project.path / ".git")[:8],
    }


def git(*args, stdin=None):
    done = subprocess.run(["git", *args], input=stdin, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode()


def json_files(project, pattern):
    return [json.loads(file.read_text()) for file in (project.path / ".git/gsd").glob(pattern)]


def pack(project, release):
    """The archive's text. It adds refs to the repository, so it comes last in a scenario."""
    entries = [file_entry(file, release) for file in files_to_keep(project)]
    # A record tells the agent's files from older ones by the times that it holds.
    records = json_files(project, "records/*.json")
    times = {record[key] for record in records for key in ("ready_ns", "started_ns")} - {0}
    clocks = {f"@TIME_{n}@": when for n, when in enumerate(sorted(times), 1)}
    entries = in_order_of_time(entries, clocks)
    text = "".join(f"#### {kind} {path}\n{text}\n" for kind, path, text in entries)

    for name, value in {**placeholders(project), **clocks}.items():
        text = text.replace(str(value), name)
    for record in records:
        plan, _, token = record["key"].rpartition("-")
        text = text.replace(f"{plan}-{token}", f"{plan}-@TOKEN_{token}@")
    for run in json_files(project, "runs/*.open"):
        text = text.replace(run["run"], f"@TOKEN_{run['run']}@")
    # Where a pid has no start time beside it, any process that has it now would pass for the owner.
    text = re.sub(r'("pid": |STATE\.md\.lock\n|gsd_orchestrator=)\d+', r"\1@DEAD_PID@", text)
    text = re.sub(r"noted_packages='[^']*'", "noted_packages=@PACKAGE@", text)
    # Objects get no placeholders, which would change their ids.
    return f"#### objects @SCRATCH@/shop\n{exported_objects(project)}\n{text}"


def files_to_keep(project):
    scratch = project.scratch
    found = list(scratch.glob("agent-*.sh"))
    for folder in (project.path, scratch / "elsewhere", Path.home()):
        found += [path for path in folder.rglob("*") if path.is_symlink() or path.is_file()]
    objects = project.path / ".git/objects"
    return [
        file for file in found if not file.is_relative_to(objects) and file.name != ".gitconfig"
    ]


def file_entry(file, release):
    if file.is_symlink():
        return Entry("link", str(file), str(file.readlink()))
    if file.name == "index":
        return Entry("index", str(file), git("--git-dir", file.parent, "ls-files", "--stage"))
    if file.suffix == ".db":
        with closing(sqlite3.connect(file)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            lines = [*database.iterdump(), f"PRAGMA user_version = {version};"]
        return Entry("database", str(file), "\n".join(lines))
    text = file.read_text()
    if file.name in GUARD_SCRIPTS:
        (release / file.name).write_text(text)
        return Entry("guard", str(file))
    assert not HEADING.search(text), f"{file} has a line that would be taken for a heading"
    return Entry("program" if os.access(file, os.X_OK) else "file", str(file), text)


def in_order_of_time(entries, clocks):
    """Each clock goes after the files that are older than its time, and before the rest."""
    ordered, left = [], sorted(entries, key=lambda entry: entry.path)
    for name, when in clocks.items():
        older = [entry for entry in left if os.lstat(entry.path).st_ctime_ns < when]
        ordered += [*older, Entry("clock", name)]
        left = [entry for entry in left if entry not in older]
    return ordered + left


def exported_objects(project):
    """Every commit, even one that no ref reaches yet, such as a landing that was cut off."""
    listed = project.git("cat-file", "--batch-all-objects", "--batch-check").splitlines()
    commits = [line.split()[0] for line in listed if line.split()[1] == "commit"]
    tips = project.git("merge-base", "--independent", *commits).split()
    refs = {f"refs/recorded/{number}": tip for number, tip in enumerate(tips)}
    for ref, tip in refs.items():
        project.git("update-ref", ref, tip)
    stream = git("-C", project.path, "fast-export", *refs)
    # Refs and records name commits, so this fails unless each comes back with the same id.
    import_objects(project.scratch / "trial", stream)
    git("-C", project.scratch / "trial", "rev-list", "--quiet", *tips)
    return stream


def unpack(archive, project):
    """Into a project whose folder does not exist yet."""
    values = {**placeholders(project), "@DEAD_PID@": DEAD_PID}
    text = archive.read_text()
    # Recovery ends the processes that carry a dead run's tokens, so no two tests may share one.
    for name, token in re.findall(r"(@TOKEN_(\w+)@)", text):
        values[name] = digest(project.scratch, token)[: len(token)]

    def filled(text):
        return re.sub(r"@[A-Z]\w+@", lambda name: values[name[0]], text)

    _, *parts = HEADING.split(text)
    indexes = {}
    for kind, path, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        text = text.removesuffix("\n")
        if kind == "clock":
            values[path] = str(next_file_time(project.scratch))
        elif kind == "objects":
            import_objects(Path(filled(path)), text)
        elif kind == "index":
            indexes[Path(filled(path))] = text
        else:
            write(kind, Path(filled(path)), filled(text), archive.parent)
    for index, text in indexes.items():
        git("--git-dir", index.parent, "update-index", "--index-info", stdin=text.encode())
    for worktree in (project.path, *project.worktrees):
        git("-C", worktree, "update-index", "-q", "--refresh")


def import_objects(repository, stream):
    git("init", "-q", "--template=", repository)
    git("-C", repository, "fast-import", "--quiet", stdin=stream.encode())
    # The real refs come as files.
    for ref in (repository / ".git/refs/recorded").iterdir():
        ref.unlink()


def write(kind, file, text, release):
    file.parent.mkdir(parents=True, exist_ok=True)
    if kind == "link":
        file.symlink_to(text)
    elif kind == "database":
        with closing(sqlite3.connect(file)) as database:
            database.executescript(text)
    elif kind == "guard":
        file.write_text((release / file.name).read_text())
    else:
        file.write_text(text)
        file.chmod(0o755 if kind == "program" else 0o644)


def next_file_time(folder):
    """Later than that of any file written so far. File clocks tick coarsely."""
    probe = folder / "clock"
    probe.touch()
    before = probe.stat().st_ctime_ns
    while probe.stat().st_ctime_ns == before:
        time.sleep(0.001)
        probe.touch()
    return probe.stat().st_ctime_ns
