"""Go's modules and workspaces. Go itself refuses a go.mod or go.sum that is stale."""

import re

from gsd_git.checks.detect.folder import Folder, Found

_USE = re.compile(r"""(?:use[ \t]+)?(?:"([^"]++)"|([\w./-]++))[ \t]*+(?://.*)?""")


def find(folder: Folder) -> list[Found]:
    if "go.mod" not in folder.names:
        return []
    files = folder.paths("go.mod", "go.sum")
    gates = [
        folder.gate("lint", "go vet ./...", files),
        folder.gate("test", "go test ./...", files),
    ]
    # `./...` stops at another module, so no module stands in for another.
    return [Found(f"go in {folder.path}", (), gates)]


def members(root: Folder) -> list[Folder]:
    uses = (_USE.fullmatch(line.strip()) for line in root.text("go.work").split("\n"))
    return root.matching(use[1] or use[2] for use in uses if use)
