"""The workspaces of npm, pnpm, yarn and bun."""

from gsd_git.checks.detect.folder import Folder, table, texts

FILES = ("package.json", "pnpm-workspace.yaml")
NEEDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


def root_of(folder: Folder) -> Folder:
    """Where it is installed from: the root of its workspace, or else itself."""
    return next((root for root in folder.above() if folder in root.once(members)), folder)


def members(root: Folder) -> dict[Folder, None]:
    """Each after those that it depends on, as far as circles allow."""
    package = root.parsed("package.json")
    patterns = (
        texts(root.parsed("pnpm-workspace.yaml"), "packages")
        or texts(package, "workspaces")
        or texts(package, "workspaces", "packages")
    )
    found = [folder for folder in root.matching(patterns) if "package.json" in folder.names]
    by_name = {str(table(each.parsed("package.json")).get("name")): each for each in found}
    ordered: dict[Folder, None] = {}
    opened = set()
    pending = found[::-1]
    while pending:
        member = pending[-1]
        if member in opened:
            ordered[pending.pop()] = None
            continue
        opened.add(member)
        needs = [name for key in NEEDS for name in table(member.parsed("package.json"), key)]
        pending += [by_name[n] for n in needs if n in by_name and by_name[n] not in opened]
    return ordered
