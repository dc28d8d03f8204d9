"""For tests that run other people's programs, which must not reach the network."""

import fcntl
import socket
import struct

import psutil
import pytest

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


@pytest.fixture(autouse=True)
def only_loopback():
    up = {name for name, interface in psutil.net_if_stats().items() if interface.isup}
    assert up <= {"lo"}, "an agent CLI runs only in a network namespace; use `make test-agents`"
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
