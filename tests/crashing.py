"""Killing `git gsd` with SIGKILL at one of the points where it acts on the world.

The points are before every process that it starts and every file that it writes, renames or
removes, which is also after the one before; and just after it starts a process, which runs on.
"""

import itertools
import os
import signal
import subprocess
import sys

from gsd_git.landing import settling, transaction
from gsd_git.run import session

EFFECTS = ("subprocess.Popen", "os.rename", "os.remove", "os.rmdir", "sqlite3.connect")


def kill_at(point):
    """With point 0 it is never killed, and prints a line at each point, to count them by."""
    counter = itertools.count(1)
    start_process = subprocess.Popen.__init__

    def reach_point():
        if not point:
            os.write(2, b"<point>\n")
        elif next(counter) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    def watch(event, args):
        if event in EFFECTS or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
            reach_point()

    def start_then_reach_point(self, *args, **kwargs):
        start_process(self, *args, **kwargs)
        reach_point()

    sys.addaudithook(watch)
    subprocess.Popen.__init__ = start_then_reach_point


def kill_in_a_wide_wave(point):
    session._WIDE = 1
    kill_at(point)


def kill_in_transaction(point):
    """The points are counted from when a transaction first begins, or is first settled.

    With point 0, a line also says where each ends.
    """
    has_begun = []

    def counting_from(function):
        def begin(*args):
            if not has_begun:
                has_begun.append(True)
                kill_at(point)
            result = function(*args)
            os.write(2, b"" if point else b"<end>\n")
            return result

        return begin

    transaction.commit = counting_from(transaction.commit)
    settling._settle = counting_from(settling._settle)
