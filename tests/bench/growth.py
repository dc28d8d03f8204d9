"""How time and memory grow with the input."""

from ground import Work, header, medians, repository, row, shown
from peers import RESET

# The command's own peak, without that of the git and agent processes that it starts.
MEASURED = """
import atexit, re, sys
from pathlib import Path
from gsd_git.__main__ import main
own = lambda: re.search(r"VmHWM:\\s+(\\d+)", Path("/proc/self/status").read_text())[1]
atexit.register(lambda: Path(".git/peak").write_text(own()))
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
}


def report(folder, wanted):
    header("Command", "Size", "Time", "Growth", "Peak memory")
    for name, (args, sizes) in ROWS.items():
        if not wanted(name):
            continue
        repos = [repository(folder / f"{name}{n}", **size) for n, size in enumerate(sizes.values())]
        (folder / "measured.py").write_text(MEASURED)
        works = [Work(f"python {folder}/measured.py {args}", repo, RESET) for repo in repos]
        times = medians(3, *works)
        for size, repo, seconds, before in zip(sizes, repos, times, [0, *times], strict=False):
            growth = f"{seconds / before:.1f}×" if before else ""
            peak = int((repo / ".git/peak").read_text()) * 1024 / 1e6
            row(f"`{args.split()[0]}`", size, shown(seconds), growth, f"{peak:.0f} MB")
