"""Go's modules and workspaces. Go itself refuses a go.mod or go.sum that is stale."""

from gsd_git.checks.detect.folder import Folder, Found
from gsd_git.patterns import regex

_USE = regex(r"""(?:use[ \t]+)?(?:"([^"]++)"|([\w./-]++))[ \t]*+(?://.*)?""")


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


def lock_commands(folder: Folder) -> dict[str, str]:
    # `tidy` does not read go.work, and without `-e` would stop at an import of another member.
    is_member = any(folder in members(root) for root in (folder, *folder.above()))
    command = "go mod tidy -e" if is_member else "go mod tidy"
    return {"go.sum": command} if "go.mod" in folder.names else {}


def members(root: Folder) -> list[Folder]:
    uses = (_USE.fullmatch(line.strip()) for line in root.text("go.work").split("\n"))
    return root.matching(use[1] or use[2] for use in uses if use)
