"""How time and memory grow with the input."""

import json

from ground import Work, header, medians, repository, row, sh, shown
from peers import RESET

# The command's own peak, without that of the git and agent processes that it starts.
MEASURED = """
import atexit, os, re, sys
from pathlib import Path
from gsd_git.__main__ import main
own = lambda: re.search(r"VmHWM:\\s+(\\d+)", Path("/proc/self/status").read_text())[1]
atexit.register(lambda: Path(os.environ["PEAK"]).write_text(own()))
main()
"""
WAVE = 'wave --all --exec "$AGENT"'
# What is run, what grows, and the repository at each size.
ROWS = {
    "plans": (
        "status --json",
        {
            f"{n * 5:,} plans": {"phases": n, "waves": 1, "width": 5, "done": n // 2}
            for n in (10, 100, 1000)
        },
    ),
    "landing": (
        WAVE,
        {
            f"among {n * 5:,} plans": {"phases": n, "waves": 1, "width": 5, "done": n - 1}
            for n in (100, 1000)
        },
    ),
    "width": (WAVE, {f"a wave of {n}": {"files": 3500, "waves": 1, "width": n} for n in (6, 64)}),
    "files": (WAVE, {f"{n:,} files": {"files": n} for n in (3500, 35000)}),
    "commits": (WAVE, {f"{n:,} commits": {"commits": n} for n in (10_000, 100_000)}),
    "members": (f"workspace {WAVE}", {f"{n} members": {"members": n} for n in (2, 20)}),
}


def workspace(path, count):
    """Each member has one plan, and a test that reads the first member."""
    names = [repository(path / f"m{n}", files=350, waves=1, width=1).name for n in range(count)]
    config = json.dumps({"workflow": {"test_command": "test -e ../m0/src"}})
    for name in names:
        sh(f"echo '{config}' >.planning/config.json; git commit -qam tests", path / name)
        sh("git tag -f start", path / name)
    sh(f"git gsd new-workspace --name all --repos {','.join(names)} --path all", path)
    reset = (
        "for each in m*; do git -C $each reset -q --hard start; done; rm -rf ../m*/.git/gsd/passed"
    )
    return path / "all", f"{reset}; sync", f"test $(ls m*/01-01.txt | wc -l) = {count}"


def prepared(path, size):
    """Its folder, how to reset it, and how to see that the work was done."""
    return (
        workspace(path, size["members"]) if "members" in size else (repository(path, **size), RESET)
    )


def report(folder, wanted):
    header("Command", "Size", "Time", "Growth", "Peak memory")
    (folder / "measured.py").write_text(MEASURED)
    for name, (args, sizes) in ROWS.items():
        if not wanted(name):
            continue
        paths = [folder / f"{name}{n}" for n in range(len(sizes))]
        works = [
            Work(f"PEAK={path}.peak python {folder}/measured.py {args}", *prepared(path, size))
            for path, size in zip(paths, sizes.values(), strict=True)
        ]
        times = medians(3, *works)
        for size, path, seconds, before in zip(sizes, paths, times, [0, *times], strict=False):
            growth = f"{seconds / before:.1f}×" if before else ""
            peak = int(path.with_suffix(".peak").read_text()) * 1024 / 1e6
            row(f"`{args.split(' --')[0]}`", size, shown(seconds), growth, f"{peak:.0f} MB")
