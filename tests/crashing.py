"""Runs `git gsd`, and kills it with SIGKILL at one point: `crashing.py POINT ARGS...`.

The points are before every process that it starts and every file that it writes, renames or
removes, which is also after the one before; and just after starting a process, which then runs on
alone. With POINT 0 it runs to the end, and prints how many points there were.
"""

import itertools
import os
import signal
import subprocess
import sys

from gsd_git.cli import main

EFFECTS = (
    "subprocess.Popen",
    "os.rename",
    "os.remove",
    "os.rmdir",
    "os.symlink",
    "sqlite3.connect",
)
point = int(sys.argv.pop(1))
counter = itertools.count(1)
start_process = subprocess.Popen.__init__


def reach_point():
    if next(counter) == point:
        os.kill(os.getpid(), signal.SIGKILL)


def watch(event, args):
    if event in EFFECTS or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
        reach_point()


def start_then_reach_point(self, *args, **kwargs):
    start_process(self, *args, **kwargs)
    reach_point()


sys.dont_write_bytecode = True
sys.addaudithook(watch)
subprocess.Popen.__init__ = start_then_reach_point
try:
    main()
finally:
    reach_point()
    print("points:", next(counter) - 1, file=sys.stderr)
