"""Imports the product once, and forks a `git-gsd` for each connection. See preloaded.py.

It answers with two lines: the pid, and later the exit code. It ends when its input does.
"""

import gc
import os
import pickle
import pkgutil
import re
import select
import signal
import socket
import sys
import tempfile
import traceback
from contextlib import suppress
from importlib import import_module

import gsd_git
from gsd_git.__main__ import main

THEIRS = ["filelock", "importlib.metadata", "platformdirs", "yaml", "encodings.utf_8_sig"]
# Few commands need what these import, and it would make every fork slower.
LEFT_OUT = (".mcp.probe", ".mcp_server", ".testing")


def import_all():
    ours = [module.name for module in pkgutil.walk_packages(gsd_git.__path__, "gsd_git.")]
    for name in (*THEIRS, *ours):
        if not name.endswith(LEFT_OUT):
            import_module(name)


class Patterns:
    """Regular expressions that one fork had to compile are compiled here for all later ones."""

    def __init__(self):
        re._MAXCACHE = 10_000
        self._reading, self._writing = socket.socketpair(type=socket.SOCK_DGRAM)
        self._known = 0

    def learn(self):
        with suppress(BlockingIOError):
            while True:
                re.compile(*pickle.loads(self._reading.recv(1 << 18, socket.MSG_DONTWAIT)))
        self._known = len(re._cache)

    def report(self):
        for _, pattern, flags in list(re._cache)[self._known :]:
            self._writing.send(pickle.dumps((pattern, flags)), socket.MSG_DONTWAIT)


def become_the_command(connection):
    _, streams, *_ = socket.recv_fds(connection, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with connection, connection.makefile("rb") as job:
        args, cwd, env, callers_path, before = pickle.load(job)
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    os.fsync = lambda _: None  # No test cuts the power, and waiting for the disk is slow.
    sys.executable = env.get("STAND_IN_PYTHON", sys.executable)
    sys.argv = ["git-gsd", *args]
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    if before:
        sys.path += callers_path
        pickle.loads(before)()
    main()


def exit_code_of(connection):
    try:
        become_the_command(connection)
    except SystemExit as end:
        if not isinstance(end.code, str):
            return end.code or 0
        print(end.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    else:
        return 0
    return 1


def answer(connection, number):
    with suppress(OSError):  # Whoever asked has gone.
        connection.sendall(b"%d\n" % number)


def serve(listener):
    running, patterns = {}, Patterns()
    woken, waking = socket.socketpair()
    waking.setblocking(False)
    signal.set_wakeup_fd(waking.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while sys.stdin not in (ready := select.select([sys.stdin, woken, listener], [], [])[0]):
        if woken in ready:
            woken.recv(4096)
        while running and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            with running.pop(ended[0]) as connection:
                answer(connection, os.waitstatus_to_exitcode(ended[1]))
        if listener not in ready:
            continue
        connection, _ = listener.accept()
        patterns.learn()
        if pid := os.fork():
            running[pid] = connection
            answer(connection, pid)
            continue
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for each in (listener, woken, waking, *running.values()):
            each.close()
        code = exit_code_of(connection)
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
            patterns.report()
        os._exit(code)


if __name__ == "__main__":
    gc.disable()
    import_all()
    gc.freeze()
    gc.enable()
    listener = socket.socket(fileno=int(sys.argv[1]))
    address = listener.getsockname()
    serve(listener)
    os.unlink(address)
    os.rmdir(os.path.dirname(address))
