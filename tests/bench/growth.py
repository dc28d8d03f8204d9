"""How time and memory grow with the input."""

import json

from ground import Work, header, medians, repository, row, sh, shown
from peers import RESET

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
    "doctor": (
        "doctor --json || true",
        {
            f"{n:,} phases": {"phases": n, "waves": 1, "width": 5, "done": n // 2}
            for n in (100, 1000)
        },
    ),
    "width": (WAVE, {f"a wave of {n}": {"files": 3500, "waves": 1, "width": n} for n in (6, 64)}),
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
    for name, (args, sizes) in ROWS.items():
        if not wanted(name):
            continue
        works = [
            Work(f"git gsd {args}", *prepared(folder / f"{name}{number}", size))
            for number, size in enumerate(sizes.values())
        ]
        times = medians(3, *works)
        for size, work, seconds, before in zip(sizes, works, times, [0, *times], strict=False):
            growth = f"{seconds / before:.1f}×" if before else ""
            row(f"`{args.split(' --')[0]}`", size, shown(seconds), growth, work.peak_memory())
