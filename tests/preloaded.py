"""`git-gsd` as a fork of fork_server.py. Starting Python would be most of the suite's time."""

import os
import pickle
import select
import signal
import socket
import sys
from contextlib import suppress
from functools import cache

_ENV = {name: os.environ[name] for name in os.environ.keys() & {"PYTHONPATH"}}


@cache
def server():
    """Its address, and its process."""
    # Here, since each run of the stand-in would wait for them.
    import subprocess
    import tempfile
    from pathlib import Path

    # A socket's path must be short.
    address = f"{tempfile.mkdtemp(prefix='gsd-tests-', dir='/tmp')}/socket"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        return address, subprocess.Popen(
            [sys.executable, Path(__file__).with_name("fork_server.py"), str(listener.fileno())],
            env={**_ENV, "LC_ALL": "C.UTF-8"},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )


class Fork:
    """Much like a `Popen`, in a session of its own. It calls `before` ahead of the command."""

    def __init__(self, address, args, cwd, env, streams, before=None):
        self.returncode = None
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(address)
            socket.send_fds(connection, [b"."], streams)
            job = (args, str(cwd), env, sys.path, before and pickle.dumps(before))
            connection.sendall(pickle.dumps(job))
            self._answers = connection.makefile("rb", 0)
        self.pid = int(self._answers.readline())

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._answers], [], [], timeout)[0]:
            with self._answers:
                self.returncode = int(self._answers.readline())
        return self.returncode

    def wait(self):
        if self.poll(240) is None:
            self.kill()
            raise TimeoutError("git gsd did not end")
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def take_terminal():
    """As `before`, when the streams are a terminal."""
    os.login_tty(0)
    sys.stdout.reconfigure(line_buffering=True)


def stand_in():
    """A line of sh that takes the place of the program. No terminal or signal is passed on."""
    return f'exec "{sys.executable}" -IS "{__file__}" "{server()[0]}" "$@"'


if __name__ == "__main__":
    sys.exit(Fork(sys.argv[1], sys.argv[2:], os.getcwd(), dict(os.environ), [0, 1, 2]).wait())
