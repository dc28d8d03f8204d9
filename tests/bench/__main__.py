"""`make bench`. Arguments name rows, such as `waves` or `files`; with none, all are run."""

import os
import platform
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import floors
import growth
import peers
import safety_copy
from ground import TOOLS, seal, sh

with TemporaryDirectory(prefix="gsd-bench-") as scratch:
    folder = Path(scratch)
    seal(folder)
    versions = sh(f"git version; {TOOLS}/managers/bin/prek --version", folder).splitlines()
    system = f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(system, *versions, sep=", ")
    for table in (peers, floors, growth, safety_copy):
        table.report(folder, lambda name: name in sys.argv[1:] or not sys.argv[1:])
