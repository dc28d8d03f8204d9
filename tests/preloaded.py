"""Starting Python and importing the product would be half of the suite's time."""

import multiprocessing
import os
import pkgutil
import sys
import tempfile

import gsd_git
from gsd_git.__main__ import main

PROCESSES = multiprocessing.get_context("forkserver")
OURS = [module.name for module in pkgutil.walk_packages(gsd_git.__path__, "gsd_git.")]
THEIRS = ["filelock", "importlib.metadata", "platformdirs", "pytest", "yaml"]
PROCESSES.set_forkserver_preload([*THEIRS, *(name for name in OURS if "__main__" not in name)])


def run(args, cwd, env, out, err, before):
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    os.fsync = lambda _: None  # No test cuts the power, and waiting for the disk is slow.
    for number, path in enumerate((os.devnull, out, err)):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), number)
    sys.argv = ["git-gsd", *args]
    if before:
        before()
    main()
